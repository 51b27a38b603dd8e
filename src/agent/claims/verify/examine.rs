//! Finds a message's claims, and has each one checked.

use super::committed_or_pushed::Destination;
use super::endpoint::EndpointClaim;
use super::findings::{CheckedClaim, Findings};
use super::message::MessageToCheck;
use super::named_file::check_file;
use super::observed::Observed;
use super::tests_pass::Checks;
use super::work::Work;
use super::{committed_or_pushed, endpoint, env_file, files};
use crate::agent::claims::parse::{Assertion, Claim, Patterns, TestScope};
use crate::ecosystem::Topic;
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::policy::{self, Policy};
use crate::model::text;
use crate::model::verdict::{Code, Verdict};
use crate::ops::context::Context;
use crate::ops::record;
use crate::storage::ledger::ClaimNote;
use crate::sys::files::read;
use crate::sys::git::Repo;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Claims about files past this many are left out, so that no message makes the gate slow.
const MAX_FILE_CLAIMS: usize = 200;
const MAX_TEXT_CHARS: usize = 200;

pub fn examine(context: &Context, policy: &Policy, request: &MessageToCheck) -> Result<Findings> {
    let repo = &context.repo;
    let patterns = patterns(repo, policy)?;
    let mut claims = patterns.extract(request.message);
    drop_excess_file_claims(&mut claims);
    let own_claims = claims.len();
    claims.extend(dropped_claims(&patterns, request.sent_back, &claims));
    if claims.is_empty() && !request.strict {
        return Ok(Findings::of(Vec::new(), None, Vec::new()));
    }

    let began = Instant::now();
    let time_left = || {
        policy
            .agent
            .budget
            .saturating_sub(request.time_used + began.elapsed())
    };
    let work = Work::survey(context, request, &claims)?;
    let mut checks = Checks::new(&work, policy, &time_left);
    // Files are looked at before any command runs, since a command may create or remove them.
    let inspected: Vec<_> = claims
        .iter()
        .map(|claim| inspect(&work, claim, time_left()))
        .collect();

    let mut checked = Vec::new();
    for ((claim, text), inspected) in claims
        .iter()
        .zip(safe_texts(context, &claims))
        .zip(inspected)
    {
        let observed = inspected.unwrap_or_else(|| run_checks(&mut checks, claim));
        checked.push(CheckedClaim::new(kind_of(claim, &observed), text, observed));
    }
    let earlier = checked
        .split_off(own_claims)
        .into_iter()
        .filter(CheckedClaim::refuted);
    checked.extend(earlier.map(|claim| CheckedClaim {
        is_earlier: true,
        ..claim
    }));
    if request.strict && work.changed_anything()? {
        for (name, observed) in checks.still_required() {
            checked.push(CheckedClaim::new(
                "required",
                format!("the required check `{name}` passes"),
                observed,
            ));
        }
    }
    // With a snapshot, a later stop can tell that a file was changed back.
    if claims.iter().any(|claim| claim.assertion.path().is_some())
        && request.actor.session.is_some()
        && let Some(files) = &work.target.fingerprint
    {
        record::keep_snapshot(context, files);
    }

    Ok(Findings::of(
        checked,
        Some(work.target.tree),
        checks.fresh(),
    ))
}

/// The claims that the last message was sent back for, and that this one does not make again.
fn dropped_claims(patterns: &Patterns, sent_back: &[ClaimNote], made: &[Claim]) -> Vec<Claim> {
    let mut dropped: Vec<Claim> = Vec::new();
    for note in sent_back
        .iter()
        .filter(|note| note.verdict == Verdict::Unproven.name())
    {
        // Out of its list or table, a sentence may no longer read as the claim that it was.

        let by_kind = [
            Assertion::tests(None, TestScope::Whole),
            Assertion::Build,
            Assertion::Lint,
            Assertion::Types,
        ];
        let read_again = patterns
            .extract(&note.text)
            .into_iter()
            .map(|claim| claim.assertion);
        let Some(assertion) = by_kind
            .into_iter()
            .chain(read_again)
            .find(|it| it.kind() == note.kind)
        else {
            continue;
        };
        if !made
            .iter()
            .chain(&dropped)
            .any(|claim| is_same_matter(&claim.assertion, &assertion))
        {
            dropped.push(Claim {
                text: note.text.clone(),
                assertion,
            });
        }
    }
    dropped
}

/// A claim about some tests does not take back one about them all.
fn is_same_matter(made: &Assertion, earlier: &Assertion) -> bool {
    match made {
        Assertion::Tests { scope, .. } => {
            *scope == TestScope::Whole && made.kind() == earlier.kind()
        }
        _ => made == earlier,
    }
}

fn drop_excess_file_claims(claims: &mut Vec<Claim>) {
    let mut file_claims = 0;
    claims.retain(|claim| {
        if claim.assertion.path().is_none() {
            return true;
        }
        file_claims += 1;
        file_claims <= MAX_FILE_CLAIMS
    });
}

/// For the claims that `inspect` leaves.
fn run_checks(checks: &mut Checks, claim: &Claim) -> Result<Observed> {
    match &claim.assertion {
        Assertion::Tests {
            count,
            scope,
            named,
            totals,
        } => checks.tests(*count, *scope, named, totals, &claim.text),
        Assertion::Regression { says_it_fails } => checks.regression(*says_it_fails),
        Assertion::Build => checks.passes(Topic::Build, &claim.text),
        Assertion::Lint => checks.passes(Topic::Lint, &claim.text),
        _ => checks.passes(Topic::Types, &claim.text),
    }
}

/// To have added something in a file that does not exist is to have created it.
fn kind_of(claim: &Claim, observed: &Result<Observed>) -> &'static str {
    let is_missing = observed
        .as_ref()
        .is_ok_and(|observed| observed.judgement.has(Code::FileMissing));
    match &claim.assertion {
        Assertion::FileChanged {
            path,
            may_be_new: true,
        } if is_missing => Assertion::FileCreated { path: path.clone() }.kind(),
        assertion => assertion.kind(),
    }
}

/// Nothing for a claim that takes a command to check.
fn inspect(work: &Work, claim: &Claim, time_left: Duration) -> Option<Result<Observed>> {
    Some(match &claim.assertion {
        Assertion::Tests { .. }
        | Assertion::Regression { .. }
        | Assertion::Build
        | Assertion::Lint
        | Assertion::Types => {
            return None;
        }
        Assertion::FileCreated { path } => check_file(work, path, files::created),
        Assertion::FileChanged {
            path,
            may_be_new: false,
        } => check_file(work, path, files::changed),
        Assertion::FileChanged {
            path,
            may_be_new: true,
        } => check_file(work, path, files::written),
        Assertion::FileDeleted { path } => check_file(work, path, files::deleted),
        Assertion::Env { name, file } => {
            check_file(work, file, |_, file| env_file::sets(work, file, name))
        }
        Assertion::Endpoint {
            url,
            status,
            method,
            ongoing,
        } => {
            let claim = EndpointClaim {
                url,
                method,
                status: *status,
                ongoing: *ongoing,
            };
            Ok(endpoint::answers(&claim, time_left))
        }
        Assertion::Committed { hash } => {
            committed_or_pushed::committed(work, hash.as_deref(), &claim.text)
        }
        Assertion::Pushed { remote, branch } => {
            let destination = Destination {
                remote: remote.as_deref(),
                branch: branch.as_deref(),
            };
            committed_or_pushed::pushed(work, &destination)
        }
    })
}

/// A sentence about a variable may hold its value, so it is never repeated, not even for another
/// claim in it.
fn safe_texts(context: &Context, claims: &[Claim]) -> Vec<String> {
    let mut withheld: HashMap<&str, String> = HashMap::new();
    for claim in claims {
        if let Some(reworded) = without_value(claim) {
            withheld.insert(&claim.text, reworded);
        }
    }

    let masker = record::Masker::new(&context.repo);
    let mut texts = Vec::new();
    for claim in claims {
        let safe = if let Some(reworded) = without_value(claim) {
            reworded
        } else if let Some(about) = withheld.get(claim.text.as_str()) {
            format!("… {about}")
        } else {
            masker.sentence(&claim.text)
        };
        texts.push(text::clip(&safe, MAX_TEXT_CHARS));
    }
    texts
}

/// Our own words for a claim about a variable. Nothing for any other claim.
fn without_value(claim: &Claim) -> Option<String> {
    match &claim.assertion {
        Assertion::Env { name, file } => Some(format!("{name} is set in {file}")),
        _ => None,
    }
}

fn patterns(repo: &Repo, policy: &Policy) -> Result<Patterns> {
    let mut files = Vec::new();
    for name in &policy.agent.patterns {
        files.push((name.clone(), read_pattern_file(repo, name)?));
    }
    Patterns::with_files(files).map_err(|cause| bad_patterns(cause.to_string()))
}

fn read_pattern_file(repo: &Repo, name: &str) -> Result<String> {
    let root = repo.root()?;
    if let Some(path) = root.join(name).canonicalize().or_log("find a pattern file")
        && path.starts_with(root)
        && path.is_file()
        && let Some(bytes) = read(&path)?
    {
        return policy::decode_text(&bytes, name);
    }
    let message = format!("the claim patterns {name} are not a file of this repository");
    Err(bad_patterns(message))
}

fn bad_patterns(message: String) -> Error {
    Error::new(
        ErrorCode::BadConfig,
        message,
        "fix that file, or `patterns` under [agent]",
    )
}
