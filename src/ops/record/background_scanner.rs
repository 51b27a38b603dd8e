//! Looks for test reports on a thread of its own, while the caller masks and stores the output.

use crate::ecosystem::output::{Console, OnFailure, OutputScanner};
use crate::ecosystem::test_runners::output_scanner;
use crate::model::error::OrLog;
use std::panic::resume_unwind;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

/// How many chunks may wait to be scanned before the command is held up.
const BACKLOG: usize = 16;

pub struct BackgroundScanner {
    /// Each chunk with its stream.
    chunks: SyncSender<(usize, Vec<u8>)>,
    thread: JoinHandle<OutputScanner>,
}

impl BackgroundScanner {
    pub fn start() -> Self {
        let (chunks, received) = sync_channel::<(usize, Vec<u8>)>(BACKLOG);
        let thread = thread::spawn(move || {
            let mut scanner = output_scanner();
            for (stream, chunk) in received {
                scanner.feed(stream, &chunk);
            }
            scanner
        });
        Self { chunks, thread }
    }

    pub fn feed(&self, stream: usize, chunk: &[u8]) {
        // This fails only if the thread has panicked, which `finish` passes on.
        self.chunks
            .send((stream, chunk.to_vec()))
            .or_log("scan the output");
    }

    pub fn finish(self, on_failure: OnFailure) -> Console {
        drop(self.chunks);
        let scanner = self
            .thread
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic));
        scanner.finish(on_failure)
    }
}
