//! Helpers for the tests of push and fetch.

use crate::support::{Place, World};
use std::collections::BTreeSet;

pub fn ids(place: &Place) -> BTreeSet<String> {
    place.receipt_ids().into_iter().collect()
}

pub fn member(world: &World, name: &str) -> Place {
    let place = world.clone_as(name);
    place.receipt("init").ok();
    place
}
