//! A receipt as plain files, which minisign, sha256sum and git apply are enough to check.

use super::{ExportSet, junit};
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Kind, Receipt};
use crate::model::text::{self, printable};
use crate::model::verdict::Standing;
use crate::ops::check::JudgedReceipt;
use crate::ops::context::Context;
use crate::ops::lookup::find_receipt;
use crate::ops::sync::find_evidence;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::signing;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub const RECEIPT: &str = "receipt.json";
pub const MINISIGN_SIGNATURE: &str = "receipt.json.minisig";
pub const SSH_SIGNATURE: &str = "receipt.json.sig";
pub const EVIDENCE: &str = "evidence.json";
pub const WORKTREE_DIFF: &str = "worktree.diff";
pub const MANIFEST: &str = "MANIFEST.sha256";
const PUBLIC_KEY: &str = "signer.pub";
const IDENTITY: &str = "identity.txt";
const STATUS: &str = "status.txt";
const CHANGES_DIFF: &str = "changes.diff";
const JUNIT: &str = "junit.xml";

type Files = BTreeMap<String, Vec<u8>>;

/// Whether `name`, which someone else chose, stays inside its folder and needs no quoting.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= 100
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn is_reserved(name: &str) -> bool {
    let signed = [
        RECEIPT,
        MINISIGN_SIGNATURE,
        SSH_SIGNATURE,
        PUBLIC_KEY,
        EVIDENCE,
    ];
    let derived = [
        WORKTREE_DIFF,
        CHANGES_DIFF,
        MANIFEST,
        IDENTITY,
        STATUS,
        JUNIT,
    ];
    signed
        .iter()
        .chain(&derived)
        .any(|reserved| reserved.eq_ignore_ascii_case(name))
}

pub struct Exported {
    /// As the user gave it, or the name that was chosen for them.
    pub path: PathBuf,
    pub receipts: Vec<Digest>,
}

/// Exports what `name` stands for, or else the newest receipt on this branch.
pub fn export_folder(
    context: &Context,
    name: Option<&str>,
    output: Option<&Path>,
) -> Result<Exported> {
    let export_set = match name {
        Some(name) => ExportSet::named(context, name)?,
        None => ExportSet::of_receipt(context, find_receipt(context, None)?)?,
    };
    let path = match output {
        Some(path) => path.to_owned(),
        None => default_name(&export_set).into(),
    };
    let receipts = write_folder(
        &context.repo,
        &export_set,
        &context.directory.join(&path),
        context.sink,
    )?;
    Ok(Exported { path, receipts })
}

fn default_name(export_set: &ExportSet) -> String {
    match export_set.receipts().next() {
        Some(judged) if export_set.of_one_receipt => {
            format!("receipt-{}", judged.signed.id().short())
        }
        _ => format!(
            "receipts-{}",
            export_set
                .subjects
                .first()
                .map_or(String::new(), |subject| subject.tree.short())
        ),
    }
}

/// One receipt goes into `folder` itself; those of commits each go into a folder below it. Gives their ids.
fn write_folder(
    repo: &Repo,
    export_set: &ExportSet,
    folder: &Path,
    sink: &dyn Sink,
) -> Result<Vec<Digest>> {
    let covers = |judged: &&JudgedReceipt| {
        export_set
            .subjects
            .iter()
            .any(|subject| subject.tree == judged.signed.receipt.covered_tree())
    };
    // `import` takes all or nothing, so one forged line in the store must not spoil a commit's folder.
    let importable = |JudgedReceipt { signed, .. }: &&JudgedReceipt| {
        let importable =
            export_set.of_one_receipt || signing::verify(signed) == signing::Signature::Good;
        if !importable {
            sink.warn(&format!(
                "receipt {} is left out: its signature does not verify",
                signed.id().short()
            ));
        }
        importable
    };
    let receipts: Vec<&JudgedReceipt> = export_set
        .receipts()
        .filter(covers)
        .filter(importable)
        .collect();
    if receipts.is_empty() {
        let names: Vec<String> = export_set
            .subjects
            .iter()
            .map(super::Subject::name)
            .collect();
        return Err(Error::new(
            ErrorCode::UnknownReceipt,
            format!("no receipt covers {}", text::list(&names)),
            "`git receipt run` makes one, and `git receipt log --all` lists them all",
        ));
    }
    if fs::read_dir(folder).map_or(folder.symlink_metadata().is_ok(), |mut entries| {
        entries.next().is_some()
    }) {
        let message = format!("{} exists and is not an empty folder", folder.display());
        return Err(Error::usage(message, "remove it, or name another with -o"));
    }
    fs::create_dir_all(folder).during(format_args!("create {}", folder.display()))?;
    // Files that git sees would change the fingerprint of the workspace.
    if repo.root().is_ok_and(|root| {
        folder
            .canonicalize()
            .is_ok_and(|folder| folder.starts_with(root))
    }) {
        files::replace(&folder.join(".gitignore"), b"*\n")?;
    }
    for judged in &receipts {
        let place = if export_set.of_one_receipt {
            folder.to_owned()
        } else {
            folder.join(judged.signed.id().short())
        };
        let files = files_of(repo, judged, export_set, sink);
        files
            .iter()
            .try_for_each(|(name, bytes)| files::replace(&place.join(name), bytes))?;
        let sums: String = files
            .iter()
            .map(|(name, bytes)| format!("{}  {name}\n", Digest::of(bytes).hex()))
            .collect();
        files::replace(&place.join(MANIFEST), sums.as_bytes())?;
    }
    Ok(receipts.iter().map(|judged| judged.signed.id()).collect())
}

fn files_of(repo: &Repo, judged: &JudgedReceipt, export_set: &ExportSet, sink: &dyn Sink) -> Files {
    let (line, receipt) = (&judged.signed.line, &judged.signed.receipt);
    let lacks = |what: &str| {
        sink.warn(&format!(
            "receipt {} is exported without {what}",
            line.id.short()
        ))
    };
    let mut files = Files::new();
    // First, because shared evidence brings the snapshot with it.
    match find_evidence(repo, receipt).filter(|all| {
        all.parts
            .keys()
            .all(|name| is_plain_name(name) && !is_reserved(name))
    }) {
        Some(bundle) => {
            files.insert(EVIDENCE.to_owned(), bundle.manifest().encode());
            files.extend(bundle.parts);
        }
        None if receipt.evidence.is_some() => {
            lacks("its log, which is not here and was not shared")
        }
        None => {}
    }
    let mut add = |name: &str, content: &[u8]| files.insert(name.to_owned(), content.to_owned());
    add(RECEIPT, line.receipt.as_bytes());
    add(
        if signing::is_ssh(&line.key) {
            SSH_SIGNATURE
        } else {
            MINISIGN_SIGNATURE
        },
        line.signature.as_bytes(),
    );
    add(PUBLIC_KEY, signing::public_key_file(&line.key).as_bytes());
    add(IDENTITY, identity(judged).as_bytes());

    // A session that ends on a commit's files may start from ones that were thrown away, as a rollback does.
    // Whoever exports the commit does not mean to publish those.
    if receipt.kind == Kind::Session && !export_set.of_one_receipt {
        add(
            STATUS,
            status(repo, judged, &export_set.policy, None).as_bytes(),
        );
        return files;
    }
    let (before, after) = (
        receipt.workspace_before.get(),
        receipt.workspace_after.get(),
    );
    let edits = base_tree(repo, receipt).zip(before);
    match edits.and_then(|(base, before)| repo.patch(base, before).ok()) {
        Some(patch) => drop(add(WORKTREE_DIFF, &patch)),
        None => lacks(&format!(
            "{WORKTREE_DIFF}: its commit or its uncommitted files are not here"
        )),
    }
    if let Some(patch) = before
        .zip(after)
        .filter(|(a, b)| a != b)
        .and_then(|(a, b)| repo.patch(a, b).ok())
    {
        add(CHANGES_DIFF, &patch);
    }
    add(
        STATUS,
        status(repo, judged, &export_set.policy, edits).as_bytes(),
    );
    if receipt.executed().is_some() {
        add(JUNIT, junit::of_receipt(repo, judged).as_bytes());
    }
    files
}

/// The tree that `worktree.diff` applies to, if it is here.
pub fn base_tree(repo: &Repo, receipt: &Receipt) -> Option<ObjectId> {
    repo.tree_of(receipt.revision).ok()
}

fn labelled<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let given = rows.into_iter().filter(|(_, value)| !value.is_empty());
    given
        .map(|(label, value)| format!("{label}: {}\n", printable(&value)))
        .collect()
}

fn identity(
    JudgedReceipt {
        signed, standing, ..
    }: &JudgedReceipt,
) -> String {
    let receipt = &signed.receipt;
    let signer = match standing {
        Some(Standing::Listed { name, .. }) => name.clone(),
        _ => "not listed in the policy".to_owned(),
    };
    labelled([
        ("receipt", signed.id().to_string()),
        ("check", receipt.label().to_owned()),
        (
            "command",
            receipt
                .definition
                .as_ref()
                .map(|definition| definition.command_line())
                .unwrap_or_default(),
        ),
        (
            "revision",
            receipt
                .revision
                .map(|id| id.to_string())
                .unwrap_or_default(),
        ),
        ("branch", receipt.branch.clone().unwrap_or_default()),
        ("tree", receipt.workspace_before.to_string()),
        (
            "tree after",
            if receipt.workspace_after == receipt.workspace_before {
                String::new()
            } else {
                receipt.workspace_after.to_string()
            },
        ),
        ("agent", receipt.actor.agent.clone().unwrap_or_default()),
        ("host", receipt.environment.host.clone()),
        (
            "finished",
            receipt.finished_at.map(String::from).unwrap_or_default(),
        ),
        ("signer", signer),
        ("key", signed.line.key.clone()),
    ])
}

fn status(
    repo: &Repo,
    judged: &JudgedReceipt,
    policy: &str,
    edits: Option<(ObjectId, ObjectId)>,
) -> String {
    let (receipt, judgement) = (&judged.signed.receipt, &judged.judgement);
    let mut rows = vec![
        ("verdict", judgement.verdict().name().to_owned()),
        ("policy", policy.to_owned()),
    ];
    rows.extend(judgement.reasons.iter().map(|reason| {
        (
            "reason",
            format!("{}: {}", reason.code.name(), reason.detail),
        )
    }));
    rows.extend(
        judgement
            .limitations
            .iter()
            .map(|limitation| ("limitation", limitation.clone())),
    );
    rows.extend(
        receipt
            .executed()
            .map(|_| ("ending", receipt.ending().to_string())),
    );
    rows.extend(
        receipt
            .tests
            .as_ref()
            .map(|tests| ("tests", tests.counts())),
    );
    for change in edits
        .and_then(|(base, before)| repo.diff(base, before).ok())
        .unwrap_or_default()
    {
        let how = match (change.before, change.after) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        };
        rows.push((how, text::path_name(&change.path)));
    }
    labelled(rows)
}
