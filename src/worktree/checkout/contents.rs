//! Everything that it takes to build a tree: its submodules and its LFS files too.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{BString, ByteSlice, Item, Mode, Repo, TreeEntry};
use crate::sys::platform::path_from;
use std::ops::Range;
use std::path::PathBuf;

const MAX_SUBMODULE_DEPTH: usize = 16;
/// The sizes that an LFS pointer can have.
const POINTER_BYTES: Range<u64> = 100..1024;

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

impl Part {
    /// The repository that has its objects.
    pub fn source_or<'a>(&'a self, project: &'a Repo) -> &'a Repo {
        self.source.as_ref().unwrap_or(project)
    }

    /// The path in the project of a path in this part.
    fn full_path(&self, path: &BString) -> BString {
        if self.path.is_empty() {
            path.clone()
        } else {
            [&self.path[..], b"/", path].concat().into()
        }
    }
}

pub struct LargeFile {
    pub path: BString,
    pub digest: Digest,
    /// Where its content is, or would be.
    pub stored_at: PathBuf,
}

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
    /// A submodule that is not at hand is left out, and the checkout's fingerprint then shows it as
    /// absent.
    pub fn of(repo: &Repo, tree: ObjectId, commit: Option<ObjectId>) -> Result<Self> {
        let mut contents = Self {
            parts: Vec::new(),
            large_files: Vec::new(),
        };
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

    pub fn project(&self) -> &Part {
        &self.parts[0]
    }

    pub fn submodules(&self) -> &[Part] {
        &self.parts[1..]
    }

    fn add(&mut self, project: &Repo, part: Part, depth: usize) -> Result<()> {
        let repo = part.source_or(project);
        let files = repo.files(part.tree)?;
        if files
            .iter()
            .any(|(path, item)| enables_lfs(repo, path, *item))
        {
            for (path, item) in &files {
                if let Some(digest) = lfs_pointer(repo, *item) {
                    self.large_files.push(LargeFile {
                        path: part.full_path(path),
                        digest,
                        stored_at: large_file_path(repo, digest),
                    });
                }
            }
        }

        let mut submodules = Vec::new();
        for (path, item) in &files {
            if item.mode != Mode::Submodule || depth >= MAX_SUBMODULE_DEPTH {
                continue;
            }
            let source = open_submodule(repo, path).filter(|source| source.has(item.id));
            if let Ok(commit) = source.as_ref().unwrap_or(project).commit(item.id) {
                submodules.push(Part {
                    path: part.full_path(path),
                    tree: commit.tree,
                    commit: Some(item.id),
                    source,
                });
            }
        }

        self.parts.push(part);
        for submodule in submodules {
            self.add(project, submodule, depth + 1)?;
        }
        Ok(())
    }
}

/// The one in the working tree, or else the one that git keeps of a submodule that is not checked
/// out.
fn open_submodule(repo: &Repo, path: &BString) -> Option<Repo> {
    repo.nested(path.as_ref()).or_else(|| {
        let kept = repo.common_dir().join("modules").join(path_from(path));
        Repo::open(&kept).or_log(format_args!("open the submodule {path}"))
    })
}

pub(super) fn enables_lfs(repo: &Repo, path: &BString, item: Item) -> bool {
    path.ends_with(b".gitattributes")
        && repo
            .blob(item.id)
            .is_ok_and(|text| text.contains_str("filter=lfs"))
}

/// The digest that the file names, if it is an LFS pointer.
fn lfs_pointer(repo: &Repo, item: Item) -> Option<Digest> {
    if !item.is_regular_file() || !POINTER_BYTES.contains(&repo.size_of(item.id)?) {
        return None;
    }

    let text = repo.blob(item.id).or_log("read an LFS pointer")?;
    if !text.starts_with(b"version https://git-lfs") {
        return None;
    }
    let hex = text
        .lines()
        .find_map(|line| line.strip_prefix(b"oid sha256:"))?;
    Digest::from_hex(hex.to_str().ok()?)
}

/// An input that would be an LFS file, were the root's `.gitattributes` of `tree` an input too.
pub fn stray_lfs_pointer(
    repo: &Repo,
    tree: ObjectId,
    inputs: &[TreeEntry],
) -> Result<Option<BString>> {
    let name = BString::from(".gitattributes");
    let is_left_out = repo
        .item_at(tree, &name)?
        .is_some_and(|item| enables_lfs(repo, &name, item))
        && !inputs.iter().any(|(path, _)| *path == name);
    let pointer = inputs
        .iter()
        .find(|(_, item)| is_left_out && lfs_pointer(repo, *item).is_some());
    Ok(pointer.map(|(path, _)| path.clone()))
}
