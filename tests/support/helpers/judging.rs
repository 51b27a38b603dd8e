//! Helpers for the tests of verdicts.

use crate::support::{Place, World};

pub const FAILED: &[&str] = &["tests-failed", "exit-nonzero"];

/// A project with a test that fails while `broken.local` exists, on the same tree.
pub fn flaky_project(world: &World) -> Place {
    let place = world.project("first");
    place.write(
        "tests/moody.sh",
        "test ! -e broken.local && test ! -e ~/broken\n",
    );
    place.commit("Moody");
    place
}
