//! Finds the lessons in the store, and holds each against the files and tools as they are now.

use super::scope::{Tools, from_root};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::receipt::{Body, Digest, Lesson, Scope, Signed, Timestamp, needs_newer_version};
use crate::model::verdict::Standing;
use crate::ops::context::Context;
use crate::storage::receipts::{self, Inspection};
use crate::sys::git::Repo;
use crate::trust::Ruling;
use crate::worktree::Target;
use memchr::memmem::Finder;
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

/// A lesson, and whether it still holds.
#[derive(Debug, Serialize)]
pub struct LessonStatus {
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
pub fn list(context: &Context, path: Option<&str>) -> Result<Vec<LessonStatus>> {
    let path = path.map(|path| from_root(context, path)).transpose()?;
    Lessons::read(context)?.list(path.as_deref())
}

/// A lesson as it was first signed, or as a recheck signed it again.
struct Version {
    signed: Signed,
    lesson: Lesson,
}

/// The state of a lesson, and the version that it rests on.
struct Assessment<'v> {
    state: State,
    changes: Vec<String>,
    decisive: &'v Version,
}

pub struct Lessons<'r> {
    context: &'r Context<'r>,
    /// Newest first.
    versions: Vec<Version>,
    ruling: Ruling,
}

impl<'r> Lessons<'r> {
    pub fn read(context: &'r Context) -> Result<Self> {
        let mut found = receipts_that_mention_lessons(&context.repo)?;
        let ruling = context.authority()?.current()?;

        // A forged signature on the same bytes must not displace the real one.
        found.sort_by(|a, b| {
            Signed::newest_first(a, b).then_with(|| distrust(&ruling, a).cmp(&distrust(&ruling, b)))
        });
        found.dedup_by_key(|signed| signed.id());

        let mut versions = Vec::new();
        for signed in found {
            if let Body::Lesson(lesson) = signed.receipt.body() {
                let lesson = lesson.clone();
                versions.push(Version { signed, lesson });
            }
        }
        Ok(Self {
            context,
            versions,
            ruling,
        })
    }

    fn originals(&self) -> impl Iterator<Item = &Version> {
        self.versions
            .iter()
            .filter(|version| version.lesson.rechecks.is_none())
    }

    /// The trusted rechecks of `original`, newest first.
    fn rechecks_of(&self, original: &Version) -> Vec<&Version> {
        self.versions
            .iter()
            .filter(|version| version.lesson.rechecks == Some(original.signed.id()))
            .filter(|version| distrust(&self.ruling, &version.signed).is_none())
            .collect()
    }

    /// The lesson whose id is, or starts with, `name`.
    pub fn find(&self, name: &str) -> Result<Digest> {
        let matching: Vec<Digest> = match Digest::typed_prefix(name) {
            Some(prefix) => self
                .originals()
                .map(|original| original.signed.id())
                .filter(|id| id.hex().starts_with(&prefix))
                .collect(),
            None => Vec::new(),
        };

        match matching[..] {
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

    /// The lessons that bear on `path`, or all.
    pub fn list(&self, path: Option<&str>) -> Result<Vec<LessonStatus>> {
        let repo = &self.context.repo;
        let revision = if repo.is_bare() { Some("HEAD") } else { None };
        let target = Target::named(repo, revision)?;

        let mut tools = Tools::default();
        let mut listed = Vec::new();
        for original in self.originals() {
            if path.is_none_or(|path| bears_on(&original.lesson.scope, path)) {
                listed.push(self.status(original, &target, &mut tools)?);
            }
        }
        Ok(listed)
    }

    fn status(
        &self,
        original: &Version,
        target: &Target,
        tools: &mut Tools,
    ) -> Result<LessonStatus> {
        let Version { signed, lesson } = original;
        let rechecks = self.rechecks_of(original);
        let assessment = match distrust(&self.ruling, signed) {
            Some(why) => Assessment {
                state: State::Untrusted,
                changes: vec![why],
                decisive: original,
            },
            None => {
                let now = tools.measure(self.context, target, &lesson.scope)?;
                assess(original, &rechecks, &now)
            }
        };

        Ok(LessonStatus {
            id: signed.id(),
            text: signed.receipt.claim.clone().unwrap_or_default(),
            trigger: lesson.trigger.clone(),
            state: assessment.state,
            changes: assessment.changes,
            scope: assessment.decisive.lesson.scope.clone(),
            checked_at: assessment.decisive.signed.receipt.finished_at,
            supported_by: lesson.supported_by.clone(),
            check: lesson.check.clone(),
            rechecks: rechecks.iter().map(|recheck| recheck.signed.id()).collect(),
        })
    }
}

/// Only lines with the word in them are decoded, since most receipts are of other kinds.
fn receipts_that_mention_lessons(repo: &Repo) -> Result<Vec<Signed>> {
    let inspection = Inspection { repo };
    let tips: BTreeSet<_> = inspection
        .refs(receipts::NotesRef::Store)?
        .into_iter()
        .map(|store| store.tip)
        .collect();

    let mut troubles = Vec::new();
    let mut blobs = BTreeSet::new();
    for tip in tips {
        let notes = inspection.notes(tip, &mut troubles);
        blobs.extend(notes.iter().map(|note| note.blob));
    }
    if !troubles.is_empty() {
        log::debug!("could not read all notes; `git receipt audit` says which");
    }

    let marker = Finder::new(br#"\"lesson\""#);
    let mut found = Vec::new();
    for blob in blobs {
        inspection.each_line(blob, &mut |_, line| {
            if marker.find(&line).is_some()
                && let Some(signed) = Signed::decode(&line).or_log("read a stored receipt")
            {
                found.push(signed);
            }
        })?;
    }
    Ok(found)
}

/// Why `signed` does not count, if it does not.
fn distrust(ruling: &Ruling, signed: &Signed) -> Option<String> {
    match ruling.as_ref().map(|trust| trust.standing(signed)) {
        Err(reason) => Some(reason.detail.clone()),
        Ok(Standing::Refused(reason)) => Some(reason.detail),
        Ok(_) => signed
            .unknown_format()
            .map(|what| needs_newer_version("it", &what)),
    }
}

/// A scope with no paths bears on everything.
fn bears_on(scope: &Scope, path: &str) -> bool {
    scope.paths.is_empty() || scope.paths.keys().any(|scoped| overlap(scoped, path))
}

/// Whether one of two paths from the root is the other, or is inside it.
fn overlap(a: &str, b: &str) -> bool {
    a == "." || b == "." || Path::new(a).starts_with(b) || Path::new(b).starts_with(a)
}

/// `now` is the lesson's scope with the files and tools as they are.
fn assess<'v>(original: &'v Version, rechecks: &[&'v Version], now: &Scope) -> Assessment<'v> {
    let versions = [rechecks, &[original]].concat();
    let (failures, passes): (Vec<&Version>, Vec<&Version>) = versions
        .iter()
        .filter(|version| version.lesson.scope == *now)
        .partition(|version| version.lesson.refuted);

    // Clocks do not order rechecks: a failure stands until a pass says that it came later.
    if let Some(failure) = failures.first()
        && !passes
            .iter()
            .any(|pass| pass.lesson.follows.contains(&failure.signed.id()))
    {
        let runs: Vec<String> = failure
            .lesson
            .supported_by
            .iter()
            .map(Digest::short)
            .collect();
        let why = format!("its last recheck failed (receipt {})", runs.join(", "));
        return Assessment {
            state: State::NeedsRecheck,
            changes: vec![why],
            decisive: failure,
        };
    }
    if let Some(pass) = passes.first() {
        return Assessment {
            state: State::Current,
            changes: Vec::new(),
            decisive: pass,
        };
    }

    let last_pass = versions
        .into_iter()
        .find(|version| !version.lesson.refuted)
        .unwrap_or(original);
    Assessment {
        state: State::NeedsRecheck,
        changes: changes(&last_pass.lesson.scope, now),
        decisive: last_pass,
    }
}

fn changes(then: &Scope, now: &Scope) -> Vec<String> {
    let mut changes = Vec::new();
    for (path, id) in &now.paths {
        if then.paths.get(path) != Some(id) {
            let how = if id.is_some() { "changed" } else { "is gone" };
            changes.push(format!("{path} {how}"));
        }
    }
    for (tool, version) in &now.tools {
        let earlier = then.tools.get(tool);
        if earlier != Some(version) {
            let earlier = earlier.map_or("unknown", String::as_str);
            changes.push(format!("`{tool}` was {earlier}, and is {version}"));
        }
    }
    changes
}
