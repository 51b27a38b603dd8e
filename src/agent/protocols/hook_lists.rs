//! Settings of the form `{"version": 1, "hooks": {EVENT: [HOOK, …]}}`.

use super::hook_table::{is_ours, list_of, property, remove_from_lists};
use super::settings::Layout;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::json;

pub struct HookLists {
    /// Makes a hook from its command and its time limit in seconds.
    pub hook: fn(&str, u64) -> CstInputValue,
}

impl Layout for HookLists {
    fn add(
        &self,
        file: &CstRootNode,
        event: &str,
        command: &str,
        timeout_seconds: u64,
    ) -> Result<bool, String> {
        if let Some(root) = file.object_value()
            && property(&root, "version").is_none()
        {
            root.append("version", json!(1));
        }
        let hooks = list_of(file, event)?;
        if hooks.elements().iter().any(is_ours) {
            return Ok(false);
        }
        hooks.append((self.hook)(command, timeout_seconds));
        Ok(true)
    }

    fn remove(&self, file: &CstRootNode) -> bool {
        remove_from_lists(file, |hooks| {
            let ours: Vec<_> = hooks.elements().into_iter().filter(is_ours).collect();
            let has_any = !ours.is_empty();
            ours.into_iter().for_each(|hook| hook.remove());
            has_any
        })
    }
}
