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

pub(crate) use declarations;
