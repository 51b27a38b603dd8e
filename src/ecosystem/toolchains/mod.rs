//! One module for each toolchain, and the list of them.

mod c;
mod common;
mod dotnet;
mod go;
mod java;
mod just;
mod make;
mod node;
mod php;
mod python;
mod recipes;
mod ruby;
mod ruff;
mod rust;
mod shell;
mod swift;
mod unsupported;

use super::toolchain::{Names, Toolchain};

/// Commands are detected in this order, and `init` names the first one's check `test`.
const ALL: &[&dyn Toolchain] = &[
    &rust::Rust,
    &go::Go,
    &python::Python,
    &ruby::Ruby,
    &node::Node,
    &ruff::Ruff,
    &java::Java,
    &dotnet::Dotnet,
    &php::Php,
    &swift::Swift,
    &c::C,
    &just::Just,
    &make::Make,
    &shell::Shell,
    &common::Common,
    &unsupported::Unsupported,
];

pub fn all() -> impl Iterator<Item = &'static dyn Toolchain> {
    ALL.iter().copied()
}

/// One list from each toolchain, joined.
pub fn names(list: impl Fn(&dyn Toolchain) -> Names) -> impl Iterator<Item = &'static str> {
    all().flat_map(list).copied()
}
