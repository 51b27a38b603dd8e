//! Locks between processes. The kernel releases one when its holder dies, so none goes stale.

use super::{files, notice};
use crate::model::error::{During, Error, ErrorCode, Result};
use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// A wait that is longer than this is announced.
pub const QUIET_WAIT: Duration = Duration::from_secs(5);
/// For a holder that works on this machine alone. A repair of a large store takes minutes.
pub const LOCAL_WAIT: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

/// Holds the lock until the file is dropped. `holder` is who may have it, as in "another push".
pub fn take(path: &Path, holder: &str, limit: Duration) -> Result<File> {
    wait_for(path, holder, limit, File::try_lock)
}

/// The same, along with any others that take it in this way.
pub fn take_shared(path: &Path, holder: &str, limit: Duration) -> Result<File> {
    wait_for(path, holder, limit, File::try_lock_shared)
}

fn wait_for(
    path: &Path,
    holder: &str,
    limit: Duration,
    try_lock: fn(&File) -> Result<(), TryLockError>,
) -> Result<File> {
    let file = files::open_to_append(path)?;
    let since = Instant::now();
    let mut is_announced = false;
    loop {
        match try_lock(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(cause)) => {
                return Err(cause).during(format_args!("lock {}", path.display()));
            }
        }

        let waited = since.elapsed();
        if waited >= limit {
            return Err(Error::new(
                ErrorCode::Io,
                format!(
                    "gave up after {} s of waiting for {holder}",
                    limit.as_secs()
                ),
                format!("try again when it has ended; it holds {}", path.display()),
            ));
        }
        if waited > QUIET_WAIT && !is_announced {
            notice::warn(&format!("waiting up to {} s for {holder}", limit.as_secs()));
            is_announced = true;
        }
        thread::sleep((waited / 8).clamp(LONGEST_PAUSE / 20, LONGEST_PAUSE));
    }
}
