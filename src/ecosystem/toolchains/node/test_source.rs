//! Finds the calls that define tests in a JavaScript source, without running it.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::scripts::regex;
use crate::ecosystem::toolchain::Names;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub const EXTENSIONS: Names = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts"];

const STRING: &str = r#"'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\[\s\S]|[^`\\])*`"#;

/// A slash starts a regular expression where no value comes before it.
const PATTERN: &str = r"[=(,:!&|?\[]\s*/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/*\\\[\n])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\[\n])*/";

/// Comments, strings and patterns are matched too, so that a call inside one is passed over.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:it|test|specify|describe|suite|context)(?:\.\w+)*|fit|fdescribe";
    regex(&format!(
        r"//.*|/\*[\s\S]*?\*/|{STRING}|{PATTERN}|\b(?<name>{name})\b"
    ))
});
static TITLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^\(\s*({STRING})\s*[,)]")));

/// Such as `it.only("adds", …)`.
pub struct TestCall<'s> {
    pub name: &'s str,
    /// If it is plain text.
    pub title: Option<String>,
    /// It starts its line, so it is most likely in no condition, loop or function.
    pub is_top_level: bool,
}

pub fn calls_in(source: &str) -> Vec<TestCall<'_>> {
    let names = TOKEN
        .captures_iter(source)
        .filter_map(|token| token.name("name"));
    names
        .filter(|found| source[found.end()..].starts_with(['(', '.']))
        .map(|found| TestCall {
            name: found.as_str(),
            title: plain_title(&source[found.end()..]),
            is_top_level: starts_line(&source[..found.start()]),
        })
        .collect()
}

fn starts_line(before: &str) -> bool {
    let before = before.strip_suffix("await ").unwrap_or(before);
    before.is_empty() || before.ends_with('\n')
}

/// The first argument in `call`, unless the runner or a template fills something into it.
fn plain_title(call: &str) -> Option<String> {
    let quoted = TITLE.captures(call)?.get(1)?.as_str();
    let title = quoted[1..quoted.len() - 1]
        .replace("\\'", "'")
        .replace("\\\"", "\"");
    (!title.is_empty() && !title.contains(['$', '%', '\\', '\n'])).then_some(title)
}

/// The files in the check's directory that may hold tests, from the root.
pub fn test_scripts<'r>(run: &'r CheckRun) -> impl Iterator<Item = &'r Path> {
    run.files()
        .iter()
        .map(Path::new)
        .filter(|path| path.starts_with(&run.definition.directory) && may_hold_tests(path))
}

/// By the usual conventions, such as `a.test.js` and `test/a.js`.
pub fn is_named_as_test(path: &str) -> bool {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?:^|[/._-])(?:test|spec)s?(?:__)?(?:[/.].*)?\.[cm]?[jt]sx?$"));
    NAME.is_match(path)
}

fn may_hold_tests(path: &Path) -> bool {
    let name = path.to_string_lossy();
    is_script(path) && (name.contains("test") || name.contains("spec"))
}

pub fn is_script(path: &Path) -> bool {
    path.extension()
        .is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
}
