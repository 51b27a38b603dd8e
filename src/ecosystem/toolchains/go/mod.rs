//! Go.

mod detect;
mod packages;
mod settings;
mod single_tests;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::package_graph::PackageGraph;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use crate::ecosystem::toolchain::{
    ChosenTests, FilterVariable, Names, ReportHint, StopRule, Toolchain,
};
use crate::ecosystem::topic::Topic;
use crate::model::receipt::{Definition, Tests, command_line};
use crate::sys::process::Launch;
use detect::{DOWNLOAD, DOWNLOAD_MODULE, MANIFEST};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub struct Go;

impl Toolchain for Go {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn detect_packages(&self, project: &Project) -> Option<PackageGraph> {
        project.is_root().then(|| packages::graph(project))?
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        if !project.has_file(MANIFEST) {
            return None;
        }
        let command = match topic {
            Topic::Lint => "go vet ./...",
            Topic::Build | Topic::Types => "go build -o /dev/null ./...",
            Topic::Tests => return None,
        };
        Some(command.to_owned())
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["vet"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "GOROOT",
            "GOPATH",
            "GOCACHE",
            "GOMODCACHE",
            "GOTOOLCHAIN",
            "GOPROXY",
            "GOPRIVATE",
            "GONOPROXY",
            "GONOSUMDB",
            "GOSUMDB",
            "GOINSECURE",
        ]
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[
            StopRule::Line {
                pattern: r"(?m)^(?:panic|fatal error): ",
                why: "a panic ended the tests of a package",
            },
            StopRule::Line {
                pattern: r"(?m)^go: (?:updates to|errors parsing|cannot find main|go\.\w+ requires|.*missing go\.sum)",
                why: "go could not load a module",
            },
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::GO, runners::GO_JSON, runners::GOTESTSUM]
    }

    fn is_compiled(&self) -> bool {
        true
    }

    fn lock_files(&self) -> Names {
        &["go.sum"]
    }

    fn test_files(&self) -> Names {
        &["*_test.go"]
    }

    fn source_extensions(&self) -> Names {
        &["go"]
    }

    fn names_items_by_folder(&self) -> bool {
        true
    }

    fn test_names_in(&self, source: &str) -> Vec<String> {
        static TEST: LazyLock<Regex> =
            LazyLock::new(|| scripts::regex(r"(?m)^func (Test\w*)\(\w+ \*testing\.T\)"));
        TEST.captures_iter(source)
            .map(|it| it[1].to_owned())
            .collect()
    }

    fn test_patterns(&self) -> Names {
        &[r"func Test"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\bt\.[sS]kip\w*\("]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &[".golangci."],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[settings::FLAGS]
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[
            ReportHint::new("go test", "add `-v -count=1` to go test"),
            ReportHint::new(
                "gotestsum",
                "add `--junitfile \"$RECEIPT_JUNIT\"` to gotestsum",
            ),
            ReportHint::new(
                "ginkgo",
                "add `--junit-report=\"$RECEIPT_JUNIT\"` to ginkgo",
            ),
        ];
        HINTS
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        if !tests.has_runner(runners::GO.runner) {
            return Vec::new();
        }
        Vec::from_iter(settings::saved_filter(run))
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        let mut found = settings::foreign_modules(run);
        let flags = run.launch.variable(settings::FLAGS.name);
        if run.has_undeclared(settings::FLAGS.name)
            && (flags.contains("-overlay") || flags.contains("-modfile"))
        {
            found.push("GOFLAGS puts other files in the place of the tree's".to_owned());
        }
        found
    }

    fn request_reports(&self, run: &CheckRun, launch: &mut Launch, _folder: &Path) {
        settings::avoid_unseen_cache(run, launch);
    }

    /// Go compiles each package again under another path. Its cache goes by content, but misses an edit of a C header or
    /// library outside the package, such as one that `setup` generates. Without `-count` it would keep the tests' results too.
    fn gains_from_same_path(&self, definition: &Definition, changed: &[&str]) -> bool {
        let runs_afresh = |it: &Invocation| it.option_of("go", &["-count"]).is_some();
        let is_seen_by_cache = |name: &&str| {
            [".go", MANIFEST, "go.sum"]
                .iter()
                .any(|it| name.ends_with(it))
        };
        let setup = command_line(&definition.setup);
        let only_downloads = ["", DOWNLOAD, DOWNLOAD_MODULE].contains(&setup.as_str());
        matches!(&Invocation::all_in(definition)[..], [only] if runs_afresh(only))
            && only_downloads
            && changed.iter().all(is_seen_by_cache)
    }

    fn run_only(&self, chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
        if !chosen.are_of(&runners::GO) {
            return None;
        }
        single_tests::command(chosen, launch)
    }
}
