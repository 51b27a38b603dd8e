//! Turns Ctrl-C into an orderly stop: the child ends, the receipt is written, scratch folders go.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Once};

static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// From now on these signals are noted instead of ending this process.
pub fn catch() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // Under nohup, a logout must not end the run.
        for signal in [SIGINT, SIGTERM, SIGHUP]
            .into_iter()
            .filter(|signal| *signal != SIGHUP || !crate::sys::platform::ignores(SIGHUP))
        {
            let _ =
                signal_hook::flag::register_usize(signal, Arc::clone(&RECEIVED), signal as usize);
        }
    });
}

/// Stops as if the terminal had hung up.
pub fn hang_up() {
    RECEIVED.store(SIGHUP as usize, Ordering::SeqCst);
}

pub fn signal() -> Option<i32> {
    Some(RECEIVED.load(Ordering::SeqCst) as i32).filter(|signal| *signal != 0)
}

pub fn requested() -> bool {
    signal().is_some()
}
