//! Makes the key, and a policy file with the checks that the project seems to have.

use super::outcome::Outcome;
use crate::ecosystem::detect::{self, Detected};
use crate::model::error::Result;
use crate::model::policy::FILE_NAME;
use crate::ops::context::Context;
use crate::sys::git::ByteSlice;
use crate::sys::{files, platform};
use crate::trust::{PolicyFile, config};
use crate::worktree::Fingerprint;
use std::cell::RefCell;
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

    let index = repo.index()?;
    let rules = RefCell::new(repo.path_rules(&index)?);
    let is_ignored = |path: &str| {
        let name = path.trim_end_matches('/').as_bytes().as_bstr();
        !index.tracks(name)
            && rules
                .borrow_mut()
                .ignores(name, path.ends_with('/'))
                .unwrap_or(false)
    };
    let detected = detect::detect(repo.root()?, &is_ignored);
    if existing.is_none() {
        files::replace(
            &repo.root()?.join(FILE_NAME),
            policy_text(&detected).as_bytes(),
        )?;
        let checks: Vec<String> = detected
            .iter()
            .map(|found| format!("{} ({})", found.run, found.kind))
            .collect();
        outcome.done.push(format!(
            "wrote {FILE_NAME}: {}",
            if checks.is_empty() {
                "no test command was found".to_owned()
            } else {
                checks.join(", ")
            }
        ));
    }
    let mut file = PolicyFile::open(repo)?;
    if file.policy.signers.is_empty() {
        file.add_signer(&platform::host_name(), &key);
        file.save()?;
        outcome
            .done
            .push(format!("listed your key in {FILE_NAME}; commit that file"));
    } else if file.policy.signers.iter().all(|signer| signer.key != key) {
        outcome.advice.push(
            "your key is trusted only here; for others to trust it, `git receipt key trust NAME` and get that merged"
                .to_owned(),
        );
    }
    if file.policy.checks.is_empty() {
        outcome
            .advice
            .push(format!("{FILE_NAME} has no check yet; add a [check.test] table with `run = \"your test command\"`"));
    }

    let fingerprint = Fingerprint::take(repo)?;
    let clutter = crate::ecosystem::clutter::clutter(
        fingerprint.untracked.iter().map(|(path, _)| path.as_ref()),
    );
    let mut lines: Vec<&str> = clutter
        .iter()
        .map(|clutter| clutter.pattern.as_str())
        .collect();
    lines.extend(
        detected
            .iter()
            .flat_map(|found| &found.products)
            .filter(|folder| !is_ignored(folder)),
    );
    lines.sort_unstable();
    lines.dedup();
    let advise = |line: &&str| {
        format!(
            "{line} is not ignored, so it counts as part of what is tested: echo '{line}' >> .gitignore"
        )
    };
    outcome.advice.extend(lines.iter().map(advise));
    Ok(())
}

fn policy_text(detected: &[Detected]) -> String {
    let mut text =
        "# What `git receipt run` runs, and whose receipts count. Commit this file.\n".to_owned();
    if detected.is_empty() {
        text += "\n# [check.test]\n# run = \"your test command\"\n";
    }
    for (position, found) in detected.iter().enumerate() {
        let suffix = if position == 0 {
            String::new()
        } else {
            format!("-{}", found.kind.to_lowercase())
        };
        text += &format!(
            "\n[check.test{suffix}]\nrun = {}\n",
            toml_edit::Value::from(&found.run)
        );
        if let Some(setup) = &found.setup {
            text += &format!(
                "setup = {} # in fresh checkouts only\n",
                toml_edit::Value::from(setup)
            );
        }
        let expect = if found.reports_tests {
            vec!["tests"]
        } else {
            Vec::new()
        };
        for (key, values) in [
            ("expect", &expect),
            ("env", &found.env),
            ("tools", &found.tools),
        ]
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        {
            text += &format!(
                "{key} = {}\n",
                toml_edit::Array::from_iter(values.iter().copied())
            );
        }
    }
    text
}
