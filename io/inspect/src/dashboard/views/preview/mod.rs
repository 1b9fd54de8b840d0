//! One moment of a group, text, clip, blend or emitter, on a copy of the world that is then thrown away.

mod group;
mod model;
mod sketch;
mod take;
mod text;
mod trails;

use cuework_actors::protocol::{DrawList, Overlay, as_printed};
use cuework_config::command::Query;
use cuework_config::model::Table;
use cuework_config::text::Stage;
use cuework_config::{Name, Tick};
use cuework_io::lock;
use cuework_systems::Engine;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use sketch::sketch;
pub use take::Take;

use crate::dashboard::Inspector;

/// How far into a run, a text's stage or an emitter's life a preview goes.
const MAX_SECONDS: f64 = 60.0;
/// How long something is played that has no end.
const ENDLESS_SECONDS: f64 = 4.0;

/// What is played.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Piece {
    Group {
        key: Name,
        /// Whether the ways of its nodes are drawn, with a ghost at each key.
        #[serde(default)]
        trails: bool,
    },
    Text {
        stage: Stage,
        locale: Option<String>,
    },
    Clip {
        clip: Name,
    },
    Mix {
        mix: Name,
        at: [f64; 2],
    },
    /// With the animator's parameters as they are to be, in place of as they are.
    State {
        state: Name,
        #[serde(default)]
        params: std::collections::BTreeMap<String, f64>,
    },
    Emitter {
        system: Name,
    },
}

#[derive(Deserialize)]
pub struct Preview {
    object: Name,
    #[serde(flatten)]
    pub piece: Piece,
    /// From 0 to 1 of its length.
    phase: f64,
}

/// A moment of a preview.
pub struct Moment {
    pub frame: DrawList,
    /// The previewed object or text, as a query gives it.
    state: Value,
    /// The seconds of the whole preview.
    length: f64,
    /// What else the page shows of it.
    notes: Value,
}

type Outcome<T> = Result<T, String>;

fn steps(engine: &Engine, seconds: f64) -> Tick {
    (seconds.clamp(0.0, MAX_SECONDS) * f64::from(engine.scene().rate.0)).round() as Tick
}

fn seconds(engine: &Engine, steps: Tick) -> f64 {
    steps as f64 / f64::from(engine.scene().rate.0)
}

fn find<T>(table: &Table<T>, name: &Name) -> Outcome<u32> {
    table.get_index_of(name).map(|index| index as u32).ok_or_else(|| format!("there is no `{name}` here now"))
}

impl Moment {
    /// All that `copy` draws in the world, with no weather.
    fn of(copy: &Engine, query: Query, overlays: &[Overlay], length: f64) -> Outcome<Self> {
        let mut frame = copy.draw_list(0, overlays).map_err(|failure| failure.to_string())?;
        frame.draws.append(&mut frame.unseen);
        (frame.camera, frame.prompt, frame.has_crosshair, frame.has_weather) = (None, None, false, false);
        frame.texts.clear();
        let mut state = as_printed(&copy.read(&query.into())?);
        super::actors::shorten(&mut state);
        Ok(Self { frame, state, length, notes: Value::Null })
    }

    pub fn describe(self) -> Value {
        let Self { frame, state, length, notes } = self;
        let (sketch, alive) = (sketch::sketch(&frame), sketch::particles(&frame).count());
        json!({ "state": state, "length": length, "notes": notes, "sketch": sketch, "alive": alive })
    }
}

fn emitter(world: &Engine, object: &Name, system: &Name, phase: f64) -> Outcome<Moment> {
    let (id, system) = (world.store().require(object)?.id, find(&world.scene().particles, system)?);
    let (copy, second) = (world.excerpt(Some(id)), steps(world, 1.0));
    let is_alive = |steps: Tick| copy.emit(system, id.root(), steps).is_some_and(|draw| !draw.records.is_empty());
    let length = match world.scene().particles[system as usize].looping {
        true => steps(world, ENDLESS_SECONDS),
        false => {
            // Whole seconds first, since each try plays it from the start.
            let late = (1..MAX_SECONDS as Tick).map(|whole| whole * second).take_while(|&at| is_alive(at)).last();
            let late = late.unwrap_or(0);
            (late..late + second).rev().find(|&at| is_alive(at)).map_or(second, |last| last + 1)
        }
    };
    let mut moment = Moment::of(&copy, Query::new().object(object.clone()), &[], seconds(world, length))?;
    moment.frame.draws.clear();
    moment.frame.emitters = Vec::from_iter(copy.emit(system, id.root(), (phase * length as f64).round() as Tick));
    Ok(moment)
}

impl Inspector {
    pub(in crate::dashboard) fn preview(&self, tick: Tick, preview: &Preview) -> Outcome<Moment> {
        let (Preview { object, piece, .. }, phase) = (preview, preview.phase.clamp(0.0, 1.0));
        let id = (tick, lock(&self.chronicle).revision, object.clone(), piece.clone());
        let mut known = lock(&self.take);
        let earlier = known.take().filter(|(old, _)| *old == id).map(|(_, take)| take);
        let begin = |begin: &dyn Fn(&Engine) -> Outcome<Take>| begin(lock(&self.viewer).seek(tick)?);
        tracing::dispatcher::with_default(&tracing::Dispatch::none(), || match piece {
            Piece::Group { key, trails } => {
                let take = earlier.map_or_else(|| begin(&|world| group::begin(world, object, key)), Ok)?;
                group::moment(&mut known.insert((id, take)).1, object, key, phase, *trails)
            }
            Piece::Text { stage, locale } => {
                let take = earlier.map_or_else(|| begin(&|world| text::begin(world, object, *stage)), Ok)?;
                text::moment(&mut known.insert((id, take)).1, object, locale.as_deref(), phase)
            }
            Piece::Emitter { system } => emitter(lock(&self.viewer).seek(tick)?, object, system, phase),
            _ => model::moment(lock(&self.viewer).seek(tick)?, object, piece, phase),
        })
    }
}
