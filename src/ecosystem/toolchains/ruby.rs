//! Ruby, with Bundler, RSpec and RuboCop.

use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::toolchain::{FilterVariable, Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct Ruby;

impl Toolchain for Ruby {
    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["rspec"],
            Topic::Lint => &["rubocop"],
            Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &["RBENV_ROOT", "GEM_HOME", "GEM_PATH"]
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
