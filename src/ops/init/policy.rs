//! Makes the key, and a policy file with the checks that the project seems to have.

use super::outcome::{Outcome, WrittenCheck};
use crate::ecosystem::clutter::clutter;
use crate::ecosystem::{Detected, Note, Project, detect};
use crate::model::error::Result;
use crate::model::policy::FILE_NAME;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use crate::trust::{PolicyFile, config};
use crate::worktree::Fingerprint;
use std::collections::BTreeSet;
use toml_edit::{Array, Value};

const HEADING: &str =
    "# What `git receipt run` runs, and whose receipts count. Commit this file.\n";
const EXAMPLE_CHECK: &str = "\n# [check.test]\n# run = \"your test command\"\n";
const UNLISTED_KEY: &str = "your key is trusted only here; for others to trust it, \
    `git receipt key trust NAME` and get that merged";

pub fn set_up_policy(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    let existing = config::definitions(repo, None)?;
    let key_file = context.key_file()?;
    if key_file.create_if_missing()? {
        outcome
            .done
            .push(format!("made a signing key, {}", key_file.path.display()));
    }
    let key = key_file.public_or_open()?;

    let project = Project::open(repo)?;
    let detected = detect::tests(&project);
    if existing.is_none() {
        files::replace(
            &repo.root()?.join(FILE_NAME),
            policy_text(&detected).as_bytes(),
        )?;
        explain(&project, &detected, outcome);
    }

    let mut file = PolicyFile::open(repo)?;
    if file.policy.signers.is_empty() {
        file.add_signer(&platform::host_name(), &key);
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
fn explain(project: &Project, detected: &[Detected], outcome: &mut Outcome) {
    outcome
        .done
        .push(format!("wrote {FILE_NAME}: {}", describe(detected)));
    for (name, found) in check_names(detected).into_iter().zip(detected) {
        let history = found
            .history
            .iter()
            .map(|sign| format!("{sign}, so a fresh checkout gets history"));
        outcome.checks.push(WrittenCheck {
            name,
            kind: found.kind,
            run: found.run.clone(),
            directory: found.directory.clone(),
            why: found.why.iter().cloned().chain(history).collect(),
        });
    }
    outcome.left_out = project.left_out();

    for Note { what, why } in project.unreadable() {
        outcome.advice.push(format!(
            "{what} cannot be parsed ({why}); fix it, delete {FILE_NAME} and run `git receipt init` again"
        ));
    }
    let programs: BTreeSet<&str> = detected
        .iter()
        .flat_map(|it| &it.programs)
        .copied()
        .collect();
    for program in programs.into_iter().filter(|it| !project.can_start(it)) {
        outcome.advice.push(format!(
            "`{program}` is not on PATH; install it before `git receipt run`"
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

fn policy_text(detected: &[Detected]) -> String {
    if detected.is_empty() {
        return format!("{HEADING}{EXAMPLE_CHECK}");
    }
    let mut text = HEADING.to_owned();
    // The first release does not know `history`, and this tells it that the key is no typo.
    if detected.iter().any(|found| found.history.is_some()) {
        text += "version = 2\n";
    }
    for (name, found) in check_names(detected).iter().zip(detected) {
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

fn check_table(name: &str, found: &Detected) -> String {
    let mut text = format!("\n[check.{name}]\nrun = {}\n", Value::from(&found.run));
    if !found.directory.is_empty() {
        text += &format!("directory = {}\n", Value::from(&found.directory));
    }
    if let Some(setup) = &found.setup {
        text += &format!("setup = {} # in fresh checkouts only\n", Value::from(setup));
    }
    if found.reports_tests {
        text += &list_line("expect", &["tests"]);
    }
    if let Some(glob) = found.junit {
        text += &format!("junit = {}\n", Value::from(glob));
    }
    if found.history.is_some() {
        text += "history = true\n";
    }
    text += &list_line("env", &found.env);
    text += &list_line("tools", &found.tools);
    text
}

/// Empty if there are no values.
fn list_line(key: &str, values: &[&str]) -> String {
    if values.is_empty() {
        return String::new();
    }
    format!("{key} = {}\n", Array::from_iter(values.iter().copied()))
}
