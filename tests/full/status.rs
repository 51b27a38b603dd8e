//! `status` with a real server to probe, and with a forged acceptance.

use crate::support::World;
use crate::support::helpers::status::{reached, rung};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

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
    let mut server = Server(
        site.command("python3")
            .args(serve)
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let mut greeting = String::new();
    BufReader::new(server.0.stdout.as_mut().unwrap())
        .read_line(&mut greeting)
        .unwrap();
    let address = greeting.split(['(', ')']).nth(1).unwrap();
    assert_eq!(rung(&place, "", "deployed"), "UNPROVEN no-checks");

    let probe = format!("probe:curl -fsS {address}version | grep -x $RECEIPT_COMMIT");
    let check =
        format!("[check.live]\nrung = \"deployed\"\nrun = \"true\"\nexpect = [\"{probe}\"]\n");
    place.write(".receipts.toml", place.read(".receipts.toml") + &check);
    site.write("version", place.git("rev-parse HEAD"));
    place.commit("Probe the site");
    place
        .receipt("run && git receipt check && git receipt verify --local")
        .ok()
        .never_says("live");
    assert_eq!(rung(&place, "", "deployed"), "UNPROVEN no-receipt");
    place.verdict("run live", "UNPROVEN", &["probe-failed"]);
    assert_eq!(
        [rung(&place, "", "deployed"), rung(&place, "", "validated")],
        ["UNPROVEN probe-failed", "PROVEN"]
    );
    place
        .receipt("status")
        .says("deploy this commit, then: git receipt run live");

    site.write("version", place.git("rev-parse HEAD"));
    place.verdict("run live", "PROVEN", &[]);
    assert_eq!(
        reached(&place, ""),
        "implemented validated committed deployed"
    );

    // The same files under another id: the tests still hold, and the site runs something else.
    place.git("commit -q --amend -m Reworded");
    assert_eq!(
        [rung(&place, "", "deployed"), rung(&place, "", "validated")],
        ["UNPROVEN other-revision", "PROVEN"]
    );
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
    place
        .receipt(&format!("key trust lead {} --human", person.key()))
        .ok();
    place.commit("Trust the lead");
    person.receipt("accept --check test --waive flaky").ok();
    assert_eq!(rung(&place, "", "accepted"), "UNPROVEN not-accepted");

    let mut forged = place.last_receipt();
    forged["waives"] = json!([]);
    place.plant(&place.head_tree(), &place.sign_by_hand(forged));
    assert_eq!(rung(&place, "", "accepted"), "UNPROVEN not-accepted");
    place
        .receipt("status")
        .says("does not have the `human` role");

    person.receipt("accept --claim 'Tried it'").ok();
    assert_eq!(reached(&place, ""), "implemented committed accepted");
    place.receipt("status").says("by lead: Tried it");
    place.write("answer.txt", "42, changed since\n");
    assert_eq!(
        [
            rung(&place, "", "accepted"),
            rung(&place, "HEAD", "accepted")
        ],
        ["UNPROVEN not-accepted", "PROVEN"]
    );
}
