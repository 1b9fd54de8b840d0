//! What the engine itself reports.

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// A command could not be carried out, and changed nothing.
        CommandFailed = "command_failed" {
            cmd: &'static str,
            #[serde(skip_serializing_if = "Option::is_none")]
            object: Option<Name>,
            message: String,
        } => format!("{cmd} fails: {message}");
        /// A save holds something that the scene no longer has, such as `node Leaf`.
        StateDropped = "state_dropped" { object: Name, what: String } => match what.starts_with("sound ") {
            true => format!("goes on in silence, since the saved {what} cannot be read"),
            false => format!("the scene has no place for the saved {what}"),
        };
        /// An edited scene has taken the place of the one that was running.
        SceneReloaded = "scene_reloaded" { name: String } => format!("the scene is reloaded as `{name}`");
        /// After a rollback, an event that was given no longer happens.
        Retracted = "retracted" { original: Box<Event> };
        /// The answer to a read. If it could not be answered, `value` is null and `error` says why.
        Reply = "reply" {
            id: Option<Var>,
            value: Option<Box<Reply>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<String>,
        } => {
            let id = id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
            format!("reply{id}: {}", error.clone().unwrap_or_else(|| as_printed(value).to_string()))
        };
        /// The last line of `cuework run` and `cuework replay`.
        Finished = "finished" { hash: String } => format!("finished with hash {hash}");
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
