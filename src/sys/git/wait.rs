//! Waits for the `git` program, for a limited time and not in silence.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::sys::lock::QUIET_WAIT;
use crate::sys::{notice, platform};
use std::process::{Child, Output};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Far more than git needs for the largest repositories. It is for a filter, a hook or a disk that hangs.
const LOCAL_LIMIT: Duration = Duration::from_secs(3600);
const QUIET_LOCAL_WAIT: Duration = Duration::from_secs(30);

pub(super) enum WaitFor {
    /// A command that works on this machine, such as `status`.
    Local {
        verb: String,
    },
    Remote {
        limit: Duration,
    },
}

impl WaitFor {
    /// What `child` wrote to the pipes that it still has. It is ended if it takes too long.
    pub fn output_of(&self, child: Child) -> Result<Output> {
        let (what, quiet, limit) = match self {
            Self::Local { verb } => (format!("git {verb}"), QUIET_LOCAL_WAIT, LOCAL_LIMIT),
            Self::Remote { limit } => ("the remote".to_owned(), 2 * QUIET_WAIT, *limit),
        };
        if let Some(output) = output_within(child, &what, quiet, limit)? {
            return Ok(output);
        }

        let gave_up = format!("gave up after {} s of waiting for {what}", limit.as_secs());
        let error = match self {
            Self::Local { .. } => Error::new(
                ErrorCode::GitFailed,
                gave_up,
                "see whether a filter, a hook or the disk of this repository hangs",
            ),
            Self::Remote { .. } => Error::new(
                ErrorCode::SyncFailed,
                format!("{gave_up} (git config receipt.networkTimeout)"),
                "try again, or raise that limit",
            ),
        };
        Err(error.of_kind(FailureKind::TimedOut))
    }
}

/// Nothing if `child` had to be ended. After `quiet`, the user is told that it waits for `what`.
fn output_within(
    child: Child,
    what: &str,
    quiet: Duration,
    limit: Duration,
) -> Result<Option<Output>> {
    let id = child.id();
    let (sender, ended) = mpsc::channel();
    // It is not joined: an ssh or a filter that git has started can keep the pipes open.
    thread::spawn(move || sender.send(child.wait_with_output()));

    let quiet = quiet.min(limit);
    let output = ended.recv_timeout(quiet).or_else(|_| {
        if limit > quiet {
            notice::warn(&format!("waiting up to {} s for {what}", limit.as_secs()));
        }
        ended.recv_timeout(limit - quiet)
    });
    match output {
        Ok(output) => output.during("wait for git").map(Some),
        Err(_) => {
            platform::terminate(id);
            Ok(None)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;
    use std::process::{Command, Stdio};

    #[test]
    fn a_git_that_hangs_is_ended_so_that_its_reader_goes_on() {
        // It waits for an input that never comes.
        let mut child = Command::new("git")
            .args(["hash-object", "--stdin"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (_stdin, mut stdout) = (child.stdin.take(), child.stdout.take().unwrap());
        let limit = Duration::from_millis(50);
        assert!(output_within(child, "git", limit, limit).unwrap().is_none());
        assert_eq!(stdout.read_to_end(&mut Vec::new()).unwrap(), 0);
    }
}
