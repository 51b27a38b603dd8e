//! Examines whether the checks' `inputs` have kept up with the files and with the workspace.

use super::part::PartStatus;
use crate::ecosystem::Project;
use crate::ecosystem::packages::{self, TestedPackage};
use crate::model::error::{Error, Result};
use crate::model::policy::{Check, FILE_NAME};
use crate::model::text;
use crate::ops::selected_files::SelectedFiles;
use crate::sys::git::Repo;
use crate::trust::config;
use toml_edit::Value;

const NAME: &str = "inputs";
const UPDATE: &str = "git receipt init --per-package";

/// Nothing where no check has inputs. A file that cannot be read is reported with the policy.
pub fn examine_inputs(repo: &Repo) -> Vec<PartStatus> {
    let Ok(Some(policy)) = config::definitions(repo, None) else {
        return Vec::new();
    };
    if !policy.checks.iter().any(has_inputs) {
        return Vec::new();
    }
    let findings = findings(repo, &policy.checks).unwrap_or_else(|cause| vec![Err(cause)]);
    findings
        .into_iter()
        .map(|it| PartStatus::of(NAME, it))
        .collect()
}

fn has_inputs(check: &Check) -> bool {
    !check.definition.inputs.is_empty()
}

fn findings(repo: &Repo, checks: &[Check]) -> Result<Vec<Result<String>>> {
    let project = Project::open(repo)?;
    let workspaces = packages::workspaces(&project);
    let confined = || checks.iter().filter(|it| has_inputs(it));
    let mut packages: Vec<TestedPackage> = Vec::new();
    for workspace in &workspaces {
        if workspace
            .tested()
            .any(|it| confined().any(|check| it.is_tested_by(check)))
        {
            packages.extend(workspace.tested());
        }
    }

    let selected = SelectedFiles::in_working_tree(repo)?;
    let mut faults = Vec::new();
    for check in confined() {
        let name = &check.name;
        let unmatched = selected.unmatched(check)?;
        if !unmatched.is_empty() {
            faults.push(Error::usage(
                format!(
                    "no file matches {} in the inputs of `{name}`",
                    quoted(&unmatched)
                ),
                format!("correct or remove that in {FILE_NAME}"),
            ));
        }
        let gaps = selected.gaps(&project, &packages, check)?.into_iter();
        let (missing, patterns): (Vec<_>, Vec<_>) = gaps.map(|it| (it.what, it.pattern)).unzip();
        if !missing.is_empty() {
            faults.push(Error::usage(
                format!("the inputs of `{name}` lack {}", text::list(&missing)),
                format!("add {} at their end, or run `{UPDATE}`", quoted(&patterns)),
            ));
        }
    }
    for package in &packages {
        if !checks.iter().any(|check| package.is_tested_by(check)) {
            let problem = format!("the package {} has tests, and no check", package.name());
            faults.push(Error::usage(problem, UPDATE));
        }
    }

    if faults.is_empty() && !packages.is_empty() {
        let packages = text::count(packages.len(), "package");
        return Ok(vec![Ok(format!(
            "{packages} with tests, and no dependency is missing"
        ))]);
    }
    Ok(faults.into_iter().map(Err).collect())
}

/// As they stand in the file.
fn quoted(patterns: &[String]) -> String {
    let patterns: Vec<String> = patterns
        .iter()
        .map(|it| Value::from(it).to_string())
        .collect();
    patterns.join(", ")
}
