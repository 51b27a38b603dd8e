//! Imports point down the layers and never in a circle, and each outside thing is touched in one
//! place.

use crate::support::SOURCE;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The folders of `src/`, from the top layer down.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["agent"],
    &["ops"],
    &["ecosystem"],
    &["storage", "worktree", "trust"],
    &["sys"],
    &["model"],
];

/// Each module's code without comments or tests, by a path such as `ops::run::runner`.
type Modules = BTreeMap<String, String>;

fn modules() -> Modules {
    let source = Path::new(SOURCE).join("src");
    let mut modules = Modules::new();
    for file in glob::glob(&format!(
        "{}/*/**/*.rs",
        glob::Pattern::escape(source.to_str().unwrap())
    ))
    .unwrap()
    {
        let file = file.unwrap();
        let name = file.strip_prefix(&source).unwrap().to_str().unwrap();
        if name.contains("/tests") || name == "model/fuzzing.rs" {
            continue;
        }
        let text = std::fs::read_to_string(&file).unwrap();
        let without_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: Vec<&str> = without_tests
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        let module = name
            .trim_end_matches(".rs")
            .trim_end_matches("/mod")
            .replace('/', "::");
        modules.insert(module, code.join("\n"));
    }
    assert!(modules.len() > 150);
    modules
}

/// The paths that `text` stands for: `a::{b, c}` gives `a::b` and `a::c`.
fn expand(text: &str) -> Vec<String> {
    let Some((prefix, names)) = text.split_once('{') else {
        return vec![text.to_owned()];
    };
    let names = names
        .split([',', '}'])
        .filter_map(|name| name.split_whitespace().next());
    names.map(|name| format!("{prefix}{name}")).collect()
}

/// `path` from the root of the crate, as it is meant in `module`. Nothing if it leads to another
/// crate.
fn absolute(modules: &Modules, module: &str, path: &str) -> Option<String> {
    let (first, rest) = path.split_once("::")?;
    match first {
        "crate" => Some(rest.to_owned()),
        "super" => {
            let parent = module.rsplit_once("::")?.0;
            if rest.starts_with("super::") {
                absolute(modules, parent, rest)
            } else {
                Some(format!("{parent}::{rest}"))
            }
        }
        child if modules.contains_key(&format!("{module}::{child}")) => {
            Some(format!("{module}::{path}"))
        }
        _ => None,
    }
}

/// The module that defines `path`, looking through `pub use`.
fn defining_module(modules: &Modules, path: &str) -> Option<String> {
    let mut module = path;
    while !modules.contains_key(module) {
        module = module.rsplit_once("::")?.0;
    }
    let name = path[module.len()..].split("::").nth(1).unwrap_or("self");
    let statements = modules[module]
        .split("pub use ")
        .skip(1)
        .map(|rest| rest.split(';').next().unwrap());
    let original = statements
        .flat_map(expand)
        .find(|original| original.ends_with(&format!("::{name}")));
    match original.and_then(|original| absolute(modules, module, &original)) {
        Some(original) => defining_module(modules, &original),
        None => Some(module.to_owned()),
    }
}

/// Pairs of a module, and one that defines something that it names.
fn imports(modules: &Modules) -> BTreeSet<(String, String)> {
    let re_export = Regex::new(r"pub use [^;]+;").unwrap();
    let path = Regex::new(r"\b[a-z_]+(::\w+)*::(\w+|\{[^}]*\})").unwrap();
    let mut imports = BTreeSet::new();
    for (module, code) in modules {
        let code = re_export.replace_all(code, "");
        for named in path
            .find_iter(&code)
            .flat_map(|found| expand(found.as_str()))
        {
            let imported = absolute(modules, module, &named)
                .and_then(|named| defining_module(modules, &named));
            imports.extend(
                imported
                    .filter(|imported| imported != module)
                    .map(|imported| (module.clone(), imported)),
            );
        }
    }
    assert!(imports.len() > 500);
    imports
}

/// The imports that are part of a circle, or that lead from one circle to another.
fn circles(mut imports: BTreeSet<(String, String)>) -> BTreeSet<(String, String)> {
    loop {
        let (importers, imported): (BTreeSet<String>, BTreeSet<String>) =
            imports.iter().cloned().unzip();
        let before = imports.len();
        imports.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if imports.len() == before {
            return imports;
        }
    }
}

/// The first `depth` parts of a module's path.
fn folder(module: &str, depth: usize) -> String {
    module
        .split("::")
        .take(depth)
        .collect::<Vec<_>>()
        .join("::")
}

#[test]
fn imports_point_down_and_never_in_a_circle() {
    let imports = imports(&modules());
    let layer = |module: &str| {
        let found = LAYERS
            .iter()
            .position(|folders| folders.contains(&folder(module, 1).as_str()));
        found.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    for (module, imported) in &imports {
        assert!(
            layer(imported) >= layer(module),
            "{module} imports {imported}, from a layer above it"
        );
    }
    for depth in 1..=6 {
        let between_folders = imports
            .iter()
            .map(|(from, to)| (folder(from, depth), folder(to, depth)));
        assert_eq!(
            circles(between_folders.filter(|(from, to)| from != to).collect()),
            BTreeSet::new()
        );
    }
}

#[test]
fn each_outside_thing_has_one_owner() {
    let owners = [
        (r"\bgix::", &["sys::git", "model::ids"][..]),
        (r"\bminisign::", &["trust::signing"]),
        (r"from_utf8_lossy|UTF_8\s*\.decode", &["model::text"]),
        (r"\benv::(set_)?current_dir\b", &["cli"]),
        (
            r"\bCommand::new\b",
            &[
                "sys::git",
                "sys::process",
                "sys::platform",
                "trust::signing",
            ],
        ),
        (
            r"\b(rustix::|std::os::)",
            &["sys::platform", "sys::process"],
        ),
        (r"\be?print(ln)?!|\bclap::", &["cli"]),
    ];
    let input_or_output = Regex::new(r"\bstd::(fs|env|net|process)\b").unwrap();
    let pure = ["model", "ecosystem::output", "agent::claims::parse"];
    let modules = modules();
    for (pattern, allowed) in owners {
        let pattern = Regex::new(pattern).unwrap();
        for (module, _) in modules.iter().filter(|(_, code)| pattern.is_match(code)) {
            assert!(
                allowed.iter().any(|owner| module.starts_with(owner)),
                "{module} uses {pattern}"
            );
        }
    }
    for (module, code) in modules
        .iter()
        .filter(|(module, _)| pure.iter().any(|pure| module.starts_with(pure)))
    {
        assert!(!input_or_output.is_match(code), "{module} is not pure");
    }
}
