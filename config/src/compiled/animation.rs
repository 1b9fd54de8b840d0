//! What the animation actor needs to know of a scene. Clips and joints are positions in a node's model.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{BulgeDef, NodeIndex};
use crate::asset::Model;
use crate::model::{LayerMode, Measure, ParamTest, RootMotion, Table};
use crate::{Destination, Name, Time};

/// A model, or one node of it, as a node of an object draws it.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// From the scene's folder, with `#` and the node's name for a part.
    pub path: String,
    /// The model.
    pub model: Arc<Model>,
    /// Its position among the scene's.
    pub id: u32,
    /// The one node that is drawn, at rest and in its own space.
    pub part: Option<u32>,
}

/// Where a pose comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PoseSource {
    /// The model as it stands when nothing plays.
    Rest,
    /// One of its clips.
    Clip(u32),
    /// One of [`AnimatorDef::mixes`].
    Mix(u32),
}

/// A source and how it plays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Playing {
    pub source: PoseSource,
    pub looping: bool,
    pub speed: f32,
}

/// A blend space, or two clips at a fixed weight.
#[derive(Debug)]
pub struct MixDef {
    /// One or two. With none, it stands at `fixed`.
    pub params: Vec<Name>,
    /// The second clip's share.
    pub fixed: f32,
    /// Each clip and where it stands. On one axis they are sorted.
    pub samples: Vec<(u32, Vec2)>,
}

/// A way between two of [`AnimatorDef::states`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct TransitionDef {
    /// Nothing means any but `to`.
    pub from: Option<u32>,
    pub to: u32,
    /// All must hold.
    pub conditions: Vec<Condition>,
    /// Whether it is also tested during a fade.
    pub interrupts: bool,
    pub fade: Time,
}

/// What a transition waits for.
#[derive(Debug)]
pub enum Condition {
    /// A parameter compares so with a value.
    Param(Name, ParamTest, f64),
    /// The `trigger` command has given this name in the present step.
    Trigger(Name),
    /// What the animator plays has come to its end, or to the end of a lap.
    AtEnd,
}

/// Joints that trail their animated pose.
#[derive(Debug)]
pub struct SpringDef {
    /// Parents first, each with its tip in its own space. One whose tip is at its origin only follows its parent.
    pub bones: Vec<(u32, Vec3)>,
    /// What a step makes of a tip's offset and velocity, as the rows of a matrix.
    pub step: [[f32; 2]; 2],
    /// Metres by which gravity holds a tip below its place.
    pub sag: f32,
    /// Seconds by which drag holds it behind.
    pub delay: f32,
    /// The cosine and sine of the widest turn of one bone.
    pub limit: Vec2,
    /// Metres by which the first joint itself may trail.
    pub max_shift: f32,
    /// What tips keep out of: a joint, a point of its space, and a radius in the model's.
    pub spheres: Vec<(u32, Vec3, f32)>,
}

/// A pose on top of the animator's.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct LayerDef {
    pub playing: Playing,
    pub mode: LayerMode,
    pub weight: f32,
    /// By joint.
    pub mask: Vec<f32>,
    /// A source and seconds into it, for an additive layer.
    pub reference: (PoseSource, f32),
}

/// Foot placement. Angles are in radians.
#[derive(Debug, Default)]
pub struct FeetDef {
    /// Hip, knee and foot.
    pub legs: Vec<[u32; 3]>,
    /// Drops to the lowest foot.
    pub pelvis: Option<u32>,
    /// Of pitch and of roll.
    pub limits: Vec2,
    /// The share of the way to its target that a value goes in a step.
    pub easing: f32,
}

/// Look-at. Angles are in radians.
#[derive(Debug)]
pub struct GazeDef {
    /// Parents first, each with the share of the turn that has been made once it has turned. Never empty.
    pub chain: Vec<(u32, f32)>,
    /// Until a command gives another.
    pub target: Option<Destination>,
    /// In a target object's space.
    pub offset: Vec3,
    /// Of yaw and of pitch.
    pub limits: Vec2,
    /// The share of the way to its target that a value goes in a step.
    pub easing: f32,
    /// Of unit length, in the model's space.
    pub forward: Vec3,
}

/// All that animates one node's model. The default leaves it at rest until a command plays something.
#[derive(Debug, Default)]
pub struct AnimatorDef {
    /// Whose model it is.
    pub node: NodeIndex,
    /// What plays at first.
    pub start: Option<Playing>,
    /// The animator's `speed`, if it is given.
    pub speed: Option<f32>,
    /// With their first values.
    pub params: Table<f64>,
    /// Those that follow the object's motion.
    pub binds: Table<Measure>,
    /// By the blend space's name. A two-clip blend has an empty one.
    pub mixes: Table<MixDef>,
    /// Of its machine.
    pub states: Table<Playing>,
    /// In the order in which they are tried.
    pub transitions: Vec<TransitionDef>,
    /// Where root motion goes, and its joint, unless it is off.
    pub root_motion: Option<(RootMotion, u32)>,
    /// Bottom first.
    pub layers: Table<LayerDef>,
    /// With no legs it does nothing.
    pub feet: FeetDef,
    /// Present if it can look at things.
    pub gaze: Option<GazeDef>,
    /// No two share a joint.
    pub springs: Table<SpringDef>,
    /// In the order declared.
    pub bulges: Table<BulgeDef>,
    /// Metres that they may move a vertex between them.
    pub bulge_cap: f32,
}

impl AnimatorDef {
    /// Whether it needs to know how its object has moved, or what is around that.
    pub fn senses(&self) -> bool {
        !self.feet.legs.is_empty() || self.gaze.is_some() || !self.bulges.is_empty() || !self.binds.is_empty()
    }

    /// Whether it has anything to do once the world has moved.
    pub fn has_finish(&self) -> bool {
        self.senses() || !self.springs.is_empty()
    }

    /// The names that its transitions take as triggers, with repeats.
    pub fn triggers(&self) -> impl Iterator<Item = &Name> {
        let conditions = self.transitions.iter().flat_map(|transition| &transition.conditions);
        conditions.filter_map(|condition| if let Condition::Trigger(name) = condition { Some(name) } else { None })
    }
}

/// A clip with named sections.
#[derive(Debug)]
pub struct MontageDef {
    /// Looked up in the model that plays it.
    pub clip: Name,
    /// Each with its start in seconds and the section that follows it. Sorted, and never empty.
    pub sections: Table<(f64, Option<u32>)>,
    /// The section that was declared first.
    pub first: u32,
    /// How long it takes to take over, and to give way.
    pub blends: [Time; 2],
}
