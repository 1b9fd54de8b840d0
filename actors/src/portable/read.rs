//! The portable form to state. It begins with the scene as declared and lays over it whatever still has a place.

use std::collections::BTreeSet;
use std::sync::Arc;

use cuework_config::command::StoredCommand;
use cuework_config::model::{DeltaSpace, WhenBlocked};
use cuework_config::tag::{Address, Tag};
use cuework_config::{
    CycleIndex, Glow, GroupDef, GroupIndex, Instance, Look, MaterialId, Name, NodeIndex, Placement, Prefab, Scene,
    StateId, Template, Tick, Time, Timing, Transform,
};
use glam::{Quat, Vec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loss;
use crate::group::{self, retime};
use crate::protocol::format::{self, Portable, rule_names};
use crate::protocol::{
    Basis, Cause, Cycle, CycleKey, DeferredMessage, Driver, GroupKey, HeldMessage, NodeRef, NodeState, ObjectId,
    Origin, Posture, Press, RunRef, RunSlot, Target, Track,
};
use crate::snapshot::Snapshot;
use crate::store::{Clock, Detour, Group, ObjectActors, RunState};
use crate::text;

pub(super) struct Reader<'a> {
    pub scene: &'a Scene,
    saved: &'a Portable,
    pub objects: Vec<ObjectActors>,
    /// Into `objects`.
    positions: FxHashMap<Name, usize>,
    states: FxHashMap<&'a str, StateId>,
    dropped: Vec<(Name, String)>,
}

impl Portable {
    /// The state for `scene`, and what the scene has no place for.
    pub fn open(&self, scene: &Scene) -> (Snapshot, Loss) {
        let Snapshot { objects, mut held, next_id, mut texts, .. } = Snapshot::initial(scene);
        let objects = objects.into_iter().map(Arc::unwrap_or_clone).collect();
        let states = scene.states.iter().enumerate().map(|(index, name)| (name.as_str(), StateId::at(index))).collect();
        let mut reader =
            Reader { scene, saved: self, objects, positions: FxHashMap::default(), states, dropped: Vec::new() };
        let next_id = reader.gather(next_id);

        let present: Vec<(usize, &format::Object)> =
            self.objects.iter().filter_map(|saved| Some((reader.find(&saved.name)?, saved))).collect();
        // Objects that the patch added begin now, with their `on_start`.
        let known: FxHashSet<ObjectId> = present.iter().map(|&(index, _)| reader.objects[index].object.id).collect();
        held.retain(|held| !known.contains(&held.to));
        present.iter().for_each(|&(index, saved)| reader.object(index, saved));
        reader.attach(&present);
        present.iter().for_each(|&(index, saved)| saved.runs.iter().for_each(|run| reader.run(index, run)));
        present.iter().for_each(|&(index, saved)| reader.holds(index, saved));
        held.extend(self.held.iter().filter_map(|saved| reader.held(saved)));
        self.texts.iter().for_each(|saved| reader.text(saved, &mut texts));
        let loss = Loss::new(self, scene, reader.dropped, |name| reader.positions.contains_key(name));
        let objects = reader.objects.into_iter().map(Arc::new).collect();
        (Snapshot { tick: self.tick, epoch: self.epoch, next_id, objects, held, texts }, loss)
    }
}

fn posture(saved: &format::Pose) -> Posture {
    let space = [DeltaSpace::Relative, DeltaSpace::Local, DeltaSpace::World]
        .into_iter()
        .find(|space| space.word() == saved.basis);
    let basis = match saved.basis.as_str() {
        "zero" => Basis::Zero,
        "parent" => Basis::Parent,
        _ => space.map_or(Basis::Unknown, Basis::Offset),
    };
    let transform = Transform {
        position: saved.position.into(),
        rotation: Quat::from_array(saved.rotation),
        scale: saved.scale.into(),
    };
    Posture { transform, basis, angles: saved.angles.into() }
}

/// Where a body or walker is once its declared pose has gone from `old` to `new`. Nothing stands for the new one.
///
/// One that has only dropped or settled goes there, and so does one on a constraint. One that play has moved stays.
fn after_edit(mut now: Posture, [old, new]: [Transform; 2], is_constrained: bool) -> Option<Posture> {
    /// Metres sideways or upwards.
    const SETTLING: f32 = 0.5;
    let moved = now.transform.position - old.position;
    if old != new && (is_constrained || moved.with_y(moved.y.max(0.0)).length() <= SETTLING) {
        return None;
    }
    if now.transform.scale == old.scale {
        now.transform.scale = new.scale;
    }
    Some(now)
}

/// What an object is made from that the level does not declare.
fn prefab_of(saved: &format::Object, scene: &Scene) -> Option<Prefab> {
    let declared = |format::Origin { level, object }: &format::Origin| {
        let level = match level {
            Some(name) => scene.levels.iter().find(|level| level.name == name.as_str())?,
            None => &scene.levels[0],
        };
        match object.as_deref().map(Name::new) {
            // A game that an edit has left with one level has no index of its objects.
            Some(name) if scene.levels.len() == 1 => {
                scene.objects.iter().find(|(object, _)| object.name == name).map(|(object, _)| object.template)
            }
            Some(name) => level.objects.get(&name).copied(),
            None => level.prefabs.get(&Name::new(saved.prefab.as_ref()?)).copied(),
        }
    };
    match saved.origin.as_ref().and_then(declared) {
        Some(template) => Some(Prefab { template, parent: None }),
        None => scene.prefabs.get(&Name::new(saved.prefab.as_ref()?))?.clone().ok(),
    }
}

fn placement(saved: &format::Pose) -> Placement {
    let Posture { transform, angles, .. } = posture(saved);
    Placement { transform, angles }
}

/// The node that `#Self` means, which is Root if it has gone.
fn anchor_named(name: Option<&String>, template: &Template) -> NodeIndex {
    name.and_then(|name| template.node_or_handle(&Name::new(name))).unwrap_or_default()
}

impl<'a> Reader<'a> {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(&Name::new(name)).copied()
    }

    fn id(&self, name: &str) -> Option<ObjectId> {
        self.find(name).map(|index| self.objects[index].object.id)
    }

    pub fn template(&self, index: usize) -> &'a Template {
        self.objects[index].object.template(self.scene)
    }

    fn node(&self, name: &format::NodeName) -> Option<(usize, NodeIndex)> {
        let index = self.find(&name.object)?;
        Some((index, self.template(index).node_or_handle(&name.node.as_str().into())?))
    }

    fn node_ref(&self, (index, node): (usize, NodeIndex)) -> NodeRef {
        self.objects[index].object.id.node(node)
    }

    fn run_ref(&self, name: &format::RunName) -> Option<RunRef> {
        let index = self.find(&name.object)?;
        let slot = self.objects[index]
            .groups
            .iter()
            .position(|group| *group.key_name(self.template(index)) == name.key.as_str())?;
        Some(RunRef { object: self.objects[index].object.id, slot: RunSlot(slot as u32) })
    }

    pub fn drop_state(&mut self, object: &str, what: String) {
        self.dropped.push((object.into(), what));
    }

    /// A saved time at the scene's tick rate.
    fn time(&self, time: i64) -> Time {
        Time((i128::from(time) * i128::from(self.scene.rate.0) / i128::from(self.saved.tick_rate.max(1))) as i64)
    }

    fn text(&mut self, saved: &format::Text, texts: &mut [text::State]) {
        let Some(index) = self.scene.texts.defs.get_index_of(&Name::new(&saved.name)) else {
            return self.drop_state(&saved.name, "text".to_owned());
        };
        let mut dropped = Vec::new();
        texts[index] =
            text::State::from_portable(saved, index, self.scene, |time| self.time(time), |what| dropped.push(what));
        dropped.into_iter().for_each(|what| self.drop_state(&saved.name, what));
    }

    /// Settles which objects there are, and gives the next id.
    fn gather(&mut self, mut next_id: u32) -> u32 {
        let (saved, scene) = (self.saved, self.scene);
        let despawned: FxHashSet<Name> = saved.despawned.iter().map(|name| Name::new(name)).collect();
        let moved = saved.objects.iter().filter(|object| object.attachment.is_some());
        let moved: FxHashSet<Name> = moved.map(|object| Name::new(&object.name)).collect();
        let is_gone = |first: usize| {
            let above =
                |&index: &usize| scene.objects[index].1.filter(|_| !moved.contains(&scene.objects[index].0.name));
            let mut lineage = std::iter::successors(Some(first), |index| above(index).map(|parent| parent as usize));
            !despawned.is_empty() && lineage.any(|index| despawned.contains(&scene.objects[index].0.name))
        };
        let mut indices = 0..;
        self.objects.retain(|_| !indices.next().is_some_and(is_gone));
        self.positions =
            self.objects.iter().enumerate().map(|(index, actors)| (actors.object.name().clone(), index)).collect();
        for object in &saved.objects {
            let name = Name::new(&object.name);
            if self.positions.contains_key(&name) {
                continue;
            }
            let Some(prefab) = prefab_of(object, scene) else {
                self.drop_state(&object.name, "object".to_owned());
                continue;
            };
            let (id, template) = (ObjectId(next_id.max(object.id)), scene.template(prefab.template));
            next_id = id.0.saturating_add(template.nodes.len() as u32);
            let parent = prefab.parent.as_ref().and_then(|parent| self.find(parent.as_str()));
            let instance =
                Instance { name: name.clone(), template: prefab.template, home: template.node(NodeIndex::ROOT).zero };
            self.positions.insert(name, self.objects.len());
            let mut actors =
                ObjectActors::new(id, parent.map(|parent| self.objects[parent].object.id), Arc::new(instance), scene);
            actors.object.set_mount(parent.and_then(|parent| template.mount_on(self.template(parent))?.ok()));
            self.objects.push(actors);
        }
        next_id.max(saved.next_id)
    }

    /// The pose, look and state of a node, with what is as declared filled in.
    fn standing(
        &mut self,
        saved: &format::Standing,
        (index, node): (usize, NodeIndex),
    ) -> (Posture, Look, Option<StateId>) {
        let (template, scene) = (self.template(index), self.scene);
        let (def, zero) = (template.node(node), self.objects[index].object.zero(node, template));
        let look = saved.look.as_ref().map(|look| {
            let materials = look.materials.iter().map(|name| {
                scene
                    .materials
                    .get_index_of(&Name::new(name))
                    .map(MaterialId::at)
                    .or(name.is_empty().then_some(MaterialId::OWN))
            });
            let glow = look.light.map(|[intensity, r, g, b, temperature]| Glow {
                intensity,
                color: Vec3::new(r, g, b),
                temperature,
            });
            let materials = materials.collect::<Option<_>>().unwrap_or_else(|| def.look.materials.clone());
            Look {
                visible: look.visible,
                enabled: look.enabled,
                materials,
                glow: def.look.glow.map(|declared| glow.unwrap_or(declared)),
            }
        });
        let state = saved.state.as_ref().map_or(def.initial_state, |name| {
            let respelled = || scene.states.iter().position(|state| *state == name.as_str()).map(StateId::at);
            self.states.get(name.as_str()).copied().or_else(respelled)
        });
        if let Some(name) = saved.state.as_ref().filter(|name| state.is_none() && !name.is_empty()) {
            self.drop_state(self.objects[index].object.name().clone().as_str(), format!("state {name}"));
        }
        (saved.pose.as_ref().map_or(Posture::zero(&zero), posture), look.unwrap_or_else(|| def.look.clone()), state)
    }

    fn target(&self, saved: Option<&format::Target>, template: &Template) -> Option<Option<Arc<Target>>> {
        let Some(saved) = saved else { return Some(None) };
        let (address, anchor) =
            (Address::parse(&saved.address).ok()?, template.node_or_handle(&saved.anchor.as_str().into())?);
        let mut target = Target::new(Arc::new(address), anchor, template, self.scene);
        Arc::make_mut(&mut target).is_implied = saved.is_implied;
        Some(Some(target))
    }

    fn cycle(&self, saved: &format::Cycle, template: &Template) -> Option<Cycle> {
        let (position, _, def) = template.cycles.get_full(&Name::new(&saved.name))?;
        let key = CycleKey { cycle: CycleIndex::at(position), target: self.target(saved.target.as_ref(), template)? };
        Some(Cycle { key, index: saved.index.min(def.steps.len() as u32 - 1) })
    }

    fn object(&mut self, index: usize, saved: &format::Object) {
        let template = self.template(index);
        if let Some(home) = saved.home.as_ref().map(placement) {
            Arc::make_mut(&mut self.objects[index].object.instance).home = home;
        }
        for node in &saved.nodes {
            let Some(at) = template.node_or_handle(&node.name.as_str().into()) else {
                self.drop_state(&saved.name, format!("node {}", node.name));
                continue;
            };
            let (posture, look, state) = self.standing(&node.standing, (index, at));
            let mut posture = node.standing.pose.as_ref().map(|_| posture);
            if let Some((declared, now)) = node.declared.as_ref().map(placement).zip(posture) {
                let zero = self.objects[index].object.zero(at, template).transform;
                posture = after_edit(now, [declared.transform, zero], template.node(at).is_constrained);
            }
            let own = &mut self.objects[index].object.nodes[at.get()];
            own.altered.set_posture(posture);
            own.altered.set_look((look != template.node(at).look).then_some(look));
            own.state = state.map(|state| NodeState { state, is_moving: node.is_moving });
        }
        for cycle in &saved.cycles {
            match self.cycle(cycle, template) {
                Some(cycle) => _ = self.objects[index].add_cycle(cycle, usize::MAX),
                None => self.drop_state(&saved.name, format!("cycle {}", cycle.name)),
            }
        }
        for (name, value) in &saved.vars {
            let value = value.to_var();
            match template
                .vars
                .get_full(&Name::new(name))
                .zip(value)
                .filter(|((.., first), value)| first.kind() == value.kind())
            {
                Some(((position, ..), value)) => self.objects[index].object.extras_mut().vars[position] = value,
                None => self.drop_state(&saved.name, format!("variable {name}")),
            }
        }
        match (saved.script.clone(), template.script.map(|script| &self.scene.scripts[script as usize])) {
            (Some(mut memory), Some(script)) => {
                memory.failed.take_if(|failed| *failed != script.hash);
                self.objects[index].object.extras_mut().script = Some(memory);
            }
            (Some(_), None) => self.drop_state(&saved.name, "script".to_owned()),
            (None, _) => {}
        }
        self.extras(index, saved);
    }

    fn extras(&mut self, index: usize, saved: &format::Object) {
        let template = self.template(index);
        let mut occupants: Vec<_> =
            saved.occupants.iter().filter_map(|name| self.id(name)).filter(|_| template.zone.is_some()).collect();
        occupants.sort_unstable();
        let focus = saved.focus.as_ref().and_then(|focus| self.node(focus)).map(|node| self.node_ref(node));
        let has_gaze = template.interactor.is_some() && (focus.is_some() || saved.aim.is_some());
        let object = &mut self.objects[index].object;
        if template.is_character && saved.eye_drop != 0.0 {
            object.extras_mut().gaze.drop = saved.eye_drop;
        }
        if object.extras.is_none() && !has_gaze && occupants.is_empty() && saved.vetoes.is_empty() {
            return;
        }
        let extras = object.extras_mut();
        (extras.vetoes, extras.occupants) = (saved.vetoes.iter().map(|verb| Name::new(verb)).collect(), occupants);
        let (rate, tick) = (u64::from(self.scene.rate.0), self.saved.tick);
        for ((name, rule), def) in rule_names(template).iter().zip(&mut extras.rules).zip(&template.rules) {
            let ticks = saved.timers.iter().find(|(timer, _)| timer == name).map_or(0, |&(_, ticks)| ticks);
            rule.holds = saved.rules_that_hold.contains(name) && def.event().is_none();
            let ticks = ticks.saturating_mul(rate) / u64::from(self.saved.tick_rate.max(1));
            rule.since = def.period().filter(|_| rule.holds).map(|_| tick.wrapping_sub(ticks));
        }
        if has_gaze {
            let hold = saved.hold.as_ref().filter(|hold| hold.since <= self.saved.tick && hold.since < hold.due);
            (extras.gaze.aim, extras.gaze.focus) = (saved.aim.map(Vec3::from), focus);
            extras.gaze.hold = hold.map(|hold| Press { since: hold.since, due: hold.due, choice: hold.choice });
        }
    }

    fn run(&mut self, index: usize, saved: &format::Run) {
        let (template, id) = (self.template(index), self.objects[index].object.id);
        let Some((group, target)) =
            template.groups.get_index_of(&Name::new(&saved.group)).zip(self.target(saved.target.as_ref(), template))
        else {
            return self
                .drop_state(self.objects[index].object.name().clone().as_str(), format!("group {}", saved.group));
        };
        let (mut group, def) =
            (Group::new(&GroupKey { group: GroupIndex::at(group), target }, template), &template.groups[group]);
        let me = RunRef { object: id, slot: RunSlot(self.objects[index].groups.len() as u32) };
        let is_gone =
            |name: &&String| saved.started.is_some() && def.actions.iter().all(|action| action.name != name.as_str());
        for action in saved.tracks.iter().map(|track| &track.action).filter(is_gone).collect::<BTreeSet<_>>() {
            self.drop_state(self.objects[index].object.name().clone().as_str(), format!("action {action}"));
        }
        for track in &saved.tracks {
            let Some((action, at)) =
                def.actions.iter().position(|action| action.name == track.action.as_str()).zip(self.node(&track.node))
            else {
                continue;
            };
            let origin = track.start.as_ref().filter(|_| def.actions[action].drives).map(|start| {
                let ((start, start_look, start_state), declared) =
                    (self.standing(start, at), self.template(at.0).node(at.1));
                let zero = track
                    .zero
                    .as_ref()
                    .map_or_else(|| self.objects[at.0].object.zero(at.1, self.template(at.0)), placement);
                let is_at_zero = track.start.as_ref().is_some_and(|start| start.pose.is_none());
                Arc::new(Origin {
                    zero,
                    start: if is_at_zero { Posture::zero(&zero) } else { start },
                    is_loose: self.template(at.0).is_loose(at.1),
                    anchor: track
                        .offset_target
                        .map(|(position, rotation)| (position.into(), Quat::from_array(rotation))),
                    parent_rotation: track.parent_rotation.map_or(Quat::IDENTITY, Quat::from_array),
                    declared_look: declared.look.clone(),
                    start_look,
                    initial_state: declared.initial_state,
                    start_state,
                })
            });
            if origin.is_some() && saved.started.is_some() {
                self.objects[at.0].object.nodes[at.1.get()].driver = Driver::Driven(me);
            }
            group.tracks.push(Track { node: self.node_ref(at), action: action as u32, origin });
        }
        group.tracks.sort_by_key(|track| (track.action, track.node));
        group.is_serial = group::is_serial(def, &group.tracks, id);
        group.is_blocked = saved.is_blocked && def.when_blocked == WhenBlocked::Wait;
        let cycles: Vec<_> = saved.cycles_before.iter().filter_map(|cycle| self.cycle(cycle, template)).collect();
        group.set_rare(
            self.timing(saved, def).or_else(|| retime(def, &group.tracks, template, self.scene.rate)),
            cycles,
            anchor_named(saved.anchor.as_ref(), template),
        );
        group.instigator = saved.instigator.as_ref().and_then(|name| self.id(name));
        group.playback = saved.started.map_or(RunState::Resting(self.time(saved.time)), |started| {
            RunState::Playing(self.clock(started, saved, def.ramp_in))
        });
        self.objects[index].put_group(me.slot, group);
    }

    /// The saved key times, if the group still has those keys.
    fn timing(&self, saved: &format::Run, def: &GroupDef) -> Option<Timing> {
        let (loop_start, times) = saved.timing.as_ref()?;
        let fits = times.iter().map(Vec::len).eq(def.timing.times.iter().map(Vec::len));
        let times = times.iter().map(|times| times.iter().map(|&time| self.time(time)).collect());
        let timing = fits.then(|| Timing::new(&def.actions, times.collect(), self.time(*loop_start)))?;
        timing.is_playable().then_some(timing)
    }

    fn clock(&self, started: Tick, saved: &format::Run, ramp_in: Time) -> Clock {
        let (now, started) = (self.saved.tick, started.min(self.saved.tick));
        let coast = saved.coast.map(|(since, length)| Detour::Coast {
            since: since.clamp(started, now),
            length: self.time(length).max(Time(1)),
        });
        let back = saved.reversed.map(|since| Detour::Back { since: since.clamp(started, now) });
        let mut clock = Clock { started, offset: Time(saved.time), detour: coast.or(back).map(Box::new) };
        // At another tick rate the ticks since the start stand for another time, so the run is sought to where it was.
        let old_ramp =
            Time((i128::from(ramp_in.0) * i128::from(self.saved.tick_rate) / i128::from(self.scene.rate.0)) as i64);
        clock.seek(self.time(clock.played(now, old_ramp).0).max(Time::ZERO), now, ramp_in);
        clock
    }

    /// Once every run is known: which finished with each node, and that none is on its way without one.
    fn holds(&mut self, index: usize, saved: &format::Object) {
        for node in &saved.nodes {
            let Some(at) = self.template(index).node_or_handle(&node.name.as_str().into()) else { continue };
            let finished = node.finished_by.as_ref().and_then(|run| self.run_ref(run));
            let own = &mut self.objects[index].object.nodes[at.get()];
            if own.driver == Driver::Free {
                (own.driver, own.state) =
                    (finished.map_or(Driver::Free, Driver::Finished), own.state.filter(|state| !state.is_moving));
            }
        }
    }

    fn held(&self, saved: &format::Held) -> Option<HeldMessage> {
        let index = self.find(&saved.to)?;
        let template = self.template(index);
        let node = || template.node_or_handle(&saved.text.as_str().into());
        let deferred = match saved.kind.as_str() {
            "tag" => DeferredMessage::tag(
                Arc::new(Tag::parse(&saved.text).ok()?),
                anchor_named(saved.anchor.as_ref(), template),
            ),
            "verb" => DeferredMessage::Verb(saved.text.as_str().into()),
            "command" => DeferredMessage::Command(Arc::new(StoredCommand::from_json(&saved.text))),
            "stop" => DeferredMessage::StopDriver {
                node: node()?,
                by: saved.by.as_ref().and_then(|run| self.run_ref(run)),
                immediate: saved.flag,
            },
            "animate" => {
                let (node, animation) = serde_json::from_str(&saved.text).ok()?;
                DeferredMessage::Animate(template.node_or_handle(&node)?, animation)
            }
            "use" => DeferredMessage::Use { node: node()?, choice: saved.index },
            "enter" => {
                let rule = rule_names(template).iter().position(|name| *name == saved.text)?;
                template.rules[rule].enter.get(saved.index as usize)?;
                DeferredMessage::Enter { rule: rule as u32, tag: saved.index, is_retry: saved.flag }
            }
            _ => return None,
        };
        let instigator = saved.instigator.as_ref().and_then(|name| self.id(name));
        Some(HeldMessage { to: self.objects[index].object.id, instigator, deferred, cause: Cause::default() })
    }
}
