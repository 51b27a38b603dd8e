//! Finds suites that need no manifest: Bats files, and `t/*.t` for prove.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, listing};
use std::collections::BTreeSet;

/// Where projects keep a copy of Bats, most often as a submodule.
const OWN_BATS: &[&str] = &["*/bats*/bin/bats", "*/*/bats*/bin/bats"];

pub fn tests(project: &Project) -> Vec<Detected> {
    [bats(project), prove(project)]
        .into_iter()
        .flatten()
        .collect()
}

fn bats(project: &Project) -> Option<Detected> {
    let is_own_test = |path: &&str| {
        let folder = folders::parent(path);
        let is_library = |name: &str| name.starts_with("bats-") || name == "test_helper";
        path.ends_with(".bats")
            && !folder.split('/').any(is_library)
            && !folders::starts_with_samples(folder)
    };
    let files: Vec<&str> = project.own_files().filter(is_own_test).collect();
    let first = files.first()?;

    let own_copy = own_bats(project);
    Some(Detected {
        kind: "Bats",
        run: format!(
            "{} --tap {}",
            shell_words::quote(own_copy.as_deref().unwrap_or("bats")),
            bats_arguments(project, &files)
        ),
        reports_tests: true,
        why: vec![format!("{first} is a Bats file")],
        programs: Vec::from_iter(own_copy.is_none().then_some("bats")),
        ..Detected::default()
    })
}

/// `--recursive` also finds folders that are added later, but would run a library's own tests.
fn bats_arguments(project: &Project, files: &[&str]) -> String {
    let parents: BTreeSet<&str> = files.iter().map(|path| folders::parent(path)).collect();
    let tops: BTreeSet<&str> = parents
        .iter()
        .filter_map(|it| it.split('/').next())
        .collect();
    let count_in = |top: &&str| listing::matching(&project.on_disk(top), "**/*.bats").len();
    if !tops.contains("") && tops.iter().map(count_in).sum::<usize>() == files.len() {
        return format!("--recursive {}", shell_words::join(tops));
    }
    shell_words::join(
        parents
            .iter()
            .map(|it| if it.is_empty() { "." } else { it }),
    )
}

fn own_bats(project: &Project) -> Option<String> {
    let root = project.on_disk("");
    let copies = OWN_BATS.iter().flat_map(|it| listing::matching(&root, it));
    copies
        .filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_str()?.to_owned()))
        .find(|path| project.ships(path))
}

fn prove(project: &Project) -> Option<Detected> {
    let first = project.own_files().find(|path| {
        path.ends_with(".t") && ["t/", "test/"].iter().any(|it| path.starts_with(it))
    })?;
    let (folder, _) = first.split_once('/')?;
    // Cram's files have the same extension, and are no programs.
    if folder != "t" && !project.read(first)?.starts_with("#!") {
        return None;
    }
    Some(Detected {
        kind: "prove",
        // Without -v no test is named.
        run: format!("prove -lrv {folder}"),
        tools: vec!["prove --version"],
        reports_tests: true,
        why: vec![format!("{first} is a TAP test")],
        programs: vec!["prove"],
        ..Detected::default()
    })
}
