//! Mail between the actors of objects.

use super::{Cause, CycleKey, CycleMessage, GroupMessage, ObjectId, ObjectMessage, Request, RunSlot};

/// A message to one of the actors of an object.
#[derive(Debug)]
pub(crate) enum Mail {
    /// To the object, which answers by reading published facts and sending more mail. Only Decide delivers these.
    Request(Request),
    Object(ObjectMessage),
    Group(RunSlot, GroupMessage),
    Cycle(CycleKey, CycleMessage),
}

impl Mail {
    /// For traces and failures.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Request(request) => request.name(),
            Self::Object(message) => message.name(),
            Self::Group(_, message) => message.name(),
            Self::Cycle(_, message) => message.name(),
        }
    }

    /// Whether handling it leaves all saved state alone, so that the object need not be hashed again.
    pub fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::Request(_)
                | Self::Object(ObjectMessage::Glide(..) | ObjectMessage::Follow(..))
                | Self::Group(_, GroupMessage::Wake | GroupMessage::Resume)
        )
    }
}

#[derive(Debug)]
pub(crate) struct Envelope {
    pub to: ObjectId,
    pub cause: Cause,
    pub mail: Mail,
}

// Larger values are moved by a call to `memcpy`, which took an eighth of a busy level's step.
const _: () = assert!(size_of::<Envelope>() <= 128);

impl From<Request> for Mail {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl From<ObjectMessage> for Mail {
    fn from(message: ObjectMessage) -> Self {
        Self::Object(message)
    }
}

/// Gives an enum of messages a method that names the variant.
macro_rules! named {
    ($kind:ident { $($variant:ident),* $(,)? }) => {
        impl $kind {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => stringify!($variant),)*
                }
            }
        }
    };
}
pub(crate) use named;
