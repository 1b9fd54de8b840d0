//! When each glyph starts each stage, and how long the stages last.

use serde::{Deserialize, Serialize};

use super::spans::Tree;
use super::{Cluster, Span, Stage, StageDef};
use crate::model::Direction;
use crate::{Rate, Time};

/// From the glyph `from` on, the first stage starts `cps` glyphs a second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// A glyph.
    pub from: u32,
    /// When that glyph would start if nothing paused.
    pub at: Time,
    /// At least 1.
    pub cps: f64,
    /// Glyphs whose authored starts are no later than this keep them, since they were revealed before any pace.
    pub kept_until: Option<Time>,
}

impl Pace {
    /// The pace of a whole text.
    pub fn steady(cps: f64) -> Self {
        Self { from: 0, at: Time::ZERO, cps, kept_until: None }
    }

    /// How long this many glyphs take.
    pub fn time_of(&self, glyphs: usize, rate: Rate) -> Time {
        Time((glyphs as f64 * 1e6 * f64::from(rate.0) / self.cps).round() as i64)
    }
}

/// Something that a text announces in its first stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// One of its `<event/>` tags.
    Event(u32),
    /// A glyph is revealed.
    Glyph(u32),
}

/// One stage of a whole text.
#[derive(Debug, Default)]
pub struct Timing {
    /// Until the last glyph's finite layers are done.
    pub length: Time,
    /// Whether the stage goes on after `length`.
    pub is_endless: bool,
}

/// The times of a text, each from the start of its stage.
#[derive(Debug, Default)]
pub struct Schedule {
    /// By [`Stage`]. At least one is present.
    pub stages: [Option<Timing>; 3],
    /// The stage in which glyphs are revealed.
    pub first: Stage,
    /// For each span and stage, the start of each of the span's glyphs. An ambient span's are on the text's own clock.
    pub starts: Vec<[Box<[Time]>; 3]>,
    /// For each span and stage, when a forward pass of it begins and ends.
    pub extents: Vec<[[Time; 2]; 3]>,
    /// When each glyph is revealed.
    pub onsets: Vec<Time>,
    /// In the order in which they are given.
    pub cues: Vec<(Time, Cue)>,
}

pub(super) struct Planner<'a> {
    pub tree: &'a Tree,
    pub clusters: &'a [Cluster],
    pub is_sequential: bool,
    /// Whether an inner wave may keep it playing. A text that loops or plays backwards would never get past that.
    pub may_idle: bool,
    /// Sorted by glyph. Glyphs before the first keep their authored times.
    pub paces: &'a [Pace],
    pub rate: Rate,
}

fn sum(times: impl IntoIterator<Item = Time>) -> Time {
    Time::capped(times.into_iter().map(|time| i128::from(time.0)).sum())
}

impl Planner<'_> {
    pub fn plan(&self) -> Schedule {
        let spans = &self.tree.spans;
        let mut stages = Stage::ALL.map(|stage| self.staged(stage).next().map(|_| Timing::default()));
        // A wave goes on after the typewriter around it has done, unless that has a later stage of its own.
        let has_later_stage = |span: &Span| !span.is_ambient && span.animation.stages[1..].iter().any(Option::is_some);
        let around =
            |span: &Span| std::iter::successors(span.parent, |&outer| spans[outer].parent).map(|outer| &spans[outer]);
        let idles = self.may_idle && spans.iter().any(|span| span.is_ambient && !around(span).any(has_later_stage));
        if idles || stages.iter().all(Option::is_none) {
            stages[Stage::Default as usize].get_or_insert_default().is_endless = idles;
        }
        let first = Stage::ALL.into_iter().find(|&stage| stages[stage as usize].is_some()).unwrap_or_default();
        let (starts, extents) = (vec![Default::default(); spans.len()], vec![Default::default(); spans.len()]);
        let mut schedule = Schedule { stages, first, starts, extents, ..Schedule::default() };
        let waits = self.running_total(self.tree.waits.iter().copied());
        let paced = self.paced(first);
        for stage in Stage::ALL {
            let (waits, paced) = if stage == first { (&waits[..], &paced[..]) } else { (&[][..], &[][..]) };
            self.plan_stage(stage, waits, paced, &mut schedule);
        }
        for (index, span) in spans.iter().enumerate().filter(|(_, span)| span.is_ambient) {
            let stage = span.animation.stages[Stage::Default as usize].iter();
            let starts: Box<[Time]> = stage.flat_map(|stage| self.turns(index, stage)).collect();
            schedule.extents[index][Stage::Default as usize][1] = starts.iter().copied().max().unwrap_or_default();
            schedule.starts[index][Stage::Default as usize] = starts;
        }
        schedule.onsets = waits.iter().zip(paced).map(|(&wait, paced)| paced.unwrap_or(wait)).collect();
        self.reveal(&mut schedule);
        schedule
    }

    /// The spans that take part in a stage, each with its position.
    fn staged(&self, stage: Stage) -> impl Iterator<Item = (usize, &StageDef)> {
        let spans = self.tree.spans.iter().enumerate().filter(|(_, span)| !span.is_ambient);
        spans.filter_map(move |(index, span)| Some((index, span.animation.stages[stage as usize].as_ref()?)))
    }

    /// For each glyph, the sum of the delays that come before it.
    fn running_total(&self, delays: impl Iterator<Item = (usize, Time)>) -> Vec<Time> {
        let mut totals = vec![Time::ZERO; self.clusters.len()];
        for (glyph, delay) in delays {
            if let Some(total) = totals.get_mut(glyph) {
                *total = sum([*total, delay]);
            }
        }
        (1..totals.len()).for_each(|glyph| totals[glyph] = sum([totals[glyph - 1], totals[glyph]]));
        totals
    }

    /// For each glyph, what delays it under a pace. A pause then delays the rest of the text, not just of its span.
    pub fn delays(&self, first: Stage) -> Vec<Time> {
        let mut pauses = vec![Time::ZERO; self.clusters.len()];
        for (span, stage) in self.staged(first) {
            for glyph in self.tree.spans[span].glyphs.clone() {
                pauses[glyph] = pauses[glyph].max(stage.pause_after(self.clusters[glyph].classes));
            }
        }
        self.running_total((1..).zip(pauses).chain(self.tree.waits.iter().copied()))
    }

    /// For each glyph that a pace governs, its start.
    fn paced(&self, first: Stage) -> Vec<Option<Time>> {
        let authored = self
            .paces
            .iter()
            .any(|pace| pace.kept_until.is_some())
            .then(|| Planner { paces: &[], ..*self }.plan().onsets);
        let start = |(glyph, delay): (usize, Time)| {
            let pace = self.paces[..self.paces.partition_point(|pace| pace.from as usize <= glyph)].last()?;
            let is_kept = authored.as_ref().is_some_and(|onsets| Some(onsets[glyph]) <= pace.kept_until);
            (!is_kept).then(|| sum([pace.at, pace.time_of(glyph - pace.from as usize, self.rate), delay]))
        };
        self.delays(first).into_iter().enumerate().map(start).collect()
    }

    /// The authored start of each glyph of a span.
    fn turns<'a>(&'a self, span: usize, stage: &'a StageDef) -> impl Iterator<Item = Time> {
        let clusters = self.clusters[self.tree.spans[span].glyphs.clone()].iter().zip(0..);
        clusters.scan(stage.start_delay, |next, (cluster, index)| {
            let turn = std::mem::replace(next, sum([*next, stage.glyph_delay, stage.pause_after(cluster.classes)]));
            Some(stage.singles.get(&index).and_then(|single| single.start).unwrap_or(turn))
        })
    }

    /// `waits` and `paced` are by glyph, and empty after the first stage.
    fn plan_stage(&self, stage: Stage, waits: &[Time], paced: &[Option<Time>], schedule: &mut Schedule) {
        let Some(timing) = &mut schedule.stages[stage as usize] else { return };
        let spans = &self.tree.spans;
        // When the next child of each span may begin, and last of all when the next outermost span may.
        let mut free = vec![Time::ZERO; spans.len() + 1];
        let wait = |glyph: usize| waits.get(glyph).copied().unwrap_or_default();
        for (index, span) in spans.iter().enumerate() {
            let offset = if self.is_sequential { free[span.parent.unwrap_or(spans.len())] } else { Time::ZERO };
            free[index] = offset;
            let Some(def) = span.animation.stages[stage as usize].as_ref().filter(|_| !span.is_ambient) else {
                continue;
            };
            let (mut end, length) = (Time::ZERO, def.length());
            let start = |((glyph, turn), place): ((usize, Time), u32)| {
                let has_own = def.singles.get(&place).is_some_and(|single| single.start.is_some());
                let paced = paced.get(glyph).copied().flatten().filter(|_| !has_own);
                let start =
                    paced.unwrap_or_else(|| sum([offset, turn, if has_own { Time::ZERO } else { wait(glyph) }]));
                end =
                    end.max(if def.skips(place, self.clusters[glyph].classes) { start } else { sum([start, length]) });
                start
            };
            schedule.starts[index][stage as usize] =
                span.glyphs.clone().zip(self.turns(index, def)).zip(0..).map(start).collect();
            let begin = sum([offset, wait(span.glyphs.start)]).min(end);
            schedule.extents[index][stage as usize] = [begin, end];
            let end = if def.direction == Direction::PingPong { sum([end, end - begin]) } else { end };
            (timing.length, timing.is_endless) = (timing.length.max(end), timing.is_endless || def.is_endless());
            // Later spans add the waits so far themselves.
            let ancestors = std::iter::successors(span.parent, |&parent| spans[parent].parent);
            for ancestor in ancestors.chain([spans.len()]) {
                free[ancestor] = free[ancestor].max(end - wait(span.glyphs.end - 1));
            }
        }
    }

    /// A glyph is revealed when its outermost span starts it and no other still hides it.
    fn reveal(&self, schedule: &mut Schedule) {
        let Schedule { stages, first, starts, onsets, cues, .. } = schedule;
        let mut is_staged = vec![false; onsets.len()];
        for (span, stage) in self.staged(*first) {
            for (glyph, &start) in self.tree.spans[span].glyphs.clone().zip(&starts[span][*first as usize]) {
                // Played backwards, it begins with every glyph there.
                let start = if stage.direction == Direction::Reverse { Time::ZERO } else { start };
                if !std::mem::replace(&mut is_staged[glyph], true) {
                    onsets[glyph] = start;
                } else if stage.hides {
                    onsets[glyph] = onsets[glyph].max(start);
                }
            }
        }
        let Some(timing) = &mut stages[*first as usize] else { return };
        let end = onsets.iter().copied().fold(timing.length, Time::max);
        // An event after the last glyph comes when that is done, and after any waits between them.
        let last_waits = self.tree.waits.partition_point(|&(glyph, _)| glyph < onsets.len());
        let (mut waits_counted, mut after_end) = (last_waits, end);
        let events = self.tree.events.iter().zip(0..).map(|(&(glyph, _, waits_before), index)| {
            for &(_, wait) in self.tree.waits.get(waits_counted..waits_before).unwrap_or_default() {
                (waits_counted, after_end) = (waits_counted + 1, sum([after_end, wait]));
            }
            (onsets.get(glyph).copied().unwrap_or(after_end), glyph, Cue::Event(index))
        });
        let mut all: Vec<_> = onsets
            .iter()
            .zip(0..)
            .map(|(&onset, glyph)| (onset, glyph as usize, Cue::Glyph(glyph)))
            .chain(events)
            .collect();
        all.sort_unstable();
        *cues = all.into_iter().map(|(time, _, cue)| (time, cue)).collect();
        timing.length = sum(self.tree.waits[last_waits..].iter().map(|&(_, wait)| wait).chain([end]));
    }
}

impl Schedule {
    /// The stage, if the text has it.
    pub fn stage(&self, stage: Stage) -> Option<&Timing> {
        self.stages[stage as usize].as_ref()
    }

    /// The stages that the text has, in order.
    pub fn present(&self) -> impl DoubleEndedIterator<Item = (Stage, &Timing)> {
        Stage::ALL.into_iter().filter_map(|stage| Some((stage, self.stage(stage)?)))
    }

    /// The length of the finite stages together.
    pub fn finite_length(&self) -> Time {
        sum(self.present().filter(|(_, timing)| !timing.is_endless).map(|(_, timing)| timing.length))
    }
}
