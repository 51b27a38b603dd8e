//! One parser for each runner's console output. A toolchain lists the readers of its own runners.

mod bats;
mod bun;
mod cargo;
mod ctest;
mod dotnet;
mod go;
mod go_json;
mod gotestsum;
mod gotestsum_summary;
mod gradle;
mod jest;
mod maven;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod parser;
mod pest;
mod phpunit;
mod phrases;
mod progress;
mod prove;
mod pytest;
mod pytest_lines;
mod reader;
mod rspec;
mod tap;
mod test_unit;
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
pub const GOTESTSUM: Reader = Reader::of::<gotestsum::Gotestsum>(go::NAME, 13);
pub const BUN: Reader = Reader::of::<bun::Bun>(bun::NAME, 14).on_stderr();
pub const BATS: Reader = Reader::of::<bats::Bats>(bats::NAME, 15);
pub const PROVE: Reader = Reader::of::<prove::Prove>(prove::NAME, 16);
pub const CTEST: Reader = Reader::of::<ctest::Ctest>(ctest::NAME, 17);
pub const MAVEN: Reader = Reader::of::<maven::Maven>(maven::NAME, 18);
pub const GRADLE: Reader = Reader::of::<gradle::Gradle>(gradle::NAME, 19);
pub const DOTNET: Reader = Reader::of::<dotnet::Dotnet>(dotnet::NAME, 20);
pub const PHPUNIT: Reader = Reader::of::<phpunit::Phpunit>(phpunit::NAME, 21);
pub const PEST: Reader = Reader::of::<pest::Pest>(pest::NAME, 22);
pub const MINITEST: Reader = Reader::of::<minitest::Minitest>(minitest::NAME, 23);
pub const TEST_UNIT: Reader = Reader::of::<test_unit::TestUnit>(test_unit::NAME, 24);
/// It names no runner, and takes only what no other parser has counted.
pub const PROGRESS_MARKS: Reader = Reader::of::<progress::ProgressMarks>("", u8::MAX);
