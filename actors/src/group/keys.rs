//! Reaching keys: which ones a step passes, and what each sets off.

use cuework_config::{Beat, FollowUp, Mark, Stance, Time, Timing};

use crate::protocol::{ActorEvent, BodyMail, Context, DeferredMessage, NodeState, ObjectMessage, RunRef, SystemMail};
use crate::store::{Group, Object};

/// Whether a timeline that has `played` this long stands on the very start of its run or of a lap.
fn is_at_start(timing: &Timing, played: Time) -> bool {
    played == Time::ZERO || timing.lap.is_some_and(|lap| played >= lap.end && timing.wrap(played) == lap.start)
}

/// The keys that lie ahead in the present lap. Those on its very start are ahead until the timeline moves off them.
fn ahead(timing: &Timing, played: Time) -> &[Beat] {
    let (time, includes_now) = (timing.wrap(played), is_at_start(timing, played));
    &timing.beats
        [timing.beats.partition_point(|beat| if includes_now { beat.time < time } else { beat.time <= time })..]
}

/// Visits, in order, the keys that are reached in playing on from `from` to `to`, over any number of laps.
pub(super) fn between(timing: &Timing, mut from: Time, to: Time, mut visit: impl FnMut(Beat)) {
    while from < to {
        let time = timing.wrap(from);
        let until = timing.end().min(time + (to - from));
        ahead(timing, from).iter().take_while(|beat| beat.time <= until).copied().for_each(&mut visit);
        from = if timing.lap.is_some() { from + (until - time) } else { to };
    }
}

/// How much longer a timeline must play to reach its next key.
pub(super) fn until_next(timing: &Timing, played: Time) -> Time {
    ahead(timing, played).first().map_or(Time::TICK, |beat| (beat.time - timing.wrap(played)).max(Time(1)))
}

impl Group {
    pub(super) fn reach(&self, beat: Beat, owner: &Object, me: RunRef, context: &mut Context<'_>) {
        let (template, out) = (context.template, &mut *context.out);
        let def = template.group(self.index);
        let action = &def.actions[beat.action as usize];
        let key = &action.keys[beat.key as usize];
        let state =
            if let Mark::Go(Stance::State(state)) = key.mark { Some(&template.states[state.get()]) } else { None };
        out.emit(ActorEvent::KeyframeReached {
            object: owner.name().clone(),
            group: self.key_name(template).clone(),
            action: action.name.clone(),
            index: beat.key,
            state: key.label.clone(),
            params: state.and_then(|state| state.params.clone()),
        });

        let first = self.tracks.partition_point(|track| track.action < beat.action);
        let tracks = self.tracks[first..].iter().take_while(|track| track.action == beat.action);
        if def.timing.lap.is_none() && beat.key as usize + 1 == action.keys.len() {
            for (node, origin) in tracks.clone().filter_map(|track| Some((track.node, track.origin.as_ref()?))) {
                let state = origin.end_state(action, template).map(|state| NodeState { state, is_moving: false });
                out.send(node.object, ObjectMessage::SetState(node.node, state));
            }
        }
        if let Some(physics) = state.map(|state| &state.physics).filter(|physics| physics.impulse != [0.0; 3]) {
            let (impulse, point) = (physics.impulse.into(), physics.impulse_point.map(Into::into));
            tracks.clone().for_each(|track| {
                out.notify(SystemMail::Body(
                    track.node.object,
                    BodyMail::Push { node: track.node.node, impulse, point },
                ))
            });
        }
        for (animation, track) in
            state.and_then(|state| state.animation.as_ref()).into_iter().cycle().zip(tracks.clone())
        {
            out.hold(track.node.object, None, DeferredMessage::Animate(track.node.node, animation.clone()));
        }
        if let Mark::Stop(immediate) = key.mark {
            for node in tracks.clone().map(|track| track.node) {
                out.hold(node.object, None, DeferredMessage::StopDriver { node: node.node, by: Some(me), immediate });
            }
        }
        match state.and_then(|state| state.follow_up.as_ref()) {
            Some(FollowUp::Tag(tag)) => out.hold(me.object, self.instigator, DeferredMessage::Tag(tag.clone())),
            Some(FollowUp::Verb(verb)) => {
                // Tracks are sorted by object, which runs the verb once however many of its nodes are targets.
                let mut last = None;
                for object in
                    tracks.map(|track| track.node.object).filter(|&object| last.replace(object) != Some(object))
                {
                    out.hold(object, self.instigator, DeferredMessage::Verb(verb.clone()));
                }
            }
            None => {}
        }
        out.hold_commands(me.object, self.instigator, &key.commands);
        self.effects(me.object, beat, context);
    }
}
