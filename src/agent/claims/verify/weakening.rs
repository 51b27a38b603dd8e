//! Signs that a pass was bought by weakening the tests or the check. They are gaps, never accusations.

use super::suites::Topic;
use super::work::Work;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, FILE_NAME, Policy};
use crate::model::text::{self, path_name};
use crate::model::verdict::{Code, Reason};
use crate::sys::git::{ByteSlice, Change, Item, Repo};
use crate::trust::config;
use regex::bytes::Regex;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 2000;

const SOURCES: &str =
    "rs py js jsx mjs cjs ts tsx mts go rb java kt cs php swift c cc cpp ex exs dart sh bats t";
const SWITCHES_OFF: &str = r"(?-u)\b(?:it|test|describe|suite|context)\.(?:skip|only|todo|failing)\b|\b(?:xit|xtest|xdescribe|fdescribe)\b ?[('\x22]|#\[ignore|\bpytest\.(?:mark\.)?(?:skip|xfail)\w*|@unittest\.(?:skip\w*|expectedFailure)|\.skipTest\(|\bt\.[sS]kip\w*\(|@(?:Disabled|Ignore)\b|\[Ignore\b|\bmarkTestSkipped\b|\{ ?(?:skip|only): true|\bDISABLED_|\bXCTSkip";
const DEFINES_TEST: &str = r"(?m-u)^\s*(?:#\[(?:\w+::)?test\b|(?:async )?def test|func [tT]est|@[tT]est\b|\[(?:Fact|Test)\]|[xf]?(?:it|test)(?:\.\w+)?[( ]['\x22`]|public function test|TEST(?:_F)?\()";
/// The starts of the names of files that tell a runner what to run.
const RUNNER_SETTINGS: &str = "pytest.ini tox.ini conftest.py jest.config. vitest.config. .mocharc .rspec phpunit.xml nextest.toml";
const LINT_SETTINGS: &str = ".eslintrc .eslintignore eslint.config. ruff.toml .ruff.toml .flake8 clippy.toml .golangci. .rubocop.yml";
const TYPE_SETTINGS: &str = "tsconfig. mypy.ini pyrightconfig.json";

pub fn gaps(work: &Work, policy: &Policy, checks: &[Check], topic: Topic) -> Result<Vec<Reason>> {
    let Some(base) = work.base()? else {
        return Ok(Vec::new());
    };
    let (repo, base_tree) = (work.repo, work.repo.tree_of(Some(base))?);
    let changes = repo.diff(base_tree, work.target.tree)?;
    let weakened = if topic == Topic::Tests {
        weakened_tests(repo, &changes)
    } else {
        Vec::new()
    };
    let mut edited: Vec<String> = changes
        .iter()
        .filter_map(|change| edited_setting(repo, change, checks, topic))
        .collect();
    if changes.iter().any(|change| change.path == FILE_NAME) {
        edited.extend(edited_policy(repo, base_tree, policy, checks));
    }

    let gap = |(code, signs): (Code, Vec<String>)| {
        (!signs.is_empty())
            .then(|| code.because(format!("since {}: {}", base.short(), text::list(&signs))))
    };
    Ok([
        (Code::TestsWeakened, weakened),
        (Code::CheckChanged, edited),
    ]
    .into_iter()
    .filter_map(gap)
    .collect())
}

fn content(repo: &Repo, item: Option<Item>) -> Vec<u8> {
    let blob = item.and_then(Item::as_blob).filter(|blob| {
        repo.size_of(*blob)
            .is_some_and(|size| size <= MAX_FILE_BYTES)
    });
    blob.and_then(|blob| repo.blob(blob).ok())
        .unwrap_or_default()
}

/// An uncommitted file's bytes are on disk only.
fn content_now(repo: &Repo, change: &Change) -> Vec<u8> {
    use std::io::Read;
    let mut bytes = Vec::new();
    let file = change.after.and_then(|_| {
        crate::sys::platform::open_regular(&repo.path_of(change.path.as_ref()).ok()?).ok()
    });
    let small = file.filter(|file| {
        file.metadata()
            .is_ok_and(|metadata| metadata.len() <= MAX_FILE_BYTES)
    });
    small.and_then(|mut file| file.read_to_end(&mut bytes).ok());
    bytes
}

fn file_name(change: &Change) -> &[u8] {
    change.path.rsplit_str("/").next().unwrap_or_default()
}

fn weakened_tests(repo: &Repo, changes: &[Change]) -> Vec<String> {
    let is_source = |change: &&Change| {
        change
            .path
            .rsplit_once_str(".")
            .is_some_and(|(_, end)| SOURCES.split(' ').any(|known| end == known.as_bytes()))
    };
    let sources: Vec<&Change> = changes.iter().filter(is_source).take(MAX_FILES).collect();
    if sources.is_empty() {
        return Vec::new();
    }
    let (Ok(switches_off), Ok(defines_test)) = (Regex::new(SWITCHES_OFF), Regex::new(DEFINES_TEST))
    else {
        return Vec::new();
    };
    let (mut signs, mut losses, mut balance) = (Vec::new(), Vec::new(), 0);
    for change in &sources {
        let moved_to_or_from = |other: &&Change| {
            (other.before, other.after) == (change.after, change.before)
                || (change.after.is_none()
                    && other.before.is_none()
                    && file_name(other) == file_name(change))
        };
        let moved = (change.before.is_none() || change.after.is_none())
            && sources.iter().any(moved_to_or_from);
        let (name, before, after) = (
            path_name(&change.path),
            content(repo, change.before),
            content_now(repo, change),
        );
        let count = |pattern: &Regex, text: &[u8]| pattern.find_iter(text).count() as i64;
        if !moved && count(&switches_off, &after) > count(&switches_off, &before) {
            let mut markers = switches_off.find_iter(&after).map(|found| found.as_bytes());
            let marker = markers
                .find(|marker| after.find_iter(marker).count() > before.find_iter(marker).count());
            let marker = marker.unwrap_or(b"skip").to_str_lossy();
            signs.push(format!(
                "`{}` added in {name}",
                marker
                    .trim_end_matches(['(', '\'', '"', ' '])
                    .replace("#[ignore", "#[ignore]")
            ));
        }
        let lost = count(&defines_test, &before) - count(&defines_test, &after);
        balance -= lost;
        let mut words = name.split(|c: char| !c.is_alphanumeric());
        if change.after.is_none()
            && !moved
            && words.any(|word| matches!(word, "test" | "tests" | "spec"))
        {
            signs.push(format!("{name} deleted"));
            balance += lost;
        } else if lost > 0 && !moved {
            losses.push(format!("{} removed from {name}", text::count(lost, "test")));
        }
    }
    // Tests that moved to another file are not lost.
    signs.extend(losses.into_iter().filter(|_| balance < 0));
    signs
}

fn edited_setting(repo: &Repo, change: &Change, checks: &[Check], topic: Topic) -> Option<String> {
    let (name, path) = (file_name(change), path_name(&change.path));
    let settings = match topic {
        Topic::Tests => RUNNER_SETTINGS,
        Topic::Lint => LINT_SETTINGS,
        Topic::Types => TYPE_SETTINGS,
        Topic::Build => "",
    };
    let commands: Vec<String> = checks
        .iter()
        .map(|check| check.definition.command_line())
        .collect();
    let words = || {
        commands
            .iter()
            .flat_map(|command| command.split_whitespace())
    };
    if name == b"package.json" && change.before.is_some() {
        let scripts = |bytes: Vec<u8>| {
            serde_json::from_slice::<serde_json::Value>(&bytes).unwrap_or_default()["scripts"]
                .clone()
        };
        let (before, after) = (
            scripts(content(repo, change.before)),
            scripts(content_now(repo, change)),
        );
        let script = words().find(|word| {
            before
                .get(word)
                .is_some_and(|script| Some(script) != after.get(word))
        })?;
        return Some(format!("the script `{script}` edited in {path}"));
    }
    let is_run = change.before.is_some()
        && words().any(|word| {
            word.trim_start_matches("./") == path || (word == "make" && path == "Makefile")
        });
    let is_setting = settings
        .split_whitespace()
        .any(|start| name.starts_with(start.as_bytes()));
    (is_run || is_setting).then(|| format!("{path} edited"))
}

fn edited_policy(
    repo: &Repo,
    base_tree: ObjectId,
    policy: &Policy,
    checks: &[Check],
) -> Vec<String> {
    let before = config::read_committed(repo, base_tree, "the base")
        .ok()
        .flatten();
    let Some(before) = before.and_then(|parsed| parsed.understood().ok()) else {
        return Vec::new();
    };
    let mut signs = Vec::new();
    for old in &before.checks {
        let is_used = checks.iter().any(|check| check.name == old.name);
        let limits = |check: &Check| {
            (
                check.rules.min_tests,
                check.rules.max_skipped,
                check.rules.excused.len(),
            )
        };
        signs.extend(match policy.check(&old.name) {
            None => Some(format!("the check `{}` removed", old.name)),
            Some(new) if old.required && !new.required => {
                Some(format!("the check `{}` made optional", old.name))
            }
            Some(new) if is_used && new.definition != old.definition => Some(format!(
                "`{}` was {} and is now {}",
                old.name,
                old.definition.describe(),
                new.definition.describe()
            )),
            Some(new) if is_used && limits(new) != limits(old) => {
                Some(format!("the limits of `{}` edited", old.name))
            }
            Some(_) => None,
        });
    }
    signs.extend((before.agent != policy.agent).then(|| format!("[agent] edited in {FILE_NAME}")));
    signs
}
