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

pub(crate) use declarations;
