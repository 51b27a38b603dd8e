//! Commits, and the names that users give them.

use super::error::failed;
use super::{Place, Repo};
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use gix::objs::{CommitRefIter, Kind, WriteTo};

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
        let bytes = self.read(id, Kind::Commit).unwrap_or_default();
        let message = CommitRefIter::from_bytes(&bytes, id.0.kind())
            .message()
            .map(ToString::to_string);
        message
            .unwrap_or_default()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    }

    /// The tree of `commit`, or the empty tree if there is none.
    pub fn tree_of(&self, commit: Option<ObjectId>) -> Result<ObjectId> {
        commit.map_or(Ok(self.format().empty_tree()), |commit| {
            Ok(self.commit(commit)?.tree)
        })
    }

    /// The commit that `revision` names, if it names one.
    pub fn find_commit(&self, revision: &str) -> Option<ObjectId> {
        let spec = format!("{revision}^{{commit}}");
        let simple = !self.uses_reftable() && !revision.contains([':', '@']);
        let by_gix = || {
            self.gix()
                .rev_parse_single(spec.as_str())
                .ok()
                .map(|id| ObjectId(id.detach()))
        };
        let by_git = || {
            self.format().parse(
                &self
                    .git("rev-parse --verify --quiet --end-of-options")
                    .arg(&spec)
                    .text()
                    .ok()?,
            )
        };
        let is_hex = revision.bytes().all(|digit| digit.is_ascii_hexdigit());
        // Receipt ids are looked up as revisions too, and must not cost a process each.
        if simple && is_hex {
            by_gix()
        } else {
            simple.then(by_gix).flatten().or_else(by_git)
        }
    }

    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        self.find_commit(revision)
            .ok_or_else(|| unknown_revision(revision))
    }

    /// The same, but a branch wins over a tag: a fetch from a fork can bring a tag named `origin/main`.
    pub fn resolve_branch_first(&self, revision: &str) -> Result<ObjectId> {
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let prefix = ["refs/heads/", "refs/remotes/"]
            .into_iter()
            .find(|prefix| name != "HEAD" && self.tip(&format!("{prefix}{name}")).is_some());
        self.resolve(&format!("{}{revision}", prefix.unwrap_or_default()))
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
    pub fn list_commits(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Result<Vec<ObjectId>> {
        let listing = self.git("rev-list").args(arguments).arg("--").text()?;
        Ok(listing
            .lines()
            .filter_map(|line| self.format().parse(line.trim_start_matches('-')))
            .collect())
    }

    pub fn write_commit(
        &self,
        tree: ObjectId,
        parent: Option<ObjectId>,
        message: &str,
        place: Place,
    ) -> Result<ObjectId> {
        self.write_tree(tree, place)?;
        let committer = self.committer();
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
        let part = |variable: &str, name: &str| {
            let value = std::env::var(variable)
                .ok()
                .or_else(|| self.setting(name))?;
            Some(value.replace(['<', '>', '\n'], "").trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let email = part("GIT_COMMITTER_EMAIL", "user.email");
        gix::actor::Signature {
            name: part("GIT_COMMITTER_NAME", "user.name")
                .unwrap_or_else(|| "git-receipt".to_owned())
                .into(),
            email: email
                .unwrap_or_else(|| format!("git-receipt@{}", crate::sys::platform::host_name()))
                .into(),
            time: gix::date::Time::now_utc(),
        }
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
