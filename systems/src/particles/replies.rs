//! What reads tell of particles.

cuework_actors::views! {
    /// An object's particles.
    pub struct ParticlesView {
        /// Of its own emitter and of its states' effects.
        pub alive: u32,
    }
}
