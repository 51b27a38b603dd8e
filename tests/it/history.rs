//! `history = true` in fresh checkouts on this machine, and what is said when it is missing.

use crate::support::helpers::checkouts::{history_seen, project_with_history};
use crate::support::helpers::replaying::replay;
use crate::support::{Place, World};

/// Runs the check in place and in each kind of fresh checkout. Gives what they all saw.
#[track_caller]
fn seen_everywhere(place: &Place) -> String {
    place.verdict("run", "PROVEN", &[]);
    let original = history_seen(place);
    for command in ["verify --local", "run --clean"] {
        place.verdict(command, "PROVEN", &[]);
        assert_eq!(history_seen(place), original, "{command}");
    }
    original
}

#[test]
fn git_says_in_a_checkout_what_it_says_in_the_original() {
    for format in ["sha1", "sha256"] {
        let place = project_with_history(&World::new(), &format!("--object-format={format}"), "");
        let seen = seen_everywhere(&place);
        assert!(
            seen.starts_with("v1.0-3-g") && seen.contains("\nlight-2-g"),
            "{seen}"
        );
        assert!(!seen.contains("fatal"), "{seen}");
        assert_eq!(
            place.read(place.home.join("refs")),
            "refs/heads/git-receipt\nrefs/remotes/origin/HEAD\nrefs/remotes/origin/main\n\
             refs/tags/light\nrefs/tags/v1.0\n"
        );
    }
}

#[test]
fn only_an_edit_or_a_staged_file_makes_the_checkout_dirty() {
    let place = project_with_history(&World::new(), "", "");
    place.sh("mkdir new; cd new; seq 30 | xargs touch").ok();
    assert!(!seen_everywhere(&place).contains("-dirty"));
    place
        .sh("rm -r new; touch staged untracked; git add staged")
        .ok();
    assert!(seen_everywhere(&place).contains("-dirty"));
    place.sh("git rm -qf staged; echo edit >> notes.txt").ok();
    assert!(seen_everywhere(&place).contains("-dirty"));

    place.commit("Take in the untracked file");
    place.verdict("verify", "PROVEN", &[]);
    let seen = history_seen(&place);
    assert!(
        seen.starts_with("v1.0-4-g") && !seen.contains("-dirty"),
        "{seen}"
    );
}

#[test]
fn an_earlier_revision_gets_its_own_tags_only() {
    let place = project_with_history(&World::new(), "", "");
    place.verdict("run --clean --rev v1.0", "PROVEN", &[]);
    assert!(history_seen(&place).starts_with("v1.0\nv1.0\n"));
    assert!(!place.read(place.home.join("refs")).contains("light"));
}

#[test]
fn a_shallow_clone_gives_a_checkout_just_as_deep() {
    let place = project_with_history(&World::new(), "", "--depth 2 --no-single-branch");
    let seen = seen_everywhere(&place);
    assert!(
        seen.contains("\ntrue\n") && seen.contains(" four\n"),
        "{seen}"
    );
    assert!(!seen.contains(" three\n"), "{seen}");
}

#[test]
fn a_partial_clone_downloads_its_history_or_says_that_it_cannot() {
    for filter in ["blob:none", "tree:0"] {
        let world = World::new();
        let place = project_with_history(&world, "", &format!("--filter={filter}"));
        place.verdict("run --clean", "PROVEN", &[]);
        let seen = history_seen(&place);
        assert_eq!(seen, place.sh("sh look.sh 2>&1").stdout);
        assert!(!seen.contains("fatal"), "{seen}");
    }

    let place = project_with_history(&World::new(), "", "--filter=blob:none");
    place
        .sh("rm tests/look.sh; git receipt run && git remote set-url origin ~/gone")
        .ok();
    place.verdict("verify", "UNAVAILABLE", &["not-fetched"]);

    let place = project_with_history(&World::new(), "", "--filter=blob:none");
    place.sh("rm tests/look.sh; git receipt run").ok();
    place.git("config receipt.networkTimeout 1s");
    place.git("config remote.origin.uploadpack 'cat > /dev/null; :'");
    place
        .receipt("verify")
        .fails()
        .says("waiting for the remote");
}

#[test]
fn a_remote_of_another_name_goes_by_both_unless_there_is_an_origin() {
    let place = project_with_history(&World::new(), "", "--origin upstream");
    place.write(
        "look.sh",
        "git rev-parse upstream/main upstream origin/main origin\n",
    );
    let tip = |name: &str| place.git(&format!("rev-parse {name}")) + "\n";
    place.verdict("run --clean", "PROVEN", &[]);
    assert_eq!(history_seen(&place), tip("upstream/main").repeat(4));

    place
        .sh("git remote add origin ~/fork; git update-ref refs/remotes/origin/main v1.0^0; git config receipt.remote upstream")
        .ok();
    place.verdict("run --clean", "PROVEN", &[]);
    assert_eq!(
        history_seen(&place),
        tip("upstream/main").repeat(2) + &tip("v1.0^0").repeat(2)
    );
}

#[test]
fn a_submodule_gets_its_own_ancestors_and_tags() {
    let world = World::new();
    let (place, library) = (
        project_with_history(&world, "", ""),
        world.project("library"),
    );
    library.git("tag -am Library lib-2.0");
    library.commit("More");
    place.git(&format!("submodule add -q {} lib", library.dir.display()));
    place.commit("Add a library");
    assert!(seen_everywhere(&place).contains("\nlib-2.0-1-g"));
}

#[test]
fn a_repository_with_no_commit_has_an_empty_history() {
    let place = World::new().repo("first");
    place.add_project();
    place.configure("history = true");
    place.write(
        "tests/empty.sh",
        "test -z \"$(git log --all; git ls-files)\"\n",
    );
    for command in ["run", "verify", "run --clean"] {
        place.verdict(command, "PROVEN", &[]);
    }
}

#[test]
fn a_failure_with_other_history_refutes_nothing() {
    let place = project_with_history(&World::new(), "", "");
    place.write("tests/version.sh", "git describe && test ! -e ~/broken\n");
    place.sh("git receipt run && git tag -d v1.0").ok();
    let found = replay(&place, "", "diverged", "PARTIAL", &["not-reproduced"]);
    assert!(
        found["diagnosis"]["history"]
            .as_str()
            .unwrap()
            .contains("differ")
    );

    place.sh("git fetch -q --tags; touch ~/broken").ok();
    let found = replay(&place, "", "diverged", "UNPROVEN", &["replay-failed"]);
    assert!(found["diagnosis"]["history"].is_null());
}

fn tagged_project(test: &str) -> Place {
    let place = World::new().project("first");
    place.write("tests/special.sh", test);
    place
        .sh("git add -A && git commit -qm Test && git tag -am First v1.0")
        .ok();
    place
}

#[test]
fn lack_of_history_is_listed_and_found_and_the_advice_leads_to_a_match() {
    let place = tagged_project("git describe\n");
    place.receipt("run").ok();
    place
        .receipt("verify")
        .exits(1)
        .says("git history")
        .says("`history = true`");
    place
        .receipt("verify --explain")
        .exits(1)
        .says("passes only with git's history\n")
        .says("next: add `history = true` under [check.test] in .receipts.toml, then: git receipt run test");
    place.configure("history = true");
    place.receipt("run test").ok();
    replay(&place, "", "match", "PROVEN", &[]);
}

#[test]
fn a_setup_that_needs_history_is_explained_too() {
    let place = tagged_project("true\n");
    place.configure("setup = 'git describe'");
    place.receipt("run").ok();
    place
        .receipt("verify --explain")
        .exits(4)
        .says("passes only with git's history")
        .says("next: add `history = true`");
}

#[test]
fn explain_tries_the_cheap_causes_first_and_copies_nothing_large_for_them() {
    let note = "{ git tag; echo $NEEDED; ls -d *.local; } 2>/dev/null | xargs >> ~/trials";
    let cases = [
        ("git describe", "git's history", "v1.0"),
        ("test $NEEDED", "`NEEDED`", "v1.0\nv1.0 yes"),
        (
            "test -e small.local",
            "`small.local`",
            "v1.0\nv1.0 yes\nv1.0 yes small.local",
        ),
        (
            "git describe && test -e small.local",
            "git's history and `small.local`",
            "v1.0",
        ),
        ("test -e large.local/data", "`large.local/data`", "v1.0"),
    ];
    for (test, cause, first_trials) in cases {
        let place = tagged_project(&format!("{note}; {test}\n")).with_env("NEEDED", "yes");
        place
            .sh("touch small.local; mkdir large.local; truncate -s 2M large.local/data; git receipt run && rm ~/trials")
            .ok();
        place
            .receipt("verify --explain")
            .exits(1)
            .says(&format!("passes only with {cause}\n"));

        // The first line is from the replay itself.
        let trials = place.read(place.home.join("trials"));
        assert!(
            trials.starts_with(&format!("\n{first_trials}\n")),
            "{trials}"
        );
        assert_eq!(
            trials.contains("large"),
            cause.contains("large"),
            "{trials}"
        );
    }
}

#[test]
fn explain_blames_no_cause_for_a_test_that_failed_once_or_fails_now_and_then() {
    for passes in [
        "$n != 2",
        "$((n % 2)) = 1",
        "$((n % 3)) != 2",
        "$n != 2 -a $n != 7",
    ] {
        let place = tagged_project(&format!(
            "echo >> ~/count; n=$(wc -l < ~/count); test {passes}\n"
        ));
        place.receipt("run").ok();
        place
            .receipt("verify --explain")
            .exits(1)
            .says("the test is flaky")
            .never_says("passes only with");
    }
}
