//! Sessions, signals and the parents of processes.

use crate::model::error::OrLog;
use crate::model::text;
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, mem, ptr};

/// Gives the child a session of its own: one process group to end, and no terminal to prompt on.
pub fn detach(command: &mut Command) {
    let in_child = || {
        // Whoever kills our own group would otherwise leave the child running.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        rustix::process::setsid()?;
        Ok(())
    };
    // SAFETY: both system calls are async-signal-safe and touch no memory.
    unsafe { command.pre_exec(in_child) };
}

/// The arguments and the parent of process `pid`.
pub fn process_info(pid: u32) -> Option<(Vec<String>, u32)> {
    if cfg!(target_os = "linux") {
        info_from_proc(pid)
    } else {
        info_from_ps(pid)
    }
}

fn info_from_proc(pid: u32) -> Option<(Vec<String>, u32)> {
    let arguments =
        fs::read(format!("/proc/{pid}/cmdline")).or_log("read a process's arguments")?;
    let status =
        fs::read_to_string(format!("/proc/{pid}/status")).or_log("read a process's status")?;

    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    let arguments = text::decode_output(&arguments);
    let arguments = arguments.split('\0').map(str::to_owned).collect();
    Some((arguments, parent.trim().parse().ok()?))
}

fn info_from_ps(pid: u32) -> Option<(Vec<String>, u32)> {
    let output = Command::new("ps")
        .args(["-o", "ppid=,args=", "-p", &pid.to_string()])
        .output()
        .or_log("run ps")?;

    let listing = text::decode_output(&output.stdout);
    let mut words = listing.split_whitespace();
    let parent = words.next()?.parse().ok()?;
    Some((words.map(str::to_owned).collect(), parent))
}

/// Whether this process was started with `signal` ignored.
pub fn ignores(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid sigaction, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

/// Asks a child of ours to end.
pub fn terminate(id: u32) {
    if let Some(child) = Pid::from_raw(id as i32) {
        kill_process(child, Signal::TERM).or_log("end a child process");
    }
}
