//! Looks for test reports on a thread of its own, while the caller masks and stores the output.

use crate::ecosystem::output::{Console, OnFailure, OutputScanner};
use crate::ecosystem::test_runners::{SIGN_FINDER, output_scanner};
use crate::model::error::OrLog;
use std::panic::resume_unwind;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

/// How many chunks may wait to be scanned before the command is held up.
const BACKLOG: usize = 16;

pub struct BackgroundScanner {
    chunks: SyncSender<Chunk>,
    thread: JoinHandle<OutputScanner>,
}

struct Chunk {
    stream: usize,
    bytes: Vec<u8>,
    may_have_signs: bool,
}

impl BackgroundScanner {
    pub fn start() -> Self {
        let (chunks, received) = sync_channel::<Chunk>(BACKLOG);
        let thread = thread::spawn(move || {
            let mut scanner = output_scanner();
            for chunk in received {
                if chunk.may_have_signs {
                    scanner.feed(chunk.stream, &chunk.bytes);
                } else {
                    scanner.feed_plain(chunk.stream, &chunk.bytes);
                }
            }
            scanner
        });
        Self { chunks, thread }
    }

    pub fn feed(&self, stream: usize, bytes: &[u8]) {
        let chunk = Chunk {
            stream,
            bytes: bytes.to_vec(),
            // Asked on this thread, which has less to do than the scanner's.
            may_have_signs: SIGN_FINDER.may_be_in(bytes),
        };
        // This fails only if the thread has panicked, which `finish` passes on.
        self.chunks.send(chunk).or_log("scan the output");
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
