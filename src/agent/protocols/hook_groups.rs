//! Settings of the form `{"hooks": {EVENT: [{"hooks": [HOOK, …]}, …]}}`: each event has a list of
//! groups, and each group a list of hooks.

use super::settings::{Layout, is_our_command};
use crate::model::error::OrLog;
use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::json;

pub struct HookGroups;

impl Layout for HookGroups {
    fn add(
        &self,
        file: &CstRootNode,
        event: &str,
        command: &str,
        timeout_seconds: u64,
    ) -> Result<bool, String> {
        let Some(groups) = find_or_add_groups(file, event) else {
            return Err(format!("`hooks.{event}` must be an array in an object"));
        };
        if groups
            .elements()
            .iter()
            .flat_map(hooks_of)
            .any(|hook| is_ours(&hook))
        {
            return Ok(false);
        }

        let hook = json!({ "type": "command", "command": command, "timeout": timeout_seconds });
        groups.append(json!({ "hooks": [hook] }));
        Ok(true)
    }

    fn remove(&self, file: &CstRootNode) -> bool {
        let Some(root) = file.object_value() else {
            return false;
        };
        let Some(events) = property(&root, "hooks").and_then(|hooks| hooks.object_value()) else {
            return false;
        };

        let mut removed = false;
        for event in events.properties() {
            removed |= remove_from_event(event);
        }
        if removed && events.properties().is_empty() {
            // An earlier key of the same name would otherwise come into force.
            while let Some(hooks) = property(&root, "hooks") {
                hooks.remove();
            }
        }
        removed
    }
}

/// Nothing if a value on the way has another type.
fn find_or_add_groups(file: &CstRootNode, event: &str) -> Option<CstArray> {
    let root = file.object_value()?;
    let events = property(&root, "hooks")
        .unwrap_or_else(|| root.append("hooks", json!({})))
        .object_value()?;
    property(&events, event)
        .unwrap_or_else(|| events.append(event, json!([])))
        .array_value()
}

/// Also removes a group, or the event, that this leaves empty.
fn remove_from_event(event: CstObjectProp) -> bool {
    let Some(groups) = event.array_value() else {
        return false;
    };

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
    if removed && groups.elements().is_empty() {
        event.remove();
    }
    removed
}

fn hooks_of(group: &CstNode) -> Vec<CstNode> {
    match value_of(group, "hooks").and_then(|hooks| hooks.as_array()) {
        Some(hooks) => hooks.elements(),
        None => Vec::new(),
    }
}

fn is_ours(hook: &CstNode) -> bool {
    command_of(hook).is_some_and(|command| is_our_command(&command))
}

fn command_of(hook: &CstNode) -> Option<String> {
    let literal = value_of(hook, "command")?.as_string_lit()?;
    literal.decoded_value().or_log("read the command of a hook")
}

fn value_of(node: &CstNode, key: &str) -> Option<CstNode> {
    property(&node.as_object()?, key)?.value()
}

/// Of a key that is written twice, JSON readers take the last, but `CstObject::get` the first.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(key))
}
