//! Finds a call of `process.exit` that a test could reach, by reading the tests and what they import.

use super::test_source::{is_script, test_scripts};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::resolve;
use crate::ecosystem::{folders, manifest, scripts};
use std::collections::{HashMap, HashSet};

/// The path of such a file, from the root.
pub fn find<'r>(run: &'r CheckRun) -> Option<&'r str> {
    let exit = scripts::regex(r"\bprocess\.exit\((?:0\)|[^\d])");
    // What follows runs only where the file is started as a program.
    let program_part = scripts::regex(r"require\.main\b|import\.meta\.main\b|process\.argv\[1\]");
    let import = scripts::regex(r#"(?:\bfrom|\bimport|\brequire)\s*\(?\s*['"](\.[^'"\n]*)['"]"#);
    let sources = run.files().iter().filter(|path| is_script(path));
    let by_module: HashMap<&str, &str> = sources
        .filter_map(|path| path.to_str())
        .map(|path| (module_name(path), path))
        .collect();

    let mut waiting: Vec<&str> = test_scripts(run).filter_map(|path| path.to_str()).collect();
    let mut seen = HashSet::new();
    while let Some(path) = waiting.pop() {
        if !seen.insert(path) {
            continue;
        }
        let text = run.read(path).unwrap_or_default();
        let mut lines = manifest::code_lines(&text).take_while(|line| !program_part.is_match(line));
        if lines.any(|line| exit.is_match(line)) {
            return Some(path);
        }
        let imported = import
            .captures_iter(&text)
            .filter_map(|found| resolve(folders::parent(path), &found[1]));
        waiting.extend(imported.filter_map(|path| by_module.get(module_name(&path)).copied()));
    }
    None
}

/// An import may leave out the extension and `index`, or give `.js` for a TypeScript file.
fn module_name(path: &str) -> &str {
    let stem = match path.rsplit_once('.') {
        Some((stem, _)) if is_script(path.as_ref()) => stem,
        _ => path,
    };
    match stem {
        "index" => "",
        _ => stem.trim_end_matches("/index"),
    }
}
