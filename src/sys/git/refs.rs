//! Refs. gix cannot read the reftable format, so there `git` is asked.

use super::error::failed;
use super::{ByteSlice, Place, Repo};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::{files, shared_access};
use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{iter, thread};

/// As many as git follows.
const MAX_SYMBOLIC_LINKS: usize = 5;
const STALE_LOCK_AGE: Duration = Duration::from_secs(2);
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// None before the first commit.
    pub commit: Option<ObjectId>,
    pub branch: Option<String>,
}

impl Repo {
    pub(super) fn uses_reftable(&self) -> bool {
        // Git takes it from the repository's own file alone.
        let config = self.gix().config_snapshot();
        let storage = config
            .plumbing()
            .string_filter("extensions.refStorage", |origin| {
                origin.source == gix::config::Source::Local && origin.level == 0
            });
        storage.is_some_and(|storage| storage != "files")
    }

    pub fn head(&self) -> Head {
        if self.uses_reftable()
            && let Some(head) = self.head_from_git()
        {
            return head;
        }

        let branch = self
            .symbolic_target("HEAD")
            .and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
        Head {
            commit: self.tip("HEAD"),
            branch,
        }
    }

    /// The commit and the branch for one call of git. Nothing before the first commit.
    fn head_from_git(&self) -> Option<Head> {
        let answer = self
            .git("rev-parse HEAD --symbolic-full-name HEAD --")
            .text()
            .ok()?;
        let mut lines = answer.lines();
        Some(Head {
            commit: Some(self.format().parse(lines.next()?)?),
            branch: lines.next()?.strip_prefix("refs/heads/").map(str::to_owned),
        })
    }

    /// What the ref with this full name points at.
    pub fn tip(&self, name: &str) -> Option<ObjectId> {
        if self.uses_reftable() {
            return self.format().parse(
                &self
                    .git("rev-parse --verify --quiet")
                    .arg(name)
                    .text()
                    .ok()?,
            );
        }

        let mut reference = self.find_reference(name)?;
        // gix also finds a ref by a short name.
        if reference.name().as_bstr() != name {
            return None;
        }
        let id = reference
            .follow_to_object()
            .or_log(format_args!("follow {name}"))?;
        Some(ObjectId(id.detach()))
    }

    fn find_reference(&self, name: &str) -> Option<gix::Reference<'_>> {
        self.gix()
            .try_find_reference(name)
            .or_log(format_args!("read {name}"))?
    }

    /// The ref that a write to `name` really moves.
    pub fn final_name(&self, name: &str) -> String {
        iter::successors(Some(name.to_owned()), |name| self.symbolic_target(name))
            .take(1 + MAX_SYMBOLIC_LINKS)
            .last()
            .unwrap_or_default()
    }

    pub fn symbolic_target(&self, name: &str) -> Option<String> {
        if self.uses_reftable() {
            return self.git("symbolic-ref --quiet").arg(name).text().ok();
        }
        let reference = self.find_reference(name)?;
        Some(
            reference
                .target()
                .try_name()?
                .as_bstr()
                .to_str_lossy()
                .into_owned(),
        )
    }

    /// The refs under `prefix`, which ends in a slash, without symbolic ones.
    pub fn refs_under(&self, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
        if self.uses_reftable() {
            let listing = self
                .git("for-each-ref")
                .args(["--format=%(objectname) %(refname) %(symref)", prefix])
                .text()?;
            let direct = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [id, name] => Some((name.to_owned(), self.format().parse(id)?)),
                _ => None,
            };
            return Ok(listing.lines().filter_map(direct).collect());
        }

        let platform = self.gix().references().map_err(failed("list refs"))?;
        let references = platform
            .prefixed(prefix)
            .map_err(failed("list refs"))?
            .filter_map(|found| found.or_log("read a ref"));
        Ok(references
            .filter_map(|found| {
                Some((
                    found.name().as_bstr().to_string(),
                    ObjectId(found.try_id()?.detach()),
                ))
            })
            .collect())
    }

    /// The file that has the reflog of this ref, or would have. Nothing with reftable.
    pub fn reflog_file(&self, name: &str) -> Option<PathBuf> {
        (!self.uses_reftable()).then(|| self.common_dir.join("logs").join(name))
    }

    /// With reftable: where the ref has pointed since its reflog began, the oldest first.
    pub fn tips_in_reftable_log(&self, name: &str) -> Vec<ObjectId> {
        let listing = self
            .git("rev-list --walk-reflogs")
            .args([name, "--"])
            .text();
        let listing = listing.or_log("read a reflog").unwrap_or_default();
        listing
            .lines()
            .rev()
            .filter_map(|id| self.format().parse(id))
            .collect()
    }

    /// Git logs the moves of any ref that has a log already. `tip` is where the ref points now.
    pub fn start_reftable_log(&self, name: &str, tip: ObjectId) -> Result<()> {
        // A log can begin only with a move. So the ref goes to a commit with the same files, and back.
        let twin = self.write_commit(
            self.commit(tip)?.tree,
            Some(tip),
            "Start a reflog",
            Place::Repository,
        )?;
        for (new, old) in [(twin, tip), (tip, twin)] {
            self.git("update-ref --create-reflog")
                .args([name, &new.to_string(), &old.to_string()])
                .succeed()?;
        }
        Ok(())
    }

    /// Moves a ref that only git-receipt writes. The caller holds the store's lock, or every writer gives the ref the same value.
    pub fn set_ref(&self, name: &str, id: ObjectId) -> Result<()> {
        self.clear_stale_lock(name);
        if self.uses_reftable() {
            return self
                .git("-c reftable.lockTimeout=5000 update-ref")
                .args([name, &id.to_string()])
                .succeed();
        }

        let change = Change::Update {
            log: LogChange::default(),
            expected: PreviousValue::Any,
            new: id.0.into(),
        };
        let edit = RefEdit {
            change,
            name: name.try_into().map_err(failed("name a ref"))?,
            deref: false,
        };
        let committer = self.committer();
        let mut time = gix::date::parse::TimeBuf::default();
        self.gix()
            .edit_references_as([edit], Some(committer.to_ref(&mut time)))
            .map_err(failed("move a ref"))?;
        shared_access::grant(&self.common_dir.join(name));
        Ok(())
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.clear_stale_lock(name);
        self.git("update-ref -d").arg(name).succeed()
    }

    pub fn set_symbolic_ref(&self, name: &str, target: &str) -> Result<()> {
        self.git("symbolic-ref").args([name, target]).succeed()
    }

    /// Git holds a ref's lock for milliseconds. One that is older than `STALE_LOCK_AGE` was left by
    /// a killed process.
    pub fn clear_stale_lock(&self, name: &str) {
        let lock = self.common_dir.join(format!("{name}.lock"));
        let waiting_since = Instant::now();
        while let Ok(modified) = lock.metadata().and_then(|lock| lock.modified()) {
            if modified
                .elapsed()
                .unwrap_or_default()
                .max(waiting_since.elapsed())
                > STALE_LOCK_AGE
            {
                files::remove_file(&lock);
                return;
            }
            thread::sleep(LOCK_POLL_INTERVAL);
        }
    }
}
