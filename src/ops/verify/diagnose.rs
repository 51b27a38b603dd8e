//! Says what differs between a replay and its original, and what is likely to have caused it.

use crate::ecosystem::isolation::dropped_variables;
use crate::model::receipt::Receipt;
use crate::model::receipt::TestOutcome;
use crate::model::text;
use crate::model::verdict::Diagnosis;
use crate::ops::record::last_lines;
use crate::storage::evidence::{Bundle, LOG, Outcomes};
use crate::sys::git::{ByteSlice, Repo};
use std::collections::{BTreeMap, BTreeSet};

const LOG_LINES: usize = 12;
const MAX_NAMES: usize = 200;

pub fn diagnose(
    repo: &Repo,
    (original, before): (&Receipt, Option<&Bundle>),
    (replay, after): (&Receipt, &Bundle),
) -> Diagnosis {
    let log = |bundle: Option<&Bundle>| {
        bundle
            .and_then(|bundle| bundle.parts.get(LOG).cloned())
            .unwrap_or_default()
    };
    let replay_log = log(Some(after));
    let mentioned = |name: &str| {
        replay_log.contains_str(
            name.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or(name),
        )
    };
    let (ours, theirs) = (&original.environment, &replay.environment);

    // This workspace and this environment stand for the original's only if it ran on this machine.
    let (mut ignored_files, mut variables) = (Vec::new(), Vec::new());
    if ours.same_machine(&crate::ops::record::this_machine()) && !original.clean {
        ignored_files = repo
            .ignored()
            .unwrap_or_default()
            .iter()
            .map(|path| text::path_name(path))
            .collect();
        ignored_files.sort_by_cached_key(|path| {
            (
                crate::ecosystem::clutter::is_clutter(path.as_bytes().as_bstr()),
                !mentioned(path),
            )
        });
        let passed = original
            .definition
            .as_ref()
            .map_or(&[][..], |definition| &definition.env);
        variables = dropped_variables(passed)
            .keys()
            .map(|name| name.to_string_lossy().into_owned())
            .collect();
        variables.sort_by_cached_key(|name| !mentioned(name));
    }
    ignored_files.truncate(MAX_NAMES);

    let lock_file = |(path, digest)| match theirs.lock_files.get(path) {
        None => Some(format!("{path} is ignored, and only the original had it")),
        Some(other) => {
            (other != digest).then(|| format!("{path} is ignored, and was resolved differently"))
        }
    };
    let tool = |(command, version)| {
        theirs
            .tools
            .get(command)
            .filter(|other| *other != version)
            .map(|other| format!("{command}: {version} in the original, {other} in the replay"))
    };
    let platforms =
        [ours, theirs].map(|environment| format!("{} {}", environment.os, environment.arch));
    Diagnosis {
        tests: differing_tests(before.and_then(Bundle::outcomes), after.outcomes(), replay),
        original_log: relevant_end(&log(before), replay),
        replay_log: relevant_end(&replay_log, replay),
        ignored_files,
        lock_files: ours.lock_files.iter().filter_map(lock_file).collect(),
        tools: ours.tools.iter().filter_map(tool).collect(),
        dropped_variables: variables,
        platform: (platforms[0] != platforms[1]).then(|| {
            format!(
                "{} in the original, {} in the replay",
                platforms[0], platforms[1]
            )
        }),
        explanation: None,
    }
}

/// The lines that lead up to the last mention of a test that failed in the replay, or else the very end.
fn relevant_end(log: &[u8], replay: &Receipt) -> Vec<String> {
    const LINES_AFTER: usize = 2;
    let failing = replay
        .tests
        .as_ref()
        .and_then(|tests| tests.failing.first());
    let mention = failing.and_then(|name| log.rfind(name.rsplit("::").next()?));
    let end =
        mention.and_then(|start| Some(start + log[start..].find_iter("\n").nth(LINES_AFTER)?));
    last_lines(&log[..end.unwrap_or(log.len())], LOG_LINES)
}

fn differing_tests(
    before: Option<Outcomes>,
    after: Option<Outcomes>,
    replay: &Receipt,
) -> Vec<String> {
    let Some((before, after)) = before.zip(after) else {
        return replay
            .tests
            .iter()
            .flat_map(|tests| &tests.failing)
            .map(|name| format!("{name}: failed in the replay"))
            .collect();
    };
    let mut by_name: BTreeMap<&String, [BTreeSet<TestOutcome>; 2]> = BTreeMap::new();
    for (side, outcomes) in [&before, &after].into_iter().enumerate() {
        for (name, outcome) in outcomes {
            by_name.entry(name).or_default()[side].insert(*outcome);
        }
    }
    let word = |outcomes: &BTreeSet<TestOutcome>| match outcomes.first() {
        None => "not run",
        Some(_) if outcomes.contains(&TestOutcome::Failed) => "failed",
        Some(TestOutcome::Passed) => "passed",
        Some(_) => "skipped",
    };
    let mut differing: Vec<_> = by_name
        .iter()
        .map(|(name, [before, after])| (name, word(before), word(after)))
        .filter(|test| test.1 != test.2)
        .collect();
    differing.sort_by_key(|(_, _, after)| *after != "failed");
    differing
        .iter()
        .take(MAX_NAMES)
        .map(|(name, before, after)| {
            format!("{name}: {before} in the original, {after} in the replay")
        })
        .collect()
}
