//! Searches the tracked files.

use super::{ByteSlice, Repo};
use crate::model::error::OrLog;

impl Repo {
    /// Whether `word` is in the name or the content of a tracked file. False if that is unknown.
    pub fn tracked_files_mention(&self, word: &str) -> bool {
        // Git would take each line for a pattern of its own.
        if word.contains('\n') {
            return false;
        }
        let is_in_a_name = self.index().or_log("read the index").is_some_and(|index| {
            let mut entries = index.entries().into_iter();
            entries.any(|entry| entry.path.contains_str(word))
        });
        // The word may be a secret, and other users can see a process's arguments.
        let search = self.git("grep --quiet --fixed-strings --recurse-submodules -f -");
        is_in_a_name || search.input(word).succeed().is_ok()
    }
}
