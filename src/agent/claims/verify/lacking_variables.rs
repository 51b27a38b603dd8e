//! Explains a failure that may come from the gate's environment: a hook does not get the variables
//! of the agent's shell.

use super::observed::CheckRun;
use super::work::Work;
use crate::ecosystem::scripts;
use crate::model::error::Result;
use crate::model::policy::Check;
use crate::model::receipt::ActionType;
use crate::model::text;
use crate::model::verdict::judge_run;
use crate::worktree::evidence_key;
use regex::Regex;
use std::collections::BTreeSet;
use std::env;
use std::sync::LazyLock;

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| scripts::regex(r"(?m)(?:^|[\s;&|(])([A-Z][A-Z0-9_]+)="));
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| scripts::regex(r"\b([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b"));

/// A limitation for `run`, which failed, if there is a sign that it lacked a variable.
pub fn lacking_variables(work: &Work, check: &Check, run: &CheckRun) -> Result<Option<String>> {
    let context = work.context;
    let runs = context.store()?.runs(evidence_key(
        work.repo,
        work.target.tree,
        &check.definition,
    )?)?;
    let has_passed = runs
        .iter()
        .any(|run| judge_run(run, &check.rules, context.now()).supported());

    let commands = work
        .request
        .actions
        .iter()
        .filter(|it| it.r#type == ActionType::ShellExec);
    let commands: Vec<String> = commands.map(|it| it.target.clone()).collect();
    let assigned = unset_among(&ASSIGNMENT, &commands);
    let mentioned = unset_among(&MENTION, &run.log);
    let mut suspects = &assigned & &mentioned;
    if suspects.is_empty() && has_passed {
        suspects = if assigned.is_empty() {
            mentioned
        } else {
            assigned
        };
    }

    let cause = match Vec::from_iter(suspects).as_slice() {
        [] if has_passed => {
            "these files also have a passing run, which may have had a variable that the gate lacks"
                .to_owned()
        }
        [] => return Ok(None),
        names => format!("the gate ran without {}", text::list(names)),
    };
    Ok(Some(format!(
        "{cause}; it has only the variables that the client was started with. If the check needs one, \
         have its `requires` test for it, so that its absence is no failure"
    )))
}

/// The names that `pattern` captures in `texts`, and that are no variable here.
fn unset_among<'t>(pattern: &Regex, texts: &'t [String]) -> BTreeSet<&'t str> {
    let found = texts.iter().flat_map(|text| pattern.captures_iter(text));
    let names = found.filter_map(|captures| Some(captures.get(1)?.as_str()));
    names.filter(|name| env::var_os(name).is_none()).collect()
}
