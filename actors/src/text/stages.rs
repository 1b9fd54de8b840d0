//! The stage controller: it takes a text through its cues, stages and laps as its playhead moves.

use cuework_config::Time;
use cuework_config::model::Direction;
use cuework_config::text::{Cue, Stage, TextDef};

use super::{Context, Text};
use crate::protocol::{ActorEvent, Playback};

impl Text {
    /// Announces the cues up to a time of the first stage.
    fn cue(&mut self, until: Time, context: &mut Context<'_>) {
        let (head, object) = (&mut self.state.playhead, || context.name.clone());
        for &(_, cue) in self.schedule.cues[head.cued as usize..].iter().take_while(|&&(time, _)| time <= until) {
            head.cued += 1;
            context.out.emit(match cue {
                Cue::Glyph(index) => ActorEvent::GlyphRevealed { object: object(), index },
                Cue::Event(index) => ActorEvent::TextEvent { object: object(), name: self.baked.event(index).clone() },
            });
        }
    }

    /// Goes through every cue and end of a stage that the playhead has passed.
    pub(super) fn catch_up(&mut self, context: &mut Context<'_>) {
        // A lap that is shorter than a step would otherwise repeat its events without bound.
        let mut has_looped = false;
        loop {
            let head = self.state.playhead;
            let is_first = head.stage == self.schedule.first && !head.is_backward;
            self.cue(if is_first { head.time() } else { Time::LONGEST }, context);
            let Some(leftover) = head.leftover(&self.schedule) else { return };
            match head.next_leg(context.def.direction, &self.schedule) {
                Some(leg) => self.enter(leg, leftover, context),
                None if !context.def.loops || head.is_finishing => return self.complete(context),
                None if std::mem::replace(&mut has_looped, true) => return,
                None => {
                    let legs = if context.def.direction == Direction::PingPong { 2 } else { 1 };
                    let lap = legs * self.schedule.finite_length().0;
                    self.rewind(head.playback, context.def);
                    self.state.playhead.skip_to(Time(leftover.0.checked_rem(lap).unwrap_or(0)));
                    self.state.playhead.rebase_clock();
                    self.announce(head.stage, context);
                    if lap == 0 {
                        return;
                    }
                }
            }
        }
    }

    /// Goes on to another leg, of which `leftover` has already passed.
    fn enter(&mut self, leg: (Stage, bool), leftover: Time, context: &mut Context<'_>) {
        let from = self.state.playhead.stage;
        self.state.playhead.enter(leg, leftover);
        self.announce(from, context);
    }

    fn announce(&self, from: Stage, context: &mut Context<'_>) {
        let to = self.state.playhead.stage;
        if from != to {
            context.out.emit(ActorEvent::StageChanged { object: context.name.clone(), from, to });
        }
    }

    fn complete(&mut self, context: &mut Context<'_>) {
        self.state.playhead.halt(&self.schedule);
        context.out.emit(ActorEvent::TextCompleted { object: context.name.clone() });
    }

    pub(super) fn reveal(&mut self, context: &mut Context<'_>) {
        self.cue(Time::LONGEST, context);
        let (head, schedule) = (&mut self.state.playhead, self.schedule.clone());
        // The glyphs of an outro are there from its start.
        let is_revealing = head.stage == schedule.first && head.stage != Stage::Outro && !head.is_backward;
        let Some(timing) = schedule.stage(head.stage).filter(|_| is_revealing) else {
            return;
        };
        let end = if head.stage == Stage::Intro { Some(timing.length) } else { schedule.cues.last().map(|cue| cue.0) };
        head.skip_to(head.time().max(end.unwrap_or_default()));
        let next = schedule.present().nth(1).filter(|&(stage, _)| stage == Stage::Default && timing.is_endless);
        if let Some((stage, _)) = next {
            self.enter((stage, false), Time::ZERO, context);
        }
        self.catch_up(context);
    }

    pub(super) fn finish(&mut self, context: &mut Context<'_>) {
        self.cue(Time::LONGEST, context);
        let (head, schedule) = (&mut self.state.playhead, self.schedule.clone());
        (head.playback, head.is_finishing) = (Playback::Playing, true);
        let closing = if head.is_backward { Stage::Intro } else { Stage::Outro };
        if head.stage != closing && schedule.stage(closing).is_some() {
            return self.enter((closing, self.state.playhead.is_backward), Time::ZERO, context);
        }
        // With nothing to close with, it comes to rest at the end of the finite stages that were still to play.
        while let Some(timing) = schedule.stage(self.state.playhead.stage) {
            let head = &mut self.state.playhead;
            head.skip_to(head.time().max(timing.length));
            let next = head.next_leg(context.def.direction, &schedule);
            match next.filter(|&(stage, _)| schedule.stage(stage).is_some_and(|timing| !timing.is_endless)) {
                Some(leg) => self.enter(leg, Time::ZERO, context),
                None => break,
            }
        }
        self.complete(context);
    }

    /// Whether it would only loop from here on, if it plays at all.
    pub(super) fn is_settled(&self, def: &TextDef) -> bool {
        let head = &self.state.playhead;
        let is_idling =
            self.schedule.stage(head.stage).is_some_and(|timing| timing.is_endless && head.time() >= timing.length);
        head.playback != Playback::Playing || is_idling || (def.loops && !head.is_finishing)
    }
}
