//! Who answers which read.

use cuework_actors::protocol::Reply;
use cuework_actors::runtime::{ActorStore, Scheduler};
use cuework_config::command::Query;
use cuework_config::{Command, suggest};

use crate::ensemble::SystemSet;

type Answer = Result<Reply, String>;

/// Answers a read, or says why it cannot be answered.
pub(crate) fn answer(scheduler: &Scheduler, systems: &SystemSet, read: &Command) -> Answer {
    if let Some(field) = read.out_of_range_field() {
        return Err(format!("`{field}` must hold finite numbers between -1e9 and 1e9"));
    }
    let store = scheduler.store();
    if let Command::Query(Query { object: Some(name), system: None, .. }) = read
        && let Some(view) = scheduler.view_text(name)
    {
        return Ok(Reply::Text(Box::new(view)));
    }
    let mut reply = of_actors(store, read).or_else(|| systems.read(store, read)).unwrap_or_else(|| {
        Err(match read {
            Command::Query(Query { object: None, system: Some(system), .. }) => {
                format!("there is no system `{system}`; {}", suggest(system.as_str(), ["scene", "input", "audio"], ""))
            }
            Command::Query(_) => "a query takes either `object` or `system`".to_owned(),
            other => format!("`{}` is not a read; submit it instead", other.name()),
        })
    })?;
    if let (Reply::Object(view), Command::Query(Query { object: Some(name), .. })) = (&mut reply, read) {
        systems.describe(store, store.require(name)?, view);
    }
    Ok(reply)
}

/// Answers a query of an object or of the scene, without the systems' fields.
pub(crate) fn of_actors(store: &ActorStore, read: &Command) -> Option<Answer> {
    match read {
        Command::Query(Query { object: Some(name), system: None, .. }) => {
            Some(store.require(name).map(|owner| Reply::Object(Box::new(store.view(owner)))))
        }
        Command::Query(Query { object: None, system: Some(system), .. }) if *system == "scene" => {
            Some(Ok(Reply::Scene(store.view_scene())))
        }
        Command::Evaluate(ask) => Some(store.evaluate(ask).map(|view| Reply::Evaluation(Box::new(view)))),
        _ => None,
    }
}
