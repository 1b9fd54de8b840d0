//! Requests: the mail that an object answers by reading the facts and sending more mail.

use std::sync::Arc;

use cuework_config::tag::{Address, Clause, Tag};
use cuework_config::{CycleIndex, Name, NodeIndex, Time};

use super::{GroupKey, Mail, ObjectId, Plan, named};

/// Lets a sender learn later whether its call started anything.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Receipt(pub u32);

/// What a call is for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Mode {
    #[default]
    Live,
    /// A rule's retry: a refusal goes unreported.
    Quiet,
    /// Nothing starts.
    Simulated,
}

/// Who calls, and from where. It is handed on through everything that the call sets off.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Caller {
    pub instigator: Option<ObjectId>,
    /// What `#Self` means.
    pub anchor: NodeIndex,
    /// The number of tags that it is inside.
    pub depth: u8,
    pub mode: Mode,
    /// It comes from too far away.
    pub is_far: bool,
    /// To be signed if anything starts.
    pub receipt: Option<Receipt>,
}

/// A verb to start.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Nothing means the first that can start.
    pub verb: Option<Name>,
    pub target: Option<Arc<Address>>,
    pub caller: Caller,
    /// What the tag's first failing gate needs.
    pub barred: Option<Arc<str>>,
}

/// A group to start, or to pose.
#[derive(Debug)]
pub(crate) struct Order {
    pub key: GroupKey,
    pub plan: Plan,
    /// The cycle and step that it is started through.
    pub via: Option<(CycleIndex, u32)>,
    pub caller: Caller,
    /// The time to pose it at, if it stays at rest.
    pub seek: Option<Time>,
}

/// Mail to an object that it answers by reading.
#[derive(Debug)]
pub(crate) enum Request {
    /// `target` is for its verbs that have none.
    Tag {
        tag: Arc<Tag>,
        target: Option<Arc<Address>>,
        caller: Caller,
    },
    /// A `+` verb has the receipt of the verb that it waits on.
    Clause {
        clause: Arc<Clause>,
        target: Option<Arc<Address>>,
        caller: Caller,
        after: Option<Receipt>,
    },
    Call(Call),
    /// The nodes have been freed, so their poses can be read.
    Launch(Box<Order>),
    /// Sends `mail` to itself if whether anything started is as `started` says.
    Then {
        receipt: Receipt,
        started: bool,
        mail: Box<Mail>,
    },
}

named!(Request { Tag, Clause, Call, Launch, Then });
