//! Words a detected command as a `[check.NAME]` table.

use crate::ecosystem::Detected;
use toml_edit::{Array, Value};

/// The keys that a check without inputs may get.
pub const KEYS: &[&str] = &[
    "run",
    "directory",
    "setup",
    "expect",
    "junit",
    "history",
    "env",
    "tools",
];

pub fn check_table(name: &str, found: &Detected) -> String {
    let mut text = format!("\n[check.{name}]\nrun = {}\n", Value::from(&found.run));
    if !found.directory.is_empty() {
        text += &format!("directory = {}\n", Value::from(&found.directory));
    }
    if let Some(setup) = &found.setup {
        // A check with inputs always runs in a checkout.
        let remark = if found.inputs.is_empty() {
            " # in fresh checkouts only"
        } else {
            ""
        };
        text += &format!("setup = {}{remark}\n", Value::from(setup));
    }
    if found.reports_tests {
        text += &list_line("expect", &["tests"]);
    }
    if let Some(glob) = found.junit {
        text += &format!("junit = {}\n", Value::from(glob));
    }
    if found.history.is_some() {
        text += "history = true\n";
    }
    text += &list_line("env", &found.env);
    text += &list_line("tools", &found.tools);
    if !found.inputs.is_empty() {
        text += "inputs = [\n";
        for pattern in &found.inputs {
            text += &format!("    {},\n", Value::from(pattern));
        }
        text += "]\n";
    }
    text
}

/// Empty if there are no values.
fn list_line(key: &str, values: &[&str]) -> String {
    if values.is_empty() {
        return String::new();
    }
    format!("{key} = {}\n", Array::from_iter(values.iter().copied()))
}
