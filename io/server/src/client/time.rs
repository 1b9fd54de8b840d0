//! The host's clock, since WebAssembly has none.

use std::ops::Sub;
use std::sync::OnceLock;
use std::time::Duration;

static CLOCK: OnceLock<fn() -> Duration> = OnceLock::new();

/// Gives the predicting client a clock that never runs backwards. Only the first call counts.
pub fn set_clock(clock: fn() -> Duration) {
    CLOCK.get_or_init(|| clock);
}

/// A reading of that clock, with the methods of the standard library's.
#[derive(Clone, Copy, Debug)]
pub struct Instant(Duration);

#[allow(missing_docs)]
impl Instant {
    pub fn now() -> Self {
        Self(CLOCK.get().expect("`set_clock` comes before any client")())
    }

    pub fn elapsed(self) -> Duration {
        Self::now() - self
    }

    pub(super) fn ago(age: Duration) -> Self {
        Self(Self::now().0.saturating_sub(age))
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}
