//! The scene's `clip_events`.

use cuework_config::asset::Model;
use cuework_config::compile::Compiler;
use cuework_config::doc::At;
use cuework_config::model::Table;
use cuework_config::{Code, Problem};

use super::super::events::ClipEvents;
use super::animator::ClipEvent;
use super::library::{ROUNDING, find_clip};

/// By the names of their clips.
pub(crate) struct SceneEvents(Table<ClipEvents>);

impl SceneEvents {
    pub(super) fn new(written: &Table<Vec<ClipEvent>>) -> Self {
        let events = |events: &[ClipEvent]| events.iter().map(|event| (event.time.0, event.name.clone())).collect();
        Self(written.iter().map(|(clip, own)| (clip.clone(), events(own))).collect())
    }

    /// Those of each of a model's clips, in the order of their times. It is empty if there are none.
    pub fn of(&self, model: &Model) -> Vec<ClipEvents> {
        let mut all = Vec::new();
        for (clip, events) in self.0.iter().filter_map(|(name, events)| Some((model.clip(name)? as usize, events))) {
            all.resize(model.clips.len(), ClipEvents::new());
            let length = f64::from(model.clips[clip].length);
            let within = events.iter().filter(|(time, _)| *time <= length + ROUNDING);
            all[clip].extend(within.map(|(time, name)| (time.min(length), name.clone())));
            all[clip].sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        all
    }
}

/// Refuses a clip that no model has, and a time that no clip of that name reaches.
pub(super) fn check(compiler: &mut Compiler<'_>, written: &Table<Vec<ClipEvent>>, at: &At<'_>) {
    for (name, events) in written {
        let at = at.key(name.as_str());
        let Some(length) = find_clip(compiler, name, at.key_span()) else { continue };
        for (index, _) in events.iter().enumerate().filter(|(_, event)| event.time.0 > f64::from(length) + ROUNDING) {
            let problem =
                Problem::new(Code::BadValue, at.item(index).key("time").span(), format!("`{name}` is over by then"));
            compiler.problems.push(problem.help(format!("write seconds from 0 to {length}")));
        }
    }
}
