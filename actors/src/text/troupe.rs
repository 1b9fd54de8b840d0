//! All the texts of a simulation: which are awake, and their hash.

use cuework_config::{Command, Name, Scene, suggest};

use super::{Context, Message, State, Text};
use crate::protocol::Playback;
use crate::runtime::trace::{self, Line};
use crate::runtime::{Crew, Outbox, Stage, hash_of};

/// What the troupe knows of a text.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// What it adds to the digest.
    hash: u64,
    is_hashed: bool,
    is_awake: bool,
}

#[derive(Default)]
pub(crate) struct Troupe {
    /// In the scene's order. One is missing only while a worker has it.
    texts: Vec<Option<Box<Text>>>,
    entries: Vec<Entry>,
    /// Those that play, or that had mail in this step.
    awake: Vec<u32>,
    unhashed: Vec<u32>,
    digest: u64,
    /// The text at work and its message, for the report of a panic.
    pub busy: Option<(u32, &'static str)>,
}

impl Troupe {
    pub fn new(states: Vec<State>, scene: &Scene) -> Self {
        let mut troupe = Self { entries: vec![Entry::default(); states.len()], ..Self::default() };
        for (index, state) in states.into_iter().enumerate() {
            troupe.texts.push(Some(Box::new(Text::new(index, state, scene))));
            troupe.unhashed.push(index as u32);
            if troupe.get(index).state.playhead.playback == Playback::Playing {
                troupe.wake(index);
            }
        }
        troupe
    }

    pub(super) fn get(&self, index: usize) -> &Text {
        self.texts[index].as_deref().expect("workers give every text back before Advance ends")
    }

    pub fn states(&self) -> Vec<State> {
        self.texts.iter().flatten().map(|text| text.state.clone()).collect()
    }

    /// Carries out a command for a text, or says why it cannot.
    pub fn command(&mut self, command: &Command, stage: &Stage, out: &mut Outbox) -> Result<(), String> {
        let (name, defs) = (command.object().ok_or("this command names no text")?, &stage.scene.texts.defs);
        let index = defs.get_index_of(name).ok_or_else(|| {
            let help = suggest(name.as_str(), defs.keys().map(Name::as_str), "declare it under `[texts]`");
            let cause = if stage.named(name).is_some() { "is an object, not a text" } else { "is not a text" };
            format!("`{name}` {cause}; {help}")
        })?;
        let message = self.get(index).message(command, index, &stage.scene)?;
        self.wake(index);
        self.deliver(index, message, &stage.scene, out);
        Ok(())
    }

    fn wake(&mut self, index: usize) {
        if !std::mem::replace(&mut self.entries[index].is_awake, true) {
            self.awake.push(index as u32);
        }
    }

    fn deliver(&mut self, index: usize, message: Message, scene: &Scene, out: &mut Outbox) {
        let Some(((name, def), text)) = scene.texts.defs.get_index(index).zip(self.texts[index].as_mut()) else {
            return;
        };
        if trace::is_on() {
            Line { kind: "mail", name: message.name(), object: name.as_str(), ..Line::default() }
                .emit(out.cause, out.cause);
        }
        if std::mem::take(&mut self.entries[index].is_hashed) {
            self.unhashed.push(index as u32);
        }
        self.busy = Some((index as u32, message.name()));
        text.handle(message, &mut Context { name, def, scene, out });
        self.busy = None;
    }

    /// The Advance phase: the playheads move one after the other, and then the glyphs are evaluated side by side.
    pub fn advance(&mut self, crew: &mut Crew, stage: &Stage, out: &mut Outbox) {
        if self.awake.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("texts").entered();
        let mut awake = std::mem::take(&mut self.awake);
        awake.sort_unstable();
        let is_playing =
            |troupe: &Self, index: u32| troupe.get(index as usize).state.playhead.playback == Playback::Playing;
        for &index in &awake {
            if is_playing(self, index) {
                self.deliver(index as usize, Message::Advance, &stage.scene, out);
            }
        }
        let work = awake.iter().map(|&index| self.get(index as usize).glyphs.len()).sum();
        if let Some((index, panic)) = crew.share(&mut self.texts, &awake, work, &stage.scene, stage.tick) {
            self.busy = Some((index, "its glyphs"));
            std::panic::resume_unwind(panic);
        }
        awake.retain(|&index| {
            self.entries[index as usize].is_awake = is_playing(self, index);
            self.entries[index as usize].is_awake
        });
        self.awake = awake;
    }

    /// A sum over the texts, so that only those that changed are hashed again.
    pub fn digest(&mut self) -> u64 {
        while let Some(index) = self.unhashed.pop() {
            let Text { state: State { speed, anchors, playhead, .. }, baked, .. } = self.get(index as usize);
            let hash = hash_of(&(index, baked.fingerprint, speed, anchors, playhead));
            let entry = &mut self.entries[index as usize];
            self.digest = self.digest.wrapping_sub(entry.hash).wrapping_add(hash);
            (entry.hash, entry.is_hashed) = (hash, true);
        }
        self.digest
    }

    pub fn is_settled(&self, scene: &Scene) -> bool {
        self.awake.iter().all(|&index| self.get(index as usize).is_settled(&scene.texts.defs[index as usize]))
    }
}
