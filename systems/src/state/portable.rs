//! A simulation by names, in MessagePack: a map of `actors` and `systems`, and in that a part for each system.
//!
//! A game may add its `level`, a list of `shelved` states of the same form, and the `layout` of those.

use std::error::Error;
use std::sync::Arc;

use cuework_actors::portable::{self, Loss};
use cuework_config::limits::{MAX_CHECKPOINTS, MAX_LEVELS};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Frozen, Layout, Names, Shelved, State, SystemsState};
use crate::Level;
use crate::system::{AnySaved, kind_named};

const CANNOT_FAIL: &str = "the portable form is plain data, and is written to memory";

/// A simulation between two steps, by name.
#[derive(Default)]
pub struct Portable {
    /// The name of the level, unless it is the first.
    level: Option<String>,
    shelved: Vec<Self>,
    layout: Layout,
    actors: portable::Portable,
    saved: Vec<Arc<dyn AnySaved>>,
    /// The systems that it had a part for and this program lacks.
    unknown: Vec<String>,
}

/// Takes a map off the front of `bytes`. `entry` is given each key, and takes its value off.
fn read_map(
    bytes: &mut &[u8],
    mut entry: impl FnMut(String, &mut &[u8]) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    (0..rmp::decode::read_map_len(bytes)?).try_for_each(|_| entry(rmp_serde::from_read(&mut *bytes)?, bytes))
}

/// A host's system whose `Saved` does not fit what a save has for it.
#[derive(Debug, thiserror::Error)]
#[error("this version of the system `{name}` cannot read its part of the save: {how}")]
pub struct UnreadableSystem {
    name: String,
    how: String,
}

impl Portable {
    /// `state`, which must be of `game`, by name.
    pub fn new(state: &State, game: &Level) -> Self {
        let scene = game.select(state.level).scene;
        let saved = match &state.systems {
            SystemsState::ByName { saved, .. } => saved.clone(),
            SystemsState::Exact(states) => {
                states.iter().map(|own| own.save(Names::all(&state.actors, &scene))).collect()
            }
        };
        let (shelved, layout) = state.shelved.flatten();
        Self {
            level: (state.level > 0).then(|| scene.name.clone()),
            shelved: shelved.iter().map(|frozen| Self::new(&frozen.state, game)).collect(),
            layout,
            actors: portable::Portable::new(&state.actors, &scene),
            saved,
            unknown: Vec::new(),
        }
    }

    /// The position of its level in `game`, if that has it.
    fn position(&self, game: &Level) -> Option<u32> {
        self.level
            .as_ref()
            .map_or(Some(0), |own| game.names().position(|name| *name == own.as_str()).map(|at| at as u32))
    }

    fn open_level(self, level: u32, game: &Level) -> (State, Loss) {
        let (actors, loss) = self.actors.open(&game.select(level));
        let systems = SystemsState::ByName { saved: self.saved, unknown: self.unknown };
        (State { level, shelved: Shelved::default(), actors, systems }, loss)
    }

    /// The state for `game`, and what of the actors that has no place for. A level that is gone is played as the first.
    pub fn open(mut self, game: &Level) -> (State, Loss) {
        let (shelved, layout) = (std::mem::take(&mut self.shelved), std::mem::take(&mut self.layout));
        let level = self.position(game).unwrap_or(0);
        let (mut state, mut loss) = self.open_level(level, game);
        let mut states = Vec::new();
        for (own, position) in shelved.into_iter().zip(0..) {
            let is_left = layout.left.contains(&position);
            let (state, lost) = match own.position(game).filter(|&own| own != level || !is_left) {
                Some(level) => {
                    let (state, lost) = own.open_level(level, game);
                    (Some(Arc::new(Frozen { state, digest: 0 })), lost)
                }
                None => (None, Loss::of_level(own.level.as_ref().unwrap_or(&game.first().name), &own.actors)),
            };
            // A checkpoint loses what the world does, which need not be told twice.
            if is_left {
                loss.add(lost);
            }
            states.push(state);
        }
        state.shelved = layout.fill(|position| states.get(position as usize)?.clone());
        let lost = layout
            .checkpoints
            .into_iter()
            .filter(|(name, _)| state.shelved.checkpoints.iter().all(|(kept, _)| kept != name));
        loss.dropped.extend(lost.map(|(name, _)| (name, "checkpoint".to_owned())));
        (state, loss)
    }

    /// It as bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        let key = |bytes: &mut Vec<u8>, key: &str| rmp::encode::write_str(bytes, key).expect(CANNOT_FAIL);
        let count = 2 + u32::from(self.level.is_some()) + 2 * u32::from(!self.shelved.is_empty());
        rmp::encode::write_map_len(bytes, count).expect(CANNOT_FAIL);
        key(bytes, "actors");
        rmp_serde::encode::write_named(bytes, &self.actors).expect(CANNOT_FAIL);
        key(bytes, "systems");
        rmp::encode::write_map_len(bytes, self.saved.len() as u32).expect(CANNOT_FAIL);
        for saved in &self.saved {
            key(bytes, saved.system());
            saved.encode(bytes);
        }
        if let Some(level) = &self.level {
            key(bytes, "level");
            key(bytes, level);
        }
        if !self.shelved.is_empty() {
            key(bytes, "layout");
            rmp_serde::encode::write_named(bytes, &self.layout).expect(CANNOT_FAIL);
            key(bytes, "shelved");
            rmp::encode::write_array_len(bytes, self.shelved.len() as u32).expect(CANNOT_FAIL);
            self.shelved.iter().for_each(|own| own.write(bytes));
        }
    }

    /// The inverse of [`Portable::encode`], for any release so far.
    pub fn decode(mut bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        Self::read(&mut bytes, true)
    }

    fn read(bytes: &mut &[u8], is_outermost: bool) -> Result<Self, Box<dyn Error>> {
        let mut portable = Self::default();
        read_map(bytes, |key, bytes| match key.as_str() {
            "actors" => Ok(rmp_serde::from_read(bytes).map(|actors| portable.actors = actors)?),
            "systems" => read_map(bytes, |name, bytes| portable.read_system(name, bytes)),
            "level" => Ok(rmp_serde::from_read(bytes).map(|level| portable.level = level)?),
            "layout" => Ok(rmp_serde::from_read(bytes).map(|layout| portable.layout = layout)?),
            "shelved" if is_outermost => {
                let count = rmp::decode::read_array_len(bytes)?;
                if count as usize > (MAX_CHECKPOINTS + 1) * MAX_LEVELS {
                    return Err("it holds more levels than a world can".into());
                }
                (0..count).try_for_each(|_| Self::read(bytes, false).map(|own| portable.shelved.push(own)))
            }
            _ => Ok(rmp_serde::from_read(bytes).map(|IgnoredAny| ())?),
        })?;
        Ok(portable)
    }

    fn read_system(&mut self, name: String, bytes: &mut &[u8]) -> Result<(), Box<dyn Error>> {
        // Up to simulation version 4, paint's part had another name than the system.
        match kind_named(if name == "paints" { "paint" } else { &name }) {
            Some(kind) => match (kind.decode_saved)(bytes) {
                Ok(saved) => self.saved.push(saved),
                Err(error) if kind.host.is_some() => {
                    return Err(UnreadableSystem { name, how: error.to_string() }.into());
                }
                Err(error) => return Err(format!("`{name}`: {error}").into()),
            },
            None => {
                rmp_serde::from_read::<_, IgnoredAny>(bytes)?;
                self.unknown.push(name);
            }
        }
        Ok(())
    }

    /// It as JSON, to compare.
    pub fn to_json(&self) -> Value {
        let systems = Value::from_iter(self.saved.iter().map(|saved| (saved.system(), saved.to_json())));
        let mut all = json!({ "actors": cuework_actors::protocol::as_printed(&self.actors), "systems": systems });
        if let Some(level) = &self.level {
            all["level"] = level.as_str().into();
        }
        if !self.shelved.is_empty() {
            all["layout"] = json!(self.layout);
            all["shelved"] = self.shelved.iter().map(Self::to_json).collect();
        }
        all
    }
}
