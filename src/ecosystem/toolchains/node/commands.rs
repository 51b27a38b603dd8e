//! What one command of a JavaScript project does: which scripts it calls, and whether it runs tests.

use super::package_json::PackageJson;
use crate::ecosystem::invocation::{arguments_of, calls};
use crate::ecosystem::{folders, scripts};

pub const MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "nr"];
/// These run the scripts that their arguments name or match.
const SCRIPT_RUNNERS: &[&str] = &[
    "run-s",
    "run-p",
    "npm-run-all",
    "npm-run-all2",
    "concurrently",
];
/// Beside those that `scripts::calls_runner` knows.
const OTHER_RUNNERS: &[&[&str]] = &[
    &["_mocha"],
    &["ava"],
    &["borp"],
    &["craco", "test"],
    &["jasmine"],
    &["ng", "test"],
    &["react-scripts", "test"],
    &["tap"],
    &["tape"],
    &["tsx", "--test"],
    &["uvu"],
];
/// Programs that are known to run no tests.
const NO_TESTS: &str = "echo exit true false : eslint prettier biome oxlint standard xo stylelint \
    tsc vue-tsc tsd markdownlint";

/// The scripts of this same package that the command runs.
pub fn called_scripts<'m>(manifest: &'m PackageJson, words: &[String]) -> Vec<&'m str> {
    let matching = |pattern: &str| -> Vec<&'m str> {
        let names = manifest.script_names();
        names.filter(|name| matches_script(pattern, name)).collect()
    };
    script_patterns(words)
        .into_iter()
        .flat_map(matching)
        .collect()
}

/// The arguments that would name scripts.
fn script_patterns(words: &[String]) -> Vec<&str> {
    let operands_of = |program: &&str| {
        let arguments = arguments_of(words, program)?.iter().map(String::as_str);
        Some(arguments.filter(|it| !it.starts_with('-')))
    };
    if let Some(operands) = SCRIPT_RUNNERS.iter().find_map(operands_of) {
        return operands.map(|it| it.trim_start_matches("npm:")).collect();
    }
    if calls(words, &["node", "--run"]) {
        return Vec::from_iter(operands_of(&"node").and_then(|mut it| it.next()));
    }
    let Some(arguments) = MANAGERS.iter().find_map(|it| arguments_of(words, it)) else {
        return Vec::new();
    };
    if reaches_packages(words) || leaves_package(words) {
        return Vec::new();
    }
    let mut names = Vec::new();
    let mut has_run = false;
    let mut follows_option = false;
    for word in arguments {
        if word.starts_with('-') {
            follows_option = !word.contains('=');
            continue;
        }
        if !has_run && ["run", "run-script"].contains(&word.as_str()) {
            has_run = true;
            names.clear();
        } else if word == "test" && !has_run && calls(words, &["bun"]) {
            // `bun test` is Bun's own runner, whatever the script of that name says.
            return Vec::new();
        } else {
            names.push(word.as_str());
            // After an option, this may be its value, as in `--loglevel warn`.
            if !follows_option {
                break;
            }
        }
        follows_option = false;
    }
    names
}

/// What `words` add to the end of the script `name`, as `yarn lint --fix` does.
pub fn options_passed_on<'w>(words: &'w [String], name: &str) -> impl Iterator<Item = &'w String> {
    let arguments = words.iter().skip_while(move |word| *word != name).skip(1);
    arguments.filter(|word| word.starts_with('-') && *word != "--")
}

/// A name, a glob, or pnpm's `/regular expression/`.
fn matches_script(pattern: &str, name: &str) -> bool {
    match pattern
        .strip_prefix('/')
        .and_then(|it| it.strip_suffix('/'))
    {
        Some(expression) => regex::Regex::new(expression).is_ok_and(|it| it.is_match(name)),
        None => folders::matches_any(&[&pattern.replace(':', "/")], &name.replace(':', "/")),
    }
}

fn without_assignments(words: &[String]) -> &[String] {
    let is_prefix =
        |word: &&String| word.contains('=') || ["env", "cross-env"].contains(&word.as_str());
    &words[words.iter().take_while(is_prefix).count()..]
}

pub fn has_any(words: &[String], wanted: &[&str]) -> bool {
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// The same, whatever value follows an `=`.
pub fn has_option(words: &[String], wanted: &[&str]) -> bool {
    let mut names = words.iter().filter_map(|word| word.split('=').next());
    names.any(|name| wanted.contains(&name))
}

/// What follows `--` is for the script.
fn own_words(words: &[String]) -> &[String] {
    let end = words.iter().position(|word| word == "--");
    &words[..end.unwrap_or(words.len())]
}

pub fn leaves_package(words: &[String]) -> bool {
    has_option(own_words(words), &["--prefix", "--cwd", "--dir", "-C"])
}

pub fn reaches_packages(words: &[String]) -> bool {
    const OPTIONS: &[&str] = &[
        "-r",
        "--recursive",
        "recursive",
        "--filter",
        "-F",
        "--workspaces",
        "-ws",
        "--ws",
        "--workspace",
        "workspace",
        "workspaces",
    ];
    let is_manager = MANAGERS.iter().any(|it| calls(words, &[it]));
    let is_task_runner = ["turbo", "nx", "lerna", "wsrun"]
        .iter()
        .any(|it| calls(words, &[it]));
    let has_own_options = is_runner(words) || has_any(words, &["node"]);
    is_task_runner
        || (is_manager && !has_own_options && has_option(own_words(words), OPTIONS))
        || calls(own_words(words), &["npm", "-w"])
}

pub fn is_runner(words: &[String]) -> bool {
    // With `run`, it is a script that happens to be called `test`.
    let is_bun_script = calls(words, &["bun", "test"])
        && has_option(words, &["run", "--filter", "-F", "--workspaces"]);
    let is_other = !runs_no_tests(words) && OTHER_RUNNERS.iter().any(|it| calls(words, it));
    !is_bun_script && (scripts::calls_runner(words) || is_other)
}

pub fn runs_no_tests(words: &[String]) -> bool {
    let program = without_assignments(words).first();
    program.is_none_or(|it| NO_TESTS.split_whitespace().any(|known| known == it))
}

/// Whether it builds the package, or others of its workspace.
pub fn builds(words: &[String]) -> bool {
    let runs_scripts = reaches_packages(words) || !script_patterns(words).is_empty();
    (runs_scripts && words.iter().any(|word| is_build_script(word)))
        || calls(words, &["tsc", "-b"])
        || calls(words, &["tsc", "--build"])
}

/// Whether a build comes before the last of `commands` that runs tests, or in the same command.
pub fn builds_before_tests(commands: &[&[String]], builds: impl Fn(&[String]) -> bool) -> bool {
    let last_runner = commands.iter().rposition(|words| is_runner(words));
    let also_tests = |words: &[String]| words.iter().any(|word| word.starts_with("test"));
    commands.iter().enumerate().any(|(position, words)| {
        builds(words) && (last_runner.is_none_or(|last| position < last) || also_tests(words))
    })
}

pub fn is_build_script(name: &str) -> bool {
    const OTHER_PRODUCTS: &[&str] = &[
        "doc",
        "site",
        "story",
        "example",
        "demo",
        "bench",
        "playground",
        "readme",
    ];
    (name.starts_with("build") || name == "compile")
        && !OTHER_PRODUCTS.iter().any(|it| name.contains(it))
}
