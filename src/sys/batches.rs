//! Reads on one thread while the others check, with only a few megabytes in between.

use std::sync::mpsc;
use std::{mem, thread};

const MAX_ITEMS: usize = 4096;
const MAX_BYTES: usize = 4 << 20;

/// Hands the lines that `produce` gives to `consume`, in order and in batches, on another thread.
pub fn in_batches<T: Send, R>(
    produce: impl FnOnce(&mut dyn FnMut(T, Vec<u8>)) -> R,
    consume: impl FnMut(Vec<(T, Vec<u8>)>) + Send,
) -> R {
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::scope(move |scope| {
        scope.spawn(move || receiver.into_iter().for_each(consume));
        // The other thread ends when this closure, which owns the sender, is dropped.
        let send = move |batch| {
            if sender.send(batch).is_err() {
                log::debug!("the thread that takes batches has panicked");
            }
        };

        let mut batch = Vec::new();
        let mut bytes = 0;
        let outcome = produce(&mut |place, line| {
            bytes += line.len();
            batch.push((place, line));
            if batch.len() == MAX_ITEMS || bytes > MAX_BYTES {
                bytes = 0;
                send(mem::take(&mut batch));
            }
        });
        send(batch);
        outcome
    })
}
