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
    pub param: Name,
    pub test: ParamTest,
    pub value: f64,
    pub fade: Time,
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
    /// In the order declared.
    pub bulges: Table<BulgeDef>,
    /// Metres that they may move a vertex between them.
    pub bulge_cap: f32,
}

impl AnimatorDef {
    /// Whether it has anything to do once the world has moved.
    pub fn has_finish(&self) -> bool {
        !self.feet.legs.is_empty() || self.gaze.is_some() || !self.bulges.is_empty() || !self.binds.is_empty()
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
