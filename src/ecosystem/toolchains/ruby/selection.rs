//! How RSpec, Rake and minitest can be made to leave tests out from outside the tree.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::manifest;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::{FilterOptions, FilterVariable};
use crate::model::receipt::Tests;
use std::path::Path;

const RSPEC_OPTIONS: FilterVariable = FilterVariable {
    read_by: &[runners::RSPEC.runner],
    name: "SPEC_OPTS",
    options: &[
        "-e",
        "-E",
        "-t",
        "-P",
        "-n",
        "--example",
        "--tag",
        "--pattern",
        "--exclude",
        "--only",
        "--next-failure",
        "--dry-run",
    ],
};

pub const VARIABLES: &[FilterVariable] = &[
    RSPEC_OPTIONS,
    FilterVariable {
        read_by: &["rake"],
        name: "SPEC",
        options: &[],
    },
    FilterVariable {
        read_by: &["rake"],
        name: "TESTOPTS",
        options: &[
            "-n",
            "-e",
            "-i",
            "-t",
            "--name",
            "--exclude",
            "--include",
            "--testcase",
        ],
    },
];

pub const OPTIONS: &[FilterOptions] = &[FilterOptions {
    program: "rspec",
    options: &["--only-failures", "--next-failure", "-n", "--dry-run"],
}];

pub fn by_settings(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let mut found = Vec::new();
    // Other programs use this name too, and only a file's name chooses tests.
    if run.check.may_start("rake")
        && run.has_undeclared("TEST")
        && run.launch.variable("TEST").contains(".rb")
    {
        found.push("TEST".to_owned());
    }
    // Minitest's own Rake task takes names from `N` and `X`, and options from `A`.
    if manifest::mentions(
        &run.check.directory.join("Rakefile"),
        &["Minitest::TestTask"],
    ) {
        let set = ["N", "X", "A"]
            .into_iter()
            .filter(|name| run.has_undeclared(name));
        found.extend(set.map(str::to_owned));
    }
    if !tests.has_runner(runners::RSPEC.runner) {
        return found;
    }

    if is_focused(run.log) {
        found.push("a `focus` marker, such as `fit`".to_owned());
    }
    for name in [".rspec", ".config/rspec/options"] {
        if run
            .read_from_home(name)
            .is_some_and(|options| RSPEC_OPTIONS.narrows(&options))
        {
            found.push(format!("~/{name}"));
        }
    }
    let settings = run.launch.variable("XDG_CONFIG_HOME");
    if !settings.is_empty() && narrows(&Path::new(&*settings).join("rspec/options")) {
        found.push("$XDG_CONFIG_HOME/rspec/options".to_owned());
    }
    if narrows(&run.check.directory.join(".rspec-local")) {
        found.push(".rspec-local".to_owned());
    }
    found
}

/// With `run_all_when_everything_filtered`, RSpec announces the filter even if nothing has it.
fn is_focused(log: &[u8]) -> bool {
    let says = |words: &str| memchr::memmem::find(log, words.as_bytes()).is_some();
    (says("include {:focus=>true}") || says("include {focus: true}"))
        && !says("All examples were filtered out")
}

fn narrows(file: &Path) -> bool {
    manifest::read(file).is_some_and(|options| RSPEC_OPTIONS.narrows(&options))
}
