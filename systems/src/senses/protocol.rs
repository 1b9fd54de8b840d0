//! What the senses report.

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// The interactor of `object` now looks at a point of `target`, or at none.
        FocusChanged = "focus_changed" { object: Name, target: Option<Name>, node: Option<Name> } => match (target, node) {
            (Some(target), Some(node)) => format!("looks at {target}/{node}"),
            _ => "looks at nothing".to_owned(),
        };
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
