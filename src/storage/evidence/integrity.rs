//! Finds evidence that no longer matches its digest. What was evicted or never shared is simply not here.

use super::{Evidence, MAX_PART_BYTES, Manifest};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use rayon::prelude::*;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// The files `<two digits>/<rest><suffix>` in `folder`, with the digits of each name.
fn fanned_out(folder: &Path, suffix: &str) -> Vec<(String, PathBuf)> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
    let files = list(folder)
        .filter(|entry| entry.file_name().len() == 2)
        .flat_map(|folder| {
            list(&folder.path()).filter_map(move |file| {
                let rest = file.file_name();
                Some((
                    format!(
                        "{}{}",
                        folder.file_name().to_str()?,
                        rest.to_str()?.strip_suffix(suffix)?
                    ),
                    file.path(),
                ))
            })
        });
    files.collect()
}

impl Evidence<'_> {
    /// The logs, reports and manifests that are damaged, with their files.
    pub fn damaged_parts(&self) -> Vec<(Digest, PathBuf)> {
        let new_reader = || (zstd::zstd_safe::DCtx::create(), Vec::new());
        let files = fanned_out(&self.folder, ".zst").into_par_iter();
        let damaged = files.map_init(new_reader, |(context, bytes), (hex, path)| {
            let (digest, file) = (Digest::from_hex(&hex)?, File::open(&path).ok()?);
            let _ = context.reset(zstd::zstd_safe::ResetDirective::SessionOnly);
            let mut part = zstd::Decoder::with_context(std::io::BufReader::new(file), context);
            // Most parts are small, and are hashed in one go.
            bytes.clear();
            let found = part
                .by_ref()
                .take(1 << 20)
                .read_to_end(bytes)
                .and_then(|length| match length < 1 << 20 {
                    true => Ok(Digest::of(&bytes)),
                    false => Digest::of_reader(bytes.as_slice().chain(part.take(MAX_PART_BYTES))),
                });
            (found.ok() != Some(digest)).then_some((digest, path))
        });
        let mut damaged: Vec<_> = damaged.flatten().collect();
        damaged.sort();
        damaged
    }

    /// The objects of snapshots that are damaged, with their files.
    pub fn damaged_snapshots(&self) -> Vec<(ObjectId, PathBuf)> {
        let objects = fanned_out(self.repo.snapshot_dir(), "").into_iter();
        let named = objects.filter_map(|(hex, path)| Some((self.repo.format().parse(&hex)?, path)));
        named
            .filter(|(id, path)| !self.repo.snapshot_object_is_sound(*id) && path.exists())
            .collect()
    }

    /// The manifest with this digest and, if it can be read, the parts that it names.
    pub fn digests_under(&self, manifest: Digest) -> Vec<Digest> {
        let read = self
            .get(manifest)
            .and_then(|bytes| serde_json::from_slice::<Manifest>(&bytes).ok());
        read.into_iter()
            .flat_map(|read| read.parts.into_values())
            .chain([manifest])
            .collect()
    }
}
