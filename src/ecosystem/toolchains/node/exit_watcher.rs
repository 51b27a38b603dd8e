//! Has Node leave a note when a test calls `process.exit(0)`. `node --test` takes such a file for
//! passed, and Mocha ends without a word, so the output need not show that tests were left out.

use super::package_json::packages_in;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::manifest;
use crate::ecosystem::toolchain::HELPER_FILE;
use crate::model::error::OrLog;
use crate::sys::files;
use crate::sys::process::Launch;
use std::path::{Path, PathBuf};

const OPTIONS_VARIABLE: &str = "NODE_OPTIONS";
const NOTE_EXTENSION: &str = "exits";
const PROGRAMS: &[&str] = &["node", "npm", "npx", "pnpm", "yarn", "tsx"];

/// In a process that runs tests it takes itself out of the variable, so that neither a test nor a
/// program that a test starts can see it. Node runs plain scripts as tests too, and those may exit.
const WATCHER: &str = r#"const isNodeTest = /^child/.test(process.env.NODE_TEST_CONTEXT || "")
const isMocha = /[\\/]_?mocha(\.[cm]?js|[\\/]lib[\\/]cli[\\/]cli\.[cm]?js)?$/.test(process.argv[1] || "")
delete require.cache[__filename]

if (isNodeTest || isMocha) {
  const theirs = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*git_receipt_helper\.cjs"/, "")
  if (theirs) process.env.NODE_OPTIONS = theirs
  else delete process.env.NODE_OPTIONS
}

if ((isNodeTest || isMocha) && require("worker_threads").isMainThread) {
  const { appendFileSync } = require("fs")
  const reallyExit = process.reallyExit
  process.reallyExit = function (code) {
    Error.stackTraceLimit = 20
    Error.prepareStackTrace = undefined
    const frames = String(new Error().stack).split("\n")
    const exit = frames.findIndex(frame => frame.includes("node:internal/process/per_thread"))
    const caller = frames.slice(exit).find(frame => !/^ *at process\.\S*exit\S* /.test(frame)) || ""
    const isByRunner = /node:internal.test_runner|node_modules.(mocha|yargs)[\\/]/.test(caller)
    const hasTests = isMocha || process.moduleLoadList.includes("NativeModule test")
    if (!code && hasTests && exit >= 0 && !isByRunner) {
      try {
        appendFileSync(__filename.replace(/cjs$/, "exits"), (isMocha ? "" : process.argv[1]) + "\n")
      } catch (_) {}
    }
    return reallyExit.apply(this, arguments)
  }
}
"#;

pub fn watch(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    let is_node_test = |it: &Invocation| {
        ["node", "tsx"]
            .iter()
            .any(|program| it.option_of(program, &["--test"]).is_some())
    };
    let starts_node = PROGRAMS.iter().any(|program| run.may_start(program));
    let needs_watching =
        run.invocations.iter().any(is_node_test) || (starts_node && hides_mocha(run));
    if !needs_watching || could_notice(run, launch) {
        return;
    }
    let file = watcher_in(folder);
    if files::replace(&file, WATCHER.as_bytes())
        .or_log("write a file for Node")
        .is_none()
    {
        return;
    }
    let theirs = launch.variable(OPTIONS_VARIABLE);
    let quoted = file
        .to_string_lossy()
        .replace('\\', r"\\")
        .replace('"', "\\\"");
    let options = format!("{theirs} --require \"{quoted}\"");
    launch
        .variables
        .insert(OPTIONS_VARIABLE.into(), options.trim_start().into());
    // A daemon would keep the variable after the file is gone.
    if run.may_start("nx") || run.may_start("lerna") {
        launch.variables.insert("NX_DAEMON".into(), "false".into());
    }
}

/// Says what the note says, if there is one.
pub fn noted_exit(run: &FinishedRun) -> Option<String> {
    let note = watcher_in(run.report_folder);
    let note = manifest::read(&note.with_extension(NOTE_EXTENSION))?;
    Some(match note.lines().min()? {
        "" => "a test called `process.exit` under Mocha".to_owned(),
        file => {
            let path = Path::new(file);
            format!(
                "{} called `process.exit`; to end with open handles, use `--test-force-exit`",
                path.strip_prefix(run.check.root).unwrap_or(path).display()
            )
        }
    })
}

/// Tools that measure coverage pass over a folder of this name.
fn watcher_in(folder: &Path) -> PathBuf {
    folder
        .join("node_modules")
        .join(HELPER_FILE)
        .with_extension("cjs")
}

fn words<'r>(run: &'r CheckRun) -> impl Iterator<Item = &'r str> {
    run.invocations
        .iter()
        .flat_map(|it| &it.words)
        .map(String::as_str)
}

/// Where the command shows each start of Mocha, its summaries can simply be counted.
fn hides_mocha(run: &CheckRun) -> bool {
    !run.may_start("mocha")
        && packages_in(run)
            .iter()
            .any(|package| package.manifest.depends_on("mocha"))
}

/// Under Node's permission model the file could not be loaded. A script's own default for the
/// variable would be switched off by ours.
fn could_notice(run: &CheckRun, launch: &Launch) -> bool {
    let theirs = launch.variable(OPTIONS_VARIABLE);
    theirs.contains("-permission")
        || words(run).any(|word| word.contains("-permission") || word.contains("${NODE_OPTIONS:"))
        || run.has_default_for(OPTIONS_VARIABLE)
}
