//! How much each client may ask for.

use std::net::SocketAddr;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::refusal::{Answer, refuse};
use crate::wire::Code;

/// A client may spend the allowance of this many seconds at once.
const BURST_SECONDS: NonZero<u32> = NonZero::new(2).unwrap();

/// Whose allowance it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Payer {
    /// The hash of a token.
    Token(u128),
    /// A caller with no token: a stream's address, or a request's with port 0.
    Address(SocketAddr),
}

pub(super) struct Rates {
    per_second: NonZero<u32>,
    limiter: DefaultKeyedRateLimiter<Payer>,
    /// How many payers there may be before those with their whole allowance are forgotten.
    room: AtomicUsize,
}

impl Rates {
    pub fn new(per_second: u32) -> Self {
        let per_second = NonZero::new(per_second).unwrap_or(NonZero::<u32>::MIN);
        let quota = Quota::per_second(per_second).allow_burst(per_second.saturating_mul(BURST_SECONDS));
        Self { per_second, limiter: RateLimiter::keyed(quota), room: AtomicUsize::new(0) }
    }

    pub fn charge(&self, payer: Payer, cost: usize) -> Answer<()> {
        let (rate, most) = (self.per_second, self.per_second.saturating_mul(BURST_SECONDS));
        // The request itself has been charged already, so a cost of the whole burst could never be paid.
        if cost >= most.get() as usize {
            return refuse(
                Code::TooLarge,
                format!("this counts as more than the {most} requests that can come at once; split it"),
            );
        }
        if self.limiter.len() > self.room.load(Ordering::Relaxed) {
            self.limiter.retain_recent();
            self.room.store(2 * self.limiter.len() + 64, Ordering::Relaxed);
        }
        match NonZero::new(cost as u32).map(|cost| self.limiter.check_key_n(&payer, cost)) {
            None | Some(Ok(Ok(()))) => Ok(()),
            Some(_) => {
                refuse(Code::TooFast, format!("this is over {rate} requests a second; send fewer, or raise --rate"))
            }
        }
    }
}
