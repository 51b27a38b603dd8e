//! Ruby, with Bundler, RSpec and RuboCop.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{FilterVariable, Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct Ruby;

impl Toolchain for Ruby {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn manifests(&self) -> Names {
        &[detect::MANIFEST]
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["rspec"],
            Topic::Lint => &["rubocop"],
            Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "RBENV_ROOT",
            "GEM_HOME",
            "GEM_PATH",
            "RBENV_VERSION",
            "BUNDLE_USER_HOME",
            "BUNDLE_USER_CONFIG",
            "BUNDLE_MIRROR__ALL",
            "BUNDLE_SSL_CA_CERT",
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::RSPEC]
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[FilterVariable {
            runner: runners::RSPEC.runner,
            name: "SPEC_OPTS",
            options: &[
                "-e",
                "-E",
                "-t",
                "-P",
                "--example",
                "--tag",
                "--pattern",
                "--exclude",
                "--only",
            ],
        }]
    }

    fn lock_files(&self) -> Names {
        &["Gemfile.lock"]
    }

    /// RSpec's `it` and `xit` are found by Node's patterns, which apply to every source file.
    fn source_extensions(&self) -> Names {
        &["rb"]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &[".rspec"],
            Topic::Lint => &[".rubocop.yml"],
            Topic::Build | Topic::Types => &[],
        }
    }
}
