//! The group actor. It plays one group for one target.
//!
//! A run is anchored to the tick at which it started, and its nodes' poses and looks are pure functions of its time. So
//! it sleeps between keys, and reaching one changes none of its state.

mod blocking;
mod effects;
mod keys;
mod origin;
mod path;
mod plan;
mod retime;

use std::sync::Arc;

use cuework_config::model::WhenBlocked;
use cuework_config::{Curve, GroupDef, Mark, NodeIndex, Stance, Template, Tick, Time, Transform};
use glam::Vec3;

use crate::protocol::{
    ActorEvent, BodyMail, Context, DeferredMessage, Driver, EffectMail, Ending, Glide, GroupMessage, Launch, Mail,
    NodeRef, NodeState, ObjectId, ObjectMessage, Origin, RunRef, RunSlot, SoundMail, SystemMail, Track,
};
use crate::store::{Clock, Detour, Group, Object, RunState};
use path::Path;

pub use effects::Sustained;
pub(crate) use plan::slot_of;
pub(crate) use retime::retime;

impl Group {
    /// Handles one message as the group at `slot` of `owner`, and gives the step in which it wants to be woken.
    pub fn handle(
        &mut self,
        message: GroupMessage,
        (owner, slot): (&Object, RunSlot),
        context: &mut Context<'_>,
    ) -> Option<Tick> {
        let (def, tick) = (context.template.group(self.index), context.out.tick);
        let me = RunRef { object: owner.id, slot };
        let (end, is_smooth) = (self.timing(def).end(), matches!(message, GroupMessage::Stop { immediate: false }));
        let coast = if is_smooth { coast_length(def, self.timing(def), context) } else { Time::ZERO };
        match (message, &mut self.playback) {
            (GroupMessage::Start(launch), _) => {
                self.start(launch, owner, me, context);
                return Some(tick);
            }
            (GroupMessage::Scrub(launch, time), _) => self.scrub(launch, time, me, context),
            (_, RunState::Resting(_)) => {}
            (GroupMessage::Wake, RunState::Playing(_)) => return self.advance(owner, me, context),
            (GroupMessage::Block, _) => return self.block(owner, me, context),
            (GroupMessage::Unblock, _) => self.unblock(owner, context),
            (GroupMessage::End(Ending::Undone, _), _) => self.undo(owner, me, context),
            (GroupMessage::End(ending, time), _) => self.end(ending, Some(time), owner, me, context),
            (GroupMessage::Complete, _) => {
                self.set_states(true, context);
                self.end(Ending::Completed, Some(end), owner, me, context);
            }
            (GroupMessage::Rebase(node, pose), _) => self.rebase(node, pose, context),
            (GroupMessage::Resume, _) => {
                // One that waits has left its nodes where they are, even if it has a key at 0.
                if !self.is_blocked {
                    self.present(tick, context);
                }
                return Some(tick);
            }
            (GroupMessage::Seek(time), RunState::Playing(clock)) => {
                clock.seek(time.min(end), tick, def.ramp_in);
                self.set_states(false, context);
                self.present(tick, context);
                self.driving().for_each(|(track, _)| {
                    context.out.send(track.node.object, ObjectMessage::Refresh(track.node.node))
                });
                return Some(tick);
            }
            (GroupMessage::Stop { .. }, RunState::Playing(clock)) => {
                // One that is held up or on its way back has no forward motion to slow.
                if coast > Time::ZERO && !self.is_blocked && !clock.is_reversing() {
                    clock.detour.get_or_insert_with(|| Box::new(Detour::Coast { since: tick, length: coast }));
                    return Some(tick);
                }
                // A run that has not moved yet leaves its nodes alone, even if it has a key at 0.
                let has_moved = clock.started < tick || clock.offset != Time::ZERO;
                self.end(Ending::Stopped, has_moved.then(|| self.time(def, tick)), owner, me, context);
            }
        }
        None
    }

    fn take_up(&mut self, launch: Launch, me: RunRef, context: &mut Context<'_>) {
        let def = context.template.group(self.index);
        self.is_serial = is_serial(def, &launch.tracks, me.object);
        let anchor = if def.on_completed.is_empty() { NodeIndex::ROOT } else { launch.anchor };
        self.set_rare(retime(def, &launch.tracks, context.template, context.scene.rate), launch.cycles_before, anchor);
        (self.tracks, self.instigator, self.cause) = (launch.tracks, launch.instigator, context.out.cause);
        self.driving().filter(|(_, origin)| origin.is_loose && def.poses).for_each(|(track, _)| {
            context.out.notify(SystemMail::Body(track.node.object, BodyMail::Posed(track.node.node)))
        });
    }

    fn start(&mut self, launch: Launch, owner: &Object, me: RunRef, context: &mut Context<'_>) {
        self.take_up(launch, me, context);
        self.playback = RunState::Playing(Clock::new(context.out.tick));
        let template = context.template;
        context
            .out
            .emit(ActorEvent::ActionStarted { object: owner.name().clone(), group: self.key_name(template).clone() });
        context.out.hold_commands(me.object, self.instigator, &template.group(self.index).commands);
        if template.group(self.index).sustains {
            context.out.notify(SystemMail::Sound(me.object, SoundMail::Sustain));
            context.out.notify(SystemMail::Effect(me.object, EffectMail::Sustain));
        }
        if let Some(height) = template.group(self.index).carry_height {
            let (key, nodes) = (self.key_name(template).clone(), self.driving().map(|(track, _)| track.node).collect());
            context.out.notify(SystemMail::Body(me.object, BodyMail::Carry { key, nodes, height }));
        }
        for (track, origin) in self.driving() {
            let heading = origin.end_state(&template.group(self.index).actions[track.action as usize], template);
            context.out.send(track.node.object, ObjectMessage::Drive { node: track.node.node, run: me, heading });
        }
    }

    /// Has a joint set out from another pose than its handle had.
    fn rebase(&mut self, node: NodeRef, pose: Transform, context: &mut Context<'_>) {
        let (template, def) = (context.template, context.template.group(self.index));
        for origin in
            self.tracks.iter_mut().filter(|track| track.node == node).filter_map(|track| track.origin.as_mut())
        {
            let start = origin.posture_at(pose, def, template);
            Arc::make_mut(origin).start = start;
            context.out.send(node.object, ObjectMessage::Place(node.node, start));
        }
        self.set_rare(
            retime(def, &self.tracks, template, context.scene.rate),
            self.cycles_before().to_vec(),
            self.anchor(),
        );
    }

    /// Poses the nodes of a group that stays at rest.
    fn scrub(&mut self, launch: Launch, time: Time, me: RunRef, context: &mut Context<'_>) {
        self.take_up(launch, me, context);
        let (template, def) = (context.template, context.template.group(self.index));
        let timing = self.timing(def);
        let (time, is_at_end) = (time.min(timing.end()), time >= timing.duration && timing.lap.is_none());
        self.playback = RunState::Resting(time);
        self.leave_at(time, context);
        for (Track { node, action, .. }, origin) in self.driving() {
            let state = origin.end_state(&def.actions[*action as usize], template).filter(|_| is_at_end);
            context.out.send(
                node.object,
                ObjectMessage::SetState(node.node, state.map(|state| NodeState { state, is_moving: false })),
            );
            context.out.send(node.object, ObjectMessage::Release { node: node.node, driver: Driver::Free });
        }
    }

    /// Tells each node whether its action has reached its last key by now, or that it has if `is_over`. A loop never has.
    fn set_states(&self, is_over: bool, context: &mut Context<'_>) {
        let (template, def) = (context.template, context.template.group(self.index));
        let (timing, time) = (self.timing(def), self.time(def, context.out.tick));
        for (Track { node, action, .. }, origin) in self.driving() {
            let has_arrived = timing.lap.is_none() && (is_over || timing.times[*action as usize].last() <= Some(&time));
            let state = origin.end_state(&def.actions[*action as usize], template);
            let state = state.map(|state| NodeState { state, is_moving: !has_arrived });
            context.out.send(node.object, ObjectMessage::SetState(node.node, state));
        }
    }

    /// Takes the run through the present step.
    fn advance(&self, owner: &Object, me: RunRef, context: &mut Context<'_>) -> Option<Tick> {
        let RunState::Playing(clock) = &self.playback else { return None };
        let (def, step) = (context.template.group(self.index), context.out.tick);
        let timing = self.timing(def);
        let (from, to) = (clock.played(step, def.ramp_in), clock.played(step + 1, def.ramp_in));
        keys::between(timing, from, to, |beat| self.reach(beat, owner, me, context));
        if def.sounds_early {
            self.sound_early(me.object, [from, to], context);
        }
        let is_pushing = self.push(timing.wrap(to), context);
        let ending = match timing.lap {
            _ if clock.is_reversing() => (to == Time::ZERO).then_some(Ending::Undone),
            None if to >= timing.duration => Some(Ending::Completed),
            _ => clock.has_stopped(step + 1).then_some(Ending::Stopped),
        };
        if let Some(ending) = ending {
            context.out.send(me.object, Mail::Group(me.slot, GroupMessage::End(ending, timing.wrap(to))));
            return None;
        }
        let can_sleep = self.present(step + 1, context) && !is_pushing && !def.sounds_early;
        Some(step + if can_sleep { keys::until_next(timing, to).ticks_to_cover() } else { 1 })
    }

    /// Ends the run, leaving its nodes as they are at `time`, or untouched.
    fn end(&mut self, ending: Ending, time: Option<Time>, owner: &Object, me: RunRef, context: &mut Context<'_>) {
        self.playback = RunState::Resting(time.unwrap_or_default());
        self.is_blocked = false;
        if let Some(time) = time {
            self.leave_at(time, context);
        }
        let is_loop = self.timing(context.template.group(self.index)).lap.is_some();
        let driver = if ending == Ending::Completed && !is_loop { Driver::Finished(me) } else { Driver::Free };
        self.driving().for_each(|(track, _)| {
            context.out.send(track.node.object, ObjectMessage::Release { node: track.node.node, driver })
        });
        let (object, group) = (owner.name().clone(), self.key_name(context.template).clone());
        if context.template.group(self.index).carry_height.is_some() {
            context.out.notify(SystemMail::Body(me.object, BodyMail::Unload { key: group.clone() }));
        }
        if ending == Ending::Completed {
            context.out.emit(ActorEvent::ActionCompleted { object, group });
            for tag in &context.template.group(self.index).on_completed {
                context.out.hold(me.object, self.instigator, DeferredMessage::tag(tag.clone(), self.anchor()));
            }
        } else {
            context.out.emit(ActorEvent::ActionStopped { object, group });
        }
    }

    /// The local pose of a node of one action at each of `times`, if a run began from `origin`.
    pub fn trace(
        template: &Template,
        def: &GroupDef,
        action: u32,
        origin: &Origin,
        times: impl Iterator<Item = Time>,
    ) -> Vec<Transform> {
        let path = Path::new(template, def, &def.timing, action, origin);
        times.map(|time| path.posture(path.moment(time)).transform).collect()
    }

    fn paths<'a>(&'a self, context: &Context<'a>) -> impl Iterator<Item = (&'a Track, Path<'a>)> + use<'a> {
        let (template, def) = (context.template, context.template.group(self.index));
        let timing = self.timing(def);
        self.driving().map(move |(track, origin)| (track, Path::new(template, def, timing, track.action, origin)))
    }

    /// Applies a step of the forces and the rattle that are on at `time`, and says whether there are any.
    fn push(&self, time: Time, context: &mut Context<'_>) -> bool {
        const CENTIMETRES: f32 = 100.0;
        let (rate, mut is_pushing) = (context.scene.rate, false);
        for (&Track { node, .. }, path) in self.paths(context) {
            let moment = path.moment(time);
            let Some(physics) = path.sustained(moment) else { continue };
            if physics.continuous_force != [0.0; 3] {
                let impulse = Vec3::from(physics.continuous_force) * rate.step_seconds();
                context.out.notify(SystemMail::Body(
                    node.object,
                    BodyMail::Push { node: node.node, impulse, point: physics.continuous_force_point.map(Into::into) },
                ));
                is_pushing = true;
            }
            if let Some(shake) = path.vibration(moment, rate.seconds(time)).filter(|_| !path.is_posing()) {
                context.out.notify(SystemMail::Body(
                    node.object,
                    BodyMail::Rattle { node: node.node, velocity: shake * CENTIMETRES * physics.vibration_impulse },
                ));
                is_pushing = true;
            }
        }
        is_pushing
    }

    /// Stands the nodes still as they are at `time`.
    fn leave_at(&self, time: Time, context: &mut Context<'_>) {
        for (Track { node, .. }, path) in self.paths(context) {
            let moment = path.moment(time);
            if path.is_posing() {
                context.out.send(node.object, ObjectMessage::Place(node.node, path.posture(moment)));
            }
            if let Some((look, _)) = path.look(moment) {
                context.out.send(node.object, ObjectMessage::Dress(node.node, look));
            }
        }
    }

    /// Shows the nodes as they are at `tick`, and says whether they will take care of themselves until the next key.
    fn present(&self, tick: Tick, context: &mut Context<'_>) -> bool {
        let RunState::Playing(clock) = &self.playback else { return true };
        let def = context.template.group(self.index);
        let time = self.time(def, tick);
        // A run that can be blocked must ask before every step.
        let is_steady = clock.is_steady(tick, def.ramp_in) && def.when_blocked == WhenBlocked::Push;
        let mut can_sleep = is_steady;
        for (Track { node, .. }, path) in self.paths(context) {
            let moment = path.moment(time);
            let shake = path.vibration(moment, context.scene.rate.seconds(time));
            let segment = path.segment(moment).filter(|segment| !segment.is_still());
            let is_stepped = segment.is_some() && def.easing.curve == Curve::Step;
            let message = match segment.filter(|_| is_steady && !is_stepped && shake.is_none()) {
                Some(segment) => {
                    let (ticks, rest) = (moment.elapsed.0 / Time::TICK.0, Time(moment.elapsed.0 % Time::TICK.0));
                    let (share, share_per_tick) = (rest.share_of(moment.length), Time::TICK.share_of(moment.length));
                    let since = tick.wrapping_sub(ticks as u64);
                    let glide = Glide { segment, easing: def.easing, since, share, share_per_tick };
                    ObjectMessage::Glide(node.node, context.out.glides.pack(glide))
                }
                None => {
                    let mut posture = path.posture(moment);
                    posture.transform.position += shake.unwrap_or(Vec3::ZERO);
                    ObjectMessage::Place(node.node, posture)
                }
            };
            if path.is_posing() {
                context.out.send(node.object, message);
            }
            can_sleep &= !is_stepped && shake.is_none();
            if let Some((look, is_blending)) = path.look(moment) {
                context.out.send(node.object, ObjectMessage::Dress(node.node, look));
                can_sleep &= !is_blending;
            }
        }
        can_sleep
    }
}

/// Whether a run must be woken by the scheduler, which can reach every shard and ask physics.
pub(crate) fn is_serial(def: &GroupDef, tracks: &[Track], owner: ObjectId) -> bool {
    def.when_blocked != WhenBlocked::Push || tracks.iter().any(|track| track.node.object != owner)
}

/// How long a smooth stop takes.
fn coast_length(def: &GroupDef, timing: &cuework_config::Timing, context: &Context<'_>) -> Time {
    let rate = context.scene.rate;
    match (def.ramp_out, timing.lap) {
        (Time::ZERO, Some(_)) => Time::ZERO,
        (Time::ZERO, None) => rate.time(cuework_config::Seconds(rate.seconds(timing.duration) * def.stop_speed_factor)),
        (ramp_out, _) => ramp_out,
    }
}

/// Whether an action only ever heads for the one state `end`, for a node whose `@Zero` and `@Start` are these.
pub(crate) fn keeps_to<T: PartialEq>(
    action: &cuework_config::ActionDef,
    end: T,
    state_of: impl Fn(Stance) -> T,
) -> bool {
    action.keys.iter().all(|key| !matches!(key.mark, Mark::Go(stance) if state_of(stance) != end))
}
