//! Warnings from code that has no `Sink` at hand, such as a wait for a lock.

use std::sync::OnceLock;

static PRINTER: OnceLock<fn(&str)> = OnceLock::new();

/// The terminal layer calls this once, since only it prints.
pub fn print_with(printer: fn(&str)) {
    PRINTER.get_or_init(|| printer);
}

pub fn warn(text: &str) {
    if let Some(print) = PRINTER.get() {
        print(text);
    }
}
