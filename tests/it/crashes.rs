//! Killed at any moment, or out of disk: the next command works, and no receipt that was reported
//! is lost.

use crate::support::World;

#[test]
fn a_fresh_lock_on_a_ref_is_waited_out() {
    let place = World::new().published_project("first");
    place.write(".git/refs/receipts/store.lock", "");
    place.receipt("run").ok();
    assert!(!place.exists(".git/refs/receipts/store.lock"));
}
