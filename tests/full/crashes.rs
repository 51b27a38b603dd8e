//! Killed at any moment, or out of disk: the next command works, and no receipt that was reported
//! is lost.

use crate::support::helpers::auditing::LEDGER;
use crate::support::{BINARY, Place, Ran, World};
use std::os::unix::process::CommandExt;
use std::time::Instant;

/// The calls that change a file, a folder or a lock, or start a `git` that does. `?` allows one
/// that a platform lacks.
const WRITES: &str = "write ?rename ?renameat renameat2 linkat ?unlink unlinkat ?mkdir fdatasync fsync flock ?vfork clone3";

const FETCHED: &str = "refs/receipts-remote/origin/store";

struct Scene {
    victim: Place,
    /// Someone else, whose receipts there are to fetch.
    other: Place,
    verb: &'static str,
    reported: Vec<String>,
    round: usize,
}

impl Scene {
    fn new(verb: &'static str) -> Self {
        let world = World::new();
        let victim = world.published_project("victim");
        // A real server does not die with its client.
        victim.git("config remote.origin.receivepack 'setsid git-receive-pack'");
        let other = Place {
            home: victim.home.clone(),
            variables: victim.variables.clone(),
            ..world.clone_as("other")
        };
        Self {
            victim,
            other,
            verb,
            reported: Vec::new(),
            round: 0,
        }
    }

    /// Gives the victim something new to write.
    fn prepare(&mut self) {
        self.round += 1;
        let place = if self.verb == "fetch" {
            &self.other
        } else {
            &self.victim
        };
        place.write("answer.txt", format!("42, round {}\n", self.round));
        if self.verb != "run" {
            let ran = Ran::of(place.spawn("run --json")).ok();
            self.note(&ran);
        }
        if self.verb == "fetch" {
            Ran::of(self.other.spawn("push")).ok();
        }
    }

    fn note(&mut self, ran: &Ran) {
        let report = serde_json::from_str::<serde_json::Value>(&ran.stdout).unwrap_or_default();
        self.reported.extend(
            report["checks"][0]["receipts"][0]
                .as_str()
                .map(str::to_owned),
        );
    }

    /// Git's own lock on a ref is waited for, for two seconds. One test sits that out; the others
    /// age it.
    fn age_locks(&self) {
        self.victim
            .sh("find .git/refs -name '*.lock' -exec touch -t 200101010000 {} +")
            .ok();
    }

    fn recover(&mut self) {
        let ran = Ran::of(self.victim.spawn(&format!("{} --json", self.verb))).ok();
        self.note(&ran);
    }

    /// Each round has files of its own. A push leaves their pass as it was, a run proves them
    /// exactly if the ledger has its receipt, and a fetch exactly if git has logged the move of its ref.
    /// Git does that once it has all the objects, and just before it moves the ref.
    fn assert_verdict(&self) {
        let is_proven = match self.verb {
            "push" => true,
            "run" => {
                last_event(&self.victim) == "finish"
                    && self.victim.last_receipt()["workspace_before"]
                        == self.victim.receipt("check --json").json()["checks"][0]["tree"]
            }
            _ => {
                self.victim
                    .write("answer.txt", self.other.read("answer.txt"));
                let log = self.victim.sh(&format!("cat .git/logs/{FETCHED}"));
                log.stdout
                    .contains(&self.other.git("rev-parse refs/receipts/store"))
            }
        };
        assert_eq!(self.victim.receipt("check").code == Some(0), is_proven);
    }

    fn assert_sound(&self) {
        self.victim
            .sh("git receipt audit && git fsck --strict --no-dangling")
            .ok()
            .never_says("error");
    }

    fn assert_nothing_lost(mut self) {
        self.recover();
        self.victim
            .sh("git receipt run && git receipt fetch && git receipt push && git gc -q")
            .ok();
        self.assert_sound();
        self.victim.world.remote().git("fsck --strict");
        let fresh = self.victim.world.clone_as("fresh");
        fresh.receipt("fetch && git receipt audit").ok();
        let everywhere = fresh.receipt_ids();
        assert_eq!(everywhere, self.victim.receipt_ids());
        assert!(
            !self.reported.is_empty() && self.reported.iter().all(|id| everywhere.contains(id))
        );
        // A kill can cut a write short. That receipt was never reported, and its torn line holds
        // none.
        let ledger = String::from_utf8_lossy(&std::fs::read(self.victim.dir.join(LEDGER)).unwrap())
            .into_owned();
        let whole = ledger
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let finishes = whole
            .filter(|line| line["entry"]["event"] == "finish")
            .count();
        assert!(everywhere.len() >= finishes);
    }
}

/// It has no exit code if there was an `nth` such call.
fn killed_at(place: &Place, call: &str, nth: usize, words: &[&str]) -> Ran {
    let (trace, inject) = (
        format!("trace={call}"),
        format!("inject={call}:signal=KILL:when={nth}"),
    );
    let mut strace = place.command("strace");
    strace
        .args(["-o", "/dev/null", "-e", &trace, "-e", &inject, BINARY])
        .args(words);
    Ran::new(&inject, strace.output().expect("strace"))
}

fn kill_at_every_write(verb: &'static str) {
    let (mut scene, mut kills) = (Scene::new(verb), 0);
    for call in WRITES.split(' ') {
        for nth in 1..200 {
            scene.prepare();
            let ran = killed_at(&scene.victim, call, nth, &[verb, "--json"]);
            scene.note(&ran);
            if ran.code.is_some() {
                ran.ok();
                break;
            }
            kills += 1;
            scene.age_locks();
            Ran::of(scene.victim.spawn("audit")).ok();
            scene.assert_verdict();
            scene.recover();
        }
        scene.assert_sound();
    }
    println!("{verb} was killed at {kills} steps");
    assert!(kills >= 10, "{kills}");
    scene.assert_nothing_lost();
}

#[test]
fn run_survives_a_kill_at_every_write() {
    kill_at_every_write("run");
}

#[test]
fn push_survives_a_kill_at_every_write() {
    kill_at_every_write("push");
}

#[test]
fn fetch_survives_a_kill_at_every_write() {
    kill_at_every_write("fetch");
}

/// The kills at every write spare the `git` children, and those at random seldom hit this moment.
#[test]
fn a_fetch_whose_git_is_killed_as_it_moves_the_ref_has_brought_its_receipts() {
    let mut scene = Scene::new("fetch");
    for _ in 0..2 {
        scene.prepare();
        let renames = "?rename,?renameat,renameat2";
        let lock = format!("$(pwd -P)/.git/{FETCHED}.lock");
        scene
            .victim
            .sh(&format!(
                "strace -f -o /dev/null -P \"{lock}\" -e 'trace={renames}' -e 'inject={renames}:signal=KILL' {BINARY} fetch"
            ))
            .fails();
        let moved_to = scene
            .victim
            .sh(&format!("git rev-parse -q --verify {FETCHED}"));
        assert_ne!(
            moved_to.stdout.trim(),
            scene.other.git("rev-parse refs/receipts/store")
        );

        scene.age_locks();
        scene.assert_verdict();
        scene.victim.receipt("check").ok();
        scene.recover();
    }
    scene.assert_nothing_lost();
}

fn last_event(place: &Place) -> String {
    let ledger = place.read(LEDGER);
    let mut entries = ledger
        .lines()
        .rev()
        .filter_map(|line| line.parse::<serde_json::Value>().ok());
    entries.next().unwrap()["entry"]["event"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn finish_count(place: &Place) -> usize {
    place.read(LEDGER).matches(r#""event":"finish""#).count()
}

/// Kills what `prepare` gives at each write. The verdict changes exactly if the ledger has its receipt.
fn assert_verdict_follows_ledger(
    keys: &str,
    prepare: impl Fn(&Place) -> Vec<String>,
    before: &str,
    after: &str,
) {
    let place = World::new().project("first");
    place.write("tests/always.sh", "[ ! -e ~/broken ]\n");
    place.configure(keys);
    place.commit("Depend on the weather");
    let mut kills = [0, 0];
    for call in [
        "write",
        "?rename",
        "?renameat",
        "renameat2",
        "fdatasync",
        "?unlink",
    ] {
        for nth in 1..200 {
            place.write("answer.txt", format!("42 {call} {nth}\n"));
            place
                .sh("rm -f ~/broken; git receipt run && touch ~/broken")
                .ok();
            let words = prepare(&place);
            let finishes = finish_count(&place);
            let ran = killed_at(
                &place,
                call,
                nth,
                &Vec::from_iter(words.iter().map(String::as_str)),
            );

            let is_signed = finish_count(&place) > finishes;
            let verdict = place.receipt("check --json").json()["verdict"].clone();
            assert_eq!(
                verdict,
                if is_signed { after } else { before },
                "{call} {nth}"
            );
            if ran.code.is_some() {
                break;
            }
            kills[usize::from(is_signed)] += 1;
            place.sh("find .git/refs -name '*.lock' -delete").ok();
        }
    }
    assert!(kills.iter().all(|count| *count > 0), "{kills:?}");
    place.receipt("audit").ok();
}

#[test]
fn a_failure_counts_from_the_moment_it_is_signed() {
    assert_verdict_follows_ledger("", |_| vec!["run".into()], "PROVEN", "UNPROVEN");
}

#[test]
fn so_does_one_in_a_warm_checkout() {
    let inputs = "inputs = ['test.sh', 'tests', 'answer.txt']";
    assert_verdict_follows_ledger(
        inputs,
        |_| vec!["run".into(), "test".into()],
        "PROVEN",
        "UNPROVEN",
    );
}

#[test]
fn so_does_a_retraction() {
    let retract_a_failure = |place: &Place| {
        place.receipt("run").fails();
        ["retract", &place.receipt_ids()[0], "--why", "an outage"]
            .map(str::to_owned)
            .into()
    };
    assert_verdict_follows_ledger("", retract_a_failure, "UNPROVEN", "PROVEN");
}

/// The whole process group dies, so the `git` children do too. Each victim starts from what the
/// last one left.
fn kill_at_random(verb: &'static str, seed: u64) {
    let (mut scene, mut random, mut kills) = (Scene::new(verb), fastrand::Rng::with_seed(seed), 0);
    scene.prepare();
    let clock = Instant::now();
    scene.recover();
    let mut span = clock.elapsed();
    for attempt in 0..1000 {
        if verb == "run" || attempt % 4 == 0 {
            scene.prepare();
        }
        let child = scene
            .victim
            .command(BINARY)
            .args([verb, "--json"])
            .process_group(0)
            .spawn()
            .unwrap();
        std::thread::sleep(span.mul_f64(random.f64()));
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&child),
            rustix::process::Signal::KILL,
        );
        let ran = Ran::of(child);
        scene.note(&ran);
        // Follows the machine's load, so that the moments keep reaching the command's end.
        span = span.mul_f64(if ran.code.is_some() { 0.8 } else { 1.05 });
        if ran.code.is_some() {
            ran.ok();
            continue;
        }
        kills += 1;
        scene.age_locks();
        scene.assert_verdict();
        if kills % 25 == 0 {
            scene.assert_sound();
        }
        if kills == 100 {
            return scene.assert_nothing_lost();
        }
    }
    panic!("only {kills} kills");
}

#[test]
fn run_survives_a_hundred_kills_at_random() {
    kill_at_random("run", 1);
}

#[test]
fn push_survives_a_hundred_kills_at_random() {
    kill_at_random("push", 2);
}

#[test]
fn fetch_survives_a_hundred_kills_at_random() {
    kill_at_random("fetch", 3);
}

const ON_A_SMALL_DISK: &str =
    "mkdir ../small && bwrap --dev-bind / / --size 16777216 --tmpfs \"$(realpath ../small)\"";

/// Each command gets a page more of room than the last, until it has enough.
const FILL: &str = r#"set -u
cp -a . ../small/project && cd ../small/project || exit 1
for verb in run push fetch; do
  pages=0
  while :; do
    echo "42 $verb $pages" > answer.txt
    case $verb in
      push) git receipt run --json >> ~/reported 2> /dev/null || exit 1 ;;
      fetch) (cd ../../project && cp "$OLDPWD/answer.txt" . && git receipt run --json >> ~/reported && git receipt push) > /dev/null 2>&1 || exit 1 ;;
    esac
    cat /dev/zero > ../filler 2> /dev/null
    truncate -s "-$((pages * 4096))" ../filler
    git receipt "$verb" --json > ~/said 2> /dev/null
    status=$?
    rm ../filler
    cat ~/said >> ~/reported
    echo "$verb $status"
    git receipt audit >&2 && git receipt "$verb" >&2 || exit 1
    [ "$status" = 0 ] && break
    pages=$((pages + 1))
    [ "$pages" -lt 60 ] || exit 1
  done
done
git receipt audit >&2 && git fsck --strict >&2 && git receipt log --all --json > ~/kept
"#;

#[test]
fn a_full_disk_is_an_error_that_loses_nothing() {
    let place = World::new().published_project("first");
    place.write(place.home.join("fill.sh"), FILL);
    let ran = place
        .sh(&format!("{ON_A_SMALL_DISK} sh ~/fill.sh"))
        .ok()
        .says("run 2")
        .says("push 2")
        .says("fetch 2");
    assert!(
        ran.stdout
            .lines()
            .all(|line| line.ends_with(" 0") || line.ends_with(" 2")),
        "{ran}"
    );
    let kept = place.read(place.home.join("kept"));
    for line in place.read(place.home.join("reported")).lines() {
        let report: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(
            report["checks"][0]["receipts"][0]
                .as_str()
                .is_none_or(|id| kept.contains(&format!(r#""id":"{id}""#)))
        );
        let hint = report["error"]["hint"].as_str().unwrap_or_default();
        if let Some((_, rest)) = hint.split_once("; receipt ") {
            assert!(
                kept.contains(&format!(r#""id":"sha256:{}"#, &rest[..12])),
                "{hint}"
            );
        }
    }
    assert!(
        place
            .read(place.home.join("reported"))
            .contains("free some disk space")
    );
}

/// A pass, and then a failure on the same files with a page more of room each time. Each line has that run's exit code,
/// the number of receipts that it put in the ledger, and the exit code of `check`, with the disk still full and then not.
const FILL_AND_FAIL: &str = r#"set -u
cp -a . ../small/project && cd ../small/project || exit 1
signed() { grep -c '"event":"finish".*}$' .git/receipts/ledger.jsonl; }
for pages in $(seq 0 60); do
  echo "42 $pages" > answer.txt
  rm -f ~/broken; git receipt run >&2 && touch ~/broken || exit 1
  before=$(signed)
  cat /dev/zero > ../filler 2> /dev/null
  truncate -s "-$((pages * 4096))" ../filler
  git receipt run >&2; status=$?
  git receipt check >&2; when_full=$?
  rm ../filler
  git receipt check >&2; afterwards=$?
  echo "$status $(($(signed) - before)) $when_full $afterwards"
  [ "$status" = 1 ] && exit 0
done
exit 1
"#;

#[test]
fn a_failure_counts_although_the_disk_fills_after_it_is_signed() {
    let place = World::new().project("first");
    place.write("tests/always.sh", "[ ! -e ~/broken ]\n");
    place.commit("Depend on the weather");
    place.write(place.home.join("fill.sh"), FILL_AND_FAIL);
    let ran = place.sh(&format!("{ON_A_SMALL_DISK} sh ~/fill.sh")).ok();
    let rows = ran
        .stdout
        .lines()
        .map(|line| Vec::from_iter(line.split(' ')));
    let signed: Vec<_> = rows.filter(|row| row[1] == "1").collect();
    assert!(signed.iter().any(|row| row[0] == "2"), "{ran}");
    assert!(
        signed.iter().all(|row| row[2] != "0" && row[3] == "1"),
        "{ran}"
    );
}
