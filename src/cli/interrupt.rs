//! Ctrl-C and SIGTERM, which end a run early but leave its files whole.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::{Outcome, Stop};

const POLL: Duration = Duration::from_millis(50);

/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on the first signal is only noted. A second ends the process at once.
pub fn defer() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let has_come = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            // Without a handler, the signal ends the process as it otherwise would.
            let _ = flag::register_conditional_default(signal, Arc::clone(&has_come))
                .and_then(|_| flag::register(signal, Arc::clone(&has_come)))
                .and_then(|_| flag::register_usize(signal, SIGNAL.clone(), signal as usize));
        }
    });
}

pub fn has_come() -> bool {
    SIGNAL.load(Ordering::Relaxed) != 0
}

/// Fails if a signal has come.
pub fn check() -> Outcome {
    if has_come() { Err(Stop::Interrupted) } else { Ok(()) }
}

/// Ends the process by the signal that has come, which is how a shell knows to stop its script too.
pub fn exit() -> ! {
    let signal = SIGNAL.load(Ordering::Relaxed) as i32;
    // If that fails, the status below is the one that a shell would report.
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}

/// For work that never looks for a signal: when one comes, another thread calls `finish` and ends the process.
pub fn finish_with(finish: impl FnOnce() + Send + 'static) {
    let watch = || {
        while !has_come() {
            std::thread::sleep(POLL);
        }
        finish();
        exit()
    };
    if std::thread::Builder::new().spawn(watch).is_ok() {
        defer();
    }
}

/// Has a write past the limit on a file's size fail as on a full disk, rather than end the process.
pub fn survive_size_limit() {
    // Without the handler, the process ends as it otherwise would.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}
