//! `lesson add`: signs a lesson, with its scope as the working tree and the tools are now.

use super::scope::{Tools, from_root, paths_in};
use crate::model::error::{Error, Result};
use crate::model::receipt::{Kind, Lesson, Receipt, Scope, Signed};
use crate::model::secrets;
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipts;
use crate::ops::record::{Masker, Recorder, UNAVAILABLE_TOOL};
use crate::storage::evidence::Bundle;
use crate::trust::config;
use crate::worktree::Target;

pub struct Draft {
    pub text: String,
    pub trigger: Option<String>,
    /// As the user typed them.
    pub paths: Vec<String>,
    pub tools: Vec<String>,
    /// The names of receipts.
    pub supported_by: Vec<String>,
    pub check: Option<String>,
}

pub fn add(context: &Context, draft: Draft) -> Result<Signed> {
    let repo = &context.repo;
    let paths = draft
        .paths
        .iter()
        .map(|path| from_root(context, path))
        .collect::<Result<Vec<_>>>()?;
    let supported_by = find_receipts(context, &draft.supported_by)?
        .iter()
        .map(Signed::id)
        .collect();
    if draft.text.trim().is_empty() {
        return Err(Error::usage(
            "the lesson is empty",
            "say in a sentence what was learnt",
        ));
    }
    let mut tools_of_check = Vec::new();
    if let Some(name) = &draft.check {
        let policy = config::definitions(repo, None)?.unwrap_or_default();
        tools_of_check = policy.select(std::slice::from_ref(name))?[0].tools.clone();
    }

    let target = Target::working(repo)?;
    refuse_secrets(&Masker::new(repo), &draft.tools, &paths)?;
    let paths = paths_in(repo, &target, &paths)?;
    if let Some((path, _)) = paths.iter().find(|(_, id)| id.is_none()) {
        return Err(Error::usage(
            format!("`{path}` is not in the working tree, or is ignored"),
            "name a file or folder that git sees",
        ));
    }
    let tools = Tools::default().versions(context, draft.tools.iter().chain(&tools_of_check))?;
    let has_no_version = |tool: &&String| {
        tools
            .get(*tool)
            .is_some_and(|version| version == UNAVAILABLE_TOOL)
    };
    if let Some(tool) = draft.tools.iter().find(has_no_version) {
        return Err(Error::usage(
            format!("`{tool}` failed or printed nothing"),
            "give a command that prints a version, such as `rustc --version`",
        ));
    }

    let lesson = Lesson {
        trigger: draft.trigger,
        scope: Scope { paths, tools },
        supported_by,
        check: draft.check,
        ..Lesson::default()
    };
    sign(context, &target, draft.text, lesson)
}

/// A lesson's tools are run again and its paths are looked up again, so neither can be masked.
fn refuse_secrets(masker: &Masker, tools: &[String], paths: &[String]) -> Result<()> {
    let masked_tools = tools
        .iter()
        .map(|tool| (tool, secrets::mask_script(tool), "pass it in a variable"));
    let masked_paths = paths
        .iter()
        .map(|path| (path, path.clone(), "name its folder instead"));
    for (given, masked, hint) in masked_tools.chain(masked_paths) {
        let masked = masker.name(&masked);
        if masked != *given {
            return Err(Error::usage(format!("`{masked}` holds a secret"), hint));
        }
    }
    Ok(())
}

pub fn sign(context: &Context, target: &Target, text: String, lesson: Lesson) -> Result<Signed> {
    let recorder = Recorder::new(context)?;
    let receipt = Receipt {
        claim: Some(text),
        lesson: Some(lesson),
        ..recorder.statement(Kind::Lesson, target)
    };
    recorder.issue(receipt, Bundle::default())
}
