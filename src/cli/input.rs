//! Reads what is piped to a command.

use crate::model::error::{During, Result};
use std::io::{self, IsTerminal, Read};

/// Empty on a terminal, where reading would wait for good.
pub fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin()
            .read_to_end(&mut input)
            .during("read the hook's input")?;
    }
    Ok(input)
}
