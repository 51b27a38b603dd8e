//! Has `go test` run only some tests.

use super::settings::{self, FLAGS};
use crate::ecosystem::toolchain::ChosenTests;
use crate::sys::process::Launch;
use std::path::PathBuf;

pub fn command(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    // A name is like `example.com/m/pkg::TestOne/case`, and a case can run only with its function.
    let functions = chosen.parts(|name| {
        let test = name.split_once("::").map_or(name, |(_, test)| test);
        test.split('/').next().unwrap_or(test)
    });
    let theirs = settings::flags(launch).filter(|flags| !flags.contains("run"))?;
    let flags = format!(
        "{theirs} -count=1 -vet=off -run=^({})$",
        functions.join("|")
    );
    launch.variables.insert(FLAGS.name.into(), flags.into());

    // The tests of each other package would be linked, only to run none.
    let packages = chosen.parts(|name| name.split_once("::").map_or("", |(package, _)| package));
    if let Some(mut words) = chosen.run.plain_call_of("go")
        && let Some(at) =
            (1..words.len()).find(|at| words[*at] == "./..." && words[at - 1] != "-coverpkg")
        && !packages.contains(&"")
    {
        let mut ours = Vec::new();
        if let Some(path) = kept_program(chosen).filter(|_| packages.len() == 1) {
            ours.push(format!("-o={}", path.display()));
            // Go gives a program that it keeps debug information, which makes linking slower.
            if !theirs.contains("ldflags") && !chosen.has_option(&["-ldflags", "--ldflags"]) {
                ours.push("-ldflags=-w".to_owned());
            }
        }
        ours.extend(packages.into_iter().map(str::to_owned));
        words.splice(at..=at, ours);
        return Some(words);
    }
    Some(chosen.run.definition.command.clone())
}

/// Most of a repeat's time goes on linking, which Go skips if it finds the program up to date. Before Go 1.21 it can
/// keep that of one package only.
fn kept_program(chosen: &ChosenTests) -> Option<PathBuf> {
    let folder = chosen.kept_between_repeats?;
    (!chosen.has_option(&["-o"])).then(|| folder.join("repeated.test"))
}
