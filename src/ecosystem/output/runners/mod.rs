//! One parser for each runner's console output. A toolchain lists the readers of its own runners.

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
mod reader;
mod rspec;
mod tap;
mod unittest;
mod vitest;

pub(super) use parser::Parser;

pub use reader::Reader;

pub const NEXTEST: Reader = Reader::of::<nextest::Nextest>(nextest::NAME, 1).on_stderr();
pub const CARGO: Reader = Reader::of::<cargo::Cargo>(cargo::NAME, 2);
pub const PYTEST: Reader = Reader::of::<pytest::Pytest>(pytest::NAME, 3);
pub const UNITTEST: Reader = Reader::of::<unittest::Unittest>(unittest::NAME, 4).on_stderr();
pub const GO: Reader = Reader::of::<go::Go>(go::NAME, 5);
pub const GO_JSON: Reader = Reader::of::<go_json::GoJson>(go::NAME, 6);
pub const NODE: Reader = Reader::of::<node::Node>(node::NAME, 7);
pub const TAP: Reader = Reader::of::<tap::Tap>(tap::NAME, 8);
pub const JEST: Reader = Reader::of::<jest::Jest>(jest::NAME, 9).on_stderr();
pub const VITEST: Reader = Reader::of::<vitest::Vitest>(vitest::NAME, 10);
pub const MOCHA: Reader = Reader::of::<mocha::Mocha>(mocha::NAME, 11);
pub const RSPEC: Reader = Reader::of::<rspec::Rspec>(rspec::NAME, 12);
/// It names no runner, and takes only what no other parser has counted.
pub const PROGRESS_MARKS: Reader = Reader::of::<progress::ProgressMarks>("", u8::MAX);
