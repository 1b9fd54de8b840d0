//! What objects, groups and cycles can be told.

use cuework_config::{Look, Name, NodeIndex, StateId, Time, Transform, Var};
use glam::Vec3;

use super::{
    Driver, Ending, Glide, GroupKey, Launch, Memory, NodeRef, NodeState, ObjectId, Posture, Press, RunRef, Socket,
    named,
};

#[derive(Debug)]
pub(crate) enum ObjectMessage {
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
        driver: Driver,
    },
    /// The node follows a segment until it is told otherwise.
    Glide(NodeIndex, Box<Glide>),
    /// The node stands still.
    Place(NodeIndex, Posture),
    /// The node's world pose is needed before the next Advance.
    Refresh(NodeIndex),
    Dress(NodeIndex, Look),
    /// The joint that the node hangs on has moved.
    Follow(NodeIndex, Socket),
    /// It has been given this parent, or none.
    Reparent(Option<Name>),
    Teleport {
        position: Option<[f32; 3]>,
        rotation: Option<[f32; 3]>,
    },
    /// By the variable's position in the template.
    SetVar(usize, Var),
    Veto(Name, bool),
    /// The object's script has run.
    Remember(Memory),
    Aim(Vec3),
    /// By how many metres, while it crouches.
    LowerEye(f32),
    /// The object's interactor looks at another point, which ends any hold.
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

named!(ObjectMessage {
    Drive,
    SetState,
    Release,
    Glide,
    Place,
    Refresh,
    Dress,
    Follow,
    Reparent,
    Teleport,
    SetVar,
    Veto,
    Remember,
    Aim,
    LowerEye,
    Focus,
    Press,
    Occupy,
    RuleHolds,
    RuleRefused
});

#[derive(Debug)]
pub(crate) enum GroupMessage {
    /// The group's nodes are free, and every test has passed.
    Start(Launch),
    /// The group's alarm is due.
    Wake,
    /// In place of `Wake`: its next pose would run into a character.
    Block,
    /// Before `Wake`: the way is clear again.
    Unblock,
    /// From itself, at the time where the run ends.
    End(Ending, Time),
    Stop {
        immediate: bool,
    },
    Complete,
    /// While it plays.
    Seek(Time),
    /// A seek while it rests.
    Scrub(Launch, Time),
    /// It has just started, and a joint of its is at this pose, where an animator has put it.
    Rebase(NodeRef, Transform),
    /// It has been restored, and must post its segments again.
    Resume,
}

named!(GroupMessage { Start, Wake, Block, Unblock, End, Stop, Complete, Seek, Scrub, Rebase, Resume });

impl GroupMessage {
    /// The key of the actor to make, if this can be the first message to one.
    pub fn key(&self) -> Option<&GroupKey> {
        if let Self::Start(launch) | Self::Scrub(launch, _) = self { Some(&launch.key) } else { None }
    }
}

#[derive(Debug)]
pub(crate) enum CycleMessage {
    /// This step runs next, or the last if there are fewer.
    Set(u32),
    /// This step has started.
    Ran(u32),
    /// This step's group has been started some other way.
    Noticed(u32),
}

named!(CycleMessage { Set, Ran, Noticed });
