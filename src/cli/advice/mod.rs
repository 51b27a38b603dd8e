//! The words of every `next:` line that follows a verdict, in text and in JSON.

mod between_people;
mod between_runs;
mod commands;

use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::model::verdict::{Advice, Code, Situation};
use serde::{Serialize, Serializer};
use std::fmt;

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FixCommit { commit, range } => write!(
                f,
                "fix commit {commit}, as with `git rebase -i`, then: git receipt run --rev {}",
                shell_words::quote(range)
            ),
            Self::Cure(code, situation) if !situation.left_out.is_empty() => write!(
                f,
                "if the check needs that, add at the end of `inputs`: {}; otherwise {}",
                text::as_toml_strings(&situation.left_out),
                cure(*code, situation)
            ),
            Self::Cure(code, situation) => f.write_str(&cure(*code, situation)),
            Self::AfterRefusedRollback { code, receipt } => {
                let first = match code {
                    Code::SnapshotMissing => "restore those files from a commit or a backup".into(),
                    _ => cure(*code, &Situation::default()),
                };
                write!(
                    f,
                    "{first}; or undo what can be, one action at a time: \
                     git receipt rollback {receipt} --action N"
                )
            }
            Self::Hint(hint) => f.write_str(hint),
            Self::NameRangeWithCommits => {
                f.write_str("name a range with commits in it, as BASE..HEAD")
            }
            Self::SupplyWhatItNeeds(replays) => {
                f.write_str(
                    "commit the file or have `setup` make it; name a variable in the check's `env`",
                )?;
                match replays.as_slice() {
                    [] => Ok(()),
                    replays => write!(
                        f,
                        "; or, to leave the check as it is: {}",
                        commands::retract(replays)
                    ),
                }
            }
            Self::AddHistory(situation) => match &situation.check {
                Some(check) => write!(
                    f,
                    "add `history = true` under [check.{check}] in {FILE_NAME}, then: {}",
                    situation.run(&[])
                ),
                None => write!(
                    f,
                    "make the command a check in {FILE_NAME}, with `history = true`"
                ),
            },
            Self::UpgradeHost(host) => write!(
                f,
                "upgrade git-receipt on {host}, then: git receipt doctor --host {}",
                shell_words::quote(host)
            ),
            Self::SetUpFilterOn(place) => write!(
                f,
                "set up that filter and its key on {place}, or replay in a clone that has them; \
                 if the check reads none of those files, give it tolerate = [\"files-absent\"]"
            ),
            Self::InstallOnHost(host) => write!(
                f,
                "install it on {host}, on the PATH of a non-interactive login, then: \
                 git receipt doctor --host {}",
                shell_words::quote(host)
            ),
            Self::ExplainReceipt(id) => write!(f, "git receipt verify {} --explain", id.short()),
            Self::RetractReplays(replays) => write!(
                f,
                "fix the cause; or, if the replay says nothing about the code: {}",
                commands::retract(replays)
            ),
            Self::AddDeployedCheck => write!(
                f,
                "add one to {FILE_NAME} that looks for $RECEIPT_COMMIT where it should run"
            ),
            Self::FetchWholeHistory => f.write_str("git fetch --unshallow"),
            Self::CommitAndPush => f.write_str("commit them, then: git push"),
            Self::AddRemote => f.write_str("git remote add origin URL && git push -u origin HEAD"),
            Self::FixAccessTo(remote) => {
                write!(f, "fix your access, as tried by: git ls-remote {remote}")
            }
            Self::FetchFrom(remote) => write!(f, "git fetch {remote}"),
            Self::AddCheck(name) => write!(f, "add [check.{name}] to {FILE_NAME}"),
            Self::RaiseBudget => {
                f.write_str("raise `budget` under [agent], or the check's `timeout`")
            }
            Self::ReviewEdits => f.write_str("review those edits"),
            Self::MakeClaimedChange => f.write_str("make that change, or correct the message"),
            Self::MakeVisibleChange => {
                f.write_str("make the change to a file that git sees, or drop the claim")
            }
        }
    }
}

impl Serialize for Advice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn cure(code: Code, situation: &Situation) -> String {
    let run = situation.run(&[]);
    let then_run = |first: &str| format!("{first}, then: {run}");

    let host = shell_words::quote(situation.host.as_deref().unwrap_or("HOST"));
    match code {
        Code::NoReceipt
        | Code::BadSignature
        | Code::Expired
        | Code::Interrupted
        | Code::Killed
        | Code::NeedsPlatform
        | Code::InputsUnenforced
        | Code::SnapshotMissing => run,
        Code::ExitOnly | Code::NoTests if !situation.report_hints.is_empty() => {
            format!("{}; then run it again", situation.report_hints.join("; "))
        }
        Code::ExitOnly if situation.check.is_none() => {
            format!(
                "if the exit code is evidence enough: {}",
                situation.run(&["--expect", "exit"])
            )
        }
        Code::ExitOnly => then_run(
            "give the check an `expect` (\"exit\" if the exit code is evidence enough) \
             or a `junit` report",
        ),
        Code::CachedResult if situation.cache_cures.is_empty() => {
            then_run("switch the runner's cache off (such as with go test -count=1)")
        }
        Code::CachedResult => format!("{}; then run it again", situation.cache_cures.join("; ")),
        Code::Unfinished => then_run("find in the output what stopped early or did not start"),
        Code::TestsFiltered => then_run(
            "let the whole suite run, or make that choice part of the check (a variable: in its `env`)",
        ),
        Code::TooFewTests | Code::TooManySkips => then_run("bring the missing tests back"),
        Code::WorkspaceChanged => {
            then_run("ignore the files that the command writes, leave the rest alone while it runs")
        }
        Code::LeftFiles => format!("add those files to .gitignore, or: {run}"),
        Code::ExtraFiles => format!("add those files to the commit, or: {run}"),
        Code::FilesAbsent => then_run(
            "check everything out (git sparse-checkout disable; \
             git submodule update --init --recursive; git lfs pull; git-crypt unlock)",
        ),
        Code::DirtySubmodule => then_run("commit or discard the edits in the submodule"),
        Code::Foreign => then_run(
            "make the command use the tree's own code \
 (pip install -e . or npm install in this checkout; relative paths only)",
        ),
        Code::NotClean => situation.run(&["--clean"]),
        Code::Flaky | Code::Disputed => between_runs::settle(code, situation),
        Code::CheckChanged => between_people::adopt_definition(situation),
        Code::NeedsReplica => between_people::get_replica(situation),
        Code::ReplayDiffers | Code::NotReproduced | Code::ReplayFailed => {
            between_runs::explain(situation)
        }
        Code::NoChecks => {
            "git receipt init, then commit .receipts.toml with at least one required check"
                .to_owned()
        }
        Code::UntrustedSigner => between_people::trust_key(situation),
        Code::BadPolicy => "fix .receipts.toml; `git receipt doctor` says how".to_owned(),
        Code::NoTests => then_run("make the command run at least one test and print its report"),
        Code::ExitNonzero | Code::TestsFailed | Code::BuildFailed | Code::Crashed => {
            between_runs::fix(situation)
        }
        Code::NoByteChange | Code::FileMissing | Code::OutputMismatch | Code::ProbeFailed => {
            then_run("make the command do what is expected of it")
        }
        Code::ChangeUntested => {
            "add a test that fails without the change, unless it changes no behaviour".to_owned()
        }
        Code::OldTestsFail => "fix the code, unless that change of behaviour is meant".to_owned(),
        Code::PassesWithoutChange => {
            "make the test fail on the old code, or correct the message".to_owned()
        }
        Code::TestsWeakened => "review those edits to the tests".to_owned(),
        Code::SomeTests | Code::OtherFailure => format!("for the whole picture: {run}"),
        Code::BaseUnknown => {
            "name the commit that the work began from: git receipt claims --since REV".to_owned()
        }
        Code::WorkLeft => {
            "see `git status`, and commit or push what belongs to the work".to_owned()
        }
        Code::DetailDiffers | Code::CountOverstated => "correct the message".to_owned(),
        Code::NoClaims => "say what was done, as in \"All tests pass.\"".to_owned(),
        Code::FileRemains => "delete the file, or correct the message".to_owned(),
        Code::VariableUnset => "set the variable, or correct the message".to_owned(),
        Code::EndpointFailed => "make the server answer so, or correct the message".to_owned(),
        Code::NotCommitted => {
            "commit the work if you were asked to, or correct the message".to_owned()
        }
        Code::NotPushed => "push the work if you were asked to, or correct the message".to_owned(),
        Code::NotCheckable => {
            "check it by hand, or declare a check for it in .receipts.toml".to_owned()
        }
        Code::Timeout => situation.run(&["--timeout", &longer_limit(situation)]),
        Code::PreconditionFailed => then_run("bring up what the check `requires`"),
        Code::OtherPlatform => "do it on a platform that the check lists".to_owned(),
        Code::CommandNotFound => then_run("install what is missing, or put it on PATH"),
        Code::SetupFailed => then_run("fix the check's `setup`"),
        Code::NotObserved => then_run("make the expectation possible to check"),
        Code::ReportUnreadable => {
            then_run("have the runner write well-formed JUnit, TRX, NUnit, xUnit.net or CTRF")
        }
        Code::HostUnreachable | Code::HostFailed => format!("git receipt doctor --host {host}"),
        Code::Redacted => {
            "pass the secret in a variable, not as an argument, and record the command again"
                .to_owned()
        }
        Code::NoTask | Code::UnknownTask => {
            "name the task in a `Task: ID` commit trailer, or: git receipt status --task ID"
                .to_owned()
        }
        Code::NoChange => {
            "make the change, or name where it began: git receipt status --base REV".to_owned()
        }
        Code::Uncommitted => "git add -A && git commit".to_owned(),
        Code::Unpushed => "git push".to_owned(),
        Code::OtherRevision => then_run("deploy this commit"),
        Code::NotAccepted => {
            format!(
                "a human signer: {}",
                Situation {
                    check: None,
                    ..situation.clone()
                }
                .about_check("accept")
            )
        }
        Code::NotFetched => "git fetch".to_owned(),
        Code::NameNotAllowlisted => {
            "use an allowed tool, or add this one to `tools` under [agent]".to_owned()
        }
        Code::PathEscapesRoot => "name a file inside the repository".to_owned(),
        Code::ChangedSince => {
            "roll back the later receipts first, or move your own edits out of the way".to_owned()
        }
        Code::PlanOnly => {
            "if `git receipt log` has no later receipt of it, run the rollback again".to_owned()
        }
        Code::PolicyUnknown => "git receipt fetch".to_owned(),
        Code::StoreUnreadable => "git receipt audit".to_owned(),
        Code::UnknownFormat => "upgrade git-receipt".to_owned(),
    }
}

/// Several times as long as the run was given, in whole minutes.
fn longer_limit(situation: &Situation) -> String {
    match situation.timed_out_after {
        Some(given) => format!("{}m", given.as_secs() * 3 / 60 + 1),
        None => "DURATION".to_owned(),
    }
}
