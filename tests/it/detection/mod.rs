//! What `init` writes and says for a project's manifests. `tests/full/detection` runs the commands.

mod layout;
mod node;
mod other_toolchains;
mod per_package;
mod python;

use crate::support::{Place, World};
use serde_json::Value;

type Files<'a> = &'a [(&'a str, &'a str)];

struct Init {
    report: Value,
    policy: Value,
}

fn project(files: Files) -> Place {
    let place = World::new().repo("first");
    for (path, content) in files {
        place.write(path, content);
    }
    place
}

/// Puts programs on PATH that do nothing.
fn with_programs(place: &Place, programs: &[&str]) -> Place {
    let folder = place.home.join("bin");
    for program in programs {
        place.write_script(folder.join(program), "true");
    }
    let path = place.sh("printf %s \"$PATH\"").stdout;
    place.with_env("PATH", format!("{}:{path}", folder.display()))
}

fn init(files: Files) -> Init {
    init_in(&project(files))
}

fn init_in(place: &Place) -> Init {
    Init {
        report: place.receipt("init --json").ok().json(),
        policy: toml::from_str(&place.read(".receipts.toml")).unwrap(),
    }
}

impl Init {
    /// A key of `[check.test]`.
    fn key(&self, name: &str) -> &Value {
        &self.policy["check"]["test"][name]
    }

    #[track_caller]
    fn has(self, key: &str, value: &str) -> Self {
        assert_eq!(self.key(key), value, "{}", self.report);
        self
    }

    #[track_caller]
    fn mentions(self, key: &str, text: &str) -> Self {
        assert!(self.key(key).to_string().contains(text), "{}", self.policy);
        self
    }

    /// In a key of the report.
    #[track_caller]
    fn reports(self, key: &str, text: &str) -> Self {
        assert!(
            self.report[key].to_string().contains(text),
            "{}",
            self.report
        );
        self
    }

    /// Each check as its name and its folder, in the order of the file.
    #[track_caller]
    fn has_checks(self, expected: &[(&str, &str)]) -> Self {
        let mut checks = Vec::new();
        for check in self.report["checks"].as_array().unwrap() {
            let name = check["name"].as_str().unwrap();
            let directory = self.policy["check"][name]["directory"].as_str();
            checks.push((name, directory.unwrap_or_default()));
        }
        assert_eq!(checks, expected, "{}", self.report);
        self
    }
}
