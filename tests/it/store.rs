//! A verdict sees all that was signed, and what is kept stays usable.

use crate::support::helpers::session::{Bot, roll_back, run, shown};
use crate::support::helpers::sharing::{ids, member};
use crate::support::{Place, World, note_path};
use serde_json::{Value, json};

const STORE: &str = "refs/receipts/store";
const HOUSEKEEPING: &str = "git reflog expire --expire=now --all && git gc -q --prune=now";

/// The files stay the same, and the tests fail while `broken.local` exists.
fn passed_project() -> Place {
    let place = World::new().published_project("first");
    place.write("tests/always.sh", "[ ! -e broken.local ]\n");
    place.commit("Depend on the weather");
    place.receipt("run").ok();
    place
}

#[test]
fn a_failure_that_only_the_ledger_has_counts() {
    let place = passed_project();
    let before = place.git(&format!("rev-parse {STORE}"));
    place.write("broken.local", "");
    let failure = place.receipt("run --json").json()["checks"][0]["receipts"][0].clone();
    place.git(&format!("update-ref {STORE} {before}"));

    assert_eq!(
        place.receipt("check HEAD --json").json()["verdict"],
        "UNPROVEN"
    );
    assert_eq!(shown(&place, "")["id"], failure);
    place.sh("git push").fails().says("UNPROVEN");
    place.git(&format!("update-ref {STORE} {before}"));
    place
        .sh("sed -i '$s/signature/signaturf/' .git/receipts/ledger.jsonl")
        .ok();
    assert_eq!(
        place.receipt("check HEAD --json").json()["verdict"],
        "UNAVAILABLE"
    );
}

#[test]
fn objects_that_gc_took_from_a_write_come_back_from_the_ledger() {
    let place = World::new().project("first");
    place.receipt("run").ok();
    let note = format!("{STORE}:{}", note_path(&place.head_tree()));
    for lost in [
        STORE,
        "refs/receipts/store^{tree}",
        &note,
        "refs/receipts/notes",
    ] {
        for verb in ["check HEAD", "run"] {
            let before = ids(&place);
            place
                .sh(&format!(
                    "rm .git/objects/$(git rev-parse '{lost}' | sed 's|..|&/|')"
                ))
                .ok();
            place.verdict(verb, "PROVEN", &[]);
            place.receipt("run").ok();
            assert!(ids(&place).is_superset(&before));
            place
                .sh("git receipt audit && git rev-list --objects --quiet --all")
                .ok();
        }
    }
    place.sh(HOUSEKEEPING).ok();
}

#[test]
fn a_fetched_ref_that_cannot_be_read_may_hold_a_failure() {
    let place = passed_project();
    place.write(
        ".git/refs/receipts-remote/origin@rev/store",
        format!("{}\n", "1".repeat(40)),
    );
    place.verdict("check HEAD", "UNAVAILABLE", &["store-unreadable"]);
    place.receipt("fetch").ok();
    place.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn a_damaged_fetched_ref_stays_in_doubt_until_a_whole_fetch_succeeds() {
    for content in [String::new(), "1".repeat(40)] {
        let place = passed_project();
        place.git("fetch -q");
        place.write(".git/refs/receipts-remote/origin/store", content);
        place.verdict("check HEAD", "UNAVAILABLE", &["store-unreadable"]);

        place.git("config remote.origin.uploadpack false");
        for words in ["fetch", "fetch --rev HEAD~"] {
            place.receipt(words).fails();
            place.verdict("check HEAD", "UNAVAILABLE", &["store-unreadable"]);
        }
        place.receipt("run").says("git receipt fetch");
        place.git("config --unset remote.origin.uploadpack");
        place.receipt("fetch").ok();
        place.verdict("check HEAD", "PROVEN", &[]);
    }
}

#[test]
fn a_purge_leaves_the_other_snapshots_on_its_commit_usable() {
    let place = World::new().project("first");
    place
        .sh("git switch -qc topic && echo one > new && git add new && git commit -qm New")
        .ok();
    let [purged, kept] = ["a", "b"].map(|content| {
        // A ref that has gone is made again.
        place.sh("git for-each-ref --format='delete %(refname)' refs/receipts-kept | git update-ref --stdin").ok();
        place.write("untracked", content);
        place.receipt("run").ok();
        place.receipt_ids().remove(0)
    });
    place.receipt(&format!("purge {purged}")).ok();
    place
        .sh(&format!(
            "git switch -q main && git branch -qD topic && {HOUSEKEEPING}"
        ))
        .ok();
    place.receipt(&format!("verify --local {kept}")).ok();
}

#[test]
fn rollback_does_not_take_a_blob_that_gc_may_remove_for_a_copy() {
    let place = World::new().project("first");
    place.git("config receipt.snapshotLimit 100k");
    let made = run(&place, "head -c 300000 /dev/urandom > large");
    place.git("add large && git reset -q");
    place
        .receipt(&format!("rollback {made}"))
        .refuses("no room to keep a copy of large");
    assert!(place.exists("large"));
}

#[test]
fn replaced_notes_are_packed_and_none_is_removed() {
    let place = passed_project();
    place.git(&format!(
        "branch backup $(git commit-tree -m Backup '{STORE}^{{tree}}')"
    ));
    let earlier = place.git(&format!("rev-parse {STORE}"));
    place.sh("for n in $(seq 85); do git receipt run --expect exit -- true || exit; done > /dev/null").ok();

    // Each run writes five objects.
    let loose = place.git("count-objects | cut -d' ' -f1");
    assert!(loose.parse::<usize>().unwrap() < 200, "{loose}");
    assert_eq!(
        place
            .sh("ls .git/objects/pack/*.pack")
            .stdout
            .lines()
            .count(),
        1
    );
    place
        .sh(&format!(
            "git fsck --strict && git rev-list --objects {earlier} && git receipt audit"
        ))
        .ok();
    assert_eq!(ids(&place).len(), 87);
    let noted = place.git("log -1");
    assert_eq!(noted.matches("receipt ").count(), 2, "{noted}");
}

#[test]
fn a_snapshot_outlives_its_branch() {
    let place = World::new().project("first");
    place.sh("git switch -qc topic && mkdir new staged && echo one > new/file && git add new && git commit -qm New").ok();
    place
        .sh("echo two > staged/file && git add staged && git write-tree")
        .ok();
    place.receipt("run").ok();
    let tested = place.receipt_ids().remove(0);
    let edit = run(&place, "echo edited > new/file");
    place.sh(&format!("git rm -rqf --cached staged && git commit -qa --amend -m Other && git switch -q --orphan other && git branch -qD topic && git switch -qf main && {HOUSEKEEPING}")).ok();

    place.receipt(&format!("verify --local {tested}")).ok();
    place.write("new/file", "edited\n");
    roll_back(&place, &edit);
    assert_eq!(place.read("new/file"), "one\n");

    assert_eq!(
        place.git("log --format=%s --branches --glob=refs/receipts-kept"),
        "Start"
    );
    place.receipt("purge --all").ok();
    assert_eq!(place.git("for-each-ref refs/receipts-kept"), "");
}

#[test]
fn eviction_takes_the_large_before_the_small_and_says_so() {
    let place = World::new().project("first");
    place.git("config receipt.evidenceLimit 3m");
    place.write("answer.txt", "42, and an edit of my own\n");
    let bot = Bot::start(&place, "s");
    bot.write("answer.txt", "42, overwritten\n");
    let mut said = String::new();
    place.sh("head -c 700000 /dev/urandom > data.bin").ok();
    for _ in 0..5 {
        place.sh("echo more >> data.bin").ok();
        said += &bot
            .send(json!({ "event": "action", "type": "shell:exec", "target": "append" }))
            .stderr;
    }
    assert!(said.contains("receipt.evidenceLimit"), "{said}");
    roll_back(&place, &bot.stop());
    assert_eq!(place.read("answer.txt"), "42, and an edit of my own\n");
}

#[test]
fn a_large_file_is_copied_at_the_start_of_a_turn_and_not_at_each_call() {
    let place = World::new().project("first");
    place.sh("truncate -s 17M data.bin").ok();
    let bot = Bot::start(&place, "s");
    for _ in 0..2 {
        bot.shell("echo more >> data.bin");
    }
    let turn = bot.stop();
    let copies = place
        .sh("find .git/receipts/evidence/objects -type f -size +10k")
        .ok();
    assert_eq!(copies.stdout.lines().count(), 1);
    roll_back(&place, &turn);
    assert_eq!(
        place.dir.join("data.bin").metadata().unwrap().len(),
        17 << 20
    );
}

#[test]
fn rollback_spares_an_ignored_file_in_a_new_folder_where_case_is_ignored() {
    let place = World::new().project("first");
    place.git("config core.ignoreCase true");
    place.write(".gitignore", ".env\n");
    place.commit("Ignore");
    place.write("new/.env", "mine\n");
    place.write("other/deep/.env", "mine\n");
    place.write("other/file", "");
    let bot = Bot::start(&place, "s");
    bot.shell(": > .gitignore; echo more | tee -a new/.env other/deep/.env");
    place
        .receipt(&format!("rollback {}", bot.stop()))
        .says("new/.env");
    for path in ["new/.env", "other/deep/.env"] {
        assert_eq!(place.read(path), "mine\nmore\n");
    }
    assert_eq!(place.read(".gitignore"), ".env\n");
}

#[test]
fn what_a_rollback_takes_away_outlasts_eviction_until_it_is_purged() {
    for purge in ["--all", "--older-than 0s", "ROLLBACK"] {
        let place = World::new().project("first");
        place.write("key.local", "secret\n");
        place.write(
            "convert.sh",
            "mkdir out; tr a-z A-Z <key.local | sed p > out/text; rm key.local; ln -s text out/link",
        );
        let bot = Bot::start(&place, "s");
        bot.shell("sh convert.sh");
        bot.write("answer.txt", "42, edited\n");
        let turn = bot.stop();
        let report = place.verdict(&format!("rollback {turn}"), "PROVEN", &[]);
        assert!(!place.exists("out"));

        place.git("config receipt.evidenceLimit 1k");
        place.receipt("run").says("receipt.evidenceLimit");
        place.sh(HOUSEKEEPING).ok();
        let folder = std::path::Path::new(report["backup"].as_str().unwrap());
        assert_eq!(place.read(folder.join("out/link")), "SECRET\nSECRET\n");
        assert_eq!(place.read(folder.join("answer.txt")), "42, edited\n");

        place.receipt(&format!("purge {turn}")).ok();
        assert!(folder.exists());
        let rollback = report["receipt"].as_str().unwrap();
        place
            .receipt(&format!("purge {}", purge.replace("ROLLBACK", rollback)))
            .ok()
            .says("3 files that rollbacks had backed up");
        assert!(!folder.exists(), "{purge}");
    }
}

#[test]
fn a_backup_does_not_change_with_another_link_to_its_file() {
    let place = World::new().project("first");
    let bot = Bot::start(&place, "s");
    bot.shell("echo one > out.txt; ln out.txt ../other");
    let report = place.verdict(&format!("rollback {}", bot.stop()), "PROVEN", &[]);
    place.sh("echo two > ../other").ok();
    let folder = std::path::Path::new(report["backup"].as_str().unwrap());
    assert_eq!(place.read(folder.join("out.txt")), "one\n");
}

#[test]
fn rollback_keeps_what_may_be_the_only_copy_of_an_ignored_file() {
    for (calls, copy, is_kept) in [
        (&["cp key.local key.bak; rm key.local"][..], "key.bak", true),
        (
            &[
                "cp key.local key.bak",
                "mv key.bak moved",
                "echo new > key.local",
            ],
            "moved",
            true,
        ),
        (
            &["cp -r keys.local backup; rm -r keys.local"],
            "backup/one",
            true,
        ),
        (
            &[
                "cp key.local key.bak",
                "echo more >> key.bak",
                "rm key.local",
            ],
            "key.bak",
            true,
        ),
        (&["cp key.local key.bak"], "key.bak", false),
        (
            &["tar cf all.tar key.local", "rm key.local"],
            "all.tar",
            true,
        ),
        (
            &["tar cf all.tar ./keys.local/ && rm -r keys.local"],
            "all.tar",
            true,
        ),
        (&["tar cf all.tar key.local"], "all.tar", false),
        (
            &["tar cf all.tar keys.local/", "echo new > keys.local/one"],
            "all.tar",
            true,
        ),
        (
            &["cp key.local key.local.old; echo more >> key.local.old; rm key.local"],
            "key.local.old",
            true,
        ),
        (
            &[
                "cat key.local | tr a-z A-Z | sed p > text",
                "mv text moved",
                "echo new > key.local",
            ],
            "moved",
            true,
        ),
        (&["rm key.local; echo something else > made"], "made", false),
        (
            &[
                "sh -c 'tar cf \"backup-$$\" *.local; mv backup-* all.tar'",
                "rm *y.local",
            ],
            "all.tar",
            true,
        ),
        (
            &["tr a-z A-Z <key.local | sed p >text; rm key.local"],
            "text",
            true,
        ),
        (
            &["tar cf all.tar tests", "echo more >> key.local"],
            "all.tar",
            false,
        ),
        (&["echo something else 2> key.local > made"], "made", false),
    ] {
        let place = World::new().project("first");
        place.write("key.local", "secret\n");
        place.write("keys.local/one", "another secret\n");
        let bot = Bot::start(&place, "s");
        calls.iter().for_each(|call| bot.shell(call));
        bot.write("other.txt", "of another size, and no copy\n");
        let ran = place.receipt(&format!("rollback {}", bot.stop()));
        assert_eq!(
            ran.stdout.contains("may be the only copy of key"),
            is_kept,
            "{ran}"
        );
        assert_eq!(place.exists(copy), is_kept, "{calls:?}");
        assert!(!place.exists("other.txt"));
    }
}

#[test]
fn rollback_restores_a_file_that_was_only_edited_along_with_an_ignored_one() {
    let place = World::new().project("first");
    place.write("tests/db.local", "42 rows\n");
    let bot = Bot::start(&place, "s");
    bot.shell("sed -i s/42/43/ tests/db.local answer.txt $(find tests -name '*.sh')");
    place.receipt(&format!("rollback {}", bot.stop())).ok();
    assert_eq!(place.git("status --porcelain"), "");
}

#[test]
fn a_turn_that_was_left_eight_days_ago_gets_a_partial_receipt() {
    let place = World::new().project("first");
    Bot::start(&place, "old").write("answer.txt", "43\n");
    let path = ".git/receipts/sessions.json";
    let mut state: Value = place.read(path).parse().unwrap();
    state["sessions"]["old"]["heard"] = place
        .sh("date -ud '8 days ago' +%FT%T.000Z")
        .stdout
        .trim()
        .into();
    place.write(path, state.to_string());

    Bot::start(&place, "new");
    let receipt = place.last_receipt();
    assert_eq!(receipt["session"]["status"], "partial");
    assert_eq!(receipt["touched"], json!(["answer.txt"]));
}

#[test]
fn a_tree_that_is_too_deep_is_an_error() {
    let place = World::new().project("first");
    place.write(format!("{}file", "d/".repeat(512)), "");
    place.verdict("run", "PROVEN", &[]);
    place.write(format!("{}file", "d/".repeat(513)), "");
    place.receipt("run").refuses("more than 512 folders deep");
}

#[test]
fn a_push_moves_no_ref_that_git_fetch_writes() {
    let place = passed_project();
    let other = member(&place.world, "other");
    place.git("fetch");
    let fetched = || place.git("for-each-ref refs/receipts-remote/origin/");
    let before = fetched();
    other.sh("git receipt run; git receipt push").ok();

    place.receipt("push").ok().says("1 new receipt");
    assert_eq!(fetched(), before);
    assert!(ids(&place).is_superset(&ids(&other)));
    place.receipt("push").ok().says("0 new receipts");
}

/// Someone else moves the store first, `times` times.
fn lose_races(remote: &Place, times: usize) {
    let hook = format!(
        r#"grep -q ' refs/receipts/store$' || exit 0
        echo >> tries; [ $(wc -l < tries) -le {times} ] || exit 0
        unset GIT_QUARANTINE_PATH GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
        git update-ref {STORE} "$(git -c user.name=a -c user.email=a@b commit-tree -m More -p {STORE} '{STORE}^{{tree}}')""#
    );
    remote.write_script("hooks/pre-receive", &hook);
}

#[test]
fn a_push_that_keeps_losing_the_race_leaves_a_ref_that_the_next_one_merges() {
    let place = passed_project();
    let (remote, other) = (place.world.remote(), member(&place.world, "other"));
    lose_races(&remote, 50);
    place.receipt("push").ok().says("1 new receipt");
    assert_eq!(remote.read("tries").len(), 4);

    let waiting = || remote.git("for-each-ref --format='%(refname)' refs/receipts/waiting");
    remote.write_script("hooks/pre-receive", "exec git-receipt hook pre-receive");
    place
        .sh(&format!("git push --no-verify origin :{}", waiting()))
        .fails();
    other.git("fetch");
    assert!(ids(&other).is_superset(&ids(&place)));
    other.receipt("push").ok();
    assert_eq!(waiting(), "");
    assert!(ids(&member(&place.world, "last")).is_superset(&ids(&place)));
}

#[test]
fn a_failure_does_not_wait_where_an_older_server_hook_would_miss_it() {
    let place = passed_project();
    let remote = place.world.remote();
    lose_races(&remote, 7);
    place.write("broken.local", "");
    place.sh("git receipt run; git receipt push").ok();
    assert_eq!(remote.git("for-each-ref refs/receipts/waiting"), "");
    assert_eq!(ids(&remote), ids(&place));
}

#[test]
fn a_failure_that_keeps_losing_the_race_is_done_once_another_push_has_merged_it() {
    let place = passed_project();
    let remote = place.world.remote();
    lose_races(&remote, 50);
    // Here the server plays the clone that wins, and takes the waiting ref along.
    remote.write_script(
        "hooks/post-receive",
        &format!("while read -r _ new _; do git update-ref {STORE} \"$new\"; done"),
    );
    place.write("broken.local", "");
    place.receipt("run").fails();
    place.receipt("push").ok().says("3 new receipts");
    assert_eq!(remote.read("tries").len(), 4);
    assert_eq!(ids(&remote), ids(&place));
}

#[test]
fn a_fetched_failure_outlasts_a_rewind_of_the_remote_and_a_plain_fetch() {
    let rewind = format!("update-ref {STORE} {STORE}~");
    let empty = format!(
        "update-ref {STORE} $(git -c user.name=a -c user.email=a@b commit-tree -m Less -p {STORE} '{STORE}~^{{tree}}')"
    );
    let delete = format!("update-ref -d {STORE}");
    // A pruned ref loses its reflog.
    for (loss, first) in [
        (&rewind, "true"),
        (&rewind, "git reflog expire --expire=now --all"),
        (&rewind, "git remote rename origin up"),
        (&empty, "true"),
        (&delete, "! git receipt check"),
        (&delete, "true"),
        (&delete, "git gc -q"),
    ] {
        let place = passed_project();
        place.git("push");
        let (remote, reader) = (place.world.remote(), member(&place.world, "reader"));
        reader.verdict("check", "PROVEN", &[]);
        place.write("broken.local", "");
        place.sh("git receipt run; git receipt push").ok();

        reader.git("fetch");
        reader.sh(first).ok();
        remote.git(loss);
        reader.git("fetch --prune");
        reader.receipt("check").fails();
        reader.sh("git reflog expire --expire=now --all; git gc -q --prune=now; rm -r .git/receipts/cache").ok();
        assert_eq!(ids(&reader), ids(&place), "{loss}");

        reader.receipt("push").ok();
        assert_eq!(ids(&remote), ids(&place), "{loss}");
        assert_eq!(
            reader.git("for-each-ref refs/receipts-remote/@displaced"),
            ""
        );
        reader.receipt("check").fails();
    }
}

/// A clone with a pass of its own, that has just fetched someone else's failure with plain git.
fn with_fetched_failure() -> Place {
    let place = passed_project();
    place.git("push --no-verify");
    let reader = member(&place.world, "reader");

    reader.verdict("run", "PROVEN", &[]);
    place.write("broken.local", "");
    place.sh("git receipt run; git receipt push").ok();
    reader.git("fetch");
    reader
}

#[test]
fn a_fetched_failure_outlasts_its_loss_whatever_becomes_of_the_reflog() {
    let rewind = format!("update-ref {STORE} {STORE}~");
    let delete = format!("update-ref -d {STORE}");
    let empty = format!(
        "update-ref {STORE} $(git -c user.name=a -c user.email=a@b commit-tree -m Less -p {STORE} '{STORE}~^{{tree}}')"
    );
    for (before, loss, after) in [
        (
            "true",
            &rewind,
            "git reflog expire --expire-unreachable=now --all",
        ),
        ("true", &empty, "git reflog expire --expire=now --all"),
        ("git gc -q", &empty, "git reflog expire --expire=now --all"),
        ("git gc -q", &delete, "true"),
    ] {
        let place = passed_project();
        place.git("push");
        let reader = member(&place.world, "reader");
        reader.verdict("check", "PROVEN", &[]);
        reader.sh(before).ok();
        place.write("broken.local", "");
        place.sh("git receipt run; git receipt push").ok();

        reader.git("fetch");
        place.world.remote().git(loss);
        reader.sh(&format!("git fetch --prune && {after}")).ok();
        assert_eq!(ids(&reader), ids(&place), "{before}; {loss}");
    }
}

#[test]
fn a_search_for_pruned_receipts_is_not_stopped_by_a_push_from_here_or_by_an_unrelated_fault() {
    for before in [
        "git receipt run && git receipt push",
        "git symbolic-ref refs/remotes/old/HEAD refs/remotes/old/gone",
    ] {
        let place = passed_project();
        place.git("push");
        let reader = member(&place.world, "reader");
        reader.verdict("check", "PROVEN", &[]);
        reader.sh(&format!("{before} && git gc -q")).ok();
        place.write("broken.local", "");
        place.sh("git receipt run; git receipt push").ok();

        reader.git("fetch");
        place.world.remote().git(&format!("update-ref -d {STORE}"));
        reader.git("fetch --prune");
        reader.receipt("check").fails().says("tests/always.sh");
    }
}

#[test]
fn a_search_for_pruned_receipts_takes_none_of_another_history() {
    let place = passed_project();
    place
        .sh("git push -q && git fetch -q && git receipt check")
        .ok();
    let other = place.world.project("other");
    other.receipt("run -- echo private");
    place.git(&format!("fetch -q {} {STORE}", other.dir.display()));
    let before = ids(&place);

    place.world.remote().git(&format!("update-ref -d {STORE}"));
    place.git("fetch -q --prune");
    assert_eq!(ids(&place), before);
}

#[test]
fn the_first_receipts_that_are_fetched_outlast_a_prune_too() {
    let reader = with_fetched_failure();
    reader.world.remote().git(&format!("update-ref -d {STORE}"));
    reader.git("fetch --prune");
    reader.verdict("check", "PARTIAL", &["disputed"]);
}

#[test]
fn a_displaced_fetch_that_cannot_be_read_leaves_no_verdict_proven() {
    for lost in ["$FETCHED", "$FETCHED^{tree}"] {
        let reader = with_fetched_failure();
        let fetched = reader.git("rev-parse refs/receipts-remote/origin/store");
        let remote = reader.world.remote();
        remote.git(&format!("update-ref {STORE} $(git -c user.name=a -c user.email=a@b commit-tree -m Less $(git mktree < /dev/null))"));
        reader.git("fetch");
        let id = reader.git(&format!("rev-parse {}", lost.replace("$FETCHED", &fetched)));
        reader
            .sh(&format!("rm .git/objects/{}/{}", &id[..2], &id[2..]))
            .ok();

        for _ in 0..2 {
            reader.verdict("check", "UNAVAILABLE", &["store-unreadable"]);
            reader.receipt("run -- true");
        }
        reader.receipt("fetch").ok();
        reader.verdict("check", "PROVEN", &[]);
    }
}

#[test]
fn a_stalled_transfer_ends_and_so_does_the_wait_for_it() {
    let place = passed_project();
    place.git("config receipt.networkTimeout 1s");
    let held = std::fs::File::create(place.dir.join(".git/receipts/sync.lock")).unwrap();
    held.lock().unwrap();
    place
        .receipt("push")
        .refuses("waiting for another push or fetch of receipts");
    held.unlock().unwrap();

    place.git("config remote.origin.receivepack 'cat > /dev/null; :'");
    place.receipt("push").refuses("waiting for the remote");
    place.git("config --unset remote.origin.receivepack");
    place.git("config --unset receipt.networkTimeout");
    place.receipt("push").ok();
}

#[test]
fn fetching_for_one_commit_brings_its_receipts_and_no_others() {
    for allows_filters in [true, false] {
        let place = passed_project();
        place
            .world
            .remote()
            .git(&format!("config uploadpack.allowFilter {allows_filters}"));
        place.write(
            ".receipts.toml",
            place.read(".receipts.toml")
                + "\n[check.part]\nrun = 'true'\nexpect = ['exit']\ninputs = ['tests']\n",
        );
        place.commit("Add a part");
        place.receipt("run").ok();
        place.write("notes", "");
        place.commit("Carry it over");
        place
            .sh("git receipt run test && git push --no-verify && git receipt push")
            .ok();

        let fresh = place.world.clone_as("fresh");
        // Git fetches from the first address.
        fresh.git("init -q --bare ../empty && git remote set-url --add origin ../empty");
        let config = fresh.read(".git/config");
        fresh
            .receipt("fetch --rev HEAD")
            .ok()
            .says("2 new receipts");
        fresh.verdict("check HEAD", "PROVEN", &[]);
        assert_eq!(fresh.read(".git/config"), config);
        assert!(!fresh.exists(".git/shallow"));
        fresh.git("fsck --strict");

        place.write("broken.local", "");
        place.sh("git receipt run test; git receipt push").ok();
        fresh.receipt("fetch --rev HEAD").ok().says("1 new receipt");
        assert_eq!(
            fresh.receipt("check HEAD --json").json()["verdict"],
            "UNPROVEN"
        );
        fresh.receipt("fetch --rev nothing").refuses("nothing");
        fresh.receipt("fetch").ok();
        assert_eq!(ids(&fresh), ids(&place));
    }
}

#[test]
fn old_evidence_is_purged_here_and_on_a_remote() {
    let place = passed_project();
    place.receipt("push --evidence").ok();
    let shared = || {
        place
            .world
            .remote()
            .git("for-each-ref refs/receipt-evidence")
    };
    for remote in ["", "--remote origin"] {
        place
            .receipt(&format!("purge --older-than 1d {remote}"))
            .ok()
            .says("Removed 0");
    }
    assert_ne!(shared(), "");
    place
        .receipt("purge --older-than 2136-01-01 --remote origin")
        .ok();
    assert_eq!(shared(), "");

    place
        .sh("find .git/receipts/evidence -type f -exec touch -d '2 days ago' {} +")
        .ok();
    let old = place.receipt_ids().remove(0);
    let new = run(&place, "echo fresh words");
    place.receipt("purge --older-than 1d").ok();
    place
        .receipt(&format!("show --output {new}"))
        .ok()
        .says("fresh words");
    place.receipt(&format!("show --output {old}")).fails();
}

#[test]
fn in_a_shared_repository_the_group_may_write_all_that_we_make() {
    let place = World::new().repo("first");
    place.git("init -q --shared=group && find .git -type d -exec chmod g+ws {} +");
    place.add_project();
    place.receipt("init").ok();
    place.commit("Start");
    place
        .sh("umask 077; echo new > untracked; git receipt run")
        .ok();
    Bot::start(&place, "s").stop();

    let closed =
        r"\( -type d ! -perm -2070 -o -type f ! -perm -040 -o -type f -perm -200 ! -perm -020 \)";
    assert_eq!(
        place
            .sh(&format!(
                "find .git/receipts .git/objects .git/refs {closed}"
            ))
            .ok()
            .stdout,
        ""
    );
}
