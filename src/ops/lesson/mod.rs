//! Signed notes of what was learnt, which go stale when what they depend on changes. No verdict reads them.

mod list;

pub use list::{Lessons, Listed, State};

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::Check;
use crate::model::receipt::{Digest, Kind, Lesson, Receipt, Scope, Signed};
use crate::model::verdict::{CheckResult, Verdict};
use crate::ops::record::{self, UNAVAILABLE_TOOL};
use crate::ops::run::{Order, Runner};
use crate::storage::evidence::Bundle;
use crate::sys::git::Repo;
use crate::sys::process::Launch;
use crate::trust::config;
use crate::worktree::Target;
use std::collections::{BTreeMap, HashMap};

pub struct Draft {
    pub text: String,
    pub trigger: Option<String>,
    /// From the root.
    pub paths: Vec<String>,
    pub tools: Vec<String>,
    pub supported_by: Vec<Digest>,
    pub check: Option<String>,
}

/// Signs `draft`, with its scope as the working tree and the tools are now.
pub fn add(repo: &Repo, runner: &Runner, draft: Draft) -> Result<Signed> {
    if draft.text.trim().is_empty() {
        return Err(Error::usage(
            "the lesson is empty",
            "say in a sentence what was learnt",
        ));
    }
    let check = draft
        .check
        .as_deref()
        .map(|name| check_named(repo, name))
        .transpose()?;
    let (target, mask) = (Target::working(repo)?, record::masker());
    if let Some(tool) = draft.tools.iter().find(|tool| mask(tool) != **tool) {
        return Err(Error::usage(
            format!("`{}` holds a secret", mask(tool)),
            "pass it in a variable",
        ));
    }
    let paths = paths_in(repo, &target, &draft.paths)?;
    if let Some((path, _)) = paths.iter().find(|(_, id)| id.is_none()) {
        return Err(Error::usage(
            format!("`{path}` is not in the working tree, or is ignored"),
            "name a file or folder that git sees",
        ));
    }
    let tools = Tools::default().versions(
        repo,
        draft
            .tools
            .iter()
            .chain(check.iter().flat_map(|check| &check.tools)),
    )?;
    if let Some(tool) = draft.tools.iter().find(|tool| {
        tools
            .get(*tool)
            .is_some_and(|version| version == UNAVAILABLE_TOOL)
    }) {
        return Err(Error::usage(
            format!("`{tool}` failed or printed nothing"),
            "give a command that prints a version, such as `rustc --version`",
        ));
    }
    let lesson = Lesson {
        trigger: draft.trigger.as_deref().map(&mask),
        scope: Scope { paths, tools },
        supported_by: draft.supported_by,
        check: draft.check,
        ..Lesson::default()
    };
    sign(runner, &target, mask(&draft.text), lesson)
}

/// Runs the lesson's check, unless `ran` has its result, and signs whether the lesson held. A run that neither
/// proves nor refutes changes nothing.
pub fn recheck(
    repo: &Repo,
    runner: &Runner,
    listed: &Listed,
    ran: &mut Vec<(CheckResult, Target)>,
) -> Result<()> {
    let short = listed.id.short();
    if listed.state == State::Untrusted {
        let message = format!(
            "lesson {short} is not trusted: {}",
            listed.changes.join("; ")
        );
        return Err(Error::usage(
            message,
            "trust its key with `git receipt key trust`, or add the lesson yourself",
        ));
    }
    let name = listed.check.as_deref().ok_or_else(|| {
        Error::new(
            ErrorCode::UnknownCheck,
            format!("lesson {short} names no check"),
            "add it again with --check NAME",
        )
    })?;
    let index = match ran
        .iter()
        .position(|(result, _)| result.name.as_deref() == Some(name))
    {
        Some(index) => index,
        None => {
            let check = check_named(repo, name)?;
            ran.push(runner.run(&Order {
                job: check.job(),
                check,
                revision: None,
                reuse: false,
            })?);
            ran.len() - 1
        }
    };
    let (result, target) = &ran[index];
    let refuted = result.reasons.iter().any(|reason| reason.code.refutes());
    if refuted || result.verdict == Verdict::Proven {
        let paths = paths_in(repo, target, listed.scope.paths.keys())?;
        let lesson = Lesson {
            trigger: listed.trigger.clone(),
            scope: Scope {
                paths,
                tools: Tools::default().versions(repo, listed.scope.tools.keys())?,
            },
            supported_by: result.receipts.clone(),
            check: listed.check.clone(),
            rechecks: Some(listed.id),
            follows: listed.rechecks.iter().copied().take(16).collect(),
            refuted,
        };
        sign(runner, target, listed.text.clone(), lesson)?;
    }
    Ok(())
}

fn check_named(repo: &Repo, name: &str) -> Result<Check> {
    let policy = config::definitions(repo, None)?.unwrap_or_default();
    Ok(policy
        .select(&[name.to_owned()])?
        .into_iter()
        .next()
        .cloned()
        .unwrap_or_default())
}

fn sign(runner: &Runner, target: &Target, text: String, lesson: Lesson) -> Result<Signed> {
    let recorder = runner.recorder()?;
    let receipt = Receipt {
        claim: Some(text),
        lesson: Some(lesson),
        ..recorder.statement(Kind::Lesson, target)
    };
    recorder.issue(receipt, Bundle::default())
}

fn paths_in<'a>(
    repo: &Repo,
    target: &Target,
    paths: impl IntoIterator<Item = &'a String>,
) -> Result<BTreeMap<String, Option<String>>> {
    let id = |path: &str| match path {
        "." => Ok(Some(target.tree)),
        path => Ok(repo.item_at(target.tree, path)?.map(|item| item.id)),
    };
    paths
        .into_iter()
        .map(|path| Ok((path.clone(), id(path)?.map(|id| id.to_string()))))
        .collect()
}

/// Asks each tool once.
#[derive(Default)]
struct Tools(HashMap<String, String>);

impl Tools {
    fn versions<'a>(
        &mut self,
        repo: &Repo,
        tools: impl Iterator<Item = &'a String>,
    ) -> Result<BTreeMap<String, String>> {
        let tools: Vec<String> = tools.cloned().collect();
        let new: Vec<String> = tools
            .iter()
            .filter(|tool| !self.0.contains_key(*tool))
            .cloned()
            .collect();
        if !new.is_empty() {
            let mut launch = Launch::inherited(repo.root()?);
            let is_ours = |name: &std::ffi::OsStr| {
                name == crate::trust::signing::KEY_VARIABLE
                    || name == crate::trust::signing::PASSPHRASE_VARIABLE
            };
            launch
                .variables
                .retain(|name, _| !crate::sys::git::is_repository_variable(name) && !is_ours(name));
            self.0
                .extend(record::tool_versions(&new, &launch, &record::masker()));
        }
        Ok(tools
            .into_iter()
            .filter_map(|tool| self.0.get(&tool).cloned().map(|version| (tool, version)))
            .collect())
    }
}
