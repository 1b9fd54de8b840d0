//! Texts to and from the portable form. What is still as the scene declares it is left out, so that it follows a patch.

use std::sync::Arc;

use cuework_config::text::{Anchored, Pace, Speed, Stage, TextDef, Wording, relocate};
use cuework_config::{Locale, Name, Scene, Time};

use super::{Playhead, State};
use crate::protocol::Playback;
use crate::protocol::format;

impl State {
    pub fn to_portable(&self, name: &Name, def: &TextDef) -> format::Text {
        let (wording, head) = (self.wording.as_ref().unwrap_or(&def.wording), &self.playhead);
        let values = wording.values.iter().filter(|&(name, value)| def.wording.values.get(name) != Some(value));
        let anchors = def.anchors.iter().zip(&self.anchors).filter(|_| self.wording.is_some());
        let speed = Some(&self.speed).filter(|&speed| *speed != def.speed);
        format::Text {
            name: name.to_string(),
            text: (wording.message.is_none() && (def.wording.message.is_some() || wording.text != def.wording.text))
                .then(|| wording.text.clone()),
            message: wording.message.clone().filter(|_| wording.message != def.wording.message),
            values: values.map(|(name, value)| (name.to_string(), value.into())).collect(),
            duration: speed.and_then(|speed| speed.duration).map(|time| time.0),
            paces: speed
                .iter()
                .flat_map(|speed| &speed.paces)
                .map(|pace| (pace.from, pace.at.0, pace.cps, pace.kept_until.map(|time| time.0)))
                .collect(),
            anchors: anchors.map(|(anchor, at)| (anchor.id.to_string(), at.offset, at.among, at.confidence)).collect(),
            playback: head.playback.word().to_owned(),
            stage: head.stage.word().to_owned(),
            is_backward: head.is_backward,
            is_finishing: head.is_finishing,
            clock: head.clock.0,
            time: head.time().0,
            left: head.left.map(|left| left.map(|time| time.0)),
            has_cued: head.cued > 0,
        }
    }

    /// The state for the text at `index` of the scene's. `time` converts a saved time, and `drop` is told what has no place.
    pub fn from_portable(
        saved: &format::Text,
        index: usize,
        scene: &Scene,
        time: impl Fn(i64) -> Time,
        mut drop: impl FnMut(String),
    ) -> Self {
        let def = &scene.texts.defs[index];
        let (mut state, time) = (Self::initial(def), |saved: i64| Time::capped(time(saved).0.into()));
        if saved.text.is_some() || saved.message.is_some() || !saved.values.is_empty() {
            let mut values = def.wording.values.clone();
            values.extend(saved.values.iter().filter_map(|(name, value)| Some((Name::new(name), value.to_var()?))));
            let wording = match saved.message.as_ref().or(def.wording.message.as_ref()).filter(|_| saved.text.is_none())
            {
                Some(id) => scene.locales.wording(id, values, Locale::default()).map_err(|[cause, _]| cause),
                None => Ok(Wording {
                    text: saved.text.as_ref().unwrap_or(&def.wording.text).clone(),
                    values,
                    message: None,
                }),
            };
            let bake =
                |wording| scene.texts.reword(index, &wording).map(|_| wording).map_err(|remark| remark.problem.message);
            match wording.and_then(bake) {
                Ok(wording) => state.wording = Some(Arc::new(wording)),
                Err(cause) => drop(format!("wording ({cause})")),
            }
        }
        let baked = state.baked(index, scene);
        for (id, offset, among, confidence) in saved.anchors.iter().cloned() {
            match def.anchors.iter().position(|anchor| anchor.id == id.as_str()) {
                Some(position) => state.anchors[position] = Anchored { offset, among, confidence },
                None => drop(format!("anchor {id}")),
            }
        }
        if state.wording.is_some() || !saved.anchors.is_empty() {
            relocate(&def.anchors, &mut state.anchors, &baked.plain);
        }
        if saved.duration.is_some() || !saved.paces.is_empty() {
            let paces = saved.paces.iter().map(|&(from, at, cps, kept)| Pace {
                from,
                at: time(at),
                cps: cps.max(1.0),
                kept_until: kept.map(&time),
            });
            state.speed =
                Speed { paces: paces.collect(), duration: saved.duration.map(|saved| time(saved).max(Time(1))) };
        }

        let schedule = baked.schedule(&state.speed.paces);
        let playback = Playback::ALL.into_iter().find(|playback| playback.word() == saved.playback).unwrap_or_default();
        let stage = schedule.present().map(|(stage, _)| stage).find(|stage: &Stage| stage.word() == saved.stage);
        state.playhead = Playhead::start(Playback::Stopped, def.direction, &schedule);
        match stage {
            _ if playback == Playback::Stopped => {}
            None => drop(format!("stage {}", saved.stage)),
            Some(stage) => {
                let (is_backward, is_finishing, clock) =
                    (saved.is_backward, saved.is_finishing, time(saved.clock).max(Time::ZERO));
                let left = saved.left.map(|left| left.map(&time));
                let head = &mut state.playhead;
                *head = Playhead {
                    playback,
                    stage,
                    is_backward,
                    is_finishing,
                    clock,
                    base: clock,
                    left,
                    ..Playhead::default()
                };
                // A text that was complete is so still, however long it has become.
                let end = schedule.stage(stage).filter(|_| playback == Playback::Complete).map(|timing| timing.length);
                head.skip_to(time(saved.time).max(end.unwrap_or_default()));
                let until = if stage == schedule.first && !is_backward { head.time() } else { Time::LONGEST };
                let has_cued = saved.has_cued || head.time() > Time::ZERO;
                head.cued = schedule.cues.partition_point(|&(time, _)| has_cued && time <= until) as u32;
            }
        }
        state
    }
}
