//! A text in another language than the default. It is only a view: its playhead follows from the default's.

use cuework_config::model::Anchor;
use cuework_config::text::{Anchored, Cue, Schedule, Stage, relocate};
use cuework_config::{Locale, Scene, Time};

use super::{Playhead, State, Text, evaluate};
use crate::protocol::Playback;
use crate::workers::Task;

/// A text as it stands in one language.
pub(super) struct Translation {
    pub text: Text,
    /// Times of the first stage that match, the default's and then its own. Both rise.
    marks: Vec<[Time; 2]>,
}

/// What `time` comes to, where each of `marks` has a time and what that comes to. Past the last it keeps pace.
fn follow(marks: impl Iterator<Item = [Time; 2]>, time: Time) -> Time {
    let mut before = [Time::ZERO; 2];
    for after in marks {
        if time < after[0] && time >= before[0] {
            let (passed, [whole, own]) =
                (i128::from((time - before[0]).0), [0, 1].map(|side| i128::from((after[side] - before[side]).0)));
            return before[1] + Time::capped(passed * own / whole);
        }
        before = if after[0] <= time { after } else { before };
    }
    before[1] + (time - before[0])
}

fn length(schedule: &Schedule, stage: Stage) -> Time {
    schedule.stage(stage).map_or(Time::ZERO, |timing| timing.length)
}

/// The moments at which two languages say the same: their events, their anchors, their last glyphs and their ends.
fn matching_marks(texts @ [default, own]: [&Text; 2]) -> Vec<[Time; 2]> {
    let [first, mut second] = texts.map(|text| {
        let event = |&(time, cue): &(Time, Cue)| {
            if let Cue::Event(index) = cue { Some((text.baked.event(index), time)) } else { None }
        };
        text.schedule.cues.iter().filter_map(event).collect::<Vec<_>>()
    });
    let events = first
        .into_iter()
        .filter_map(|(name, time)| Some([time, second.remove(second.iter().position(|(other, _)| *other == name)?).1]));
    let onset = |text: &Text, at: &Anchored| {
        text.schedule.onsets.get(at.offset as usize).copied().filter(|_| at.confidence == 1.0)
    };
    let anchors = default.state.anchors.iter().zip(&own.state.anchors);
    let anchors = anchors.filter_map(|(first, second)| Some([onset(default, first)?, onset(own, second)?]));
    let ends = texts.map(|text| length(&text.schedule, text.schedule.first));
    let last = texts.map(|text| text.schedule.cues.last().map_or(Time::ZERO, |&(time, _)| time));
    // Where a translation turns the order round, events count before anchors.
    let mut marks = Vec::new();
    for mark in [ends].into_iter().chain(events).chain(anchors).chain([last]) {
        let position = marks.partition_point(|known: &[Time; 2]| known[0] < mark[0]);
        let is_after = position.checked_sub(1).is_none_or(|before| marks[before][1] <= mark[1]);
        if is_after && marks.get(position).is_none_or(|next| next[0] > mark[0] && next[1] >= mark[1]) {
            marks.insert(position, mark);
        }
    }
    marks
}

impl Translation {
    /// The text at `index` of the scene's, if it has a message that reads otherwise in `locale`.
    pub fn new(default: &Text, index: usize, locale: Locale, scene: &Scene) -> Option<Self> {
        let def = &scene.texts.defs[index];
        let original = default.state.wording.as_ref().unwrap_or(&def.wording);
        let id = original.message.as_ref().filter(|_| locale != Locale::default())?;
        let wording = scene.locales.wording(id, original.values.clone(), locale).ok()?;
        let baked = scene.texts.reword(index, &wording).ok();
        let baked = baked
            .filter(|baked| wording != **original && baked.images().all(|path| scene.images.contains_key(path)))?;
        let translate = |anchor: &Anchor| {
            let snippet = scene.locales.snippet(id, &anchor.id, &wording.values, locale);
            let snippet =
                snippet.filter(|snippet| (1..=cuework_config::limits::MAX_SNIPPET_BYTES).contains(&snippet.len()));
            Anchor { snippet: snippet.unwrap_or_else(|| anchor.snippet.clone()), ..anchor.clone() }
        };
        let mut anchors = default.state.anchors.clone();
        relocate(&def.anchors.iter().map(translate).collect::<Vec<_>>(), &mut anchors, &baked.plain);
        let mut speed = default.state.speed.afresh();
        speed.duration = default.state.speed.duration;
        let state = State { wording: None, speed, anchors, playhead: Playhead::default() };
        let text =
            Text { schedule: baked.schedule(&state.speed.paces), glyphs: evaluate::at_rest(&baked), baked, state };
        let mut translation = Self { marks: matching_marks([default, &text]), text };
        translation.text.state.playhead = translation.playhead(default);
        translation.text.run(scene, 0);
        Some(translation)
    }

    /// The time in one of its stages that matches the default's.
    fn time(&self, default: &Text, stage: Stage, time: Time) -> Time {
        let schedules = [&*default.schedule, &*self.text.schedule];
        match schedules.iter().all(|schedule| schedule.first == stage) {
            true => follow(self.marks.iter().copied(), time),
            false => follow([schedules.map(|schedule| length(schedule, stage))].into_iter(), time),
        }
    }

    /// When one of its glyphs is revealed, by the default's clock.
    pub fn onset(&self, glyph: usize) -> Time {
        follow(self.marks.iter().map(|&[default, own]| [own, default]), self.text.schedule.onsets[glyph])
    }

    fn playhead(&self, default: &Text) -> Playhead {
        let (lead, schedule) = (default.state.playhead, &self.text.schedule);
        let left = Stage::ALL.map(|stage| Some(self.time(default, stage, lead.left[stage as usize]?)));
        let mut head = Playhead { left, ..lead };
        let time = match schedule.stage(lead.stage) {
            Some(timing) if lead.is_backward && timing.is_endless => lead.time(),
            Some(timing) if lead.is_backward => {
                timing.length - self.time(default, lead.stage, lead.stage_time(&default.schedule))
            }
            Some(_) => self.time(default, lead.stage, lead.time()),
            // Its tags give it other stages than the default has, so it rests at the end of the nearest.
            None => {
                head.stage = schedule
                    .present()
                    .map(|(stage, _)| stage)
                    .rfind(|&stage| stage < lead.stage)
                    .unwrap_or(schedule.first);
                head.is_backward = false;
                length(schedule, head.stage)
            }
        };
        head.skip_to(time);
        let until = if head.stage == schedule.first && !head.is_backward { time } else { Time::LONGEST };
        let has_begun = lead.playback != Playback::Stopped && lead.cued > 0;
        head.cued = schedule.cues.partition_point(|&(time, _)| has_begun && time <= until) as u32;
        head
    }
}
