//! Required filters in fresh checkouts on this machine.

use crate::support::World;
use crate::support::helpers::checkouts::project_with_filter;
use crate::support::helpers::replaying::replay;

#[test]
fn a_checkout_gets_plain_files_from_a_local_or_a_global_filter() {
    for scope in ["--local", "--global"] {
        let place = project_with_filter(&World::new(), scope);
        assert_eq!(place.git("show HEAD:secret.txt"), "fjbeqsvfu");
        place.write("secret.new", "uncommitted\n");
        place.write(
            "tests/new.sh",
            "grep -q uncommitted secret.new && touch secret.txt && git diff --quiet\n",
        );
        for command in ["run", "verify", "run --clean", "run --clean --rev HEAD"] {
            place.verdict(command, "PROVEN", &[]);
        }
    }
}

#[test]
fn an_edit_to_a_filtered_file_is_seen_and_compared_as_git_stores_it() {
    let place = project_with_filter(&World::new(), "--local");
    place
        .receipt("run --expect change -- sh -c 'echo more >> secret.txt'")
        .ok();
    replay(&place, &place.receipt_ids()[0], "match", "PROVEN", &[]);
    place.write("tests/edits.sh", "echo more >> secret.txt\n");
    place.verdict("run --clean", "PARTIAL", &["workspace-changed"]);
}

#[test]
fn a_filter_that_salts_what_it_stores_changes_no_file() {
    let place = project_with_filter(&World::new(), "--local");
    place
        .sh("git config filter.rot.clean 'date +%N; cat'; git config filter.rot.smudge 'sed 1d'; git add --renormalize . && git commit -qm Salt")
        .ok();
    place.write("tests/unedited.sh", "git diff --quiet\n");
    place.git("add tests && git commit -qm Unedited");
    place.verdict("run --clean --rev HEAD", "PROVEN", &[]);
}

#[test]
fn a_filter_works_from_private_attributes_in_an_oddly_named_folder() {
    let place = project_with_filter(&World::new(), "--local");
    place
        .sh("mkdir -p .git/info; cp .gitattributes .git/info/attributes; git rm -q .gitattributes; git commit -qm Private; mv \"$PWD\" \"../it's 100%f\"; mkdir \"$PWD\"")
        .ok();
    place
        .in_dir("../it's 100%f")
        .verdict("run --clean", "PROVEN", &[]);
}

#[test]
fn a_submodule_uses_its_own_filter() {
    let world = World::new();
    let (library, place) = (
        project_with_filter(&world, "--local"),
        world.project("outer"),
    );
    place
        .sh(&format!(
            "cp -R {} lib && git submodule add -q ./lib lib",
            library.dir.display()
        ))
        .ok();
    place.write("tests/library.sh", "grep -q swordfish lib/secret.txt\n");
    place.commit("Add a library");
    for command in ["run", "verify"] {
        place.verdict(command, "PROVEN", &[]);
    }
}

#[test]
fn a_clone_without_the_filter_or_its_key_refutes_nothing() {
    let world = World::new();
    let (place, other) = (
        project_with_filter(&world, "--local"),
        world.person("other"),
    );
    place.receipt("run").ok();
    other
        .sh(&format!(
            "git clone -q {} . && git receipt key trust other \"$(git receipt key show)\" && git commit -qam Trust && git config receipt.policy main && git checkout -q origin/main && git receipt fetch",
            place.dir.display()
        ))
        .ok();
    replay(&other, "", "unavailable", "PARTIAL", &["files-absent"]);
    assert_eq!(other.last_receipt()["absent"][0], "secret.txt");
    other.verdict("check", "PROVEN", &[]);

    place.sh("rm .git/alphabet").ok();
    replay(&place, "HEAD", "unavailable", "PARTIAL", &["files-absent"]);
    place
        .receipt("verify HEAD")
        .says("next: set up that filter and its key on this machine");
    place.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn a_filter_that_only_strips_is_not_missed() {
    let world = World::new();
    let place = world.project("first");
    place.write(".gitattributes", "*.txt filter=strip\n");
    place
        .sh("git config filter.strip.clean 'sed /output/d'; git config filter.strip.smudge cat; git config filter.strip.required true")
        .ok();
    place.write("tests/writes.sh", "echo output >> answer.txt\n");
    place.commit("Strip");
    for command in ["run", "verify"] {
        place.verdict(command, "PROVEN", &[]);
    }
    place
        .sh("rm tests/writes.sh; git receipt run && git config --remove-section filter.strip")
        .ok();
    replay(&place, &place.receipt_ids()[0], "match", "PROVEN", &[]);
}
