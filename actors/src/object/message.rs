//! What an object can be told.

use cuework_config::{Look, Name, NodeIndex, StateId, Var};
use glam::Vec3;

use super::{Driver, Memory, NodeState, Posture, Press};
use crate::motion::Glide;
use crate::runtime::{NodeRef, ObjectId, RunRef, named};

#[derive(Debug)]
pub(crate) enum Message {
    /// A run becomes the node's one driver.
    Drive {
        node: NodeIndex,
        run: RunRef,
        heading: Option<StateId>,
    },
    SetState(NodeIndex, Option<NodeState>),
    /// The driver lets go. A node that was still on its way to a state is left in none.
    Release {
        node: NodeIndex,
        hold: Driver,
    },
    /// The node follows a segment until it is told otherwise.
    Glide(NodeIndex, Box<Glide>),
    /// The node stands still.
    Place(NodeIndex, Posture),
    /// The node's world pose is needed before the next Advance.
    Refresh(NodeIndex),
    Dress(NodeIndex, Look),
    Teleport {
        position: Option<[f32; 3]>,
        rotation: Option<[f32; 3]>,
    },
    /// By the variable's position in the template.
    SetVar(usize, Var),
    Veto(Name, bool),
    /// Its script has run.
    Remember(Memory),
    Aim(Vec3),
    /// Its interactor looks at another point, which ends any hold.
    Focus(Option<NodeRef>),
    /// A hold begins or ends.
    Press(Option<Press>),
    Occupy(Vec<ObjectId>),
    /// Whether a rule's gates hold. It forgets the rule's refusals.
    RuleHolds(u32, bool),
    RuleRefused {
        rule: u32,
        tag: u32,
    },
}

named!(Message {
    Drive,
    SetState,
    Release,
    Glide,
    Place,
    Refresh,
    Dress,
    Teleport,
    SetVar,
    Veto,
    Remember,
    Aim,
    Focus,
    Press,
    Occupy,
    RuleHolds,
    RuleRefused
});
