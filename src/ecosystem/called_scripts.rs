//! Follows a check's command into the project's scripts, to learn which programs it starts.

use super::check_run::CheckRun;
use super::invocation::{Invocation, Script};
use super::toolchains;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Definition;
use crate::sys::git::Repo;

/// How many scripts, each called by the one before, are followed.
const MAX_DEPTH: usize = 4;
const MAX_INVOCATIONS: usize = 20_000;

/// The run of `definition` on `tree`, which is checked out in `repo`.
pub fn follow<'a>(
    repo: &'a Repo,
    tree: ObjectId,
    definition: &'a Definition,
) -> Result<CheckRun<'a>> {
    let mut run = CheckRun::new(repo, tree, definition)?;
    let mut reached = Vec::new();
    for invocation in Invocation::all_in(definition) {
        add_with_callees(&run, invocation, 0, &mut reached);
    }
    run.invocations = reached;
    run.reached_rules = toolchains::all()
        .flat_map(|toolchain| toolchain.reached_rules(&run))
        .collect();
    Ok(run)
}

fn add_with_callees(
    run: &CheckRun,
    mut invocation: Invocation,
    depth: usize,
    reached: &mut Vec<Invocation>,
) {
    if depth < MAX_DEPTH && reached.len() < MAX_INVOCATIONS {
        let scripts: Vec<Script> = toolchains::all()
            .flat_map(|toolchain| toolchain.called_scripts(&invocation, run))
            .collect();
        invocation.calls_script = !scripts.is_empty();
        for callee in scripts.iter().flat_map(|script| invocation.inside(script)) {
            add_with_callees(run, callee, depth + 1, reached);
        }
    }
    reached.push(invocation);
}
