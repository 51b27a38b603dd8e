//! Imports point down the layers, and each outside thing is touched in one place.

use crate::support::SOURCE;
use regex::Regex;
use std::path::{Path, PathBuf};

/// The modules of `main.rs` with their layers, numbered from the top.
fn layers() -> Vec<(String, usize)> {
    let main = std::fs::read_to_string(format!("{SOURCE}/src/main.rs")).unwrap();
    let groups = main.split("\n// ").skip(1).enumerate();
    let name = |line: &str| Some(line.strip_prefix("mod ")?.trim_end_matches(';').to_owned());
    groups.flat_map(|(layer, group)| group.lines().filter_map(name).map(move |module| (module, layer))).collect()
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The code of a module, file by file, without comments or tests.
fn code_of(module: &str) -> Vec<(PathBuf, String)> {
    let is_test =
        |path: &Path| path.strip_prefix(SOURCE).unwrap().iter().any(|part| part.to_string_lossy().starts_with("tests"));
    let paths = files_below(&Path::new(SOURCE).join("src").join(module))
        .into_iter()
        .filter(|path| path.exists() && !is_test(path));
    let code = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        (path, lines.collect::<Vec<_>>().join("\n"))
    };
    let files: Vec<_> = paths.map(code).collect();
    assert!(!files.is_empty(), "{module}");
    files
}

fn imports(module: &str) -> Vec<(PathBuf, String)> {
    let import = Regex::new(r"crate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let mut found = Vec::new();
    for (path, code) in code_of(module) {
        for names in import.captures_iter(&code).map(|capture| capture.get(1).or(capture.get(2)).unwrap().as_str()) {
            found.extend(
                names.split(',').map(|name| (path.clone(), name.trim().split("::").next().unwrap().to_owned())),
            );
        }
    }
    found
}

#[test]
fn imports_point_down_and_never_in_a_circle() {
    let layers = layers();
    assert_eq!(layers.last().unwrap().1, 4);
    let mut edges = Vec::new();
    for (module, layer) in &layers {
        for (path, imported) in imports(module).into_iter().filter(|(_, imported)| imported != module) {
            let theirs = layers.iter().find(|(name, _)| *name == imported).map_or(usize::MAX, |(_, layer)| *layer);
            assert!(theirs >= *layer, "{} imports {imported}, from a layer above it", path.display());
            edges.push((module.clone(), imported));
        }
    }
    assert!(edges.len() > 100);
    // Whatever imports nothing that is left can go. A circle would remain.
    while let Some(leaf) = edges.iter().map(|(_, to)| to.clone()).find(|to| edges.iter().all(|(from, _)| from != to)) {
        edges.retain(|(_, to)| *to != leaf);
    }
    edges.sort();
    edges.dedup();
    assert_eq!(edges, []);
}

#[test]
fn each_outside_thing_has_one_owner() {
    let owners = [
        (r"\bgix::", &["git"][..]),
        (r"\bminisign::", &["signing"]),
        (r"\bCommand::new\b", &["git", "process", "signing", "platform"]),
        (r"\b(rustix::|std::os::)", &["platform", "process"]),
        (r"\be?print(ln)?!|\bclap::", &["cli"]),
    ];
    let input_or_output = Regex::new(r"\bstd::(fs|env|net|process)\b").unwrap();
    for (module, layer) in layers() {
        for (path, code) in code_of(&module) {
            for (pattern, allowed) in owners {
                assert!(
                    allowed.contains(&module.as_str()) || !Regex::new(pattern).unwrap().is_match(&code),
                    "{} uses {pattern}",
                    path.display()
                );
            }
            assert!(layer < 4 || !input_or_output.is_match(&code), "{} is not pure", path.display());
        }
    }
}
