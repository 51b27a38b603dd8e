//! Variables through which a shell can narrow a test run without changing its command.

use super::toolchain::FilterVariable;
use super::toolchains;
use crate::model::receipt::Definition;
use crate::sys::process::Variables;
use std::ffi::OsStr;

/// Those that narrow one of `runners`, and that the definition does not declare.
pub fn undeclared(runners: &[&str], definition: &Definition, variables: &Variables) -> Vec<String> {
    toolchains::all()
        .flat_map(|toolchain| toolchain.filter_variables())
        .filter(|filter| runners.contains(&filter.runner))
        .filter(|filter| !is_declared(filter, definition) && narrows(filter, variables))
        .map(|filter| filter.name.to_owned())
        .collect()
}

fn is_declared(filter: &FilterVariable, definition: &Definition) -> bool {
    definition
        .env
        .iter()
        .any(|entry| entry.split('=').next() == Some(filter.name))
}

fn narrows(filter: &FilterVariable, variables: &Variables) -> bool {
    let Some(value) = variables.get(OsStr::new(filter.name)) else {
        return false;
    };
    value
        .to_string_lossy()
        .split_whitespace()
        .map(|word| word.trim_start_matches(['"', '\'']))
        .any(|word| filter.options.iter().any(|option| word.starts_with(option)))
}
