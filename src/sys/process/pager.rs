//! Shows long text as git does.

use super::cancellation::Cancellation;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// Fails only if the pager could not be run, in which case nothing was shown.
pub fn page(pager: &str, text: &[u8]) -> io::Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", pager]).stdin(Stdio::piped());
    for (name, default) in [("LESS", "FRX"), ("LV", "-c")]
        .into_iter()
        .filter(|(name, _)| std::env::var_os(name).is_none())
    {
        command.env(name, default);
    }
    // Ctrl-C is for the pager, which must not be left alone with the terminal.
    Cancellation::new().catch_signals();
    let mut child = command.spawn()?;
    let _ = child.stdin.take().map(|mut input| input.write_all(text));
    if child.wait()?.code() == Some(127) {
        Err(io::ErrorKind::NotFound.into())
    } else {
        Ok(())
    }
}
