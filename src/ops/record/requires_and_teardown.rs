//! The commands around a check's own: `requires` before it, and `teardown` after everything.

use super::capture_output::last_lines;
use super::execute::{Execution, Executor, keep_log};
use crate::ecosystem::output::OnFailure;
use crate::model::receipt::{Definition, Job, command_line};
use crate::model::text;
use crate::storage::evidence;
use crate::sys::process::{Cancellation, Finished, Launch, supervise};
use std::time::Duration;

/// A teardown that hangs must not cost the receipt. The check's own limit may be too short for it.
const TEARDOWN_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// How much of the end of its output is searched for the last line of `requires`.
const KEPT_BYTES: usize = 64 << 10;

pub(super) struct UnmetPrecondition {
    pub finished: Finished,
    pub last_line: String,
}

impl Executor<'_> {
    /// For `setup` and `requires`. What they start is left running if a teardown is there to end it.
    pub(super) fn launch_for_preparing(&self, definition: &Definition) -> Launch {
        Launch {
            inherit_stdin: false,
            end_stragglers: self.launch.end_stragglers && definition.teardown.is_empty(),
            ..self.launch.clone()
        }
    }

    /// `log` gets its output.
    pub(super) fn run_requires(
        &self,
        definition: &Definition,
        log: &mut dyn FnMut(usize, &[u8]),
    ) -> Option<UnmetPrecondition> {
        if definition.requires.is_empty() {
            return None;
        }
        self.sink.progress(&format!(
            "requires: {}",
            self.mask(&command_line(&definition.requires))
        ));
        let mut output = Vec::new();
        let finished = supervise(
            &definition.requires,
            &self.launch_for_preparing(definition),
            &mut |stream, chunk| {
                log(stream, chunk);
                output.extend(chunk);
                output.drain(..output.len().saturating_sub(KEPT_BYTES));
            },
        );
        if finished.succeeded() {
            return None;
        }
        let output = self.scrub_probe(&text::decode_output(&output));
        let last_line = last_lines(output.as_bytes(), 1).pop().unwrap_or_default();
        Some(UnmetPrecondition {
            finished,
            last_line,
        })
    }

    /// Its output ends the log. It says nothing about the code, so its failure is only a limitation.
    pub(super) fn run_teardown(&self, job: &Job, execution: Option<&mut Execution>) {
        let teardown = &job.definition.teardown;
        if teardown.is_empty() {
            return;
        }
        self.sink
            .progress(&format!("teardown: {}", self.mask(&command_line(teardown))));
        // It runs after a Ctrl-C too, and only another one ends it.
        let cancellation = Cancellation::new();
        cancellation.catch_signals();
        let launch = Launch {
            inherit_stdin: false,
            timeout: Some(TEARDOWN_TIMEOUT),
            cancellation,
            ..self.launch.clone()
        };
        let mut capture = self.capture(job);
        let finished = supervise(teardown, &launch, &mut |stream, chunk| {
            capture.log_only(stream, chunk)
        });
        let captured = capture.finish(OnFailure::Stops);

        let Some(Execution {
            receipt, bundle, ..
        }) = execution
        else {
            return;
        };
        if !finished.succeeded() {
            receipt.limitations.push(format!(
                "the teardown did not succeed ({})",
                finished.ending()
            ));
        }
        let mut log = bundle.parts.remove(evidence::LOG).unwrap_or_default();
        log.extend(captured.log);
        receipt.output_cut += captured.cut;
        keep_log(receipt, bundle, log);
    }
}
