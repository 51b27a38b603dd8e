//! Looks for test reports on a thread of its own. The caller's thread cuts the output into lines,
//! and masks and stores it, which is about as much work.

use crate::ecosystem::output::{Console, LineBatch, LineCutter, OnFailure, OutputScanner};
use crate::ecosystem::test_runners::{line_cutter, output_scanner};
use crate::model::error::OrLog;
use std::panic::resume_unwind;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

/// How many batches may wait to be scanned before the command is held up.
const BACKLOG: usize = 8;

pub struct BackgroundScanner {
    cutter: LineCutter,
    batches: SyncSender<LineBatch>,
    thread: JoinHandle<OutputScanner>,
}

impl BackgroundScanner {
    pub fn start() -> Self {
        let (batches, received) = sync_channel(BACKLOG);
        let thread = thread::spawn(move || {
            let mut scanner = output_scanner();
            for batch in received {
                scanner.read(batch);
            }
            scanner
        });
        Self {
            cutter: line_cutter(),
            batches,
            thread,
        }
    }

    pub fn feed(&mut self, stream: usize, chunk: &[u8]) {
        // This fails only if the thread has panicked, which `finish` passes on.
        let batch = self.cutter.cut(stream, chunk);
        self.batches.send(batch).or_log("scan the output");
    }

    pub fn finish(self, on_failure: OnFailure) -> Console {
        drop(self.batches);
        let mut scanner = self
            .thread
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic));
        for batch in self.cutter.finish() {
            scanner.read(batch);
        }
        scanner.finish(on_failure)
    }
}
