//! Tells cheaply that git converts no file of a repository.

use super::{Index, Repo};
use std::path::PathBuf;

impl Repo {
    /// False only if there is no `core.autocrlf` and no attributes file, untracked ones apart.
    pub fn may_convert(&self, index: &Index) -> bool {
        let of_user = self.path_setting("core.attributesFile").or_else(|| {
            Some(
                crate::sys::platform::user_dir("XDG_CONFIG_HOME", ".config")?
                    .with_file_name("git/attributes"),
            )
        });
        let shared = [
            self.common_dir.join("info/attributes"),
            PathBuf::from("/etc/gitattributes"),
        ];
        self.flag("core.autocrlf")
            .unwrap_or_else(|| self.setting("core.autocrlf").is_some())
            || memchr::memmem::find(index.state.path_backing(), b".gitattributes").is_some()
            || shared.into_iter().chain(of_user).any(|path| path.exists())
    }
}
