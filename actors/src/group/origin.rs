//! What a run notes about a node when it starts, and the poses that states then stand for.

use cuework_config::limits::MAX_NUMBER;
use cuework_config::model::{DeltaSpace, OffsetMode};
use cuework_config::{ActionDef, GroupDef, NodeIndex, Placement, Stance, StateId, Template, Transform};
use glam::{Quat, Vec3};

use crate::protocol::{Basis, Origin, Posture};
use crate::store::ObjectRef;

impl Origin {
    /// A node that stands still. `anchor` is the world pose of the group's `offset_target`.
    pub fn of(owner: ObjectRef<'_>, node: NodeIndex, def: &GroupDef, anchor: Option<Transform>) -> Self {
        let (declared, parent) = (owner.template.node(node), owner.parent_world(node));
        let start = owner.object.posture(node, owner.template);
        let uses_world = def.delta_space == DeltaSpace::World || start.basis == Basis::Offset(DeltaSpace::World);
        Self {
            zero: owner.object.zero(node, owner.template),
            start,
            anchor: anchor
                .map(|at| (parent.local_point(at.position), (parent.rotation.conjugate() * at.rotation).normalize())),
            parent_rotation: if uses_world { parent.rotation.normalize() } else { Quat::IDENTITY },
            is_loose: owner.template.is_loose(node),
            declared_look: declared.look.clone(),
            start_look: owner.look(node).clone(),
            initial_state: declared.initial_state,
            start_state: owner.object.nodes[node.get()].state.map(|state| state.state),
        }
    }

    /// Whether a run of this group says where the node is.
    pub fn is_posed_by(&self, def: &GroupDef) -> bool {
        def.poses || !self.is_loose
    }

    /// The state that the node is in after `action`.
    pub fn end_state(&self, action: &ActionDef, template: &Template) -> Option<StateId> {
        match action.end? {
            Stance::State(state) => Some(template.states[state.get()].id),
            Stance::Zero => self.initial_state,
            Stance::Start => self.start_state,
            Stance::Loop => None,
        }
    }

    /// The pose that a group's states are measured from.
    fn reference(&self, def: &GroupDef) -> Transform {
        match (def.offset_mode, self.anchor) {
            (OffsetMode::Parent, _) => Transform::IDENTITY,
            (OffsetMode::StartPose, _) => self.start.transform,
            (OffsetMode::Target, Some((position, rotation))) => Transform { position, rotation, ..self.zero.transform },
            (OffsetMode::ComponentStart | OffsetMode::Target, _) => self.zero.transform,
        }
    }

    /// The axes of `space` around a `reference` rotation, as seen from the parent.
    fn axes(&self, space: DeltaSpace, reference: Quat) -> Quat {
        match space {
            DeltaSpace::Relative => Quat::IDENTITY,
            DeltaSpace::Local => reference,
            DeltaSpace::World => self.parent_rotation.conjugate(),
        }
    }

    /// The axes about which angles of `basis` turn.
    pub fn axes_of(&self, basis: Basis, def: &GroupDef) -> Quat {
        match basis {
            Basis::Offset(space) => self.axes(space, self.zero.transform.rotation),
            Basis::Run => self.axes(def.delta_space, self.reference(def).rotation),
            Basis::Zero | Basis::Parent | Basis::Unknown => Quat::IDENTITY,
        }
    }

    /// The pose that a state with this `offset` stands for.
    pub fn posture(&self, offset: &Placement, def: &GroupDef) -> Posture {
        let basis = match def.offset_mode {
            OffsetMode::Parent => {
                return Posture { transform: offset.transform, basis: Basis::Parent, angles: offset.angles };
            }
            OffsetMode::ComponentStart if offset.angles == Vec3::ZERO => Basis::Zero,
            OffsetMode::ComponentStart => Basis::Offset(def.delta_space),
            OffsetMode::StartPose | OffsetMode::Target => Basis::Run,
        };
        let (reference, by) = (self.reference(def), offset.transform);
        let axes = self.axes(def.delta_space, reference.rotation);
        let (travel, rotation) = match def.delta_space {
            DeltaSpace::Relative => (by.position, by.rotation * reference.rotation),
            DeltaSpace::Local => (axes * by.position, reference.rotation * by.rotation),
            DeltaSpace::World => (axes * by.position, axes * by.rotation * axes.conjugate() * reference.rotation),
        };
        // Runs from the start pose build on each other, so they must neither drift nor grow without bound.
        let limit = Vec3::splat(MAX_NUMBER as f32);
        let transform = Transform {
            position: (reference.position + travel).clamp(-limit, limit),
            rotation: if offset.angles == Vec3::ZERO { reference.rotation } else { rotation.normalize() },
            scale: (reference.scale * by.scale).clamp(-limit, limit),
        };
        Posture { transform, basis, angles: offset.angles }
    }

    /// A pose that something else has given the node. It gets angles if the group turns too far for the shortest arc.
    pub fn posture_at(&self, transform: Transform, def: &GroupDef, template: &Template) -> Posture {
        let turns_far = def.actions.iter().flat_map(|action| &action.keys).any(|key| {
            matches!(key.stance, Stance::State(state) if template.states[state.get()].offset.angles.abs().max_element() >= 180.0)
        });
        let (zero, axes) = (self.zero.transform.rotation, self.axes(def.delta_space, self.zero.transform.rotation));
        let (basis, rotation) = match def.offset_mode {
            OffsetMode::Parent if turns_far => (Basis::Parent, transform.rotation),
            OffsetMode::ComponentStart if turns_far => {
                (Basis::Offset(def.delta_space), axes.conjugate() * transform.rotation * zero.conjugate() * axes)
            }
            _ => return Posture::unknown(transform),
        };
        Posture { transform, basis, angles: Placement::from(Transform { rotation, ..transform }).angles }
    }

    /// The angles of two poses from a basis that they share, if they do.
    pub fn shared_angles(&self, from: &Posture, to: &Posture, def: &GroupDef) -> Option<(Basis, Vec3, Vec3)> {
        let angles_in = |posture: &Posture, basis| match (posture.basis, basis) {
            (_, Basis::Unknown) => None,
            (own, _) if own == basis => Some(posture.angles),
            (Basis::Zero, Basis::Offset(_)) => Some(Vec3::ZERO),
            (Basis::Zero, Basis::Parent) => Some(self.zero.angles),
            (_, Basis::Run) if def.offset_mode == OffsetMode::StartPose && *posture == self.start => Some(Vec3::ZERO),
            _ => None,
        };
        [to.basis, from.basis]
            .into_iter()
            .find_map(|basis| Some((basis, angles_in(from, basis)?, angles_in(to, basis)?)))
    }
}
