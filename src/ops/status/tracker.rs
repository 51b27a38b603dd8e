//! The issues that Beads keeps in the repository.

use crate::model::error::{OrLog, Result};
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::platform;
use crate::worktree::Target;
use serde::Deserialize;
use std::io::{self, Read};
use std::path::Path;

/// Where Beads exports its issues, one JSON object a line. The second is its older name.
const TRACKER_FILES: [&str; 2] = [".beads/issues.jsonl", ".beads/beads.jsonl"];

pub struct Tracker {
    pub file: &'static str,
    content: Vec<u8>,
}

#[derive(Deserialize)]
pub struct Issue {
    id: String,
    pub title: Option<String>,
    pub acceptance_criteria: Option<String>,
    status: Option<String>,
}

impl Tracker {
    /// Reads the file as the judged tree has it, or else from the disk, where it may be ignored.
    pub fn read(repo: &Repo, target: &Target) -> Result<Option<Self>> {
        for file in TRACKER_FILES {
            if let Some(item) = repo.item_at(target.tree, file)?
                && let Some(blob) = item.as_blob()
                && repo.has(blob)
            {
                let content = repo.blob(blob)?;
                return Ok(Some(Self { file, content }));
            }
            if let Ok(root) = repo.root()
                && let Some(content) = read_regular(&root.join(file)).or_log("read the tracker")
            {
                return Ok(Some(Self { file, content }));
            }
        }
        Ok(None)
    }

    /// The last line about an issue counts. One that was deleted is not found.
    pub fn find(&self, id: &str) -> Option<Issue> {
        let mentions = self
            .content
            .lines()
            .rev()
            .filter(|line| line.contains_str(id));
        mentions
            .filter_map(|line| serde_json::from_slice::<Issue>(line).or_log("read an issue"))
            .find(|issue| issue.id == id)
            .filter(|issue| issue.status.as_deref() != Some("tombstone"))
    }
}

fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    platform::open_regular(path)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
