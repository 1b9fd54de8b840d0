//! How much each client may ask for.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::lock;
use super::refusal::{Answer, refuse};
use crate::wire::Code;

/// A client may spend this much of its allowance at once.
const BURST: Duration = Duration::from_secs(2);

/// Whose allowance it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Payer {
    /// The hash of a token.
    Token(u128),
    /// With no token: a stream's address, or a request's with port 0.
    Address(SocketAddr),
}

pub(super) struct Rates {
    per_second: u32,
    /// When each will have paid for all that it has asked, and how many there may be before those that have are forgotten.
    debts: Mutex<(BTreeMap<Payer, Instant>, usize)>,
}

impl Rates {
    pub fn new(per_second: u32) -> Self {
        Self { per_second, debts: Mutex::default() }
    }

    pub fn charge(&self, payer: Payer, cost: usize) -> Answer<()> {
        let most = u64::from(self.per_second) * BURST.as_secs();
        if cost as u64 >= most {
            return refuse(
                Code::TooLarge,
                format!("this counts as more than the {most} requests that can come at once; split it"),
            );
        }
        let (now, (debts, room)) = (Instant::now(), &mut *lock(&self.debts));
        if debts.len() > *room {
            debts.retain(|_, paid| *paid > now);
            *room = 2 * debts.len() + 64;
        }
        let paid = debts.entry(payer).or_insert(now);
        let later = now.max(*paid) + Duration::from_secs(cost as u64) / self.per_second;
        if later > now + BURST {
            let rate = self.per_second;
            return refuse(
                Code::TooFast,
                format!("this is over {rate} requests a second; send fewer, or raise --rate"),
            );
        }
        *paid = later;
        Ok(())
    }
}
