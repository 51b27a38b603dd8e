//! Reads from a peer without waiting for good.

use super::cancellation::Cancellation;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

/// Gives up when the work is cancelled, or when the peer is silent for longer than `patience`.
pub struct PatientReader {
    source: File,
    patience: Option<Duration>,
    cancellation: Cancellation,
}

impl PatientReader {
    pub fn new(
        source: impl Into<OwnedFd>,
        patience: Option<Duration>,
        cancellation: &Cancellation,
    ) -> Self {
        Self {
            source: source.into().into(),
            patience,
            cancellation: cancellation.clone(),
        }
    }

    pub fn stdin(patience: Duration, cancellation: &Cancellation) -> io::Result<Self> {
        Ok(Self::new(
            rustix::io::fcntl_dupfd_cloexec(io::stdin(), 3)?,
            Some(patience),
            cancellation,
        ))
    }
}

impl Read for PatientReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let since = Instant::now();
        while !self.cancellation.is_requested() {
            if poll(
                &mut [PollFd::new(&self.source, PollFlags::IN)],
                Some(&Timespec {
                    tv_sec: 0,
                    tv_nsec: 100_000_000,
                }),
            ) == Ok(1)
            {
                return self.source.read(buffer);
            }
            if self
                .patience
                .is_some_and(|patience| since.elapsed() > patience)
            {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
        Err(io::Error::other("interrupted"))
    }
}
