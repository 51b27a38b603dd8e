//! Finds the lessons in the store, and holds each against the files and tools as they are now.

use super::scope::{Tools, from_root};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Body, Digest, Lesson, Scope, Signed, Timestamp};
use crate::model::verdict::Standing;
use crate::ops::context::Context;
use crate::storage::receipts::{self, Inspection};
use crate::trust::Ruling;
use crate::worktree::Target;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Current,
    NeedsRecheck,
    /// None of its commands is run.
    Untrusted,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: Digest,
    pub text: String,
    pub trigger: Option<String>,
    pub state: State,
    /// Why it is not current.
    pub changes: Vec<String>,
    /// As of the signing or recheck that the state rests on.
    pub scope: Scope,
    pub checked_at: Option<Timestamp>,
    pub supported_by: Vec<Digest>,
    pub check: Option<String>,
    /// Newest first.
    pub rechecks: Vec<Digest>,
}

/// The lessons that bear on `path`, as the user typed it, or all.
pub fn list(context: &Context, path: Option<&str>) -> Result<Vec<Listed>> {
    let path = path.map(|path| from_root(context, path)).transpose()?;
    Lessons::read(context)?.list(path.as_deref())
}

pub struct Lessons<'r> {
    context: &'r Context<'r>,
    /// Lessons and their rechecks, newest first.
    signed: Vec<(Signed, Lesson)>,
    ruling: Ruling,
}

impl<'r> Lessons<'r> {
    pub fn read(context: &'r Context) -> Result<Self> {
        let repo = &context.repo;
        let (inspection, marker) = (
            Inspection { repo },
            memchr::memmem::Finder::new(br#"\"lesson\""#),
        );
        let tips: BTreeSet<_> = inspection
            .refs(receipts::NotesRef::Store)?
            .into_iter()
            .map(|store| store.tip)
            .collect();
        let notes = tips
            .into_iter()
            .flat_map(|tip| inspection.notes(tip, &mut Vec::new()));
        let mut found = Vec::new();
        for blob in notes.map(|note| note.blob).collect::<BTreeSet<_>>() {
            inspection.each_line(blob, &mut |_, line| {
                found.extend(marker.find(&line).and_then(|_| Signed::decode(&line).ok()))
            })?;
        }
        let ruling = context.authority()?.current()?;
        let mut lessons = Self {
            context,
            signed: Vec::new(),
            ruling,
        };
        // A forged signature on the same bytes must not displace the real one.
        found.sort_by(|a, b| {
            Signed::newest_first(a, b).then_with(|| lessons.distrust(a).cmp(&lessons.distrust(b)))
        });
        found.dedup_by_key(|signed| signed.id());
        for signed in found {
            if let Body::Lesson(lesson) = signed.receipt.body() {
                let lesson = lesson.clone();
                lessons.signed.push((signed, lesson));
            }
        }
        Ok(lessons)
    }

    fn distrust(&self, signed: &Signed) -> Option<String> {
        match self.ruling.as_ref().map(|trust| trust.standing(signed)) {
            Err(reason) => Some(reason.detail.clone()),
            Ok(Standing::Refused(reason)) => Some(reason.detail),
            Ok(_) => signed
                .unknown_format()
                .map(|what| format!("it has {what}, which needs a newer git-receipt")),
        }
    }

    fn originals(&self) -> impl Iterator<Item = &(Signed, Lesson)> {
        self.signed
            .iter()
            .filter(|(_, lesson)| lesson.rechecks.is_none())
    }

    /// The lesson whose id is, or starts with, `name`.
    pub fn find(&self, name: &str) -> Result<Digest> {
        let prefix = Digest::typed_prefix(name);
        let ids = self.originals().map(|(signed, _)| signed.id());
        match ids
            .filter(|id| {
                prefix
                    .as_ref()
                    .is_some_and(|prefix| id.hex().starts_with(prefix))
            })
            .collect::<Vec<_>>()[..]
        {
            [id] => Ok(id),
            [] => Err(Error::new(
                ErrorCode::UnknownReceipt,
                format!("there is no lesson `{name}`"),
                "see `git receipt lesson list`",
            )),
            _ => Err(Error::new(
                ErrorCode::AmbiguousName,
                format!("`{name}` is the start of several lessons"),
                "give more digits",
            )),
        }
    }

    /// The lessons that bear on `path`, or all. One with no paths bears on everything.
    pub fn list(&self, path: Option<&str>) -> Result<Vec<Listed>> {
        let overlaps = |scoped: &str, path: &str| {
            scoped == "."
                || path == "."
                || Path::new(path).starts_with(scoped)
                || Path::new(scoped).starts_with(path)
        };
        let bears = |Lesson { scope, .. }: &Lesson| {
            path.is_none_or(|path| {
                scope.paths.is_empty() || scope.paths.keys().any(|scoped| overlaps(scoped, path))
            })
        };
        let repo = &self.context.repo;
        let target = Target::named(repo, repo.is_bare().then_some("HEAD"))?;
        let mut tools = Tools::default();
        self.originals()
            .filter(|(_, lesson)| bears(lesson))
            .map(|original| self.assess(original, &target, &mut tools))
            .collect()
    }

    fn assess(
        &self,
        original: &(Signed, Lesson),
        target: &Target,
        tools: &mut Tools,
    ) -> Result<Listed> {
        let (signed, lesson) = original;
        let is_recheck = |(other, again): &&(Signed, Lesson)| {
            again.rechecks == Some(signed.id()) && self.distrust(other).is_none()
        };
        let rechecks: Vec<&(Signed, Lesson)> = self.signed.iter().filter(is_recheck).collect();
        let listed = |state, changes, (decisive, then): &(Signed, Lesson)| Listed {
            id: signed.id(),
            text: signed.receipt.claim.clone().unwrap_or_default(),
            trigger: lesson.trigger.clone(),
            state,
            changes,
            scope: then.scope.clone(),
            checked_at: decisive.receipt.finished_at,
            supported_by: lesson.supported_by.clone(),
            check: lesson.check.clone(),
            rechecks: rechecks.iter().map(|(signed, _)| signed.id()).collect(),
        };
        if let Some(why) = self.distrust(signed) {
            return Ok(listed(State::Untrusted, vec![why], original));
        }
        let now = tools.measure(self.context, target, &lesson.scope)?;
        let versions = || rechecks.iter().copied().chain([original]);
        let alike = || versions().filter(|(_, version)| version.scope == now);
        // Clocks do not order rechecks: a failure stands until a pass says that it came later.
        let overcome = |failure: &Signed| {
            alike().any(|(_, pass)| !pass.refuted && pass.follows.contains(&failure.id()))
        };
        let standing_failure = alike()
            .find(|(_, version)| version.refuted)
            .filter(|(failure, _)| !overcome(failure));
        Ok(
            match (
                standing_failure,
                alike().find(|(_, version)| !version.refuted),
            ) {
                (Some(failure), _) => {
                    let runs: Vec<String> =
                        failure.1.supported_by.iter().map(Digest::short).collect();
                    listed(
                        State::NeedsRecheck,
                        vec![format!(
                            "its last recheck failed (receipt {})",
                            runs.join(", ")
                        )],
                        failure,
                    )
                }
                (None, Some(pass)) => listed(State::Current, Vec::new(), pass),
                (None, None) => {
                    let last = versions()
                        .find(|(_, version)| !version.refuted)
                        .unwrap_or(original);
                    listed(State::NeedsRecheck, changes(&last.1.scope, &now), last)
                }
            },
        )
    }
}

fn changes(then: &Scope, now: &Scope) -> Vec<String> {
    let paths = now
        .paths
        .iter()
        .filter(|(path, id)| then.paths.get(*path) != Some(id));
    let tools = now
        .tools
        .iter()
        .filter(|(tool, version)| then.tools.get(*tool) != Some(version));
    let paths = paths.map(|(path, id)| {
        format!(
            "{path} {}",
            if id.is_some() { "changed" } else { "is gone" }
        )
    });
    let was = |tool: &String| then.tools.get(tool).map_or("unknown", String::as_str);
    paths
        .chain(tools.map(|(tool, version)| format!("`{tool}` was {}, and is {version}", was(tool))))
        .collect()
}
