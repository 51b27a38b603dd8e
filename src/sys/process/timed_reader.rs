//! Reads from a peer, with a time limit and with cancellation.

use super::cancellation::Cancellation;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

/// How often cancellation and the time limit are checked.
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 100_000_000,
};
/// The lowest file descriptor that is not a standard stream.
const FIRST_FREE_DESCRIPTOR: i32 = 3;

/// Gives up when the work is cancelled, or when the peer is silent for longer than `timeout`.
pub struct TimedReader {
    source: File,
    pub timeout: Duration,
    cancellation: Cancellation,
    on_timeout: Box<dyn Fn() + Send>,
}

impl TimedReader {
    pub fn new(
        source: impl Into<OwnedFd>,
        timeout: Duration,
        cancellation: &Cancellation,
        on_timeout: impl Fn() + Send + 'static,
    ) -> Self {
        Self {
            source: source.into().into(),
            timeout,
            cancellation: cancellation.clone(),
            on_timeout: Box::new(on_timeout),
        }
    }

    pub fn stdin(timeout: Duration, cancellation: &Cancellation) -> io::Result<Self> {
        let stdin = rustix::io::fcntl_dupfd_cloexec(io::stdin(), FIRST_FREE_DESCRIPTOR)?;
        Ok(Self::new(stdin, timeout, cancellation, || ()))
    }
}

impl Read for TimedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let since = Instant::now();
        while !self.cancellation.is_requested() {
            let mut sources = [PollFd::new(&self.source, PollFlags::IN)];
            if poll(&mut sources, Some(&POLL_INTERVAL)) == Ok(1) {
                return self.source.read(buffer);
            }
            if since.elapsed() > self.timeout {
                (self.on_timeout)();
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        Err(io::Error::other("interrupted"))
    }
}
