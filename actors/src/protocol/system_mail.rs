//! What objects and groups tell the systems.

use std::sync::Arc;

use cuework_config::model::StateAnimation;
use cuework_config::{Name, NodeIndex, StateIndex, TemplateId};
use glam::Vec3;

use super::{NodeRef, ObjectId};

/// Mail from an actor to the systems. It is delivered in order, at the end of a command or a phase.
#[derive(Debug)]
pub enum SystemMail {
    /// To every system: an object has been made.
    Spawned(ObjectId),
    /// To every system: the object with this id, name and template is gone.
    Despawned(ObjectId, Name, TemplateId),
    /// To every system: an object's Root has jumped.
    Teleported(ObjectId),
    /// To every system: an object has been attached or detached.
    Reparented(ObjectId),
    /// To physics.
    Body(ObjectId, BodyMail),
    /// To animation.
    Model(NodeRef, ModelMail),
    /// To audio.
    Sound(ObjectId, SoundMail),
    /// To particles.
    Effect(ObjectId, EffectMail),
}

/// What a run does to the bodies of an object. Vectors are in the node's space.
#[derive(Debug, strum::IntoStaticStr)]
#[allow(missing_docs)]
pub enum BodyMail {
    /// A group has taken over a node that physics usually moves.
    Posed(NodeIndex),
    /// An impulse, and where it acts.
    Push { node: NodeIndex, impulse: Vec3, point: Option<Vec3> },
    /// A change of velocity.
    Rattle { node: NodeIndex, velocity: Vec3 },
    /// The run `key` begins, and takes along the bodies on `nodes` and up to `height` above them.
    Carry { key: Name, nodes: Vec<NodeRef>, height: f32 },
    /// The carrying run `key` has ended.
    Unload { key: Name },
}

/// What a run does to a node's model.
#[derive(Debug, strum::IntoStaticStr)]
pub enum ModelMail {
    /// A group has moved the handle of this joint.
    Handled(u32),
    /// A run has begun to drive it.
    Driven(u32),
    /// A state has changed how a joint looks.
    Dressed,
    /// A state's `animation` was reached in the last step.
    Animate(Arc<StateAnimation>),
}

/// The sounds of an object's states.
#[derive(Debug, strum::IntoStaticStr)]
#[allow(missing_docs)]
pub enum SoundMail {
    /// The trigger sound of `state` is due, for an action of the run `key`.
    Sound { state: StateIndex, key: Name, action: Name },
    /// A run has started that may have continuous sounds.
    Sustain,
}

/// The particles of an object's states.
#[derive(Debug, strum::IntoStaticStr)]
#[allow(missing_docs)]
pub enum EffectMail {
    /// The one-shot effect of `state` is due, for an action whose targets are `nodes`.
    Effect { state: StateIndex, nodes: Vec<NodeRef>, caller: (Option<ObjectId>, NodeIndex) },
    /// A run has started that may have lasting effects.
    Sustain,
}
