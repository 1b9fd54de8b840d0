//! A playhead to the state of every glyph. Nothing here allocates.

use cuework_config::Time;
use cuework_config::limits::MAX_MARKUP_DEPTH;
use cuework_config::model::GlyphClass;
use cuework_config::text::{Baked, Channels, Classes, IDENTITY, OPACITY, Run, Schedule, Stage, StageDef};
use smallvec::SmallVec;

use super::Playhead;
use super::palette::Palette;
use crate::protocol::{Glyph, Playback};

/// Before every glyph's start.
const UNSTARTED: Time = Time(-1);

/// The glyphs with only what never changes filled in.
pub(super) fn at_rest(baked: &Baked) -> Vec<Glyph> {
    let flags = [
        (GlyphClass::Whitespace, Glyph::WHITESPACE),
        (GlyphClass::Punctuation, Glyph::PUNCTUATION),
        (GlyphClass::Cjk, Glyph::CJK),
        (GlyphClass::Decorator, Glyph::DECORATOR),
    ];
    let glyphs = baked.clusters.iter().zip(&baked.layout.places).map(|(cluster, place)| Glyph {
        state: bytemuck::cast(IDENTITY),
        display_color: [0; 4],
        flags: flags.iter().filter(|(class, _)| cluster.classes.meets(*class)).map(|(_, flag)| flag).sum(),
        position: place.position,
        advance: place.advance,
        size: place.size,
        line: place.line,
        bytes: [cluster.start, cluster.end],
    });
    glyphs.collect()
}

pub(super) fn evaluate(baked: &Baked, schedule: &Schedule, head: &Playhead, glyphs: &mut [Glyph]) {
    let sheet = Sheet { baked, schedule, head };
    let now = sheet.now();
    for run in baked.runs() {
        let mut moments = SmallVec::<[(Moment<'_>, f32); 3]>::new();
        // Each cross-fade that is under way starts from a moment that may have been in one itself.
        let mut next = Some(now);
        while let Some(when) = next {
            let fade = sheet.fade(run, when);
            moments.push((sheet.moment(run, when), fade.map_or(1.0, |(_, share)| share)));
            next = fade.map(|(from, _)| from);
        }
        let [(live, _), older @ ..] = &moments[..] else { continue };
        for (index, glyph) in run.glyphs.clone().zip(&mut glyphs[run.glyphs.clone()]) {
            let classes = baked.clusters[index].classes;
            let state: &mut Channels = bytemuck::cast_mut(&mut glyph.state);
            let has_started = live.pose(index, classes, state);
            if !older.is_empty() {
                *state = cross_fade(&moments, index, classes);
            }
            glyph.flags = glyph.flags & !Glyph::STARTED | if has_started { Glyph::STARTED } else { 0 };
        }
        Palette::new(run.color).paint(&mut glyphs[run.glyphs.clone()]);
    }
}

/// `moments` are the newest first, each with its share against those after it.
fn cross_fade(moments: &[(Moment<'_>, f32)], glyph: usize, classes: Classes) -> Channels {
    moments.iter().rev().fold(IDENTITY, |old, (moment, share)| {
        let mut new = IDENTITY;
        moment.pose(glyph, classes, &mut new);
        std::array::from_fn(|channel| new[channel] + (old[channel] - new[channel]) * (1.0 - share))
    })
}

/// A time in a stage.
#[derive(Clone, Copy)]
struct When {
    stage: Stage,
    time: Time,
    /// The time for endless layers, which equals `time` unless they are being played backwards.
    looping: Time,
}

/// A text and where it stands.
struct Sheet<'a> {
    baked: &'a Baked,
    schedule: &'a Schedule,
    head: &'a Playhead,
}

impl<'a> Sheet<'a> {
    fn now(&self) -> When {
        let (head, time) = (self.head, self.head.stage_time(self.schedule));
        let is_endless = self.schedule.stage(head.stage).is_some_and(|timing| timing.is_endless);
        match head.playback {
            Playback::Stopped => When { stage: self.schedule.first, time: UNSTARTED, looping: UNSTARTED },
            _ if head.is_backward && is_endless => When { stage: head.stage, time, looping: time - head.time() },
            _ => When { stage: head.stage, time, looping: time },
        }
    }

    /// The stages that were played before `stage`, the latest first, each where it was left.
    fn earlier(&self, stage: Stage) -> impl Iterator<Item = When> {
        let stages = self.schedule.present().rev().filter(move |&(earlier, _)| earlier < stage);
        stages.filter_map(|(stage, _)| self.head.left[stage as usize].map(|time| When { stage, time, looping: time }))
    }

    /// If a run is fading into `when`, from what, and the share that `when` has by now.
    fn fade(&self, run: &Run, when: When) -> Option<(When, f32)> {
        // A completed text shows where it was going, even if its last stage was shorter than the fade.
        let is_over =
            self.head.playback == Playback::Complete && when.stage == self.head.stage && !self.head.is_backward;
        let is_idling_back = when.looping != when.time;
        let from = self.earlier(when.stage).next().filter(|_| !is_over && !is_idling_back)?;
        let spans = || run.spans.iter().map(|&span| &self.baked.spans()[span as usize]).filter(|span| !span.is_ambient);
        let lead = spans().find(|span| span.animation.stages[when.stage as usize].is_some()).or(spans().next())?;
        let length = lead.animation.fades[when.stage as usize];
        (when.time < length).then(|| (from, lead.animation.easing.apply(when.time.share_of(length))))
    }

    fn moment(&self, run: &Run, when: When) -> Moment<'a> {
        let part = |&span: &u32| {
            let (starts, extents) = (&self.schedule.starts[span as usize], &self.schedule.extents[span as usize]);
            let span = &self.baked.spans()[span as usize];
            let at = if span.is_ambient {
                let time = if self.head.playback == Playback::Stopped { UNSTARTED } else { self.head.clock };
                When { stage: Stage::Default, time, looping: time }
            } else {
                // A span that lacks this stage holds the end of the last that it had.
                let ends = self.earlier(when.stage).map(|left| {
                    let time = self.schedule.stage(left.stage).map_or(left.time, |timing| timing.length.max(left.time));
                    When { time, ..left }
                });
                std::iter::once(when).chain(ends).find(|at| span.animation.stages[at.stage as usize].is_some())?
            };
            let (def, starts) = (span.animation.stages[at.stage as usize].as_ref()?, &starts[at.stage as usize]);
            let [time, looping] = def.directed([at.time, at.looping], extents[at.stage as usize]);
            Some(Part {
                def,
                starts,
                first: span.glyphs.start,
                at: When { time, looping, ..at },
                is_current: !span.is_ambient && at.stage == when.stage,
            })
        };
        let parts: SmallVec<_> = run.spans.iter().filter_map(part).collect();
        let waits_hidden = |&span: &u32| {
            let span = &self.baked.spans()[span as usize];
            let first = span.animation.stages.iter().enumerate().find_map(|(stage, def)| Some((stage, def.as_ref()?)));
            !span.is_ambient && first.is_some_and(|(stage, def)| def.hides && stage > when.stage as usize)
        };
        Moment {
            is_veiled: run.spans.iter().any(waits_hidden),
            onsets: if when.stage == self.schedule.first { &self.schedule.onsets } else { &[] },
            time: when.time,
            hides: parts.iter().any(|part: &Part<'_>| part.def.hides),
            has_tweaks: parts.iter().any(|part| part.def.has_tweaks()),
            parts,
        }
    }
}

/// What one span does to its glyphs.
struct Part<'a> {
    def: &'a StageDef,
    starts: &'a [Time],
    /// The glyph that `starts` begins with.
    first: usize,
    at: When,
    /// Whether it is playing the text's stage.
    is_current: bool,
}

/// What a run of glyphs is under at one time.
struct Moment<'a> {
    /// Outermost first. The text's own `animation` is the one beyond the tags.
    parts: SmallVec<[Part<'a>; MAX_MARKUP_DEPTH + 1]>,
    /// By glyph. Empty after the first stage, when all have been revealed.
    onsets: &'a [Time],
    time: Time,
    hides: bool,
    /// Whether a span hides them until its first stage, which is yet to come.
    is_veiled: bool,
    has_tweaks: bool,
}

impl Moment<'_> {
    /// Writes a glyph's state, and gives whether it has started the stage.
    #[inline]
    fn pose(&self, glyph: usize, classes: Classes, state: &mut Channels) -> bool {
        *state = IDENTITY;
        if self.onsets.get(glyph).is_some_and(|&onset| self.time < onset) {
            state[OPACITY] = if self.hides || self.is_veiled { 0.0 } else { 1.0 };
            return false;
        }
        let (mut has_started, mut is_hidden) = (None, self.is_veiled);
        for part in &self.parts {
            let (index, start) = ((glyph - part.first) as u32, part.starts[glyph - part.first]);
            has_started = has_started.or(part.is_current.then_some(part.at.time >= start));
            if part.at.time < start {
                is_hidden |= part.def.hides;
            } else if !part.def.skips(index, classes) {
                for layer in &part.def.layers {
                    layer.apply(if layer.is_endless() { part.at.looping } else { part.at.time } - start, index, state);
                }
            }
        }
        if self.has_tweaks {
            self.tweak(glyph, classes, state);
        }
        if is_hidden {
            state[OPACITY] = 0.0;
        }
        has_started.unwrap_or(true)
    }

    fn tweak(&self, glyph: usize, classes: Classes, state: &mut Channels) {
        for part in &self.parts {
            let index = (glyph - part.first) as u32;
            if part.at.time >= part.starts[index as usize] && !part.def.skips(index, classes) {
                part.def.tweaks.apply(state);
                if let Some(tweaks) = part.def.own_tweaks(index) {
                    tweaks.apply(state);
                }
            }
        }
    }
}
