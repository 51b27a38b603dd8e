//! Rust, with Cargo and nextest.

mod build_dir;
mod build_records;
mod detect;
mod outside_builds;
mod packages;
mod partial_checkout;
mod tree_packages;
mod unseparated;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::manifest;
use crate::ecosystem::output::{Meaning, Reader, Sign, runners};
use crate::ecosystem::package_graph::PackageGraph;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use crate::ecosystem::toolchain::{ChosenTests, FilterOptions, Names, StopRule, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::Tests;
use crate::sys::git::{BString, ByteSlice, Repo, TreeEntry};
use crate::sys::process::{Launch, Variables};
use detect::MANIFEST;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub struct Rust;

impl Toolchain for Rust {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn detect_packages(&self, project: &Project) -> Option<PackageGraph> {
        packages::graph(project)
    }

    fn manifests(&self) -> Names {
        &[MANIFEST]
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        if !project.has_file(MANIFEST) {
            return None;
        }
        let command = match topic {
            Topic::Build => "cargo build",
            Topic::Lint => "cargo clippy",
            Topic::Types => "cargo check",
            Topic::Tests => return None,
        };
        Some(command.to_owned())
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["nextest"],
            Topic::Lint => &["clippy"],
            Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "CARGO_HOME",
            "RUSTUP_HOME",
            "RUSTUP_TOOLCHAIN",
            "CARGO_HTTP_CAINFO",
        ]
    }

    fn build_dir_variables(&self) -> Names {
        build_dir::VARIABLES
    }

    fn private_build_dirs(&self, variables: &Variables, root: &Path, scratch: &Path) -> Variables {
        build_dir::private(variables, root, scratch)
    }

    fn placeholders(
        &self,
        repo: &Repo,
        files: &[TreeEntry],
    ) -> Result<Vec<(BString, &'static str)>> {
        partial_checkout::placeholders(repo, files)
    }

    fn build_units(&self, repo: &Repo, files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
        partial_checkout::build_units(repo, files)
    }

    /// Not the programs beside these folders, which a test could start without having their sources.
    fn shared_caches(&self) -> Names {
        &[
            "target/*/deps",
            "target/*/build",
            "target/*/.fingerprint",
            "target/*/incremental",
            "*/target/*/deps",
            "*/target/*/build",
            "*/target/*/.fingerprint",
            "*/target/*/incremental",
        ]
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[
            StopRule::CommandWithout {
                words: &["cargo", "test"],
                option: "--no-fail-fast",
                why: "cargo stops at the first target that fails; add --no-fail-fast",
            },
            StopRule::Line {
                pattern: r"tests? (?:was|were) not run due to",
                why: "nextest stops at a failure; add --no-fail-fast",
            },
            StopRule::Line {
                pattern: r"process didn't exit successfully: .*\(signal: ",
                why: "a test program crashed",
            },
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::NEXTEST, runners::CARGO]
    }

    fn says_tool_is_missing(&self, line: &str) -> bool {
        (line.starts_with("error: linker `") && line.ends_with("not found"))
            || line.starts_with("error: no such command: ")
            || line.starts_with("error: rustup could not choose a version")
            || (line.starts_with("error: toolchain '") && line.ends_with("is not installed"))
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn products(&self) -> Names {
        &["target/"]
    }

    fn lock_files(&self) -> Names {
        &["Cargo.lock"]
    }

    fn original_in_log(&self, log: &[u8], original: &Path) -> Option<String> {
        // Cargo prints `Compiling NAME VERSION (FOLDER)`.
        let below = format!("{}/", original.display());
        let itself = format!("{})", original.display());
        let builds_original = |line: &[u8]| {
            line.contains_str("Compiling")
                && (line.contains_str(&below) || line.contains_str(&itself))
        };
        if !log.lines().any(builds_original) {
            return None;
        }
        Some("Cargo built a crate from the original".to_owned())
    }

    fn test_files(&self) -> Names {
        &["tests.rs", "nextest.toml", "proptest-regressions/"]
    }

    fn source_extensions(&self) -> Names {
        &["rs"]
    }

    fn test_names_in(&self, source: &str) -> Vec<String> {
        static TEST: LazyLock<Regex> =
            LazyLock::new(|| scripts::regex(r"(?m)^\s*#\[(?:\w+::)?test\b[^{]*?\bfn (\w+)"));
        TEST.captures_iter(source)
            .map(|it| it[1].to_owned())
            .collect()
    }

    fn test_patterns(&self) -> Names {
        &[r"#\[(?:\w+::)?test\b"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"#\[ignore"]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["nextest.toml"],
            Topic::Lint => &["clippy.toml"],
            Topic::Build | Topic::Types => &[],
        }
    }

    fn signs(&self) -> &'static [Sign] {
        const SIGNS: &[Sign] = &[
            Sign::new(
                "no such command: ",
                r"error: no such command: .?(?:nextest|llvm-cov|tarpaulin)",
                Meaning::GaveUp(&["cargo"]),
            ),
            Sign::new(
                "to rerun pass",
                r"error: (?:doc)?test failed, to rerun pass",
                Meaning::GaveUp(&["cargo"]),
            ),
            Sign::new(
                "failed to run custom build",
                "error: failed to run custom build command",
                Meaning::GaveUp(&["cargo"]),
            ),
            Sign::new(
                "the failure threshold",
                "Coverage is below the failure threshold",
                Meaning::COVERAGE,
            ),
        ];
        SIGNS
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[FilterOptions {
            program: "cargo",
            options: &["--rerun"],
        }]
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        // A profile can leave tests out only through a default filter.
        const PROFILE: &str = "NEXTEST_PROFILE";
        let has_filter = |folder: &Path| {
            manifest::mentions(&folder.join(".config/nextest.toml"), &["default-filter"])
        };
        let narrows = tests.has_runner(runners::NEXTEST.runner)
            && run.has_undeclared(PROFILE)
            && run.check.folders_up().any(has_filter);
        if narrows {
            vec![PROFILE.to_owned()]
        } else {
            Vec::new()
        }
    }

    fn trusts_file_dates(&self, run: &CheckRun) -> bool {
        is_used(run)
    }

    fn avoid_doubtful_caches(&self, run: &CheckRun, launch: &mut Launch) {
        if is_used(run) {
            if let Some(kept) = run.kept_dates.get() {
                build_records::forget_until(run, launch, kept.last_arrival);
            }
            build_dir::keep_apart(run, launch);
            if !build_dir::is_kept_apart(launch) {
                outside_builds::forget_doubtful(run);
            }
        }
    }

    fn accept_builds(&self, run: &CheckRun, launch: &Launch) {
        if is_used(run) && !build_dir::is_kept_apart(launch) {
            outside_builds::accept_all(run);
        }
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        let outside = build_dir::config_text(
            &run.launch.variables,
            run.check.root.parent().unwrap_or(Path::new("/")),
        );
        let overrides_paths = |line: &str| {
            line.split('=')
                .next()
                .is_some_and(|key| key.trim() == "paths")
        };
        if outside.lines().any(overrides_paths) {
            return vec![
                "a Cargo config file outside the tree replaces crates through `paths`".to_owned(),
            ];
        }
        Vec::new()
    }

    fn run_only(&self, chosen: &ChosenTests, _launch: &mut Launch) -> Option<Vec<String>> {
        if !chosen.are_of(&runners::CARGO) && !chosen.are_of(&runners::NEXTEST) {
            return None;
        }
        let mut words = chosen.run.plain_call_of("cargo")?;
        if !words.iter().any(|word| word == "--") {
            words.push("--".to_owned());
        }
        // nextest puts the name of the binary first. With `--exact`, a filter of the check's own adds no test.
        let paths = chosen.parts(|name| name.rsplit(' ').next().unwrap_or(name));
        if !chosen.has_option(&["--exact"]) {
            words.push("--exact".to_owned());
        }
        words.extend(paths.into_iter().map(str::to_owned));
        Some(words)
    }

    fn failure_records(&self) -> Names {
        &["target/tmp"]
    }

    fn advertised_variables(&self) -> Names {
        &["RUST_BACKTRACE"]
    }
}

fn is_used(run: &CheckRun) -> bool {
    run.may_start("cargo") || run.is_below_any(&[MANIFEST])
}
