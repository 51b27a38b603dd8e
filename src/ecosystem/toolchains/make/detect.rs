//! Finds the targets of the makefile that Make would read.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use crate::ecosystem::toolchain::Names;
use crate::ecosystem::toolchains::recipes::Recipes;
use crate::ecosystem::topic::Topic;

/// Make reads the first of these that exists, and no other.
pub const MAKEFILES: Names = &["GNUmakefile", "makefile", "Makefile"];

pub fn tests(project: &Project) -> Option<Detected> {
    let (file, recipes) = read(project)?;
    let target = target_for(&recipes, Topic::Tests)?;
    let mut detected = Detected {
        kind: "Make",
        run: format!("make {target}"),
        programs: vec!["make"],
        ..recipes.detected(project, file, target)
    };
    if !project.ships(file) {
        detected.setup = generator(project).map(str::to_owned);
    }
    Some(detected)
}

pub fn command(project: &Project, topic: Topic) -> Option<String> {
    let (_, recipes) = read(project)?;
    Some(format!("make {}", target_for(&recipes, topic)?))
}

fn target_for(recipes: &Recipes, topic: Topic) -> Option<&'static str> {
    let mut names = topic.script_names().iter().copied();
    names.find(|name| recipes.rules.contains_key(*name))
}

/// The command that writes the makefile in a fresh checkout.
fn generator(project: &Project) -> Option<&'static str> {
    let generators = [
        ("Makefile.PL", "perl Makefile.PL"),
        ("configure", "./configure"),
        ("configure.ac", "autoreconf -i && ./configure"),
    ];
    let (_, command) = generators
        .into_iter()
        .find(|(file, _)| project.ships(file))?;
    Some(command)
}

fn read(project: &Project) -> Option<(&'static str, Recipes)> {
    let mut files = MAKEFILES.iter().copied();
    files.find_map(|file| Some((file, parse(&project.read(file)?))))
}

fn parse(text: &str) -> Recipes {
    let assignment = scripts::regex(r"^(?:export +)?(\w+) *[:?]*= *(.*)");
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");

    let mut recipes = Recipes::default();
    let mut current: Vec<&str> = Vec::new();
    for line in text.lines() {
        if let Some(found) = assignment.captures(line) {
            recipes
                .variables
                .insert(found[1].to_owned(), found[2].to_owned());
            continue;
        }

        let (needs, recipe) = if line.starts_with('\t') {
            ("", line)
        } else if let Some((targets, rest)) = split_rule(line) {
            current = targets.split_whitespace().collect();
            rest.split_once(';').unwrap_or((rest, ""))
        } else {
            continue;
        };
        for target in &current {
            let rule = recipes.rules.entry((*target).to_owned()).or_default();
            rule.needs
                .extend(needs.split_whitespace().map(str::to_owned));
            rule.lines.push(recipe.to_owned());
        }
    }
    recipes
}

/// The targets and what follows them, if `line` starts a rule.
fn split_rule(line: &str) -> Option<(&str, &str)> {
    let (targets, rest) = line.split_once(':')?;
    let rest = rest.trim_start_matches(':');
    if line.starts_with('#') || targets.contains('=') || rest.starts_with('=') {
        return None;
    }
    Some((targets, rest))
}
