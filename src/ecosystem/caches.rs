//! Caches through which a run in the workspace could execute old code.

use super::toolchains;
use crate::model::ids::ObjectId;
use crate::model::receipt::Definition;
use crate::sys::git::Repo;

/// Deletes the cached code that may not match `tree`. Its toolchain makes it again.
pub fn discard_doubtful(repo: &Repo, tree: ObjectId, definition: &Definition) {
    for toolchain in toolchains::all() {
        toolchain.discard_doubtful_caches(repo, tree, definition);
    }
}
