//! What particles report.

cuework_config::protocol! {
    pub(crate) declarations;

    events {
        /// An emitter began.
        EffectStarted = "effect_started" { object: Name, system: Name } => format!("the effect {system} starts");
        /// An emitter has ceased to emit, and its last particle has died.
        EffectEnded = "effect_ended" { object: Name, system: Name } => format!("the effect {system} ends");
    }
}

#[allow(clippy::single_component_path_imports, reason = "it gives the macro a path")]
pub(crate) use declarations;
