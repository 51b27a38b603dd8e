//! Random histories of runs, replays, retractions and syncs by several keys. A plain model of what
//! each test did is held against the verdicts of this binary and of the first release.

use crate::support::helpers::team::{TESTS, team};
use crate::support::{Place, TOOLS, World};
use fastrand::Rng;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const STEPS: usize = 14;
const HUMAN: usize = 2;
const STRANGER: usize = 3;
const QUARANTINED: &str = "waits";
const CHECK: &str = "--json check origin/main --policy origin/main";

struct Run {
    signer: usize,
    /// For a replay.
    original: Option<String>,
    /// A test that it lacks is not here.
    fates: BTreeMap<&'static str, &'static str>,
    clean: bool,
    /// The receipts that its clone had when it began.
    knew: BTreeSet<String>,
    by_first_release: bool,
}

struct History {
    rng: Rng,
    world: World,
    people: Vec<Place>,
    has_quarantine: bool,
    mixes_versions: bool,
    runs: BTreeMap<String, Run>,
    /// Each by its own id, with its signer and the run that it is about.
    retractions: BTreeMap<String, (usize, String)>,
    waivers: BTreeSet<String>,
    story: Vec<String>,
    /// What the histories got to, so that the test can tell that it tried something.
    seen: BTreeSet<String>,
}

fn first_release(place: &Place) -> Place {
    let folder = TOOLS.join("released/bin");
    assert!(
        folder.join("git-receipt").exists(),
        "run `tests/tools/build-released`, or `tests/run`"
    );
    place.with_env(
        "PATH",
        format!("{}:{}", folder.display(), place.variables["PATH"].display()),
    )
}

fn known_to(place: &Place) -> BTreeSet<String> {
    place.receipt_ids().into_iter().collect()
}

/// All of a verdict that must not depend on who asks.
fn outcome(place: &Place) -> Value {
    let result = place.receipt(CHECK).json();
    serde_json::json!([
        result["verdict"],
        result["reasons"],
        result["checks"][0]["limitations"]
    ])
}

fn rank(verdict: &Value) -> usize {
    ["UNPROVEN", "PARTIAL", "PROVEN"]
        .iter()
        .position(|name| verdict == name)
        .unwrap_or(0)
}

impl History {
    fn new(seed: u64) -> Self {
        let world = World::new();
        // The first release cannot read a policy that has a quarantine.
        let has_quarantine = seed.is_multiple_of(3);
        let keys = if has_quarantine {
            format!("quarantine = ['{QUARANTINED}']")
        } else {
            String::new()
        };
        let mut people = Vec::from(team(&world, ["ana", "ben", "cyd!"], &keys));
        let stranger = world.clone_as("stranger");
        // By a policy of their own they may sign anything.
        stranger.sh("git receipt init && git switch -qc mine && git receipt key trust me --human && git commit -qam Mine && git switch -q main && git config receipt.policy mine").ok();
        people.push(stranger);
        Self {
            rng: Rng::with_seed(seed),
            world,
            people,
            has_quarantine,
            mixes_versions: seed % 3 == 1,
            runs: BTreeMap::new(),
            retractions: BTreeMap::new(),
            waivers: BTreeSet::new(),
            story: vec![format!("seed {seed}")],
            seen: BTreeSet::new(),
        }
    }

    fn step(&mut self) {
        let who = self.rng.choice([0, 0, 1, 1, 2, STRANGER]).unwrap();
        if self.rng.bool() {
            self.people[who].receipt("fetch").ok();
            self.story.push(format!("{who}: fetch"));
        }
        match self.rng.u8(..12) {
            0..=3 => self.run(who, "run"),
            4..=5 => self.run(who, "run --clean"),
            6..=7 => self.run(who, "verify --local"),
            8..=10 => self.retract(who),
            _ => self.waive(who),
        }
        if who == STRANGER {
            self.assert_stranger_changes_nothing();
        } else if self.rng.u8(..3) > 0 {
            self.people[who].receipt("push").ok();
            self.story.push(format!("{who}: push"));
        }
        self.assert_sound(who.min(HUMAN));
    }

    fn run(&mut self, who: usize, words: &str) {
        let mut fates = BTreeMap::from([("adds", "pass")]);
        for test in &TESTS[1..] {
            let fate = self.rng.choice([
                "pass", "pass", "pass", "pass", "pass", "fail", "fail", "skip", "absent",
            ]);
            fates.insert(*test, fate.unwrap());
        }
        let plan: Vec<String> = fates
            .iter()
            .map(|(test, fate)| format!("{test} {fate}"))
            .collect();
        fates.retain(|_, fate| *fate != "absent");

        let by_first_release = self.mixes_versions && self.rng.u8(..3) == 0;
        let person = self.people[who].plan(&plan.join(", "));
        let knew = known_to(person);
        if by_first_release {
            first_release(person).receipt(words)
        } else {
            person.receipt(words)
        };
        let Some(id) = known_to(person).difference(&knew).next().cloned() else {
            return;
        };

        let receipt = &person.receipt(&format!("show {id} --json")).json()["receipt"];
        let original = receipt["replay_of"].as_str().map(str::to_owned);
        let release = if by_first_release {
            " (first release)"
        } else {
            ""
        };
        self.story.push(format!(
            "{who}: {words}{release} {fates:?} = {} of {original:?}",
            &id[7..19]
        ));
        let clean = words != "run";
        self.runs.insert(
            id,
            Run {
                signer: who,
                original,
                fates,
                clean,
                knew,
                by_first_release,
            },
        );
    }

    fn retract(&mut self, who: usize) {
        let known = known_to(&self.people[who]);
        let failed = self.runs.iter().filter(|(id, run)| {
            known.contains(*id) && run.fates.values().any(|fate| *fate == "fail")
        });
        let Some((run, _)) = self.rng.choice(Vec::from_iter(failed)) else {
            return;
        };
        let ran = self.people[who].receipt(&format!("--json retract {run} --why chance"));
        self.story.push(format!(
            "{who}: retract {} (exit {:?})",
            &run[7..19],
            ran.code
        ));
        if let Some(id) = ran.json()["receipts"][0].as_str() {
            self.retractions.insert(id.to_owned(), (who, run.clone()));
        }
    }

    fn waive(&mut self, who: usize) {
        let ran =
            self.people[who].receipt("--json accept --check test --waive flaky --waive disputed");
        self.story
            .push(format!("{who}: waive (exit {:?})", ran.code));
        if who == HUMAN {
            self.waivers
                .insert(ran.ok().json()["receipts"][0].as_str().unwrap().to_owned());
        }
    }

    fn assert_stranger_changes_nothing(&mut self) {
        let reader = &self.people[self.rng.usize(..STRANGER)];
        // The stranger also has what they fetched from the others.
        reader.receipt("fetch").ok();
        let before = outcome(reader);
        self.people[STRANGER].receipt("push").ok();
        reader.receipt("fetch").ok();
        let after = outcome(reader);
        // With no trusted run at all, it only changes the word for that.
        if before[1][0]["code"] != "no-receipt" && before[1][0]["code"] != "untrusted-signer" {
            assert_eq!(before, after, "{:#?}", self.story);
        }
        assert_eq!(before[0], after[0], "{:#?}", self.story);
    }

    fn failing_tests(&self, run: &Run) -> Vec<&'static str> {
        let counts = |test: &str| !(self.has_quarantine && test == QUARANTINED);
        run.fates
            .iter()
            .filter(|(test, fate)| **fate == "fail" && counts(test))
            .map(|(test, _)| *test)
            .collect()
    }

    fn is_retracted(&self, id: &str, known: &BTreeSet<String>) -> bool {
        let run = &self.runs[id];
        let requester = run
            .original
            .as_ref()
            .map(|original| self.runs[original].signer);
        self.retractions.iter().any(|(retraction, (who, about))| {
            let may = *who == run.signer || *who == HUMAN || Some(*who) == requester;
            known.contains(retraction) && about == id && *who != STRANGER && may
        })
    }

    /// Why PROVEN would be false in a clone that has the receipts `known`.
    fn objection(&self, known: &BTreeSet<String>) -> Option<String> {
        let counts = |(id, run): &(&String, &Run)| {
            known.contains(*id) && run.signer != STRANGER && !self.is_retracted(id, known)
        };
        let (passes, failures): (Vec<_>, Vec<_>) = self
            .runs
            .iter()
            .filter(counts)
            .partition(|(_, run)| self.failing_tests(run).is_empty());
        if passes.is_empty() {
            return Some("nothing has passed".to_owned());
        }
        if !self.waivers.is_disjoint(known) {
            return None;
        }
        for (id, failure) in failures {
            let tests = self.failing_tests(failure);
            let answers = |(_, pass): &(&String, &Run)| {
                // The first release says too little of its tests, so there the counts decide.
                let by_counts = pass.by_first_release || failure.by_first_release;
                let has_passed = tests
                    .iter()
                    .all(|test| pass.fates.get(test) == Some(&"pass"));
                let is_later = pass.knew.contains(id);
                let has_other_key = passes
                    .iter()
                    .any(|(_, other)| other.signer != failure.signer);
                (has_passed || by_counts)
                    && pass.clean
                    && (is_later || (has_other_key && !failure.clean))
            };
            // A replay that fails where its original had no pass is a gap, until the machine matches.
            let is_only_a_gap = failure.original.is_some()
                && passes
                    .iter()
                    .any(|(_, pass)| pass.original.is_some() && pass.knew.contains(id));
            if !passes.iter().any(answers) && !is_only_a_gap {
                return Some(format!(
                    "{tests:?} failed in {id}, and nothing answers that"
                ));
            }
        }
        None
    }

    fn assert_sound(&mut self, who: usize) {
        let place = &self.people[who];
        let known = known_to(place);
        let now = outcome(place);
        let story = format!("in the clone of {who}, after {:#?}\n{now:#}", self.story);
        if now[0] == "PROVEN" {
            assert_eq!(self.objection(&known), None, "{story}");
        }
        self.seen.insert(now[0].as_str().unwrap().to_owned());
        self.seen.extend(
            now[1]
                .as_array()
                .unwrap()
                .iter()
                .map(|reason| reason["code"].as_str().unwrap().to_owned()),
        );
        if now[0] == "PROVEN" && now[2].to_string().contains("retracted") {
            self.seen.insert("PROVEN after a retraction".to_owned());
        }
        if self.has_quarantine {
            return;
        }

        let released = first_release(place);
        assert_eq!(known_to(&released), known, "{story}");
        // What it makes of its own runs is as it always was.
        if !self
            .runs
            .iter()
            .any(|(id, run)| run.by_first_release && known.contains(id))
        {
            let then = released.receipt(CHECK).json();
            assert!(
                rank(&then["verdict"]) <= rank(&now[0]),
                "the first release says {then:#} {story}"
            );
        }
    }

    /// A new clone that fetches from each person in this order.
    fn outcome_after_fetching(&self, name: &str, order: &[usize]) -> Value {
        let reader = self.world.clone_as(name);
        for who in order {
            reader
                .receipt(&format!("fetch {}", self.people[*who].dir.display()))
                .ok();
        }
        outcome(&reader)
    }

    fn assert_all_agree(&mut self) {
        let mut order = vec![0, 1, 2, STRANGER];
        self.rng.shuffle(&mut order);
        let expected = self.outcome_after_fetching("forwards", &order);
        order.reverse();
        assert_eq!(
            self.outcome_after_fetching("backwards", &order),
            expected,
            "{:#?}",
            self.story
        );

        // The first release passes on what it cannot read.
        for who in &order {
            let place = &self.people[*who];
            let place = if self.has_quarantine {
                place.clone()
            } else {
                first_release(place)
            };
            place.sync();
        }
        let all = self
            .runs
            .keys()
            .chain(self.retractions.keys())
            .chain(&self.waivers);
        let all: BTreeSet<String> = all.cloned().collect();
        for place in &self.people {
            assert_eq!(outcome(place.sync()), expected, "{:#?}", self.story);
            assert!(known_to(place).is_superset(&all), "{:#?}", self.story);
        }
        self.assert_sound(0);
    }
}

#[test]
fn no_history_gives_a_false_proven_and_all_clones_agree() {
    let rounds = std::env::var("HISTORIES").map_or(18, |rounds| rounds.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..rounds {
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            history.step();
        }
        history.assert_all_agree();
        seen.extend(history.seen);
    }
    for state in [
        "PROVEN",
        "PROVEN after a retraction",
        "flaky",
        "disputed",
        "tests-failed",
        "replay-differs",
    ] {
        assert!(seen.contains(state), "no history got to {state}: {seen:?}");
    }
}

#[test]
fn the_first_release_gives_no_proven_for_what_it_cannot_read() {
    for keys in [
        "requires = 'true'",
        "teardown = 'true'",
        "quarantine = ['x']",
        "platforms = ['linux']",
        "retract = 'human'",
    ] {
        let [ana] = team(&World::new(), ["ana"], keys);
        ana.write(
            ".receipts.toml",
            format!("version = 2\n{}", ana.read(".receipts.toml")),
        );
        ana.sh("git commit -qam Version && git receipt run && git push")
            .ok();
        first_release(&ana).verdict("check", "UNAVAILABLE", &["unknown-format"]);
    }
}

#[test]
fn the_first_release_is_not_misled_by_a_replay_that_skips_what_failed() {
    let [ana] = team(&World::new(), ["ana"], "");
    ana.run_with("stores fail", "run");
    ana.run_with("stores skip", "verify --local");
    ana.run_with("stores skip", "run --clean");
    first_release(&ana).receipt("check").exits(1);
    ana.run_with("", "run --clean");
    first_release(&ana).receipt("check").ok();
}
