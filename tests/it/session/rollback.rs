//! `rollback`: all of the files exactly, or none.

use crate::support::World;
use crate::support::helpers::session::{Bot, files, roll_back, round_trip, run, shown, text};

#[test]
fn line_endings_come_back_whatever_git_converts() {
    for setup in [
        "git config core.autocrlf true",
        "git config core.autocrlf input",
        "echo '* text=auto' > .gitattributes",
    ] {
        let place = World::new().project("dev");
        let make = r"printf 'a\nb\n' > lf; printf 'a\r\nb\r\n' > crlf; printf 'c\r\nd\n' > mixed; cp crlf same";
        place.sh(&format!("{setup}; {make}")).ok();
        place.commit("Endings");
        place.sh(r"printf 'e\r\nf\ng\r\n' > dirty").ok();
        round_trip(
            &place,
            r"echo x > lf; rm crlf; echo x >> mixed; printf 'y\r\n' > dirty; printf 'a\nb\n' > same",
        );
    }
}

#[test]
fn files_from_a_conversion_that_was_switched_off_come_back_as_they_were() {
    let place = World::new().project("dev");
    place.sh(r"printf 'a\r\nb\r\n' > crlf; sleep 0.03; git -c core.autocrlf=true add crlf; git commit -qm Add").ok();
    place.sh("sleep 0.03; touch .git/index").ok();
    roll_back(&place, &run(&place, "echo x > crlf"));
    assert_eq!(place.read("crlf"), "a\r\nb\r\n");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS takes only names in UTF-8")]
fn permissions_links_folders_and_odd_names_come_back() {
    let place = World::new().project("dev");
    place.sh(r#"echo key > private; chmod 600 private; ln -s nowhere link; echo n > "$(printf 'a\n\377"b')"; echo d > ./-d"#).ok();
    place.commit("More");
    place.sh("mkdir empty").ok();
    let script = r#"rm private link ./-d a?*b; chmod 750 test.sh; chmod 640 .gitignore; echo file > link; rm -r tests; ln -s .. tests
        rm answer.txt; mkdir -p answer.txt/deep; echo x > answer.txt/deep/x; echo y > empty/y"#;
    round_trip(&place, script);
    assert!(place.exists("empty") && !place.exists("../always.sh"));
}

#[test]
fn a_file_that_changed_since_stops_everything() {
    let place = World::new().project("dev");
    let id = run(&place, "echo 1 > answer.txt; echo 2 > new.txt; rm -r tests");
    for (change, named) in [
        ("echo mine >> new.txt", "new.txt has changed since"),
        (
            "echo 2 > new.txt; mkdir ../elsewhere; ln -s ../elsewhere tests",
            "tests is in the way of tests/",
        ),
    ] {
        place.sh(change).ok();
        let before = files(&place);
        place
            .receipt(&format!("rollback {id}"))
            .exits(1)
            .says(named)
            .says("nothing was changed");
        assert_eq!((files(&place), place.receipt_ids().len()), (before, 1));
    }
    assert!(!place.exists("../elsewhere/always.sh"));
}

#[test]
fn bytes_that_were_not_kept_stop_everything() {
    let place = World::new().project("dev");
    place
        .sh("git config receipt.snapshotLimit 1k; seq 2000 > big.txt")
        .ok();
    let id = run(&place, "echo 1 > answer.txt; echo small > big.txt");
    place
        .receipt(&format!("rollback {id}"))
        .exits(4)
        .says("the earlier bytes of big.txt were not kept");
    place.receipt(&format!("purge {id}")).ok();
    place
        .receipt(&format!("rollback {id}"))
        .exits(4)
        .says("answer.txt, big.txt");
    assert_eq!(place.read("answer.txt"), "1\n");
}

#[test]
fn a_huge_file_does_not_cost_the_small_ones_their_copies() {
    let place = World::new().project("dev");
    place
        .sh("git config receipt.snapshotLimit 1k; seq 2000 > big.txt; echo mine > notes.txt")
        .ok();
    round_trip(&place, "echo theirs > notes.txt");

    place
        .sh("for n in 1 2 3 4; do seq $n 150 > part$n; done")
        .ok();
    run(&place, "true");
    run(&place, "true");
    let id = run(&place, "rm part?");
    place
        .receipt(&format!("rollback {id}"))
        .exits(4)
        .says("bytes of part1 were not")
        .never_says("bytes of part4");
}

#[test]
fn nothing_goes_without_a_copy() {
    let place = World::new().project("dev");
    place.git("config receipt.snapshotLimit 1k");
    let start = files(&place);
    let id = run(&place, "echo 1 > answer.txt; seq 20000 > big.txt");
    let after = files(&place);
    for flags in ["--dry-run", ""] {
        place
            .receipt(&format!("rollback {id} {flags}"))
            .refuses("no room to keep a copy of big.txt");
    }
    assert_eq!(
        (files(&place), place.receipt_ids().len()),
        (after.clone(), 1)
    );
    place.git("config receipt.snapshotLimit 1m");
    let undo = roll_back(&place, &id);
    assert_eq!(files(&place), start);
    roll_back(&place, &undo);
    assert_eq!(files(&place), after);

    let id = run(&place, "seq 300000 > evicted.txt");
    place
        .sh("git config receipt.snapshotLimit 9m; git config receipt.evidenceLimit 64k")
        .ok();
    place
        .receipt(&format!("rollback {id}"))
        .refuses("no room to keep a copy of evicted.txt");
    assert!(place.exists("evicted.txt"));
}

#[test]
fn a_file_that_only_came_into_sight_is_not_removed() {
    let place = World::new().project("dev");
    let nested = "git init -q new; git init -q old; echo mine | tee new/a old/a old/b a.local";
    place
        .sh(&format!(
            "{nested}; git -C old add .; git -C old commit -qm Work; sleep 0.1"
        ))
        .ok();
    let script = "rm -rf new/.git old/.git; echo more | tee -a new/a old/a; mv a.local a.txt; mv answer.txt moved
        cp -p a.txt copy";
    place
        .receipt(&format!("rollback {}", run(&place, script)))
        .ok()
        .says("a.txt: it was ignored");
    let found = ["new/a", "old/a", "old/b", "a.txt", "answer.txt"].map(|path| place.read(path));
    assert_eq!(
        found,
        ["mine\nmore\n", "mine\nmore\n", "mine\n", "mine\n", "42\n"]
    );
    assert!(!place.exists("moved") && !place.exists("copy"));
}

#[test]
fn sessions_add_no_line_to_the_log() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.write("answer.txt", "1\n");
    roll_back(&place, &bot.stop());
    run(&place, "true");
    let log = place.sh("git -c notes.displayRef=refs/receipts/notes log -1");
    log.ok().says("ad hoc").never_says("session");
    place.receipt("audit").ok();
}

#[test]
fn one_action_can_be_undone_and_a_dry_run_changes_nothing() {
    let place = World::new().project("dev");
    let (start, bot) = (files(&place), Bot::start(&place, "s"));
    bot.write("answer.txt", "first\n");
    bot.write("other.txt", "other\n");
    bot.write("answer.txt", "second\n");
    bot.shell("git add -A && git commit -qm Work");
    place.write("stray.txt", "perhaps the person's\n");
    let id = bot.stop();
    let git_state = || {
        (
            place.git("rev-parse HEAD"),
            std::fs::read(place.dir.join(".git/index")).unwrap(),
        )
    };
    let (before, untouched) = (files(&place), git_state());

    place
        .receipt(&format!("rollback {id} --dry-run"))
        .ok()
        .says("restore: answer.txt")
        .says("remove: other.txt");
    place.verdict(
        &format!("rollback {id} --action 1"),
        "UNPROVEN",
        &["changed-since"],
    );
    place
        .receipt(&format!("rollback {id} --action 9"))
        .refuses("has no action 9");
    place.receipt("rollback HEAD").refuses("is a commit");
    assert_eq!((files(&place), place.receipt_ids().len()), (before, 1));

    let undo = shown(&place, &roll_back(&place, &format!("{id} --action 3")));
    assert_eq!(
        [place.read("answer.txt"), place.read("other.txt")],
        ["first\n", "other\n"]
    );
    assert_eq!(shown(&place, &id)["rollbacks"][0], undo["id"]);
    let session = &undo["receipt"]["session"];
    assert_eq!(
        [
            text(&session["status"]),
            text(&session["rollback_of"]),
            text(&undo["verdict"])
        ],
        ["rolled_back", &id, "PROVEN"]
    );
    place
        .receipt(&format!("rollback {id}"))
        .ok()
        .says("stray.txt: no action accounts")
        .says("git add -A");
    assert!(place.exists("stray.txt"));
    roll_back(&place, &format!("{id} --all"));
    place
        .receipt(&format!("rollback {id}"))
        .ok()
        .says("Nothing to roll back");
    assert_eq!((files(&place), git_state()), (start, untouched));
}

#[test]
fn the_persons_edit_between_two_actions_is_not_thrown_away() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.write("answer.txt", "first\n");
    place.write("answer.txt", "the person's\n");
    bot.event("before", "file:write", "answer.txt");
    bot.write("answer.txt", "second\n");
    let id = bot.stop();
    place
        .receipt(&format!("rollback {id}"))
        .exits(1)
        .says("answer.txt was changed by something else");
    roll_back(&place, &format!("{id} --action 2"));
    assert_eq!(place.read("answer.txt"), "the person's\n");
}

#[test]
fn a_change_of_the_ignore_rules_costs_no_file() {
    let place = World::new().project("dev");
    place.sh("echo precious > a.local; echo precious > b.local; echo mine > notes.txt; echo mine > more.txt").ok();
    let id = run(
        &place,
        "printf 'notes.txt\\nmore.txt\\n' > .gitignore; echo edited >> b.local; echo edited >> more.txt",
    );
    place
        .receipt(&format!("rollback {id}"))
        .ok()
        .says("b.local: it was ignored");
    let found =
        [".gitignore", "a.local", "b.local", "notes.txt", "more.txt"].map(|path| place.read(path));
    assert_eq!(
        found,
        [
            "*.local\n",
            "precious\n",
            "precious\nedited\n",
            "mine\n",
            "mine\n"
        ]
    );
}

#[test]
fn a_rollback_that_is_killed_can_be_undone_or_finished() {
    let place = World::new().project("dev");
    let start = files(&place);
    let id = run(
        &place,
        "mkdir many; for n in $(seq 100 399); do echo same > many/$n; done; echo 1 > answer.txt",
    );
    let after = files(&place);
    let crash = || {
        let mut child = place.spawn(&format!("rollback {id}"));
        while place.exists("many/100") && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(!place.exists("many/100"));
    };
    crash();
    let is_plan = |id: &String| shown(&place, id)["reasons"][0]["code"] == "plan-only";
    roll_back(
        &place,
        &place.receipt_ids().into_iter().find(is_plan).unwrap(),
    );
    assert_eq!(files(&place), after);
    crash();
    place.receipt(&format!("rollback {id}")).ok();
    assert_eq!(files(&place), start);
}

#[test]
fn a_strangers_receipt_writes_nothing() {
    let world = World::new();
    let (owner, stranger) = (world.published_project("owner"), world.clone_as("stranger"));
    let id = run(&stranger, "rm answer.txt");
    stranger.receipt("push origin").ok();
    owner.sh("git receipt fetch && rm answer.txt").ok();
    owner
        .receipt(&format!("rollback {id}"))
        .refuses("cannot be relied on");
    assert!(!owner.exists("answer.txt"));
}

#[test]
fn staged_bytes_come_back_after_git_has_pruned_them() {
    let place = World::new().project("dev");
    place.sh("echo mine >> answer.txt; git add answer.txt").ok();
    round_trip(
        &place,
        "echo bad > answer.txt; git add -A; git gc -q --prune=now",
    );
}

#[test]
fn files_that_are_first_ignored_and_then_destroyed_come_back() {
    let place = World::new().project("dev");
    place.sh("mkdir notes; echo mine | tee notes/a b c").ok();
    let (start, bot) = (files(&place), Bot::start(&place, "s"));
    bot.shell(r"printf 'notes\nb\nc\n' >> .gitignore");
    bot.shell("echo theirs > b");
    bot.shell("echo theirs > c; sed -i '$d' .gitignore");
    bot.shell("git clean -fdXq");
    roll_back(&place, &bot.stop());
    assert_eq!(files(&place), start);
}

#[test]
fn a_refusal_points_to_all_after_a_formatter_and_to_the_right_worktree() {
    let place = World::new().project("dev");
    place.git("worktree add -q ../linked");
    let linked = place.in_dir("../linked");
    let bot = Bot::start(&linked, "s");
    bot.write("a.js", "a=1");
    linked.write("a.js", "a = 1;\n");
    let id = bot.stop();
    place
        .receipt(&format!("rollback {id}"))
        .refuses("was made in the worktree `linked`");
    linked
        .receipt(&format!("rollback {id}"))
        .exits(1)
        .says(" --all");
    roll_back(&linked, &format!("{id} --all"));
    assert!(!linked.exists("a.js"));
}
