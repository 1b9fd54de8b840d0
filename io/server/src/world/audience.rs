//! The streams of a world, and what each is sent. Whatever several want is encoded once.

use std::cell::LazyCell;

use axum::extract::ws::Utf8Bytes;
use cuework_actors::protocol::Pose;
use cuework_actors::store::ObjectRef;
use cuework_config::{Name, Pattern, Tick};
use cuework_io::Session;
use cuework_io::sound::SoundFiles;
use cuework_systems::protocol::{Command, Event, EventKind};
use cuework_systems::{Engine, SIMULATION_VERSION};

use super::privacy::{self, Verdict, Viewer};
use super::sight::{self, Sight};
use crate::access::Seat;
use crate::outbox::{Farewell, Frame, Outbox};
use crate::wire::{Message, Mode, Seed, Sounds, Subscription, encode};

const ACTION_TICK: &str = "action_tick";

struct Subscriber {
    outbox: Outbox,
    /// Present for a player, who is not told everything.
    seat: Option<Seat>,
    mode: Mode,
    /// The names of the events that are wanted. `None` means all but `action_tick`.
    events: Option<Vec<String>>,
    sight: Sight,
    locale: Option<String>,
    /// The fingerprint of the scene that it has been sent.
    scene: Option<u64>,
}

#[derive(Default)]
pub(super) struct Audience {
    listeners: Vec<Subscriber>,
    /// The patterns for which the engine gives `action_tick`.
    ticking: Vec<Name>,
    /// Scratch for the poses that changed in one step.
    poses: Vec<Pose>,
}

/// An `action_replicated` as a player is sent it, if that differs.
fn untyped(run: &Message, viewer: Option<&Viewer<'_>>) -> Option<Message> {
    let Message::ActionReplicated { object, group, .. } = run else { return None };
    let (plain, mut run) = (viewer?.untyped(object, group)?, run.clone());
    if let Message::ActionReplicated { group, .. } = &mut run {
        *group = plain;
    }
    Some(run)
}

impl Subscriber {
    fn viewer<'a>(&'a self, engine: &'a Engine, commands: &'a [Command]) -> Option<Viewer<'a>> {
        self.seat.as_ref().map(|seat| Viewer::new(seat, engine, commands))
    }

    fn send_values(&self, viewer: &Viewer<'_>, owner: ObjectRef<'_>, tick: Tick) {
        for mut value in viewer.values(owner).into_iter().filter(|value| self.wants(&value.kind)) {
            value.tick = tick;
            self.outbox.push(Frame::Text(encode(&value).into()));
        }
    }

    fn wants_kind(&self, kind: &str) -> bool {
        let is_meant = |wanted: &String| wanted == kind || (wanted == "*" && kind != ACTION_TICK);
        self.events
            .as_ref()
            .map_or(self.mode != Mode::Replica && kind != ACTION_TICK, |kinds| kinds.iter().any(is_meant))
    }

    fn wants(&self, event: &EventKind) -> bool {
        self.wants_kind(event.name()) && event.object().is_none_or(|object| self.sight.covers(object))
    }

    fn wants_poses(&self) -> bool {
        matches!(self.mode, Mode::Poses | Mode::Thin)
    }

    /// Sends how the world stands.
    fn greet(&mut self, world: &Name, engine: &mut Engine, sounds: &Sounds) {
        let (tick, hash, level) = (engine.tick(), format!("{:016x}", engine.digests().hash()), engine.scene());
        let (tick_rate, simulation_version) = (level.rate.0, SIMULATION_VERSION);
        self.outbox.push(&Message::Welcome { world: world.clone(), tick, hash, tick_rate, simulation_version });
        if let Some(viewer) = self.viewer(engine, &[]) {
            for owner in engine.store().objects() {
                self.send_values(&viewer, owner, tick);
            }
        }
        if self.mode == Mode::Thin {
            let viewer = self.viewer(engine, &[]);
            for run in sight::playing(engine.store(), &self.sight) {
                self.outbox.push(&untyped(&run, viewer.as_ref()).unwrap_or(run));
            }
        }
        if self.wants_poses() {
            self.outbox.push(&sight::all_poses(engine.store(), &self.sight));
        }
        if self.mode == Mode::Replica {
            let has_scene = self.scene.replace(level.fingerprint) == Some(level.fingerprint);
            let seed = Seed { level: level.clone(), has_scene, state: engine.snapshot(), sounds: sounds.clone() };
            self.outbox.push(Frame::Snapshot(Box::new(seed)));
        }
    }
}

fn blobs(files: &SoundFiles) -> Sounds {
    files.iter().map(|(path, file)| (path.to_string(), file.clone().into())).collect()
}

impl Audience {
    /// Adds a stream, or changes what it is sent.
    pub fn admit(
        &mut self,
        (outbox, seat): (Outbox, Option<Seat>),
        subscription: Subscription,
        world: &Name,
        session: &mut Session,
    ) {
        let (sounds, engine) = (&blobs(session.sound_files()), &mut session.engine);
        let Subscription { mode, events, objects, locale } = subscription;
        let earlier = self.listeners.extract_if(.., |listener| listener.outbox.is(&outbox)).next();
        let sight = Sight {
            patterns: objects.iter().flatten().map(|name| Pattern::new(name)).collect(),
            is_thin: mode == Mode::Thin || seat.is_some(),
        };
        let mut listener =
            Subscriber { outbox, seat, mode, events, sight, locale, scene: earlier.and_then(|earlier| earlier.scene) };
        if listener.wants_poses() && !self.listeners.iter().any(Subscriber::wants_poses) {
            self.skip_poses(engine);
        }
        listener.greet(world, engine, sounds);
        self.listeners.push(listener);
        self.prune(engine, true);
    }

    pub fn locale_of(&self, outbox: &Outbox) -> Option<&String> {
        self.listeners.iter().find(|listener| listener.outbox.is(outbox))?.locale.as_ref()
    }

    /// Forgets the changes so far, since a greeting has every pose.
    fn skip_poses(&mut self, engine: &mut Engine) {
        engine.read_poses(1.0, &mut self.poses);
        self.poses.clear();
    }

    /// Forgets the streams that have closed, and has the engine give `action_tick` for those that are left.
    fn prune(&mut self, engine: &mut Engine, has_changed: bool) {
        let count = self.listeners.len();
        self.listeners.retain(|listener| listener.outbox.farewell().is_none());
        if has_changed || self.listeners.len() < count {
            self.ticking.drain(..).for_each(|pattern| engine.subscribe(&pattern, false));
            for Subscriber { sight, .. } in self.listeners.iter().filter(|listener| listener.wants_kind(ACTION_TICK)) {
                self.ticking.extend(sight.patterns.iter().map(|pattern| pattern.name().clone()));
                self.ticking.extend(sight.patterns.is_empty().then(|| "*".into()));
            }
            self.ticking.iter().for_each(|pattern| engine.subscribe(pattern, true));
        }
    }

    fn send(&self, is_for: impl Fn(&Subscriber) -> bool, text: impl FnOnce() -> String) {
        let text = LazyCell::new(|| Utf8Bytes::from(text()));
        self.listeners
            .iter()
            .filter(|listener| is_for(listener))
            .for_each(|listener| listener.outbox.push(Frame::Text(text.clone())));
    }

    fn viewers<'a>(&'a self, engine: &'a Engine, commands: &'a [Command]) -> Vec<(&'a Subscriber, Option<Viewer<'a>>)> {
        self.listeners.iter().map(|listener| (listener, listener.viewer(engine, commands))).collect()
    }

    fn send_events(&self, engine: &Engine, commands: &[Command], events: &[Event]) {
        let viewers = self.viewers(engine, commands);
        // Who may know of an object cannot be told once the world has jumped, and players are told afresh how it stands.
        let is_jump =
            |event: &Event| matches!(event.kind, EventKind::LevelChanged { .. } | EventKind::CheckpointRestored { .. });
        let outdated = if engine.has_jumped() { events.iter().rposition(is_jump).unwrap_or(0) } else { 0 };
        for (position, event) in events.iter().enumerate() {
            let text = LazyCell::new(|| Utf8Bytes::from(encode(event)));
            for (listener, viewer) in viewers.iter().filter(|(listener, _)| listener.wants(&event.kind)) {
                let translated = listener.locale.as_ref().and_then(|tag| engine.translate(&event.kind, tag));
                let verdict = match viewer {
                    Some(_) if position < outdated && privacy::depends_on_world(&event.kind) => Verdict::Hidden,
                    Some(viewer) => viewer.judge(translated.as_ref().unwrap_or(&event.kind)),
                    None => Verdict::Shown,
                };
                let verdict = match (verdict, translated) {
                    (Verdict::Shown, Some(translated)) => Verdict::Redacted(translated),
                    (verdict, _) => verdict,
                };
                match verdict {
                    Verdict::Hidden => {}
                    Verdict::Shown => listener.outbox.push(Frame::Text(text.clone())),
                    Verdict::Redacted(kind) => {
                        let mut redacted = event.clone();
                        redacted.kind = kind;
                        listener.outbox.push(Frame::Text(encode(&redacted).into()))
                    }
                }
            }
            if let EventKind::Spawned { object, .. } = &event.kind
                && let Some(owner) = engine.store().named(object)
            {
                for (listener, viewer) in
                    viewers.iter().filter_map(|(listener, viewer)| Some((listener, viewer.as_ref()?)))
                {
                    listener.send_values(viewer, owner, event.tick);
                }
            }
        }
    }

    fn send_poses(&self, engine: &Engine) {
        let (store, has_players) = (engine.store(), self.listeners.iter().any(|listener| listener.seat.is_some()));
        let typed = if has_players { privacy::typed_keys(store, &self.poses) } else { Vec::new() };
        let is_shared = |listener: &Subscriber| listener.wants_poses() && (listener.seat.is_none() || typed.is_empty());
        let watchers = || self.listeners.iter().filter(|listener| is_shared(listener)).enumerate();
        for (index, Subscriber { sight, .. }) in watchers() {
            let is_first = watchers().take(index).all(|(_, earlier)| earlier.sight != *sight);
            if let Some(poses) = is_first.then(|| sight::changed_poses(store, sight, &self.poses)).flatten() {
                self.send(|listener| is_shared(listener) && listener.sight == *sight, || encode(&poses));
            }
        }
        for listener in self.listeners.iter().filter(|listener| listener.wants_poses() && !is_shared(listener)) {
            let Some(viewer) = listener.viewer(engine, &[]) else { continue };
            let mut changes = self.poses.clone();
            changes.retain(|pose| typed.iter().all(|(key, typist)| *key != pose.id || viewer.is_object(typist)));
            if let Some(poses) = sight::changed_poses(store, &listener.sight, &changes) {
                listener.outbox.push(&poses);
            }
        }
    }

    fn send_runs(&self, engine: &Engine, events: &[Event]) {
        let viewers = self.viewers(engine, &[]);
        for (object, run) in sight::changed_runs(engine.store(), engine.sought(), events) {
            let text = LazyCell::new(|| Utf8Bytes::from(encode(&run)));
            for (listener, viewer) in &viewers {
                if listener.mode == Mode::Thin && listener.sight.covers(&object) {
                    let own = untyped(&run, viewer.as_ref());
                    listener.outbox.push(own.as_ref().map_or_else(|| Frame::Text(text.clone()), Frame::from));
                }
            }
        }
    }

    pub fn stepped(
        &mut self,
        world: &Name,
        engine: &mut Engine,
        commands: Vec<Command>,
        sounds: &SoundFiles,
        events: &[Event],
    ) {
        self.prune(engine, false);
        if !events.is_empty() {
            self.send_events(engine, &commands, events);
        }
        if engine.has_jumped() {
            // A replica makes the same jump by itself.
            self.skip_poses(engine);
            for listener in self.listeners.iter_mut().filter(|listener| listener.mode != Mode::Replica) {
                listener.greet(world, engine, &Sounds::new());
            }
        } else if self.listeners.iter().any(|listener| listener.mode == Mode::Thin) {
            self.send_runs(engine, events);
        }
        if self.listeners.iter().any(Subscriber::wants_poses) {
            engine.read_poses(1.0, &mut self.poses);
            self.send_poses(engine);
            self.poses.clear();
        }
        let step = || {
            let hash = format!("{:016x}", engine.digests().hash());
            let has_failed =
                events.iter().any(|event| matches!(event.kind, EventKind::CommandFailed { cmd: "play_sound", .. }));
            let sound_cache = engine.sound_cache().iter().take_while(|_| has_failed);
            let unplayable =
                sound_cache.filter_map(|(path, sound)| Some((path.to_string(), sound.clone().err()?))).collect();
            encode(&Message::Step { tick: engine.tick() - 1, commands, sounds: blobs(sounds), unplayable, hash })
        };
        self.send(|listener| listener.mode == Mode::Replica, step);
    }

    /// Node ids may have changed, so every stream begins again.
    pub fn reloaded(&mut self, world: &Name, session: &mut Session, events: &[Event]) {
        let (sounds, engine) = (&blobs(session.sound_files()), &mut session.engine);
        self.send_events(engine, &[], events);
        self.skip_poses(engine);
        self.listeners.iter_mut().for_each(|listener| listener.greet(world, engine, sounds));
    }

    pub fn dismiss(&mut self, farewell: Farewell) {
        self.listeners.drain(..).for_each(|listener| listener.outbox.close(farewell));
    }
}

impl Drop for Audience {
    /// A world that ends in order has dismissed them already.
    fn drop(&mut self) {
        self.dismiss(Farewell::Restarted);
    }
}
