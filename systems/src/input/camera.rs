//! A controller's camera, and where that makes its interactor look.

use cuework_actors::protocol::{printed, printed_rotation};
use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use cuework_config::model::{DirectionSource, Interactor, ViewMode};
use glam::{Quat, Vec3};

use super::replies::ControllerView;
use super::state::ControllerState;
use super::{CameraMode, ControllerDef, Input};
use crate::geometry::{facing, wrap};
use crate::physics::Physics;
use crate::system::SystemContext;

/// How far to the right of the eye a third-person camera looks from, so that the body does not hide the view.
const SHOULDER: f32 = 0.4;
/// How far a third-person camera keeps from a wall behind it.
const WALL_GAP: f32 = 0.2;
/// Degrees by which a `hybrid` interactor may look to either side of the body.
const HYBRID_YAW: f32 = 30.0;

fn orientation(yaw: f32, pitch: f32) -> Quat {
    Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch)
}

fn eye(owner: ObjectRef<'_>, def: &ControllerDef) -> Vec3 {
    owner.world(NodeIndex::ROOT).point(def.eye) - Vec3::Y * owner.eye_drop()
}

impl ControllerState {
    /// What the camera turns about.
    pub fn pivot(&self, owner: ObjectRef<'_>, def: &ControllerDef) -> Vec3 {
        let shoulder = if def.camera == CameraMode::ThirdPerson {
            Quat::from_rotation_y(self.yaw) * Vec3::X * SHOULDER
        } else {
            Vec3::ZERO
        };
        eye(owner, def) + shoulder
    }

    fn camera(&self, owner: ObjectRef<'_>, def: &ControllerDef, physics: Option<&Physics>) -> (Vec3, Quat) {
        let root = owner.world(NodeIndex::ROOT);
        if def.camera == CameraMode::FirstPerson {
            return (eye(owner, def), orientation(facing(root.rotation), self.pitch));
        }
        let (eye, rotation) = (eye(owner, def), orientation(self.yaw, self.pitch));
        let (way, length) =
            (self.pivot(owner, def) + rotation * Vec3::Z * def.camera_distance - eye).normalize_and_length();
        let wall = physics.and_then(|physics| physics.sight(eye, way, length + WALL_GAP, [owner.id; 2]));
        (eye + way * wall.map_or(length, |wall| (wall - WALL_GAP).max(0.0)), rotation)
    }

    /// Where the interactor of a body that is turned by `body` should look, if it has one.
    pub fn aim(
        &self,
        owner: ObjectRef<'_>,
        def: &ControllerDef,
        body: Quat,
        physics: Option<&Physics>,
    ) -> Option<Vec3> {
        let (spec, (eye, _)) = (owner.template.interactor.as_ref()?, owner.eye()?);
        let view = orientation(self.yaw, self.pitch) * Vec3::NEG_Z;
        let is_over_shoulder = spec.view_mode == ViewMode::ThirdPerson
            || (spec.view_mode == ViewMode::Auto && def.camera == CameraMode::ThirdPerson);
        Some(match spec.direction_source {
            DirectionSource::PawnForward => body * Vec3::NEG_Z,
            DirectionSource::Hybrid => {
                let aside = wrap(self.yaw - facing(body)).clamp(-HYBRID_YAW.to_radians(), HYBRID_YAW.to_radians());
                orientation(facing(body) + aside, self.pitch) * Vec3::NEG_Z
            }
            DirectionSource::CameraView if is_over_shoulder => {
                let pivot = self.pivot(owner, def);
                let depth = physics
                    .and_then(|physics| physics.sight(pivot, view, spec.range, [owner.id; 2]))
                    .unwrap_or(spec.range);
                (pivot + view * depth - eye).normalize_or(view)
            }
            DirectionSource::CameraView => view,
        })
    }
}

impl ControllerDef {
    /// The metres to the right of an interactor's eye from which the camera finds what that looks at.
    pub(crate) fn shoulder(&self, spec: &Interactor) -> f32 {
        let follows_camera =
            spec.direction_source == DirectionSource::CameraView && spec.view_mode != ViewMode::FirstPerson;
        if follows_camera && self.camera == CameraMode::ThirdPerson { SHOULDER } else { 0.0 }
    }
}

impl Input {
    /// Puts the first camera node of each controller's object where its camera is.
    pub(super) fn place_cameras(&self, context: &mut SystemContext<'_>) {
        let physics = context.world().system();
        for (&id, controller) in &self.state.controllers {
            let Some((owner, def)) =
                context.store.get(id).and_then(|owner| Some((owner, owner.template.keys::<ControllerDef>()?)))
            else {
                continue;
            };
            let Some(node) =
                owner.template.node_indices().skip(1).find(|&node| owner.template.node(node).camera.is_some())
            else {
                continue;
            };
            let ((position, rotation), now) = (controller.camera(owner, def, physics), owner.world(node));
            if !(now.position.abs_diff_eq(position, 1e-5) && now.rotation.abs_diff_eq(rotation, 1e-6)
                || context.store.is_posed(owner, node))
            {
                context.place(owner, node, position, rotation);
            }
        }
    }

    pub fn view_controller(
        &self,
        physics: Option<&Physics>,
        store: &ActorStore,
        owner: ObjectRef<'_>,
    ) -> Option<ControllerView> {
        let controller = self.state.controllers.get(&owner.id)?;
        let (position, rotation) = controller.camera(owner, owner.template.keys::<ControllerDef>()?, physics);
        let rotation = printed_rotation(rotation);
        let typing = controller.typing.and_then(|surface| store.get(surface)).map(|surface| surface.name().clone());
        Some(ControllerView {
            player: controller.player,
            camera_position: printed(position),
            camera_rotation: rotation,
            zoom: controller.magnification(),
            choice: controller.choice,
            typing,
        })
    }
}
