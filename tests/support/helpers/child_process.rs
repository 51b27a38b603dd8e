//! Helpers for the tests of the command as a child.

use crate::support::{Place, eventually, is_alive};

pub fn assert_family_is_gone(place: &Place) {
    let pid = place.read("pid.local");
    eventually("the grandchild is ended", || !is_alive(&pid));
}
