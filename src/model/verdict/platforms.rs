//! The platforms that a check is for, each of which needs a pass of its own.

use crate::model::receipt::Environment;
use crate::model::text;
use std::fmt;

const SYSTEMS: &[&str] = &["linux", "macos", "freebsd", "netbsd", "openbsd", "illumos"];
const PROCESSORS: &[&str] = &[
    "x86_64",
    "aarch64",
    "x86",
    "arm",
    "riscv64",
    "powerpc64",
    "s390x",
    "loongarch64",
];

/// What other tools call them.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("darwin", "macos"),
    ("mac", "macos"),
    ("osx", "macos"),
    ("ubuntu", "linux"),
    ("amd64", "x86_64"),
    ("x64", "x86_64"),
    ("arm64", "aarch64"),
];

/// An operating system, on one kind of processor or on any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Platform {
    os: &'static str,
    arch: Option<&'static str>,
}

impl Platform {
    /// Reads `linux` or `macos-aarch64`.
    pub fn parse(name: &str) -> Result<Self, String> {
        let (os, arch) = match name.split_once('-') {
            Some((os, arch)) => (os, Some(arch)),
            None => (name, None),
        };
        Ok(Self {
            os: known_name(os, SYSTEMS)?,
            arch: arch.map(|arch| known_name(arch, PROCESSORS)).transpose()?,
        })
    }

    pub fn includes(&self, machine: &Environment) -> bool {
        self.os == machine.os && self.arch.is_none_or(|arch| arch == machine.arch)
    }

    pub fn list(platforms: &[Self]) -> String {
        text::list(&Vec::from_iter(platforms.iter().map(Self::to_string)))
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.arch {
            Some(arch) => write!(f, "{}-{arch}", self.os),
            None => f.write_str(self.os),
        }
    }
}

/// A name that no machine reports would ask for a pass that can never come.
fn known_name(word: &str, known: &[&'static str]) -> Result<&'static str, String> {
    if let Some(name) = known.iter().find(|name| **name == word) {
        return Ok(name);
    }
    let word_in_lower_case = word.to_lowercase();
    let other_name = OTHER_NAMES
        .iter()
        .find(|(other, _)| *other == word_in_lower_case);
    let meant = other_name.map_or(word_in_lower_case.as_str(), |(_, name)| name);
    Err(if known.contains(&meant) {
        format!("in a platform, `{word}` is written `{meant}`")
    } else {
        format!("`{word}` is not one of {}", known.join(", "))
    })
}
