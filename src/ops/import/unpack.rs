//! Reads exported folders as untrusted input: plain names, regular files, bounded sizes, checked
//! digests.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Receipt, Signed, StoreLine};
use crate::model::text::{clip, decode};
use crate::ops::export::folder_layout::{
    EVIDENCE, MANIFEST, MINISIGN_SIGNATURE, RECEIPT, SSH_SIGNATURE, WORKTREE_DIFF, is_plain_name,
};
use crate::storage::evidence::{Bundle, MAX_PART_BYTES, Manifest};
use crate::sys::platform;
use crate::trust::signing::{self, Signature};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_RECEIPTS: usize = 10_000;
const MAX_FILES: u64 = 64;
const MAX_MANIFEST_LINE_BYTES: u64 = 200;
/// How much of a malformed line an error quotes.
const MAX_QUOTED_CHARS: usize = 120;
/// For the files of one receipt together.
const MAX_FOLDER_BYTES: u64 = 3 * MAX_PART_BYTES;

/// A receipt whose signature holds, whoever made it. Its larger files are read again when they are
/// wanted.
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
        match read(&self.folder) {
            Ok(contents) if contents.signed.line == self.signed.line => return Ok(contents),
            Ok(_) => {}
            Err(cause) => log::debug!("could not read an exported folder again: {cause}"),
        }
        Err(cannot_import(
            &self.folder,
            "it changed while it was being read",
        ))
    }
}

fn cannot_import(folder: &Path, cause: impl Display) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!("{} cannot be imported: {cause}", folder.display()),
        "give an unchanged folder from `git receipt export`",
    )
}

/// The receipt in `folder`, or those in the folders just below it, oldest first. One bad one fails
/// them all.
pub fn unpack(folder: &Path) -> Result<Vec<ExportedReceipt>> {
    let mut exports = Vec::new();
    for folder in receipt_folders(folder)? {
        let signed = read(&folder)
            .map_err(|cause| cannot_import(&folder, cause))?
            .signed;
        exports.push(ExportedReceipt { signed, folder });
    }
    exports.sort_by(|a, b| Signed::newest_first(&b.signed, &a.signed));
    exports.dedup_by_key(|exported| exported.signed.id());
    Ok(exports)
}

fn holds_receipt(folder: &Path) -> bool {
    [RECEIPT, MANIFEST]
        .iter()
        .any(|name| folder.join(name).symlink_metadata().is_ok())
}

fn receipt_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    if holds_receipt(folder) {
        return Ok(vec![folder.to_owned()]);
    }

    let mut folders = Vec::new();
    for entry in fs::read_dir(folder).map_err(|cause| cannot_import(folder, cause))? {
        let entry = entry.map_err(|cause| cannot_import(folder, cause))?;
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && holds_receipt(&entry.path()) {
            folders.push(entry.path());
        }
        if folders.len() > MAX_RECEIPTS {
            let cause = format!("it holds over {MAX_RECEIPTS} receipts");
            return Err(cannot_import(folder, cause));
        }
    }

    if folders.is_empty() {
        let cause = format!("there is no {RECEIPT} in it, or in a folder just below it");
        return Err(cannot_import(folder, cause));
    }
    Ok(folders)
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
    let too_large = || format!("the receipt is over {} KiB", MAX_LINE_BYTES / 1024);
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
    let manifest = read_file(folder, MANIFEST, MAX_FILES * MAX_MANIFEST_LINE_BYTES)?;

    let mut files = BTreeMap::new();
    let mut budget = MAX_FOLDER_BYTES;
    for line in decode(&manifest).lines() {
        let Some((digest, name)) = parse_manifest_line(line) else {
            let line = clip(line, MAX_QUOTED_CHARS);
            return Err(format!(
                "{MANIFEST} has a line that names no plain file: {line}"
            ));
        };
        let bytes = read_file(folder, name, budget.min(MAX_PART_BYTES))?;
        if Digest::of(&bytes) != digest {
            return Err(format!("{name} does not match {MANIFEST}"));
        }
        budget -= bytes.len() as u64;
        files.insert(name.to_owned(), bytes);
    }
    Ok(files)
}

/// A digest and a plain name, as `sha256sum` writes them.
fn parse_manifest_line(line: &str) -> Option<(Digest, &str)> {
    let (hex, name) = line.split_once("  ")?;
    if !is_plain_name(name) {
        return None;
    }
    Some((Digest::from_hex(hex)?, name))
}

fn read_file(folder: &Path, name: &str, limit: u64) -> Result<Vec<u8>, String> {
    read_at_most(&folder.join(name), limit).map_err(|cause| format!("{name}: {cause}"))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = platform::open_regular(path)?;
    if file.metadata()?.len() > limit {
        return Err(io::Error::other("it is too large"));
    }
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
