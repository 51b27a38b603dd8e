//! The files that count for a check: all of a tree, or only its `inputs`.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, FILE_NAME};
use crate::model::receipt::Definition;
use crate::model::text;
use crate::model::verdict::EvidenceKey;
use crate::sys::git::Repo;

/// The key of the runs of `definition` that speak for `tree`.
pub fn evidence_key<'a>(
    repo: &Repo,
    tree: ObjectId,
    definition: &'a Definition,
) -> Result<EvidenceKey<'a>> {
    if !definition.is_confined() {
        return Ok(EvidenceKey::new(tree, definition));
    }
    let inputs = repo.select(tree, &definition.inputs)?;
    Ok(EvidenceKey::new(inputs, definition).as_part_of(tree))
}

/// A pattern that matches nothing is most often misspelt, and then leaves out what it was meant for.
pub fn ensure_inputs_exist(repo: &Repo, tree: ObjectId, check: &Check) -> Result<()> {
    let inputs = &check.definition.inputs;
    let unmatched: Vec<String> = repo
        .unmatched(tree, inputs)?
        .iter()
        .map(|pattern| format!("`{pattern}`"))
        .collect();
    let directory = check.definition.directory.as_str();
    if unmatched.is_empty()
        && check.definition.is_confined()
        && !directory.is_empty()
        && repo.item_at(tree, directory)?.is_some()
        && repo
            .item_at(repo.select(tree, inputs)?, directory)?
            .is_none()
    {
        return Err(Error::new(
            ErrorCode::BadConfig,
            format!(
                "the `inputs` of check `{}` leave out its `directory`",
                check.name
            ),
            format!("add \"/{directory}\" to them"),
        ));
    }
    let cause = if !unmatched.is_empty() {
        format!("no file matches {}", text::list(&unmatched))
    } else if !inputs.is_empty() && repo.select(tree, inputs)?.is_empty_tree() {
        "the patterns with `!` leave no file".to_owned()
    } else {
        return Ok(());
    };
    Err(Error::new(
        ErrorCode::BadConfig,
        format!("in the `inputs` of [check.{}], {cause}", check.name),
        format!(
            "correct that in {FILE_NAME}; patterns start from the root, and match no ignored file and nothing inside a submodule"
        ),
    ))
}

/// The pattern that selects just the file or folder at `path`.
pub fn pattern_for(path: &str) -> String {
    let mut pattern = "/".to_owned();
    for character in path.trim_end_matches('/').chars() {
        if "*?[\\".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
