//! Tells cheaply that git converts no file of a repository.

use super::{Index, Repo};

impl Repo {
    /// False only if there is no `core.autocrlf` and no attributes file, untracked ones apart.
    pub fn may_convert(&self, index: &Index) -> bool {
        if self.has_autocrlf()
            || self.takes_attributes_from_tree()
            || memchr::memmem::find(index.state.path_backing(), b".gitattributes").is_some()
        {
            return true;
        }

        let mut files = self.global_attributes_files();
        files.push(self.local_attributes_file());
        files.iter().any(|path| path.exists())
    }
}
