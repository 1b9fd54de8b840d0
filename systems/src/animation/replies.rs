//! What reads tell of animation.

use cuework_actors::protocol::Named;
use cuework_config::Name;
use cuework_config::model::MotionStage;

cuework_actors::views! {
    /// A node of a glTF mesh.
    pub struct JointView {
        /// In its parent's space.
        pub position: [f32; 3],
        /// In its parent's space: `[x, y, z, w]` with w ≥ 0.
        pub rotation: [f32; 4],
        /// In its parent's space.
        pub scale: [f32; 3],
        /// The weights of its morph targets.
        pub morphs: Vec<f32>,
        /// In the world.
        pub world_position: [f32; 3],
        /// False if it, or a joint above it, is hidden or disabled.
        pub visible: bool,
        /// The state that a group has put it in.
        pub state: Option<String>,
    }

    /// An animator. During a fade, `state`, `time` and `phase` are of what is taking over.
    pub struct AnimatorView {
        /// The state that the animator's machine is in.
        pub state: Option<Name>,
        /// Seconds into the cycle.
        pub time: f64,
        /// How far the cycle has played, from 0 to 1.
        pub phase: f64,
        /// The clips that have a share in the pose.
        pub weights: Named<f32>,
        /// The parameters that have a value.
        pub params: Named<f64>,
        /// The animator's layers.
        pub layers: Named<LayerView>,
        /// The montage that plays over it.
        pub montage: Option<MontageView>,
    }

    /// An animation layer.
    pub struct LayerView {
        /// From 0 to 1.
        pub weight: f32,
        /// Seconds into the cycle.
        pub time: f64,
        /// How far the cycle has played, from 0 to 1.
        pub phase: f64,
    }

    /// A montage that is playing.
    pub struct MontageView {
        /// The montage's name.
        pub name: Name,
        /// The section that it is in.
        pub section: Name,
        /// Seconds into its clip.
        pub time: f64,
        /// The montage's share in the pose.
        pub weight: f32,
    }

    /// A bulge.
    pub struct BulgeView {
        /// False if its focus bone is unresolved.
        pub active: bool,
        /// Mapped, from 0 to 1.
        pub motion: f32,
        /// The level of its signals.
        pub signal: f32,
        /// What the two make, smoothed.
        pub intensity: f32,
        /// Null unless its timing is `six_stage`.
        pub stage: Option<MotionStage>,
        /// The farthest that it moves a vertex, in the mesh's space and after the cap.
        pub max_displacement: f32,
    }
}
