//! Messages that wait for the next Decide phase.

use std::sync::Arc;

use cuework_config::command::StoredCommand;
use cuework_config::model::StateAnimation;
use cuework_config::tag::Tag;
use cuework_config::{Name, NodeIndex};
use serde::{Deserialize, Serialize};

use super::{Cause, ObjectId, RunRef};

/// Something that a later phase set off, waiting for the next Decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeldMessage {
    pub to: ObjectId,
    pub instigator: Option<ObjectId>,
    pub deferred: DeferredMessage,
    #[serde(skip)]
    pub cause: Cause,
}

impl HeldMessage {
    pub fn command(&self) -> Option<&StoredCommand> {
        if let DeferredMessage::Command(command) = &self.deferred { Some(command) } else { None }
    }
}

/// What a held-over message asks of its object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum DeferredMessage {
    Tag(Arc<Tag>),
    Verb(Name),
    /// From a `@Stop` or `@StopNow` key of the run `by`.
    StopDriver {
        node: NodeIndex,
        by: Option<RunRef>,
        immediate: bool,
    },
    /// A state's `animation`, for one of its targets.
    Animate(NodeIndex, Arc<StateAnimation>),
    /// From a keyframe or a script.
    Command(Arc<StoredCommand>),
    /// One `enter` tag of a rule that retries.
    Enter {
        rule: u32,
        tag: u32,
        is_retry: bool,
    },
    /// A hold that has lasted long enough.
    Use {
        node: NodeIndex,
        choice: u32,
    },
    /// A tag in which `#Self` is another node than Root.
    TagOn(NodeIndex, Arc<Tag>),
}

impl DeferredMessage {
    /// A tag in which `#Self` is `anchor`.
    pub fn tag(tag: Arc<Tag>, anchor: NodeIndex) -> Self {
        if anchor == NodeIndex::ROOT { Self::Tag(tag) } else { Self::TagOn(anchor, tag) }
    }
}
