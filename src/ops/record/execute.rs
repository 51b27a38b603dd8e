//! Runs a job's command where it is told to, and writes down what came of it.

use super::capture_output::{Capture, Captured, last_lines};
use super::check_expectations::{Evaluation, Observer};
use super::mask_receipt::{mask_receipt, without_absolute_paths};
use super::masker::Masker;
use super::{environment, narrowed, stale_or_partial, test_results, touched};
use crate::ecosystem::output::{Meaning, OnFailure, TestReport};
use crate::ecosystem::reports::ReportFiles;
use crate::ecosystem::single_tests::ChosenTests;
use crate::ecosystem::{
    CheckRun, FinishedRun, caches, dependencies, isolation, narrowed_runs, report_hints,
    single_tests,
};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Digest, Expectation, Job, Observation, Receipt, Tests, output_pattern,
};
use crate::model::text;
use crate::model::verdict::quarantine;
use crate::ops::context::Context;
use crate::storage::evidence::{self, Bundle, Outcomes};
use crate::sys::clock;
use crate::sys::git::{Change, Repo, is_repository_variable};
use crate::sys::process::{
    ChildStatus, Finished, Launch, Silent, Sink, StopCause, Variables, supervise_until_stop,
};
use crate::trust::signing::is_withheld_variable;
use crate::worktree::Fingerprint;
use std::cell::OnceCell;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How many of a log's last lines are searched for the name of a missing tool.
const MISSING_TOOL_LINES: usize = 30;

/// Runs a job in one place: the user's workspace, or a fresh checkout.
pub struct Executor<'a> {
    pub repo: &'a Repo,
    pub launch: Launch,
    masker: Masker,
    /// For files that must stay out of the tree.
    pub scratch: PathBuf,
    /// For a fresh checkout: the workspace that it must not reach.
    pub original: Option<PathBuf>,
    /// Its runner is not left to wait for what failed tests have left open.
    pub is_experiment: bool,
    pub sink: &'a dyn Sink,
}

/// A finished run that is not signed yet.
pub struct Execution {
    pub receipt: Receipt,
    pub bundle: Bundle,
    /// None if the files could not be read afterwards.
    pub after: Option<Fingerprint>,
    pub changes: Vec<Change>,
    /// How to get a test report, if none was recognised.
    pub report_hints: Vec<&'static str>,
    /// It ran in a warm checkout, among files that an earlier run had left.
    pub had_old_products: bool,
}

impl<'a> Executor<'a> {
    /// `repo` is the one of `context`, or a fresh checkout of it.
    pub fn new(
        context: &'a Context,
        repo: &'a Repo,
        job: &Job,
        mut variables: Variables,
    ) -> Result<Self> {
        let root = repo.root()?;
        let directory: PathBuf = root.join(&job.definition.directory).components().collect();

        for entry in &job.definition.env {
            if let Some((name, value)) = entry.split_once('=') {
                variables.insert(name.into(), value.into());
            }
        }
        // Made before any variable is removed, so that it masks the values of those too.
        let masker = Masker::of_job(context, repo, job, &variables);
        variables.retain(|name, _| !is_repository_variable(name) && !is_withheld_variable(name));
        variables.insert("PWD".into(), directory.clone().into());
        let commit = repo.tip("HEAD").map(|commit| commit.to_string());
        variables.insert("RECEIPT_COMMIT".into(), commit.unwrap_or_default().into());

        let launch = Launch {
            streams: context.sink.streams(),
            inherit_stdin: job.inherit_stdin,
            timeout: job.timeout_ms.map(Duration::from_millis),
            ..Launch::new(directory, variables, &context.cancellation)
        };
        Ok(Self {
            repo,
            launch,
            masker,
            scratch: temporary_folder_outside(root),
            original: None,
            is_experiment: false,
            sink: context.sink,
        })
    }

    pub fn mask(&self, text: &str) -> String {
        self.masker.name(text)
    }

    /// For words that a tool printed: no secret, and no absolute path.
    fn scrub(&self, text: &str) -> String {
        without_absolute_paths(self.mask(text), self.repo.root().ok())
    }

    /// For the output of a probe or of `requires`, of which a receipt quotes the last line.
    pub(super) fn scrub_probe(&self, output: &str) -> String {
        let masked = self.masker.after_run().probe_output(output);
        without_absolute_paths(masked, self.repo.root().ok())
    }

    pub fn capture(&self, job: &Job) -> Capture<'_> {
        let mut patterns = Vec::new();
        for expectation in job.definition.expectations() {
            if let Expectation::Output(pattern) = expectation
                && let Ok(pattern) = output_pattern(pattern)
            {
                patterns.push(pattern);
            }
        }
        Capture::new(self.sink, self.masker.redactor(), patterns)
    }

    /// Runs the command and fills in `receipt`. `before` is the workspace as the command finds it.
    pub fn execute(
        &self,
        job: &Job,
        run: &CheckRun,
        mut receipt: Receipt,
        before: &Fingerprint,
        mut capture: Capture,
    ) -> Result<Execution> {
        let definition = &job.definition;
        let started_at = *receipt.started_at.get_or_insert_with(clock::now);
        if let Some(unmet) = self.run_requires(definition, &mut |stream, chunk| {
            capture.log_only(stream, chunk)
        }) {
            receipt.precondition_failed = Some(unmet.last_line);
            receipt.workspace_after = receipt.workspace_before;
            return Ok(self.without_command(receipt, unmet.finished, capture));
        }

        let scrub = |text: &str| self.scrub(text);
        let mut launch = self.launch.clone();
        receipt.environment.tools = environment::tool_versions(&job.tools, &launch, &scrub);

        let filtering_state = narrowed_runs::by_state(run, &launch);
        if !receipt.clean {
            caches::avoid_doubtful(run, &mut launch);
        }
        let report_files = self.prepare_runner(run, &mut launch)?;
        let narrowed = narrowed::command(job, run, &mut launch, report_files.folder());
        if narrowed.is_some() {
            receipt.only_chosen_tests = true;
            receipt
                .limitations
                .push("the command was given a filter for the tests in question".to_owned());
        }
        let mut observer = Observer::before_run(definition, &launch, |path| {
            self.is_folder(before.tree, path)
        });

        let started = Instant::now();
        let finished = run_command(
            narrowed.as_ref().unwrap_or(&definition.command),
            &launch,
            &mut capture,
        );
        receipt.duration_ms = started.elapsed().as_millis() as u64;
        let mut captured = capture.finish(run.on_failure());
        if !receipt.clean {
            caches::accept_builds(run, &launch);
        }

        let (after, changes) = self.compare_workspace(&mut receipt, before);

        let mut bundle = Bundle::default();
        let console_report = captured.console.tests.take();
        let (mut report, problem) = match finished.stopped_by {
            Some(_) => (console_report, None),
            None => report_files.collect(console_report),
        };
        if finished.succeeded()
            && let Some(report) = &mut report
        {
            captured.console.add_other_failures(report);
        }
        let retries = report.as_ref().and_then(test_results::retry_limitation);
        receipt.limitations.extend(retries.as_deref().map(scrub));
        receipt.report_error = problem.map(|problem| self.scrub(&problem));
        receipt.tests = report.map(|report| self.tests(report, &job.quarantine, &mut bundle));
        let finished_run = FinishedRun {
            check: run,
            original: self.original.as_deref(),
            launch: &launch,
            report_folder: report_files.folder(),
            started: started_at,
            ending: finished.ending(),
            log: &captured.log,
            is_log_whole: captured.cut == 0,
            log_text: OnceCell::new(),
        };
        stale_or_partial::record(
            &mut receipt,
            &finished_run,
            &captured.console,
            filtering_state,
            &scrub,
        );
        let report_hints = match receipt.tests {
            Some(_) => Vec::new(),
            None => report_hints::find(run, &captured.console),
        };

        let is_excused = |tests: &Tests| quarantine::excuses(&job.quarantine, tests);
        if finished.succeeded() || receipt.tests.as_ref().is_some_and(is_excused) {
            self.observe(job, &mut receipt, &mut observer, &captured, &changes);
        }
        receipt.artifacts = observer.artifacts;
        let last_tree = after.as_ref().unwrap_or(before).tree;
        receipt.environment.lock_files = environment::ignored_lock_files(self.repo, last_tree, job);
        self.record_ending(&mut receipt, finished, captured, &mut bundle);
        Ok(Execution {
            receipt,
            bundle,
            after,
            changes,
            report_hints,
            had_old_products: false,
        })
    }

    /// Changes `launch` so that the runner writes its reports, and in an experiment does not hang after a failure.
    fn prepare_runner(&self, run: &CheckRun, launch: &mut Launch) -> Result<ReportFiles> {
        let report_files = ReportFiles::prepare(run, launch, &self.scratch)?;
        if self.is_experiment {
            isolation::end_after_failures(run, launch, report_files.folder());
        }
        Ok(report_files)
    }

    /// Runs the tests `names` of the run that gave `whole` by themselves, unseen, and gives their report. Nothing if
    /// that cannot be done, or takes longer than `limit`.
    pub(super) fn run_single_tests(
        &self,
        run: &CheckRun,
        whole: &Tests,
        names: &[String],
        limit: Duration,
    ) -> Option<(Tests, Option<Outcomes>)> {
        let mut launch = Launch {
            timeout: Some(limit),
            ..self.launch.clone()
        };
        let report_files = self
            .prepare_runner(run, &mut launch)
            .or_log("repeat some tests")?;
        let chosen = ChosenTests {
            run,
            report: whole,
            names,
            kept_between_repeats: Some(&self.scratch),
            folder: report_files.folder(),
        };
        let command = single_tests::command(&chosen, &mut launch)?;
        self.sink
            .progress(&format!("repeating {}", text::count(names.len(), "test")));

        let mut capture = Capture::new(&Silent, self.masker.redactor(), Vec::new());
        let finished = run_command(&command, &launch, &mut capture);
        let console = capture.finish(run.on_failure()).console;
        // A cached result would only say again what the last run said.
        let is_cached = console
            .signs
            .iter()
            .any(|it| matches!(it, Meaning::Cached(_)));
        if finished.stopped_by.is_some() || is_cached {
            return None;
        }
        let report = report_files
            .collect(console.tests)
            .0
            .filter(|it| !it.cached)?;
        let mut bundle = Bundle::default();
        Some((self.tests(report, &[], &mut bundle), bundle.outcomes()))
    }

    /// The end of a run whose `setup` or `requires` failed in the way that `finished` says.
    pub fn without_command(
        &self,
        mut receipt: Receipt,
        finished: Finished,
        capture: Capture,
    ) -> Execution {
        let mut bundle = Bundle::default();
        self.record_ending(
            &mut receipt,
            finished,
            capture.finish(OnFailure::Stops),
            &mut bundle,
        );
        Execution {
            receipt,
            bundle,
            after: None,
            changes: Vec::new(),
            report_hints: Vec::new(),
            had_old_products: false,
        }
    }

    /// Records how a process ended and what it printed.
    fn record_ending(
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
                    let lines = last_lines(&captured.log, MISSING_TOOL_LINES);
                    not_found = dependencies::missing_tool(&lines);
                }
            }
            ChildStatus::Signalled(signal) => receipt.signal = Some(signal),
            ChildStatus::FailedToStart(why) => not_found = Some(why),
            ChildStatus::NotTried => {}
        }
        receipt.not_found = not_found.map(|why| self.scrub(&why));
        receipt.timed_out = finished.stopped_by == Some(StopCause::Timeout);
        receipt.interrupted = finished.stopped_by == Some(StopCause::Cancellation);

        mask_receipt(receipt, &self.masker.after_run());

        receipt.finished_at = Some(clock::now());
        receipt.output_cut = captured.cut;
        keep_log(receipt, bundle, captured.log);
    }

    /// Whether `path` is a folder of `tree`. The empty path is its root.
    fn is_folder(&self, tree: ObjectId, path: &str) -> bool {
        if path.is_empty() {
            return true;
        }
        let item = self.repo.item_at(tree, path).or_log("look up a folder");
        item.flatten().is_some_and(|item| item.as_tree().is_some())
    }

    /// The files as the run left them, if they can be read, and how they differ from `before`.
    fn compare_workspace(
        &self,
        receipt: &mut Receipt,
        before: &Fingerprint,
    ) -> (Option<Fingerprint>, Vec<Change>) {
        match touched::record_changes(self.repo, receipt, before) {
            Ok((after, changes)) => (Some(after), changes),
            // The run happened, so it is recorded, as one that nothing can be concluded from.
            Err(cause) => {
                let why = self.scrub(&cause.message);
                receipt
                    .limitations
                    .push(format!("the files could not be read after the run: {why}"));
                receipt.workspace_changed = true;
                (None, Vec::new())
            }
        }
    }

    fn tests(&self, report: TestReport, quarantine: &[String], bundle: &mut Bundle) -> Tests {
        // A test's name must be the same in every checkout, so the root is taken out of it.
        let root = self.repo.root().unwrap_or(Path::new("/nowhere"));
        let prefix = format!("{}/", root.display());
        let masker = self.masker.after_run();
        let portable = |name: &str| masker.name(&name.replace(&prefix, ""));

        test_results::summarise(report, portable, quarantine, bundle)
    }

    /// Records whether each expectation held.
    fn observe(
        &self,
        job: &Job,
        receipt: &mut Receipt,
        observer: &mut Observer,
        captured: &Captured,
        changes: &[Change],
    ) {
        let mut matched = captured.matched.iter().copied();
        // The receipt's own wording of each expectation, in which a secret may be masked.
        let recorded = receipt
            .definition
            .iter()
            .flat_map(|definition| definition.expect.clone());
        for (expectation, expect) in job.definition.expectations().zip(recorded) {
            let evaluation = match expectation {
                Expectation::Exit | Expectation::Tests => continue,
                Expectation::Change(path) => observer.change(path, changes),
                Expectation::File(pattern) => observer.file(pattern),
                Expectation::Probe(script) => {
                    observer.probe(script, self.sink, &|text| self.scrub_probe(text))
                }
                Expectation::Output(pattern) => Evaluation::of_output(pattern, matched.next()),
            };
            receipt.observations.push(Observation {
                expect,
                held: evaluation.held,
                detail: self.mask(&evaluation.detail),
            });
        }
    }
}

/// A runner that is told to stop may report the test that it was in as failed, as bats does. So
/// what it prints from then on, like the report files that it then writes, is not read as results.
fn run_command(command: &[String], launch: &Launch, capture: &mut Capture) -> Finished {
    let is_stopping = AtomicBool::new(false);
    supervise_until_stop(command, launch, &is_stopping, &mut |stream, chunk| {
        if is_stopping.load(Ordering::SeqCst) {
            capture.log_only(stream, chunk)
        } else {
            capture.command(stream, chunk)
        }
    })
}

pub(super) fn keep_log(receipt: &mut Receipt, bundle: &mut Bundle, log: Vec<u8>) {
    receipt.output_digest = Some(Digest::of(&log));
    receipt.output_bytes = log.len() as u64;
    bundle.parts.insert(evidence::LOG.to_owned(), log);
}

/// The system's temporary folder, or `/tmp` if that lies in the workspace.
fn temporary_folder_outside(root: &Path) -> PathBuf {
    match env::temp_dir()
        .canonicalize()
        .or_log("find the temporary folder")
    {
        Some(folder) if !folder.starts_with(root) => folder,
        _ => "/tmp".into(),
    }
}
