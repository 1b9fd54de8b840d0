//! What a run's states set off besides their poses: sounds and particles.

use cuework_config::model::EffectMode;
use cuework_config::{Beat, GroupDef, Mark, Name, Stance, StateEffects, StateIndex, Template, Tick, Time, Timing};

use crate::protocol::{Context, EffectMail, NodeRef, ObjectId, SoundMail, SystemMail};
use crate::store::{Group, RunState};

/// The continuous sound and effect of one action of a run, as they stand.
pub struct Sustained<'a> {
    /// The run's key.
    pub key: &'a Name,
    /// The action's name.
    pub action: &'a Name,
    /// The effects of the state that the action is in.
    pub now: Option<&'a StateEffects>,
    /// The effects of the state that the action is heading for.
    pub next: Option<&'a StateEffects>,
    /// The effects of the state that the last lap ended in, until this lap's first key.
    pub carried: Option<&'a StateEffects>,
    /// How far it is on the way, from 0 to 1.
    pub progress: f32,
    run: &'a Group,
    index: u32,
}

impl<'a> Sustained<'a> {
    /// Who set the run off, and what `#Self` meant.
    pub fn caller(&self) -> (Option<ObjectId>, cuework_config::NodeIndex) {
        self.run.caller()
    }

    /// The action's targets.
    pub fn nodes(&self) -> impl Iterator<Item = NodeRef> {
        self.run.targets(self.index)
    }

    /// The `part` of the state that it is in. One that the next key has too goes on across the end of a lap.
    pub fn current<T: 'a>(
        &self,
        part: impl Fn(&'a StateEffects) -> Option<&'a T>,
        is_same: impl Fn(&T, &T) -> bool,
    ) -> Option<&'a T> {
        let carried = self
            .carried
            .and_then(&part)
            .filter(|carried| self.next.and_then(&part).is_some_and(|next| is_same(carried, next)));
        carried.or(self.now.and_then(&part))
    }
}

fn state_at(def: &GroupDef, beat: Beat) -> Option<StateIndex> {
    let key = &def.actions[beat.action as usize].keys[beat.key as usize];
    if let Mark::Go(Stance::State(state)) = key.mark { Some(state) } else { None }
}

/// Whether playing from `from` to `to` passes the time `lead` before a key, which is never before the run or lap began.
fn passes(timing: &Timing, key: Time, lead: Time, [from, to]: [Time; 2]) -> bool {
    let first = (key - lead).max(Time::ZERO);
    let again = timing.lap.filter(|lap| key >= lap.start).is_some_and(|lap| {
        let second = lap.end + (first.max(lap.start) - lap.start);
        let count = |played: Time| if played < second { 0 } else { (played - second).0 / (lap.end - lap.start).0 + 1 };
        count(to) > count(from)
    });
    from < to && (again || ((from < first || from == Time::ZERO) && first <= to))
}

impl Group {
    fn targets(&self, action: u32) -> impl Iterator<Item = NodeRef> {
        self.tracks.iter().filter(move |track| track.action == action).map(|track| track.node)
    }

    fn sound(&self, object: ObjectId, beat: Beat, state: StateIndex, context: &mut Context<'_>) {
        let action = &context.template.group(self.index).actions[beat.action as usize].name;
        context.out.notify(SystemMail::Sound(
            object,
            SoundMail::Sound { state, key: self.key_name(context.template).clone(), action: action.clone() },
        ));
    }

    /// Sets off the trigger sound and the one-shot effect of a key that has been reached.
    pub(super) fn effects(&self, object: ObjectId, beat: Beat, context: &mut Context<'_>) {
        let Some(state) = state_at(context.template.group(self.index), beat) else { return };
        let Some(StateEffects { trigger, effect, .. }) = context.template.states[state.get()].effects.as_deref() else {
            return;
        };
        if trigger.as_ref().is_some_and(|&(_, offset)| offset >= Time::ZERO) {
            self.sound(object, beat, state, context);
        }
        if effect.as_ref().is_some_and(|effect| effect.mode == EffectMode::OneShot) {
            context.out.notify(SystemMail::Effect(
                object,
                EffectMail::Effect { state, nodes: self.targets(beat.action).collect(), caller: self.caller() },
            ));
        }
    }

    /// Sets off the sounds that come before their keys, as the run plays from one time to another.
    pub(super) fn sound_early(&self, object: ObjectId, played: [Time; 2], context: &mut Context<'_>) {
        let (template, def) = (context.template, context.template.group(self.index));
        for (&beat, state) in self.timing(def).beats.iter().filter_map(|beat| Some((beat, state_at(def, *beat)?))) {
            let offset =
                template.states[state.get()].effects.as_ref().and_then(|effects| Some(effects.trigger.as_ref()?.1));
            if offset.is_some_and(|offset| {
                offset < Time::ZERO && passes(self.timing(def), beat.time, Time::ZERO - offset, played)
            }) {
                self.sound(object, beat, state, context);
            }
        }
    }

    /// For each action, what goes on at `tick`. Nothing unless it is playing.
    pub fn sustained<'a>(&'a self, template: &'a Template, tick: Tick) -> impl Iterator<Item = Sustained<'a>> {
        let (def, timing) = (template.group(self.index), self.timing(template.group(self.index)));
        let played =
            if let RunState::Playing(clock) = &self.playback { Some(clock.played(tick, def.ramp_in)) } else { None };
        let actions =
            def.actions.iter().zip(&timing.times).zip(0..).zip(played.filter(|_| def.sustains).into_iter().cycle());
        actions.map(move |(((action, times), index), played)| {
            let of = |key: Option<usize>| template.states[action.keys.get(key?)?.sustained?.get()].effects.as_deref();
            let last_by = |time: Time| times.partition_point(|&key| key <= time).checked_sub(1);
            let (time, last) = (timing.wrap(played), last_by(timing.wrap(played)));
            let next = last.map_or(0, |last| last + 1);
            let lap = timing.lap.filter(|lap| played >= lap.end && last.is_none_or(|last| times[last] < lap.start));
            let since = lap.map(|lap| lap.start).or(last.map(|last| times[last])).unwrap_or_default();
            Sustained {
                key: self.key_name(template),
                action: &action.name,
                now: of(last),
                next: of(timing
                    .lap
                    .filter(|_| action.loop_key() == Some(next))
                    .map_or(Some(next), |lap| last_by(lap.start))),
                carried: lap.and_then(|lap| of(last_by(lap.end - Time(1)))),
                progress: times.get(next).map_or(0.0, |&until| def.easing.apply_exactly(time - since, until - since)),
                run: self,
                index,
            }
        })
    }
}
