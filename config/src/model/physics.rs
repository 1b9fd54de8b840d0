//! The words about bodies that the actors know too.

choice! {
    /// What moves a body: forces, nothing but its node, or its node with the expectation that it will.
    BodyKind { Dynamic = "dynamic", Static = "static", Kinematic = "kinematic" }
}

choice! {
    /// What a run does when its next pose would run into a character.
    WhenBlocked { Push = "push", Wait = "wait", Reverse = "reverse" }
}
