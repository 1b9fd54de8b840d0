//! What the page can ask. It is the page's own language, and no stable API.

use std::sync::atomic::Ordering;
use std::time::Instant;

use cuework_config::{Name, Tick};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tap::Breakpoint;
use super::{Inspector, views};
use crate::{Record, Subject};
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
    /// A second one with the same `key` is not carried out.
    Command {
        text: String,
        key: Option<String>,
    },

    About,
    Renderer,
    /// `writes` are as the acknowledgement of a command gave them.
    Outcome {
        from: Tick,
        writes: Vec<Value>,
    },
    Status,
    Break {
        on: Option<Breakpoint>,
    },
    Next {
        on: Breakpoint,
    },
    Actors(views::Window),
    Actor {
        actor: views::Actor,
        locale: Option<String>,
    },
    Mail(views::Filter),
    Timing,
    Marks {
        bins: usize,
    },
    Events(views::Filter),
    Warnings,
    Why(Subject),
    WhyMessage {
        index: usize,
    },
    WhyEvent {
        event: Value,
    },
    Graph {
        object: Option<Name>,
    },
    Map {
        bounds: Option<[f32; 4]>,
        height: Option<f32>,
    },
    Pick {
        shot: views::Shot,
        at: [f32; 2],
    },
    Picture(views::Shot),
    Outline {
        object: Name,
    },
    Preview {
        preview: views::Preview,
    },
    Sketch {
        overlays: Vec<String>,
    },

    // Only an editor answers these two.
    Source(crate::edit::Read),
    Edit {
        edit: crate::edit::Action,
        outside: u64,
    },
}

/// What an answer depends on, besides its question and the past.
#[derive(Clone, Copy, PartialEq)]
pub enum Follows {
    /// The tick that is asked about.
    Tick,
    /// The same, and it is a view of moving things.
    Motion,
    /// How much of the history's events is known, up to that tick.
    Events,
    /// The scene's files.
    Revision,
    /// Nothing.
    Nothing,
}

impl Ask {
    /// What its answer follows, or `None` if it is an order.
    pub fn follows(&self) -> Option<Follows> {
        match self {
            Self::Clock(_) | Self::Command { .. } | Self::Break { .. } | Self::Edit { .. } => None,
            Self::Source(_) => Some(Follows::Revision),
            Self::About | Self::Renderer => Some(Follows::Nothing),
            Self::Map { .. } | Self::Picture(_) | Self::Preview { .. } | Self::Sketch { .. } => Some(Follows::Motion),
            Self::Events(_) | Self::Marks { .. } | Self::Warnings => Some(Follows::Events),
            _ => Some(Follows::Tick),
        }
    }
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
        *lock(&self.asked) = Some(Instant::now());
        if let Some(line) = &self.line {
            line.is_watched.store(true, Ordering::Relaxed);
        }
        self.catch_up();
        let (now, search) = (self.tick(tick), || lock(&self.searcher));
        Ok(Reply::Json(match ask {
            Ask::Worlds | Ask::Clock(_) | Ask::Command { .. } => {
                return Err("a log has ended, and cannot be changed".to_owned());
            }
            Ask::Source(_) | Ask::Edit { .. } => {
                return Err("a dashboard cannot read or write a scene's files; use `cuework edit`".to_owned());
            }
            Ask::Sketch { overlays } => self.sketch(tick, &overlays)?,
            Ask::About => views::about(),
            Ask::Renderer => self.renderer(),
            Ask::Outcome { from, writes } => self.outcome(from, &writes)?,
            Ask::Status => self.status(),
            Ask::Break { on } => {
                let mut control = lock(&self.line.as_ref().ok_or("a log has no present to stop in")?.control);
                (control.breakpoint, control.hit) = (on, None);
                Value::Null
            }
            Ask::Next { on } => self.next(now, &on)?,
            Ask::Actors(window) => self.actors(tick, &window)?,
            Ask::Actor { actor, locale } => self.actor(tick, actor, locale)?,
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
                let between = lock(&self.chronicle).between(now);
                if between.iter().any(|own| views::is_same(&event, &views::listed(now, own)["event"])) {
                    json!({ "tick": now, "chain": [], "is_between_steps": true })
                } else {
                    let is_it = |record: &Record| record.kind == "event" && views::is_same(&record.data, &event);
                    json!(search().why_record(now, is_it)?)
                }
            }
            Ask::Graph { object } => self.graph(tick, object)?,
            Ask::Map { bounds, height } => self.at(tick, move |engine| views::map(engine, bounds, height))?,
            Ask::Pick { shot, at } => self.pick(tick, &shot, at)?,
            Ask::Picture(shot) => return self.picture(tick, &shot).map(Reply::Picture),
            Ask::Outline { object } => self.at(tick, move |engine| views::outline(engine, &object))??,
            Ask::Preview { preview } => self.preview(now, &preview)?.describe(),
        }))
    }
}
