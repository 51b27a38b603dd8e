//! ctest, prove, bun, bats and gotestsum, through the real binary.

use crate::runners::sample;
use crate::support::{Place, World};
use serde_json::{Value, json};

struct Project {
    place: Place,
}

impl Project {
    fn new(name: &str) -> Self {
        let place = sample(&World::new(), name);
        place.write(".gitignore", "build/\ntried\n");
        place.commit("Ignore what the tests write");
        Self { place }
    }

    /// Runs `script` with this `SCENARIO`, and returns the receipt.
    #[track_caller]
    fn run(&self, scenario: &str, script: &str, verdict: &str, codes: &[&str]) -> Value {
        let words = format!("run -- sh -c {}", shell_words::quote(script));
        let place = self.place.with_env("SCENARIO", scenario);
        place.verdict(&words, verdict, codes);
        place.last_receipt()
    }

    /// Runs a scenario's own command, followed by `rest`.
    #[track_caller]
    fn scenario(&self, name: &str, rest: &str, verdict: &str, codes: &[&str]) -> Value {
        let scenarios = self.place.read("scenarios");
        let mut lines = scenarios.lines();
        let command = lines.find_map(|line| line.strip_prefix(&format!("{name} ")));
        // Each scenario is a command of its own, so that no run is judged with an earlier one.
        let script = format!("{}{rest} # {name}", command.unwrap());
        self.run(name, &script, verdict, codes)
    }

    #[track_caller]
    fn passes(&self, name: &str) -> Value {
        self.scenario(name, "", "PROVEN", &[])
    }

    #[track_caller]
    fn fails_behind_a_pipe(&self, name: &str) -> Value {
        self.scenario(name, " 2>&1 | cat", "UNPROVEN", &["tests-failed"])
    }
}

fn counts(receipt: &Value) -> Value {
    let tests = &receipt["tests"];
    json!([tests["passed"], tests["failed"], tests["skipped"]])
}

fn retried(name: &str) -> Value {
    json!([format!("failed, and passed on a retry: {name}")])
}

#[test]
fn ctest_is_counted_once_beside_its_junit_file() {
    let project = Project::new("ctest");
    assert_eq!(counts(&project.passes("pass")), json!([2, 0, 2]));
    assert_eq!(counts(&project.passes("noisy")), json!([2, 0, 2]));
    assert_eq!(project.passes("flaky")["limitations"], retried("subtracts"));
    let failed = project.fails_behind_a_pipe("fail-noisy");
    assert_eq!(failed["tests"]["failing"], json!(["subtracts"]));
    project.scenario("none", "", "UNPROVEN", &["no-tests"]);
    project.scenario("broken", " | cat", "UNPROVEN", &["build-failed"]);
}

#[test]
fn prove_fails_on_a_bad_plan_or_exit_status() {
    let project = Project::new("prove");
    assert_eq!(counts(&project.passes("pass")), json!([2, 0, 1]));
    assert_eq!(counts(&project.passes("pass-parallel")), json!([3, 0, 0]));
    for name in ["fail-plain", "short", "dubious", "bailed"] {
        let receipt = project.scenario(name, " || true", "UNPROVEN", &["tests-failed"]);
        assert_eq!(receipt["tests"]["failing"], json!(["t/subtracts.t"]));
    }
    project.scenario("none", "", "UNPROVEN", &["no-tests"]);
}

#[test]
fn bun_is_counted_however_much_it_prints() {
    let project = Project::new("bun");
    for name in ["pass", "pass-agent"] {
        assert_eq!(counts(&project.passes(name)), json!([2, 0, 1]));
    }
    let failed = project.fails_behind_a_pipe("fail-agent");
    assert_eq!(failed["tests"]["failing"], json!(["sample > subtracts"]));
    project.scenario("broken", " || true", "UNPROVEN", &["build-failed"]);
    let twice = "SCENARIO=pass bun test && AGENT=1 bun test";
    project.run("exits", twice, "PARTIAL", &["unfinished"]);
}

#[test]
fn bats_is_counted_in_both_formats() {
    let project = Project::new("bats");
    let mut digests = Vec::new();
    for bats in ["bats --tap --timing .", "TERM=xterm bats --pretty ."] {
        let passed = project.run("pass", bats, "PROVEN", &[]);
        assert_eq!(counts(&passed), json!([2, 0, 1]));
        digests.push(passed["tests"]["outcomes_digest"].clone());
        project.run(
            "fail",
            &format!("{bats} | cat"),
            "UNPROVEN",
            &["tests-failed"],
        );
        project.run(
            "exits",
            &format!("{bats} || true"),
            "PARTIAL",
            &["unfinished"],
        );
    }
    assert!(digests[0].is_string());
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn gotestsum_tells_a_retry_from_two_tests_of_one_name() {
    let project = Project::new("gotestsum");
    assert_eq!(counts(&project.passes("pass")), json!([2, 0, 1]));
    assert_eq!(
        project.passes("flaky-names")["limitations"],
        retried("TestSubtracts")
    );
    for rest in ["", " >/dev/null"] {
        let flaky = project.scenario("flaky", rest, "PROVEN", &[]);
        assert_eq!(counts(&flaky), json!([2, 0, 1]));
        assert_eq!(
            flaky["limitations"],
            retried("example.com/sample::TestSubtracts")
        );

        for name in ["fail-twin", "fail-twin-rerun"] {
            project.scenario(
                name,
                &format!("{rest} || true"),
                "UNPROVEN",
                &["tests-failed"],
            );
        }
    }
}

#[test]
fn go_does_not_pass_on_the_word_of_a_test_main() {
    let project = Project::new("gotestsum");
    for name in ["fail-hidden", "fail-hidden-json", "fail-hidden-summed"] {
        let receipt = project.scenario(name, "", "UNPROVEN", &["tests-failed"]);
        assert_eq!(counts(&receipt), json!([1, 1, 1]));
    }
    project.scenario("exits", "", "PARTIAL", &["unfinished"]);
}
