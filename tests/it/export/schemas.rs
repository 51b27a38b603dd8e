//! The published schemas, held against real receipts and against the config parser.

use crate::support::{SOURCE, World};
use serde_json::Value;

#[test]
fn the_config_schema_has_every_gap_that_can_be_tolerated() {
    let project = World::new().project("first");
    let schema: Value =
        serde_json::from_str(&project.read(format!("{SOURCE}/docs/schemas/config.schema.json")))
            .unwrap();
    let listed = schema["$defs"]["check"]["properties"]["tolerate"]["items"]["enum"]
        .as_array()
        .unwrap();
    let refusal = project.receipt("accept --waive nothing").exits(2).stderr;
    for code in refusal
        .split_once("those are ")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap()
        .split(", ")
    {
        assert!(listed.contains(&code.into()), "{code}");
    }
}
