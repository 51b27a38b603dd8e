//! Where progress, warnings and the output of commands go.

use super::launch::Streams;

/// How lower layers reach the user, since only the terminal layer prints.
pub trait Sink: Sync {
    /// A chunk of a child's output: stream 0, or 1 for a separate standard error.
    fn output(&self, _stream: usize, _chunk: &[u8]) {}

    /// What is being done now.
    fn progress(&self, _text: &str) {}

    fn warn(&self, _text: &str) {}

    fn streams(&self) -> Streams {
        Streams::Merged
    }

    /// Whether the output goes to someone other than the owner of its secrets.
    fn wants_masked(&self) -> bool {
        false
    }

    /// A sink for each of several jobs that run at the same time. Without any, the jobs share this
    /// one.
    fn side_by_side(&self, _names: &[&str]) -> Vec<Box<dyn Sink>> {
        Vec::new()
    }

    /// The sink of one of several checks that run at the same time.
    fn job(&self, _name: &str) -> Box<dyn Sink + '_> {
        Box::new(Silent)
    }

    /// For a sink that `job` gave.
    fn end_job(&self, _has_passed: bool) {}
}

/// Drops everything.
pub struct Silent;

impl Sink for Silent {}
