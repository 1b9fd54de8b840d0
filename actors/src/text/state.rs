//! What is saved of a text.

use std::sync::Arc;

use cuework_config::Scene;
use cuework_config::text::{Anchored, Baked, Speed, TextDef, Wording};
use serde::{Deserialize, Serialize};

use super::Playhead;
use crate::protocol::Playback;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    /// Present once `set_text` has replaced the scene's.
    pub(super) wording: Option<Arc<Wording>>,
    pub(super) speed: Speed,
    /// One for each that the text declares.
    pub(super) anchors: Vec<Anchored>,
    pub(super) playhead: Playhead,
}

impl State {
    pub fn initial(def: &TextDef) -> Self {
        let playback = if def.plays_on_start { Playback::Playing } else { Playback::Stopped };
        let playhead = Playhead::start(playback, def.direction, &def.baked.schedule(&def.speed.paces));
        Self { wording: None, speed: def.speed.clone(), anchors: def.anchored.clone(), playhead }
    }

    /// What it says, as the text at `index` of the scene's.
    pub(super) fn baked(&self, index: usize, scene: &Scene) -> Arc<Baked> {
        let reworded = self.wording.as_ref().and_then(|wording| scene.texts.reword(index, wording).ok());
        reworded.unwrap_or_else(|| scene.texts.defs[index].baked.clone())
    }
}
