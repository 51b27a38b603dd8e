//! Everything that it takes to build a tree: its submodules and its LFS files too.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{BString, ByteSlice, Mode, Repo, TreeEntry};
use crate::sys::platform::path_from;
use std::path::{Path, PathBuf};

const MAX_SUBMODULE_DEPTH: usize = 16;

/// The project itself, or one submodule of it.
pub struct Part {
    /// Empty for the project.
    pub path: BString,
    pub tree: ObjectId,
    /// What HEAD will be.
    pub commit: Option<ObjectId>,
    /// The repository that has its objects, where that is not the project's own.
    pub source: Option<Repo>,
}

pub struct LargeFile {
    pub path: BString,
    pub digest: Digest,
    /// Where its content is, or would be.
    pub stored_at: PathBuf,
}

#[derive(Default)]
pub struct Contents {
    /// Outer ones first.
    pub parts: Vec<Part>,
    pub large_files: Vec<LargeFile>,
}

/// Where git-lfs keeps the content with this digest.
pub fn large_file_path(repo: &Repo, digest: Digest) -> PathBuf {
    let storage = repo.common_dir().join(
        repo.path_setting("lfs.storage")
            .unwrap_or_else(|| "lfs".into()),
    );
    let hex = digest.hex();
    storage
        .join("objects")
        .join(&hex[..2])
        .join(&hex[2..4])
        .join(hex)
}

impl Contents {
    /// A submodule that is not at hand is left out, and the checkout's fingerprint then shows it as absent.
    pub fn of(repo: &Repo, tree: ObjectId, commit: Option<ObjectId>) -> Result<Self> {
        let mut contents = Self::default();
        let commit = commit.filter(|commit| repo.commit(*commit).is_ok());
        contents.add(
            repo,
            Part {
                path: BString::default(),
                tree,
                commit,
                source: None,
            },
            0,
        )?;
        Ok(contents)
    }

    fn add(&mut self, project: &Repo, part: Part, depth: usize) -> Result<()> {
        let repo = part.source.as_ref().unwrap_or(project);
        let within = |path: &BString| {
            if depth == 0 {
                path.clone()
            } else {
                [&part.path[..], b"/", path].concat().into()
            }
        };
        let files = repo.files(part.tree)?;
        for (path, digest) in lfs_pointers(repo, &files) {
            self.large_files.push(LargeFile {
                path: within(path),
                digest,
                stored_at: large_file_path(repo, digest),
            });
        }
        let mut submodules = Vec::new();
        for (path, item) in files
            .iter()
            .filter(|(_, item)| item.mode == Mode::Submodule && depth < MAX_SUBMODULE_DEPTH)
        {
            let put_away = || {
                Repo::open(
                    &repo
                        .common_dir()
                        .join("modules")
                        .join(Path::new(path_from(path))),
                )
                .ok()
            };
            let source = repo
                .nested(path.as_ref())
                .or_else(put_away)
                .filter(|source| source.has(item.id));
            if let Ok(commit) = source.as_ref().unwrap_or(project).commit(item.id) {
                submodules.push(Part {
                    path: within(path),
                    tree: commit.tree,
                    commit: Some(item.id),
                    source,
                });
            }
        }
        self.parts.push(part);
        submodules
            .into_iter()
            .try_for_each(|submodule| self.add(project, submodule, depth + 1))
    }
}

fn lfs_pointers<'a>(repo: &Repo, files: &'a [TreeEntry]) -> Vec<(&'a BString, Digest)> {
    let enables_lfs = |(path, item): &TreeEntry| {
        path.ends_with(b".gitattributes")
            && repo
                .blob(item.id)
                .is_ok_and(|text| text.contains_str("filter=lfs"))
    };
    if !files.iter().any(enables_lfs) {
        return Vec::new();
    }
    let pointer = |(path, item): &'a TreeEntry| {
        let is_file = matches!(item.mode, Mode::File | Mode::Executable);
        repo.size_of(item.id)
            .filter(|size| is_file && (100..1024).contains(size))?;
        let text = repo
            .blob(item.id)
            .ok()
            .filter(|text| text.starts_with(b"version https://git-lfs"))?;
        let hex = text
            .lines()
            .find_map(|line| line.strip_prefix(b"oid sha256:"))?;
        Some((path, Digest::from_hex(hex.to_str().ok()?)?))
    };
    files.iter().filter_map(pointer).collect()
}
