//! The transcripts in the README and the manual, typed in as a new user would.

use crate::ledger::backdate;
use crate::support::helpers::auditing::with_three_runs;
use crate::support::helpers::manual::{follow, page};
use crate::support::{SOURCE, World};
use regex::Regex;

#[test]
fn the_team_guide() {
    let world = World::new();
    world.published_project("maintainer");
    world.clone_as("newcomer");
    follow("docs/guides/teams.md", |who| {
        if who == "contributor" && !world.path(who).exists() {
            world.clone_as(who)
        } else {
            world.person(who)
        }
    });
}

#[test]
fn the_threat_model() {
    let place = World::new().published_project("maintainer");
    follow("docs/reference/threat-model.md", |_| place.clone());
}

#[test]
fn the_pages_on_status_and_lessons() {
    let place = World::new().published_project("maintainer");
    let task = r#"{"id": "app-12", "title": "Retry on time-outs", "acceptance_criteria": "A dropped connection is tried three times"}"#;
    place.write(".beads/issues.jsonl", task);
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "[check.live]\nrun = 'true'\nrung = 'deployed'\n",
    );
    place
        .sh("git add -A; git commit -qm Plan; git receipt run; git push -q; git switch -qc retry")
        .ok();
    place.sh("mkdir src; touch src/net.rs tests/net.rs; git add -A; git commit -qm Retry -m 'Task: app-12'").ok();
    place.sh("git receipt run; git push -q origin retry").ok();
    follow("docs/guides/status.md", |_| place.clone());
    follow("docs/guides/lessons.md", |_| place.clone());
}

#[test]
fn the_page_on_audit() {
    let place = World::new().project("maintainer");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "[check.nightly]\nrun = '. ./job.local'\n",
    );
    for job in [
        "sh test.sh",
        "sh test.sh && touch report",
        "exit 0",
        "kill -9 $PPID",
    ] {
        place.write("job.local", job);
        place.receipt("run nightly --trigger scheduled");
    }
    backdate(&place, |run| {
        format!(
            "2026-03-{}:00:00Z",
            ["02T03", "02T15", "04T03", "04T15"][run]
        )
    });
    let damaged = with_three_runs(place.world.project("damaged"));
    damaged.overwrite_note(&damaged.head_tree(), "true");
    follow("docs/guides/audit.md", |who| {
        if who == "damaged" {
            damaged.clone()
        } else {
            place.clone()
        }
    });
}

#[test]
fn the_page_on_sessions() {
    let place = World::new().project("maintainer");
    place.write("src/a.rs", "fn main() {}");
    follow("docs/guides/sessions.md", |_| place.clone());
}

fn pages() -> Vec<String> {
    let docs = glob::glob(&format!("{SOURCE}/docs/**/*.md")).unwrap();
    docs.map(|path| {
        path.unwrap()
            .strip_prefix(SOURCE)
            .unwrap()
            .display()
            .to_string()
    })
    .chain(["README.md", "packaging/README.md"].map(str::to_owned))
    .collect()
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = page("README.md");
    for name in pages().iter().filter(|name| *name != "README.md") {
        assert!(readme.contains(&format!("]({name})")), "{name}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)#?([^):]*)\)").unwrap();
    for name in pages() {
        for found in link.captures_iter(&page(&name)) {
            let from = std::path::Path::new(SOURCE).join(&name);
            let target = if found[1].is_empty() {
                from
            } else {
                from.with_file_name(&found[1])
            };
            assert!(target.exists(), "{name}: {}", &found[0]);
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', ',', '.', ':'], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == found[2])
            };
            assert!(
                found[2].is_empty() || has_heading(),
                "{name}: {}",
                &found[0]
            );
        }
    }
}

#[test]
fn every_reason_code_is_listed_with_what_to_do() {
    let (source, manual) = (
        page("src/model/verdict/reason.rs"),
        page("docs/reference/reasons.md"),
    );
    let codes: Vec<_> = Regex::new(r#"(?m)^ +[A-Z]\w+ "([a-z-]+)",$"#)
        .unwrap()
        .captures_iter(&source)
        .collect();
    assert!(codes.len() > 40);
    for code in codes {
        assert!(
            manual.contains(&format!("\n| `{}` |", &code[1])),
            "docs/reference/reasons.md lacks {}",
            &code[1]
        );
    }
}
