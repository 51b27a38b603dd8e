//! Reads exported folders as untrusted input: plain names, regular files, bounded sizes, checked digests.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Receipt, Signed, StoreLine};
use crate::model::text::clip;
use crate::ops::export::folder::{
    EVIDENCE, MANIFEST, MINISIGN_SIGNATURE, RECEIPT, SSH_SIGNATURE, WORKTREE_DIFF, is_plain_name,
};
use crate::storage::evidence::{Bundle, MAX_PART_BYTES, Manifest};
use crate::sys::platform;
use crate::trust::signing::{self, Signature};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_RECEIPTS: usize = 10_000;
const MAX_FILES: usize = 64;
/// For the files of one receipt together.
const MAX_FOLDER_BYTES: u64 = 3 * MAX_PART_BYTES;

/// A receipt whose signature holds, whoever made it. Its larger files are read again when they are wanted.
pub struct ExportedReceipt {
    pub signed: Signed,
    folder: PathBuf,
}

pub struct Contents {
    signed: Signed,
    pub evidence: Option<Bundle>,
    pub worktree_diff: Option<Vec<u8>>,
}

impl ExportedReceipt {
    pub fn contents(&self) -> Result<Contents> {
        let contents = read(&self.folder)
            .ok()
            .filter(|contents| contents.signed.line == self.signed.line);
        contents.ok_or_else(|| unfit(&self.folder, "it changed while it was being read"))
    }
}

fn unfit(folder: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!("{} cannot be imported: {cause}", folder.display()),
        "give an unchanged folder from `git receipt export`",
    )
}

/// The receipt in `folder`, or those in the folders just below it, oldest first. One bad one fails them all.
pub fn unpack(folder: &Path) -> Result<Vec<ExportedReceipt>> {
    let holds_one = |folder: &Path| {
        [RECEIPT, MANIFEST]
            .iter()
            .any(|name| folder.join(name).symlink_metadata().is_ok())
    };
    let mut folders = vec![folder.to_owned()];
    if !holds_one(folder) {
        let entries = std::fs::read_dir(folder)
            .map_err(|cause| unfit(folder, cause))?
            .flatten();
        let below = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .map(|entry| entry.path());
        folders = below
            .filter(|folder| holds_one(folder))
            .take(MAX_RECEIPTS + 1)
            .collect();
    }
    match folders.len() {
        0 => {
            return Err(unfit(
                folder,
                format!("there is no {RECEIPT} in it, or in a folder just below it"),
            ));
        }
        1..=MAX_RECEIPTS => {}
        _ => {
            return Err(unfit(
                folder,
                format!("it holds over {MAX_RECEIPTS} receipts"),
            ));
        }
    }
    let exported = |folder: PathBuf| match read(&folder) {
        Ok(contents) => Ok(ExportedReceipt {
            signed: contents.signed,
            folder,
        }),
        Err(cause) => Err(unfit(&folder, cause)),
    };
    let mut exports = folders
        .into_iter()
        .map(exported)
        .collect::<Result<Vec<_>>>()?;
    exports.sort_by(|a, b| Signed::newest_first(&b.signed, &a.signed));
    exports.dedup_by_key(|exported| exported.signed.id());
    Ok(exports)
}

fn read(folder: &Path) -> Result<Contents, String> {
    let mut files = listed_files(folder)?;
    let mut text = |name: &str| {
        let bytes = files
            .remove(name)
            .ok_or(format!("{MANIFEST} does not list {name}"))?;
        String::from_utf8(bytes).map_err(|_| format!("{name} is not text"))
    };
    let receipt = text(RECEIPT)?;
    let signature = text(SSH_SIGNATURE).or_else(|_| text(MINISIGN_SIGNATURE))?;
    let signed = open(receipt, signature)?;
    let worktree_diff = files.remove(WORKTREE_DIFF);
    let evidence = files
        .remove(EVIDENCE)
        .map(|manifest| evidence(&signed.receipt, &manifest, files))
        .transpose()?;
    Ok(Contents {
        signed,
        evidence,
        worktree_diff,
    })
}

fn open(receipt: String, signature: String) -> Result<Signed, String> {
    let too_large = || format!("the receipt is over {} KiB", MAX_LINE_BYTES >> 10);
    if receipt.len() + signature.len() > MAX_LINE_BYTES {
        return Err(too_large());
    }
    let line = StoreLine {
        id: Digest::of(&receipt),
        key: String::new(),
        receipt,
        signature,
    };
    let mut signed = Signed::open(line).map_err(|_| format!("{RECEIPT} is not a receipt"))?;
    signed.line.key = signed.receipt.signer.clone();
    match signing::verify(&signed) {
        Signature::Good if signed.encode().len() > MAX_LINE_BYTES => Err(too_large()),
        Signature::Good => Ok(signed),
        Signature::Bad => Err(format!("the signature on {RECEIPT} is wrong")),
        Signature::Uncheckable => Err(format!("the signature on {RECEIPT} cannot be checked here")),
    }
}

fn evidence(
    receipt: &Receipt,
    manifest: &[u8],
    mut files: BTreeMap<String, Vec<u8>>,
) -> Result<Bundle, String> {
    let manifest: Manifest =
        serde_json::from_slice(manifest).map_err(|_| format!("{EVIDENCE} is malformed"))?;
    let bundle = Bundle {
        parts: manifest
            .parts
            .keys()
            .filter_map(|name| files.remove_entry(name))
            .collect(),
    };
    if Some(bundle.digest()) != receipt.evidence {
        return Err("its log or other evidence is not what the receipt signed".to_owned());
    }
    Ok(bundle)
}

/// The files that the manifest lists, each with the digest that it gives.
fn listed_files(folder: &Path) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let manifest = read_file(folder, MANIFEST, MAX_FILES as u64 * 200)?;
    let (mut files, mut budget) = (BTreeMap::new(), MAX_FOLDER_BYTES);
    for line in String::from_utf8_lossy(&manifest).lines() {
        let entry = line
            .split_once("  ")
            .and_then(|(hex, name)| Some((Digest::from_hex(hex)?, name)));
        let (digest, name) = entry
            .filter(|(_, name)| is_plain_name(name))
            .ok_or_else(|| {
                format!(
                    "{MANIFEST} has a line that names no plain file: {}",
                    clip(line, 120)
                )
            })?;
        let bytes = read_file(folder, name, budget.min(MAX_PART_BYTES))?;
        if Digest::of(&bytes) != digest {
            return Err(format!("{name} does not match {MANIFEST}"));
        }
        budget -= bytes.len() as u64;
        files.insert(name.to_owned(), bytes);
    }
    Ok(files)
}

fn read_file(folder: &Path, name: &str, limit: u64) -> Result<Vec<u8>, String> {
    let read = || {
        let (file, mut bytes) = (platform::open_regular(&folder.join(name))?, Vec::new());
        if file.metadata()?.len() > limit {
            return Err(std::io::Error::other("it is too large"));
        }
        file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
    };
    read().map_err(|cause| format!("{name}: {cause}"))
}
