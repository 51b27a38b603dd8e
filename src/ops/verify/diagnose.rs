//! Says what differs between a replay and its original, and what is likely to have caused it.

use crate::ecosystem::clutter::is_clutter;
use crate::ecosystem::isolation::dropped_variables;
use crate::model::error::OrLog;
use crate::model::receipt::{Environment, Receipt, TestOutcome, steady_name};
use crate::model::text;
use crate::model::verdict::Diagnosis;
use crate::ops::record::{last_lines, this_machine};
use crate::storage::evidence::{Bundle, LOG, Outcomes};
use crate::sys::git::{ByteSlice, Repo};
use std::collections::{BTreeMap, BTreeSet};

const LOG_LINES: usize = 12;
/// How many lines are shown after the one that names a failing test.
const LINES_AFTER_MENTION: usize = 2;
const MAX_NAMES: usize = 200;

/// A receipt, with its evidence if that could be found.
#[derive(Clone, Copy)]
pub struct RunWithEvidence<'a> {
    pub receipt: &'a Receipt,
    pub bundle: Option<&'a Bundle>,
}

impl RunWithEvidence<'_> {
    fn log(&self) -> &[u8] {
        let log = self.bundle.and_then(|bundle| bundle.parts.get(LOG));
        log.map(Vec::as_slice).unwrap_or_default()
    }

    fn outcomes(&self) -> Option<Outcomes> {
        self.bundle?.outcomes()
    }

    /// Whether the log holds a variable's name, or the last part of a path.
    fn mentions(&self, name: &str) -> bool {
        let last_part = name.trim_end_matches('/').rsplit('/').next();
        self.log().contains_str(last_part.unwrap_or(name))
    }
}

pub fn diagnose(repo: &Repo, original: RunWithEvidence, replay: RunWithEvidence) -> Diagnosis {
    let before = &original.receipt.environment;
    let after = &replay.receipt.environment;

    // Our files and variables tell what the original had only if it ran among them.
    let mut ignored_files = Vec::new();
    let mut dropped_variables = Vec::new();
    if before.same_machine(&this_machine()) && original.receipt.ran_in_place() {
        ignored_files = suspect_files(repo, replay);
        dropped_variables = suspect_variables(original.receipt, replay);
    }

    Diagnosis {
        tests: differing_tests(original, replay),
        original_log: relevant_end(original.log(), replay.receipt),
        replay_log: relevant_end(replay.log(), replay.receipt),
        ignored_files,
        lock_files: differing_lock_files(before, after),
        tools: differing_tools(before, after),
        dropped_variables,
        platform: differing_platform(before, after),
        history: differing_history(original.receipt, replay.receipt),
        explanation: None,
    }
}

/// The ignored files of the workspace, the likeliest causes first.
fn suspect_files(repo: &Repo, replay: RunWithEvidence) -> Vec<String> {
    let ignored = repo
        .ignored()
        .or_log("list the ignored files")
        .unwrap_or_default();
    let mut names: Vec<String> = ignored.iter().map(|path| text::path_name(path)).collect();
    names.sort_by_cached_key(|name| {
        (
            is_clutter(name.as_bytes().as_bstr()),
            !replay.mentions(name),
        )
    });
    names.truncate(MAX_NAMES);
    names
}

/// The variables that a clean run does not get, first those that the replay's log mentions.
fn suspect_variables(original: &Receipt, replay: RunWithEvidence) -> Vec<String> {
    let passed = match &original.definition {
        Some(definition) => definition.env.as_slice(),
        None => &[],
    };
    let mut names: Vec<String> = dropped_variables(passed)
        .keys()
        .map(|name| name.to_string_lossy().into_owned())
        .collect();
    names.sort_by_cached_key(|name| !replay.mentions(name));
    names
}

fn differing_lock_files(original: &Environment, replay: &Environment) -> Vec<String> {
    let mut found = Vec::new();
    for (path, digest) in &original.lock_files {
        match replay.lock_files.get(path) {
            None => found.push(format!("{path} is ignored, and only the original had it")),
            Some(other) if other != digest => {
                found.push(format!("{path} is ignored, and was resolved differently"));
            }
            Some(_) => {}
        }
    }
    found
}

fn differing_tools(original: &Environment, replay: &Environment) -> Vec<String> {
    let mut found = Vec::new();
    for (command, version) in &original.tools {
        if let Some(other) = replay.tools.get(command)
            && other != version
        {
            found.push(format!("{command}: {}", contrast(version, other)));
        }
    }
    found
}

fn differing_history(original: &Receipt, replay: &Receipt) -> Option<String> {
    let has_history = replay.definition.as_ref()?.history;
    let difference = if replay
        .environment
        .has_other_history_than(&original.environment)
    {
        "the tags, the default branch or the depth of the clone differ from the original's"
    } else if !has_history && original.ran_in_place() && original.revision.is_some() {
        "only the original had earlier commits, tags and the remote's default branch; \
         `history = true` in the check gives them to a replay"
    } else {
        return None;
    };
    Some(difference.to_owned())
}

fn differing_platform(original: &Environment, replay: &Environment) -> Option<String> {
    let before = format!("{} {}", original.os, original.arch);
    let after = format!("{} {}", replay.os, replay.arch);
    if before == after {
        return None;
    }
    Some(contrast(&before, &after))
}

fn contrast(original: &str, replay: &str) -> String {
    format!("{original} in the original, {replay} in the replay")
}

/// The lines up to the last mention of a test that failed in the replay, or else the very end.
fn relevant_end(log: &[u8], replay: &Receipt) -> Vec<String> {
    let end = end_of_last_mention(log, replay).unwrap_or(log.len());
    last_lines(&log[..end], LOG_LINES)
}

fn end_of_last_mention(log: &[u8], replay: &Receipt) -> Option<usize> {
    let test = replay.tests.as_ref()?.failing.first()?;
    let mention = log.rfind(test.rsplit("::").next()?)?;
    let length = log[mention..].find_iter("\n").nth(LINES_AFTER_MENTION)?;
    Some(mention + length)
}

/// How a test ended in each of the two runs. Several tests may share a name.
#[derive(Default)]
struct TestInBoth {
    original: BTreeSet<TestOutcome>,
    replay: BTreeSet<TestOutcome>,
}

/// The tests that ended differently, first those that failed in the replay.
fn differing_tests(original: RunWithEvidence, replay: RunWithEvidence) -> Vec<String> {
    let Some((before, after)) = original.outcomes().zip(replay.outcomes()) else {
        let failing = replay.receipt.tests.iter().flat_map(|tests| &tests.failing);
        return failing
            .map(|name| format!("{name}: failed in the replay"))
            .collect();
    };

    let mut by_name: BTreeMap<String, TestInBoth> = BTreeMap::new();
    for (name, outcome) in before {
        by_name
            .entry(steady_name(&name).into_owned())
            .or_default()
            .original
            .insert(outcome);
    }
    for (name, outcome) in after {
        by_name
            .entry(steady_name(&name).into_owned())
            .or_default()
            .replay
            .insert(outcome);
    }

    let mut differing: Vec<_> = by_name
        .iter()
        .filter(|(_, test)| describe(&test.original) != describe(&test.replay))
        .collect();
    differing.sort_by_key(|(_, test)| !test.replay.contains(&TestOutcome::Failed));
    differing
        .iter()
        .take(MAX_NAMES)
        .map(|(name, test)| {
            let difference = contrast(describe(&test.original), describe(&test.replay));
            format!("{name}: {difference}")
        })
        .collect()
}

fn describe(outcomes: &BTreeSet<TestOutcome>) -> &'static str {
    if outcomes.contains(&TestOutcome::Failed) {
        return "failed";
    }
    match outcomes.first() {
        None => "not run",
        Some(TestOutcome::Passed) => "passed",
        Some(_) => "skipped",
    }
}
