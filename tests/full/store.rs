//! The store at its limits, and beside the first release.

use crate::support::helpers::gits::projects_of_every_git;
use crate::support::helpers::session::{Bot, roll_back, shown};
use crate::support::{Place, Ran, Sshd, TOOLS, World, note_path};

const STORE: &str = "refs/receipts/store";

fn by_first_release(place: &Place, words: &str) -> Ran {
    place.sh(&format!(
        "{}/released/bin/git-receipt {words}",
        TOOLS.display()
    ))
}

#[test]
fn receipts_past_the_limit_of_one_tree_are_kept_and_give_no_proof() {
    // Well-formed receipts of 200 KB, whose signatures are never looked at.
    const PADDED: &str = r#"import hashlib, json, sys
line = json.loads(sys.stdin.readline())
print(json.dumps(line, separators=(",", ":"), ensure_ascii=False))
receipt = json.loads(line["receipt"])
for number in range(690):
    text = json.dumps(receipt | {"kind": "lesson", "padding": f"{number:0200000}"})
    print(json.dumps(line | {"receipt": text, "id": "sha256:" + hashlib.sha256(text.encode()).hexdigest()}))
"#;
    let place = World::new().published_project("first");
    let tree = place.head_tree();
    let note = format!("cat-file blob {STORE}:{}", note_path(&tree));
    place.write(place.home.join("pad.py"), PADDED);
    place.overwrite_note(&tree, &format!("git {note} | python3 ~/pad.py"));

    place.verdict("check HEAD", "UNAVAILABLE", &["store-unreadable"]);
    place.receipt("run --expect exit -- true");
    place.receipt("push").ok();
    let on_remote = place
        .world
        .remote()
        .git(&format!("{note} | grep -c padding"));
    assert_eq!(on_remote, "690");
    assert!(
        place
            .git(&format!("{note} | grep -vc padding"))
            .parse::<u32>()
            .unwrap()
            == 2
    );
}

#[test]
fn an_action_that_makes_90_000_files_audits_clean_in_every_release() {
    let place = World::new().project("first");
    let bot = Bot::start(&place, "s");
    bot.shell(
        "mkdir many && cd many && seq -f 'file-with-an-ordinary-name-%g' 90000 | xargs touch",
    );
    let turn = bot.stop();
    assert_eq!(place.last_receipt()["totals"]["touched"], 90_000);
    assert_eq!(place.last_receipt()["session"]["actions"], 1);
    place.receipt("audit").ok();
    by_first_release(&place, "audit").ok();
    place.receipt(&format!("rollback --dry-run {turn}")).ok();
}

#[test]
fn an_action_of_several_entries_is_rolled_back_whole() {
    let place = World::new().project("first");
    let bot = Bot::start(&place, "s");
    bot.shell("mkdir many && cd many && seq 2001 | xargs touch");
    roll_back(&place, &format!("--action 1 {}", bot.stop()));
    assert!(!place.exists("many"));
}

#[test]
fn a_host_that_freezes_is_given_up() {
    let world = World::new();
    let place = world.project("first");
    let host = Sshd::start(&world, "box");
    host.admit(&place);
    place.git("config receipt.networkTimeout 15s");
    // The check stops its own parent, and lets it go on once the requester has long left.
    let freezes = "[ -e here.local ] || { kill -STOP $PPID; sleep 25; kill -CONT $PPID; }";
    place.write("here.local", "");
    place
        .receipt(&format!(
            "run --expect exit -- sh -c {}",
            shell_words::quote(freezes)
        ))
        .ok();
    let run = place.receipt_ids().remove(0);
    place
        .receipt(&format!("verify {run} --host box"))
        .exits(4)
        .says("stopped answering");
}

#[test]
fn the_first_release_reads_waiting_refs_and_keeps_what_it_does_not_know() {
    let place = World::new().published_project("first");
    let remote = place.world.remote();
    place.write("answer.txt", "42 again\n");
    place.commit("Again");
    place
        .sh("git receipt run && git receipt verify --against HEAD~; git push -q --no-verify")
        .ok();
    place.git(&format!(
        "push --no-verify origin {STORE}:refs/receipts/waiting/$(git rev-parse {STORE})/store"
    ));
    assert_ne!(remote.git("for-each-ref refs/receipts/waiting"), "");

    let old = place.world.clone_as("old");
    by_first_release(&old, "fetch").ok();
    by_first_release(&old, "check HEAD").ok();
    by_first_release(&place, "audit --repair");
    place.receipt("audit").ok();
}

#[test]
fn a_host_with_the_first_release_says_that_it_runs_no_experiments() {
    let world = World::new();
    let place = world.project("first");
    let host = Sshd::start(&world, "box");
    host.admit(&place);
    host.force_command(&format!(
        "{}/released/bin/git-receipt serve",
        TOOLS.display()
    ));
    place.write("answer.txt", "42 again\n");
    place
        .receipt("verify --against HEAD --host box")
        .exits(4)
        .says("upgrade it there");
}

#[test]
fn a_stranger_cannot_come_first_by_dating_a_receipt_ahead() {
    let place = World::new().published_project("first");
    let own = place.receipt_ids().remove(0);
    let mut receipt = place.last_receipt();
    receipt["finished_at"] = "2136-01-01T00:00:00.000Z".into();
    let stranger = place.world.project("stranger");
    place.plant(&place.head_tree(), &stranger.sign_by_hand(receipt));

    assert_eq!(shown(&place, "")["id"], own);
    assert_eq!(
        place.receipt("log -n 1 --json").json()["receipts"][0]["id"],
        own
    );
    place.receipt("log --json").says("2136-01-01");
}

#[test]
fn a_fetched_failure_outlasts_its_loss_on_the_remote_with_every_git_and_ref_backend() {
    for place in projects_of_every_git() {
        // The place is its own teammate: its store becomes that of a remote, and it then forgets it.
        place.write("tests/always.sh", "[ ! -e broken.local ]\n");
        place.commit("Depend on the weather");
        place
            .sh("git init -q --bare ../remote && git push -q ../remote HEAD:refs/heads/main")
            .ok();
        let publish = format!("git receipt run; git push -qf ../remote {STORE}:refs/steps/$STEP");
        place.with_env("STEP", "pass").sh(&publish).ok();
        place.write("broken.local", "");
        place.with_env("STEP", "failure").sh(&publish).ok();
        // A real push puts its commit on top of the remote's.
        place.sh("cd ../remote && git update-ref refs/steps/failure $(git -c user.name=a -c user.email=a@b commit-tree -m More -p refs/steps/pass 'refs/steps/failure^{tree}')").ok();
        let serve = |step: &str| {
            format!("git -C ../remote update-ref {STORE} refs/steps/{step}; git fetch -q")
        };

        for loss in [
            serve("pass"),
            format!("git -C ../remote update-ref -d {STORE}; git fetch -q --prune"),
        ] {
            place.sh("git for-each-ref --format='delete %(refname)' 'refs/receipts*/**' | git update-ref --stdin").ok();
            place
                .sh("rm -rf .git/receipts; git remote remove origin; git gc -q --prune=now")
                .ok();
            place.sh("git remote add origin ../remote; git fetch -q; git remote set-head origin main").ok();
            place
                .sh(&format!(
                    "git -C ../remote update-ref -d {STORE}; git receipt init; git checkout -q ."
                ))
                .ok();
            place.sh(&serve("pass")).ok();
            place.verdict("check", "PROVEN", &[]);

            place.sh(&format!("{}; {loss}", serve("failure"))).ok();
            place.verdict("check", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
        }
    }
}

#[test]
fn a_rollback_backs_up_an_uncommitted_file_of_git_lfs() {
    let place = World::new().project("first");
    place
        .sh("git lfs install --local --skip-repo && git lfs track '*.bin'")
        .ok();
    place.commit("Track");
    let bot = Bot::start(&place, "s");
    bot.shell("echo work > model.bin");
    let report = place.verdict(&format!("rollback {}", bot.stop()), "PROVEN", &[]);
    place.sh("rm -rf .git/lfs").ok();
    assert_eq!(
        place.read(format!("{}/model.bin", report["backup"].as_str().unwrap())),
        "work\n"
    );
}
