use crate::support::World;
use crate::support::helpers::export::{break_it, hostile_project};
use pulldown_cmark::{Event, Options, Parser, Tag};

#[test]
fn markdown_has_commits_by_checks_and_keeps_text_as_text() {
    let project = hostile_project(&World::new());
    project.git("commit -q --allow-empty -m 'a | b \\| `c`'");
    break_it(&project);
    let report = project
        .receipt("export HEAD~3.. --format markdown")
        .ok()
        .says("## Receipts: ⚠️ PARTIAL");
    let report = report
        .says("**no-receipt**")
        .says("next: `git receipt run")
        .never_says("\u{1b}")
        .stdout;

    let (mut cells, mut spans) = (0, Vec::new());
    for event in Parser::new_ext(&report, Options::all()) {
        match event {
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{report}")
            }
            Event::Text(text) => assert!(!text.contains(['<', '@', '|', '`']), "{report}"),
            Event::Start(Tag::TableCell) => cells += 1,
            Event::Code(text) => spans.push(text.into_string()),
            _ => {}
        }
    }
    assert_eq!(cells, 8, "{report}");
    assert!(spans.contains(&"a | b \\| `c`".to_owned()), "{report}");
    assert!(
        spans
            .iter()
            .any(|span| span.contains("`a`` **b** [c](d) | @e \\u{1b}[31m")),
        "{report}"
    );
}

#[test]
fn a_report_goes_to_standard_output_or_a_file() {
    let project = World::new().project("first");
    let printed = project
        .receipt("export --format markdown")
        .ok()
        .says("UNPROVEN")
        .stdout;
    assert_eq!(
        project
            .receipt("export --format markdown --json")
            .ok()
            .json()["content"],
        printed
    );
    project
        .receipt("export --format markdown -o report.local")
        .ok()
        .says("Wrote report.local.");
    assert_eq!(project.read("report.local"), printed);
    project
        .receipt("export --format markdown -o tests")
        .refuses("could not write tests");
    project
        .receipt("export nowhere --format markdown")
        .refuses("neither a receipt nor a commit");
}

#[test]
fn a_failure_on_changing_files_is_not_attested_against_the_tree() {
    let project = World::new().project("first");
    project
        .receipt("run -- sh -c 'echo 41 > answer.txt; sh test.sh'")
        .exits(1);
    project
        .receipt(&format!(
            "export {} --format in-toto",
            project.receipt_ids()[0]
        ))
        .refuses("workspace-changed");
}

#[test]
fn a_folder_cannot_go_to_standard_output() {
    let project = World::new().project("first");
    project.receipt("run").ok();
    project.receipt("export -o -").refuses("standard output");
    assert!(!project.exists("-"));
}
