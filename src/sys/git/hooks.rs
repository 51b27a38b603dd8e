//! Where else git takes hooks from: git config, from version 2.54 on, and other worktrees.

use super::Repo;
use crate::model::error::OrLog;

pub struct ConfiguredHook {
    pub name: String,
    pub command: String,
}

impl Repo {
    /// Those that this git would run for `event`. An older git fails to list them, and runs none.
    pub fn configured_hooks(&self, event: &str) -> Vec<ConfiguredHook> {
        let listing = self.git("hook list").arg(event).text();
        let listing = listing
            .or_log("list the configured hooks")
            .unwrap_or_default();
        // The lines for a disabled hook and for the hooks folder are no hook's name.
        let hook = |name: &str| {
            Some(ConfiguredHook {
                command: self.setting(&format!("hook.{name}.command"))?,
                name: name.to_owned(),
            })
        };
        listing.lines().filter_map(hook).collect()
    }
}
