//! Finds what the person should hear about at the end of a turn.

use crate::model::error::OrLog;
use crate::model::policy::AgentRules;
use crate::model::receipt::{Action, ActionStatus, Anomaly, AnomalyCode, Timestamp};
use crate::model::repo_path::RepoPath;
use crate::storage::evidence::History;
use crate::sys::git::Repo;
use crate::worktree::DiskState;
use crate::worktree::location::{absolute, inspect};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

/// The most serious first, since a receipt has room for only so many. `unmeasured_writes` are the
/// files that were written outside the fingerprint.
pub(super) fn anomalies(
    history: &History,
    unmeasured_writes: &[RepoPath],
    rules: &AgentRules,
) -> Vec<Anomaly> {
    let mut anomalies = Vec::new();
    let mut report = |code, path: &RepoPath, action| {
        let path = path.clone();
        anomalies.push(Anomaly { code, path, action });
    };
    let unaccounted: BTreeSet<&RepoPath> =
        history.changes.edits.iter().map(|it| &it.path).collect();

    // A sensitive path is reported once, for the first action that touched it.
    let mut seen = HashSet::new();
    let mut is_newly_sensitive = |path| is_sensitive(rules, path) && seen.insert(path);
    for action in &history.actions {
        for path in touched_by(action) {
            if is_newly_sensitive(path) {
                report(AnomalyCode::SensitivePath, path, Some(action.sequence));
            }
        }
    }
    for path in unaccounted.iter().copied().chain(unmeasured_writes) {
        if is_newly_sensitive(path) {
            report(AnomalyCode::SensitivePath, path, None);
        }
    }

    for action in &history.actions {
        if action.status == ActionStatus::Success {
            for path in &action.unchanged {
                report(AnomalyCode::NoByteChange, path, Some(action.sequence));
            }
        }
    }
    for path in unaccounted {
        report(AnomalyCode::UnaccountedChange, path, None);
    }
    anomalies
}

fn is_sensitive(rules: &AgentRules, path: &RepoPath) -> bool {
    rules.is_sensitive(path.name())
}

/// The files that it edited, and those that no fingerprint covers and that it says it wrote.
fn touched_by(action: &Action) -> Vec<&RepoPath> {
    let mut paths: Vec<&RepoPath> = action.edits.iter().map(|edit| &edit.path).collect();
    if action.status == ActionStatus::Success {
        for path in &action.paths {
            if action.unmeasured.iter().any(|name| name == path.name()) {
                paths.push(path);
            }
        }
    }
    paths
}

/// The sensitive ignored files, and git's hooks, that were written after `start`. No fingerprint
/// covers them, so their change times have to tell.
pub(super) fn unmeasured_writes(
    repo: &Repo,
    last: Option<&DiskState>,
    start: Timestamp,
    rules: &AgentRules,
) -> Vec<RepoPath> {
    let mut written = Vec::new();
    for path in last.iter().flat_map(|last| &last.ignored) {
        if is_sensitive(rules, path)
            && absolute(repo, path).is_ok_and(|location| has_changed_since(&location, start))
        {
            written.push(path.clone());
        }
    }
    written.extend(changed_hooks(repo, start));
    written
}

/// The hooks that were written after `start`, or their folder if one was only removed.
fn changed_hooks(repo: &Repo, start: Timestamp) -> Vec<RepoPath> {
    let folder = repo.common_dir().join("hooks");
    let mut changed = Vec::new();
    let hooks = fs::read_dir(&folder).or_log("list git's hooks");
    for hook in hooks.into_iter().flatten() {
        if let Some(hook) = hook.or_log("list git's hooks")
            && has_changed_since(&hook.path(), start)
        {
            changed.push(RepoPath::new(format!(
                ".git/hooks/{}",
                hook.file_name().display()
            )));
        }
    }

    if changed.is_empty() && has_changed_since(&folder, start) {
        changed.push(RepoPath::new(".git/hooks"));
    }
    changed.sort();
    changed
}

fn has_changed_since(location: &Path, start: Timestamp) -> bool {
    inspect(location).is_some_and(|file| file.stat.changed_millis() > start.unix_millis())
}
