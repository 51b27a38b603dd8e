//! The agent gate weighs its own pass against the other runs on the same files, as `check` does.

use crate::support::{Place, Ran, World, eventually};

fn moody_project() -> Place {
    let project = World::new().project("first");
    project.write("tests/moody.sh", "[ ! -e ~/sulk ]\n");
    project.commit("Add a test that depends on the machine");
    project
}

fn claims(project: &Place) -> Ran {
    project.receipt_with_input("claims --json", "All tests pass.")
}

fn stop(project: &Place) -> Ran {
    let event = r#"{"event": "stop", "session": "one", "message": "All tests pass."}"#;
    project.receipt_with_input("hook agent", event).ok()
}

#[test]
fn a_pass_after_a_failing_test_is_flaky_for_claims_too() {
    let project = moody_project();
    project.sh("touch ~/sulk; git receipt run").fails();
    project.sh("rm ~/sulk; git receipt run").ok();
    project.verdict("check", "PARTIAL", &["flaky"]);
    claims(&project).verdict("PARTIAL", &["flaky"]);
    // A doubt is told to the person and never sends the agent back, also when the pass is reused.
    stop(&project).says("flaky").never_says("block");
    stop(&project).says("flaky").says("not run again");

    project.receipt("run --clean").ok();
    project.verdict("check", "PROVEN", &[]);
    claims(&project).verdict("PROVEN", &[]);
}

#[test]
fn a_tolerated_flake_or_a_strangers_failure_does_not_lower_a_claim() {
    let project = moody_project();
    let stranger = project.with_env("XDG_CONFIG_HOME", project.home.join("stranger"));
    stranger.sh("touch ~/sulk; git receipt run").fails();
    project.sh("rm ~/sulk").ok();
    claims(&project).verdict("PROVEN", &[]);

    project.configure("tolerate = ['flaky']");
    project.commit("Tolerate flakes");
    project.sh("touch ~/sulk; git receipt run").fails();
    project.sh("rm ~/sulk").ok();
    claims(&project)
        .says("flaky (tolerated)")
        .verdict("PROVEN", &[]);
}

#[test]
fn a_failure_during_a_slower_passing_stop_counts_at_the_next_stop() {
    let project = moody_project();
    // The first run to come here has passed the moody test, and waits until it is let go.
    let wait = "mkdir ~/waiting 2>/dev/null || exit 0
        tries=0
        until [ -e ~/go ] || [ $((tries += 1)) -gt 600 ]; do sleep 0.05; done";
    project.write("tests/wait.sh", wait);
    project.commit("Add a slow test");

    let slow = std::thread::scope(|scope| {
        let slow = scope.spawn(|| stop(&project));
        eventually("the gate's run waits", || {
            project.exists(project.home.join("waiting"))
        });
        project.sh("touch ~/sulk; git receipt run").fails();
        project.sh("touch ~/go").ok();
        slow.join().unwrap()
    });
    project.verdict("check", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
    stop(&project).says("block").says("tests/moody.sh");
    slow.says("flaky").never_says("PROVEN");
}

#[test]
fn the_gate_runs_again_after_any_failure_that_its_own_pass_did_not_follow() {
    let failures = [
        // It changed the files, so it counts against no tree.
        "touch ~/sulk ~/edit; git receipt run; rm ~/edit; git checkout -q answer.txt",
        // A pass of the agent's own answers it.
        "touch ~/sulk; git receipt run; rm ~/sulk; git receipt run; touch ~/sulk",
        // Its signer is not trusted.
        "touch ~/sulk; XDG_CONFIG_HOME=~/stranger git receipt run; true",
    ];
    for failure in failures {
        let project = moody_project();
        project.write(
            "tests/edits.sh",
            "[ ! -e ~/edit ] || echo 42 more >> answer.txt\n",
        );
        project.commit("Add a test that may edit a file");
        stop(&project).says("PROVEN");
        project.sh(failure).ok().says("tests-failed");
        stop(&project).says("block");
    }
}

#[test]
fn the_gate_runs_again_while_a_submodule_has_edits() {
    let project = World::new().project("first");
    project
        .sh("git init -q lib && git -C lib commit -q --allow-empty -m Start")
        .ok();
    project.write("tests/lib.sh", "[ ! -e lib/broken ]\n");
    project.commit("Add a library");
    stop(&project).says("PROVEN");
    project.write("lib/broken", "");
    stop(&project).says("block").says("tests/lib.sh");
}
