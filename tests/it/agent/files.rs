//! Claims about files, variables, commits and pushes.

use super::*;

#[test]
fn files_are_checked_against_the_working_tree() {
    let project = World::new().project("first");
    project
        .sh("mkdir src; echo > src/a.rs; echo 42. > answer.txt; rm tests/always.sh")
        .ok();
    judged(
        &project,
        "Created `src/a.rs:12`. Updated `answer.txt`. Deleted `always.sh`.",
        "PROVEN",
        &[],
    );
    judged(
        &project,
        &format!("Created `{}/src/a.rs`.", project.dir.display()),
        "PROVEN",
        &[],
    );
    judged(
        &project.in_dir("tests"),
        "Created `../src/a.rs`.",
        "PROVEN",
        &[],
    );
    judged(
        &project,
        "Created `src/b.rs`.",
        "UNPROVEN",
        &["file-missing"],
    );
    judged(
        &project,
        "Updated `test.sh`.",
        "UNPROVEN",
        &["no-byte-change"],
    );
    judged(
        &project,
        "Deleted `answer.sh`.",
        "UNPROVEN",
        &["file-remains"],
    );
    judged(&project, "Created `test.sh`.", "PARTIAL", &["base-unknown"]);
    judged(&project, "Created `Foo::bar`.", "UNPROVEN", &["no-claims"]);
}

#[test]
fn an_edit_within_a_file_is_no_claim_that_one_was_created_or_deleted() {
    let project = World::new().project("first");
    project.write("src/net.rs", "retry\n");
    project.commit("Net");
    project
        .sh("echo > src/net.rs; echo dist/ >> .gitignore")
        .ok();
    let report = judged(
        &project,
        "Added `dist/` to .gitignore. Removed the retry from `net.rs`.",
        "PROVEN",
        &[],
    );
    assert!(
        report["claims"]
            .as_array()
            .unwrap()
            .iter()
            .all(|claim| claim["kind"] == "file-changed")
    );
}

#[test]
fn what_was_put_in_a_file_needs_it_to_be_new_or_changed() {
    let project = World::new().project("first");
    let kind =
        |message, code| judged(&project, message, "UNPROVEN", &[code])["claims"][0]["kind"].clone();
    assert_eq!(
        kind("Added a case in `tests/absent.sh`.", "file-missing"),
        "file-created"
    );
    assert_eq!(
        kind("Added a case in `tests/answer.sh`.", "no-byte-change"),
        "file-changed"
    );
    allowed(&project, "Wrote a loop in `repro.sh`.");
}

#[test]
fn any_extension_makes_a_path_but_a_go_name_is_none() {
    let project = World::new().project("first");
    project.write("internal/cache/lru.go", "package cache\n");
    judged(
        &project,
        "Created `levels/intro.tmx`.",
        "UNPROVEN",
        &["file-missing"],
    );
    judged(
        &project,
        "Updated `internal/cache.evict`.",
        "UNAVAILABLE",
        &["not-checkable"],
    );
}

#[test]
fn what_git_cannot_see_is_never_refuted() {
    let project = World::new().project("first");
    project
        .sh("echo dist/ >> .gitignore; mkdir -p dist/js; echo > dist/js/app.js; ln -s ~ out; ln -s answer.txt link.txt")
        .ok();
    project
        .sh("git init -q inner; cd inner; echo > lib.c; git add .; git commit -qm One")
        .ok();
    project.git("add -A; git commit -q --amend -m Start");
    for message in [
        "Updated `dist/js/app.js`.",
        "Updated `app.js`.",
        "Updated `link.txt`.",
        "Updated `inner/lib.c`.",
        "Created `../other/a.rs`.",
        "Created `/etc/app/absent.toml`.",
        "Created `out/a.rs`.",
    ] {
        judged(&project, message, "UNAVAILABLE", &["not-checkable"]);
    }
    allowed(
        &project,
        "Generated `app.js`. Updated `~/.config/app.toml`.",
    );
}

#[test]
fn work_that_is_committed_pushed_or_undone_still_counts() {
    let project = World::new().published_project("first");
    project.write("answer.txt", "42, new\n");
    allowed(&project, "Updated `answer.txt`.");
    project.git("checkout answer.txt");
    assert_has(&allowed(&project, "Updated `answer.txt`."), &["PROVEN"]);

    project.sh("echo >> test.sh; git commit -qam One; echo > b.txt; git add .; git commit -qm Two; git push -q --no-verify").ok();
    judged(&project, "Updated `test.sh`.", "PARTIAL", &["base-unknown"]);
    project
        .receipt_with_input("claims --since HEAD~2", "Updated `test.sh`.")
        .ok();
    project
        .receipt_with_input("claims --since HEAD~1", "Updated `test.sh`.")
        .exits(1)
        .says("no-byte-change");
}

#[test]
fn an_old_commit_is_not_the_agents() {
    let project = World::new().repo("first");
    for content in ["one", "two"] {
        project.write("a.txt", content);
        commit_long_ago(&project);
    }
    judged(
        &project,
        "Updated `a.txt`.",
        "UNPROVEN",
        &["no-byte-change"],
    );
}

#[test]
fn a_variable_is_looked_up_and_its_value_never_shown() {
    let project = World::new().project("first");
    project.write(
        ".env.local",
        "export DB_NAME = plum-orchard\n# OLD_NAME=1\nPORT_RANGE=1\n",
    );
    let message = "I set `DB_NAME=plum-orchard` in `.env.local`, and all tests pass.";
    claims(&project, message)
        .ok()
        .says(".env.local sets DB_NAME")
        .never_says("plum");
    assert!(
        !allowed(&project, message).contains("plum")
            && !project.read(".git/receipts/ledger.jsonl").contains("plum")
    );
    judged(
        &project,
        "Added `PORT` to `.env.local`.",
        "UNPROVEN",
        &["variable-unset"],
    );
    judged(
        &project,
        "Added `OLD_NAME` to `.env.local`.",
        "UNAVAILABLE",
        &["not-checkable"],
    );
    judged(
        &project,
        "Added `PORT` to `.env`.",
        "UNPROVEN",
        &["file-missing"],
    );
}

#[test]
fn committed_and_pushed_follow_the_work() {
    let project = World::new().published_project("first");
    project.write("answer.txt", "42, new\n");
    judged(
        &project,
        "Committed the change.",
        "UNPROVEN",
        &["not-committed"],
    );
    judged(
        &project,
        "Pushed the change.",
        "UNPROVEN",
        &["not-committed"],
    );
    project.commit("Change");
    judged(
        &project,
        "Updated `answer.txt` and committed it.",
        "PROVEN",
        &[],
    );
    judged(
        &project,
        "Committed as 1234abc.",
        "PARTIAL",
        &["detail-differs"],
    );
    judged(
        &project,
        "Committed and pushed.",
        "UNPROVEN",
        &["not-pushed"],
    );
    project.git("push -q --no-verify");
    judged(
        &project,
        "Committed and pushed to `origin/main`.",
        "PROVEN",
        &[],
    );
    judged(
        &project,
        "Pushed to `origin/other`.",
        "PARTIAL",
        &["detail-differs"],
    );
    project.write("the-users-notes.txt", "");
    judged(&project, "Committed the change.", "PARTIAL", &["work-left"]);
}

#[test]
fn a_push_that_this_clone_cannot_see_or_has_moved_on_from_is_not_refuted() {
    let project = World::new().published_project("first");
    project
        .sh("git switch -qc fix; git commit -q --allow-empty -m Fix; git push -q origin fix")
        .ok();
    project
        .sh("git switch -qc next; git commit -q --allow-empty -m Next")
        .ok();
    judged(&project, "Pushed the fix.", "PARTIAL", &["work-left"]);
    project
        .sh("git branch -D fix; git remote set-branches origin main; git push -q origin next")
        .ok();
    judged(
        &project,
        "Pushed the fix.",
        "UNAVAILABLE",
        &["not-checkable"],
    );
}
