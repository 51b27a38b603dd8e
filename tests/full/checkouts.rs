//! History and required filters with real tools, on a real host, and between two releases.

use crate::support::helpers::checkouts::{
    add_secret, history_seen, project_with_filter, project_with_history,
};
use crate::support::helpers::replaying::replay;
use crate::support::{Place, SOURCE, Sshd, TOOLS, World};

/// Takes out of a message the keys that the first release neither sends nor reads.
const FIRST_RELEASE: &str =
    "[message.pop(key, 0) for key in ('features', 'histories', 'history', 'filters')]";

fn host_for(place: &Place) -> Sshd {
    let host = Sshd::start(&place.world, "ci-box");
    host.admit(place);
    host
}

/// Has every message to and from `host` edited by this Python statement.
fn edit_messages(host: &Sshd, statement: &str) {
    host.account.write("edit.py", statement);
    let edit = format!(
        "python3 {SOURCE}/tests/fixtures/edit_frames.py \"$(cat {}/edit.py)\"",
        host.account.dir.display()
    );
    // The first stage would hold the connection open after `serve` has ended.
    host.account.write_script("serve", &format!("rm -f ~/in; mkfifo ~/in; exec 3<&0; {edit} <&3 >~/in 2>/dev/null &\ngit-receipt serve <~/in | {edit}"));
    host.force_command(&format!("{}/serve", host.account.dir.display()));
}

/// How many bytes a matching replay on the host is sent.
#[track_caller]
fn bytes_sent(place: &Place) -> u64 {
    let counting = "f() { tee ~/sent | ssh -F ~/ssh_config \"$@\"; }; f";
    let place = place.with_env("GIT_SSH_COMMAND", counting);
    replay(&place, "--host ci-box", "match", "PROVEN", &[]);
    std::fs::metadata(place.home.join("sent")).unwrap().len()
}

#[track_caller]
fn assert_host_sees_the_same(place: &Place, host: &Sshd) {
    place.verdict("run", "PROVEN", &[]);
    replay(place, "--host ci-box", "match", "PROVEN", &[]);
    assert_eq!(history_seen(&host.account), history_seen(place));
}

#[test]
fn setuptools_scm_and_hatch_vcs_find_the_version_here_and_on_a_host() {
    let project = "[project]\nname = 'sample'\ndynamic = ['version']\n";
    let tools = [
        ("setuptools_scm", "[tool.setuptools_scm]\n"),
        (
            "hatchling version",
            "[tool.hatch.version]\nsource = 'vcs'\n",
        ),
    ];
    for (module, table) in tools {
        let place = World::new().project("first");
        let _host = host_for(&place);
        place.write("pyproject.toml", format!("{project}{table}"));
        place.write(
            "tests/version.sh",
            format!(
                "{}/bin/python3 -m {module} | grep -x '2.5.1.dev1+g[0-9a-f]*'\n",
                TOOLS.display()
            ),
        );
        place
            .sh("git add -A && git commit -qm Version && git tag v2.5.0")
            .ok();
        place.commit("More");
        place.verdict("run", "PROVEN", &[]);
        place
            .receipt("verify --explain")
            .exits(1)
            .says("passes only with git's history");

        place.configure("history = true");
        place.git("commit -qa --amend --no-edit");
        place.write("untracked.txt", "");
        for command in ["run", "verify --local --host ci-box", "run --clean"] {
            place.verdict(command, "PROVEN", &[]);
        }
    }
}

#[test]
fn a_host_sees_the_history_of_every_kind_of_clone_and_nothing_else() {
    let clones = [
        ("", ""),
        ("--object-format=sha256", ""),
        ("", "--filter=tree:0"),
        ("", "--depth 2 --no-single-branch"),
    ];
    for (init_flags, clone_flags) in clones {
        let place = project_with_history(&World::new(), init_flags, clone_flags);
        let host = host_for(&place);
        assert_host_sees_the_same(&place, &host);
        place.sh("echo edit >> notes.txt; touch untracked").ok();
        assert_host_sees_the_same(&place, &host);

        let refs = host.account.read(host.account.home.join("refs"));
        assert!(
            !refs.contains("private") && !refs.contains("receipts"),
            "{refs}"
        );
        let commits = host.account.sh("cd ~/.cache/git-receipt/projects/*/ && git cat-file --batch-all-objects --batch-check").ok();
        commits
            .says(&place.git("rev-parse origin/main"))
            .never_says(&place.git("rev-parse private"));
    }
}

#[test]
fn a_host_that_has_a_shallow_history_is_sent_the_rest_and_submodules_too() {
    let world = World::new();
    let place = project_with_history(&world, "", "--depth 1 --no-single-branch");
    let (host, library) = (host_for(&place), world.project("library"));
    assert_host_sees_the_same(&place, &host);

    library.git("tag -am Library lib-2.0");
    library.commit("More");
    place.git(&format!("submodule add -q {} lib", library.dir.display()));
    place.git("commit -qm Library && git fetch -q --unshallow --tags");
    assert_host_sees_the_same(&place, &host);
}

#[test]
fn a_host_is_sent_only_the_history_that_it_lacks() {
    let place = project_with_history(&World::new(), "", "");
    let host = host_for(&place);
    place
        .sh("set -e; noise() { head -c 300000 /dev/urandom > $1; git add -A; git commit -qm $1; }
            noise deleted; git rm -q deleted; noise kept; for n in $(seq 300); do git tag -am $n t$n; done")
        .ok();
    let sent_after = |script: &str| {
        place.sh(&format!("{script} && git receipt run")).ok();
        bytes_sent(&place)
    };
    assert!((600_000..700_000).contains(&sent_after("true")));
    assert!(sent_after("echo more >> notes.txt; git commit -qam More") < 4_000);
    assert!(sent_after("git commit -q --amend -m Again; echo edit >> notes.txt") < 4_000);
    assert!(sent_after("git tag -am Second v2.0") < 15_000);

    host.account.git("config --global receipt.cacheLimit 100k");
    assert!(sent_after("true") < 4_000);
    assert!(sent_after("true") > 600_000, "the project was evicted");
    assert_eq!(history_seen(&host.account), history_seen(&place));
}

#[test]
fn a_puller_replays_with_its_own_history() {
    let world = World::new();
    let (place, puller) = (world.published_project("first"), world.person("puller"));
    place.configure("history = true");
    place.write(
        "tests/version.sh",
        "git describe && git diff origin/main...\n",
    );
    place
        .receipt(&format!("key trust puller {}", puller.key()))
        .ok();
    place.sh("git tag -am First v1.0 && git add -A && git commit -qm History && git receipt run && git -c receipt.policy=HEAD push --follow-tags").ok();

    let pending =
        "bwrap --dev-bind / / --unshare-uts --hostname puller git receipt verify --pending --json";
    puller.git(&format!(
        "clone -q file://{} . && git receipt fetch",
        world.remote().dir.display()
    ));
    puller.sh(pending).verdict("PROVEN", &[]);

    let shallow = puller.in_dir("../shallow");
    puller.git(&format!(
        "clone -q --depth 1 file://{} ../shallow",
        world.remote().dir.display()
    ));
    shallow.receipt("fetch").ok();
    shallow.sh(pending).verdict("PARTIAL", &["not-reproduced"]);
}

#[test]
fn a_host_refuses_a_history_with_a_bad_name_or_a_hole() {
    let place = project_with_history(&World::new(), "", "");
    let host = host_for(&place);
    place.receipt("run").ok();
    let project = "message['history']['project']";
    let not_tags = place.git("rev-parse HEAD:answer.txt");
    let edits = [
        (
            format!("{project}['branches'][0]['remote'] = '../up'"),
            "git forbids",
        ),
        (
            format!("{project}['branches'][0]['name'] = 'two\\nlines'"),
            "git forbids",
        ),
        (format!("{project}['tags'] = '{not_tags}'"), "git forbids"),
        (
            format!("{project}['branches'][0]['tip'] = '1' * 40"),
            "bad object",
        ),
        ("del message['history']".to_owned(), "out of turn"),
    ];
    for (edit, complaint) in edits {
        edit_messages(&host, &format!("if message['type'] == 'replay': {edit}"));
        place
            .receipt("verify --host ci-box")
            .exits(4)
            .says("host-failed")
            .says(complaint);
    }
    assert_eq!(place.receipt_ids().len(), 1);
    edit_messages(&host, "pass");
    replay(&place, "--host ci-box", "match", "PROVEN", &[]);
}

#[test]
fn with_the_first_releases_messages_all_works_but_history() {
    let place = World::new().project("first");
    let host = host_for(&place);
    edit_messages(&host, FIRST_RELEASE);
    let dated = "[check.dated]\nrun = 'git log'\nexpect = ['exit']\nhistory = true\n";
    place.write(
        ".receipts.toml",
        format!("{dated}{}", place.read(".receipts.toml")),
    );
    place.receipt("run").ok();

    let report = place.receipt("verify --host ci-box --json").json();
    let outcome = |check: usize| report["checks"][check]["replays"][0]["outcome"].clone();
    assert_eq!([outcome(0), outcome(1)], ["unavailable", "match"]);
    let words = "verify --host ci-box --check dated";
    place.verdict(words, "UNAVAILABLE", &["unknown-format"]);
    place
        .receipt(words)
        .says("next: upgrade git-receipt on ci-box");
    place
        .receipt("doctor --host ci-box")
        .exits(1)
        .says("upgrade it there");
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_host_restores_files_only_with_a_working_filter_of_its_own_and_never_refutes_without() {
    let place = project_with_filter(&World::new(), "--local");
    let host = host_for(&place);
    place
        .receipt(&format!("key trust ci-box {}", host.account.key()))
        .ok();
    place.receipt("run").ok();
    let assert_absent = || {
        replay(
            &place,
            "--host ci-box",
            "unavailable",
            "PARTIAL",
            &["files-absent"],
        );
        place.verdict("check", "PROVEN", &[]);
    };
    assert_absent();
    edit_messages(&host, FIRST_RELEASE);
    assert_absent();

    edit_messages(&host, "pass");
    let set_filter = |command: &str| {
        let settings =
            format!("[filter \"rot\"]\nrequired = true\nsmudge = {command}\nclean = {command}\n");
        let config = host.account.home.join(".gitconfig");
        host.account
            .write(&config, host.account.read(&config) + &settings);
    };
    set_filter("false");
    assert_absent();
    set_filter("tr a-z n-za-m");
    replay(&place, "--host ci-box", "match", "PROVEN", &[]);
}

#[test]
fn a_long_running_filter_process_is_borrowed_too() {
    let place = World::new().project("first");
    // Under another name, git-lfs is a filter like any other, with its content in the git folder.
    place.git(
        "config filter.big.process 'git-lfs filter-process' && git config filter.big.required true",
    );
    add_secret(&place, "big");
    assert!(place.git("show HEAD:secret.txt").contains("oid sha256:"));
    for command in ["run", "verify", "run --clean"] {
        place.verdict(command, "PROVEN", &[]);
    }
}

fn git_crypt_project(world: &World) -> Place {
    let place = world.published_project("first");
    place
        .sh("git-crypt init && git-crypt export-key ~/key")
        .ok();
    add_secret(&place, "git-crypt");
    place
}

#[test]
fn git_crypt_files_are_plain_here_and_absent_on_a_host_and_never_leave_in_plain() {
    let world = World::new();
    let place = git_crypt_project(&world);
    let host = host_for(&place);
    place.configure("history = true");
    place
        .receipt(&format!("key trust ci-box {}", host.account.key()))
        .ok();
    place
        .sh("git commit -qam Host && git receipt run && git -c receipt.policy=HEAD push")
        .ok();
    place.write("secret.txt", "swordfish, edited\n");
    place.write("secret.new", "swordfish, untracked\n");
    for command in ["run", "verify --local", "run --clean"] {
        place.verdict(command, "PROVEN", &[]);
    }
    let kept = replay(&place, "--keep", "match", "PROVEN", &[])["kept"].clone();
    assert!(!place.exists(format!("{}/.git/git-crypt", kept.as_str().unwrap())));

    replay(
        &place,
        "--host ci-box",
        "unavailable",
        "PARTIAL",
        &["files-absent"],
    );
    place.verdict("check", "PROVEN", &[]);
    place.receipt("push --evidence").ok();
    let objects = "git cat-file --batch-all-objects --batch";
    let on_host = host
        .account
        .sh(&format!("cd ~/.cache/git-receipt/projects/*/ && {objects}"));
    for stored in [on_host, world.remote().sh(objects)] {
        stored
            .ok()
            .says("secret.new")
            .says("GITCRYPT")
            .never_says("swordfish")
            .never_says("GITCRYPTKEY");
    }

    place.sh("rm tests/secret.sh; git receipt run").ok();
    replay(
        &place,
        "--host ci-box",
        "match",
        "PARTIAL",
        &["files-absent"],
    );
}

#[test]
fn git_crypt_files_are_plain_and_unedited_in_a_sandbox_that_hides_the_key() {
    let place = git_crypt_project(&World::new());
    place.write("tests/unedited.sh", "git diff --quiet\n");
    place.git(&format!(
        "config receipt.wrapper {SOURCE}/docs/recipes/sandbox"
    ));
    place.verdict("run --clean", "PROVEN", &[]);
}

#[test]
fn a_run_in_a_locked_clone_neither_proves_nor_refutes() {
    let place = git_crypt_project(&World::new());
    place
        .sh("git receipt run && git push && git-crypt lock")
        .ok();
    let failure = ["tests-failed", "exit-nonzero", "files-absent"];
    place.verdict("run", "UNPROVEN", &failure);
    place.verdict("run --clean", "UNPROVEN", &failure);
    place.verdict("check", "PROVEN", &[]);

    place
        .sh("git rm -q tests/secret.sh && git commit -qm Independent")
        .ok();
    place.verdict("run", "PARTIAL", &["files-absent"]);
    replay(&place, "", "match", "PARTIAL", &["files-absent"]);
    place.sh("git-crypt unlock ~/key").ok();
    replay(&place, "", "match", "PROVEN", &[]);
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_host_can_replay_a_history_with_no_commit() {
    let place = World::new().repo("first");
    let _host = host_for(&place);
    place.add_project();
    place.configure("history = true");
    place.receipt("run").ok();
    replay(&place, "--host ci-box", "match", "PROVEN", &[]);
}

#[test]
fn files_that_a_host_has_are_not_sent_again_with_the_history() {
    let place = World::new().project("first");
    let _host = host_for(&place);
    place
        .sh("head -c 300000 /dev/urandom > noise; git receipt run")
        .ok();
    assert!(bytes_sent(&place) > 300_000);
    place.configure("history = true");
    place
        .sh("git add -A && git commit -qm Noise && git receipt run")
        .ok();
    assert!(bytes_sent(&place) < 4_000);
}
