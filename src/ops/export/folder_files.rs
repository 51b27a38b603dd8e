//! The contents of the files in one receipt's folder.

use super::folder_layout::{
    CHANGES_DIFF, EVIDENCE, IDENTITY, JUNIT, MINISIGN_SIGNATURE, PUBLIC_KEY, RECEIPT,
    SSH_SIGNATURE, STATUS, WORKTREE_DIFF, base_tree, is_plain_name, is_reserved,
};
use super::{ExportSet, junit};
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Kind, Signed, StoreLine};
use crate::model::text::{self, printable};
use crate::model::verdict::Standing;
use crate::ops::check::JudgedReceipt;
use crate::ops::context::Context;
use crate::ops::sync::find_evidence;
use crate::sys::git::{Change, Place, Repo};
use crate::trust::signing;
use std::collections::BTreeMap;

/// Contents by file name.
pub type Files = BTreeMap<String, Vec<u8>>;

pub fn files_of(context: &Context, judged: &JudgedReceipt, export_set: &ExportSet) -> Files {
    let repo = &context.repo;
    let signed = &judged.signed;
    let receipt = &signed.receipt;

    // The evidence is looked for first, because shared evidence brings the snapshot with it.
    let mut files = evidence_files(context, signed);
    add_signed_files(&mut files, &signed.line);
    add(&mut files, IDENTITY, identity(judged));

    // A session that ends on a commit's files may start from ones that were thrown away, as a
    // rollback does. Whoever exports the commit does not mean to publish those.
    if receipt.kind == Kind::Session && !export_set.of_one_receipt {
        add(&mut files, STATUS, status(judged, &export_set.policy, &[]));
        return files;
    }

    let base = base_tree(repo, receipt);
    // The patch of a run on only its inputs leads from those of its commit.
    let base = match receipt
        .executed()
        .filter(|definition| definition.is_confined())
    {
        Some(definition) => base.and_then(|base| {
            let inputs = repo
                .select(base, &definition.inputs)
                .or_log("select the inputs")?;
            repo.write_tree(inputs, Place::Snapshots)
                .or_log("write the inputs")?;
            Some(inputs)
        }),
        None => base,
    };
    let before = receipt.workspace_before.get();
    let after = receipt.workspace_after.get();
    match patch(repo, base, before) {
        Some(patch) => add(&mut files, WORKTREE_DIFF, patch),
        None => {
            let what = format!("{WORKTREE_DIFF}: its commit or its uncommitted files are not here");
            warn_of_missing(context, signed, &what);
        }
    }
    if before != after
        && let Some(patch) = patch(repo, before, after)
    {
        add(&mut files, CHANGES_DIFF, patch);
    }

    let uncommitted = changes(repo, base, before).unwrap_or_default();
    add(
        &mut files,
        STATUS,
        status(judged, &export_set.policy, &uncommitted),
    );
    if receipt.executed().is_some() {
        add(&mut files, JUNIT, junit::of_receipt(repo, judged));
    }
    files
}

fn add(files: &mut Files, name: &str, content: impl Into<Vec<u8>>) {
    files.insert(name.to_owned(), content.into());
}

fn warn_of_missing(context: &Context, signed: &Signed, what: &str) {
    let id = signed.line.id.short();
    context
        .sink
        .warn(&format!("receipt {id} is exported without {what}"));
}

fn evidence_files(context: &Context, signed: &Signed) -> Files {
    let is_usable = |name: &String| is_plain_name(name) && !is_reserved(name);

    let mut files = Files::new();
    if let Some(bundle) = find_evidence(&context.repo, &signed.receipt)
        && bundle.parts.keys().all(is_usable)
    {
        add(&mut files, EVIDENCE, bundle.manifest().encode());
        files.extend(bundle.parts);
    } else if signed.receipt.evidence.is_some() {
        let what = "its log, which is not here and was not shared";
        warn_of_missing(context, signed, what);
    }
    files
}

/// The receipt, its signature and the key that checks it.
fn add_signed_files(files: &mut Files, line: &StoreLine) {
    let signature_file = if signing::is_ssh(&line.key) {
        SSH_SIGNATURE
    } else {
        MINISIGN_SIGNATURE
    };
    add(files, RECEIPT, line.receipt.as_str());
    add(files, signature_file, line.signature.as_str());
    add(files, PUBLIC_KEY, signing::public_key_file(&line.key));
}

/// Nothing unless both trees are here.
fn patch(repo: &Repo, from: Option<ObjectId>, to: Option<ObjectId>) -> Option<Vec<u8>> {
    repo.patch(from?, to?).or_log("make a patch")
}

/// Nothing unless both trees are here.
fn changes(repo: &Repo, from: Option<ObjectId>, to: Option<ObjectId>) -> Option<Vec<Change>> {
    repo.diff(from?, to?).or_log("list the uncommitted files")
}

/// Lines of the form `label: value`.
#[derive(Default)]
struct Lines(String);

impl Lines {
    /// An empty value is left out.
    fn add(&mut self, label: &str, value: impl ToString) {
        let value = value.to_string();
        if !value.is_empty() {
            self.0 += &format!("{label}: {}\n", printable(&value));
        }
    }
}

fn identity(judged: &JudgedReceipt) -> String {
    let signed = &judged.signed;
    let receipt = &signed.receipt;
    let signer = match &judged.standing {
        Some(Standing::Listed { name, .. }) => name,
        _ => "not listed in the policy",
    };

    let mut lines = Lines::default();
    lines.add("receipt", signed.id());
    lines.add("check", receipt.label());
    if let Some(definition) = &receipt.definition {
        lines.add("command", definition.command_line());
    }
    if let Some(revision) = receipt.revision {
        lines.add("revision", revision);
    }
    if let Some(branch) = &receipt.branch {
        lines.add("branch", branch);
    }
    lines.add("tree", receipt.workspace_before);
    if receipt.workspace_after != receipt.workspace_before {
        lines.add("tree after", receipt.workspace_after);
    }
    if let Some(agent) = &receipt.actor.agent {
        lines.add("agent", agent);
    }
    lines.add("host", &receipt.environment.host);
    if let Some(finished) = receipt.finished_at {
        lines.add("finished", String::from(finished));
    }
    lines.add("signer", signer);
    lines.add("key", &signed.line.key);
    lines.0
}

fn status(judged: &JudgedReceipt, policy: &str, uncommitted: &[Change]) -> String {
    let receipt = &judged.signed.receipt;
    let judgement = &judged.judgement;

    let mut lines = Lines::default();
    let word = judged.word_for_lesson();
    lines.add("verdict", word.unwrap_or(judgement.verdict().name()));
    lines.add("policy", policy);
    for reason in &judgement.reasons {
        lines.add(
            "reason",
            format!("{}: {}", reason.code.name(), reason.detail),
        );
    }
    for limitation in &judgement.limitations {
        lines.add("limitation", limitation);
    }
    if receipt.executed().is_some() {
        lines.add("ending", receipt.ending());
    }
    if let Some(tests) = &receipt.tests {
        lines.add("tests", tests.counts());
    }

    for change in uncommitted {
        let how = match (change.before, change.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        };
        lines.add(how, text::path_name(&change.path));
    }
    lines.0
}
