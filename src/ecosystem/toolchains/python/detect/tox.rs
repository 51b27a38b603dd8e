//! Finds the one tox environment that runs the tests with the interpreter at hand.

use super::pyproject::{self, Pyproject};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{manifest, scripts};
use regex::Regex;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The name under which the settings that all environments inherit are kept here.
const BASE: &str = "";
const TEST_ENVIRONMENTS: [&str; 5] = ["test", "tests", "unit", "pytest", "py3"];

static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    scripts::regex(
        r"\b(?:pytest|py\.test|unittest|runtests)\b|\b(?:manage\.py|django(?:-admin)?) test\b",
    )
});

/// Each environment's name, and the lines of its `commands`.
type Commands = BTreeMap<String, Vec<String>>;

/// In the order in which tox looks.
pub fn settings_file(project: &Project) -> Option<&'static str> {
    let files = [
        ("tox.ini", "[testenv"),
        ("setup.cfg", "[tox:tox]"),
        (pyproject::FILE_NAME, "[tool.tox"),
        ("tox.toml", ""),
    ];
    let has_settings =
        |(file, sign): &(&str, &str)| project.ships(file) && project.mentions(file, sign);
    files.into_iter().find(has_settings).map(|(file, _)| file)
}

pub fn tests(project: &Project, pyproject: &Pyproject) -> Option<Detected> {
    let file = settings_file(project)?;
    let commands = match file {
        pyproject::FILE_NAME => from_toml(pyproject.tool("tox")),
        "tox.toml" => from_toml(&project.parse(file, manifest::toml)?),
        _ => from_ini(&project.read(file)?),
    };
    let environment = test_environment(project, &commands)?;

    project.leave_out(
        "tox's other environments",
        "only one is run, with the interpreter at hand",
    );
    let compares = scripts::regex(r"origin/(?:main|master)|diff[-_]cover");
    Some(Detected {
        kind: "tox",
        run: format!("tox -e {environment}"),
        setup: Some(format!("tox -e {environment} --notest")),
        history: project.find_mention([file], &compares),
        why: vec![format!(
            "in {file}, `{environment}` runs the tests with the interpreter at hand"
        )],
        products: vec![".tox/"],
        ..Detected::default()
    })
}

fn test_environment(project: &Project, commands: &Commands) -> Option<String> {
    let test_lines = |name: &str| {
        let lines = commands.get(name).into_iter().flatten();
        lines.filter(|line| RUNNER.is_match(line))
    };

    // A line such as `tests: pytest` runs only where the environment's name has that factor.
    let condition = scripts::regex(r"^([\w!{},.-]+): ");
    let mut factors = Vec::new();
    for line in test_lines(BASE) {
        let Some(found) = condition.captures(line) else {
            return Some("py".to_owned());
        };
        let needed: Vec<&str> = found[1]
            .split('-')
            .filter(|it| !it.starts_with('!'))
            .collect();
        match needed.as_slice() {
            [] => return Some("py".to_owned()),
            [factor] => factors.extend(factor.split(',').map(str::to_owned)),
            _ => {}
        }
    }

    TEST_ENVIRONMENTS.into_iter().find_map(|name| {
        if factors.iter().any(|factor| factor == name) {
            for other in factors.iter().filter(|factor| *factor != name) {
                project.leave_out(
                    format!("tox's factor `{other}`"),
                    format!("it runs tests too, which may need more than `{name}` does"),
                );
            }
            return Some(format!("py-{name}"));
        }
        test_lines(name).next().map(|_| name.to_owned())
    })
}

fn from_toml(settings: &Value) -> Commands {
    if let Some(ini) = settings["legacy_tox_ini"].as_str() {
        return from_ini(ini);
    }
    let lines = |table: &Value| vec![table["commands"].to_string().replace("\",\"", " ")];
    let mut commands = Commands::from([(BASE.to_owned(), lines(&settings["env_run_base"]))]);
    for name in manifest::keys(&settings["env"]) {
        commands.insert(name.to_owned(), lines(&settings["env"][name]));
    }
    commands
}

fn from_ini(text: &str) -> Commands {
    let mut commands = Commands::new();
    let mut environment = None;
    let mut key = "";
    for line in manifest::code_lines(text).filter(|line| !line.trim().is_empty()) {
        let mut value = line;
        if line.starts_with('[') {
            let name = line.trim().trim_matches(['[', ']']).strip_prefix("testenv");
            environment = name.map(|name| name.trim_start_matches(':'));
            key = "";
        } else if !line.starts_with([' ', '\t']) {
            (key, value) = line.split_once('=').unwrap_or_default();
        }
        if let Some(name) = environment
            && key.trim() == "commands"
        {
            commands
                .entry(name.to_owned())
                .or_default()
                .push(value.trim().to_owned());
        }
    }
    commands
}
