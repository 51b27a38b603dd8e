//! Keeps secrets and local paths out of the words that a receipt holds.

use super::masker::Masker;
use crate::model::receipt::{Actor, ChangeReport, Expectation, Receipt, Session};
use crate::model::secrets;
use std::collections::BTreeMap;
use std::path::Path;
use std::{env, mem};

/// Masks every field that can hold someone's own words. Everything that is signed passes through
/// here. Each field is named, so that a new one does not compile until it has a place.
pub fn mask_receipt(receipt: &mut Receipt, masker: &Masker) {
    let Receipt {
        claim,
        limitations,
        not_found,
        report_error,
        precondition_failed,
        foreign_code,
        observations,
        session,
        lesson,
        change,
        task,
        branch,
        actor:
            Actor {
                agent,
                session: session_name,
                subagent,
                trigger: _,
            },
        touched,
        untracked,
        absent,
        dirty_submodules,
        tests,
        artifacts,
        environment,
        // `Job::draft` has masked these, where they are not the policy's.
        definition: _,
        check: _,
        // Ids, numbers, and words of our own.
        r#type: _,
        format: _,
        kind: _,
        critical: _,
        revision: _,
        workspace_before: _,
        workspace_after: _,
        workspace_tracked: _,
        whole_tree: _,
        inputs_tree: _,
        workspace_changed: _,
        snapshot: _,
        untracked_entries: _,
        totals: _,
        exit_code: _,
        signal: _,
        timed_out: _,
        interrupted: _,
        setup_failed: _,
        only_chosen_tests: _,
        started_at: _,
        finished_at: _,
        duration_ms: _,
        output_digest: _,
        output_bytes: _,
        output_cut: _,
        evidence: _,
        cached_by: _,
        artifacts_digest: _,
        signer: _,
        previous: _,
        ledger: _,
        after: _,
        replay_of: _,
        clean: _,
        redacted: _,
        countersigns: _,
        waives: _,
        also_after: _,
        answers: _,
        retracts: _,
    } = receipt;

    let mut sentences: Vec<&mut String> = limitations.iter_mut().chain(foreign_code).collect();
    sentences.extend([claim, not_found, report_error].into_iter().flatten());
    let mut names = Vec::from_iter(branch);
    for label in [task, agent, session_name, subagent].into_iter().flatten() {
        *label = secrets::mask_sentence(label);
        names.push(label);
    }
    let mut paths = Vec::from_iter(
        [touched, untracked, absent, dirty_submodules]
            .into_iter()
            .flatten(),
    );

    // The host's name stays, since it tells a replica from a replay on the same machine. So do the commands of the
    // tools, which are run again: they are the policy's, or `lesson add` has refused them.
    names.extend(environment.tools.values_mut());
    // The names of tests were masked before their digests were taken, and must stay as they are.
    if let Some(tests) = tests {
        sentences.extend(&mut tests.stopped_because);
        sentences.extend(&mut tests.filtered_by);
    }
    sentences.extend(change.iter_mut().flat_map(ChangeReport::texts_mut));
    if let Some(lesson) = lesson {
        sentences.extend(&mut lesson.trigger);
        names.extend(lesson.scope.tools.values_mut());
    }
    if let Some(Session {
        claims, anomalies, ..
    }) = session
    {
        for claim in claims {
            sentences.push(&mut claim.text);
            sentences.extend(claim.reasons.iter_mut().map(|reason| &mut reason.detail));
        }
        paths.extend(anomalies.iter_mut().map(|anomaly| &mut anomaly.path));
    }
    for observation in observations {
        match Expectation::parse(&observation.expect) {
            Some(Expectation::Probe(_)) => {
                observation.detail = masker.probe_output(&observation.detail)
            }
            // The detail quotes the pattern, whose secret may be too short to be searched for.
            Some(Expectation::Output(pattern)) if pattern.contains(secrets::MASK) => {
                observation.detail = secrets::mask_pattern(&observation.detail);
                names.push(&mut observation.detail);
            }
            _ => names.push(&mut observation.detail),
        }
    }

    if let Some(line) = precondition_failed {
        *line = masker.probe_output(line);
    }

    for sentence in sentences {
        *sentence = masker.sentence(sentence);
    }
    for name in names {
        *name = masker.name(name);
    }
    for path in paths {
        *path = path.masked(|name| masker.name(name));
    }
    mask_keys(artifacts, masker);
    mask_keys(&mut environment.lock_files, masker);
}

/// Names that become the same are numbered, so that no entry is lost.
fn mask_keys<T>(map: &mut BTreeMap<String, T>, masker: &Masker) {
    for (name, value) in mem::take(map) {
        let masked = masker.name(&name);
        let mut key = masked.clone();
        let mut number = 1;
        while map.contains_key(&key) {
            number += 1;
            key = format!("{masked} ({number})");
        }
        map.insert(key, value);
    }
}

/// Writes the workspace as `.` and the home folder as `~`, and cuts other paths to their last part.
pub fn without_absolute_paths(mut text: String, root: Option<&Path>) -> String {
    let home = env::home_dir();
    for (folder, short_form) in [(root, "."), (home.as_deref(), "~")] {
        // A folder that is just `/` would match every slash.
        if let Some(folder) = folder.and_then(Path::to_str)
            && folder.len() > 1
        {
            text = text.replace(folder, short_form);
        }
    }
    text.split_inclusive(char::is_whitespace)
        .map(shorten_path)
        .collect()
}

/// `'/usr/lib/x.so'` becomes `'…/x.so'`. A word without an absolute path stays as it is.
fn shorten_path(word: &str) -> String {
    if let Some((opening, path)) = word.split_once('/')
        && (opening.is_empty() || opening.ends_with(['\'', '"', '`', '(', '[', '=']))
        && let Some((_, name)) = path.rsplit_once('/')
    {
        return format!("{opening}…/{name}");
    }
    word.to_owned()
}
