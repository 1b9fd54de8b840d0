//! Text actors: each plays one baked text, glyph by glyph.
//!
//! A text's glyphs are a function of its playhead, so only the playhead is state. One that is not playing is not visited.

mod commands;
mod evaluate;
mod palette;
mod playhead;
mod portable;
mod stages;
mod state;
mod text_actors;
mod translation;
mod view;

use std::sync::Arc;

use cuework_config::text::{Baked, Pace, Schedule, Speed, Stage, TextDef, Wording, relocate};
use cuework_config::{Name, Rate, Scene, Tick, Time};

use crate::protocol::{Glyph, Outbox, Playback, named};
use crate::workers::Task;
use playhead::Playhead;

pub(crate) use state::State;
pub use text_actors::TextActors;

#[derive(Debug)]
pub(crate) enum TextMessage {
    Play,
    Pause,
    Resume,
    Stop,
    Reveal,
    Finish,
    /// It has been baked already, so that this cannot fail.
    Reword(Arc<Wording>, Arc<Baked>),
    SetCps(f64),
    SetDuration(Time),
    /// A step has passed while it was playing.
    Advance,
}
named!(TextMessage { Play, Pause, Resume, Stop, Reveal, Finish, Reword, SetCps, SetDuration, Advance });

/// What a text has while it handles a message, besides its own state.
pub(crate) struct Context<'a> {
    name: &'a Name,
    def: &'a TextDef,
    scene: &'a Scene,
    out: &'a mut Outbox,
}

pub(crate) struct Text {
    state: State,
    /// The rest follows from the state.
    baked: Arc<Baked>,
    schedule: Arc<Schedule>,
    glyphs: Vec<Glyph>,
}

impl Task for Text {
    fn run(&mut self, _: &Scene, _: Tick) {
        evaluate::evaluate(&self.baked, &self.schedule, &self.state.playhead, &mut self.glyphs);
    }
}

impl Text {
    /// The text at `index` of the scene's.
    fn new(index: usize, state: State, scene: &Scene) -> Self {
        let baked = state.baked(index, scene);
        let mut text =
            Self { schedule: baked.schedule(&state.speed.paces), glyphs: evaluate::at_rest(&baked), baked, state };
        text.run(scene, 0);
        text
    }

    fn handle(&mut self, message: TextMessage, context: &mut Context<'_>) {
        let playback = self.state.playhead.playback;
        if matches!(message, TextMessage::Reveal | TextMessage::Finish) && playback == Playback::Stopped {
            self.rewind(Playback::Playing, context.def);
            // It is at its outro already, which is all that finishing asks for.
            if matches!(message, TextMessage::Finish)
                && self.schedule.first == Stage::Outro
                && !self.state.playhead.is_backward
            {
                return self.state.playhead.is_finishing = true;
            }
        }
        match message {
            TextMessage::Play => self.rewind(Playback::Playing, context.def),
            TextMessage::Stop => self.rewind(Playback::Stopped, context.def),
            TextMessage::Pause if playback == Playback::Playing => self.state.playhead.playback = Playback::Paused,
            TextMessage::Resume if playback == Playback::Paused => self.state.playhead.playback = Playback::Playing,
            TextMessage::Reveal if playback != Playback::Complete => self.reveal(context),
            TextMessage::Finish if playback != Playback::Complete => self.finish(context),
            TextMessage::Pause | TextMessage::Resume | TextMessage::Reveal | TextMessage::Finish => {}
            TextMessage::Reword(wording, baked) => {
                relocate(&context.def.anchors, &mut self.state.anchors, &baked.plain);
                (self.state.wording, self.glyphs, self.baked) = (Some(wording), evaluate::at_rest(&baked), baked);
                self.set_speed(self.state.speed.afresh());
                self.rewind(Playback::Stopped, context.def);
            }
            TextMessage::SetCps(cps) => self.set_cps(cps, context.scene.rate),
            TextMessage::SetDuration(duration) => self.set_duration(duration),
            TextMessage::Advance => {
                self.state.playhead.tick(self.scale());
                self.catch_up(context);
            }
        }
    }

    /// Authored time and the real time that it takes, if `duration` makes them differ.
    fn scale(&self) -> Option<(Time, Time)> {
        Some((self.schedule.finite_length(), self.state.speed.duration?)).filter(|&(authored, _)| authored > Time::ZERO)
    }

    fn rewind(&mut self, playback: Playback, def: &TextDef) {
        if self
            .state
            .speed
            .paces
            .iter()
            .any(|pace| *pace != Pace::steady(pace.cps) || self.state.speed.duration.is_some())
        {
            self.set_speed(self.state.speed.afresh());
        }
        self.state.playhead = Playhead::start(playback, def.direction, &self.schedule);
    }

    fn set_speed(&mut self, speed: Speed) {
        (self.schedule, self.state.speed) = (self.baked.schedule(&speed.paces), speed);
        self.state.playhead.rebase();
    }

    /// The glyphs that have been revealed keep their starts, so that none is revealed twice or hidden again.
    fn set_cps(&mut self, cps: f64, rate: Rate) {
        let (head, old, delays) = (self.state.playhead, self.schedule.clone(), self.baked.delays());
        let given = &old.cues[..head.cued as usize];
        let Some(&(latest, _)) = given.last() else {
            return self.set_speed(Speed { paces: vec![Pace::steady(cps)], duration: None });
        };
        let (earlier, is_revealed) = (self.state.speed.paces.clone(), |onset: &Time| *onset <= latest);
        let kept_until = earlier.first().map_or(Some(latest), |first| first.kept_until);
        let first_waiting = old.onsets.iter().take_while(|onset| is_revealed(onset)).count();
        let after_all = old.onsets.iter().rposition(is_revealed).map_or(0, |last| last + 1);
        // A glyph that waits for a start of its own can have revealed ones after it, and then only the second will do.
        for from in [first_waiting, after_all] {
            // The next comes one new interval after the last, with the pauses between them, but never in the past.
            let interval = Pace::steady(cps).time_of(1, rate);
            let due = from.checked_sub(1).map_or(Time::ZERO, |last| old.onsets[last] - delays[last] + interval);
            let at = due.max(head.time().max(latest) + Time(1) - delays.get(from).copied().unwrap_or_default());
            let pace = Pace { from: from as u32, at, cps, kept_until };
            let paces = earlier.iter().copied().filter(|earlier| earlier.from < pace.from).chain([pace]);
            self.set_speed(Speed { paces: paces.collect(), duration: None });
            if self.schedule.cues.starts_with(given) {
                break;
            }
        }
    }

    fn set_duration(&mut self, duration: Time) {
        let has_begun = self.state.playhead.cued > 0;
        let paces = if has_begun { self.state.speed.paces.clone() } else { Vec::new() };
        self.set_speed(Speed { paces, duration: Some(duration) });
    }
}
