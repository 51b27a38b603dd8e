//! What a busy tree, a large team and large changes cost.

use crate::fixtures::{self, random_trees};
use crate::measure::{compare, fact, peak_memory, time};
use crate::support::{Place, Ran, World};
use std::cell::Cell;

/// A command line that sends one plain event of an agent.
fn event(fields: &str) -> String {
    let event = format!(r#"{{"agent":"bot","session":"s",{fields}}}"#);
    format!(
        "sh -c {}",
        shell_words::quote(&format!("echo '{event}' | git-receipt hook agent"))
    )
}

const START: &str = r#""event":"start""#;
const ACTION: &str = r#""event":"action","type":"shell:exec","target":"work""#;
const STOP: &str = r#""event":"stop""#;

fn kib_of_git(place: &Place) -> u64 {
    place
        .sh("du -sk .git | cut -f1")
        .stdout
        .trim()
        .parse()
        .unwrap()
}

pub fn disk() {
    let idle_turn = format!("{} && {}", event(START), event(STOP));
    for (work, once) in [
        ("runs", "git-receipt run"),
        ("idle agent turns", &idle_turn),
    ] {
        let place = fixtures::world().project("busy");
        let at_start = kib_of_git(&place);
        let mut largest = Vec::new();
        // Replaced notes are removed now and then, so it is the peak that counts.
        for _ in 0..100 {
            place
                .sh(&format!(
                    "for n in $(seq 10); do {once} || exit; done > /dev/null"
                ))
                .ok();
            largest.push(kib_of_git(&place) - at_start);
        }
        let mb = |count: usize| largest[..count / 10].iter().max().unwrap() * 1024 / 1_000_000;
        let sizes = format!("{} MB; {} MB for 500", mb(1000), mb(500));
        fact(
            &format!("disk at its peak, 1,000 {work} on one tree"),
            sizes,
            "20 MB",
        );
        let lines = place.git("log -1").matches("receipt ").count();
        fact("their lines in `git log -1`", lines.to_string(), "a few");
    }
}

pub fn crowd() {
    push_at_once("128 clones push at once", "git receipt run");
    push_at_once(
        "the same, each with a failure",
        "! git receipt run -- false",
    );
}

fn push_at_once(name: &str, run: &str) {
    const CLONES: usize = 128;
    let world = fixtures::world();
    world.published_project("first");
    let clones: Vec<Place> = (0..CLONES)
        .map(|number| world.clone_as(&format!("clone{number}")))
        .collect();
    for clone in &clones {
        clone.sh(&format!("git receipt init && {run}")).ok();
    }
    let logged = clones
        .iter()
        .map(|clone| clone.with_env("GIT_RECEIPT_LOG", "1").spawn("push"));
    let pushes: Vec<_> = logged.collect();
    let tries = |push| Ran::of(push).ok().stderr.matches(" push --quiet").count();
    let most = pushes.into_iter().map(tries).max().unwrap();

    let last = world.clone_as("last");
    last.receipt("fetch").ok();
    let arrived = last.receipt_ids().len() - 1;
    fact(
        name,
        format!("{arrived} arrived, in at most {most} pushes each"),
        "128; 8",
    );
}

pub fn one_commit() {
    let [small, large] = [1000, 200_000].map(|count| {
        let place = fixtures::world().published_project("first");
        fixtures::receipts(&place, &random_trees(count));
        place.git("push -qf --no-verify origin refs/receipts/store");
        place
            .world
            .remote()
            .git("config uploadpack.allowFilter true && git gc -q");
        place.world
    });
    let clones = Cell::new(0);
    let verdict = |world: &World| {
        clones.set(clones.get() + 1);
        let fresh = world.person(&format!("fresh{}", clones.get()));
        fresh.git(&format!(
            "clone -q --no-local {} .",
            world.remote().dir.display()
        ));
        time(&fresh, "git-receipt fetch --rev HEAD") + time(&fresh, "git-receipt check HEAD")
    };
    let work = "`fetch --rev` and `check` in a fresh clone, 200,000 receipts on the remote";
    compare(work, "1,000 receipts", "3", 9, &|| verdict(&large), &|| {
        verdict(&small)
    });
}

pub fn large_changes() {
    let place = fixtures::world().project("large");
    place.sh("head -c 200000000 /dev/urandom > data.bin").ok();
    peak_memory(
        "the start of a turn, with an untracked 200 MB file",
        "64 MiB",
        &place,
        &event(START),
    );
    let at_start = kib_of_git(&place);
    place.sh("echo more >> data.bin").ok();
    peak_memory(
        "an event after that file has changed",
        "64 MiB",
        &place,
        &event(ACTION),
    );
    fact(
        "disk for that event",
        format!("{} KiB", kib_of_git(&place) - at_start),
        "no copy",
    );

    let place = fixtures::files(&fixtures::world(), "many", 200_000);
    place
        .sh(&format!(
            "{} && git ls-files -z | grep -z / | xargs -0 rm",
            event(START)
        ))
        .ok();
    peak_memory(
        "the action that deleted 200,000 files",
        "",
        &place,
        &event(ACTION),
    );
    peak_memory("the stop after it", "256 MiB", &place, &event(STOP));
}
