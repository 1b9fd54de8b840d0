//! What the page can ask. It is the page's own language, and no stable API.

use std::sync::atomic::Ordering;
use std::time::Instant;

use cuework_config::{Name, Tick};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tap::Breakpoint;
use super::{Inspector, views};
use crate::Subject;
use cuework_io::lock;

/// One request of the page.
#[derive(Deserialize)]
pub struct Question {
    /// Which of a server's worlds it is about.
    pub world: Option<Name>,
    /// The tick that is asked about, or `None` for the present.
    pub tick: Option<Tick>,
    /// What is asked.
    #[serde(flatten)]
    pub ask: Ask,
}

/// What a question is. Each is named after the view that answers it.
#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Ask {
    // Whoever runs the world answers these three.
    Worlds,
    Clock(Value),
    Command { text: String },

    About,
    Status,
    Break { on: Option<Breakpoint> },
    Next { on: Breakpoint },
    Actors(views::Window),
    Actor { actor: views::Actor },
    Mail(views::Filter),
    Timing,
    Marks { bins: usize },
    Events(views::Filter),
    Warnings,
    Why(Subject),
    WhyMessage { index: usize },
    WhyEvent { event: Value },
    Graph { object: Option<Name> },
    Map { bounds: Option<[f32; 4]> },
    Pick { eye: [f32; 3], direction: [f32; 3] },
    Picture(views::Shot),
    Outline { object: Name },
    Preview { preview: views::Preview },
}

/// A PNG file.
pub struct Picture(pub Vec<u8>);

/// The answer to a question.
pub enum Reply {
    /// The answer to any question but one for a picture.
    Json(Value),
    /// The answer to [`Ask::Picture`].
    Picture(Picture),
}

impl Inspector {
    /// It may take seconds. Its errors are for the page to show.
    pub fn answer(&self, tick: Option<Tick>, ask: Ask) -> Result<Reply, String> {
        *lock(&self.asked) = Instant::now();
        if let Some(line) = &self.line {
            line.is_watched.store(true, Ordering::Relaxed);
        }
        self.catch_up();
        let (now, search) = (self.tick(tick), || lock(&self.searcher));
        Ok(Reply::Json(match ask {
            Ask::Worlds | Ask::Clock(_) | Ask::Command { .. } => {
                return Err("a log has ended, and cannot be changed".to_owned());
            }
            Ask::About => views::about(),
            Ask::Status => self.status(),
            Ask::Break { on } => {
                let mut control = lock(&self.line.as_ref().ok_or("a log has no present to stop in")?.control);
                (control.breakpoint, control.hit) = (on, None);
                Value::Null
            }
            Ask::Next { on } => self.next(now, &on)?,
            Ask::Actors(window) => self.actors(tick, &window)?,
            Ask::Actor { actor } => self.actor(tick, actor)?,
            Ask::Mail(filter) => self.mail(now, &filter)?,
            Ask::Timing => self.timing(now)?,
            Ask::Marks { bins } => self.marks(bins),
            Ask::Events(filter) => self.events(now, &filter),
            Ask::Warnings => self.warnings(),
            Ask::Why(subject) => json!(search().why(&subject, now)?),
            Ask::WhyMessage { index } => json!(search().why_record(now, |record| record.index == index)?),
            Ask::WhyEvent { mut event } => {
                if let Some(fields) = event.as_object_mut() {
                    fields.shift_remove("identity");
                }
                json!(
                    search()
                        .why_record(now, |record| record.kind == "event" && views::is_same(&record.data, &event))?
                )
            }
            Ask::Graph { object } => self.at(tick, move |engine| views::graph(engine, object.as_ref()))??,
            Ask::Map { bounds } => self.at(tick, move |engine| views::map(engine, bounds))?,
            Ask::Pick { eye, direction } => {
                self.at(tick, move |engine| views::pick(engine, eye.into(), direction.into()))?
            }
            Ask::Picture(shot) => return self.picture(tick, shot).map(Reply::Picture),
            Ask::Outline { object } => self.at(tick, move |engine| views::outline(engine, &object))??,
            Ask::Preview { preview } => self.preview(now, &preview)?.1,
        }))
    }
}
