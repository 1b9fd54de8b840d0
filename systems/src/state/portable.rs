//! A simulation by names, in MessagePack: a map of `actors` and `systems`, and in that a part for each system.

use std::error::Error;
use std::sync::Arc;

use cuework_actors::portable::{self, Loss};
use cuework_config::Scene;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Names, State, SystemsState};
use crate::system::{AnySaved, kind_named};

const CANNOT_FAIL: &str = "the portable form is plain data, and is written to memory";

/// A simulation between two steps, by name.
#[derive(Default)]
pub struct Portable {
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
    /// `state`, which must be of `scene`, by name.
    pub fn new(state: &State, scene: &Scene) -> Self {
        let names = Names { actors: &state.actors, scene };
        let saved = match &state.systems {
            SystemsState::ByName { saved, .. } => saved.clone(),
            SystemsState::Exact(states) => states.iter().map(|state| state.save(names)).collect(),
        };
        Self { actors: portable::Portable::new(&state.actors, scene), saved, unknown: Vec::new() }
    }

    /// The state for `scene`, and what of the actors that scene has no place for.
    pub fn open(self, scene: &Scene) -> (State, Loss) {
        let (actors, loss) = self.actors.open(scene);
        (State { actors, systems: SystemsState::ByName { saved: self.saved, unknown: self.unknown } }, loss)
    }

    /// It as bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        rmp::encode::write_map_len(&mut bytes, 2).expect(CANNOT_FAIL);
        rmp::encode::write_str(&mut bytes, "actors").expect(CANNOT_FAIL);
        rmp_serde::encode::write_named(&mut bytes, &self.actors).expect(CANNOT_FAIL);
        rmp::encode::write_str(&mut bytes, "systems").expect(CANNOT_FAIL);
        rmp::encode::write_map_len(&mut bytes, self.saved.len() as u32).expect(CANNOT_FAIL);
        for saved in &self.saved {
            rmp::encode::write_str(&mut bytes, saved.system()).expect(CANNOT_FAIL);
            saved.encode(&mut bytes);
        }
        bytes
    }

    /// The inverse of [`Portable::encode`], for any release so far.
    pub fn decode(mut bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let mut portable = Self::default();
        read_map(&mut bytes, |key, bytes| match key.as_str() {
            "actors" => Ok(rmp_serde::from_read(bytes).map(|actors| portable.actors = actors)?),
            "systems" => read_map(bytes, |name, bytes| portable.read_system(name, bytes)),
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
        json!({ "actors": cuework_actors::protocol::as_printed(&self.actors), "systems": systems })
    }
}
