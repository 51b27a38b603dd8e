//! Runs a job's command where it is told to, and writes down what came of it.

use super::capture::{Capture, Captured, last_lines};
use super::environment;
use super::observe::Observer;
use crate::ecosystem::output::TestReport;
use crate::ecosystem::reports::ReportFiles;
use crate::ecosystem::{caches, dependencies, filters, foreign};
use crate::model::error::Result;
use crate::model::receipt::{
    Definition, Digest, Expectation, Job, Observation, Receipt, Tests, output_pattern,
};
use crate::model::redact::Redactor;
use crate::model::text;
use crate::ops::context::Context;
use crate::storage::evidence::{self, Bundle};
use crate::sys::clock;
use crate::sys::git::{BString, Change, Repo};
use crate::sys::process::{ChildStatus, Finished, Launch, Sink, StopCause, Variables, supervise};
use crate::trust::signing;
use crate::worktree::Fingerprint;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Where a job runs: the user's workspace, or a fresh checkout.
pub struct Site<'a> {
    pub repo: &'a Repo,
    pub launch: Launch,
    pub redactor: Redactor,
    /// For files that must stay out of the tree.
    pub scratch: PathBuf,
    /// For a fresh checkout: the workspace that it must not reach.
    pub original: Option<PathBuf>,
    pub sink: &'a dyn Sink,
}

/// A finished run that is not signed yet.
pub struct Execution {
    pub receipt: Receipt,
    pub bundle: Bundle,
    /// None if the files could not be read afterwards.
    pub after: Option<Fingerprint>,
    pub changes: Vec<Change>,
}

pub fn names(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<String> {
    paths
        .into_iter()
        .map(|path| text::path_name(path.as_ref()))
        .collect()
}

impl<'a> Site<'a> {
    /// `repo` is the one of `context`, or a fresh checkout of it.
    pub fn new(
        context: &'a Context,
        repo: &'a Repo,
        job: &Job,
        mut variables: Variables,
    ) -> Result<Self> {
        let sink = context.sink;
        let directory: PathBuf = repo
            .root()?
            .join(&job.definition.directory)
            .components()
            .collect();
        let set_by_check = job
            .definition
            .env
            .iter()
            .filter_map(|entry| entry.split_once('='));
        variables.extend(set_by_check.map(|(name, value)| (name.into(), value.into())));
        let redactor = Redactor::new(std::env::vars_os().chain(variables.clone()));
        variables.retain(|name, _| {
            !crate::sys::git::is_repository_variable(name) && !signing::is_key_variable(name)
        });
        variables.insert("PWD".into(), directory.clone().into());
        variables.insert(
            "RECEIPT_COMMIT".into(),
            repo.tip("HEAD")
                .map(|commit| commit.to_string())
                .unwrap_or_default()
                .into(),
        );
        let timeout = job.timeout_ms.map(Duration::from_millis);
        let launch = Launch {
            streams: sink.streams(),
            inherit_stdin: job.inherit_stdin,
            timeout,
            ..Launch::new(directory, variables, &context.cancellation)
        };
        let outside = |folder: &PathBuf| repo.root().is_ok_and(|root| !folder.starts_with(root));
        let scratch = std::env::temp_dir()
            .canonicalize()
            .ok()
            .filter(outside)
            .unwrap_or_else(|| "/tmp".into());
        Ok(Self {
            repo,
            launch,
            redactor,
            scratch,
            original: None,
            sink,
        })
    }

    pub fn mask(&self, text: &str) -> String {
        self.redactor.mask(text).into_owned()
    }

    /// For words that a tool printed: no secret, and no absolute path.
    fn scrub(&self, text: &str) -> String {
        let mut text = self.mask(text);
        let places = [
            (self.repo.root().ok().map(Path::to_owned), "."),
            (std::env::home_dir(), "~"),
        ];
        for (path, stand_in) in places
            .iter()
            .filter_map(|(path, stand_in)| Some((path.as_ref()?.to_str()?, stand_in)))
        {
            text = if path.len() > 1 {
                text.replace(path, stand_in)
            } else {
                text
            };
        }
        let shorten = |word: &str| match word.split_once('/') {
            Some((opening, path))
                if (opening.is_empty() || opening.ends_with(['\'', '"', '`', '(', '[', '=']))
                    && path.contains('/') =>
            {
                format!("{opening}…/{}", path.rsplit('/').next().unwrap_or_default())
            }
            _ => word.to_owned(),
        };
        text.split_inclusive(char::is_whitespace)
            .map(shorten)
            .collect()
    }

    pub fn capture(&self, job: &Job) -> Capture<'_> {
        let patterns = job
            .definition
            .expectations()
            .filter_map(|expectation| match expectation {
                Expectation::Output(pattern) => output_pattern(pattern).ok(),
                _ => None,
            });
        Capture::new(self.sink, &self.redactor, patterns.collect())
    }

    /// Runs the command and fills in `receipt`. `before` is the workspace as the command finds it.
    pub fn execute(
        &self,
        job: &Job,
        mut receipt: Receipt,
        before: &Fingerprint,
        mut capture: Capture,
    ) -> Result<Execution> {
        let definition = &job.definition;
        let mut launch = self.launch.clone();
        receipt.environment.tools =
            environment::tool_versions(&job.tools, &launch, &|text| self.scrub(text));
        let report_files = ReportFiles::prepare(definition, &mut launch, &self.scratch)?;
        let is_folder = |path: &str| {
            path.is_empty()
                || matches!(self.repo.item_at(before.tree, path), Ok(Some(item)) if item.as_tree().is_some())
        };
        let mut observer = Observer::before_run(definition, &launch, is_folder);
        if !receipt.clean {
            caches::discard_doubtful(self.repo, before.tree, definition);
        }

        let clock = Instant::now();
        receipt.started_at.get_or_insert_with(clock::now);
        let ending = supervise(&definition.command, &launch, &mut |stream, chunk| {
            capture.command(stream, chunk)
        });
        receipt.duration_ms = clock.elapsed().as_millis() as u64;
        let mut captured = capture.finish();

        let (after, changes) = self.compare_workspace(&mut receipt, before);
        let mut bundle = Bundle::default();
        let (report, problem) = report_files.collect(captured.report.take());
        receipt.report_error = problem.map(|problem| self.scrub(&problem));
        if let Some(report) = &report {
            receipt.foreign_code = foreign::imports(
                &report.runners,
                self.repo.root()?,
                self.original.as_deref(),
                definition,
                &launch,
            );
        }
        receipt.tests = report.map(|report| self.tests(report, definition, &mut bundle));
        if ending.succeeded() {
            self.observe(job, &mut receipt, &mut observer, &captured, &changes);
        }
        receipt.artifacts = observer.artifacts;
        receipt.environment.lock_files =
            environment::ignored_lock_files(self.repo, after.as_ref().unwrap_or(before).tree, job);
        self.conclude(&mut receipt, ending, captured, &mut bundle);
        Ok(Execution {
            receipt,
            bundle,
            after,
            changes,
        })
    }

    /// Records how a process ended and what it printed.
    pub fn conclude(
        &self,
        receipt: &mut Receipt,
        finished: Finished,
        captured: Captured,
        bundle: &mut Bundle,
    ) {
        let counted_no_test = receipt
            .tests
            .as_ref()
            .is_none_or(|tests| tests.total() == 0);
        let mut not_found = None;
        match finished.status {
            ChildStatus::Exited(code) => {
                receipt.exit_code = Some(code);
                if code != 0 && counted_no_test {
                    not_found = dependencies::missing_tool(&last_lines(&captured.log, 30));
                }
            }
            ChildStatus::Signalled(signal) => receipt.signal = Some(signal),
            ChildStatus::FailedToStart(why) => not_found = Some(why),
            ChildStatus::NotTried => {}
        }
        receipt.not_found = not_found.map(|why| self.scrub(&why));
        receipt.timed_out = finished.stopped_by == Some(StopCause::Timeout);
        receipt.interrupted = finished.stopped_by == Some(StopCause::Cancellation);

        for path in receipt.touched.iter_mut().chain(&mut receipt.untracked) {
            *path = self.mask(path);
        }
        receipt.finished_at = Some(clock::now());
        receipt.output_digest = Some(Digest::of(&captured.log));
        (receipt.output_bytes, receipt.output_cut) = (captured.log.len() as u64, captured.cut);
        bundle.parts.insert(evidence::LOG.to_owned(), captured.log);
    }

    fn compare_workspace(
        &self,
        receipt: &mut Receipt,
        before: &Fingerprint,
    ) -> (Option<Fingerprint>, Vec<Change>) {
        let compared = before
            .retake(self.repo)
            .and_then(|after| Ok((self.repo.diff(before.tree, after.tree)?, after)));
        let (changes, after) = match compared {
            Ok(compared) => compared,
            // The run happened, so it is recorded, as one that nothing can be concluded from.
            Err(cause) => {
                receipt.limitations.push(format!(
                    "the files could not be read after the run: {}",
                    self.scrub(&cause.message)
                ));
                receipt.workspace_changed = true;
                return (None, Vec::new());
            }
        };
        receipt.workspace_after = after.tree.into();
        receipt.touched = names(changes.iter().map(|change| &change.path));
        receipt.workspace_changed |= changes.iter().any(|change| change.before.is_some());
        let is_new = |path: &&BString| !before.dirty_submodules.contains(path);
        receipt
            .dirty_submodules
            .extend(names(after.dirty_submodules.iter().filter(is_new)));

        let mut restored = before.rewritten_until(&after);

        restored.extend(before.switched_since(self.repo));
        restored.retain(|path| {
            changes
                .binary_search_by(|change| change.path.cmp(path))
                .is_err()
        });
        restored.sort();
        restored.dedup();
        if !restored.is_empty() && before.head_moved_until(&after) {
            // The branch was switched and switched back: the command saw other files for a while.
            receipt.workspace_changed = true;
            receipt.touched.extend(names(restored));
        } else if !restored.is_empty() && !receipt.expects_change() {
            receipt.limitations.push(format!(
                "written during the run, ending with the same bytes: {}",
                text::list(&names(restored))
            ));
        }
        (Some(after), changes)
    }

    fn tests(&self, report: TestReport, definition: &Definition, bundle: &mut Bundle) -> Tests {
        // A name must not tell one checkout from another.
        let root = format!(
            "{}/",
            self.repo.root().unwrap_or(Path::new("/nowhere")).display()
        );
        let portable = |name: &str| self.mask(&name.replace(&root, ""));
        let outcomes_digest = report.outcomes.map(|outcomes| {
            let mut outcomes: evidence::Outcomes = outcomes
                .into_iter()
                .map(|(name, outcome)| (portable(&name), outcome))
                .collect();
            outcomes.sort();
            bundle.add_json(evidence::TESTS, &outcomes)
        });
        let mut failing: Vec<String> = report
            .failing
            .iter()
            .filter(|name| !name.is_empty())
            .map(|name| portable(name))
            .collect();
        failing.sort();
        let TestReport {
            passed,
            failed,
            skipped,
            build_errors,
            cached,
            unfinished,
            ..
        } = report;
        Tests {
            runner: report.runners.join("+"),
            passed,
            failed,
            skipped,
            build_errors,
            cached,
            unfinished,
            filtered_by: filters::undeclared(&report.runners, definition, &self.launch.variables),
            outcomes_digest,
            failing,
            regressed: None,
        }
    }

    fn observe(
        &self,
        job: &Job,
        receipt: &mut Receipt,
        observer: &mut Observer,
        captured: &Captured,
        changes: &[Change],
    ) {
        let mut matched = captured.matched.iter();
        // The receipt's own wording of each expectation, in which a secret may be masked.
        let recorded = receipt
            .definition
            .iter()
            .flat_map(|definition| definition.expect.clone());
        for (expectation, expect) in job.definition.expectations().zip(recorded) {
            let (held, detail) = match expectation {
                Expectation::Exit | Expectation::Tests => continue,
                Expectation::Change(path) => observer.change(path, changes),
                Expectation::File(pattern) => observer.file(pattern),
                Expectation::Probe(script) => {
                    observer.probe(script, self.sink, &|text| self.scrub(text))
                }
                Expectation::Output(pattern) => match matched.next().copied() {
                    Some(true) => (Some(true), format!("the output matches {pattern}")),
                    held => (held, format!("the output does not match {pattern}")),
                },
            };
            receipt.observations.push(Observation {
                expect,
                held,
                detail: self.mask(&detail),
            });
        }
    }
}
