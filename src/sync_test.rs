//! Takes each step twice, the second time rewound through the bytes of a save, to catch state that is not in one.

use cuework_actors::workers::Tuning;
use cuework_io::save;
use cuework_systems::Engine;

use crate::{Command, Error, Event, EventKind};

pub(crate) fn step(engine: &mut Engine, commands: &[Command], events: &mut Vec<Event>) -> Result<(), Error> {
    let (tick, known) = (engine.tick(), events.len());
    let out_of_sync = |what| Error::OutOfSync { tick, what };
    let state = save::decode_exact(&save::encode_exact(&engine.snapshot())).map_err(out_of_sync)?;
    let (mut again, mut events_again) = (Engine::new(engine.scene().clone(), state, Tuning::new(1)), Vec::new());
    again.sound_cache().clone_from(engine.sound_cache());
    engine.step(commands, events)?;
    again.step(commands, &mut events_again)?;

    // Only the first has the host's subscriptions.
    let first = events[known..].iter().filter(|event| !matches!(event.kind, EventKind::ActionTick { .. }));
    if !first.clone().eq(&events_again) {
        return Err(out_of_sync(format!("its events were {:?}, and then {events_again:?}", first.collect::<Vec<_>>())));
    }
    let [first, second] = [engine.digests().0, again.digests().0];
    if let Some((part, _)) = first.iter().chain(&second).find(|part| !(first.contains(part) && second.contains(part))) {
        return Err(out_of_sync(format!("the hash of `{part}` differs")));
    }
    for (first, second) in engine.store().objects().zip(again.store().objects()) {
        if let Some(node) = first.template.node_indices().find(|&node| first.world(node) != second.world(node)) {
            return Err(out_of_sync(format!(
                "the pose of `{}/{}` differs",
                first.name(),
                first.template.node_name(node)
            )));
        }
    }
    Ok(())
}
