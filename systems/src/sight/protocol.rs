//! What sight reports.

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// `other` has come into the sight of `object`.
        Seen = "seen" { object: Name, other: Name } => format!("sees {other}");
        /// `other` has left the sight of `object`, or one of them was despawned.
        LostSight = "lost_sight" { object: Name, other: Name } => format!("loses sight of {other}");
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
