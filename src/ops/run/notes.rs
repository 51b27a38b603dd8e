//! What is worth knowing about a run besides its own verdict.

use crate::ecosystem::clutter::clutter;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Signed;
use crate::model::text;
use crate::model::verdict::{Advice, CheckResult, Reason, Rules, Verdict, judge_run};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::record::Recorded;
use crate::storage::receipts::Store;
use crate::trust::Trust;
use crate::worktree::evidence_key;

pub fn about(context: &Context, recorded: &Recorded, verdict: Verdict) -> Vec<String> {
    // The verdict stands without these, so trouble here is only one more note.
    let mut notes = from_the_store(context, recorded, verdict)
        .unwrap_or_else(|cause| vec![format!("`check` cannot judge this: {cause}")]);
    notes.extend(files_to_ignore(recorded));
    let has_failed = verdict == Verdict::Unproven || recorded.signed.receipt.setup_failed;
    if has_failed && recorded.had_old_products && recorded.left_out.is_empty() {
        notes.push("its warm checkout had the files that its last run left; `run --clean` starts without them".to_owned());
    }
    if !recorded.left_out.is_empty() {
        notes.push(format!(
            "the output names {}, which the check's `inputs` leave out",
            text::list(&recorded.left_out)
        ));
    }
    notes
}

/// How the tests differ from those of the commit before, and where `check` says less than the run.
fn from_the_store(context: &Context, recorded: &Recorded, verdict: Verdict) -> Result<Vec<String>> {
    let judge = Judge::new(context)?;
    let receipt = &recorded.signed.receipt;
    let target = recorded.left.as_ref().unwrap_or(&recorded.target);
    let trust = match judge.authority.over(target)? {
        Ok(trust) => trust,
        Err(reason) => return Ok(vec![check_says(reason.code.verdict(), &reason)]),
    };
    let mut notes = Vec::from_iter(test_count_change(context, &judge.store, &trust, recorded));

    let policy = &trust.policy;
    let check = policy
        .check_named_by(receipt)
        .or_else(|| policy.check_of(receipt));
    if let Some(check) = check
        && matches!(verdict, Verdict::Proven | Verdict::Unproven)
        && let Some(stored) = judge.judge_check(target, &trust, check)?
    {
        let is_redefined = receipt.executed() != Some(&check.definition);
        if is_redefined && verdict == Verdict::Unproven && stored.verdict() == Verdict::Proven {
            let policy = judge.authority.revision.as_deref().unwrap_or("HEAD");
            notes.push(format!("`check` still says PROVEN, since the policy defines the check differently; `--policy {policy}` has `run` go by that"));
        } else {
            notes.extend(what_check_adds(stored, verdict));
        }
    }
    Ok(notes)
}

/// A pass may not be enough for `check`, and a failure may have a pass against it.
fn what_check_adds(stored: CheckResult, verdict: Verdict) -> Vec<String> {
    let is_in_doubt =
        stored.leads.has_pass || stored.cure.as_ref().is_some_and(Advice::doubts_failure);
    if verdict == Verdict::Unproven && !is_in_doubt {
        return Vec::new();
    }

    let mut notes = Vec::new();
    if stored.verdict() != verdict {
        notes.extend(
            stored
                .reasons()
                .iter()
                .map(|reason| check_says(stored.verdict(), reason)),
        );
    }
    if verdict == Verdict::Unproven && stored.verdict() == Verdict::Proven {
        notes.push(
            "`check` still says PROVEN, since these tests have passed in a fresh checkout"
                .to_owned(),
        );
    }
    notes.extend(stored.cure.map(|cure| format!("for `check`: {cure}")));
    if verdict == Verdict::Proven {
        notes.extend(stored.notes);
    }
    notes
}

fn check_says(verdict: Verdict, reason: &Reason) -> String {
    format!(
        "`check` says {}, {}: {}",
        verdict.name(),
        reason.code.name(),
        reason.detail
    )
}

/// How the number of tests differs from the last pass on the commit before.
fn test_count_change(
    context: &Context,
    store: &Store,
    trust: &Trust,
    recorded: &Recorded,
) -> Option<String> {
    let receipt = &recorded.signed.receipt;
    let tests = receipt.tests.as_ref()?;
    if tests.failed + tests.build_errors > 0 {
        return None;
    }
    let parent = recorded.target.parent(&context.repo)?;
    let tree = context
        .repo
        .tree_of(Some(parent))
        .or_log("read the commit before")?;
    let runs = store
        .runs(
            evidence_key(&context.repo, tree, receipt.executed()?)
                .or_log("select the inputs of the commit before")?,
        )
        .or_log("read the runs of the commit before")?;
    let passed = |earlier: &&Signed| {
        judge_run(earlier, &Rules::default(), context.now()).supported()
            && trust.standing(earlier).trusted()
    };
    let before = runs.iter().find(passed)?.receipt.tests.as_ref()?;

    let mut changes = Vec::new();
    for (now, then, noun) in [
        (tests.total(), before.total(), "test"),
        (tests.skipped, before.skipped, "skip"),
    ] {
        if now != then {
            let direction = if now > then { "more" } else { "fewer" };
            changes.push(text::count(
                now.abs_diff(then),
                &format!("{direction} {noun}"),
            ));
        }
    }
    if changes.is_empty() {
        return None;
    }
    Some(format!(
        "{} than on commit {}",
        changes.join(" and "),
        parent.short()
    ))
}

/// Build products among the untracked files.
fn files_to_ignore(recorded: &Recorded) -> Vec<String> {
    let target = recorded.left.as_ref().unwrap_or(&recorded.target);
    let untracked = target.fingerprint.iter().flat_map(|files| &files.untracked);
    let mut notes = Vec::new();
    for found in clutter(untracked.map(|(path, _)| path.as_ref())) {
        let pattern = found.pattern;
        let files = text::count(found.files, "file");
        notes.push(format!(
            "{pattern} ({files}) is not ignored, so it is part of every fingerprint: \
             echo '{pattern}' >> .gitignore"
        ));
    }
    notes
}
