//! The streams of a world, and what each is sent. Whatever several want is encoded once.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::ws::Utf8Bytes;
use cuework_actors::protocol::{ObjectId, Pose};
use cuework_config::{Name, Pattern};
use cuework_io::Session;
use cuework_io::sound::SoundFiles;
use cuework_systems::Engine;
use cuework_systems::protocol::{Command, Event, EventKind};
use rustc_hash::FxHashMap;

use super::filters::Filters;
use super::presence::Presence;
use super::privacy::{self, Verdict, Viewer};
use super::sight;
use super::subscriber::{ACTION_TICK, Greeting, Subscriber, untyped};
use crate::outbox::{Farewell, Frame, Outbox};
use crate::wire::{Catalog, Message, Mode, encode};

pub(super) struct Audience {
    world: Name,
    listeners: Vec<Subscriber>,
    /// The patterns for which the engine gives `action_tick`.
    ticking: Vec<Name>,
    /// The files of the scene, once they have been asked for.
    files: Option<Arc<Catalog>>,
    /// The sounds that commands had named when that was last asked.
    sounds: Arc<Catalog>,
    /// Scratch for the poses that changed in one step.
    poses: Vec<Pose>,
}

impl Audience {
    pub fn new(world: Name) -> Self {
        Self {
            world,
            listeners: Vec::new(),
            ticking: Vec::new(),
            files: None,
            sounds: Arc::default(),
            poses: Vec::new(),
        }
    }

    /// The scene's files, and the sounds that commands have named.
    pub fn catalogs(&mut self, session: &Session) -> [Arc<Catalog>; 2] {
        if !self.sounds.is_of(session.sound_files()) {
            self.sounds = Catalog::of_sounds(session.sound_files()).into();
        }
        [
            self.files.get_or_insert_with(|| Catalog::of_scene(session.engine.scene()).into()).clone(),
            self.sounds.clone(),
        ]
    }

    /// Has the streams that `is_for` picks begin, or begin again.
    fn greet(&mut self, session: &mut Session, presence: &Presence, is_for: impl Fn(&Subscriber) -> bool) {
        let (catalogs, roster) = (self.catalogs(session), presence.roster(&session.engine));
        let greeting = Greeting { world: &self.world, catalogs, roster };
        for listener in self.listeners.iter_mut().filter(|listener| is_for(listener)) {
            listener.greet(&greeting, &mut session.engine);
        }
    }

    /// Adds a stream, or changes what it is sent.
    pub fn admit(&mut self, mut listener: Subscriber, session: &mut Session, presence: &Presence) {
        let outbox = listener.outbox.clone();
        let earlier = self.listeners.extract_if(.., |earlier| earlier.outbox.is(&outbox)).next();
        listener.scene = earlier.and_then(|earlier| earlier.scene);
        if !self.follows_changes() {
            self.skip_changes(&mut session.engine);
        }
        self.listeners.push(listener);
        self.greet(session, presence, |listener| listener.outbox.is(&outbox));
        self.prune(&mut session.engine, true);
    }

    pub fn locale_of(&self, outbox: &Outbox) -> Option<&String> {
        self.listeners.iter().find(|listener| listener.outbox.is(outbox))?.locale.as_ref()
    }

    /// Whether any stream needs to know what each step has moved.
    fn follows_changes(&self) -> bool {
        self.listeners.iter().any(|listener| listener.wants_poses() || listener.sight.interest.is_some())
    }

    /// Forgets the changes so far, since a greeting has every pose and look.
    fn skip_changes(&mut self, engine: &mut Engine) {
        engine.read_poses(1.0, &mut self.poses);
        engine.take_redressed(&mut Vec::new());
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

    /// Sends a message to every stream.
    pub fn announce(&self, message: &Message) {
        self.send(|_| true, || encode(message));
    }

    fn viewers<'a>(&'a self, engine: &'a Engine, commands: &'a [Command]) -> Vec<(&'a Subscriber, Option<Viewer<'a>>)> {
        self.listeners.iter().map(|listener| (listener, listener.viewer(engine, commands))).collect()
    }

    fn filters(&self) -> Filters<'_> {
        Filters::new(self.listeners.iter().map(|listener| &listener.sight))
    }

    fn send_events(&self, engine: &Engine, commands: &[Command], events: &[Event]) {
        let viewers = self.viewers(engine, commands);
        // Who may know of an object cannot be told once the world has jumped, and players are told afresh how it stands.
        let is_jump =
            |event: &Event| matches!(event.kind, EventKind::LevelChanged { .. } | EventKind::CheckpointRestored { .. });
        let outdated = if engine.has_jumped() { events.iter().rposition(is_jump).unwrap_or(0) } else { 0 };
        let filters = self.filters();
        for (position, event) in events.iter().enumerate() {
            let text = LazyCell::new(|| Utf8Bytes::from(encode(event)));
            let candidates = filters.candidates(event.kind.object()).map(|index| &viewers[index]);
            for (listener, viewer) in candidates.filter(|(listener, _)| listener.wants(&event.kind, engine)) {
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

    /// Reads what the step has moved, and has each stream with a radius find what is near it now.
    fn look_around(&mut self, engine: &mut Engine) {
        engine.read_poses(1.0, &mut self.poses);
        if self.listeners.iter().any(|listener| listener.sight.interest.is_some()) {
            // A Root that is gone has its object's id.
            let owner =
                |pose: &Pose| engine.store().node(pose.id).map_or(ObjectId::from_bits(pose.id.0), |(it, _)| it.id);
            let moved = Vec::from_iter(BTreeSet::from_iter(self.poses.iter().map(owner)));
            self.listeners.iter_mut().for_each(|listener| listener.look_around(engine, &moved));
        }
    }

    /// Sends the poses to streams that have no radius. Those with the same filter share one message.
    fn send_shared_poses<'a>(&self, engine: &Engine, listeners: impl Iterator<Item = &'a Subscriber>) {
        let (mut positions, mut groups) = (FxHashMap::default(), Vec::<(Vec<&Subscriber>, Vec<Pose>)>::new());
        for listener @ Subscriber { sight, .. } in listeners {
            let filter = (Vec::from_iter(sight.patterns.iter().map(Pattern::name)), sight.is_thin);
            let position = *positions.entry(filter).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Default::default);
            groups[position].0.push(listener);
        }
        let filters = Filters::new(groups.iter().map(|(listeners, _)| &listeners[0].sight));
        for pose in self.poses.iter().take_while(|_| !positions.is_empty()) {
            let owner = engine.store().node(pose.id).filter(|_| !pose.has(Pose::REMOVED));
            filters
                .candidates(owner.as_ref().map(|(owner, _)| owner.name()))
                .for_each(|index| groups[index].1.push(*pose));
        }
        for (listeners, changes) in groups {
            let (poses, removed) =
                sight::changed_poses(engine.store(), &listeners[0].sight, &changes, &BTreeSet::new());
            if poses.len() + removed.len() > 0 {
                let text = Utf8Bytes::from(encode(&Message::Poses { tick: engine.tick(), poses, removed }));
                listeners.iter().for_each(|listener| listener.outbox.push(Frame::Text(text.clone())));
            }
        }
    }

    fn send_poses(&mut self, engine: &Engine) {
        let (store, has_players) = (engine.store(), self.listeners.iter().any(|listener| listener.seat.is_some()));
        let typed = if has_players { privacy::typed_keys(store, &self.poses) } else { Vec::new() };
        let is_shared = |listener: &Subscriber| {
            listener.wants_poses() && listener.sight.interest.is_none() && (listener.seat.is_none() || typed.is_empty())
        };
        self.send_shared_poses(engine, self.listeners.iter().filter(|listener| is_shared(listener)));
        let removed =
            Vec::from_iter(self.poses.iter().take_while(|pose| pose.has(Pose::REMOVED)).map(|pose| pose.id.0));
        for listener in self.listeners.iter_mut().filter(|listener| listener.wants_poses()) {
            if is_shared(listener) {
                listener.forget_nodes(&removed);
                continue;
            }
            let mut changes = self.poses.clone();
            if let Some(viewer) = listener.viewer(engine, &[]) {
                changes.retain(|pose| typed.iter().all(|(key, typist)| *key != pose.id || viewer.is_object(typist)));
            }
            listener.send_own_poses(engine, &changes);
        }
    }

    fn send_runs(&self, engine: &Engine, events: &[Event]) {
        let (viewers, filters) = (self.viewers(engine, &[]), self.filters());
        for (object, run) in sight::changed_runs(engine.store(), engine.sought(), events) {
            let text = LazyCell::new(|| Utf8Bytes::from(encode(&run)));
            for (listener @ Subscriber { sight, .. }, viewer) in
                filters.candidates(Some(&object)).map(|index| &viewers[index])
            {
                if listener.mode == Mode::Thin && sight.covers(&object) && sight.reaches(engine.store(), &object) {
                    let own = untyped(&run, viewer.as_ref());
                    listener.outbox.push(own.as_ref().map_or_else(|| Frame::Text(text.clone()), Frame::from));
                }
            }
        }
    }

    /// Sends what the clients that run nothing draw of a step.
    fn send_picture(&mut self, engine: &mut Engine, sounds: &SoundFiles, events: &[Event]) {
        let mut redressed = Vec::new();
        engine.take_redressed(&mut redressed);
        if self.listeners.iter().any(|listener| listener.mode == Mode::Thin) {
            self.send_runs(engine, events);
        }
        self.send_poses(engine);
        let sounds = (!sounds.is_empty()).then(|| Arc::new(Catalog::of_sounds(sounds)));
        for listener in self.listeners.iter_mut().filter(|listener| listener.mode == Mode::Thin) {
            if let Some(sounds) = &sounds {
                listener.outbox.push(Frame::Files(vec![sounds.clone()]));
            }
            listener.send_view(engine, &redressed);
        }
        self.poses.clear();
    }

    pub fn stepped(
        &mut self,
        (session, presence): (&mut Session, &Presence),
        commands: Vec<Command>,
        sounds: &SoundFiles,
        events: &[Event],
    ) {
        self.prune(&mut session.engine, false);
        let has_picture = self.follows_changes() && !session.engine.has_jumped();
        if has_picture {
            self.look_around(&mut session.engine);
        }
        if !events.is_empty() {
            self.send_events(&session.engine, &commands, events);
        }
        if has_picture {
            self.send_picture(&mut session.engine, sounds, events);
        } else if session.engine.has_jumped() {
            // A replica makes the same jump by itself.
            self.skip_changes(&mut session.engine);
            self.greet(session, presence, |listener| listener.mode != Mode::Replica);
        }
        let engine = &mut session.engine;
        let step = || {
            let hash = format!("{:016x}", engine.digests().hash());
            let has_failed =
                events.iter().any(|event| matches!(event.kind, EventKind::CommandFailed { cmd: "play_sound", .. }));
            let sound_cache = engine.sound_cache().iter().take_while(|_| has_failed);
            let unplayable =
                sound_cache.filter_map(|(path, sound)| Some((path.to_string(), sound.clone().err()?))).collect();
            let sounds = sounds.iter().map(|(path, file)| (path.to_string(), file.clone().into())).collect();
            encode(&Message::Step { tick: engine.tick() - 1, commands, sounds, unplayable, hash })
        };
        self.send(|listener| listener.mode == Mode::Replica, step);
    }

    /// Node ids and files may have changed, so every stream begins again.
    pub fn reloaded(&mut self, session: &mut Session, presence: &Presence, events: &[Event]) {
        self.files = None;
        self.send_events(&session.engine, &[], events);
        self.skip_changes(&mut session.engine);
        self.greet(session, presence, |_| true);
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
