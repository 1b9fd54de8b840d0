//! A controller's step: look, walk, and act on the focus.

use cuework_actors::store::{ActorStore, ObjectRef};
use cuework_config::NodeIndex;
use cuework_config::model::FocusTrigger;
use glam::{Quat, Vec2, Vec3};

use super::bindings::input_def;
use super::state::{ControllerState, Player};
use super::{CameraMode, ControllerDef};
use crate::geometry::{facing, turn_towards, wrap, yaw_of};
use crate::physics::{Physics, PhysicsMail};
use crate::protocol::Command;
use crate::protocol::commands::{Aim, Grab, Release, Throw, Use};
use crate::system::SystemContext;

/// Short of straight up and down, where the view has no heading.
const MAX_PITCH: f32 = 89.0;
/// Degrees a second at which a third-person body turns to face its travel.
const BODY_TURN_RATE: f32 = 720.0;
/// How quickly the camera frames the focus: it closes 1 − 1/e of the way in 1 / this seconds.
const FRAMING_RATE: f32 = 8.0;
/// Doublings of the magnification for a notch of the wheel, and for a second of a held button.
const ZOOM_RATES: (f32, f32) = (0.25, 2.0);
/// Doublings a second that are undone once the player stops inspecting.
const UNZOOM_RATE: f32 = 8.0;

impl ControllerState {
    /// `edges` are the player's button actions that went down or up in this step.
    pub fn drive(
        &mut self,
        owner: ObjectRef<'_>,
        (player, edges): (&Player, impl Iterator<Item = (usize, bool)>),
        context: &mut SystemContext<'_>,
    ) {
        let (store, Some(def)) = (context.store, owner.template.keys::<ControllerDef>()) else { return };
        let focus = store.focus(owner).map(|focus| focus.node);
        if std::mem::replace(&mut self.focus, focus) != focus {
            (self.choice, self.is_engaged) = (0, false);
        }
        self.typing.take_if(|surface| store.get(*surface).is_none());
        let (root, seconds, input) = (
            owner.world(NodeIndex::ROOT),
            store.scene().rate.step_seconds(),
            input_def(&store.scene().system_settings),
        );
        let axes = |actions: [Option<usize>; 2]| {
            actions.map(|action| action.map_or((0.0, 0.0), |action| player.axis(action, input)))
        };

        if def.camera == CameraMode::FirstPerson {
            self.yaw = facing(root.rotation);
        }
        let look = Vec2::from(
            axes(def.look)
                .map(|(stick, mouse)| (stick * def.stick_speed * seconds + mouse * def.mouse_speed).to_radians()),
        ) / self.magnification();
        let is_down = |action: Option<usize>| action.is_some_and(|action| player.value(action) != 0.0);
        let is_using = is_down(def.operate);
        self.zoom = if self.is_inspecting(owner, is_using) {
            let [(held, notches), _] = axes([def.zoom, None]);
            (self.zoom + notches * ZOOM_RATES.0 + held * ZOOM_RATES.1 * seconds).clamp(0.0, libm::log2f(def.max_zoom))
        } else {
            (self.zoom - UNZOOM_RATE * seconds).max(0.0)
        };
        // A hold frames once, and gives the camera back to a player who looks away.
        let holds = owner.template.interactor.as_ref().is_some_and(|spec| spec.focus_trigger == FocusTrigger::Hold);
        self.is_engaged &= !holds || look == Vec2::ZERO;
        let turn =
            if look == Vec2::ZERO { self.framing(store, owner, def, is_using) } else { Vec2::new(-look.x, look.y) };
        self.yaw = if turn.x == 0.0 { self.yaw } else { wrap(self.yaw + turn.x) };
        self.pitch = (self.pitch + turn.y).clamp(-MAX_PITCH.to_radians(), MAX_PITCH.to_radians());

        let [right, forward] =
            axes(def.walk).map(|(bounded, mouse)| if self.typing.is_some() { 0.0 } else { bounded + mouse });
        let crouches = owner.template.is_character && self.typing.is_none() && is_down(def.crouch);
        if std::mem::replace(&mut self.crouches, crouches) != crouches {
            context.send::<Physics>(owner.id, PhysicsMail::Crouch(crouches));
        }
        let speed = match (crouches || owner.eye_drop() > 0.0, is_down(def.sprint)) {
            (true, _) => def.crouch_speed,
            (false, true) => def.sprint_speed,
            (false, false) => def.speed,
        };
        let walk = Quat::from_rotation_y(self.yaw) * Vec3::new(right, 0.0, -forward).clamp_length_max(1.0) * speed;
        let rotation = match def.camera {
            CameraMode::FirstPerson => turn_towards(root.rotation, self.yaw, f32::MAX),
            CameraMode::ThirdPerson if walk == Vec3::ZERO => root.rotation,
            CameraMode::ThirdPerson => turn_towards(root.rotation, yaw_of(walk), BODY_TURN_RATE.to_radians() * seconds),
        };
        if owner.template.is_character && (walk != Vec3::ZERO || walk != self.walk) {
            context.send::<Physics>(owner.id, PhysicsMail::Walk(walk));
        }
        self.walk = walk;
        // With no character to walk, the object glides.
        let glides = !owner.template.is_character && owner.is_enabled(NodeIndex::ROOT);
        let position = if glides { root.position + walk * seconds } else { root.position };
        if owner.mount().is_some() && rotation != root.rotation {
            context.out.turn_hung(owner, wrap(facing(rotation) - facing(root.rotation)));
        } else if (position, rotation) != (root.position, root.rotation) {
            context.place(owner, NodeIndex::ROOT, position, rotation);
        }

        let aim = self
            .aim(owner, def, rotation, context.world().system())
            .filter(|&aim| self.player.is_some() && aim != self.aim);
        if let Some(aim) = aim {
            self.aim = aim;
            context.submit(Aim::new(owner.name(), aim));
        }
        for (action, is_down) in edges {
            if let Some(command) = self.press(owner, def, (Some(action), is_down), context) {
                context.submit(command);
            }
        }
    }

    /// Whether the player is looking closely at the focus, and so may zoom.
    fn is_inspecting(&self, owner: ObjectRef<'_>, is_using: bool) -> bool {
        let spec = owner.template.interactor.as_ref().filter(|_| self.focus.is_some());
        spec.is_some_and(|spec| match spec.focus_trigger {
            FocusTrigger::Off => false,
            FocusTrigger::Hover => true,
            FocusTrigger::Engage => self.is_engaged,
            FocusTrigger::Hold => is_using,
        })
    }

    /// The yaw and pitch by which the camera turns to the focus of its own accord.
    fn framing(&self, store: &ActorStore, owner: ObjectRef<'_>, def: &ControllerDef, is_using: bool) -> Vec2 {
        let is_framing = owner.template.interactor.as_ref().is_some_and(|spec| match spec.focus_trigger {
            FocusTrigger::Off => false,
            FocusTrigger::Hover => true,
            FocusTrigger::Engage => self.is_engaged,
            FocusTrigger::Hold => is_using && self.is_engaged,
        });
        let Some(focus) = store.focus(owner).filter(|_| is_framing) else { return Vec2::ZERO };
        let way = focus.position - self.pivot(owner, def);
        let off = Vec2::new(wrap(yaw_of(way) - self.yaw), libm::atan2f(way.y, way.with_y(0.0).length()) - self.pitch);
        if off.length() < 1e-3 {
            Vec2::ZERO
        } else {
            off * (1.0 - libm::expf(-FRAMING_RATE * store.scene().rate.step_seconds()))
        }
    }

    /// What a button action that went down or up does.
    fn press(
        &mut self,
        owner: ObjectRef<'_>,
        def: &ControllerDef,
        (action, is_down): (Option<usize>, bool),
        context: &mut SystemContext<'_>,
    ) -> Option<Command> {
        let store = context.store;
        let (focus, name) = (store.focus(owner), owner.name());
        if action == def.operate {
            self.is_engaged |= is_down && focus.is_some();
            if is_down && store.grab_focus(owner).is_some() {
                let physics = context.world().system::<Physics>()?;
                return physics.grab_target(store, owner).is_ok().then(|| Grab::new(name).into());
            }
            if let Some((surface, runs)) =
                focus.filter(|_| is_down).and_then(|focus| Some((focus.owner.id, focus.typing?)))
            {
                // A pad has no Escape, so using it again ends the typing too.
                self.typing = self.typing.is_none().then_some(surface);
                if !runs || self.typing.is_none() {
                    return None;
                }
            }
            return owner.eye().map(|_| Use::new(name, is_down).choice(self.choice).into());
        }
        if is_down && action == def.next_choice {
            self.choice = focus.map_or(0, |focus| (self.choice + 1) % focus.choices as u32);
        }
        let physics = context.world().system::<Physics>().filter(|_| is_down)?;
        if action == def.jump {
            context.send::<Physics>(owner.id, PhysicsMail::Jump(def.jump_speed));
        }
        match physics.is_holding(owner.id) {
            true if action == def.throw => Some(Throw::new(name).into()),
            true if action == def.grab => Some(Release::new(name).into()),
            false if action == def.grab && physics.grab_target(store, owner).is_ok() => Some(Grab::new(name).into()),
            _ => None,
        }
    }
}
