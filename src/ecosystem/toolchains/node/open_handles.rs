//! Ends Mocha or Jest once it has reported failures. A test that fails often leaves a server or a timer behind, and
//! these two runners then wait for it for ever. On the code without its fix, that is what a good new test does.

use super::exit_watcher::{OPTIONS_VARIABLE, has_default_options, option_to_load, restricts_files};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::toolchain::HELPER_FILE;
use crate::model::error::OrLog;
use crate::sys::files;
use crate::sys::process::Launch;
use std::path::Path;

/// When its tests are done, each runner adds a listener that sets the exit code. If the process is still there a second
/// later, this calls that listener to learn the code. A run that has passed is left alone, since its hang may be the bug.
/// Anything but a socket or a pipe may be a clean-up that is still to come, and gets ten seconds.
///
/// It takes itself out of the variable before any test runs. Mocha may first start a second Node for the tests, so there it
/// waits until Mocha listens for their errors, by which time the test files have been loaded.
const ENDER: &str = r#"
const program = process.argv[1] || ""
const isJest = /[\\/]jest(\.js)?$/.test(program)
const isMocha = /[\\/]_?mocha(\.[cm]?js|[\\/]lib[\\/]cli[\\/]cli\.[cm]?js)?$/.test(program)
const isMochaWorker = /[\\/]mocha[\\/]lib[\\/]nodejs[\\/]worker\.[cm]?js$/.test(program)
delete require.cache[__filename]

function hide() {
  const theirs = (process.env.NODE_OPTIONS || "").replace(/ ?--require "[^"]*open_handles\.cjs"/, "")
  if (theirs) process.env.NODE_OPTIONS = theirs
  else delete process.env.NODE_OPTIONS
}

function isCalledByRunner() {
  const frames = String(new Error().stack).split("\n").slice(1)
  const caller = frames.find(frame => !frame.includes(__filename) && !frame.includes("(node:")) || ""
  return /[\\/](mocha[\\/]lib[\\/]cli|jest-cli[\\/]build)[\\/]/.test(caller)
}

// Tests may replace the global one with a fake.
const { setTimeout } = require("timers")

function whenIdle(action, secondsLeft = 10) {
  setTimeout(() => {
    const resources = process.getActiveResourcesInfo ? process.getActiveResourcesInfo() : ["unknown"]
    const isIdle = resources.every(kind => /^(TCP|UDP|Pipe|TTY)/.test(kind))
    if (isIdle || secondsLeft === 1) action()
    else whenIdle(action, secondsLeft - 1)
  }, 1000).unref()
}

if (isJest || isMochaWorker) hide()
if (isJest || isMocha) {
  process.on("newListener", (event, listener) => {
    if (event === "uncaughtException") hide()
    if (event !== "exit" || !String(listener).includes("process.exitCode =") || !isCalledByRunner()) return
    whenIdle(() => {
      const before = process.exitCode
      process.exitCode = 0
      listener()
      if (process.exitCode) process.exit()
      process.exitCode = before
    })
  })
}
"#;

pub fn end_after_failures(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    if !run.may_start_any(&["mocha", "_mocha", "jest"])
        || restricts_files(run, launch)
        || has_default_options(run)
    {
        return;
    }
    // Tools that measure coverage pass over a folder of this name.
    let file = folder
        .join("node_modules")
        .join(HELPER_FILE)
        .join("open_handles.cjs");
    if files::replace(&file, ENDER.as_bytes())
        .or_log("write a file for Node")
        .is_some()
    {
        launch.add_options(OPTIONS_VARIABLE, &option_to_load(&file));
    }
}
