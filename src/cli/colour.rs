//! Decides whether the output has colours.

use crate::sys::git;
use anstream::ColorChoice;
use std::env;
use std::io::{self, IsTerminal};

pub fn choose_colour(asked: clap::ColorChoice) {
    let choice = match asked {
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
        clap::ColorChoice::Auto => automatic_colour(),
    };
    choice.write_global();
}

/// Follows `NO_COLOR`, then git's `color.ui` and its pager.
fn automatic_colour() -> ColorChoice {
    let no_colour = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let pager_takes_colour = env::var_os("GIT_PAGER_IN_USE").is_some() && !no_colour;
    let is_on_screen =
        pager_takes_colour || io::stdout().is_terminal() || io::stderr().is_terminal();

    if is_on_screen && git::colour_is_off() {
        ColorChoice::Never
    } else if pager_takes_colour {
        ColorChoice::Always
    } else {
        ColorChoice::Auto
    }
}
