//! The test runners of all toolchains together.

use super::output::{OutputScanner, Reader};
use super::toolchains;

/// Reads the console output of every runner that is known.
pub fn output_scanner() -> OutputScanner {
    let readers: Vec<&Reader> = toolchains::all()
        .flat_map(|toolchain| toolchain.readers())
        .collect();
    OutputScanner::new(readers)
}

/// Whether the tests of the runner with this name are compiled.
pub fn is_compiled(runner: &str) -> bool {
    toolchains::all()
        .filter(|toolchain| toolchain.is_compiled())
        .flat_map(|toolchain| toolchain.readers())
        .any(|reader| reader.runner == runner)
}
