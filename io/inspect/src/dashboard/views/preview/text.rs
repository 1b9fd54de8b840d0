//! A stage of a text, as it is played from its start.

use cuework_actors::protocol::{Playback, TextId};
use cuework_config::Name;
use cuework_config::command::{FinishText, PlayText, Query, RevealText, StopText};
use cuework_config::text::Stage;
use cuework_systems::Engine;
use cuework_systems::protocol::Command;
use serde_json::json;

use super::take::{Take, step};
use super::{ENDLESS_SECONDS, MAX_SECONDS, Moment, Outcome, find, steps};

pub(super) fn begin(world: &Engine, object: &Name, wanted: Stage) -> Outcome<Take> {
    let (mut copy, id) = (world.excerpt(None), TextId(find(&world.scene().texts.defs, object)?));
    let draw = copy.text_draw(id).ok_or_else(|| format!("`{object}` has nothing to show"))?;
    let is_endless = |stage| draw.baked.usual_schedule().stage(stage).is_some_and(|timing| timing.is_endless);
    let stage =
        |copy: &Engine| copy.text_stage(object).filter(|(playback, _)| *playback == Playback::Playing).map(|it| it.1);
    let skip: Command = match wanted {
        Stage::Outro => FinishText::new(object.clone()).into(),
        _ => RevealText::new(object.clone()).into(),
    };
    step(&mut copy, &[StopText::new(object.clone()).into(), PlayText::new(object.clone()).into()], Vec::new())?;
    let most = steps(world, MAX_SECONDS);
    for waited in 0..2 * most {
        let Some(earlier) = stage(&copy).filter(|&stage| stage != wanted) else { break };
        step(&mut copy, (is_endless(earlier) || waited == most).then(|| skip.clone()).as_slice(), Vec::new())?;
    }
    let most = if is_endless(wanted) { steps(world, ENDLESS_SECONDS) } else { most };
    let mut take = Take::measure(copy, most, |copy| stage(copy) == Some(wanted))?;
    take.notes = json!({ "endless": is_endless(wanted) });
    Ok(take)
}

pub(super) fn moment(take: &mut Take, object: &Name, locale: Option<&str>, phase: f64) -> Outcome<Moment> {
    let (length, notes) = (take.length(), take.notes.clone());
    let copy = take.wind(phase)?;
    copy.set_locale(locale)?;
    let mut query = Query::new().object(object.clone());
    query.locale = locale.map(Into::into);
    let mut moment = Moment::of(copy, query, &[], length)?;
    moment.frame.texts.extend(copy.text_draw(TextId(find(&copy.scene().texts.defs, object)?)));
    Ok(Moment { notes, ..moment })
}
