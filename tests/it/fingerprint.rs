//! The fingerprint equals stock git's, in every kind of repository, and nothing hides an edit from
//! it.

use crate::support::helpers::fingerprint::{assert_equals_git, ours, project_with, stock_git};
use crate::support::{Place, World};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// One random edit, as a shell command.
fn random_edit(random: &mut fastrand::Rng) -> String {
    let mut path = || {
        let name = random
            .choice([
                "a",
                "b.txt",
                "b",
                "b-c",
                "x.local",
                "c.bin",
                "sp ace",
                "keep.local",
            ])
            .unwrap();
        format!(
            "'{}{name}'",
            random.choice(["", "", "a/", "b/", "a/b/", "out/"]).unwrap()
        )
    };
    let (file, other) = (path(), path());
    let content = random
        .choice([
            "one\\n",
            "two\\n",
            "",
            "one\\r\\n",
            "two\\r\\nmixed\\n",
            "\\0\\r\\n",
            "$Id: x $\\n",
        ])
        .unwrap();
    let clear = format!("rm -rf {file}; mkdir -p \"$(dirname {file})\"");
    match random.u8(..17) {
        0..4 => format!(
            "[ -L {file} ] && rm {file}; mkdir -p \"$(dirname {file})\"; printf '{content}' > {file}"
        ),
        4 => format!("{clear}; printf '{content}' > {file}"),
        5 => format!("rm -rf {file}"),
        6 => format!(
            "[ -L {file} ] || chmod {} {file}",
            random.choice(["+x", "+x", "u-x,u+X"]).unwrap()
        ),
        7 => format!("{clear}; ln -s nowhere/{other} {file}"),
        8 => format!("{clear}; mkdir {file}; printf '{content}' > {file}/a"),
        9 => format!("mv {file} {other}"),
        10 => format!(
            "git add {} {file}",
            random.choice(["-f", "-N", "-A"]).unwrap()
        ),
        11 => format!("git rm -rq --cached {file}"),
        12 => format!(
            "git update-index {} {file}",
            random
                .choice(["--assume-unchanged", "--skip-worktree"])
                .unwrap()
        ),
        13 => format!(
            "[ ! -L {file} ] && cp -p {file} ~/old && tr otw two < ~/old > {file} && touch -r ~/old {file}"
        ),
        14 => format!(
            "printf '{}\\n' >> {}.gitignore",
            random
                .choice(["out/", "!keep.local", "/b", "*.bin", "a/**/b"])
                .unwrap(),
            random.choice(["", "a/"]).unwrap()
        ),
        15 => "git status".to_owned(),
        _ => "git add -A; git commit -qm Edit".to_owned(),
    }
}

fn random_edits_agree_with_git(seed: u64, init: &str, prepare: &str) {
    let place = project_with(init);
    place.sh(prepare).ok();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut trees = std::collections::HashSet::new();
    for step in 0..std::env::var("FUZZ_ROUNDS").map_or(25, |rounds| rounds.parse().unwrap()) {
        let edits: Vec<String> = (0..4).map(|_| random_edit(&mut random)).collect();
        place.sh(&edits.join("\n"));
        let fingerprint = ours(&place);
        assert_eq!(
            fingerprint,
            stock_git(&place),
            "seed {seed}, step {step}: {edits:#?}\n{}",
            place.git("status --short --ignored")
        );
        trees.insert(fingerprint);
    }
    assert!(
        trees.len() > 10,
        "the edits changed too little to show anything"
    );
}

#[test]
fn random_edits_in_a_plain_repository() {
    random_edits_agree_with_git(1, "init -q", "true");
}

#[test]
fn random_edits_under_settings_that_make_git_lax() {
    let lax = "git config core.trustCtime false; git config core.checkStat minimal; git config core.ignoreStat true";
    random_edits_agree_with_git(
        2,
        "init -q",
        &format!(
            "{lax}; git config core.untrackedCache true; git config status.showUntrackedFiles no"
        ),
    );
}

#[test]
fn random_edits_with_sha256_and_a_split_version_4_index() {
    random_edits_agree_with_git(
        3,
        "init -q --object-format=sha256",
        "git config core.splitIndex true; git update-index --index-version 4",
    );
}

#[test]
fn random_edits_where_git_converts_content() {
    let attributes = "printf '*.bin -text\\nb.txt ident\\nb-c filter=upper\\n' > .gitattributes";
    random_edits_agree_with_git(
        4,
        "init -q",
        &format!(
            "git config core.autocrlf true; git config filter.upper.clean 'tr e E'; {attributes}"
        ),
    );
}

#[test]
fn random_edits_where_the_file_system_is_not_believed() {
    random_edits_agree_with_git(
        5,
        "init -q",
        "git config core.fileMode false; git config core.symlinks false; git config core.ignoreCase true",
    );
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS takes only names in UTF-8")]
fn odd_names_modes_and_links() {
    let place = project_with("init -q");
    for name in [
        &b"with space"[..],
        b"line\nbreak",
        b"-dash",
        b"caf\xe9",
        b"\"quoted\"",
        b"back\\slash",
    ] {
        place.write(OsStr::from_bytes(name), "x");
    }
    place.sh("chmod +x test.sh; ln -s nowhere dangling; ln -s loop loop; ln -s tests linked-folder; mkfifo pipe; mkdir empty").ok();
    assert_equals_git(&place);
    place.verdict("run", "PROVEN", &[]);
    let untracked = place.last_receipt()["untracked"].clone();
    assert!(
        untracked
            .as_array()
            .unwrap()
            .contains(&r#""caf\351""#.into()),
        "{untracked}"
    );
    place.verdict("verify --local", "PROVEN", &[]);
    place.sh("rm pipe").ok();
    place.commit("Odd");
    place.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn a_folder_replaced_by_a_link_to_its_copy_is_seen() {
    let place = project_with("init -q");
    place.sh("mv tests ~/tests && ln -s ~/tests tests").ok();
    assert_equals_git(&place);
    assert_ne!(ours(&place), place.head_tree());
}

#[test]
fn a_hidden_edit_keeps_the_receipt_from_covering_head() {
    let same_size_and_date =
        "cp -p answer.txt ~/old; printf '42 ' > answer.txt; touch -r ~/old answer.txt";
    for hide in [
        "git update-index --assume-unchanged answer.txt",
        "git update-index --skip-worktree answer.txt",
        "git config core.trustCtime false",
    ] {
        let place = World::new().project("first");
        place
            .sh(&format!(
                "touch -d 2020-01-01 answer.txt; git status; {hide}; {same_size_and_date}"
            ))
            .ok();
        assert_eq!(
            place.git("status --porcelain"),
            "",
            "git itself is fooled by: {hide}"
        );
        place.verdict("run", "PROVEN", &[]);
        place.verdict("check HEAD", "UNPROVEN", &["no-receipt"]);
    }
}

#[test]
fn the_cache_of_hashes_cannot_hide_an_edit_even_when_damaged() {
    let place = project_with("init -q");
    place
        .sh("echo one > new; touch -d 2020-01-01 new; sleep 0.1")
        .ok();
    assert_equals_git(&place);
    assert!(place.exists(".git/receipts/cache/hashes"));
    place
        .sh("printf x | dd of=.git/receipts/cache/hashes bs=1 seek=35 conv=notrunc")
        .ok();
    assert_equals_git(&place);
    place.sh("echo two > new; touch -d 2020-01-01 new").ok();
    assert_equals_git(&place);
}

#[test]
fn submodules_and_nested_repositories() {
    let world = World::new();
    let (place, library) = (world.project("first"), world.project("library"));
    place.git(&format!("submodule add -q {} lib", library.dir.display()));
    place.commit("Add a submodule");
    place.sh("git init -q nested && git -C nested commit -q --allow-empty -m Start && git -C lib commit -q --allow-empty -m Move").ok();
    assert_equals_git(&place);
    place.verdict("run", "PROVEN", &[]);

    place.write("lib/answer.txt", "edited");
    place.git("config submodule.lib.ignore all");
    place.verdict("check", "PARTIAL", &["dirty-submodule"]);
    let dirty = place.verdict("run --reuse", "PARTIAL", &["dirty-submodule"]);
    assert!(
        dirty["reasons"][0]["detail"]
            .as_str()
            .unwrap()
            .ends_with("lib")
    );

    place.git("submodule deinit -f lib");
    assert_equals_git(&place);
    place.verdict("run", "PARTIAL", &["files-absent"]);
}

#[test]
fn sparse_checkouts_count_what_they_leave_out_as_in_the_index() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let place = World::new().project("first");
        place.write("docs/deep/page.md", "text");
        place.commit("Docs");
        place.git(&format!("sparse-checkout set {index} tests"));
        assert_eq!(
            (ours(&place), place.exists("docs")),
            (place.head_tree(), false)
        );
        place.verdict("run", "PARTIAL", &["files-absent"]);

        place.write("docs/deep/page.md", "put back, and edited");
        let edited = ours(&place);
        place.git("add --sparse docs && git commit -qm Edit");
        assert_eq!(edited, place.head_tree());
    }
}

#[track_caller]
fn assert_main_job_works(place: &Place) {
    place.write("tests/new.sh", "true\n");
    assert_equals_git(place);
    place.verdict("run", "PROVEN", &[]);
    place.verdict("verify --local", "PROVEN", &[]);
    place.commit("More");
    place.verdict("check HEAD", "PROVEN", &[]);
    place.git("fsck");
}

#[test]
fn sha256_and_reftable_repositories_work() {
    let mut kinds = vec!["--object-format=sha256"];
    let world = World::new();
    // Git has had reftable since 2.45; an older one can have no such repository.
    kinds.extend(
        world
            .person("probe")
            .sh("git init -h")
            .stdout
            .contains("ref-format")
            .then_some("--ref-format=reftable"),
    );
    for (number, kind) in kinds.into_iter().enumerate() {
        let (place, remote) = (
            world.person(&format!("user{number}")),
            world.person(&format!("remote{number}")),
        );
        remote.git(&format!("init -q --bare {kind}"));
        place.git(&format!(
            "init -q {kind} && git remote add origin {}",
            remote.dir.display()
        ));
        place.add_project();
        place.receipt("init").ok();
        place.commit("Start");
        assert_main_job_works(&place);
        place
            .sh("git push -u origin main")
            .ok()
            .says("Sent 2 new receipts");
        remote.verdict("check main", "PROVEN", &[]);
    }
}

#[test]
fn shallow_and_partial_clones_work() {
    let world = World::new();
    let first = world.published_project("first");
    first
        .sh("echo more > notes.txt; git add -A; git commit -qm More; git receipt run; git push")
        .ok();
    world.remote().git("config uploadpack.allowFilter true");
    for (name, option) in [
        ("shallow", "--depth=1"),
        ("blobless", "--filter=blob:none"),
        ("treeless", "--filter=tree:0"),
    ] {
        let place = world.person(name);
        place.git(&format!(
            "clone -q {option} file://{} .",
            world.remote().dir.display()
        ));
        place.receipt("init").ok();
        place.verdict("check HEAD", "PROVEN", &[]);
        assert_main_job_works(&place);
        place.receipt("push").ok().says("Sent 2 new receipts");
    }
    first.git("fetch");
    assert_eq!(first.receipt_ids().len(), 8);
}

#[test]
fn linked_worktrees_detached_heads_first_commits_and_merges_work() {
    let world = World::new();
    let place = world.project("first");
    place.git("worktree add -q --detach ../linked");
    assert_main_job_works(&place.in_dir("../linked"));
    assert_eq!(
        (place.receipt_ids().len(), &place.last_receipt()["branch"]),
        (2, &serde_json::Value::Null)
    );

    let unborn = world.repo("unborn");
    unborn.add_project();
    assert_main_job_works(&unborn);
    assert!(unborn.last_receipt()["revision"].is_null());

    place.sh("git checkout -qb side && echo 42 side > answer.txt && git commit -qam Side && git checkout -q main").ok();
    place
        .sh("echo 42 main > answer.txt && git commit -qam Main && git merge side")
        .says("CONFLICT");
    assert_main_job_works(&place);
}
