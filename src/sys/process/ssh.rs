//! A command on another host, through the user's own `ssh`.

use super::cancellation::Cancellation;
use super::ssh_client::SshClient;
use super::timed_reader::TimedReader;
use crate::model::error::OrLog;
use crate::model::text;
use parking_lot::Mutex;
use std::io::{self, BufReader, BufWriter, Read};
use std::process::{Child, ChildStderr, ChildStdin, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const MAX_STDERR_BYTES: u64 = 16 << 10;
/// How long ssh is given to exit, and then to close its standard error.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);
const STDERR_TIMEOUT: Duration = Duration::from_millis(300);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct Ssh {
    child: Arc<Mutex<Child>>,
    stderr: JoinHandle<Vec<u8>>,
}

impl Ssh {
    pub fn connect(
        client: &SshClient,
        host: &str,
        remote_command: &str,
        timeout: Duration,
        cancellation: &Cancellation,
    ) -> io::Result<(Self, BufWriter<ChildStdin>, BufReader<TimedReader>)> {
        let mut command = client.command_for(host)?;
        command
            .arg(remote_command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());

        let mut child = command.spawn()?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("ssh has no pipes"));
        };
        let stderr = thread::spawn(move || read_start(errors));
        let child = Arc::new(Mutex::new(child));
        // A write to a host that has frozen ends only when ssh does.
        let to_end = Arc::clone(&child);
        let end_ssh = move || {
            to_end.lock().kill().or_log("end ssh");
        };
        Ok((
            Self { child, stderr },
            BufWriter::new(input),
            BufReader::new(TimedReader::new(output, timeout, cancellation, end_ssh)),
        ))
    }

    /// Ends the connection, whose pipes the caller has dropped. Gives ssh's exit code and what it
    /// said.
    pub fn close(self) -> (Option<i32>, String) {
        wait_until(EXIT_TIMEOUT, || {
            !matches!(self.child.lock().try_wait(), Ok(None))
        });
        self.child.lock().kill().or_log("end ssh");
        let status = self.child.lock().wait().or_log("wait for ssh");

        // A connection master that ssh leaves in the background can hold the pipe open for good.
        wait_until(STDERR_TIMEOUT, || self.stderr.is_finished());
        let said = if self.stderr.is_finished() {
            self.stderr.join().expect("reading does not panic")
        } else {
            Vec::new()
        };
        let said = text::decode_output(&said);
        let words: Vec<&str> = said.split_whitespace().collect();
        (status.and_then(|status| status.code()), words.join(" "))
    }
}

/// The rest is read and thrown away, so that ssh never waits on a full pipe.
fn read_start(mut stderr: ChildStderr) -> Vec<u8> {
    let mut kept = Vec::new();
    stderr
        .by_ref()
        .take(MAX_STDERR_BYTES)
        .read_to_end(&mut kept)
        .or_log("read what ssh says");
    io::copy(&mut stderr, &mut io::sink()).or_log("read what ssh says");
    kept
}

fn wait_until(timeout: Duration, mut is_done: impl FnMut() -> bool) {
    let since = Instant::now();
    while !is_done() && since.elapsed() < timeout {
        thread::sleep(POLL_INTERVAL);
    }
}
