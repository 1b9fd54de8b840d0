//! The arrows and crosshairs that hosts and scripts draw in the world.

pub(crate) mod protocol;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::VecDeque;

use cuework_actors::protocol::hash_of;
use cuework_config::limits::MAX_SECONDS;
use cuework_config::{Color, Tick};
use serde::{Deserialize, Serialize};

use crate::system::{Names, Phase, SceneRef, Step, System, SystemContext, World};
use protocol::DebugDrawCommand;

/// A script that draws in every step must not fill the memory.
const MAX_MARKS: usize = 4096;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Figure {
    /// Its tail and its tip.
    Arrow([f32; 3], [f32; 3]),
    /// Its middle, and the length of each arm.
    Crosshair([f32; 3], f32),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub figure: Figure,
    /// Linear.
    pub color: [f32; 3],
    /// How many more steps end with it showing.
    steps: Tick,
}

/// The oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct DebugDraw(VecDeque<Mark>);

impl DebugDraw {
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        self.0.iter()
    }
}

impl System for DebugDraw {
    const NAME: &'static str = "debug_draw";
    const CAN_VETO: bool = false;
    const TRAVELS: bool = false;

    type Settings = ();
    type Keys = ();
    type Command = DebugDrawCommand;
    type Mail = ();
    type Event = ();
    type State = Self;
    type Saved = Self;

    /// It is started by its first command.
    fn is_needed(_: SceneRef<'_>) -> bool {
        false
    }

    fn open(saved: Self, _: World<'_>, _: &mut dyn FnMut(&str, String)) -> Self {
        saved
    }

    fn save(state: &Self, _: Names<'_>) -> Self {
        state.clone()
    }

    fn state(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }

    fn restore(state: Self, _: World<'_>) -> Self {
        state
    }

    fn digest(&self) -> u64 {
        if self.0.is_empty() { 0 } else { hash_of(self) }
    }

    fn command(&mut self, command: DebugDrawCommand, context: &mut SystemContext<'_>) -> Result<(), String> {
        let (figure, color, duration) = match command {
            DebugDrawCommand::DrawArrow(arrow) => {
                (Figure::Arrow(arrow.from, arrow.to), arrow.color.map_or([1.0, 0.0, 0.0], Color::rgb), arrow.duration)
            }
            DebugDrawCommand::DrawCrosshair(cross) => {
                let size = Some(cross.size.unwrap_or(0.1) as f32).filter(|&size| size > 0.0);
                let figure = Figure::Crosshair(cross.position, size.ok_or("`size` must be metres above 0")?);
                (figure, cross.color.map_or([1.0; 3], Color::rgb), cross.duration)
            }
        };
        let seconds = duration.unwrap_or(0.0);
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err(format!("`duration` is {seconds}; give 0 to {MAX_SECONDS} seconds"));
        }
        if self.0.len() == MAX_MARKS {
            self.0.pop_front();
        }
        let steps = ((seconds * f64::from(context.store.scene().rate.0)).round() as Tick).max(1);
        self.0.push_back(Mark { figure, color, steps });
        Ok(())
    }

    fn has_turn(&self, phase: Phase) -> bool {
        phase == Phase::Begin && !self.0.is_empty()
    }

    fn turn(&mut self, _: Phase, _: &mut Step<'_>) {
        self.0.retain_mut(|mark| {
            mark.steps = mark.steps.saturating_sub(1);
            mark.steps > 0
        });
    }

    fn summary(&self, _: World<'_>) -> serde_json::Value {
        serde_json::json!({ "marks": self.0.len() })
    }
}
