//! The HTML export, in a real browser.

use crate::support::helpers::export::hostile_project;
use crate::support::{SOURCE, TOOLS, World};
use serde_json::json;

#[test]
fn the_page_reads_well_in_a_browser_and_keeps_text_as_text() {
    let project = hostile_project(&World::new());
    project.receipt("verify --local").ok();
    project.write(
        "test.sh",
        "echo 'TAP version 13'; echo 1..1; echo 'not ok 1 - plain'; exit 1\n",
    );
    project.commit("Break");
    project.receipt("run").exits(1);
    project
        .receipt("export HEAD~2.. --format html -o ../page.html")
        .ok();

    let browser = project.with_env("NODE_PATH", TOOLS.join("node_modules"));
    let inspect = format!(
        r#"node {SOURCE}/tests/fixtures/export/inspect-page.js "$(command -v chromium)" ../page.html"#
    );
    let (views, host) = (
        browser.sh(&inspect).ok().json(),
        project.last_receipt()["environment"]["host"].clone(),
    );
    assert_eq!(views.as_array().unwrap().len(), 4);
    for view in views.as_array().unwrap() {
        assert_eq!(view["dark"], view["colorScheme"] == "dark", "{view}");
        assert!(view["contrast"].as_f64().unwrap() >= 4.5, "{view}");
        assert_eq!(
            (&view["overflows"], &view["injected"]),
            (&json!(false), &json!(0)),
            "{view}"
        );
        assert_eq!(
            (
                view["requests"].as_array().unwrap().len(),
                &view["complaints"]
            ),
            (1, &json!([])),
            "{view}"
        );

        assert_eq!(view["verdicts"], json!(["UNPROVEN", "PROVEN"]));
        let on_host = |result| format!("{} {result}", host.as_str().unwrap());
        assert_eq!(
            view["hosts"],
            json!(["failed", "match", "passed"].map(on_host))
        );
        let hostile = "<script>alert(1)</script> <img src=x> ]]> &amp; \"q\"";
        assert!(
            view["commits"][1].as_str().unwrap().contains(hostile),
            "{view}"
        );
        let opened = view["opened"][0].as_str().unwrap();
        assert!(
            opened.contains(&format!("claim{hostile}"))
                && opened.contains(&format!("ok 2 - {hostile}")),
            "{view}"
        );
        assert!(!opened.contains(['\u{1b}', '\u{202e}']), "{view}");

        let rungs = [
            "planned",
            "implemented",
            "validated",
            "committed",
            "pushed",
            "deployed",
            "accepted",
        ];
        assert_eq!(view["rungs"], json!(rungs));
        // Summed, because the runs may fall on both sides of midnight.
        let cells: Vec<u64> = view["ledger"]
            .as_array()
            .unwrap()
            .iter()
            .map(|cell| cell.as_str().unwrap().parse().unwrap_or(0))
            .collect();
        let column = |at: usize| cells.iter().skip(at).step_by(6).sum::<u64>();
        assert_eq!([0, 1, 2, 3, 4].map(column), [3, 3, 2, 2, 0], "{view}");
    }
}
