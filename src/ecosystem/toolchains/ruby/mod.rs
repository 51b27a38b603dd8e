//! Ruby, with Bundler, RSpec and RuboCop.

mod detect;
mod early_exit;
mod selection;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::listing;
use crate::ecosystem::output::{Meaning, Reader, Sign, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{
    ChosenTests, FilterOptions, FilterVariable, Names, ReportHint, StopRule, Toolchain,
};
use crate::ecosystem::topic::Topic;
use crate::model::receipt::Tests;
use crate::sys::process::Launch;
use std::path::Path;

pub struct Ruby;

impl Toolchain for Ruby {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn install_files(&self) -> Names {
        &["Gemfile*", "*.gemspec"]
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

    fn stop_rules(&self) -> &'static [StopRule] {
        &[StopRule::Command {
            words: &["rake"],
            why: "rake stops at a task that fails; have the check start the test runner itself",
        }]
    }

    fn other_test_settings(&self) -> Names {
        &["spec_helper.rb", "rails_helper.rb"]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::RSPEC, runners::MINITEST, runners::TEST_UNIT]
    }

    fn lock_files(&self) -> Names {
        &["Gemfile.lock"]
    }

    /// RSpec's `it` and `xit` are found by Node's patterns, which apply to every source file.
    fn test_files(&self) -> Names {
        &[
            "*_spec.rb",
            "**/spec/**/*.rb",
            "*_test.rb",
            "/features/",
            ".rspec",
        ]
    }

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

    fn signs(&self) -> &'static [Sign] {
        const SIGNS: &[Sign] = &[
            early_exit::SIGN,
            Sign::new(
                "rake aborted!",
                "rake aborted!$",
                Meaning::GaveUp(&["rake"]),
            ),
            Sign::new(
                "SimpleCov failed",
                "SimpleCov failed with exit",
                Meaning::COVERAGE,
            ),
        ];
        SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[
            ReportHint::new("rspec", "add `--format progress` to rspec"),
            ReportHint::new(
                "cucumber",
                "add `--format junit --out results` to cucumber, and `junit = \"results/*.xml\"` to the check",
            ),
        ];
        HINTS
    }

    fn headerless_runners(&self) -> Names {
        &[runners::RSPEC.runner]
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        selection::VARIABLES
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        selection::OPTIONS
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        selection::by_settings(run, tests)
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        const GEMFILE: &str = "BUNDLE_GEMFILE";
        let gemfile = run.check.directory.join(&*run.launch.variable(GEMFILE));
        let is_outside =
            listing::real_path(&gemfile).is_some_and(|it| !it.starts_with(run.check.root));
        if run.has_undeclared(GEMFILE) && is_outside {
            return vec![format!("{GEMFILE} names a Gemfile outside the tree")];
        }
        Vec::new()
    }

    fn request_reports(&self, run: &CheckRun, launch: &mut Launch, folder: &Path) {
        early_exit::watch(run, launch, folder);
    }

    fn run_only(&self, chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
        if !chosen.are_of(&runners::RSPEC) {
            return None;
        }
        for name in chosen.names {
            launch.add_options(
                early_exit::OPTIONS_VARIABLE,
                &shell_words::join(["--example-matches", &format!("{}$", regex::escape(name))]),
            );
        }
        Some(chosen.run.definition.command.clone())
    }
}
