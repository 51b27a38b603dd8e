//! JavaScript and TypeScript on Node, with npm, pnpm, Yarn and Bun.

mod commands;
mod detect;
mod early_exit;
mod edits;
mod exit_watcher;
mod exiting_source;
mod failed_tasks;
mod failed_tests;
mod focus;
mod old_build;
mod open_handles;
mod package_json;
mod plain_install;
mod resolution;
mod scripts;
mod selection;
mod signs;
mod single_tests;
mod test_source;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::{Invocation, Script};
use crate::ecosystem::listing;
use crate::ecosystem::output::{Cache, Console, Reader, Sign, runners};
use crate::ecosystem::package_graph::PackageGraph;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{
    ChosenTests, EditedFile, FilterOptions, FilterVariable, FreshCheckout, Names, ReportHint,
    StopRule, Toolchain,
};
use crate::ecosystem::topic::Topic;
use crate::model::error::Result;
use crate::model::receipt::Tests;
use crate::sys::git::{Repo, TreeEntry};
use crate::sys::process::Launch;
use package_json::MANIFEST;
use std::path::{Path, PathBuf};

pub struct Node;

impl Toolchain for Node {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn detect_packages(&self, project: &Project) -> Option<PackageGraph> {
        detect::packages::graph(project)
    }

    fn manifests(&self) -> Names {
        &[MANIFEST]
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        detect::command(project, topic)
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["jest", "vitest", "mocha"],
            Topic::Lint => &["eslint"],
            Topic::Types => &["tsc"],
            Topic::Build => &[],
        }
    }

    fn install_files(&self) -> Names {
        &[
            "package.json",
            "package-lock.json",
            "npm-shrinkwrap.json",
            "pnpm-*.yaml",
            ".pnpmfile.*",
            ".npmrc",
            "yarn.lock",
            ".yarnrc*",
            "bun.lock*",
            "*.patch",
            "binding.gyp",
        ]
    }

    fn plain_install_folder(
        &self,
        repo: &Repo,
        words: &[String],
        install_files: &[TreeEntry],
    ) -> Result<Option<&'static str>> {
        Ok(plain_install::is_plain_install(repo, words, install_files)?.then_some("node_modules"))
    }

    fn build_settings(&self) -> Names {
        &[
            "package.json",
            "tsconfig*.json",
            "*.config.js",
            "*.config.mjs",
            "*.config.cjs",
            "*.config.ts",
            "*.config.mts",
            "*.config.json",
            ".babelrc*",
            ".swcrc",
        ]
    }

    fn install_folders(&self) -> Names {
        &["node_modules"]
    }

    fn shared_caches(&self) -> Names {
        // Some projects keep it in the tree. Its files are named by their digests.
        &[".pnpm-store"]
    }

    fn caches_among_packages(&self) -> Names {
        &[".cache", ".vite*", ".tmp", ".prisma"]
    }

    fn kept_variables(&self) -> Names {
        &[
            "NVM_DIR",
            "VOLTA_HOME",
            "PNPM_HOME",
            "COREPACK_HOME",
            "NPM_CONFIG_REGISTRY",
            "NPM_CONFIG_CAFILE",
            "COREPACK_NPM_REGISTRY",
            "NODE_EXTRA_CA_CERTS",
            "COREPACK_INTEGRITY_KEYS",
            "COREPACK_ENABLE_AUTO_PIN",
            "NPM_CONFIG_USERCONFIG",
            "PNPM_CONFIG_REGISTRY",
            "PNPM_CONFIG_CAFILE",
            "YARN_REGISTRY",
            "YARN_NPM_REGISTRY_SERVER",
            "YARN_CA_FILE_PATH",
            "YARN_HTTPS_CA_FILE_PATH",
            "BUN_INSTALL",
            "BUN_CONFIG_REGISTRY",
            "DO_NOT_TRACK",
            "TURBO_TELEMETRY_DISABLED",
        ]
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[
            StopRule::Line {
                pattern: "generated asynchronous activity after the test ended",
                why: "a test also raised an error after it had ended",
            },
            StopRule::Line {
                pattern: "Got error running globalTeardown",
                why: "Jest's globalTeardown failed too",
            },
            StopRule::Command {
                words: &["mocha", "-b"],
                why: "`-b` stops the tests at a failure; take it out",
            },
            StopRule::Command {
                words: &["jest", "-b"],
                why: "`-b` stops the tests at a failure; take it out",
            },
        ]
    }

    fn stopped_at_failure(
        &self,
        run: &FinishedRun,
        console: &Console,
        tests: &Tests,
    ) -> Option<String> {
        failed_tasks::stopped_at_failure(run, console)
            .or_else(|| failed_tests::in_sources(run, tests))
    }

    fn other_test_settings(&self) -> Names {
        &["package.json", "vite.config."]
    }

    fn readers(&self) -> &'static [Reader] {
        &[
            runners::NODE,
            runners::JEST,
            runners::VITEST,
            runners::MOCHA,
            runners::BUN,
        ]
    }

    fn build_output(&self) -> Names {
        // Husky installs its hooks from the `prepare` script.
        &[
            "lib/",
            "out/",
            "es/",
            "esm/",
            "cjs/",
            "*.tsbuildinfo",
            ".husky/",
            "**/.husky/_/",
        ]
    }

    fn products(&self) -> Names {
        &["node_modules/", ".next/", ".nyc_output/", ".turbo/"]
    }

    fn lock_files(&self) -> Names {
        &[
            "package-lock.json",
            "pnpm-lock.yaml",
            "yarn.lock",
            "bun.lock",
            "bun.lockb",
        ]
    }

    fn dependency_folders(&self) -> Names {
        // Husky puts its own scripts there when packages are installed.
        &["node_modules/", ".husky/_/"]
    }

    fn foreign_dependencies(&self, checkout: &FreshCheckout) -> Vec<String> {
        let mut found = Vec::new();
        for package in installed_packages(checkout.directory) {
            found.extend(checkout.link_to_original(&package));
        }

        let mut above = checkout.root.ancestors().skip(1);
        if checkout.directory.join(MANIFEST).exists()
            && above.any(|folder| folder.join("node_modules").is_dir())
        {
            found.push("Node finds a node_modules in a folder above the checkout".to_owned());
        }
        found
    }

    fn test_files(&self) -> Names {
        &[
            "*.test.*",
            "*.spec.*",
            "**/spec/**/*[sS]pec.[jt]s",
            "*.test-d.ts",
            "*_test.[jt]s",
            "test.[jt]s",
            "test.[cm][jt]s",
            "__tests__/",
            "__test__/",
            "__mocks__/",
            "__fixtures__/",
            "__snapshots__/",
            "cypress/",
            "*.snapshot",
            "jest.config.*",
            "jest.setup.*",
            "vitest.config.*",
            "vitest.setup.*",
            "vitest.workspace.*",
            "setupTests.*",
            ".mocharc*",
        ]
    }

    fn source_extensions(&self) -> Names {
        test_source::EXTENSIONS
    }

    fn test_names_in(&self, source: &str) -> Vec<String> {
        let calls = test_source::calls_in(source).into_iter();
        calls
            .filter(|call| ["it", "test", "specify"].contains(&call.name))
            .filter_map(|call| call.title)
            .collect()
    }

    fn test_patterns(&self) -> Names {
        &[r"[xf]?(?:it|test)(?:\.\w+)?[( ]['\x22`]"]
    }

    fn skip_patterns(&self) -> Names {
        &[
            r"\b(?:it|test|describe|suite|context)\.(?:skip|only|todo|failing)\b",
            r"\b(?:xit|xtest|xdescribe|fdescribe)\b ?[('\x22]",
            r"\{ ?(?:skip|only): true",
        ]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["jest.config.", "vitest.config.", ".mocharc"],
            Topic::Lint => &[".eslintrc", ".eslintignore", "eslint.config."],
            Topic::Types => &["tsconfig."],
            Topic::Build => &[],
        }
    }

    fn command_files(&self) -> Names {
        &[MANIFEST]
    }

    fn edited_command(&self, file: &EditedFile, invocation: &Invocation) -> Option<String> {
        let script = edits::edited_script(file, invocation)?;
        Some(format!("the script `{script}` edited in {}", file.path))
    }

    fn signs(&self) -> &'static [Sign] {
        signs::SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        signs::HINTS
    }

    fn shared_report_formats(&self) -> Names {
        &["tap", "junit"]
    }

    fn headerless_runners(&self) -> Names {
        &[runners::JEST.runner, runners::MOCHA.runner]
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        selection::VARIABLES
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        selection::OPTIONS
    }

    fn request_reports(&self, run: &CheckRun, launch: &mut Launch, folder: &Path) {
        exit_watcher::watch(run, launch, folder);
        scripts::show_package_output(run, launch);
        scripts::avoid_unseen_caches(run, launch);
    }

    fn filtering_state(&self, run: &CheckRun, _launch: &Launch) -> Vec<String> {
        selection::by_commit(run)
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        [
            focus::markers_in_effect(run, tests),
            selection::by_settings(run, tests),
        ]
        .concat()
    }

    fn used_cache(&self, run: &FinishedRun) -> Option<Cache> {
        selection::skipped_build(run)
            .or_else(|| scripts::unseen_wireit(run.check))
            .or_else(|| old_build::find(run.check))
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        resolution::foreign_packages(run.check)
    }

    fn called_scripts(&self, invocation: &Invocation, run: &CheckRun) -> Vec<Script> {
        scripts::called_by(invocation, run)
    }

    fn early_exit(&self, run: &FinishedRun, tests: &Tests) -> Option<String> {
        let is_node_test = tests.has_runner(runners::NODE.runner);
        let by_titles = is_node_test.then(|| early_exit::find(run)).flatten();
        by_titles
            .or_else(|| exit_watcher::noted_exit(run))
            .or_else(|| exit_watcher::unwatched_exit(run))
    }

    fn prefer_cached_packages(&self, launch: &mut Launch) {
        let setting = launch.variables.entry("npm_config_prefer_offline".into());
        setting.or_insert_with(|| "true".into());
    }

    fn end_after_failures(&self, run: &CheckRun, launch: &mut Launch, folder: &Path) {
        open_handles::end_after_failures(run, launch, folder);
    }

    fn run_only(&self, chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
        single_tests::command(chosen, launch)
    }
}

fn installed_packages(directory: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for path in listing::entries(&directory.join("node_modules")) {
        let is_scope = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
        if is_scope {
            packages.extend(listing::entries(&path));
        } else {
            packages.push(path);
        }
    }
    packages
}
