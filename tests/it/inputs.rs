//! Checks with `inputs`: what they see, how far their verdicts carry, and their warm checkouts.

use crate::support::helpers::inputs::two_packages;
use crate::support::{Ran, World, eventually, send_signal};

#[test]
fn a_verdict_carries_to_every_tree_with_the_same_inputs() {
    let world = World::new();
    let ana = two_packages(&world, "");
    ana.publish(&world);
    ana.receipt("run").ok();
    assert_eq!(ana.ran(), "a b");
    assert_eq!(ana.last_receipt()["clean"], serde_json::Value::Null);
    let first_tree = ana.head_tree();

    ana.sh("echo more | tee -a docs/guide.txt a/README.md; git commit -qam Docs")
        .ok();
    let result = ana.verdict("check HEAD", "PROVEN", &[]);
    assert_eq!(result["checks"][0]["carried"]["tree"], first_tree.as_str());
    ana.receipt("check").ok().says("which has the same inputs");
    ana.receipt("show HEAD").ok().says("in a warm checkout");
    ana.receipt("run --reuse")
        .ok()
        .says("2 checks: 0 ran, 2 carried");
    ana.sh("git push -q").ok();
    ana.receipt("export --format markdown HEAD")
        .ok()
        .says("carried from run");
    ana.receipt("status").says("a: PROVEN");
    assert_eq!(ana.ran(), "");

    let ben = world.clone_as("ben");
    ben.receipt("init").ok();
    ben.verdict("check HEAD", "PROVEN", &[]);
    ben.receipt("verify --local").ok().says("match");

    ana.write("a/new.txt", "uncommitted");
    ana.receipt("check").fails().says("a/new.txt");
    ana.receipt("run --reuse").ok();
    assert_eq!(ana.ran(), "a");
    ana.receipt("verify --local --check a").ok();
    ana.sh("rm ~/ran; echo 2 >core/lib.txt; git receipt run --reuse")
        .ok();
    assert_eq!(ana.ran(), "a b");
    ana.receipt("audit").ok();
}

#[test]
fn a_server_accepts_a_carried_verdict_and_no_other() {
    let world = World::new();
    let ana = two_packages(&world, "");
    ana.publish(&world);
    world
        .remote()
        .write_script("hooks/pre-receive", "exec git receipt hook pre-receive");
    ana.sh("git receipt run && git receipt push").ok();
    ana.sh("echo more >>docs/guide.txt; git commit -qam Docs; git push --no-verify")
        .ok();
    ana.sh("echo 2 >core/lib.txt; git commit -qam Core; git push --no-verify")
        .fails()
        .says("no-receipt");
}

#[test]
fn stock_git_gives_the_same_fingerprint() {
    let ana = two_packages(&World::new(), "");
    ana.receipt("run a").ok();
    let tree = ana
        .sh("export GIT_INDEX_FILE=~/index; git add a/test.sh core; git write-tree")
        .ok()
        .stdout;
    assert_eq!(ana.last_receipt()["workspace_before"], tree.trim());
}

#[test]
fn a_failure_carries_too_and_a_branch_cannot_narrow_the_list() {
    let world = World::new();
    let ana = two_packages(&world, "");
    ana.publish(&world);
    ana.write("a/test.sh", "test ! -e core/lib.txt");
    ana.receipt("run").exits(1);
    ana.write("docs/guide.txt", "Other words");
    ana.verdict_on("a", "", "UNPROVEN", &["exit-nonzero"]);

    ana.sh("sed -i \"s|'/a', '/core'|'/a'|\" .receipts.toml; git receipt run a")
        .ok();
    ana.verdict_on("a", "", "UNPROVEN", &["exit-nonzero"]);
}

#[test]
fn a_missing_input_is_named_and_the_mended_check_is_not_flaky() {
    let world = World::new();
    let ana = two_packages(&world, "");
    ana.publish(&world);
    ana.write("docs/other.txt", "");
    ana.write("a/test.sh", "cd a; cat ../docs/guide.txt");
    ana.receipt("run a")
        .exits(1)
        .says("add at the end of `inputs`: \"/docs/guide.txt\"");
    ana.write("a/test.sh", "grep -qs Read docs/guide.txt");
    ana.receipt("run a").exits(1).never_says("add at the end");
    ana.receipt("verify --local --explain --check a")
        .exits(1)
        .says("add at the end of `inputs`: \"/docs/guide.txt\"");

    ana.sh("sed -i \"s|'/a', |'/a', '/docs/guide.txt', |\" .receipts.toml; git receipt run a")
        .ok();
    ana.verdict_on("a", "", "PARTIAL", &["check-changed"]);
    ana.sh("git config receipt.policy HEAD; git add -A; git commit -qm Fix")
        .ok();
    ana.verdict_on("a", "", "PROVEN", &[]);
}

#[test]
fn a_check_sees_nothing_but_its_inputs() {
    let ana = two_packages(&World::new(), "");
    ana.sh(r#"ln -s ../docs/guide.txt a/out; ln -s "$PWD/docs" a/absolute; ln -s ../core/lib.txt a/in
        ln -s .. a/up; ln -s up/.. a/above; ln -s loop a/loop; echo '*.local' >.gitignore; touch a/x.local"#).ok();
    ana.write(
        "b/test.sh",
        "mkdir -p b/built core/built; touch b/built/x core/built/x left",
    );
    ana.write("a/test.sh", "find . -path ./.git -prune -o ! -name . -print | sort | xargs >~/seen; git log --stat >>~/seen");
    for words in [
        "run b",
        "run a",
        "run b",
        "run a",
        "run --clean a",
        "verify --local --check a",
    ] {
        ana.receipt(words).ok();
        if words.ends_with('a') {
            let seen = ana.read(ana.home.join("seen"));
            assert_eq!(
                seen.lines().next(),
                Some("./a ./a/in ./a/test.sh ./a/up ./core ./core/lib.txt")
            );
            assert!(!seen.contains("docs") && !seen.contains("Start"), "{seen}");
        }
    }
}

#[test]
fn products_and_dates_stay_until_they_could_mislead() {
    let ana = two_packages(&World::new(), "setup = 'echo setup >>~/ran'");
    ana.write("a/old.txt", "");
    ana.write("a/test.sh", "test -e a/built && echo kept >>~/ran; test a/built -nt a/old.txt && echo current >>~/ran; sleep 0.05; touch a/built");
    for (script, expected) in [
        ("git receipt run a", "a setup"),
        (
            "git receipt run b; git receipt run a",
            "a b current kept setup",
        ),
        ("git receipt run a", "a current kept"),
        ("echo edit >a/old.txt; git receipt run a", "a kept setup"),
        ("git receipt run --clean a", "a setup"),
        ("rm a/old.txt; git receipt run a", "a setup"),
        ("rm -r ~/.cache; git receipt run a", "a setup"),
        (
            "git config receipt.warmLimit 1; git receipt run a; git receipt run a",
            "a a kept setup",
        ),
    ] {
        ana.sh(&format!("export XDG_CACHE_HOME=~/.cache; {script}"))
            .ok();
        assert_eq!(ana.ran(), expected, "{script}");
    }
}

#[test]
fn a_killed_or_meddling_run_leaves_nothing_wrong_behind() {
    let ana = two_packages(&World::new(), "");
    ana.write(
        "a/test.sh",
        r#"test "$(cat core/lib.txt)" = 1 && test ! -e half || exit 1
        if [ -e ~/meddle ]; then echo 2 >core/lib.txt; touch half; fi
        if [ -e ~/hang ]; then echo $$ >~/pid; touch ~/started; exec sleep 60; fi"#,
    );
    ana.sh("git receipt run a; touch ~/meddle").ok();
    ana.verdict("run a", "PARTIAL", &["workspace-changed"]);
    ana.sh("touch ~/hang").ok();
    let mut hanging = ana.spawn("run a");
    eventually("the start", || ana.exists(ana.home.join("started")));

    ana.sh("rm ~/meddle ~/hang; git receipt run a").ok();
    send_signal("KILL", hanging.id());
    ana.sh("kill $(cat ~/pid)");
    hanging.wait().unwrap();
    for run in [ana.spawn("run a"), ana.spawn("run a")] {
        Ran::of(run).ok();
    }
}

#[test]
fn what_one_check_does_to_git_is_gone_for_the_next() {
    let ana = two_packages(&World::new(), "");
    ana.write("b/test.sh", "git tag v1; git config left.by b");
    ana.write(
        "a/test.sh",
        "! git show v1:b/test.sh && ! git config left.by && mkdir out",
    );
    ana.receipt("run b").ok();
    ana.receipt("run a").ok();
    ana.receipt("run a")
        .exits(1)
        .says("`run --clean` starts without them");
}

#[test]
fn a_run_in_place_carries_only_as_partial() {
    for (keys, verdict, codes) in [
        ("", "PARTIAL", &["inputs-unenforced"][..]),
        ("tolerate = ['inputs-unenforced']", "PROVEN", &[]),
    ] {
        let ana = two_packages(&World::new(), &format!("confine = false\n{keys}"));
        ana.write("a/test.sh", "cat docs/guide.txt");
        ana.receipt("run").ok();
        ana.verdict("check", "PROVEN", &[]);
        ana.write("docs/guide.txt", "Other words");
        ana.verdict("check", verdict, codes);
        ana.write("core/lib.txt", "2");
        ana.verdict_on("a", "", "UNPROVEN", &["no-receipt"]);
    }
}

#[test]
fn a_list_that_cannot_work_is_refused_before_anything_runs() {
    let ana = two_packages(&World::new(), "");
    for (keys, cause) in [
        ("inputs = ['/a', '/cor']", "no file matches `/cor`"),
        ("inputs = ['/a', '!*']", "leave no file"),
        ("inputs = []", "names no file"),
        ("inputs = ['./a']", "from the root"),
        (
            "inputs = ['/a']\nhistory = true",
            "cannot go with `history`",
        ),
        ("confine = false", "without `inputs`"),
    ] {
        ana.write(
            ".receipts.toml",
            format!("[check.first]\nrun = 'echo first >~/ran'\n[check.a]\nrun = 'true'\n{keys}"),
        );
        ana.receipt("run").refuses(cause);
        assert_eq!(ana.ran(), "");
    }
}

#[test]
fn a_push_that_is_refused_over_prose_mentions_inputs() {
    let place = World::new().published_project("first");
    place
        .sh("git receipt init; git receipt run; echo typo >README.md")
        .ok();
    place.commit("Docs");
    place
        .sh("git push")
        .fails()
        .says("`inputs` can leave it out");
}

#[test]
fn edits_in_a_submodule_count_against_the_checks_that_have_it_as_an_input() {
    let ana = two_packages(&World::new(), "");
    ana.sh("git init -q a/sub && cd a/sub && echo 1 >file && git add file && git commit -qm One")
        .ok();
    ana.commit("Add a submodule");
    ana.write("a/sub/file", "2\n");
    ana.verdict("run a", "PARTIAL", &["dirty-submodule"]);
    ana.verdict("run b", "PROVEN", &[]);
}

#[test]
fn status_says_that_a_verdict_is_carried() {
    let ana = two_packages(&World::new(), "");
    ana.receipt("run").ok();
    ana.receipt("status").never_says("carried");
    let tree = ana.head_tree();
    ana.write("docs/guide.txt", "Fixed\n");
    ana.receipt("status")
        .says(&format!("carried from tree {}", &tree[..7]));
}

#[test]
fn a_range_runs_a_failing_check_once_for_the_same_inputs() {
    let ana = two_packages(&World::new(), "");
    ana.write("a/test.sh", "false\n");
    ana.commit("Break it");
    ana.write("docs/guide.txt", "Fixed\n");
    ana.commit("Docs");
    for _ in 0..2 {
        let result = ana
            .receipt("--json run --rev HEAD~2..HEAD a")
            .exits(1)
            .json();
        assert_eq!(result["checks"][1]["verdict"], "UNPROVEN");
        let cure = result["checks"][0]["cure"].as_str().unwrap();
        assert!(
            cure.contains(&ana.git("rev-parse --short=7 HEAD^")) && cure.contains("--rev"),
            "{cure}"
        );
        assert_eq!(ana.ran(), "a");
    }
}

#[test]
fn what_could_mislead_the_next_run_does_not_stay_in_a_warm_checkout() {
    let ana = two_packages(&World::new(), "");
    ana.write(".gitignore", "*.o\n");
    ana.write("a/tsconfig.json", "{}");
    ana.write(
        "a/test.sh",
        "ls a | grep -E 'x.(o|snap)' >>~/ran; touch a/x.o a/x.snap; . ~/ending",
    );
    for (before, ending, expected) in [
        ("true", "false", "a"),
        ("true", "true", "a x.o"),
        (
            "echo '{ }' >a/tsconfig.json",
            "echo 'cat: No space left on device'; false",
            "a",
        ),
        ("true", "true", "a"),
    ] {
        ana.write(ana.home.join("ending"), ending);
        ana.sh(&format!("{before}; git receipt run a"));
        assert_eq!(ana.ran(), expected, "{before}; {ending}");
    }
}

#[test]
fn a_file_that_was_changed_in_a_warm_checkout_is_put_right() {
    let ana = two_packages(&World::new(), "");
    let ana = ana.with_env("XDG_CACHE_HOME", ana.home.join("cache"));
    ana.write("a/test.sh", "grep 1 core/lib.txt");
    ana.receipt("run a").ok();
    for harm in ["echo 2 >lib.txt", "rm lib.txt"] {
        ana.sh(&format!(
            "cd ~/cache/git-receipt/warm/*/0/tree/core && {harm}"
        ))
        .ok();
        ana.sh("echo >>a/test.sh").ok();
        ana.verdict("run a", "PROVEN", &[]);
    }
}

#[test]
fn a_warm_pass_that_a_cold_run_contradicts_is_not_repeated() {
    let place = two_packages(&World::new(), "");
    place.write("a/test.sh", "touch built.o");
    place.receipt("run a").ok();
    place.write("a/test.sh", "test -e built.o");
    place.receipt("run a").ok();
    place.receipt("run a --clean").exits(1);
    place
        .receipt("check")
        .exits(1)
        .never_says("lacks your ignored files");
    place.receipt("run a").exits(1);
}

#[test]
fn a_directory_outside_the_inputs_is_refused() {
    let place = two_packages(&World::new(), "directory = 'docs'");
    place.receipt("run a").refuses("add \"/docs\"");
}
