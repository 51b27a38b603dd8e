//! Turns Ctrl-C into an orderly stop: the child ends, the receipt is written, and scratch folders
//! are removed.

use crate::model::error::OrLog;
use crate::sys::platform;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Once};

/// Says whether the work should stop. Clones share one answer.
#[derive(Clone, Debug)]
pub struct Cancellation {
    /// The signal that was received, or zero.
    signal: Arc<AtomicUsize>,
    handlers: Arc<Once>,
}

impl Cancellation {
    pub fn new() -> Self {
        Self {
            signal: Arc::default(),
            handlers: Arc::new(Once::new()),
        }
    }

    /// From now on Ctrl-C, `kill` and a hang-up cancel the work instead of ending this process.
    pub fn catch_signals(&self) {
        self.handlers.call_once(|| {
            for signal in [SIGINT, SIGTERM, SIGHUP] {
                // Under nohup, a logout must not end the run.
                if signal == SIGHUP && platform::ignores(SIGHUP) {
                    continue;
                }
                signal_hook::flag::register_usize(
                    signal,
                    Arc::clone(&self.signal),
                    signal as usize,
                )
                .or_log("catch a signal");
            }
        });
    }

    /// Cancels as if the terminal had hung up.
    pub fn hang_up(&self) {
        self.signal.store(SIGHUP as usize, Ordering::SeqCst);
    }

    /// Cancels as `kill` would, unless a signal has done so already.
    pub fn stop(&self) {
        if !self.is_requested() {
            self.signal.store(SIGTERM as usize, Ordering::SeqCst);
        }
    }

    pub fn signal(&self) -> Option<i32> {
        match self.signal.load(Ordering::SeqCst) {
            0 => None,
            signal => Some(signal as i32),
        }
    }

    pub fn is_requested(&self) -> bool {
        self.signal().is_some()
    }
}
