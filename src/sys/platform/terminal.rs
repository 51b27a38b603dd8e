//! What the standard streams are connected to.

use std::fs::File;
use std::io::{self, IsTerminal};

/// Whether a person could answer a prompt.
pub fn attended() -> bool {
    io::stderr().is_terminal() && File::open("/dev/tty").is_ok()
}

/// Whether standard output and standard error lead to the same place.
pub fn outputs_coincide() -> bool {
    match (
        rustix::fs::fstat(io::stdout()),
        rustix::fs::fstat(io::stderr()),
    ) {
        (Ok(out), Ok(err)) => out.st_dev == err.st_dev && out.st_ino == err.st_ino,
        _ => false,
    }
}
