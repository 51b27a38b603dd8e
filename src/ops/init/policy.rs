//! Makes the key, and a policy file with the checks that the project seems to have.

use super::outcome::Outcome;
use crate::ecosystem::clutter::clutter;
use crate::ecosystem::{Detected, Project, detect};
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
            &project.root.join(FILE_NAME),
            policy_text(&detected).as_bytes(),
        )?;
        outcome
            .done
            .push(format!("wrote {FILE_NAME}: {}", describe(&detected)));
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

/// The lines that `.gitignore` lacks, for the build products that exist and for those to come.
fn missing_ignore_lines(
    repo: &Repo,
    project: &Project,
    detected: &[Detected],
) -> Result<BTreeSet<String>> {
    let fingerprint = Fingerprint::take(repo)?;
    let existing = clutter(fingerprint.untracked.iter().map(|(path, _)| path.as_ref()));
    let mut lines: BTreeSet<String> = existing.into_iter().map(|it| it.pattern).collect();

    for folder in detected.iter().flat_map(|found| &found.products) {
        if !project.is_ignored(folder) {
            lines.insert((*folder).to_owned());
        }
    }
    Ok(lines)
}

fn describe(detected: &[Detected]) -> String {
    if detected.is_empty() {
        return "no test command was found".to_owned();
    }
    let checks: Vec<String> = detected
        .iter()
        .map(|found| format!("{} ({})", found.run, found.kind))
        .collect();
    checks.join(", ")
}

fn policy_text(detected: &[Detected]) -> String {
    let Some((first, others)) = detected.split_first() else {
        return format!("{HEADING}{EXAMPLE_CHECK}");
    };
    let mut text = format!("{HEADING}{}", check_table("test", first));
    for found in others {
        text += &check_table(&format!("test-{}", found.kind.to_lowercase()), found);
    }
    text
}

fn check_table(name: &str, found: &Detected) -> String {
    let mut text = format!("\n[check.{name}]\nrun = {}\n", Value::from(&found.run));
    if let Some(setup) = &found.setup {
        text += &format!("setup = {} # in fresh checkouts only\n", Value::from(setup));
    }
    if found.reports_tests {
        text += &list_line("expect", &["tests"]);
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
