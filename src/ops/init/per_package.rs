//! `init --per-package`: a check for each package of a workspace, in a new policy file or in one
//! that exists.

use super::check_table::check_table;
use super::outcome::Outcome;
use crate::ecosystem::packages::{self, TestedPackage, Workspace};
use crate::ecosystem::{Detected, Note, Project};
use crate::model::error::{Error, Result};
use crate::model::policy::{self, Check, FILE_NAME, Policy};
use crate::model::text;
use crate::ops::selected_files::SelectedFiles;
use crate::sys::git::Repo;
use crate::trust::PolicyFile;

/// An error unless there is a package with tests.
pub fn workspaces(project: &Project) -> Result<Vec<Workspace>> {
    const WITHOUT_FLAG: &str = "run `git receipt init` without --per-package";
    let workspaces = packages::workspaces(project);
    if let Some(Note { what, why }) = project.unreadable().first()
        && workspaces.is_empty()
    {
        let problem = format!("{what} cannot be parsed ({why})");
        return Err(Error::usage(problem, "fix it, and try again"));
    }
    if workspaces.is_empty() {
        return Err(Error::usage(
            "there is no Cargo, pnpm, npm, Go or uv workspace with several packages here",
            format!("{WITHOUT_FLAG}; any check can be given `inputs` by hand"),
        ));
    }
    if workspaces.iter().all(|it| it.tested().next().is_none()) {
        let problem = "no package of the workspace has tests of its own";
        return Err(Error::usage(problem, WITHOUT_FLAG));
    }
    Ok(workspaces)
}

/// Adds a check to `named` for each package that `policy` has none for.
pub fn add_checks(
    project: &Project,
    workspaces: &[Workspace],
    policy: &Policy,
    named: &mut Vec<(String, Detected)>,
) {
    for package in workspaces.iter().flat_map(Workspace::tested) {
        if policy.checks.iter().any(|it| package.is_tested_by(it)) {
            continue;
        }
        let check = package.check(project);
        let mut name = package.check_name();
        while policy.check(&name).is_some() || named.iter().any(|(taken, _)| *taken == name) {
            name += &format!("-{}", check.kind.to_lowercase());
        }
        named.push((name, check));
    }
}

/// Brings the policy file up to date with the workspaces, and gives the checks that it added.
/// `replaced` is what plain `init` writes for them.
pub fn update(
    repo: &Repo,
    project: &Project,
    workspaces: &[Workspace],
    replaced: &[Detected],
    outcome: &mut Outcome,
) -> Result<Vec<(String, Detected)>> {
    let mut file = PolicyFile::open(repo)?;
    let policy = file.policy.clone();
    let packages: Vec<TestedPackage> = workspaces.iter().flat_map(Workspace::tested).collect();
    let steps_before = outcome.done.len();

    let mut added = Vec::new();
    add_checks(project, workspaces, &policy, &mut added);
    for (name, check) in &added {
        file.add_checks(&check_table(name, check))?;
    }
    if !added.is_empty() {
        let checks = text::count(added.len(), "check");
        outcome.done.push(format!("added {checks} to {FILE_NAME}"));
    }

    let selected = SelectedFiles::in_working_tree(repo)?;
    let is_confined = |it: &&Check| !it.definition.inputs.is_empty();
    for check in policy.checks.iter().filter(is_confined) {
        let unmatched = selected.unmatched(check)?;
        if !unmatched.is_empty() {
            outcome.advice.push(format!("no file matches {} in the inputs of `{}`; take that out, or the whole check if its package is gone", unmatched.join(", "), check.name));
        }
        let gaps = selected.gaps(project, &packages, check)?;
        if !gaps.is_empty() {
            let patterns: Vec<String> = gaps.into_iter().map(|gap| gap.pattern).collect();
            file.add_inputs(&check.name, &patterns);
            explain_new_inputs(check, &patterns, &packages, outcome);
        }
    }

    // After the first time, a check of the whole that is still required is so by choice.
    let is_first_time = added.len() == packages.len();
    if is_first_time {
        relieve_whole_checks(&mut file, &policy, replaced, outcome)?;
    }
    if outcome.done.len() > steps_before {
        file.require_current_version()?;
        file.save()?;
    }
    Ok(added)
}

/// A new dependency may also have to be built or installed. People may have edited the commands
/// that do so, so those stay as they are.
fn explain_new_inputs(
    check: &Check,
    patterns: &[String],
    packages: &[TestedPackage],
    outcome: &mut Outcome,
) {
    let (name, patterns) = (&check.name, patterns.join(", "));
    outcome
        .done
        .push(format!("added {patterns} to the inputs of `{name}`"));
    for (key, command) in packages.iter().flat_map(|it| it.new_commands(check)) {
        let command = toml_edit::Value::from(command);
        outcome
            .advice
            .push(format!("with that, `{name}` may need {key} = {command}"));
    }
}

/// A check that is just as `init` wrote it becomes optional. One that people have edited may do
/// or demand more than the new ones, so they decide.
fn relieve_whole_checks(
    file: &mut PolicyFile,
    policy: &Policy,
    replaced: &[Detected],
    outcome: &mut Outcome,
) -> Result<()> {
    let mut as_written = Vec::new();
    for detected in replaced {
        let table = check_table("test", detected);
        let parsed = policy::parse(table.as_bytes(), FILE_NAME)?.understood();
        as_written.extend(parsed.into_iter().flat_map(|it| it.checks));
    }

    let runs_on_any_change = |it: &&Check| it.required && it.definition.inputs.is_empty();
    for check in policy.checks.iter().filter(runs_on_any_change) {
        let name = &check.name;
        let is_unedited = file.has_only_keys(name, super::check_table::KEYS)
            && as_written
                .iter()
                .any(|it| it.definition == check.definition);
        if is_unedited {
            file.make_optional(name, "each package has a check of its own");
            outcome.done.push(format!(
                "`{name}` is no longer required; `git receipt run {name}` still tests the whole"
            ));
        } else {
            outcome.advice.push(format!(
                "`{name}` has no inputs, so it runs after any change; \
                 if the new checks take its place, give it `required = false`"
            ));
        }
    }
    Ok(())
}

/// Says which packages have no check, and which checks have no inputs.
pub fn explain_omissions(
    workspaces: &[Workspace],
    named: &[(String, Detected)],
    outcome: &mut Outcome,
) {
    let mut by_reason: Vec<(&str, Vec<&str>)> = Vec::new();
    for (name, why) in workspaces.iter().flat_map(Workspace::untested) {
        match by_reason.iter_mut().find(|(known, _)| *known == why) {
            Some((_, names)) => names.push(name),
            None => by_reason.push((why, vec![name])),
        }
    }
    for (why, names) in by_reason {
        let each = if names.len() > 1 { "each of " } else { "" };
        outcome.left_out.push(Note {
            what: format!("{each}{}", names.join(", ")),
            why: why.to_owned(),
        });
    }

    for (name, check) in named {
        if let Some(sign) = &check.history {
            outcome.advice.push(format!(
                "`{name}` has no inputs and runs after any change: \
                 {sign}, and `inputs` cannot go with `history`"
            ));
        }
    }
}
