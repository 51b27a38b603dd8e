//! Writes receipts as folders of plain files, which minisign, sha256sum and git apply are enough to
//! check.

use super::folder_files::{Files, files_of};
use super::folder_layout::MANIFEST;
use super::{ExportSet, JudgedTree};
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::receipt::Digest;
use crate::model::text;
use crate::ops::check::JudgedReceipt;
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipt;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::signing::{self, Signature};
use std::fs;
use std::path::{Path, PathBuf};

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
    let receipts = write_folder(context, &export_set, &context.directory.join(&path))?;
    Ok(Exported { path, receipts })
}

fn default_name(export_set: &ExportSet) -> String {
    if export_set.of_one_receipt
        && let Some(judged) = export_set.receipts().next()
    {
        return format!("receipt-{}", judged.signed.id().short());
    }
    let newest = export_set.trees.first().map(|tree| tree.id.short());
    format!("receipts-{}", newest.unwrap_or_default())
}

/// One receipt goes into `folder` itself; those of commits each go into a folder below it. Gives
/// their ids.
fn write_folder(context: &Context, export_set: &ExportSet, folder: &Path) -> Result<Vec<Digest>> {
    let receipts = receipts_to_export(context, export_set)?;
    create_empty_folder(&context.repo, folder)?;

    for judged in &receipts {
        let place = if export_set.of_one_receipt {
            folder.to_owned()
        } else {
            folder.join(judged.signed.id().short())
        };
        write_with_manifest(&place, &files_of(context, judged, export_set))?;
    }
    Ok(receipts.iter().map(|judged| judged.signed.id()).collect())
}

/// Fails if there is none.
fn receipts_to_export<'e>(
    context: &Context,
    export_set: &'e ExportSet,
) -> Result<Vec<&'e JudgedReceipt>> {
    let mut receipts = Vec::new();
    for judged in export_set.receipts() {
        let signed = &judged.signed;
        let is_carried_to = |tree: &JudgedTree| {
            tree.summary
                .checks
                .iter()
                .flat_map(|check| &check.carried)
                .any(|carried| carried.receipt == signed.id())
        };
        if !export_set
            .trees
            .iter()
            .any(|tree| tree.id == signed.receipt.project_tree() || is_carried_to(tree))
        {
            continue;
        }
        // `import` takes all or nothing, so one forged line in the store must not spoil a commit's
        // folder.
        if export_set.of_one_receipt || signing::verify(signed) == Signature::Good {
            receipts.push(judged);
        } else {
            context.sink.warn(&format!(
                "receipt {} is left out: its signature does not verify",
                signed.id().short()
            ));
        }
    }

    if receipts.is_empty() {
        let names: Vec<String> = export_set.trees.iter().map(JudgedTree::name).collect();
        return Err(Error::new(
            ErrorCode::UnknownReceipt,
            format!("no receipt covers {}", text::list(&names)),
            "`git receipt run` makes one, and `git receipt log --all` lists them all",
        ));
    }
    Ok(receipts)
}

fn create_empty_folder(repo: &Repo, folder: &Path) -> Result<()> {
    let is_taken = match fs::read_dir(folder) {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => folder.symlink_metadata().is_ok(),
    };
    if is_taken {
        let message = format!("{} exists and is not an empty folder", folder.display());
        return Err(Error::usage(message, "remove it, or name another with -o"));
    }
    fs::create_dir_all(folder).during(format_args!("create {}", folder.display()))?;

    // Files that git sees would change the fingerprint of the workspace.
    if let Ok(root) = repo.root()
        && let Some(real) = folder.canonicalize().or_log("resolve the exported folder")
        && real.starts_with(root)
    {
        files::replace(&folder.join(".gitignore"), b"*\n")?;
    }
    Ok(())
}

fn write_with_manifest(folder: &Path, contents: &Files) -> Result<()> {
    let mut manifest = String::new();
    for (name, bytes) in contents {
        files::replace(&folder.join(name), bytes)?;
        manifest += &format!("{}  {name}\n", Digest::of(bytes).hex());
    }
    files::replace(&folder.join(MANIFEST), manifest.as_bytes())
}
