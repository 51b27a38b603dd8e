//! Edits inside a submodule leave the tree as it was, so no receipt can speak for them.

use crate::model::receipt::Definition;
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::sys::git::{BString, Selection};
use crate::worktree::Target;

pub fn dirty_submodules(target: &Target, definition: &Definition) -> Option<Reason> {
    let dirty = &target.fingerprint.as_ref()?.dirty_submodules;

    let selection = Selection::new(&definition.inputs);
    let counts =
        |path: &&BString| !definition.is_confined() || selection.includes(path.as_ref(), true);
    let names: Vec<String> = dirty
        .iter()
        .filter(counts)
        .map(|path| text::path_name(path))
        .collect();
    if names.is_empty() {
        return None;
    }
    Some(Code::DirtySubmodule.because(format!(
        "edits that no fingerprint covers, in: {}",
        text::list(&names)
    )))
}
