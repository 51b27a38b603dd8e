//! Tells the parts of a change apart: tests, dependencies, docs and code.

mod deleted_tests;
mod imports;
mod inline_tests;
mod line_kinds;
mod log_signs;
mod script_tests;
mod test_blocks;

pub use deleted_tests::lacks_only_tests;
pub use imports::{imports, without_imports};
pub use inline_tests::RustSource;
pub use line_kinds::{
    is_assertion, is_comment, is_line_of_test, may_choose_tests, may_depend_on_chance,
    may_leave_out_case, uses_randomness,
};
pub use log_signs::{
    lacks_package, names_build_error, shows_build_error, shows_failed_assertion, shows_outage,
};
pub use script_tests::failed_scripts;
pub use test_blocks::{TestBlock, definitions, last_word, lines_around_tests, tables, test_blocks};

use super::{dependencies, folders, partial_checkouts, scripts, sources, toolchains};
use crate::sys::git::ByteSlice;
use regex::Regex;
use std::sync::LazyLock;

/// Where projects in any language keep tests, and their fixtures and snapshots.
const USUAL_TEST_FILES: &[&str] = &[
    "test/",
    "tests/",
    "/spec/",
    "**/spec/fixtures/",
    "e2e/",
    "testdata/",
    "test-data/",
    "test_data/",
    "test-fixtures/",
    "/fixtures/",
    "*.snap",
    "*.golden",
];

/// What tests share. A library may also ship such a file for the tests of its users.
pub const TEST_HELPERS: &[&str] = &[
    "testutil/",
    "testutils/",
    "test-utils/",
    "testutil.*",
    "testutils.*",
    "test-utils.*",
    "testUtils.*",
    "testhelpers.*",
    "test-helpers.*",
    "setupTests.*",
];

/// The patterns for a check that has no `test_files`.
pub fn usual_test_files() -> Vec<String> {
    let of_toolchains = toolchains::names(|toolchain| toolchain.test_files());
    USUAL_TEST_FILES
        .iter()
        .chain(TEST_HELPERS)
        .copied()
        .chain(of_toolchains)
        .map(str::to_owned)
        .collect()
}

/// A manifest or a lock file.
pub fn declares_dependencies(path: &[u8]) -> bool {
    const OTHERS: &[&str] = &[
        "Cargo.toml",
        "go.mod",
        "go.work",
        "pom.xml",
        "*.gradle",
        "*.gradle.kts",
        "libs.versions.toml",
        "*.csproj",
        "Directory.Packages.props",
    ];
    let text = path.to_str_lossy();
    let name = folders::file_name(&text);
    partial_checkouts::is_install_file(path)
        || dependencies::lock_files().any(|it| it == name)
        || folders::has_name(name, OTHERS)
        || (folders::file_name(folders::parent(&text)) == "requirements" && name.ends_with(".txt"))
}

/// Docs, and the settings of git, editors and forges, none of which a test is expected to notice.
pub fn is_documentation(path: &[u8]) -> bool {
    static DOCUMENTATION: LazyLock<Regex> = LazyLock::new(|| {
        scripts::regex(
            r"(?i)^(?:docs?|\.github|\.gitlab|\.changeset|changelog\.d|newsfragments)/|(?:^|/)(?:readme|licen[sc]e|copying|changelog|changes|history|news|authors|contributors)(?-i:[-_][A-Z]+)?(?:\.txt)?$|\.(?:md|rst|adoc)$|(?:^|/)\.(?:gitignore|editorconfig|mailmap|receipts\.toml)$",
        )
    });
    // In these folders such a file is more likely to be read by the program.
    const OF_PROGRAM: [&[u8]; 5] = [b"src", b"lib", b"templates", b"prompts", b"views"];
    let is_among_sources =
        path.split_str("/").any(|name| OF_PROGRAM.contains(&name)) && !path.ends_with(b"README.md");
    DOCUMENTATION.is_match(&path.to_str_lossy()) && !is_among_sources && !sources::is_source(path)
}

/// Whether a file among the docs is one that a test may read, such as the description of an API.
pub fn is_data_among_docs(path: &str) -> bool {
    const DATA: &[&str] = &[
        "*.json", "*.yaml", "*.yml", "*.toml", "*.xml", "*.csv", "*.sql",
    ];
    !path.starts_with('.') && folders::has_name(folders::file_name(path), DATA)
}

/// Such a file may be data of the program. It belongs to the tests only if one of them names it.
pub fn may_be_fixture(path: &[u8]) -> bool {
    path.split_str("/").any(|name| name == b"fixtures") && !sources::is_source(path)
}

/// Whether a file that is neither a test nor a lock file can say which tests run.
pub fn may_hold_test_settings(path: &str) -> bool {
    let name = folders::file_name(path);
    let is_program =
        sources::is_source(path.as_bytes()) && !name.contains("config") && !name.ends_with(".sh");
    !is_program && dependencies::lock_files().all(|it| it != name)
}
