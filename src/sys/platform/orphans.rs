//! Ends a command when git-receipt is killed. Linux does that by itself, for a child of `detach`.

use crate::model::error::OrLog;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The shell reads a line if the guard is dropped, and the end of its input if this process dies.
const WATCH: &str = r#"read -r _ || kill -s KILL -- "-$1""#;

/// While it lives, the death of this process ends a process group.
pub struct OrphanGuard(Child);

impl OrphanGuard {
    /// Nothing on Linux, which needs none.
    pub fn for_group(group: u32) -> Option<Self> {
        if cfg!(target_os = "linux") {
            return None;
        }
        Self::start(group)
    }

    fn start(group: u32) -> Option<Self> {
        Command::new("/bin/sh")
            .args(["-c", WATCH, "sh", &group.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Whoever kills our own group must not kill the shell too.
            .process_group(0)
            .spawn()
            .or_log("start a watcher for the command")
            .map(Self)
    }
}

impl Drop for OrphanGuard {
    fn drop(&mut self) {
        if let Some(mut input) = self.0.stdin.take() {
            input.write_all(b"\n").or_log("release the watcher");
        }
        self.0.wait().or_log("wait for the watcher");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::process::ExitStatusExt;

    #[test]
    fn the_group_is_killed_only_if_the_guard_goes_without_a_word() {
        for dies in [true, false] {
            let mut command = Command::new("cat")
                .stdin(Stdio::piped())
                .process_group(0)
                .spawn()
                .unwrap();
            let mut guard = OrphanGuard::start(command.id()).unwrap();
            if dies {
                // This is all that the shell sees of our death.
                guard.0.stdin = None;
            }
            drop(guard);
            let signal = command.wait().unwrap().signal();
            assert_eq!(signal, dies.then_some(libc::SIGKILL));
        }
    }
}
