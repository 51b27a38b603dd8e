#!/usr/bin/env node
// Starts the native git-receipt, which comes in a package of its own for each platform.
// @ts-check
"use strict";

const { spawn } = require("node:child_process");
const { isatty } = require("node:tty");

/** The exit code by which git-receipt says that it could not do its job. */
const TROUBLE = 2;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`git-receipt: ${message}`);
  process.exit(TROUBLE);
}

/** @returns {string} */
function findProgram() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `git-receipt-${platform}`;
  if (!/^(darwin|linux)-(arm64|x64)$/.test(platform)) {
    fail(`there is no build for ${platform}. It runs on Linux and macOS, on x64 and arm64.`);
  }
  try {
    return require.resolve(`${name}/git-receipt`);
  } catch {
    fail(
      `the package ${name} is not installed. Install again on this machine, without --omit=optional.` +
        " On a Linux with musl, such as Alpine, build git-receipt with Cargo.",
    );
  }
}

const child = spawn(findProgram(), process.argv.slice(2), { stdio: "inherit" });

/** @type {NodeJS.Signals[]} */
const signals = ["SIGHUP", "SIGINT", "SIGTERM"];
for (const signal of signals) {
  process.on(signal, () => {
    // A terminal sends Ctrl-C to the program as well, which should not get it twice.
    if (signal !== "SIGINT" || !isatty(0)) {
      child.kill(signal);
    }
  });
}

child.on("error", (cause) => fail(`the program could not be started: ${cause.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) {
    process.exit(code ?? TROUBLE);
  }
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
