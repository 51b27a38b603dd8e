//! Reads a commit's history out of one repository, and gives it to another.

use super::Place;
use super::pack::id_lines;
use super::{ByteSlice, Repo};
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::history::{DefaultBranch, History};
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::sys::files;
use gix::refs::FullName;
use std::collections::BTreeSet;
use std::io::Write;
use tempfile::NamedTempFile;

const TAGS: &str = "refs/tags/";

impl Repo {
    pub fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    /// The list of tags is written among the snapshots.
    pub fn history_of(
        &self,
        commit: Option<ObjectId>,
        branches: Vec<DefaultBranch>,
    ) -> Result<History> {
        let mut history = History {
            commit,
            tags: self.write_tag_list(commit)?,
            branches,
            shallow: BTreeSet::new(),
        };
        history.shallow = self.shallow_ends(&history)?;
        Ok(history)
    }

    fn write_tag_list(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        let list = match commit {
            Some(commit) => self
                .git("for-each-ref --sort=refname")
                .arg("--format=%(objectname) %(refname)")
                .args([&format!("--merged={commit}"), TAGS])
                .run()?,
            None => Vec::new(),
        };
        let id = self.write_blob(&list, Place::Snapshots)?;
        self.refresh_snapshot_object(id);
        Ok(id)
    }

    /// The commits at which this clone cuts `history` short.
    fn shallow_ends(&self, history: &History) -> Result<BTreeSet<ObjectId>> {
        let tips: Vec<String> = history.tips().map(|tip| tip.to_string()).collect();
        let listed = files::read(&self.common_dir.join("shallow"))?.unwrap_or_default();
        if listed.is_empty() || tips.is_empty() {
            return Ok(BTreeSet::new());
        }
        let arguments = [vec!["--max-parents=0".to_owned()], tips].concat();
        let mut ends = self.list_commits(&arguments)?;
        ends.retain(|end| listed.contains_str(end.to_string()));
        Ok(ends.into_iter().collect())
    }

    /// What the tags in `list` point at. It fails if a line is anything but a well-named tag.
    fn tag_targets(&self, list: &[u8]) -> Result<Vec<ObjectId>> {
        let mut targets = Vec::new();
        for line in list.lines() {
            let (id, name) = line.split_once_str(" ").ok_or_else(|| bad_ref(line))?;
            match self.format().parse(&id.to_str_lossy()) {
                Some(id) if name.starts_with_str(TAGS) && is_ref_name(name) => targets.push(id),
                _ => return Err(bad_ref(name)),
            }
        }
        Ok(targets)
    }

    /// The objects from which all of `history` is reached.
    pub(super) fn roots_of(&self, history: &History) -> Result<BTreeSet<ObjectId>> {
        let tags = self.tag_targets(&self.blob(history.tags)?)?;
        Ok(history.tips().chain(tags).chain([history.tags]).collect())
    }

    /// Objects that are here, and that whoever holds `held` has with all that `history` needs of
    /// their ancestry.
    pub(super) fn shared_roots(
        &self,
        history: &History,
        held: &[History],
    ) -> Result<BTreeSet<ObjectId>> {
        let mut roots = BTreeSet::new();
        for other in held.iter().filter(|other| other.is_as_deep_as(history)) {
            roots.extend(other.tips());
            if self.has(other.tags) && roots.insert(other.tags) {
                roots.extend(self.tag_targets(&self.blob(other.tags)?)?);
            }
        }
        roots.retain(|id| self.has(*id));
        Ok(roots)
    }

    /// Fails unless every object of `history` is here. Those of `held` are known to be.
    pub fn ensure_whole_history(&self, history: &History, held: &[History]) -> Result<()> {
        const ACTION: &str = "list where the history ends";
        let mut shallow = NamedTempFile::new_in(&self.git_dir).during(ACTION)?;
        shallow
            .write_all(id_lines("", &history.shallow).as_bytes())
            .during(ACTION)?;

        let wanted = id_lines("", &self.roots_of(history)?);
        let known = id_lines("^", &self.shared_roots(history, held)?);
        self.git("rev-list --objects --quiet --stdin")
            .env("GIT_SHALLOW_FILE", shallow.path())
            .input(wanted + &known)
            .succeed()
    }

    /// Gives this new repository the refs of `history`, whose objects it must be able to read.
    pub fn adopt_history(&self, history: &History) -> Result<()> {
        // Whoever asked for a replay chose these names, and they are about to become paths.
        let mut refs = self.blob(history.tags)?;
        self.tag_targets(&refs)?;
        for branch in &history.branches {
            let head = format!("refs/remotes/{}/HEAD", branch.remote);
            let name = format!("refs/remotes/{}/{}", branch.remote, branch.name);
            if !is_ref_name(head.as_bytes()) || !is_ref_name(name.as_bytes()) || name == head {
                return Err(bad_ref(name.as_bytes()));
            }
            refs.extend(format!("{} {name}\n", branch.tip).as_bytes());
            files::replace(
                &self.git_dir.join(head),
                format!("ref: {name}\n").as_bytes(),
            )?;
        }
        // A file for each of thousands of tags would take seconds.
        files::replace(&self.git_dir.join("packed-refs"), &refs)?;

        let shallow = self.git_dir.join("shallow");
        if history.shallow.is_empty() {
            // Even an empty file makes git call the repository shallow.
            files::remove_file(&shallow);
            return Ok(());
        }
        files::replace(&shallow, id_lines("", &history.shallow).as_bytes())
    }
}

fn is_ref_name(name: &[u8]) -> bool {
    FullName::try_from(name.as_bstr()).is_ok()
}

fn bad_ref(name: &[u8]) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!(
            "the history has a ref with a name that git forbids: {}",
            text::path_name(name)
        ),
        "rename or delete that ref",
    )
}
