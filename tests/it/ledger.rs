//! `ledger`: a job that is silent, dead or idle does not look like one that works. And the filters
//! of `log`.

use crate::auditing::{ledger_entries, rewrite_ledger};
use crate::support::{Place, World};
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

fn counts(row: &Value) -> [u64; 5] {
    ["started", "finished", "exited_zero", "proven", "left_work"]
        .map(|key| row[key].as_u64().unwrap())
}

fn ledger(place: &Place, words: &str) -> Value {
    place.receipt(&format!("ledger --json {words}")).ok().json()
}

/// Dates each start as `when` says, given how many came before it.
pub fn backdate(place: &Place, when: impl Fn(usize) -> String) {
    let mut entries = ledger_entries(place);
    for (index, (_, entry)) in entries
        .iter_mut()
        .filter(|(_, entry)| entry["event"] == "start")
        .enumerate()
    {
        entry["at"] = when(index).into();
    }
    rewrite_ledger(place, entries);
}

#[test]
fn a_week_of_scheduled_runs_shows_the_idle_the_dead_and_the_silent() {
    let place = World::new().project("first");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "[check.nightly]\nrun = \". ./job.local\"\n",
    );
    place.commit("Add the job");
    let week = [
        (2, "sh test.sh"),
        (3, "sh test.sh && date > report.txt"),
        (4, "exit 0"),
        (5, "kill -9 $PPID"),
        (7, "kill -9 $$"),
        (8, "git add -A && git commit -qm Report"),
        (9, "exit 1"),
    ];
    for (_, job) in week {
        place.write("job.local", job);
        place.receipt("run nightly --trigger scheduled --agent cron --task ops-1");
    }
    place.receipt("run test --trigger manual").ok();
    assert_eq!(
        place.receipt("log --check nightly --json").json()["receipts"][0]["receipt"]["actor"],
        json!({ "agent": "cron", "trigger": "scheduled" })
    );
    backdate(&place, |run| {
        format!(
            "2026-03-{:02}T03:00:00Z",
            week.get(run).map_or(9, |(day, _)| *day)
        )
    });

    let report = ledger(&place, "--trigger scheduled --until 2026-03-10");
    assert_eq!(counts(&report), [7, 6, 4, 2, 2]);
    let days: Vec<_> = report["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(counts)
        .collect();
    let expected = [
        [1, 1, 1, 1, 0],
        [1, 1, 1, 1, 1],
        [1, 1, 1, 0, 0],
        [1, 0, 0, 0, 0],
        [0; 5],
        [1, 1, 0, 0, 0],
        [1, 1, 1, 0, 1],
        [1, 1, 0, 0, 0],
    ];
    assert_eq!(
        (days.as_slice(), &report["groups"][4]["day"]),
        (&expected[..], &json!("2026-03-06"))
    );
    let idle = report["without_evidence"].as_array().unwrap();
    assert_eq!(
        (idle.len(), &idle[0]["reasons"][0]["code"]),
        (2, &json!("exit-only"))
    );
    assert_eq!(report["never_finished"].as_array().unwrap().len(), 1);
    assert_eq!(
        report["never_finished"][0]["started_at"],
        "2026-03-05T03:00:00.000Z"
    );

    let groups = |by: &str| ledger(&place, &format!("--by {by}"))["groups"].clone();
    let weeks = groups("week,check");
    let keys: Vec<_> = weeks
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["week"], row["check"], row["started"]]))
        .collect();
    assert_eq!(
        json!(keys),
        json!([
            ["2026-03-02", "nightly", 6],
            ["2026-03-09", "nightly", 1],
            ["2026-03-09", "test", 1]
        ])
    );
    assert_eq!(
        (&groups("task")[0]["task"], &groups("task")[1]["started"]),
        (&Value::Null, &json!(7))
    );
    assert_eq!(groups("trigger")[0]["trigger"], "manual");
    assert_eq!(
        ledger(&place, "--agent cron --since 2026-03-08")["started"],
        2
    );

    let text = place
        .receipt("ledger --until 2026-03-10")
        .ok()
        .says("Exited 0 without evidence (2)")
        .says("Never finished");
    assert!(
        text.stdout
            .lines()
            .any(|line| line.starts_with("2026-03-09") && line.ends_with("  █░")),
        "{text}"
    );
}

#[test]
fn a_monitor_fails_when_the_job_has_gone_silent_or_proves_nothing() {
    let place = World::new().project("first");
    let monitor = "ledger --since 24h --min-proven 1";
    place.receipt(monitor).exits(1).says("started 0");
    place.receipt("run").ok();
    place.receipt(monitor).ok();
    place.receipt(&format!("{monitor} --check other")).exits(1);
    backdate(&place, |_| {
        (OffsetDateTime::now_utc() - Duration::hours(25))
            .format(&Rfc3339)
            .unwrap()
    });
    place.receipt("run -- true").exits(3);
    place
        .receipt(monitor)
        .exits(1)
        .says("0 runs PROVEN, and --min-proven is 1");
    assert_eq!(
        counts(&place.receipt(&format!("{monitor} --json")).exits(1).json()),
        [1, 1, 1, 0, 0]
    );
    place.receipt("ledger --since 26h --min-proven 1").ok();

    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "revoked = true\n",
    );
    assert_eq!(
        ledger(&place, "")["without_evidence"][0]["reasons"][0]["code"],
        "untrusted-signer"
    );
    place
        .receipt("ledger --since yesterday")
        .exits(2)
        .says("such as 24h");
    place
        .receipt("ledger --by month")
        .exits(2)
        .says("choose from day, week");
}

#[test]
fn log_filters_by_task_check_signer_verdict_and_date() {
    let place = World::new().project("first");
    place.receipt("run --task app-1").ok();
    place.receipt("run --task app-2 -- false").exits(1);
    let second = place.with_env("XDG_CONFIG_HOME", place.home.join("second"));
    second.receipt("run --task app-2 -- true").exits(3);
    place
        .receipt(&format!("key trust second {}", second.key()))
        .ok();
    let ids = place.receipt_ids();
    let shown = |words: &str| {
        let log = place.receipt(&format!("log --json {words}")).ok().json();
        let listed = log["receipts"].as_array().unwrap().iter();
        listed
            .map(|shown| ids.iter().position(|id| shown["id"] == *id).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(shown("--task app-2"), [0, 1]);
    assert_eq!(shown("--task app-2 --verdict unproven"), [1]);
    assert_eq!(shown("--check test -n 1"), [2]);
    assert_eq!(shown("--verdict PROVEN,partial HEAD"), [0, 2]);
    assert_eq!(shown("--signer second"), [0]);
    assert_eq!(shown(&format!("--signer {}", place.key())), [1, 2]);
    let last = place.last_receipt()["finished_at"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        (
            shown(&format!("--since {last}")),
            shown(&format!("--since 1h --until {last}"))
        ),
        (vec![0], vec![1, 2])
    );
    place
        .receipt("log --until 2001-01-01")
        .ok()
        .says("No receipt matches.");
    place
        .receipt("log --signer secnod")
        .refuses("did you mean `second`?");
}
