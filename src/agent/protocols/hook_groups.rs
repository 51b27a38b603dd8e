//! Settings of the form `{"hooks": {EVENT: [{"hooks": [HOOK, …]}, …]}}`: each event has a list of
//! groups, and each group a list of hooks.

use super::hook_table::{is_ours, list_of, remove_from_lists, value_of};
use super::settings::Layout;
use jsonc_parser::cst::{CstArray, CstNode, CstRootNode};
use jsonc_parser::json;

pub struct HookGroups {
    /// How many units of `timeout` make a second.
    units_per_second: u64,
}

impl HookGroups {
    pub const IN_SECONDS: Self = Self {
        units_per_second: 1,
    };
    pub const IN_MILLISECONDS: Self = Self {
        units_per_second: 1000,
    };
}

impl Layout for HookGroups {
    fn add(
        &self,
        file: &CstRootNode,
        event: &str,
        command: &str,
        timeout_seconds: u64,
    ) -> Result<bool, String> {
        let groups = list_of(file, event)?;
        if groups
            .elements()
            .iter()
            .flat_map(hooks_of)
            .any(|hook| is_ours(&hook))
        {
            return Ok(false);
        }

        let timeout = timeout_seconds.saturating_mul(self.units_per_second);
        let hook = json!({ "type": "command", "command": command, "timeout": timeout });
        groups.append(json!({ "hooks": [hook] }));
        Ok(true)
    }

    fn remove(&self, file: &CstRootNode) -> bool {
        remove_from_lists(file, remove_from_groups)
    }
}

/// Also removes a group that this leaves empty.
fn remove_from_groups(groups: &CstArray) -> bool {
    let mut removed = false;
    for group in groups.elements() {
        for hook in hooks_of(&group).into_iter().filter(is_ours) {
            hook.remove();
            removed = true;
            if hooks_of(&group).is_empty() {
                group.clone().remove();
            }
        }
    }
    removed
}

fn hooks_of(group: &CstNode) -> Vec<CstNode> {
    match value_of(group, "hooks").and_then(|hooks| hooks.as_array()) {
        Some(hooks) => hooks.elements(),
        None => Vec::new(),
    }
}
