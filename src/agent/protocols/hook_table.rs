//! The `hooks` object of a settings file, which every client has: a list for each event.

use super::settings::is_our_command;
use crate::model::error::OrLog;
use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstObjectProp, CstRootNode};
use jsonc_parser::json;

/// The list of `event`, which is added if it is missing. The error says what has the wrong form.
pub fn list_of(file: &CstRootNode, event: &str) -> Result<CstArray, String> {
    let find_or_add = || {
        let root = file.object_value()?;
        let events = property(&root, "hooks")
            .unwrap_or_else(|| root.append("hooks", json!({})))
            .object_value()?;
        property(&events, event)
            .unwrap_or_else(|| events.append(event, json!([])))
            .array_value()
    };
    find_or_add().ok_or_else(|| format!("`hooks.{event}` must be an array in an object"))
}

/// Has `remove_ours` take our hook out of each event's list, and removes what that leaves empty.
/// Both return whether they removed any.
pub fn remove_from_lists(file: &CstRootNode, remove_ours: fn(&CstArray) -> bool) -> bool {
    let Some(root) = file.object_value() else {
        return false;
    };
    let Some(events) = property(&root, "hooks").and_then(|hooks| hooks.object_value()) else {
        return false;
    };

    let mut removed = false;
    for event in events.properties() {
        if let Some(list) = event.array_value()
            && remove_ours(&list)
        {
            removed = true;
            if list.elements().is_empty() {
                event.remove();
            }
        }
    }
    if removed && events.properties().is_empty() {
        // An earlier key of the same name would otherwise come into force.
        while let Some(hooks) = property(&root, "hooks") {
            hooks.remove();
        }
    }
    removed
}

pub fn is_ours(hook: &CstNode) -> bool {
    command_of(hook).is_some_and(|command| is_our_command(&command))
}

fn command_of(hook: &CstNode) -> Option<String> {
    let command = value_of(hook, "command").or_else(|| value_of(hook, "bash"))?;
    command
        .as_string_lit()?
        .decoded_value()
        .or_log("read the command of a hook")
}

pub fn value_of(node: &CstNode, key: &str) -> Option<CstNode> {
    property(&node.as_object()?, key)?.value()
}

/// Of a key that is written twice, JSON readers take the last, but `CstObject::get` the first.
pub fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let mut properties = object.properties().into_iter();
    properties.rfind(|property| property.decoded_name().as_deref() == Some(key))
}
