//! Constraints by name.

use cuework_actors::store::ActorStore;
use cuework_config::Transform;
use serde::{Deserialize, Serialize};

use super::super::replies::ConstraintStatus;
use super::keys::Motor;
use super::{Constraints, Origin, Physics, declared};
use crate::state::{Names, NodeName, find_node};

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::physics) struct Saved {
    object: String,
    name: String,
    status: ConstraintStatus,
    value: f64,
    /// Present if a command has changed it.
    motor: Option<Motor>,
    other: Option<NodeName>,
    /// Present while it holds: where its two ends began, and where they were declared.
    poses: Option<[[Transform; 2]; 2]>,
}

impl Constraints {
    pub(in crate::physics) fn save(&self, names: Names<'_>) -> Vec<Saved> {
        let saved = self.links.iter().filter_map(|(&(object, index), link)| {
            let (_, (name, spec)) = declared(names.scene.template(names.template(object)?)).nth(index as usize)?;
            let origin = link.joint.as_ref().map(|joint| joint.origin);
            Some(Saved {
                object: names.object(object)?,
                name: name.to_string(),
                status: link.status,
                value: link.value,
                motor: link.motor.filter(|_| link.motor != spec.motor),
                other: origin.and_then(|origin| names.node(origin.other?)),
                poses: origin.map(|origin| [origin.start, origin.declared]),
            })
        });
        saved.collect()
    }
}

impl Saved {
    /// Gives a waiting constraint this state. One whose other end has been edited stays waiting, and begins anew.
    pub(in crate::physics) fn restore(
        &self,
        physics: &mut Physics,
        store: &ActorStore,
        lose: &mut dyn FnMut(&str, String),
    ) {
        let Some(owner) = store.named(&self.object.as_str().into()) else { return };
        let Some((index, (_, spec))) = declared(owner.template).find(|(_, (name, _))| **name == self.name.as_str())
        else {
            return lose(&self.object, format!("constraint {}", self.name));
        };
        let id = (owner.id, index);
        let Some(link) = physics.state.constraints.links.get_mut(&id).filter(|link| link.joint.is_none()) else {
            return;
        };
        link.value = self.value;
        link.motor = self.motor.filter(|motor| spec.kind.has_axis() && motor.check(spec.kind).is_ok()).or(link.motor);
        if matches!(self.status, ConstraintStatus::Broken | ConstraintStatus::Ended) {
            physics.part(id, self.status);
            return;
        }
        let other = self.other.as_ref().and_then(|other| find_node(store, other));
        let is_same = match (&spec.to, other) {
            (None, _) => self.other.is_none(),
            // A test in the address may have held only when it was joined.
            (Some(to), Some(other)) => {
                to.test.is_some() || store.matches(owner, to, (None, spec.node)).contains(&other)
            }
            (Some(_), None) => false,
        };
        if let Some([start, before]) = self.poses.filter(|_| is_same) {
            let declared = Origin::new(store, owner.id.node(spec.node), other).declared;
            let start = [0, 1].map(|side| if before[side] == declared[side] { start[side] } else { declared[side] });
            physics.join(store, id, Origin { other, start, declared });
        }
    }
}
