//! State to its portable form.

use cuework_config::{Look, Name, NodeIndex, Placement, Scene, StateId, Template, TemplateId, Tick, Verb};
use glam::Quat;

use crate::protocol::format::{self, Portable, rule_names};
use crate::protocol::{
    Basis, Cycle, DeferredMessage, Driver, HeldMessage, NodeRef, ObjectId, Posture, RunRef, Target, Track,
};
use crate::snapshot::Snapshot;
use crate::store::{Detour, Group, Object, ObjectActors, RunState};

struct Writer<'a> {
    scene: &'a Scene,
    objects: &'a [std::sync::Arc<ObjectActors>],
    tick: Tick,
}

impl Portable {
    /// `snapshot`, which must be of `scene`, by name.
    pub fn new(snapshot: &Snapshot, scene: &Scene) -> Self {
        let writer = Writer { scene, objects: &snapshot.objects, tick: snapshot.tick };
        let (mut objects, mut despawned, mut scene_ids) = (Vec::with_capacity(snapshot.objects.len()), Vec::new(), 0);
        for (declared, parent) in &scene.objects {
            match writer.actors(ObjectId(scene_ids)) {
                Some(actors) => {
                    let parent = parent.map(|parent| &scene.objects[parent as usize].0.name);
                    objects.push(writer.object(actors, Some(&declared.home), parent));
                }
                None => despawned.push(declared.name.to_string()),
            }
            scene_ids += scene.template(declared.template).nodes.len() as u32;
        }
        for actors in &snapshot.objects[objects.len()..] {
            let prefab =
                actors.object.template(scene).prefab.as_ref().and_then(|name| scene.prefabs.get(name)?.as_ref().ok());
            let origin = origin(&actors.object, scene);
            let parent = prefab.filter(|_| origin.is_none()).and_then(|prefab| prefab.parent.as_ref());
            objects.push(format::Object { origin, ..writer.object(actors, None, parent) });
        }
        let held = snapshot.held.iter().filter_map(|held| writer.held(held)).collect();
        let texts = scene
            .texts
            .defs
            .iter()
            .zip(&snapshot.texts)
            .map(|((name, def), state)| state.to_portable(name, def))
            .collect();
        Self {
            tick: snapshot.tick,
            epoch: snapshot.epoch,
            tick_rate: scene.rate.0,
            next_id: snapshot.next_id,
            objects,
            despawned,
            held,
            texts,
        }
    }
}

/// Where the template of an object is declared, in a game of several levels.
fn origin(object: &Object, scene: &Scene) -> Option<format::Origin> {
    let template = object.template(scene);
    let level = scene.levels.get(template.level as usize).filter(|_| scene.levels.len() > 1)?;
    // One that had to take another name is `LEVEL/NAME`.
    let name = object.name().as_str();
    let tails = [name].into_iter().chain(name.match_indices('/').map(|(slash, _)| &name[slash + 1..]));
    let is_its = |(_, own): &(&Name, &TemplateId)| **own == object.instance.template;
    let declared = || {
        let named = tails.filter_map(|tail| level.objects.get_key_value(&Name::new(tail)));
        named.chain(&level.objects).find(is_its).map(|(name, _)| name.to_string())
    };
    let object = template.prefab.is_none().then(declared).flatten();
    Some(format::Origin { level: (template.level > 0).then(|| level.name.to_string()), object })
}

fn pose(Posture { transform, basis, angles }: &Posture) -> format::Pose {
    let basis = match basis {
        Basis::Zero => "zero",
        Basis::Parent => "parent",
        Basis::Offset(space) => space.word(),
        Basis::Run | Basis::Unknown => "",
    };
    let (position, rotation, scale) = (transform.position.into(), transform.rotation.into(), transform.scale.into());
    format::Pose { position, rotation, scale, basis: basis.to_owned(), angles: (*angles).into() }
}

fn placement(&Placement { transform, angles }: &Placement) -> format::Pose {
    pose(&Posture { transform, basis: Basis::Parent, angles })
}

fn cycle(cycle: &Cycle, template: &Template) -> format::Cycle {
    format::Cycle {
        name: template.verb_name(Verb::Cycle(cycle.key.cycle)).to_string(),
        target: cycle.key.target.as_ref().map(|of| target(of, template)),
        index: cycle.index,
    }
}

fn target(target: &Target, template: &Template) -> format::Target {
    let (address, anchor) = (target.address.to_string(), template.node_name(target.anchor).to_string());
    format::Target { address, anchor, is_implied: target.is_implied }
}

impl Writer<'_> {
    fn actors(&self, id: ObjectId) -> Option<&ObjectActors> {
        self.objects.binary_search_by_key(&id, |actors| actors.object.id).ok().map(|index| &*self.objects[index])
    }

    fn name(&self, id: ObjectId) -> Option<String> {
        self.actors(id).map(|actors| actors.object.name().to_string())
    }

    fn node_name(&self, node: NodeRef) -> Option<format::NodeName> {
        let object = &self.actors(node.object)?.object;
        Some(format::NodeName {
            object: object.name().to_string(),
            node: object.template(self.scene).node_name(node.node).to_string(),
        })
    }

    fn run_name(&self, run: RunRef) -> Option<format::RunName> {
        let ObjectActors { object, groups, .. } = self.actors(run.object)?;
        let key = groups[run.slot.0 as usize].key_name(object.template(self.scene)).to_string();
        Some(format::RunName { object: object.name().to_string(), key })
    }

    fn standing(
        &self,
        posture: Option<&Posture>,
        look: Option<&Look>,
        [state, initial]: [Option<StateId>; 2],
    ) -> format::Standing {
        let look = look.map(|look| format::Look {
            visible: look.visible,
            enabled: look.enabled,
            materials: look.materials.iter().map(|&material| self.scene.material(material).to_string()).collect(),
            light: look.glow.map(|glow| [glow.intensity, glow.color.x, glow.color.y, glow.color.z, glow.temperature]),
        });
        let state =
            (state != initial).then(|| state.map(|state| self.scene.state(state).to_string()).unwrap_or_default());
        format::Standing { pose: posture.map(pose), look, state }
    }

    /// What an object hangs on, unless that is as it is declared, with this parent.
    fn attachment(&self, object: &Object, declared: Option<&Name>) -> Option<format::Attachment> {
        let (parent, mount) = (object.parent.and_then(|id| Some(&self.actors(id)?.object)), object.extras().mount);
        let above = parent.map(|parent| parent.template(self.scene));
        let declared_mount = above.and_then(|above| object.template(self.scene).mount_on(above)?.ok());
        (parent.map(Object::name) != declared || mount != declared_mount).then(|| format::Attachment {
            parent: parent.map(|parent| parent.name().to_string()),
            is_loose: parent.is_some() && mount.is_none(),
            joint: above.zip(mount).and_then(|(above, mount)| Some(above.mount_name(mount)?.to_string())),
        })
    }

    /// `home` and `parent` are as they are declared. One that was spawned has no such `home`.
    fn object(
        &self,
        ObjectActors { object, groups, cycles, .. }: &ObjectActors,
        home: Option<&Placement>,
        parent: Option<&Name>,
    ) -> format::Object {
        let (template, extras, attachment) =
            (object.template(self.scene), object.extras(), self.attachment(object, parent));
        let (is_moved, is_spawned) = (home != Some(&object.instance.home) || attachment.is_some(), home.is_none());
        let node = |index: NodeIndex| {
            let node = &object.nodes[index.get()];
            let states = [node.state.map(|state| state.state), template.node(index).initial_state];
            let standing = self.standing(node.altered.posture(), node.altered.look(), states);
            let is_moving = node.state.is_some_and(|state| state.is_moving);
            let finished_by = if let Driver::Finished(run) = node.driver { self.run_name(run) } else { None };
            let is_changed = standing.pose.is_some() || standing.look.is_some() || standing.state.is_some();
            let is_adrift = template.is_loose(index)
                && node.altered.posture().is_some_and(|posture| posture.basis == Basis::Unknown)
                && !(is_moved && index == NodeIndex::ROOT);
            (is_changed || is_moving || finished_by.is_some()).then(|| format::Node {
                name: template.node_name(index).to_string(),
                standing,
                is_moving,
                finished_by,
                declared: is_adrift.then(|| placement(&object.zero(index, template))),
            })
        };
        let changed_vars = template.vars.iter().zip(&extras.vars).filter(|((_, first), now)| first != now);

        let is_telling = extras.rules.iter().any(|rule| rule.holds || rule.since.is_some());
        let names = if is_telling { rule_names(template) } else { Vec::new() };
        let rules = || names.iter().zip(&extras.rules);
        format::Object {
            name: object.name().to_string(),
            id: object.id.0,
            prefab: template.prefab.as_ref().filter(|_| is_spawned).map(ToString::to_string),
            home: is_moved.then(|| placement(&object.instance.home)),
            nodes: template.node_indices().filter_map(node).collect(),
            runs: groups.iter().map(|group| self.run(group, template)).collect(),
            cycles: cycles.iter().map(|saved| cycle(saved, template)).collect(),
            vars: changed_vars.map(|((name, _), now)| (name.to_string(), now.into())).collect(),
            vetoes: extras.vetoes.iter().map(ToString::to_string).collect(),
            rules_that_hold: rules().filter(|(_, rule)| rule.holds).map(|(name, _)| name.clone()).collect(),
            occupants: extras.occupants.iter().filter_map(|&id| self.name(id)).collect(),
            aim: extras.gaze.aim.map(Into::into),
            focus: extras.gaze.focus.and_then(|focus| self.node_name(focus)),
            hold: extras.gaze.hold.map(|hold| format::Hold { since: hold.since, due: hold.due, choice: hold.choice }),
            eye_drop: extras.gaze.drop,
            script: extras.script.clone(),
            attachment,
            origin: None,
            timers: rules()
                .filter_map(|(name, rule)| Some((name.clone(), self.tick.wrapping_sub(rule.since?))))
                .collect(),
        }
    }

    fn run(&self, group: &Group, template: &Template) -> format::Run {
        let track = |Track { node, action, origin }: &Track| {
            let start = origin.as_ref().map(|origin| {
                let posture = Some(&origin.start).filter(|&start| *start != Posture::zero(&origin.zero));
                let look = Some(&origin.start_look).filter(|&look| *look != origin.declared_look);
                self.standing(posture, look, [origin.start_state, origin.initial_state])
            });
            let owner = &self.actors(node.object)?.object;
            let zero = origin
                .as_ref()
                .map(|origin| &origin.zero)
                .filter(|&zero| *zero != owner.zero(node.node, owner.template(self.scene)));
            Some(format::Track {
                zero: zero.map(placement),
                action: template.group(group.index).actions[*action as usize].name.to_string(),
                node: self.node_name(*node)?,
                start,
                offset_target: origin
                    .as_ref()
                    .and_then(|origin| origin.anchor)
                    .map(|(position, rotation)| (position.into(), rotation.into())),
                parent_rotation: origin
                    .as_ref()
                    .map(|origin| origin.parent_rotation)
                    .filter(|&turn| turn != Quat::IDENTITY)
                    .map(Into::into),
            })
        };
        let (started, time, detour) = match &group.playback {
            RunState::Resting(time) => (None, time.0, None),
            RunState::Playing(clock) => (Some(clock.started), clock.offset.0, clock.detour.as_deref()),
        };
        let (coast, reversed) = match detour {
            Some(&Detour::Coast { since, length }) => (Some((since, length.0)), None),
            Some(&Detour::Back { since }) => (None, Some(since)),
            None => (None, None),
        };
        let tracks: Vec<_> = group.tracks.iter().filter_map(track).collect();
        let def = template.group(group.index);
        let timing =
            (def.has_speed_limits && tracks.len() < group.tracks.len()).then(|| group.timing(def)).map(|timing| {
                let times = timing.times.iter().map(|times| times.iter().map(|time| time.0).collect());
                (timing.lap.map_or(0, |lap| lap.start.0), times.collect())
            });
        format::Run {
            group: template.verb_name(Verb::Group(group.index)).to_string(),
            target: group.target().map(|of| target(of, template)),
            started,
            time,
            coast,
            reversed,
            is_blocked: group.is_blocked,
            cycles_before: group.cycles_before().iter().map(|saved| cycle(saved, template)).collect(),
            instigator: group.instigator.and_then(|id| self.name(id)),
            tracks,
            timing,
            anchor: (group.anchor() != NodeIndex::ROOT).then(|| template.node_name(group.anchor()).to_string()),
        }
    }

    fn held(&self, held: &HeldMessage) -> Option<format::Held> {
        let template = self.actors(held.to)?.object.template(self.scene);
        let node = |node| template.node_name(node).to_string();
        let (kind, text, index, flag, by) = match held.deferred {
            DeferredMessage::Tag(ref tag) | DeferredMessage::TagOn(_, ref tag) => {
                ("tag", tag.to_string(), 0, false, None)
            }
            DeferredMessage::Verb(ref verb) => ("verb", verb.to_string(), 0, false, None),
            DeferredMessage::Command(ref command) => ("command", command.to_json(), 0, false, None),
            DeferredMessage::StopDriver { node: index, by, immediate } => {
                ("stop", node(index), 0, immediate, by.and_then(|run| self.run_name(run)))
            }
            DeferredMessage::Animate(index, ref animation) => {
                ("animate", serde_json::to_string(&(node(index), animation)).ok()?, 0, false, None)
            }
            DeferredMessage::Use { node: index, choice } => ("use", node(index), choice, false, None),
            DeferredMessage::Enter { rule, tag, is_retry } => {
                ("enter", rule_names(template).swap_remove(rule as usize), tag, is_retry, None)
            }
        };
        let instigator = held.instigator.and_then(|id| self.name(id));
        let anchor = if let DeferredMessage::TagOn(anchor, _) = held.deferred { Some(node(anchor)) } else { None };
        Some(format::Held { to: self.name(held.to)?, instigator, kind: kind.to_owned(), text, index, flag, by, anchor })
    }
}
