//! Makes the key, and a policy file with the checks that the project seems to have.

use super::check_table::check_table;
use super::outcome::{Outcome, WrittenCheck};
use super::per_package;
use crate::ecosystem::clutter::clutter;
use crate::ecosystem::packages::Workspace;
use crate::ecosystem::{Detected, Note, Project, detect};
use crate::model::error::Result;
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use crate::trust::{PolicyFile, config};
use crate::worktree::Fingerprint;
use std::collections::BTreeSet;

const HEADING: &str =
    "# What `git receipt run` runs, and whose receipts count. Commit this file.\n";
const EXAMPLE_CHECK: &str = "\n# [check.test]\n# run = \"your test command\"\n";
const UNLISTED_KEY: &str = "your key is trusted only here; for others to trust it, run \
    `git receipt key trust NAME`, and get that change merged";

/// What one check tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    PerProject,
    PerPackage,
}

pub fn set_up_policy(context: &Context, checks: Checks, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    let existing = config::definitions(repo, None)?;
    let project = Project::open(repo)?;
    let workspaces = match checks {
        Checks::PerProject => Vec::new(),
        Checks::PerPackage => per_package::workspaces(&project)?,
    };

    let key_file = context.key_file()?;
    if key_file.create_if_missing()? {
        outcome
            .done
            .push(format!("made a signing key, {}", key_file.path.display()));
    }
    let key = key_file.public_or_open()?;

    let detected = detect::tests(&project);
    let is_split = |found: &Detected| workspaces.iter().any(|it| it.is_tested_by(found));
    let (replaced, kept): (Vec<_>, Vec<_>) = detected.iter().cloned().partition(is_split);
    if existing.is_none() {
        let mut named: Vec<_> = check_names(&kept).into_iter().zip(kept).collect();
        per_package::add_checks(&project, &workspaces, &Policy::default(), &mut named);
        files::replace(
            &repo.root()?.join(FILE_NAME),
            policy_text(&named).as_bytes(),
        )?;
        let what = match checks {
            Checks::PerProject => describe(&detected),
            Checks::PerPackage => text::count(named.len(), "check"),
        };
        outcome.done.push(format!("wrote {FILE_NAME}: {what}"));
        explain(&project, &workspaces, &named, outcome);
    } else if checks == Checks::PerPackage {
        let added = per_package::update(repo, &project, &workspaces, &replaced, outcome)?;
        if !added.is_empty() {
            explain(&project, &workspaces, &added, outcome);
        }
    }

    let mut file = PolicyFile::open(repo)?;
    if file.policy.signers.is_empty() {
        let host = platform::host_name();
        let name = match platform::user_name() {
            Some(user) => format!("{user}@{host}"),
            None => host,
        };
        file.add_signer(&name, &key);
        file.save()?;
        outcome
            .done
            .push(format!("listed your key in {FILE_NAME}; commit that file"));
    } else if file.policy.signers.iter().all(|signer| signer.key != key) {
        outcome.advice.push(UNLISTED_KEY.to_owned());
    }
    if file.policy.checks.is_empty() {
        outcome.advice.push(format!(
            "{FILE_NAME} has no check yet; \
             add a [check.test] table with `run = \"your test command\"`"
        ));
    }

    for line in missing_ignore_lines(repo, &project, &detected)? {
        outcome.advice.push(format!(
            "{line} is not ignored, so it counts as part of what is tested: \
             echo '{line}' >> .gitignore"
        ));
    }
    Ok(())
}

/// Says what was written and why, what was not, and what stands in the way of a run.
fn explain(
    project: &Project,
    workspaces: &[Workspace],
    named: &[(String, Detected)],
    outcome: &mut Outcome,
) {
    for (name, found) in named {
        let history = found
            .history
            .iter()
            .map(|sign| format!("{sign}, so a fresh checkout gets history"));
        outcome.checks.push(WrittenCheck {
            name: name.clone(),
            kind: found.kind,
            run: found.run.clone(),
            directory: found.directory.clone(),
            inputs: found.inputs.clone(),
            why: found.why.iter().cloned().chain(history).collect(),
        });
    }
    outcome.left_out = project.left_out();
    outcome
        .left_out
        .retain(|note| !workspaces.iter().any(|it| it.outdates(note)));
    per_package::explain_omissions(workspaces, named, outcome);

    for Note { what, why } in project.unreadable() {
        outcome.advice.push(format!(
            "{what} cannot be parsed ({why}); fix it, delete {FILE_NAME} and run `git receipt init` again"
        ));
    }
    let programs: BTreeSet<&str> = named
        .iter()
        .flat_map(|(_, it)| &it.programs)
        .copied()
        .collect();
    for program in programs.into_iter().filter(|it| !project.can_start(it)) {
        let how = match program {
            "uv" | "poetry" | "pdm" | "hatch" | "tox" | "nox" => {
                format!(", as with: pipx install {program}")
            }
            "pnpm" | "yarn" | "bun" => format!(", as with: npm install --global {program}"),
            _ => String::new(),
        };
        outcome.advice.push(format!(
            "`{program}` is not on PATH; install it before `git receipt run`{how}"
        ));
    }
}

/// The lines that `.gitignore` lacks, for the build products that exist and for those to come.
fn missing_ignore_lines(
    repo: &Repo,
    project: &Project,
    detected: &[Detected],
) -> Result<BTreeSet<String>> {
    let fingerprint = Fingerprint::take(repo)?;
    let existing = clutter(fingerprint.untracked.iter().map(|(path, _)| path.as_ref()));
    let mut lines: BTreeSet<String> = existing.into_iter().map(|it| it.pattern).collect();

    for found in detected {
        let folder = project.folder(&found.directory);
        let missing = found.products.iter().filter(|it| !folder.is_ignored(it));
        lines.extend(missing.map(|it| (*it).to_owned()));
    }
    Ok(lines)
}

fn describe(detected: &[Detected]) -> String {
    if detected.is_empty() {
        return "no test command was found".to_owned();
    }
    let checks: Vec<String> = detected
        .iter()
        .map(|found| match found.directory.as_str() {
            "" => format!("{} ({})", found.run, found.kind),
            directory => format!("{} ({}, in {directory}/)", found.run, found.kind),
        })
        .collect();
    checks.join(", ")
}

fn policy_text(named: &[(String, Detected)]) -> String {
    if named.is_empty() {
        return format!("{HEADING}{EXAMPLE_CHECK}");
    }
    let mut text = HEADING.to_owned();
    // The first release knows neither key, and this tells it that they are no typos.
    if named
        .iter()
        .any(|(_, it)| it.history.is_some() || !it.inputs.is_empty())
    {
        text += "version = 2\n";
    }
    for (name, found) in named {
        text += &check_table(name, found);
    }
    text
}

/// `test` for the root's first check or the only one. The others are named for their folder or tool.
fn check_names(detected: &[Detected]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for found in detected {
        let kind = found.kind.to_lowercase();
        let folder = found
            .directory
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let is_main = names.is_empty() && (folder.is_empty() || detected.len() == 1);
        let mut name = if is_main {
            "test".to_owned()
        } else if folder.is_empty() {
            format!("test-{kind}")
        } else {
            format!("test-{folder}")
        };
        while names.contains(&name) {
            name += &format!("-{kind}");
        }
        names.push(name);
    }
    names
}
