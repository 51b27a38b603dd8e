//! Tells whether HEAD has moved since an earlier moment, even if it came back, and through which
//! commits.

use super::{Repo, reftable};
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::sys::platform::OnDisk;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

/// A switch writes the first, and a reset or a stash one of the others, even with reflogs off.
const WATCHED_REFS: [&str; 3] = ["HEAD", "ORIG_HEAD", "AUTO_MERGE"];
/// How many of the newest entries stand for a place in a reftable's reflog.
const ANCHOR_ENTRIES: usize = 16;
const CHECKOUT: &str = "checkout: ";

/// Two marks differ if a checkout, reset or stash happened between them.
#[derive(Clone, PartialEq)]
pub enum HeadMark {
    Files {
        written: Box<[Option<OnDisk>; WATCHED_REFS.len()]>,
        reflog: Option<OnDisk>,
    },
    Reftable {
        written: [Option<u64>; WATCHED_REFS.len()],
        newest_entries: Vec<LogEntry>,
    },
}

#[derive(Clone, PartialEq)]
pub struct LogEntry {
    commit: ObjectId,
    time: String,
    message: String,
}

impl HeadMark {
    /// Whether HEAD was switched between this mark and `later`, with no reflog to say where to.
    pub fn switched_unlogged_until(&self, later: &Self) -> bool {
        match (self, later) {
            (
                Self::Files {
                    written: before, ..
                },
                Self::Files { written, reflog },
            ) => reflog.is_none() && before[0] != written[0],
            // Entries that repeat within a second can make a longer reflog look the same.
            (
                Self::Reftable {
                    written: before,
                    newest_entries: entries_before,
                },
                Self::Reftable {
                    written,
                    newest_entries,
                },
            ) => newest_entries == entries_before && before[0] != written[0],
            _ => false,
        }
    }
}

impl Repo {
    pub fn head_mark(&self) -> HeadMark {
        if !self.uses_reftable() {
            return HeadMark::Files {
                written: Box::new(WATCHED_REFS.map(|name| self.git_file(name))),
                reflog: self.git_file("logs/HEAD"),
            };
        }

        let id_bytes = self.format().empty_tree().as_bytes().len();
        let updates = reftable::root_ref_updates(&self.git_dir, id_bytes);
        HeadMark::Reftable {
            written: WATCHED_REFS.map(|name| updates.get(name.as_bytes()).copied()),
            newest_entries: self.log_entries(Some(ANCHOR_ENTRIES)),
        }
    }

    /// A file in this working tree's git folder.
    pub fn git_file(&self, name: &str) -> Option<OnDisk> {
        OnDisk::at(&self.git_dir.join(name)).or_log(format_args!("look at git's {name}"))?
    }

    /// The commits that each checkout between two marks went from and to.
    pub fn checkouts_between(
        &self,
        earlier: &HeadMark,
        later: &HeadMark,
    ) -> Vec<(ObjectId, ObjectId)> {
        match earlier {
            _ if earlier == later => Vec::new(),
            HeadMark::Files { reflog, .. } => {
                self.checkouts_in_file(reflog.map_or(0, |file| file.size))
            }
            HeadMark::Reftable { newest_entries, .. } => self.checkouts_after(newest_entries),
        }
    }

    fn checkouts_in_file(&self, offset: u64) -> Vec<(ObjectId, ObjectId)> {
        let added = self
            .reflog_after(offset)
            .or_log("read the reflog")
            .unwrap_or_default();
        let lines = gix::refs::file::log::iter::forward(&added)
            .filter_map(|line| line.or_log("read a line of the reflog"));
        lines
            .filter(|line| line.message.starts_with(CHECKOUT.as_bytes()))
            .map(|line| (ObjectId(line.previous_oid()), ObjectId(line.new_oid())))
            .collect()
    }

    fn reflog_after(&self, offset: u64) -> io::Result<Vec<u8>> {
        let mut log = File::open(self.git_dir.join("logs/HEAD"))?;
        log.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        log.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn checkouts_after(&self, anchor: &[LogEntry]) -> Vec<(ObjectId, ObjectId)> {
        let entries = self.log_entries(None);
        let added = count_added(&entries, anchor);
        // Git shows only the commit that an entry went to. It came from that of the entry before.
        entries
            .windows(2)
            .take(added)
            .filter(|pair| pair[0].message.starts_with(CHECKOUT))
            .map(|pair| (pair[1].commit, pair[0].commit))
            .collect()
    }

    /// HEAD's reflog, newest first.
    fn log_entries(&self, limit: Option<usize>) -> Vec<LogEntry> {
        let listing = self
            .git("log --walk-reflogs --no-show-signature --date=unix --encoding=UTF-8")
            .arg("--format=%H %gd %gs")
            .args(limit.map(|limit| format!("--max-count={limit}")))
            .args(["HEAD", "--"])
            .text()
            .or_log("read the reflog")
            .unwrap_or_default();
        let entry = |line: &str| {
            let mut fields = line.splitn(3, ' ');
            Some(LogEntry {
                commit: self.format().parse(fields.next()?)?,
                time: fields.next()?.to_owned(),
                message: fields.next().unwrap_or_default().to_owned(),
            })
        };
        listing.lines().filter_map(entry).collect()
    }
}

/// How many of `entries` are newer than `anchor`, whose older entries may have expired since.
fn count_added(entries: &[LogEntry], anchor: &[LogEntry]) -> usize {
    // A short anchor was the whole reflog, and so is still its end. That tells apart entries that
    // repeat within a second.
    if anchor.len() < ANCHOR_ENTRIES && entries.ends_with(anchor) {
        return entries.len() - anchor.len();
    }
    let start_of = |kept: usize| {
        entries
            .windows(kept)
            .position(|found| found == &anchor[..kept])
    };
    (1..=anchor.len())
        .rev()
        .find_map(start_of)
        .unwrap_or(entries.len())
}
