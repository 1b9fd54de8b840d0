//! What reads tell of particles.

cuework_actors::views! {
    /// An object's particles.
    pub struct ParticlesView {
        /// How many particles are alive, from the object's own emitter and from its states' effects.
        pub alive: u32,
    }
}
