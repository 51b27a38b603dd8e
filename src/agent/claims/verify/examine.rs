//! Finds a message's claims, and has each one checked.

use super::checks::Checks;
use super::suites::Topic;
use super::work::Work;
use super::{commits, endpoint, env_file, files};
use crate::agent::claims::parse::{Assertion, Claim, Patterns};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::{self, Policy};
use crate::model::receipt::{Actor, Digest, Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::{Code, Judgement, Overall, Reason, Situation, Verdict, cure};
use crate::ops::record;
use crate::sys::git::{ObjectId, Repo};
use crate::sys::process::Sink;
use serde::Serialize;
use std::collections::HashMap;
use std::time::Instant;

/// Claims about files past this many are left out, so that no message makes the gate slow.
const MAX_FILE_CLAIMS: usize = 200;

#[derive(Default)]
pub struct Request<'a> {
    pub message: &'a str,
    pub actor: Actor,
    /// The commit that the work began from, where the caller knows it for sure.
    pub since: Option<ObjectId>,
    pub started: Option<Timestamp>,
    /// Trees that the workspace had earlier in this session. A file that differs from one has changed.
    pub earlier_trees: Vec<ObjectId>,
    /// Run the required checks too, if files changed.
    pub strict: bool,
}

#[derive(Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub overall: Overall,
    /// Null if nothing was claimed, since the files are then not looked at.
    pub tree: Option<String>,
    pub claims: Vec<Checked>,
    /// The receipts of the runs that were made just now.
    #[serde(skip)]
    pub fresh: Vec<Digest>,
}

#[derive(Serialize)]
pub struct Checked {
    pub kind: &'static str,
    /// With secrets masked.
    pub text: String,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    pub limitations: Vec<String>,
    /// What was observed, where no command was run.
    pub seen: Option<String>,
    pub runs: Vec<CheckRun>,
    pub cure: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct CheckRun {
    pub id: Digest,
    #[serde(rename = "receipt", serialize_with = "as_fields")]
    pub signed: Signed,
    pub reused: bool,
    /// The end of the log, if it failed.
    pub log: Vec<String>,
}

fn as_fields<S: serde::Serializer>(signed: &Signed, serializer: S) -> Result<S::Ok, S::Error> {
    signed.fields().serialize(serializer)
}

/// What checking one claim showed.
#[derive(Default)]
pub(super) struct Observed {
    pub judgement: Judgement,
    pub seen: Option<String>,
    pub runs: Vec<CheckRun>,
    pub cure: Option<String>,
}

impl Observed {
    pub fn holds(seen: impl Into<String>) -> Self {
        Self {
            seen: Some(seen.into()),
            ..Self::default()
        }
    }

    pub fn because(code: Code, detail: impl Into<String>) -> Self {
        Self {
            judgement: code.because(detail).into(),
            ..Self::default()
        }
    }

    pub fn unchecked(detail: impl Into<String>) -> Self {
        Self::because(Code::NotCheckable, detail)
    }
}

impl Checked {
    pub fn refuted(&self) -> bool {
        self.reasons.iter().any(|reason| reason.code.refutes())
    }

    /// Trouble with one claim is no evidence against it, and does not keep the others from being checked.
    fn new(kind: &'static str, text: String, observed: Result<Observed>) -> Self {
        let Observed {
            judgement,
            seen,
            runs,
            cure: own_cure,
        } = observed.unwrap_or_else(|cause| Observed {
            cure: Some(cause.hint),
            ..Observed::unchecked(cause.message)
        });
        let cure = own_cure.or_else(|| {
            match judgement.has(Code::FileMissing) || judgement.has(Code::NoByteChange) {
                true => Some("make that change, or correct the message".to_owned()),
                false => cure(&judgement.reasons, &Situation::default()),
            }
        });
        let verdict = judgement.verdict();
        Self {
            kind,
            text,
            verdict,
            reasons: judgement.reasons,
            limitations: judgement.limitations,
            seen,
            runs,
            cure,
        }
    }
}

impl Findings {
    fn of(claims: Vec<Checked>, tree: Option<ObjectId>, fresh: Vec<Digest>) -> Self {
        let overall = match claims.as_slice() {
            [] => Code::NoClaims
                .because("the message makes no claim that can be checked")
                .into(),
            claims => Overall::of(
                claims
                    .iter()
                    .map(|claim| (claim.verdict, claim.reasons.as_slice())),
            ),
        };
        Self {
            overall,
            tree: tree.map(|tree| tree.to_string()),
            claims,
            fresh,
        }
    }
}

pub fn examine(
    repo: &Repo,
    policy: &Policy,
    request: &Request,
    sink: &dyn Sink,
) -> Result<Findings> {
    let mut claims = patterns(repo, policy)?.extract(request.message);
    if claims.is_empty() && !request.strict {
        return Ok(Findings::of(Vec::new(), None, Vec::new()));
    }
    let mut file_claims = 0..MAX_FILE_CLAIMS;
    claims.retain(|claim| claim.assertion.path().is_none() || file_claims.next().is_some());

    let began = Instant::now();
    let time_left = || policy.agent.budget.saturating_sub(began.elapsed());
    let work = Work::survey(repo, request, &claims)?;
    let mut checks = Checks::new(&work, policy, sink, &time_left);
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
        work.target
            .fingerprint
            .iter()
            .for_each(|files| _ = record::keep_snapshot(repo, files, sink));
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
        } => Ok(endpoint::answers(url, *status, method, *ongoing, time_left)),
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
