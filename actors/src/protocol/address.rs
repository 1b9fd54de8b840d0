//! How actors, nodes and messages are referred to.

use std::fmt;

use cuework_config::{GroupIndex, NodeIndex, Tick};
use serde::{Deserialize, Serialize};

use crate::protocol::NodeId;

/// The address of an object, which is also the id of its Root. Later objects have greater ones, and none is reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// One of its nodes.
    #[doc(hidden)]
    pub fn node(self, node: NodeIndex) -> NodeRef {
        NodeRef { object: self, node }
    }

    /// The number that [`ObjectId::from_bits`] turns back into it.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    /// The address with this number.
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The object's root node.
    #[doc(hidden)]
    pub fn root(self) -> NodeRef {
        self.node(NodeIndex::ROOT)
    }

    /// Which of its nodes has this id.
    pub(crate) fn index_of(self, id: NodeId) -> NodeIndex {
        NodeIndex(id.0 - self.0)
    }
}

/// A node of some object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeRef {
    /// The object.
    pub object: ObjectId,
    /// The node.
    pub node: NodeIndex,
}

impl NodeRef {
    /// The id that hosts know it by.
    pub fn id(self) -> NodeId {
        NodeId(self.object.0 + self.node.0)
    }
}

/// The position of a group actor among its object's. There is one for each key that has been started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RunSlot(pub u32);

/// The address of a group actor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RunRef {
    pub object: ObjectId,
    pub slot: RunSlot,
}

/// The id of a message or command of the Decide phase. Later phases' messages carry that of the start of their run.
///
/// The default stands for the loading of a scene or a save. Causes are not part of the hash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// The low bits of the step.
    tick: u32,
    /// From 1 in each step.
    serial: u32,
}

impl Cause {
    /// The id before the first of a step.
    pub(crate) fn start_of(tick: Tick) -> Self {
        Self { tick: tick as u32, serial: 0 }
    }

    /// Moves on to the next id, and gives it.
    pub(crate) fn next(&mut self) -> Self {
        self.serial = self.serial.wrapping_add(1);
        *self
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.serial == 0 { f.write_str("load") } else { write!(f, "{}.{}", self.tick, self.serial) }
    }
}

/// A group actor. What actors say side by side is merged in this type's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sender {
    pub object: ObjectId,
    pub group: GroupIndex,
    pub slot: RunSlot,
}
