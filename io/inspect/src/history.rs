//! One timeline of a world, in chapters that can each be played by themselves.
//!
//! A rollback or a load replaces all that came after its tick, so a history has each tick once.

use std::collections::BTreeMap;
use std::ops::{Range, RangeBounds};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cuework_config::asset::Sound;
use cuework_config::{Bundle, Faults, Tick};
use cuework_io::log::{Log, Logged};
use cuework_io::{save, sound};
use cuework_systems::protocol::Command;
use cuework_systems::{Level, SoundCache, State};

/// What a step's commands count as in memory, each.
const COMMAND_BYTES: usize = 256;

/// Well over the number of systems that a program can have.
const MAX_PARTS: usize = 128;

/// How the world stands at the start of a chapter.
#[derive(Clone)]
pub(crate) enum Opening {
    Initial,
    State(Arc<State>),
    Exact(Arc<[u8]>),
    Save(Arc<[u8]>),
    /// The state that the chapter before leaves, in this chapter's scene.
    Reload,
}

/// What a cursor needs to begin a chapter.
#[derive(Clone)]
pub(super) struct Heading {
    pub id: u64,
    pub start: Tick,
    pub level: Level,
    pub opening: Opening,
}

struct Chapter {
    heading: Heading,
    /// Whether it goes on from the chapter before, rather than from some other run's save.
    follows: bool,
    /// For each step.
    commands: Vec<Option<Arc<[Command]>>>,
    /// For each step of a log: the hash of each of the timeline's `parts`, with 0 for one that had none.
    digests: Vec<Box<[u64]>>,
    /// The size of the chapter's commands, in bytes.
    bytes: usize,
}

/// A sound, or why its file could not be used.
type Decoded = Result<Arc<Sound>, String>;

#[derive(Default)]
pub(crate) struct Timeline {
    chapters: Vec<Chapter>,
    /// Each from the tick at which it was read.
    sounds: Vec<(Tick, Arc<str>, Decoded)>,
    /// The names of the parts of the hash, in the order in which the log first has them.
    parts: Vec<Arc<str>>,
    next_id: u64,
}

/// Every tick that a world has been at.
#[derive(Default)]
pub struct History {
    timeline: Mutex<Timeline>,
    is_closed: AtomicBool,
}

impl Chapter {
    fn steps(&self) -> Range<Tick> {
        self.heading.start..self.heading.start + self.commands.len() as Tick
    }
}

impl Timeline {
    pub fn end(&self) -> Tick {
        self.chapters.last().map_or(0, |last| last.steps().end)
    }

    pub fn level(&self) -> Option<&Level> {
        self.chapters.last().map(|last| &last.heading.level)
    }

    fn position(&self, tick: Tick) -> usize {
        self.chapters.partition_point(|chapter| chapter.heading.start <= tick).saturating_sub(1)
    }

    /// Begins a chapter at `start`, in place of all that came after.
    pub fn open(&mut self, start: Tick, level: Level, opening: Opening, follows: bool) {
        let follows = follows && !self.chapters.is_empty() && start <= self.end();
        if !matches!(opening, Opening::Reload) {
            self.chapters.truncate(self.chapters.partition_point(|chapter| chapter.heading.start < start));
            if let Some(last) = self.chapters.last_mut() {
                let kept = (start - last.heading.start) as usize;
                last.commands.truncate(kept);
                last.digests.truncate(kept);
            }
            // They stay in the cache, and are not read again.
            self.sounds.iter_mut().rev().take_while(|(read, ..)| *read > start).for_each(|(read, ..)| *read = start);
        }
        self.next_id += 1;
        let heading = Heading { id: self.next_id, start, level, opening };
        self.chapters.push(Chapter { heading, follows, commands: Vec::new(), digests: Vec::new(), bytes: 0 });
    }

    pub fn step(&mut self, commands: Vec<Command>) {
        if let Some(last) = self.chapters.last_mut() {
            last.bytes += size_of::<Option<Arc<[Command]>>>() + commands.len() * COMMAND_BYTES;
            last.commands.push((!commands.is_empty()).then(|| commands.into()));
        }
    }

    pub fn sound(&mut self, path: Arc<str>, sound: Result<Arc<Sound>, String>) {
        self.sounds.push((self.end(), path, sound));
    }

    fn add(&mut self, log: Log, levels: &mut BTreeMap<u64, Level>) -> Result<(), Faults> {
        let mut compile = |bundle: &Bundle| match levels.get(&bundle.fingerprint()) {
            Some(known) => Ok(known.clone()),
            None => cuework_io::compile_bundle(bundle)
                .inspect(|level| drop(levels.insert(level.fingerprint, level.clone()))),
        };
        let (mut level, is_exact) = (compile(&log.bundle)?, log.other_version().is_none());
        if self.chapters.is_empty() {
            self.open(0, level.clone(), Opening::Initial, false);
        }
        for entry in log.entries {
            let end = self.end();
            match entry {
                // One that panicked has no tick after it.
                Logged::Step(step, commands) if step.tick == end && !step.digests.is_empty() => {
                    for part in step.digests.keys() {
                        if self.parts.len() < MAX_PARTS && !self.parts.iter().any(|known| **known == **part) {
                            self.parts.push(part.as_str().into());
                        }
                    }
                    let parse = |hash: &String| u64::from_str_radix(hash, 16).ok();
                    let hashes =
                        self.parts.iter().map(|part| step.digests.get(&**part).and_then(parse).unwrap_or(0)).collect();
                    self.step(commands);
                    if let Some(last) = self.chapters.last_mut() {
                        last.digests.push(hashes);
                    }
                }
                Logged::Checkpoint(tick, state) if is_exact && tick == end => {
                    self.open(tick, level.clone(), Opening::Exact(state.into()), true)
                }
                Logged::Restore(tick, save) => self.open(tick, level.clone(), Opening::Save(save.into()), tick == end),
                Logged::Rollback(tick, save) => self.open(tick, level.clone(), Opening::Save(save.into()), true),
                Logged::Asset((path, bytes)) => {
                    self.sound(path.clone(), bytes.and_then(|bytes| sound::open(&path, bytes)).map(|(_, sound)| sound))
                }
                Logged::Reload(Ok(bundle)) => {
                    level = compile(&bundle)?;
                    self.open(end, level.clone(), Opening::Reload, true);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl History {
    /// The history of a log, or of the segments of one.
    pub fn of(logs: impl IntoIterator<Item = Log>) -> Result<Self, Faults> {
        let (history, mut levels) = (Self::default(), BTreeMap::new());
        logs.into_iter().try_for_each(|log| history.timeline().add(log, &mut levels))?;
        Ok(history)
    }

    pub(crate) fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The history's first tick, and its last.
    pub fn span(&self) -> [Tick; 2] {
        let timeline = self.timeline();
        [timeline.chapters.first().map_or(0, |first| first.heading.start), timeline.end()]
    }

    /// The nearest tick that it has, at or before `tick` if there is one.
    pub fn nearest(&self, tick: Tick) -> Tick {
        let timeline = self.timeline();
        timeline
            .chapters
            .get(timeline.position(tick))
            .map(Chapter::steps)
            .map_or(0, |steps| tick.clamp(steps.start, steps.end))
    }

    /// The steps of each chapter before `tick`, latest first, as far back as they are of one run.
    pub(crate) fn runs_before(&self, tick: Tick) -> Vec<Range<Tick>> {
        let (timeline, mut follows) = (self.timeline(), true);
        let earlier = timeline.chapters.iter().take(timeline.position(tick) + 1).rev();
        let earlier = earlier.take_while(|chapter| std::mem::replace(&mut follows, chapter.follows));
        earlier
            .map(Chapter::steps)
            .map(|steps| steps.start..steps.end.min(tick))
            .filter(|steps| !steps.is_empty())
            .collect()
    }

    /// The steps of every chapter, latest first.
    pub(crate) fn chapters(&self) -> Vec<Range<Tick>> {
        self.timeline().chapters.iter().rev().map(Chapter::steps).collect()
    }

    pub(super) fn chapter_at(&self, tick: Tick) -> Option<u64> {
        let timeline = self.timeline();
        timeline.chapters.get(timeline.position(tick)).map(|chapter| chapter.heading.id)
    }

    /// The chapters to play for `tick`: one that has a state, and any reloads since.
    pub(super) fn route(&self, tick: Tick) -> Vec<Heading> {
        let timeline = self.timeline();
        let before = timeline.chapters.get(..=timeline.position(tick)).unwrap_or_default();
        let first = before.iter().rposition(|chapter| !matches!(chapter.heading.opening, Opening::Reload)).unwrap_or(0);
        before[first..].iter().map(|chapter| chapter.heading.clone()).collect()
    }

    fn at<T>(&self, tick: Tick, read: impl FnOnce(&Chapter, usize) -> Option<T>) -> Option<T> {
        let timeline = self.timeline();
        let chapter = timeline.chapters.get(timeline.position(tick))?;
        read(chapter, tick.checked_sub(chapter.heading.start)? as usize)
    }

    /// The commands of step `tick`, if the history has that step.
    pub(crate) fn commands(&self, tick: Tick) -> Option<Arc<[Command]>> {
        self.at(tick, |chapter, step| chapter.commands.get(step).cloned()).map(Option::unwrap_or_default)
    }

    /// What a log says that each part's hash was after step `tick`.
    pub(super) fn digests(&self, tick: Tick) -> BTreeMap<Arc<str>, u64> {
        let hashes = self.at(tick, |chapter, step| chapter.digests.get(step).cloned()).unwrap_or_default();
        self.timeline().parts.iter().cloned().zip(hashes).filter(|&(_, hash)| hash != 0).collect()
    }

    /// Caches the sounds that were read at these ticks.
    pub(super) fn supply(&self, ticks: impl RangeBounds<Tick>, sound_cache: &mut SoundCache) {
        let timeline = self.timeline();
        let read = timeline.sounds.iter().filter(|(tick, ..)| ticks.contains(tick));
        sound_cache.extend(read.map(|(_, path, sound)| (path.clone(), sound.clone())));
    }

    /// Has every cursor of it give up, so that their threads can end.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    /// Compresses the states that it has been given, and forgets its oldest chapters until it fits in `bytes`.
    pub fn compact(&self, bytes: usize) {
        let raw = |chapter: &Chapter| match &chapter.heading.opening {
            Opening::State(state) => Some((chapter.heading.id, state.clone())),
            _ => None,
        };
        let states: Vec<_> = self.timeline().chapters.iter().filter_map(raw).collect();
        let packed: BTreeMap<u64, Arc<[u8]>> =
            states.iter().map(|(id, state)| (*id, save::encode_exact(state).into())).collect();
        let (mut timeline, mut used, mut first) = (self.timeline(), 0, None);
        for (position, Chapter { heading, bytes: commands, .. }) in timeline.chapters.iter_mut().enumerate().rev() {
            if let Some(state) = packed.get(&heading.id) {
                heading.opening = Opening::Exact(state.clone());
            }
            used += *commands
                + if let Opening::Exact(state) | Opening::Save(state) = &heading.opening { state.len() } else { 0 };
            if !matches!(heading.opening, Opening::Reload) && (used <= bytes || first.is_none()) {
                first = Some(position);
            }
        }
        timeline.chapters.drain(..first.unwrap_or(0));
    }
}
