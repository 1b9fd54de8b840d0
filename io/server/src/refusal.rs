//! Why a request was not carried out.

use crate::wire::{Code, Refusal};

pub(crate) type Answer<T> = Result<T, Refusal>;

pub(crate) fn refuse<T>(code: Code, message: impl Into<String>) -> Answer<T> {
    Err(Refusal::new(code, message))
}

/// For a world that ended or restarted before it answered.
pub(crate) fn unanswered() -> Refusal {
    Refusal::new(Code::Unavailable, "the world stopped before it answered; see how it stands, and try again")
}
