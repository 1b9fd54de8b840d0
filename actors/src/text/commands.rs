//! Checks the commands for texts, and turns each into a message. An error becomes `command_failed`.

use std::sync::Arc;

use cuework_config::command::{SetText, SetTextSpeed, TextCommand};
use cuework_config::limits::MAX_SECONDS;
use cuework_config::text::{Remark, Wording};
use cuework_config::{Locale, Scene, Seconds, Time};

use super::{Text, TextMessage};

impl Text {
    /// What `command` asks of this text, which is at `index` of the scene's.
    pub(super) fn message(&self, command: &TextCommand, index: usize, scene: &Scene) -> Result<TextMessage, String> {
        Ok(match command {
            TextCommand::PlayText(_) => TextMessage::Play,
            TextCommand::PauseText(_) => TextMessage::Pause,
            TextCommand::ResumeText(_) => TextMessage::Resume,
            TextCommand::StopText(_) => TextMessage::Stop,
            TextCommand::RevealText(_) => TextMessage::Reveal,
            TextCommand::FinishText(_) => TextMessage::Finish,
            TextCommand::SetText(set) => self.reword(set, index, scene)?,
            TextCommand::SetTextSpeed(set) => speed(set, scene)?,
        })
    }

    fn reword(&self, set: &SetText, index: usize, scene: &Scene) -> Result<TextMessage, String> {
        let old = self.state.wording.as_ref().unwrap_or(&scene.texts.defs[index].wording);
        let mut values = old.values.clone();
        values.extend(
            set.values.iter().flat_map(|values| values.iter()).map(|(name, value)| (name.clone(), value.clone())),
        );
        if set.text.is_some() && set.message.is_some() {
            return Err("give either `text` or `message`".to_owned());
        }
        let wording = match set.message.as_ref().or(old.message.as_ref()).filter(|_| set.text.is_none()) {
            Some(id) => scene.locales.wording(id, values, Locale::default()).map_err(|fault| fault.join("; "))?,
            None => Wording { text: set.text.as_ref().unwrap_or(&old.text).clone(), values, message: None },
        };
        let baked = scene.texts.reword(index, &wording).map_err(|Remark { range, problem }| {
            let place = match &wording.text[range.clone()] {
                "" => String::new(),
                written => {
                    format!(" (at `{written:.80}`, character {})", wording.text[..range.start].chars().count() + 1)
                }
            };
            format!("{}{place}; {}", problem.message, problem.help)
        })?;
        if let Some(path) = baked.images().find(|&path| !scene.images.contains_key(path)) {
            return Err(format!(
                "the scene has not loaded the image `{path}`; name it in the markup of any declared text"
            ));
        }
        Ok(TextMessage::Reword(Arc::new(wording), baked))
    }
}

fn speed(set: &SetTextSpeed, scene: &Scene) -> Result<TextMessage, String> {
    match (set.cps, set.duration) {
        (Some(cps), None) => Ok(TextMessage::SetCps(cps.max(1.0))),
        (None, Some(seconds)) => Some(scene.rate.time(Seconds(seconds)))
            .filter(|&time| time > Time::ZERO && seconds <= MAX_SECONDS)
            .map(TextMessage::SetDuration)
            .ok_or_else(|| format!("`duration` cannot be {seconds}; give seconds above 0 and up to {MAX_SECONDS}")),
        _ => Err("give either `cps` or `duration`".to_owned()),
    }
}
