//! How JavaScript's runners and task runners can be made to leave tests out.

use super::package_json::MANIFEST;
use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::manifest;
use crate::ecosystem::output::{Cache, runners};
use crate::ecosystem::toolchain::{FilterOptions, FilterVariable, Names};
use crate::model::receipt::Tests;
const PACKAGE_MANAGERS: Names = &["npm", "pnpm"];

pub const VARIABLES: &[FilterVariable] = &[
    FilterVariable {
        read_by: &[runners::MOCHA.runner],
        name: "MOCHA_OPTIONS",
        options: &[
            "-g",
            "-f",
            "--grep",
            "--fgrep",
            "--ignore",
            "--exclude",
            "--dry-run",
            "--spec",
        ],
    },
    FilterVariable {
        read_by: &[runners::NODE.runner],
        name: "NODE_OPTIONS",
        options: &[
            "--test-only",
            "--test-name-pattern",
            "--test-skip-pattern",
            "--test-shard",
            "--test-rerun-failures",
        ],
    },
    FilterVariable {
        read_by: &["bun"],
        name: "BUN_OPTIONS",
        options: &[
            "-t",
            "--test-name-pattern",
            "--only",
            "--changed",
            "--shard",
        ],
    },
    FilterVariable {
        read_by: PACKAGE_MANAGERS,
        name: "npm_config_workspace",
        options: &[],
    },
    FilterVariable {
        read_by: PACKAGE_MANAGERS,
        name: "NPM_CONFIG_WORKSPACE",
        options: &[],
    },
    FilterVariable {
        read_by: &["pnpm"],
        name: "npm_config_filter",
        options: &[],
    },
    FilterVariable {
        read_by: &["pnpm"],
        name: "NPM_CONFIG_FILTER",
        options: &[],
    },
    FilterVariable {
        read_by: &["tap"],
        name: "TAP_GREP",
        options: &[],
    },
    FilterVariable {
        read_by: &["tap"],
        name: "TAP_ONLY",
        options: &["1"],
    },
];

pub const OPTIONS: &[FilterOptions] = &[
    FilterOptions {
        program: "jest",
        options: &[
            "-o",
            "--onlyChanged",
            "--only-changed",
            "-f",
            "--onlyFailures",
            "--only-failures",
            "--changedSince",
            "--lastCommit",
            "--changedFilesWithAncestor",
        ],
    },
    FilterOptions {
        program: "mocha",
        options: &["--dry-run"],
    },
    FilterOptions {
        program: "vitest",
        options: &["--changed"],
    },
    FilterOptions {
        program: "bun",
        options: &["--changed"],
    },
    FilterOptions {
        program: "node",
        options: &["--test-rerun-failures"],
    },
    FilterOptions {
        program: "playwright",
        options: &["--last-failed", "--only-changed"],
    },
    FilterOptions {
        program: "turbo",
        options: &["--affected"],
    },
    FilterOptions {
        program: "nx",
        options: &["affected", "--affected", "affected:test"],
    },
    FilterOptions {
        program: "lerna",
        options: &["--since"],
    },
    FilterOptions {
        program: "yarn",
        options: &["--since"],
    },
];

/// `--filter "...[origin/main]"` takes the packages that differ from a commit.
pub fn by_commit(run: &CheckRun) -> Vec<String> {
    let has_commit_filter = |program: &&&str| {
        let sure = run
            .invocations
            .iter()
            .filter(|it| it.always_runs && it.starts(program));
        sure.flat_map(|invocation| invocation.option_values("-F", "--filter"))
            .any(|filter| filter.contains('[') && filter.contains(']'))
    };
    let programs = ["pnpm", "turbo"].iter().filter(has_commit_filter);
    programs
        .map(|program| format!("`{program} --filter [COMMIT]`"))
        .collect()
}

const MOCHA_SETTINGS: Names = &[
    ".mocharc.cjs",
    ".mocharc.js",
    ".mocharc.yaml",
    ".mocharc.yml",
    ".mocharc.jsonc",
    ".mocharc.json",
];

pub fn by_settings(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let mut found = Vec::new();
    let chooses = |program, key| run.check.may_start(program) && user_setting(run, key).is_some();
    if chooses("npm", "workspace") || chooses("pnpm", "filter") {
        found.push("~/.npmrc".to_owned());
    }
    if !tests.has_runner(runners::MOCHA.runner) {
        return found;
    }

    if run.names_test_files(
        "MOCHA_OPTIONS",
        &["-r", "--require", "--file", "--config", "-R", "--reporter"],
    ) {
        found.push("MOCHA_OPTIONS".to_owned());
    }
    // Mocha takes the first settings that it finds on the way up, also beyond the repository.
    let folders = run.check.directory.ancestors();
    let mut files = folders.flat_map(|folder| MOCHA_SETTINGS.iter().map(|name| folder.join(name)));
    if let Some(file) = files.find(|file| file.exists())
        && !file.starts_with(run.check.root)
        && manifest::mentions(&file, &["grep", "ignore", "exclude"])
    {
        found.push("Mocha's settings in a folder above the tree".to_owned());
    }
    found
}

/// With `ignore-scripts`, npm passes over a `pretest` that would have built the code under test.
pub fn skipped_build(run: &FinishedRun) -> Option<Cache> {
    const VARIABLE: &str = "npm_config_ignore_scripts";
    let check = run.check;
    let setting = match &*run.launch.variable(VARIABLE) {
        "" => user_setting(run, "ignore-scripts")?,
        value => value.to_owned(),
    };
    let is_skipped = setting == "true"
        && !check.declares(VARIABLE)
        && check.option_of("npm", &["test"]).is_some()
        && check.option_of("npm", &["--ignore-scripts"]).is_none()
        && manifest::mentions(&check.directory.join(MANIFEST), &["\"pretest\""]);
    is_skipped.then_some(Cache {
        tool: "npm",
        cure: "give npm --ignore-scripts=false, so that `pretest` runs",
    })
}

fn user_setting(run: &FinishedRun, key: &str) -> Option<String> {
    let settings = run.read_from_home(".npmrc")?;
    let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.find(|(name, _)| name.trim().trim_end_matches("[]") == key)?;
    Some(value.trim().to_owned())
}
