//! Tells cheaply that git converts no file of a repository.

use super::{Index, Repo};
use crate::sys::platform;
use std::path::PathBuf;

impl Repo {
    /// False only if there is no `core.autocrlf` and no attributes file, untracked ones apart.
    pub fn may_convert(&self, index: &Index) -> bool {
        if self.has_autocrlf()
            || memchr::memmem::find(index.state.path_backing(), b".gitattributes").is_some()
        {
            return true;
        }

        let shared = [
            self.common_dir.join("info/attributes"),
            PathBuf::from("/etc/gitattributes"),
        ];
        shared
            .into_iter()
            .chain(self.user_attributes_file())
            .any(|path| path.exists())
    }

    fn user_attributes_file(&self) -> Option<PathBuf> {
        if let Some(configured) = self.path_setting("core.attributesFile") {
            return Some(configured);
        }
        Some(platform::user_dir("XDG_CONFIG_HOME", ".config")?.with_file_name("git/attributes"))
    }
}
