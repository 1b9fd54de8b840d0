//! What `/metrics` reports.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

/// Seconds. They are finest around a tick of 60 Hz.
const BUCKETS: [f64; 14] = [1e-4, 2.5e-4, 5e-4, 0.001, 0.002, 0.004, 0.008, 0.0167, 0.0334, 0.05, 0.1, 0.25, 1.0, 5.0];

macro_rules! metrics {
    ($set:ident: $($name:ident: $kind:ty = $new:expr, $help:literal;)*) => {
        pub(crate) struct $set {
            $(pub $name: $kind,)*
        }

        impl $set {
            pub fn register(registry: &mut prometheus_client::registry::Registry) -> Self {
                $(
                    let $name: $kind = $new;
                    registry.register(stringify!($name), $help, $name.clone());
                )*
                Self { $($name,)* }
            }
        }
    };
}

#[cfg(feature = "cluster")]
pub(super) use metrics;

metrics! {
    Metrics:
    worlds: Gauge = Gauge::default(), "Worlds that exist";
    streams: Gauge = Gauge::default(), "Open WebSocket streams";
    responses: Family<[(&'static str, u16); 1], Counter> = Family::default(), "HTTP responses";
    commands: Counter = Counter::default(), "Commands that were acknowledged";
    steps: Counter = Counter::default(), "Steps that were taken";
    skipped_ticks: Counter = Counter::default(), "Ticks of real time that worlds were too far behind to make up";
    restarts: Counter = Counter::default(), "Worlds that were restarted after a panic";
    slow_readers: Counter = Counter::default(), "Streams that were closed for falling behind";
    disk_errors: Counter = Counter::default(), "Writes to a log that failed";
    tick_lateness_seconds: Histogram = Histogram::new(BUCKETS), "How long after its time a step began";
    step_seconds: Histogram = Histogram::new(BUCKETS), "How long a step took, with its messages";
    commit_seconds: Histogram = Histogram::new(BUCKETS), "How long commands took to reach the disk";
}

pub(super) fn registry() -> Registry {
    Registry::with_prefix("cuework")
}

pub(super) fn text(registry: &Registry) -> String {
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, registry).expect("a string takes any text");
    text
}
