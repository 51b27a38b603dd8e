//! A command on another host, through the user's own `ssh`.

use super::PatientReader;
use super::cancellation::Cancellation;
use crate::sys::platform;
use std::io::{self, BufReader, BufWriter, Read};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub struct Ssh {
    child: Child,
    complaints: JoinHandle<Vec<u8>>,
}

impl Ssh {
    /// `ssh_command` is a shell command, as `GIT_SSH_COMMAND` is. `host` is `[user@]name` or `ssh://[user@]name[:port]`.
    pub fn connect(
        ssh_command: &str,
        host: &str,
        remote_command: &str,
        cancellation: &Cancellation,
    ) -> io::Result<(Self, BufWriter<ChildStdin>, BufReader<PatientReader>)> {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{ssh_command} \"$@\""), "ssh", "-T"]);
        // The user's own options come first, and ssh keeps the first value that it is given.
        command.args(["-oConnectTimeout=20", "-oServerAliveInterval=15"]);
        if !platform::attended() {
            command.arg("-oBatchMode=yes");
        }
        command
            .args(["--", host, remote_command])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let (Some(input), Some(output), Some(mut errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("ssh has no pipes"));
        };
        let complaints = std::thread::spawn(move || {
            let mut kept = Vec::new();
            let _ = errors.by_ref().take(16 << 10).read_to_end(&mut kept);
            let _ = io::copy(&mut errors, &mut io::sink());
            kept
        });
        Ok((
            Self { child, complaints },
            BufWriter::new(input),
            BufReader::new(PatientReader::new(output, None, cancellation)),
        ))
    }

    /// Ends the connection, whose pipes the caller has dropped. Gives ssh's exit code and what it said.
    pub fn close(mut self) -> (Option<i32>, String) {
        let wait_until = |done: &mut dyn FnMut() -> bool, patience: Duration| {
            let since = Instant::now();
            while !done() && since.elapsed() < patience {
                std::thread::sleep(Duration::from_millis(2));
            }
        };
        wait_until(
            &mut || !matches!(self.child.try_wait(), Ok(None)),
            Duration::from_secs(10),
        );
        let _ = self.child.kill();
        let code = self.child.wait().ok().and_then(|status| status.code());
        // A connection master that ssh leaves in the background can hold the pipe open for good.
        wait_until(
            &mut || self.complaints.is_finished(),
            Duration::from_millis(300),
        );
        let said = if self.complaints.is_finished() {
            self.complaints.join().unwrap_or_default()
        } else {
            Vec::new()
        };
        (
            code,
            String::from_utf8_lossy(&said)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        )
    }
}
