//! Reads on one thread while the others check, with only a few megabytes in between.

const MAX_ITEMS: usize = 4096;
const MAX_BYTES: usize = 4 << 20;

/// Hands the lines that `produce` gives to `consume`, in order and in batches, on another thread.
pub fn in_batches<T: Send, R>(
    produce: impl FnOnce(&mut dyn FnMut(T, Vec<u8>)) -> R,
    consume: impl FnMut(Vec<(T, Vec<u8>)>) + Send,
) -> R {
    let (sender, receiver) = std::sync::mpsc::sync_channel(1);
    std::thread::scope(move |scope| {
        scope.spawn(move || receiver.into_iter().for_each(consume));
        let (mut batch, mut bytes) = (Vec::new(), 0);
        // Sending fails only if the other thread has panicked, which the scope passes on.
        let outcome = produce(&mut |place, line| {
            bytes += line.len();
            batch.push((place, line));
            if batch.len() == MAX_ITEMS || bytes > MAX_BYTES {
                bytes = 0;
                let _ = sender.send(std::mem::take(&mut batch));
            }
        });
        let _ = sender.send(batch);
        drop(sender);
        outcome
    })
}
