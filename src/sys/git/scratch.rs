//! New repositories that share no refs, config or hooks with any other.

use super::command::{Git, RepositoryVariables, quoted_path};
use super::{BString, ObjectFormat, Repo};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::files;
use crate::sys::platform::path_from;
use std::fs;
use std::path::{Path, PathBuf};

/// Turns off the user's hooks, and the settings that change which files are checked out.
const ISOLATION: &str = "-c core.hooksPath=/dev/null -c core.fsmonitor=false \
    -c core.sparseCheckout=false -c submodule.recurse=false";

fn init(path: &Path, format: ObjectFormat, extra: &[&str]) -> Result<()> {
    let git = Git::new(&[], "init --quiet --template=", RepositoryVariables::Remove)
        .env("GIT_DEFAULT_REF_FORMAT", "files");
    git.arg(format!("--object-format={}", format.name()))
        .args(extra)
        .arg(path)
        .succeed()
}

fn write_git_file(root: &Path, name: &str, content: &[u8]) -> Result<()> {
    let path = root.join(".git").join(name);
    // ext4 flushes a file that is emptied and written again, which takes milliseconds.
    files::remove_file(&path);
    fs::write(path, content).during("set up a checkout")
}

impl Repo {
    pub fn init_bare(path: &Path, format: ObjectFormat) -> Result<Self> {
        init(path, format, &["--bare"])?;
        Self::open(path)
    }

    /// A repository that reads objects from `sources`, with a parentless HEAD at `commit`. HEAD is
    /// on a branch, since some tools and their tests refuse a detached one.
    pub fn init_borrowing(
        path: &Path,
        format: ObjectFormat,
        sources: &[PathBuf],
        commit: Option<ObjectId>,
    ) -> Result<Self> {
        init(path, format, &[])?;

        let mut alternates = Vec::new();
        for source in sources.iter().filter(|source| source.exists()) {
            alternates.extend(quoted_path(source).as_encoded_bytes());
            alternates.push(b'\n');
        }
        write_git_file(path, "objects/info/alternates", &alternates)?;
        if let Some(commit) = commit {
            Self::set_parentless_head(path, commit)?;
        }
        Self::open(path)
    }

    /// For a repository at `root` that `init_borrowing` has made.
    pub fn set_parentless_head(root: &Path, commit: ObjectId) -> Result<()> {
        let line = format!("{commit}\n");
        write_git_file(root, "refs/heads/git-receipt", line.as_bytes())?;
        write_git_file(root, "HEAD", b"ref: refs/heads/git-receipt\n")?;
        write_git_file(root, "shallow", line.as_bytes())
    }

    /// The files that the index lacks, ignored ones too. A folder of only such files stands for them.
    pub fn not_in_index(&self) -> Result<Vec<BString>> {
        let listing = self
            .git(&format!("{ISOLATION} ls-files --others --directory -z"))
            .run()?;
        let paths = listing
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty());
        Ok(paths
            .map(|path| path.strip_suffix(b"/").unwrap_or(path).into())
            .collect())
    }

    /// Has the index take note of new dates.
    pub fn refresh_index(&self) -> Result<()> {
        self.git(&format!("{ISOLATION} update-index -q --refresh"))
            .succeed()
    }

    /// Makes the tracked files those of `tree`, and writes only those that differ.
    /// Git refuses `..`, `.git` and paths that lead through a symlink.
    pub fn check_out(&self, tree: ObjectId) -> Result<()> {
        let git = self.git(&format!(
            "{ISOLATION} -c checkout.workers=0 read-tree --reset -u"
        ));
        // LFS files are filled in from what is at hand; the filter would try to download them.
        git.env("GIT_LFS_SKIP_SMUDGE", "1")
            .arg(tree.to_string())
            .succeed()
    }

    /// Gives these tracked files the content that they have in `tree`, and looks at no others.
    pub fn restore_files(&self, tree: ObjectId, paths: &[BString]) -> Result<()> {
        self.git(&format!(
            "{ISOLATION} --literal-pathspecs restore --staged --worktree --source"
        ))
        .arg(tree.to_string())
        .arg("--")
        .args(paths.iter().map(|path| path_from(path)))
        .succeed()
    }

    /// Writes these files of the index again.
    pub fn check_out_files(&self, paths: &[BString]) -> Result<()> {
        let mut list = Vec::new();
        for path in paths {
            list.extend_from_slice(path);
            list.push(0);
        }
        let verb = format!("{ISOLATION} checkout-index --force --index -z --stdin");
        self.git(&verb).input(list).succeed()
    }

    /// Makes the index hold `tree`, and leaves the files alone.
    pub fn reset_index(&self, tree: ObjectId) -> Result<()> {
        self.git(&format!("{ISOLATION} read-tree --reset"))
            .arg(tree.to_string())
            .succeed()
    }
}
