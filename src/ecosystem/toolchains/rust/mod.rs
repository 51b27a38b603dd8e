//! Rust, with Cargo and nextest.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::manifest;
use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::sys::git::ByteSlice;
use crate::sys::process::Variables;
use detect::MANIFEST;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub struct Rust;

impl Toolchain for Rust {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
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
        &[
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
        ]
    }

    fn private_build_dirs(&self, variables: &Variables, root: &Path, scratch: &Path) -> Variables {
        let config = config_text(variables, root);
        let mut overrides = Variables::new();
        if config.contains("target-dir") {
            overrides.insert("CARGO_TARGET_DIR".into(), scratch.join("build").into());
        }
        if config.contains("build-dir") {
            overrides.insert("CARGO_BUILD_BUILD_DIR".into(), scratch.join("build").into());
        }
        overrides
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

    fn source_extensions(&self) -> Names {
        &["rs"]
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
}

/// Every config file that Cargo reads when it runs in `root`, joined.
fn config_text(variables: &Variables, root: &Path) -> String {
    let in_ancestors = root.ancestors().map(|folder| folder.join(".cargo"));
    let mut text = String::new();
    for folder in cargo_home(variables).into_iter().chain(in_ancestors) {
        for name in ["config.toml", "config"] {
            text.extend(manifest::read(&folder.join(name)));
        }
    }
    text
}

fn cargo_home(variables: &Variables) -> Option<PathBuf> {
    if let Some(folder) = variables.get(OsStr::new("CARGO_HOME")) {
        return Some(folder.into());
    }
    Some(Path::new(variables.get(OsStr::new("HOME"))?).join(".cargo"))
}
