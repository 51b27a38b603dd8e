//! Both versions of a changed file, as text.

use crate::ecosystem::change_parts;
use crate::model::error::OrLog;
use crate::model::text;
use crate::sys::git::{Change, Item, Repo};
use std::collections::HashSet;

pub const MAX_TEXT_BYTES: u64 = 2 << 20;

/// A version that is absent or too large is empty. For a Rust file that has both code and tests,
/// it holds just one of the two.
pub struct EditedFile {
    pub name: String,
    pub before: String,
    pub after: String,
    pub is_deleted: bool,
}

impl EditedFile {
    pub fn read(repo: &Repo, change: &Change) -> Self {
        let text = |item| text_of(repo, item).unwrap_or_default();
        Self {
            before: text(change.before),
            after: text(change.after),
            ..Self::unread(change)
        }
    }

    pub fn unread(change: &Change) -> Self {
        Self {
            name: text::path_name(&change.path),
            before: String::new(),
            after: String::new(),
            is_deleted: change.after.is_none(),
        }
    }

    /// The same with the imports taken out of both versions.
    pub fn without_imports(&self) -> Self {
        Self {
            name: self.name.clone(),
            before: change_parts::without_imports(&self.name, &self.before),
            after: change_parts::without_imports(&self.name, &self.after),
            is_deleted: self.is_deleted,
        }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &str> {
        only_in(&self.after, &self.before)
    }

    pub fn removed_lines(&self) -> impl Iterator<Item = &str> {
        only_in(&self.before, &self.after)
    }
}

pub fn names<'f>(files: impl IntoIterator<Item = &'f EditedFile>) -> String {
    text::list(&Vec::from_iter(files.into_iter().map(|file| &file.name)))
}

pub fn text_of(repo: &Repo, item: Option<Item>) -> Option<String> {
    let blob = item?.as_blob()?;
    if repo.size_of(blob)? > MAX_TEXT_BYTES {
        return None;
    }
    Some(text::decode(&repo.blob(blob).or_log("read a changed file")?).into_owned())
}

fn only_in<'t>(text: &'t str, other: &'t str) -> impl Iterator<Item = &'t str> {
    let others: HashSet<&str> = other.lines().map(str::trim).collect();
    text.lines()
        .map(str::trim)
        .filter(move |line| !others.contains(line))
}
