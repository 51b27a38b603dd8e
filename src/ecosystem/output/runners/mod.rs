//! One parser for each runner's console output.

mod cargo;
mod go;
mod go_json;
mod jest;
mod mocha;
mod nextest;
mod node;
mod parser;
mod phrases;
mod progress;
mod pytest;
mod pytest_lines;
mod rspec;
mod tap;
mod unittest;
mod vitest;

pub(super) use parser::Parser;

/// The runners that report on stderr. The others report on stdout.
pub(super) const REPORT_ON_STDERR: &[&str] = &["jest", "nextest", "unittest"];

/// Where two parsers can claim the same unfinished run, the first one gets it.
pub(super) fn all() -> Vec<Box<dyn Parser>> {
    vec![
        Box::<nextest::Nextest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<pytest::Pytest>::default(),
        Box::<unittest::Unittest>::default(),
        Box::<go::Go>::default(),
        Box::<go_json::GoJson>::default(),
        Box::<node::Node>::default(),
        Box::<tap::Tap>::default(),
        Box::<jest::Jest>::default(),
        Box::<vitest::Vitest>::default(),
        Box::<mocha::Mocha>::default(),
        Box::<rspec::Rspec>::default(),
        Box::<progress::ProgressMarks>::default(),
    ]
}
