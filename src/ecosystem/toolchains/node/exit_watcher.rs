//! Has Node leave a note when a test calls `process.exit(0)`. `node --test` takes such a file for
//! passed, and Mocha ends without a word, so the output need not show that tests were left out.

use super::exiting_source;
use super::package_json::packages_in;
use super::test_source::is_script;
use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::{Invocation, calls};
use crate::ecosystem::toolchain::HELPER_FILE;
use crate::ecosystem::{manifest, scripts};
use crate::model::error::{During, OrLog, Result};
use crate::sys::process::Launch;
use crate::sys::{files, platform};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub const OPTIONS_VARIABLE: &str = "NODE_OPTIONS";
const EXITS_EXTENSION: &str = "exits";
/// Each watched process writes a line there, which is the same for those of one run of the runner.
const STARTS_EXTENSION: &str = "starts";
const LAUNCHER_EXTENSION: &str = "bin";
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
  if (process.env.PATH) process.env.PATH = process.env.PATH.replace(__filename.replace(/cjs$/, "bin:"), "")
}

if ((isNodeTest || isMocha) && require("worker_threads").isMainThread) {
  const { appendFileSync } = require("fs")
  try {
    appendFileSync(__filename.replace(/cjs$/, "starts"), (isMocha ? process.pid : process.ppid) + "\n")
  } catch (_) {}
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

/// Stands in for `node`. Where that is about to run tests, it adds the watcher to whatever value
/// the project has given the variable by then. Otherwise it stays on PATH for the programs to come,
/// and starts the real Node: a version manager's own stand-in could lead back here.
const LAUNCHER: &str = r#"
case $PATH in
  *"$receipt_folder":*) receipt_path=${PATH%%"$receipt_folder":*}${PATH#*"$receipt_folder":} ;;
  *) receipt_path=$PATH ;;
esac
case " $* " in
  *" --test "* | */mocha" "* | */_mocha" "* | */mocha.js" "*)
    case " $NODE_OPTIONS $* " in
      *git_receipt_helper.cjs* | *" --permission "* | *" --experimental-permission "*) ;;
      *) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$receipt_option" ;;
    esac
    PATH=$receipt_path
    exec node "$@"
    ;;
esac
exec "$(PATH=$receipt_path NODE_OPTIONS= node -p process.execPath </dev/null)" "$@"
"#;

pub fn watch(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    if !needs_watching(run) || restricts_files(run, launch) {
        return;
    }
    let file = watcher_in(folder);
    if files::replace(&file, WATCHER.as_bytes())
        .or_log("write a file for Node")
        .is_none()
    {
        return;
    }
    let option = option_to_load(&file);
    if may_set_options(run, launch) && launch.locate("node").is_some() && !asks_where_node_is(run) {
        put_launcher_on_path(launch, &file, &option).or_log("write a launcher for Node");
    }
    // A script's own default for the variable would be switched off by ours.
    if !has_default_options(run) {
        launch.add_options(OPTIONS_VARIABLE, &option);
    }
    // A daemon would keep the variables after the files are gone.
    if run.may_start_any(&["nx", "lerna"]) {
        launch.variables.insert("NX_DAEMON".into(), "false".into());
    }
}

/// In the form that `OPTIONS_VARIABLE` takes.
pub fn option_to_load(file: &Path) -> String {
    let quoted = file
        .to_string_lossy()
        .replace('\\', r"\\")
        .replace('"', "\\\"");
    format!("--require \"{quoted}\"")
}

fn put_launcher_on_path(launch: &mut Launch, watcher: &Path, option: &str) -> Result<()> {
    let folder = watcher.with_extension(LAUNCHER_EXTENSION);
    let script = format!(
        "#!/bin/sh\nreceipt_folder={}\nreceipt_option={}{LAUNCHER}",
        shell_words::quote(&folder.to_string_lossy()),
        shell_words::quote(option)
    );
    files::replace(&folder.join("node"), script.as_bytes())?;
    platform::set_mode(&folder.join("node"), 0o755).during("make it executable")?;
    let path = launch.variables.entry("PATH".into()).or_default();
    *path = [folder.as_os_str(), path].join(":".as_ref());
    Ok(())
}

/// Where the project kept the watcher out after all, says which of its files may have ended the tests.
pub fn unwatched_exit(finished: &FinishedRun) -> Option<String> {
    let (run, launch) = (finished.check, finished.launch);
    if !needs_watching(run) {
        return None;
    }
    let cause = if restricts_files(run, launch) {
        "Node's permission model hides whether a test did"
    } else if may_set_options(run, launch) && !has_watched_every_run(finished) {
        "the project's own NODE_OPTIONS hides whether a test did; give those options to `node` itself"
    } else {
        return None;
    };
    let file = exiting_source::find(run)?;
    Some(format!("{file} can call `process.exit`, and {cause}"))
}

/// Whether as many runs of a runner were watched as have printed a summary.
fn has_watched_every_run(finished: &FinishedRun) -> bool {
    let starts = watcher_in(finished.report_folder).with_extension(STARTS_EXTENSION);
    let starts = manifest::read(&starts).unwrap_or_default();
    let watched: HashSet<&str> = starts.lines().collect();
    let summary = scripts::regex(r"[#ℹ] tests [1-9]|\b[1-9]\d* passing \(");
    watched.len() >= summary.find_iter(finished.log_text()).count()
}

/// Says what the note says, if there is one.
pub fn noted_exit(run: &FinishedRun) -> Option<String> {
    let note = watcher_in(run.report_folder);
    let note = manifest::read(&note.with_extension(EXITS_EXTENSION))?;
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

fn needs_watching(run: &CheckRun) -> bool {
    let is_node_test = |it: &Invocation| {
        ["node", "tsx"]
            .iter()
            .any(|program| calls(&it.words, &[program, "--test"]))
    };
    run.invocations.iter().any(is_node_test)
        || (run.may_start_any(PROGRAMS) && (hides_mocha(run) || hides_node_test(run)))
}

/// A program of the project's own may start `node --test`, or call `run` of `node:test`.
fn hides_node_test(run: &CheckRun) -> bool {
    named_scripts(run).any(|path| manifest::mentions(&path, &["--test", "node:test"]))
}

/// The project's JavaScript files that the command names.
fn named_scripts(run: &CheckRun) -> impl Iterator<Item = PathBuf> {
    let named = run.invocations.iter().flat_map(Invocation::named_paths);
    named
        .map(|path| run.root.join(path))
        .filter(|path| is_script(path))
}

/// Where the command shows each start of Mocha, its summaries can simply be counted.
fn hides_mocha(run: &CheckRun) -> bool {
    !run.may_start("mocha")
        && packages_in(run)
            .iter()
            .any(|package| package.manifest.depends_on("mocha"))
}

/// Under Node's permission model the watcher could not be loaded.
pub fn restricts_files(run: &CheckRun, launch: &Launch) -> bool {
    let theirs = launch.variable(OPTIONS_VARIABLE);
    let in_command = run.words().flat_map(|word| word.split([' ', '=']));
    let mut options = theirs.split(' ').chain(in_command);
    options.any(|option| ["--permission", "--experimental-permission"].contains(&option))
}

/// It would be told of the launcher's folder, which holds nothing else.
fn asks_where_node_is(run: &CheckRun) -> bool {
    let question = scripts::regex(r"\b(?:which|command -v|type -p) node\b");
    run.invocations
        .iter()
        .any(|it| question.is_match(&it.words.join(" ")))
}

pub fn has_default_options(run: &CheckRun) -> bool {
    run.words().any(|word| word.contains("${NODE_OPTIONS:"))
        || run.has_default_for(OPTIONS_VARIABLE)
}

/// npm and pnpm set the variable from their own settings.
fn may_set_options(run: &CheckRun, launch: &Launch) -> bool {
    let home = PathBuf::from(&*launch.variable("HOME"));
    let settings = run
        .folders_up()
        .chain([home.as_path()])
        .flat_map(|folder| [".npmrc", "pnpm-workspace.yaml"].map(|name| folder.join(name)));

    run.words().any(|word| word.contains(OPTIONS_VARIABLE))
        || settings.chain(named_scripts(run)).any(|path| {
            manifest::mentions(&path, &["node-options", "nodeOptions", OPTIONS_VARIABLE])
        })
}
