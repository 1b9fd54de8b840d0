//! One stream of a world: what it has asked for, and all that is sent to it alone.

use std::sync::Arc;

use cuework_actors::protocol::{ObjectId, Pose};
use cuework_actors::store::ObjectRef;
use cuework_config::{Name, NodeIndex, Pattern, Tick};
use cuework_systems::protocol::{Command, EventKind};
use cuework_systems::{Engine, SIMULATION_VERSION, Viewpoint};

use super::interest::{Crossings, Interest};
use super::privacy::Viewer;
use super::sight::{self, Sight};
use super::view::View;
use crate::access::{Grant, Seat};
use crate::outbox::{Frame, Outbox};
use crate::wire::{Catalog, Identity, Message, Mode, Seed, Subscription, encode};

pub(super) const ACTION_TICK: &str = "action_tick";

/// What every stream is told as it begins.
pub(super) struct Greeting<'a> {
    pub world: &'a Name,
    /// The scene's files, and the sounds that commands have named.
    pub catalogs: [Arc<Catalog>; 2],
    pub roster: Vec<Message>,
}

pub(super) struct Subscriber {
    pub outbox: Outbox,
    /// Present for a player, who is not told everything.
    pub seat: Option<Seat>,
    /// Whose eyes and ears it has: a player's own, or those that another role has chosen.
    eyes: Option<Seat>,
    role: &'static str,
    pub mode: Mode,
    /// The names of the events that are wanted. `None` means all but `action_tick`.
    events: Option<Vec<String>>,
    pub sight: Sight,
    /// What the last step has brought into its sight, and taken out.
    crossings: Crossings,
    view: Option<View>,
    pub locale: Option<String>,
    /// The fingerprint of the scene that it has been sent.
    pub scene: Option<u64>,
}

/// An `action_replicated` as a player is sent it, if that differs.
pub(super) fn untyped(run: &Message, viewer: Option<&Viewer<'_>>) -> Option<Message> {
    let Message::ActionReplicated { object, group, .. } = run else { return None };
    let (plain, mut run) = (viewer?.untyped(object, group)?, run.clone());
    if let Message::ActionReplicated { group, .. } = &mut run {
        *group = plain;
    }
    Some(run)
}

impl Subscriber {
    pub fn new(outbox: Outbox, grant: &Grant, subscription: Subscription) -> Self {
        let (seat, eyes) = (grant.seat(), grant.seat_in(&subscription));
        let Subscription { mode, events, objects, locale, radius, joints, .. } = subscription;
        let sight = Sight {
            patterns: objects.iter().flatten().map(|name| Pattern::new(name)).collect(),
            is_thin: mode == Mode::Thin || seat.is_some(),
            interest: radius.map(Interest::new),
        };
        let (view, role, crossings) =
            ((mode == Mode::Thin).then(|| View::new(joints)), grant.role.word(), <_>::default());
        Self { outbox, seat, eyes, role, mode, events, sight, crossings, view, locale, scene: None }
    }

    pub fn viewer<'a>(&'a self, engine: &'a Engine, commands: &'a [Command]) -> Option<Viewer<'a>> {
        self.seat.as_ref().map(|seat| Viewer::new(seat, engine, commands))
    }

    fn own_object<'a>(&self, engine: &'a Engine) -> Option<ObjectRef<'a>> {
        engine.store().named(&self.eyes.as_ref()?.object(engine)?)
    }

    pub fn send_values(&self, viewer: &Viewer<'_>, owner: ObjectRef<'_>, tick: Tick) {
        let is_wanted = self.wants_kind("var_changed") && self.sight.covers(owner.name());
        for mut value in viewer.values(owner).into_iter().filter(|_| is_wanted) {
            value.tick = tick;
            self.outbox.push(Frame::Text(encode(&value).into()));
        }
    }

    pub fn wants_kind(&self, kind: &str) -> bool {
        let is_meant = |wanted: &String| wanted == kind || (wanted == "*" && kind != ACTION_TICK);
        self.events
            .as_ref()
            .map_or(self.mode != Mode::Replica && kind != ACTION_TICK, |kinds| kinds.iter().any(is_meant))
    }

    pub fn wants(&self, event: &EventKind, engine: &Engine) -> bool {
        // Scores, who is playing and what it has done wrong are shown wherever their objects are.
        let is_global = matches!(
            event,
            EventKind::VarChanged { .. }
                | EventKind::PlayerJoined { .. }
                | EventKind::PlayerLeft { .. }
                | EventKind::CommandFailed { .. }
        );
        let is_seen = |object| self.sight.covers(object) && (is_global || self.sight.reaches(engine.store(), object));
        self.wants_kind(event.name()) && event.object().is_none_or(is_seen)
    }

    pub fn wants_poses(&self) -> bool {
        matches!(self.mode, Mode::Poses | Mode::Thin)
    }

    /// Brings its interest up to date, after a step in which these objects have moved, come or gone.
    pub fn look_around(&mut self, engine: &Engine, moved: &[ObjectId]) {
        if self.sight.interest.is_some() {
            let centre = self.own_object(engine).map(|owner| owner.world(NodeIndex::ROOT).position);
            self.crossings =
                self.sight.interest.as_mut().map(|it| it.update(engine.store(), centre, moved)).unwrap_or_default();
        }
    }

    /// Sends how these objects stand, which are new to it.
    fn introduce<'a>(&mut self, engine: &'a Engine, objects: &[ObjectRef<'a>]) {
        let viewer = self.seat.as_ref().map(|seat| Viewer::new(seat, engine, &[]));
        let Some(view) = &mut self.view else { return };
        for &owner in objects {
            view.add_object(engine, owner);
            for run in sight::playing(engine.store(), owner) {
                self.outbox.push(&untyped(&run, viewer.as_ref()).unwrap_or(run));
            }
        }
    }

    /// Sends the poses of one step, with what has crossed into its interest and out of it.
    pub fn send_own_poses(&mut self, engine: &Engine, changes: &[Pose]) {
        let (store, Crossings { entered, left }) = (engine.store(), std::mem::take(&mut self.crossings));
        let (mut poses, mut removed) = sight::changed_poses(store, &self.sight, changes, &entered);
        let entered = entered.into_iter().filter_map(|id| store.get(id));
        let entered: Vec<_> = entered.filter(|&owner| self.sight.shows(owner)).collect();
        poses.extend(entered.iter().flat_map(|&owner| sight::whole_poses(owner)));
        for owner in left.into_iter().filter_map(|id| store.get(id)) {
            removed.extend(owner.template.declared_nodes().map(|node| owner.id.node(node).id().0));
        }
        self.introduce(engine, &entered);
        self.forget_nodes(&removed);
        if poses.len() + removed.len() > 0 {
            self.outbox.push(&Message::Poses { tick: engine.tick(), poses, removed });
        }
    }

    pub fn forget_nodes(&mut self, ids: &[u32]) {
        if let Some(view) = &mut self.view {
            view.remove_nodes(ids);
        }
    }

    /// Sends a thin client what has changed of all that it draws, besides the poses.
    pub fn send_view(&mut self, engine: &Engine, redressed: &[ObjectId]) {
        if self.view.is_none() {
            return;
        }
        let viewpoint = Viewpoint {
            player: self.eyes.as_ref().and_then(|seat| seat.player(engine)),
            object: self.own_object(engine).map(|owner| owner.id),
            locale: engine.scene().locales.choose(self.locale.as_deref()).unwrap_or_default(),
            has_joints: false,
        };
        let viewer = self.seat.as_ref().map(|seat| Viewer::new(seat, engine, &[]));
        let Some(view) = &mut self.view else { return };
        view.redress(engine, redressed, &self.sight, viewer.as_ref());
        if let Some(changes) = view.update(engine, viewpoint, &self.sight, viewer.as_ref()) {
            self.outbox.push(&changes);
        }
    }

    /// Sends how the world stands.
    pub fn greet(&mut self, Greeting { world, catalogs, roster }: &Greeting<'_>, engine: &mut Engine) {
        let (tick, hash, level) = (engine.tick(), format!("{:016x}", engine.digests().hash()), engine.scene());
        let (world, tick_rate, simulation_version) = ((*world).clone(), level.rate.0, SIMULATION_VERSION);
        let Seat { player, object } = self.eyes.clone().unwrap_or_default();
        let you = Identity { role: self.role.to_owned(), player, object };
        self.outbox.push(&Message::Welcome { world, tick, hash, tick_rate, simulation_version, you });
        roster.iter().for_each(|presence| self.outbox.push(presence));
        if let Some(viewer) = self.viewer(engine, &[]) {
            for owner in engine.store().objects() {
                self.send_values(&viewer, owner, tick);
            }
        }
        if let Some(interest) = &mut self.sight.interest {
            interest.reset();
            self.look_around(engine, &[]);
            self.crossings = Crossings::default();
        }
        if let Some(view) = &mut self.view {
            view.reset(engine);
            self.outbox.push(Frame::Files(catalogs.to_vec()));
        }
        if self.wants_poses() {
            let shown: Vec<_> = engine.store().objects().filter(|&owner| self.sight.shows(owner)).collect();
            self.introduce(engine, &shown);
            let poses = shown.into_iter().flat_map(sight::whole_poses).collect();
            self.outbox.push(&Message::Poses { tick, poses, removed: Vec::new() });
            self.send_view(engine, &[]);
        }
        if self.mode == Mode::Replica {
            let has_scene = self.scene.replace(level.fingerprint) == Some(level.fingerprint);
            let [files, sounds] = catalogs.clone();
            let seed =
                Seed { level: level.clone(), files: (!has_scene).then_some(files), state: engine.snapshot(), sounds };
            self.outbox.push(Frame::Snapshot(Box::new(seed)));
        }
    }
}
