//! Commits, and the names that users give them.

use super::error::failed;
use super::{Place, Repo};
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::platform;
use gix::objs::{CommitRefIter, Kind, WriteTo};
use std::env;
use std::ffi::OsStr;

pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
}

impl Repo {
    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let bytes = self.read(id, Kind::Commit)?;
        let fields = || CommitRefIter::from_bytes(&bytes, id.0.kind());
        Ok(Commit {
            tree: ObjectId(fields().tree_id().map_err(failed("read a commit"))?),
            parents: fields().parent_ids().map(ObjectId).collect(),
        })
    }

    /// The first line of a commit's message.
    pub fn title(&self, id: ObjectId) -> String {
        let Some(message) = self.message(id).or_log("read a commit's message") else {
            return String::new();
        };
        message.lines().next().unwrap_or_default().to_owned()
    }

    fn message(&self, id: ObjectId) -> Result<String> {
        let bytes = self.read(id, Kind::Commit)?;
        let message = CommitRefIter::from_bytes(&bytes, id.0.kind()).message();
        Ok(message.map_err(failed("read a commit"))?.to_string())
    }

    /// The tree of `commit`, or the empty tree if there is none.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        match commit {
            Some(commit) => Ok(self.commit(commit)?.tree),
            None => Ok(self.format().empty_tree()),
        }
    }

    /// The commit that `revision` names, if it names one.
    pub fn find_commit(&self, revision: &str) -> Option<ObjectId> {
        let spec = format!("{revision}^{{commit}}");
        let gix_can_parse = !self.uses_reftable() && !revision.contains([':', '@']);
        if gix_can_parse {
            if let Ok(id) = self.gix().rev_parse_single(spec.as_str()) {
                return Some(ObjectId(id.detach()));
            }
            // Receipt ids are looked up as revisions too, and must not cost a process each.
            if revision.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return None;
            }
        }

        let git = self.git("rev-parse --verify --quiet --end-of-options");
        self.format().parse(&git.arg(&spec).text().ok()?)
    }

    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        self.find_commit(revision)
            .ok_or_else(|| unknown_revision(revision))
    }

    /// The same, but a branch wins over a tag: a fetch from a fork can bring a tag named
    /// `origin/main`.
    pub fn resolve_branch_first(&self, revision: &str) -> Result<ObjectId> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        if name != "HEAD" {
            for prefix in ["refs/heads/", "refs/remotes/"] {
                if self.tip(&format!("{prefix}{name}")).is_some() {
                    return self.resolve(&format!("{prefix}{revision}"));
                }
            }
        }
        self.resolve(revision)
    }

    /// One commit, or every commit of a range such as `main..HEAD`, newest first.
    pub fn resolve_range(&self, spec: &str) -> Result<Vec<ObjectId>> {
        match spec.split_once("...").or(spec.split_once("..")) {
            None => Ok(vec![self.resolve(spec)?]),
            Some((from, to)) => {
                for end in [from, to].into_iter().filter(|end| !end.is_empty()) {
                    self.resolve(end)?;
                }
                self.list_commits(&["--end-of-options", spec])
            }
        }
    }

    /// What `git rev-list` gives for these arguments.
    pub fn list_commits(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<ObjectId>> {
        let listing = self.git("rev-list").args(arguments).arg("--").text()?;
        Ok(listing
            .lines()
            .filter_map(|line| self.format().parse(line.trim_start_matches('-')))
            .collect())
    }

    /// The commits that no ref leads to, and that `git gc` has not removed yet. It walks the whole repository.
    pub fn unreachable_commits(&self) -> Result<Vec<ObjectId>> {
        let listing = self
            .git("-c core.commitGraph=false -c core.multiPackIndex=false fsck --connectivity-only --unreachable --no-reflogs --no-progress")
            .env("LC_ALL", "C")
            // It also reports faults that do not matter here, such as a remote's HEAD whose branch is gone.
            .with_findings()
            .text()?;
        let ids = listing
            .lines()
            .filter_map(|line| line.strip_prefix("unreachable commit "));
        Ok(ids.filter_map(|id| self.format().parse(id)).collect())
    }

    pub fn write_commit(
        &self,
        tree: ObjectId,
        parent: Option<ObjectId>,
        message: &str,
        place: Place,
    ) -> Result<ObjectId> {
        self.write_commit_by(self.committer(), tree, parent, message, place)
    }

    /// A commit among the snapshots whose id follows from `tree` and `message` alone.
    pub fn write_timeless_commit(&self, tree: ObjectId, message: &str) -> Result<ObjectId> {
        // The start of 2000. Zip archives cannot hold a date before 1980.
        let time = gix::date::Time::new(946_684_800, 0);
        let committer = gix::actor::Signature {
            name: "git-receipt".into(),
            email: "git-receipt@localhost".into(),
            time,
        };
        self.write_commit_by(committer, tree, None, message, Place::Snapshots)
    }

    fn write_commit_by(
        &self,
        committer: gix::actor::Signature,
        tree: ObjectId,
        parent: Option<ObjectId>,
        message: &str,
        place: Place,
    ) -> Result<ObjectId> {
        self.write_tree(tree, place)?;
        let commit = gix::objs::Commit {
            tree: tree.0,
            parents: parent.map(|parent| parent.0).into_iter().collect(),
            author: committer.clone(),
            committer,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        };

        let mut bytes = Vec::new();
        commit.write_to(&mut bytes).during("encode a commit")?;
        self.write(Kind::Commit, &bytes, place)
    }

    /// The user's own identity where there is one, since servers may refuse any other.
    pub(super) fn committer(&self) -> gix::actor::Signature {
        let name = self
            .identity_part("GIT_COMMITTER_NAME", "user.name")
            .unwrap_or_else(|| "git-receipt".to_owned());
        let email = self
            .identity_part("GIT_COMMITTER_EMAIL", "user.email")
            .unwrap_or_else(|| format!("git-receipt@{}", platform::host_name()));
        gix::actor::Signature {
            name: name.into(),
            email: email.into(),
            time: gix::date::Time::now_utc(),
        }
    }

    /// Without the characters that a commit cannot have in a name or an address.
    fn identity_part(&self, variable: &str, setting: &str) -> Option<String> {
        let value = env::var(variable).ok().or_else(|| self.setting(setting))?;
        let value = value.replace(['<', '>', '\n'], "").trim().to_owned();
        if value.is_empty() { None } else { Some(value) }
    }
}

fn unknown_revision(revision: &str) -> Error {
    let hint = "see `git log --oneline` for commits; `git fetch` if it is someone else's";
    Error::new(
        ErrorCode::UnknownRevision,
        format!("`{revision}` is not a commit in this repository"),
        hint,
    )
}
