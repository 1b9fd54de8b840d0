//! All the texts of a simulation: which are awake, and their hash.

use cuework_config::command::TextCommand;
use cuework_config::{Locale, Name, Scene, Time, suggest};

use super::translation::Translation;
use super::{Context, State, Text, TextMessage};
use crate::protocol::{Outbox, Playback, TraceLine, format, hash_of, is_tracing};
use crate::store::ActorStore;
use crate::workers::WorkerPool;

/// What is known of a text besides its state.
#[derive(Clone, Copy, Default)]
struct TextSlot {
    /// What it adds to the digest.
    hash: u64,
    is_hashed: bool,
    is_awake: bool,
}

/// The text actors of one simulation.
#[derive(Default)]
pub struct TextActors {
    /// In the scene's order. One is missing only while a worker has it.
    texts: Vec<Option<Box<Text>>>,
    slots: Vec<TextSlot>,
    /// The texts that play, or that had mail in this step.
    awake: Vec<u32>,
    unhashed: Vec<u32>,
    digest: u64,
    /// The language that the host draws in, as it has asked for it and as the scene has it. Neither is state.
    pub(crate) locale_tag: Option<String>,
    pub(crate) locale: Locale,
    /// The texts in that language. It is empty for the default.
    translations: Vec<Option<Translation>>,
    /// The text at work and its message, for the report of a panic.
    pub(crate) busy: Option<(u32, &'static str)>,
}

impl TextActors {
    pub(crate) fn new(states: Vec<State>, scene: &Scene) -> Self {
        let mut text_actors = Self { slots: vec![TextSlot::default(); states.len()], ..Self::default() };
        for (index, state) in states.into_iter().enumerate() {
            text_actors.texts.push(Some(Box::new(Text::new(index, state, scene))));
            text_actors.unhashed.push(index as u32);
            if text_actors.get(index).state.playhead.playback == Playback::Playing {
                text_actors.wake(index);
            }
        }
        text_actors
    }

    pub(super) fn get(&self, index: usize) -> &Text {
        self.texts[index].as_deref().expect("workers give every text back before Advance ends")
    }

    /// A text as the host draws it.
    pub(super) fn shown(&self, index: usize) -> &Text {
        self.translations.get(index).and_then(Option::as_ref).map_or_else(|| self.get(index), |own| &own.text)
    }

    pub(crate) fn set_locale(&mut self, tag: Option<String>, scene: &Scene) {
        (self.locale, self.locale_tag) = (scene.locales.choose(tag.as_deref()).unwrap_or_default(), tag);
        let count = if self.locale == Locale::default() { 0 } else { self.texts.len() };
        self.translations =
            (0..count).map(|index| Translation::new(self.get(index), index, self.locale, scene)).collect();
    }

    /// The texts that go on in the next level.
    pub(crate) fn persisting(&self, scene: &Scene) -> Vec<format::Text> {
        let defs = scene.texts.defs.iter().enumerate().filter(|(_, (_, def))| def.persists);
        defs.map(|(index, (name, def))| self.get(index).state.to_portable(name, def)).collect()
    }

    /// Has the texts that persist go on as they were in the last level.
    pub(crate) fn admit(&mut self, arrivals: &[format::Text], scene: &Scene) {
        for saved in arrivals {
            let own = scene.texts.defs.get_full(&Name::new(&saved.name)).filter(|(.., def)| def.persists);
            let Some((index, ..)) = own else { continue };
            let state = State::from_portable(saved, index, scene, Time, drop);
            self.texts[index] = Some(Box::new(Text::new(index, state, scene)));
            if std::mem::take(&mut self.slots[index].is_hashed) {
                self.unhashed.push(index as u32);
            }
            self.wake(index);
        }
    }

    pub(crate) fn states(&self) -> Vec<State> {
        self.texts.iter().flatten().map(|text| text.state.clone()).collect()
    }

    /// Carries out a command for a text, or says why it cannot.
    pub(crate) fn command(
        &mut self,
        command: &TextCommand,
        store: &ActorStore,
        out: &mut Outbox,
    ) -> Result<(), String> {
        let (name, defs) = (command.object().expect("every command for a text names one"), &store.scene.texts.defs);
        let index = defs.get_index_of(name).ok_or_else(|| {
            let help = suggest(name.as_str(), defs.keys().map(Name::as_str), "declare it under `[texts]`");
            let cause = if store.named(name).is_some() { "is an object, not a text" } else { "is not a text" };
            format!("`{name}` {cause}; {help}")
        })?;
        let message = self.get(index).message(command, index, &store.scene)?;
        self.wake(index);
        self.deliver(index, message, &store.scene, out);
        Ok(())
    }

    fn wake(&mut self, index: usize) {
        if !std::mem::replace(&mut self.slots[index].is_awake, true) {
            self.awake.push(index as u32);
        }
    }

    fn deliver(&mut self, index: usize, message: TextMessage, scene: &Scene, out: &mut Outbox) {
        let Some(((name, def), text)) = scene.texts.defs.get_index(index).zip(self.texts[index].as_mut()) else {
            return;
        };
        if is_tracing() {
            TraceLine { kind: "mail", name: message.name(), object: name.as_str(), ..TraceLine::default() }
                .emit(out.cause, out.cause);
        }
        if std::mem::take(&mut self.slots[index].is_hashed) {
            self.unhashed.push(index as u32);
        }
        self.busy = Some((index as u32, message.name()));
        text.handle(message, &mut Context { name, def, scene, out });
        self.busy = None;
    }

    /// The Advance phase: the playheads move one after the other, and then the glyphs are evaluated side by side.
    pub(crate) fn advance(&mut self, pool: &mut WorkerPool, store: &ActorStore, out: &mut Outbox) {
        if self.awake.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("texts").entered();
        let mut awake = std::mem::take(&mut self.awake);
        awake.sort_unstable();
        let is_playing = |text_actors: &Self, index: u32| {
            text_actors.get(index as usize).state.playhead.playback == Playback::Playing
        };
        for &index in &awake {
            if is_playing(self, index) {
                self.deliver(index as usize, TextMessage::Advance, &store.scene, out);
            }
        }
        let work = awake.iter().map(|&index| self.get(index as usize).glyphs.len()).sum();
        if let Some((index, panic)) = pool.share(&mut self.texts, &awake, work, &store.scene, store.tick) {
            self.busy = Some((index, "its glyphs"));
            std::panic::resume_unwind(panic);
        }
        if !self.translations.is_empty() {
            for index in awake.iter().map(|&index| index as usize) {
                self.translations[index] = Translation::new(self.get(index), index, self.locale, &store.scene);
            }
        }
        awake.retain(|&index| {
            self.slots[index as usize].is_awake = is_playing(self, index);
            self.slots[index as usize].is_awake
        });
        self.awake = awake;
    }

    /// A sum over the texts, so that only those that changed are hashed again.
    pub(crate) fn digest(&mut self) -> u64 {
        while let Some(index) = self.unhashed.pop() {
            let Text { state: State { speed, anchors, playhead, .. }, baked, .. } = self.get(index as usize);
            let hash = hash_of(&(index, baked.fingerprint, speed, anchors, playhead));
            let slot = &mut self.slots[index as usize];
            self.digest = self.digest.wrapping_sub(slot.hash).wrapping_add(hash);
            (slot.hash, slot.is_hashed) = (hash, true);
        }
        self.digest
    }

    pub(crate) fn is_settled(&self, scene: &Scene) -> bool {
        self.awake.iter().all(|&index| self.get(index as usize).is_settled(&scene.texts.defs[index as usize]))
    }
}
