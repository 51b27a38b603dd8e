//! Runs one command in a process group of its own, and passes on its output as it comes.

use super::finished::{ChildStatus, Finished, StopCause};
use super::launch::{Launch, Streams};
use crate::model::error::OrLog;
use crate::model::receipt::Ending;
use crate::model::text;
use crate::sys::platform;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Between asking a command to stop and killing it.
const GRACE: Duration = Duration::from_secs(2);
/// How long a background child may hold the output open after the command has ended.
const LINGER: Duration = Duration::from_millis(200);
/// More than a pipe holds, so that nothing that the command itself wrote is lost.
const BACKLOG: usize = 2 << 20;

/// `output` gets each chunk with its stream: 0, or 1 for a separate standard error.
pub fn supervise(
    argv: &[String],
    launch: &Launch,
    output: &mut dyn FnMut(usize, &[u8]),
) -> Finished {
    supervise_until_stop(argv, launch, &AtomicBool::new(false), output)
}

/// The same, and sets `is_stopping` before the command is told to stop.
pub fn supervise_until_stop(
    argv: &[String],
    launch: &Launch,
    is_stopping: &AtomicBool,
    output: &mut dyn FnMut(usize, &[u8]),
) -> Finished {
    if launch.cancellation.is_requested() {
        return Finished {
            status: ChildStatus::NotTried,
            stopped_by: Some(StopCause::Cancellation),
        };
    }
    let argv = [&launch.wrapper[..], argv].concat();
    let program = argv.first().map_or("", String::as_str);
    let watched = spawn(&argv, launch)
        .and_then(|(child, sources)| watch(child, sources, launch, is_stopping, output));
    watched.unwrap_or_else(|cause| {
        let why = match cause.kind() {
            io::ErrorKind::NotFound if !launch.directory.is_dir() => {
                "the check's directory does not exist".to_owned()
            }
            io::ErrorKind::NotFound => format!("`{program}` was not found"),
            _ => format!("`{program}` could not be started: {cause}"),
        };
        Finished {
            status: ChildStatus::FailedToStart(why),
            stopped_by: None,
        }
    })
}

impl Launch {
    /// Runs a quick helper, and gives the start of what it printed.
    pub fn ask(&self, argv: &[String]) -> (Finished, String) {
        self.ask_for_up_to(64 << 10, argv)
    }

    pub fn ask_for_up_to(&self, bytes: usize, argv: &[String]) -> (Finished, String) {
        let quick = Self {
            streams: Streams::Merged,
            inherit_stdin: false,
            timeout: Some(Duration::from_secs(30)),
            end_stragglers: true,
            ..self.clone()
        };
        let mut output = Vec::new();
        let ending = supervise(argv, &quick, &mut |_, chunk| {
            output.extend(chunk.iter().take(bytes.saturating_sub(output.len())))
        });
        (ending, text::decode(&output).into_owned())
    }
}

fn spawn(argv: &[String], launch: &Launch) -> io::Result<(Child, Vec<File>)> {
    let pipe = || io::pipe().map(|(reader, writer)| (OwnedFd::from(reader), OwnedFd::from(writer)));
    let (reader, stdout) = if launch.streams == Streams::Terminal {
        terminal().or_else(|_| pipe())?
    } else {
        pipe()?
    };
    let mut sources = vec![File::from(reader)];
    let stderr = if launch.streams == Streams::Separate {
        let (reader, writer) = pipe()?;
        sources.push(reader.into());
        writer
    } else {
        stdout.try_clone()?
    };
    let (program, arguments) = argv.split_first().ok_or(io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(&launch.directory)
        .env_clear()
        .envs(&launch.variables);
    command
        .stdin(if launch.inherit_stdin {
            Stdio::inherit()
        } else {
            Stdio::null()
        })
        .stdout(stdout)
        .stderr(stderr);
    platform::detach(&mut command);
    Ok((command.spawn()?, sources))
}

/// A pseudo-terminal of the same size as ours, which passes bytes on unchanged.
fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    use rustix::fs::{Mode, OFlags};
    use rustix::{pty, termios};
    let ours = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let theirs = rustix::fs::open(
        pty::ptsname(&ours, Vec::new())?,
        OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let mut settings = termios::tcgetattr(&theirs)?;
    settings.output_modes.remove(termios::OutputModes::OPOST);
    termios::tcsetattr(&theirs, termios::OptionalActions::Now, &settings)?;
    if let Ok(size) = termios::tcgetwinsize(io::stdout()) {
        termios::tcsetwinsize(&theirs, size)?;
    }
    Ok((ours, theirs))
}

fn watch(
    mut child: Child,
    sources: Vec<File>,
    launch: &Launch,
    is_stopping: &AtomicBool,
    output: &mut dyn FnMut(usize, &[u8]),
) -> io::Result<Finished> {
    let group = Pid::from_child(&child);
    let guard = platform::OrphanGuard::for_group(child.id());
    let (exit_notice, exit_sender) = io::pipe()?;
    let (running, exited) = mpsc::channel::<()>();
    let stopped_by = std::thread::scope(|scope| {
        // The child is not reaped yet, so its group's id cannot be given to anyone else.
        scope.spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(group), options))
                .or_log("wait for the command");
            drop((exit_sender, running));
        });
        // On a thread of its own, since passing the output on can block for good.
        let watchdog = scope.spawn(move || stop_when_due(group, launch, is_stopping, &exited));
        pass_on(sources, OwnedFd::from(exit_notice).into(), output);
        watchdog.join().unwrap_or_default()
    });
    drop(guard);
    let exit = child.wait()?;
    let status = match exit.code() {
        Some(code) => ChildStatus::Exited(code),
        None => ChildStatus::Signalled(exit.signal().unwrap_or_default()),
    };
    let finished = Finished { status, stopped_by };

    // A command that ends normally may have meant to leave a server running.
    if launch.end_stragglers || !matches!(finished.ending(), Ending::Exited(..=128)) {
        signal_group(group, Signal::KILL);
    }
    Ok(finished)
}

/// Returns when the command has exited, saying why it was made to, if it was.
fn stop_when_due(
    group: Pid,
    launch: &Launch,
    is_stopping: &AtomicBool,
    exited: &mpsc::Receiver<()>,
) -> Option<StopCause> {
    let started = Instant::now();
    let outlasts =
        |wait: Duration| exited.recv_timeout(wait) == Err(mpsc::RecvTimeoutError::Timeout);
    while outlasts(Duration::from_millis(25)) {
        let cause = if launch.cancellation.is_requested() {
            StopCause::Cancellation
        } else if launch
            .timeout
            .is_some_and(|limit| started.elapsed() > limit)
        {
            StopCause::Timeout
        } else {
            continue;
        };
        is_stopping.store(true, Ordering::SeqCst);
        let received = launch
            .cancellation
            .signal()
            .and_then(Signal::from_named_raw);
        signal_group(group, received.unwrap_or(Signal::TERM));
        if outlasts(GRACE) {
            signal_group(group, Signal::KILL);
        }
        return Some(cause);
    }
    None
}

fn signal_group(group: Pid, signal: Signal) {
    match kill_process_group(group, signal) {
        // The whole group has ended already.
        Ok(()) | Err(rustix::io::Errno::SRCH) => {}
        Err(cause) => log::debug!("could not signal the command's process group: {cause}"),
    }
}

/// Until the sources close, or until shortly after `exit_notice` does.
fn pass_on(sources: Vec<File>, exit_notice: File, output: &mut dyn FnMut(usize, &[u8])) {
    const EXIT: usize = usize::MAX;
    let mut open: Vec<(usize, File)> = sources
        .into_iter()
        .enumerate()
        .chain([(EXIT, exit_notice)])
        .collect();
    let mut exited: Option<Instant> = None;
    let mut read_since_exit = 0;
    let mut buffer = vec![0; 1 << 16];
    while !open.is_empty() {
        let overdue = exited.is_some_and(|at| at.elapsed() > LINGER);
        let ready = wait_for_input(&open, if overdue { 0 } else { 50 });
        if overdue && (ready.is_empty() || read_since_exit > BACKLOG) {
            break;
        }
        for position in ready.into_iter().rev() {
            let (stream, source) = &mut open[position];
            match source.read(&mut buffer) {
                Ok(length @ 1..) => {
                    output(*stream, &buffer[..length]);
                    if exited.is_some() {
                        read_since_exit += length;
                    }
                }
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                _ => {
                    let (closed, _) = open.remove(position);
                    if closed == EXIT {
                        exited = Some(Instant::now());
                    }
                }
            }
        }
    }
}

/// The positions of the sources that can be read without waiting.
fn wait_for_input(open: &[(usize, File)], millis: i64) -> Vec<usize> {
    let mut polled: Vec<PollFd> = open
        .iter()
        .map(|(_, source)| PollFd::new(source, PollFlags::IN))
        .collect();
    let patience = Timespec {
        tv_sec: 0,
        tv_nsec: millis * 1_000_000,
    };
    rustix::event::poll(&mut polled, Some(&patience)).or_log("wait for output");
    (0..polled.len())
        .filter(|position| !polled[*position].revents().is_empty())
        .collect()
}
