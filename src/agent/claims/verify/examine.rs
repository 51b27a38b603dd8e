//! Finds a message's claims, and has each one checked.

use super::checks::Checks;
use super::endpoint::EndpointClaim;
use super::findings::{Checked, Findings};
use super::observed::Observed;
use super::request::Request;
use crate::ecosystem::Topic;

use super::work::Work;
use super::{commits, endpoint, env_file, files};
use crate::agent::claims::parse::{Assertion, Claim, Patterns};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::{self, Policy};
use crate::model::text;
use crate::model::verdict::Code;
use crate::ops::context::Context;
use crate::ops::record;
use crate::sys::git::Repo;
use std::collections::HashMap;
use std::time::Instant;

/// Claims about files past this many are left out, so that no message makes the gate slow.
const MAX_FILE_CLAIMS: usize = 200;

pub fn examine(context: &Context, policy: &Policy, request: &Request) -> Result<Findings> {
    let repo = &context.repo;
    let mut claims = patterns(repo, policy)?.extract(request.message);
    if claims.is_empty() && !request.strict {
        return Ok(Findings::of(Vec::new(), None, Vec::new()));
    }
    let mut file_claims = 0..MAX_FILE_CLAIMS;
    claims.retain(|claim| claim.assertion.path().is_none() || file_claims.next().is_some());

    let began = Instant::now();
    let time_left = || policy.agent.budget.saturating_sub(began.elapsed());
    let work = Work::survey(context, request, &claims)?;
    let mut checks = Checks::new(&work, policy, &time_left);
    // Files are looked at before any command runs, since a command may create or remove them.
    let looked: Vec<_> = claims
        .iter()
        .map(|claim| look(&work, claim, time_left()))
        .collect();
    let mut checked = Vec::new();
    for ((claim, text), looked) in claims.iter().zip(safe_texts(&claims)).zip(looked) {
        let observed = looked.unwrap_or_else(|| match claim.assertion {
            Assertion::Tests { count, scope } => checks.tests(count, scope, &claim.text),
            Assertion::Build => checks.passes(Topic::Build, &claim.text),
            Assertion::Lint => checks.passes(Topic::Lint, &claim.text),
            _ => checks.passes(Topic::Types, &claim.text),
        });
        checked.push(Checked::new(kind_of(claim, &observed), text, observed));
    }
    if request.strict && work.changed_anything()? {
        for (name, observed) in checks.still_required() {
            checked.push(Checked::new(
                "required",
                format!("the required check `{name}` passes"),
                observed,
            ));
        }
    }
    if claims.iter().any(|claim| claim.assertion.path().is_some())
        && request.actor.session.is_some()
    {
        // A later stop can then tell that a file was changed back.
        if let Some(files) = &work.target.fingerprint {
            record::keep_snapshot(context, files);
        }
    }
    Ok(Findings::of(
        checked,
        Some(work.target.tree),
        checks.fresh(),
    ))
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
fn look(work: &Work, claim: &Claim, time_left: std::time::Duration) -> Option<Result<Observed>> {
    Some(match &claim.assertion {
        Assertion::Tests { .. } | Assertion::Build | Assertion::Lint | Assertion::Types => {
            return None;
        }
        Assertion::FileCreated { path } => files::check(work, path, files::created),
        Assertion::FileChanged {
            path,
            may_be_new: false,
        } => files::check(work, path, files::changed),
        Assertion::FileChanged {
            path,
            may_be_new: true,
        } => files::check(work, path, files::written),
        Assertion::FileDeleted { path } => files::check(work, path, files::deleted),
        Assertion::Env { name, file } => {
            files::check(work, file, |_, file| env_file::sets(work, file, name))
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
        Assertion::Committed { hash } => commits::committed(work, hash.as_deref(), &claim.text),
        Assertion::Pushed { remote, branch } => {
            commits::pushed(work, remote.as_deref(), branch.as_deref())
        }
    })
}

/// A sentence about a variable may hold its value, so it is never repeated, not even for another claim in it.
fn safe_texts(claims: &[Claim]) -> Vec<String> {
    let reworded = |claim: &Claim| match &claim.assertion {
        Assertion::Env { name, file } => Some(format!("{name} is set in {file}")),
        _ => None,
    };
    let withheld: HashMap<&str, String> = claims
        .iter()
        .filter_map(|claim| Some((claim.text.as_str(), reworded(claim)?)))
        .collect();
    let mask = record::masker();
    let safe = |claim: &Claim| {
        let text = reworded(claim).or_else(|| {
            withheld
                .get(claim.text.as_str())
                .map(|about| format!("… {about}"))
        });
        text::clip(&text.unwrap_or_else(|| mask(&claim.text)), 200)
    };
    claims.iter().map(safe).collect()
}

fn patterns(repo: &Repo, policy: &Policy) -> Result<Patterns> {
    let invalid = |cause| {
        Error::new(
            ErrorCode::BadConfig,
            cause,
            "mend that file, or `patterns` under [agent]",
        )
    };
    let read = |name: &String| {
        let root = repo.root()?;
        let path = root
            .join(name)
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(root) && path.is_file());
        let bytes = path
            .map(|path| crate::sys::files::read(&path))
            .transpose()?
            .flatten();
        let bytes = bytes.ok_or_else(|| {
            invalid(format!(
                "the claim patterns {name} are not a file of this repository"
            ))
        })?;
        Ok((name.clone(), policy::decode_text(&bytes, name)?))
    };
    let files = policy
        .agent
        .patterns
        .iter()
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    Patterns::with_files(files).map_err(|cause| invalid(cause.to_string()))
}
