//! Has `go test` run only some tests.

use super::settings::{self, FLAGS};
use crate::ecosystem::toolchain::ChosenTests;
use crate::sys::process::Launch;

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
        && let Some(at) = words.iter().position(|word| word == "./...")
        && !packages.contains(&"")
    {
        words.splice(at..=at, packages.into_iter().map(str::to_owned));
        return Some(words);
    }
    Some(chosen.run.definition.command.clone())
}
