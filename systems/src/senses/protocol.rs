//! What the senses report.

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// `other` came into the zone of `object`.
        ZoneEntered = "zone_entered" { object: Name, other: Name } => format!("has {other} come into its zone");
        /// `other` left the zone of `object`, or one of them was despawned.
        ZoneLeft = "zone_left" { object: Name, other: Name } => format!("has {other} leave its zone");
        /// The interactor of `object` now looks at a point of `target`, or at none.
        FocusChanged = "focus_changed" { object: Name, target: Option<Name>, node: Option<Name> } => match (target, node) {
            (Some(target), Some(node)) => format!("looks at {target}/{node}"),
            _ => "looks at nothing".to_owned(),
        };
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
