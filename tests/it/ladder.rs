//! `status`: seven rungs, of which none implies another.

use crate::support::{Place, World};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

fn status(place: &Place, words: &str) -> Value {
    place.receipt(&format!("status --json {words}")).ok().json()
}

fn reached(place: &Place, words: &str) -> String {
    let status = status(place, words);
    let proven = status["rungs"].as_array().unwrap().iter().filter(|rung| rung["verdict"] == "PROVEN");
    proven.map(|rung| rung["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// One rung's verdict and reason codes.
fn rung(place: &Place, words: &str, name: &str) -> String {
    let status = status(place, words);
    let rung = status["rungs"].as_array().unwrap().iter().find(|rung| rung["name"] == name).unwrap();
    let codes = rung["reasons"].as_array().unwrap().iter().map(|reason| &reason["code"]);
    [&rung["verdict"]].into_iter().chain(codes).map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_rung_is_reached_by_its_own_evidence() {
    let place = World::new().published_project("first");
    place.git("switch -qc feature");
    assert_eq!(reached(&place, ""), "validated committed pushed");
    place.write("answer.txt", "42, better\n");
    assert_eq!(reached(&place, ""), "implemented");
    place.receipt("status").ok().says("uncommitted: not in any commit: answer.txt").says("next: git receipt run test");
    place.receipt("run --task app-1").ok();
    assert_eq!(reached(&place, ""), "planned implemented validated");
    place.commit("Improve");
    assert_eq!(reached(&place, ""), "planned implemented validated committed");

    place.write("answer.txt", "41\n");
    place.commit("Break");
    place.git("push -q origin feature");
    assert_eq!(reached(&place, ""), "implemented committed pushed");
    place.receipt("run").exits(1);
    assert_eq!(rung(&place, "", "validated"), "UNPROVEN tests-failed exit-nonzero");
    assert_eq!(reached(&place, "HEAD~"), "planned implemented validated committed pushed");
    assert_eq!(rung(&place, "--base HEAD", "implemented"), "UNPROVEN no-change");
}

#[test]
fn it_works_before_the_first_commit_and_warns_of_a_hook_that_is_off() {
    let world = World::new();
    let empty = world.repo("empty");
    let names: Vec<Value> =
        status(&empty, "")["rungs"].as_array().unwrap().iter().map(|rung| rung["name"].clone()).collect();
    assert_eq!(
        json!(names),
        json!(["planned", "implemented", "validated", "committed", "pushed", "deployed", "accepted"])
    );
    assert_eq!(reached(&empty, "--remote"), "");
    let place = world.published_project("first");
    place.receipt("status").ok().never_says("switched off");
    assert_eq!(reached(&world.remote(), "main"), "implemented validated committed");
    place.git("config core.hooksPath .husky");
    place.receipt("status").ok().says("the pre-push hook is switched off");
    place.receipt("status nowhere").refuses("`nowhere` is not a commit");
}

#[test]
fn a_task_comes_from_a_trailer_with_its_title_from_beads() {
    let place = World::new().published_project("first");
    place.git("commit -q --allow-empty -m Earlier -m 'Task: app-0' && git push -q && git switch -qc feature");
    assert_eq!(rung(&place, "", "planned"), "UNPROVEN no-task");
    place.git("commit -q --allow-empty -m Work -m 'task: app-12' && git commit -q --allow-empty -m More");
    assert_eq!(status(&place, "")["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(rung(&place, "", "planned"), "PROVEN");

    let bead = json!({ "id": "app-12", "title": "Answer \u{1b}[2J", "acceptance_criteria": "It is 42\nIt is fast" });
    let deleted = json!({ "id": "app-1", "title": "Dropped", "status": "tombstone" });
    place.write(".beads/issues.jsonl", format!("{bead}\nnot json app-12\n{deleted}\n"));
    let task = status(&place, "")["tasks"][0].clone();
    assert_eq!((&task["title"], &task["acceptance_criteria"]), (&bead["title"], &bead["acceptance_criteria"]));
    place.receipt("status").ok().says("task app-12: Answer").says("to be accepted: It is fast").never_says("\u{1b}");
    assert_eq!(rung(&place, "--task app-1", "planned"), "UNPROVEN unknown-task");
}

#[test]
fn pushed_goes_by_the_last_fetch_unless_the_remote_is_asked() {
    let world = World::new();
    let (place, other) = (world.published_project("first"), world.clone_as("second"));
    let both = || [rung(&place, "", "pushed"), rung(&place, "--remote", "pushed")];
    place.git("switch -qc feature && git commit -q --allow-empty -m Work");
    assert_eq!(both(), ["UNPROVEN unpushed"; 2]);
    place.git("push -q origin feature");
    assert_eq!(both(), ["PROVEN"; 2]);
    other.git("fetch -q && git switch -q feature && git commit -q --allow-empty -m Later && git push -q");
    assert_eq!(both(), ["PROVEN", "UNAVAILABLE not-fetched"]);
    place.git("fetch -q");
    assert_eq!(both(), ["PROVEN"; 2]);
    other.git("push -q origin :feature");
    assert_eq!(both(), ["PROVEN", "UNPROVEN unpushed"]);
    place.git("remote set-url origin ../nowhere");
    assert_eq!(both(), ["PROVEN", "UNAVAILABLE host-unreachable"]);
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn deployed_takes_a_probe_that_saw_this_very_revision() {
    let world = World::new();
    let (place, site) = (world.project("first"), world.person("site"));
    let serve = ["-u", "-m", "http.server", "--bind", "127.0.0.1", "0"];
    let mut server = Server(site.command("python3").args(serve).stderr(Stdio::null()).spawn().unwrap());
    let mut greeting = String::new();
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
    let address = greeting.split(['(', ')']).nth(1).unwrap();
    assert_eq!(rung(&place, "", "deployed"), "UNPROVEN no-checks");

    let probe = format!("probe:curl -fsS {address}version | grep -x $RECEIPT_COMMIT");
    let check = format!("[check.live]\nrung = \"deployed\"\nrun = \"true\"\nexpect = [\"{probe}\"]\n");
    place.write(".receipts.toml", place.read(".receipts.toml") + &check);
    site.write("version", place.git("rev-parse HEAD"));
    place.commit("Probe the site");
    place.receipt("run && git receipt check && git receipt verify --local").ok().never_says("live");
    assert_eq!(rung(&place, "", "deployed"), "UNPROVEN no-receipt");
    place.verdict("run live", "UNPROVEN", &["probe-failed"]);
    assert_eq!([rung(&place, "", "deployed"), rung(&place, "", "validated")], ["UNPROVEN probe-failed", "PROVEN"]);
    place.receipt("status").says("deploy this commit, then: git receipt run live");

    site.write("version", place.git("rev-parse HEAD"));
    place.verdict("run live", "PROVEN", &[]);
    assert_eq!(reached(&place, ""), "implemented validated committed deployed");

    // The same files under another id: the tests still hold, and the site runs something else.
    place.git("commit -q --amend -m Reworded");
    assert_eq!([rung(&place, "", "deployed"), rung(&place, "", "validated")], ["UNPROVEN other-revision", "PROVEN"]);
    place.verdict("check --check live", "UNPROVEN", &["other-revision"]);
    place.verdict("run live --reuse", "UNPROVEN", &["probe-failed"]);
    site.write("version", place.git("rev-parse HEAD"));
    place.write("answer.txt", "42, not deployed\n");
    place.verdict("run live", "PROVEN", &[]);
    assert_eq!(rung(&place, "", "deployed"), "UNPROVEN other-revision");
}

#[test]
fn accepted_takes_a_human_key_and_these_very_files() {
    let place = World::new().project("first");
    let person = place.with_env("XDG_CONFIG_HOME", place.home.join("person"));
    place.receipt(&format!("key trust lead {} --human", person.key())).ok();
    place.commit("Trust the lead");
    person.receipt("accept --check test --waive flaky").ok();
    assert_eq!(rung(&place, "", "accepted"), "UNPROVEN not-accepted");

    let mut forged = place.last_receipt();
    forged["waives"] = json!([]);
    place.plant(&place.head_tree(), &place.sign_by_hand(forged));
    assert_eq!(rung(&place, "", "accepted"), "UNPROVEN not-accepted");
    place.receipt("status").says("does not have the `human` role");

    person.receipt("accept --claim 'Tried it'").ok();
    assert_eq!(reached(&place, ""), "implemented committed accepted");
    place.receipt("status").says("by lead: Tried it");
    place.write("answer.txt", "42, changed since\n");
    assert_eq!([rung(&place, "", "accepted"), rung(&place, "HEAD", "accepted")], ["UNPROVEN not-accepted", "PROVEN"]);
}

#[test]
fn a_failed_probe_stands_until_that_very_commit_passes_again() {
    let place = World::new().project("first");
    let check =
        "[check.live]\nrung = 'deployed'\nrun = 'true'\nexpect = ['probe:grep -x $RECEIPT_COMMIT live.local']\n";
    place.write(".receipts.toml", place.read(".receipts.toml") + check);
    place.commit("Probe the site");
    let deploy = "git rev-parse HEAD > live.local && git receipt run live";
    place.sh(deploy).ok();
    place.sh("echo down > live.local && git receipt run live").exits(1);
    place.git("commit -q --allow-empty -m 'The same files'");
    place.sh(deploy).ok();
    assert_eq!(
        [rung(&place, "HEAD~", "deployed"), rung(&place, "HEAD", "deployed")],
        ["UNPROVEN probe-failed", "PROVEN"]
    );
    place.git("switch -q --detach HEAD~");
    place.sh(deploy).ok();
    assert_eq!(rung(&place, "", "deployed"), "PROVEN");
}
