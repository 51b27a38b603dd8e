//! What grows with the receipts.

use crate::fixtures::{self, dirty, random_trees, verify_signature};
use crate::measure::{Timed, compare, fact, peak_memory, seconds, time};
use crate::support::{Place, Sshd};
use rayon::prelude::*;

const CHECK: &str = "git-receipt check HEAD";

pub fn check() {
    let world = fixtures::world();
    let cloned = &world.published_project("cloned");
    compare(
        "`check HEAD`",
        "`git log -1`",
        "3",
        60,
        &|| time(cloned, CHECK),
        &|| time(cloned, "git log -1"),
    );

    let [single, busy, crowded] = &[1, 500, 5000].map(|count| {
        let place = world.project(&format!("tree{count}"));
        fixtures::receipts(&place, &vec![place.head_tree(); count - 1]);
        // A real write leaves the note that spares a reader the ledger.
        place.receipt("audit --repair").ok();
        place
    });
    for (baseline, other) in [("a tree with one", single), ("a tree with 500", busy)] {
        let work = "`check`, a tree with 5,000 receipts";
        compare(work, baseline, "10", 40, &|| time(crowded, CHECK), &|| {
            time(other, CHECK)
        });
    }

    let long = &world.project("long");
    long.sh("git tag base; for n in $(seq 1000); do echo $n > answer.txt; git commit -qam $n; done; echo 42 left > answer.txt").ok();
    let lines = fixtures::receipts(
        long,
        &long
            .git("log --format=%T base..")
            .lines()
            .map(str::to_owned)
            .collect::<Vec<_>>(),
    );
    let range = |baseline: &str, target: &str, theirs: Timed| {
        compare(
            "`check` over 1,000 commits",
            baseline,
            target,
            30,
            &|| time(long, "git-receipt check base.."),
            theirs,
        );
    };
    let log = || time(long, "git log base..");
    range("`git log`, and the signatures on one core", "2", &|| {
        log() + seconds(|| lines.iter().for_each(verify_signature))
    });
    range("the same, on all cores", "", &|| {
        log() + seconds(|| lines.par_iter().for_each(verify_signature))
    });
    range("100 commits", "10", &|| {
        time(long, "git-receipt check HEAD~100..")
    });
}

pub fn large() {
    let world = fixtures::world();
    let with = |count: usize| {
        let place = world.project(&format!("store{count}"));
        let lines = fixtures::receipts(&place, &random_trees(count));
        (place, lines)
    };
    let (small, medium, large) = (with(100), with(10_000), with(100_000));
    fact(
        "store size, 100,000 receipts in one commit, packed",
        size_per_receipt(&large.0, 100_000),
        "1 KB",
    );

    let audit = |(place, _): &(Place, _)| time(place, "git-receipt audit");
    let signatures = || seconds(|| large.1.par_iter().for_each(verify_signature));
    compare(
        "`audit`, 100,000 receipts",
        "the signatures, on all cores",
        "1.5",
        5,
        &|| audit(&large),
        &signatures,
    );
    compare(
        "`audit`, 100,000 receipts",
        "10,000 receipts",
        "10",
        5,
        &|| audit(&large),
        &|| audit(&medium),
    );
    peak_memory(
        "`audit`, 10,000 receipts",
        "",
        &medium.0,
        "git-receipt audit",
    );
    peak_memory(
        "`audit`, 100,000 receipts",
        "256 MiB",
        &large.0,
        "git-receipt audit",
    );

    for (name, words) in [
        ("check", "check HEAD"),
        ("show ID", "show ID"),
        ("log -n 20", "log -n 20"),
        ("run", "run --expect exit -- true"),
    ] {
        let timed = |(place, lines): &(Place, Vec<serde_json::Value>)| {
            dirty(place, (name == "run").then(|| "answer.txt".to_owned()));
            time(
                place,
                &format!(
                    "git-receipt {}",
                    words.replace("ID", &lines[50]["id"].as_str().unwrap()[7..19])
                ),
            )
        };
        compare(
            &format!("`{name}`, 100,000 receipts"),
            "100 receipts",
            "1.5",
            40,
            &|| timed(&large),
            &|| timed(&small),
        );
    }
}

fn size_per_receipt(place: &Place, receipts: u64) -> String {
    let bytes: u64 = place
        .git("gc -q --prune=now && git rev-list --disk-usage --objects --glob=refs/receipts")
        .parse()
        .unwrap();
    format!("{} bytes each", bytes / receipts)
}

pub fn push() {
    let world = fixtures::world();
    let (place, server) = (
        &world.published_project("pusher"),
        Sshd::start(&world, "forge"),
    );
    let commit = |run: &str| {
        place
            .sh(&format!(
                "echo {} > notes; git add -A; git commit -qm More; {run}",
                fastrand::u64(..)
            ))
            .ok()
    };
    for _ in 0..300 {
        commit("git receipt run && git push");
    }
    fact(
        "store size, 300 receipts pushed one by one, packed",
        size_per_receipt(&world.remote(), 301),
        "1 KB",
    );

    server.admit(place);
    place.git(&format!(
        "remote set-url origin forge:{} && git checkout -qb topic",
        world.remote().dir.display()
    ));
    let pushed = |run: &str, flags: &str| {
        commit(run);
        time(place, &format!("git push -q {flags} origin topic"))
    };
    let plain = || pushed("true", "--no-verify");
    compare(
        "`git push` over SSH, one new receipt",
        "without the hook",
        "2.2",
        15,
        &|| pushed("git receipt run", ""),
        &plain,
    );
    let before = server.logins();
    compare(
        "`git push` over SSH, no new receipt",
        "without the hook",
        "1.1",
        15,
        &|| pushed("true", ""),
        &plain,
    );
    fact(
        "second connections in those 16 pushes",
        (server.logins() - before - 32).to_string(),
        "0",
    );
}
