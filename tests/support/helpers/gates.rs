//! Helpers for the tests of the pre-push gate.

use crate::support::Place;

pub fn commit_unproven(place: &Place) {
    place
        .sh("echo more >> notes.txt; git add -A; git commit -qm More")
        .ok();
}

/// An unproven tip is refused; a proven one goes through and takes its receipt along.
#[track_caller]
pub fn assert_gate_works(place: &Place) {
    commit_unproven(place);
    place.sh("git push").fails().says("main is protected");
    place.receipt("run").ok().never_says("switched off");
    place.git("push");
    place.world.remote().verdict("check main", "PROVEN", &[]);
}
