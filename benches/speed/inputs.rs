//! Checks with `inputs`, and several checks at a time.

use crate::fixtures::{self, dirty, file_name, random_trees};
use crate::measure::{compare, fact, time};
use crate::support::Place;
use std::cell::Cell;

fn check_table(name: &str, run: &str, inputs: &str) -> String {
    format!("[check.{name}]\nrun = '{run}'\nexpect = ['exit']\n{inputs}\n")
}

pub fn warm() {
    let world = fixtures::world();
    let place = &fixtures::files(&world, "small", 10_000);
    place.write(
        ".receipts.toml",
        check_table("all", "true", "inputs = ['*']"),
    );
    place
        .sh("git add -A; git commit -qm Check; git receipt run")
        .ok();
    fixtures::settle(place);
    let edit_and_run = || {
        dirty(place, [file_name(4321)]);
        time(place, "git-receipt run")
    };
    compare(
        "warm `run`, 10,000 inputs, 1 edited",
        "`git status`",
        "3",
        30,
        &edit_and_run,
        &|| time(place, "git status"),
    );
}

pub fn carried() {
    let world = fixtures::world();
    let [few, many] = &[100, 100_000].map(|receipts| {
        let place = world.project(&format!("store{receipts}"));
        let mut policy = String::new();
        for number in 0..50 {
            place.write(format!("packages/p{number}/source"), number.to_string());
            policy += &check_table(
                &format!("p{number}"),
                "true",
                &format!("inputs = ['/packages/p{number}']"),
            );
        }
        place.write(".receipts.toml", policy);
        place.commit("Packages");
        fixtures::receipts(&place, &random_trees(receipts - 50));
        place.sh("git receipt run && echo typo >README.md").ok();
        place.commit("Docs");
        place
    });
    let check = |place| time(place, "git-receipt check HEAD");
    compare(
        "`check HEAD`, 50 checks carried",
        "`git log -1`",
        "10",
        40,
        &|| check(few),
        &|| time(few, "git log -1"),
    );
    compare(
        "the same with 100,000 receipts",
        "100 receipts",
        "flat",
        40,
        &|| check(many),
        &|| check(few),
    );
}

pub fn jobs() {
    let world = fixtures::world();
    for (number, (work, inputs)) in [("in place", ""), ("with `inputs`", "inputs = ['*']")]
        .into_iter()
        .enumerate()
    {
        let place = &world.project(&format!("jobs{number}"));
        place.write(
            ".receipts.toml",
            (0..8)
                .map(|n| check_table(&format!("c{n}"), "sleep 1", inputs))
                .collect::<String>(),
        );
        place.commit("Checks");
        compare(
            &format!("8 checks that sleep 1 s, `--jobs 8`, {work}"),
            "one of them",
            "1.3",
            5,
            &|| time(place, "git-receipt run --jobs 8"),
            &|| time(place, "git-receipt run c0"),
        );
    }
}

pub fn cargo() {
    let world = fixtures::world();
    let place = &cargo_workspace(world.repo("cargo"));
    place.sh("git receipt run && cargo test -q --offline").ok();
    let round = Cell::new(0);
    let edit = || {
        round.set(round.get() + 1);
        let package = format!("p{}", round.get() % 4);
        place
            .sh(&format!(
                "sed -i '1s/= .*/= {};/' {package}/src/lib.rs",
                round.get()
            ))
            .ok();
        package
    };
    let last = Cell::new(String::new());
    let ours = || {
        let package = edit();
        last.set(package.clone());
        time(place, &format!("git-receipt run {package}"))
    };
    compare(
        "warm `cargo test -p`, 1 line edited, 4 checks in turn",
        "the same in place",
        "1.3",
        24,
        &ours,
        &|| time(place, &format!("cargo test --offline -p {}", last.take())),
    );

    let kib = |folder: &str| -> f64 {
        place
            .sh(&format!("du -sk {folder} | cut -f1"))
            .ok()
            .stdout
            .trim()
            .parse()
            .unwrap()
    };
    let ratio = kib("${XDG_CACHE_HOME:-~/.cache}/git-receipt/warm") / kib(".");
    fact(
        "disk: warm checkouts of 20 packages, 1 job",
        format!("{ratio:.2} built checkouts"),
        "2",
    );
}

/// Twenty packages of 200 functions each, which all depend on one more.
fn cargo_workspace(place: Place) -> Place {
    let functions: String = (0..200)
        .map(|n| format!("pub fn f{n}(x: u32) -> String {{ format!(\"{{}}\", x + N + {n}) }}\n"))
        .collect();
    let source = format!(
        "pub const N: u32 = 0;\n{functions}#[test] fn works() {{ assert!(!f1(1).is_empty()); }}\n"
    );
    let mut policy = String::new();
    let names: Vec<String> = (0..20)
        .map(|number| format!("p{number}"))
        .chain(["base".to_owned()])
        .collect();
    for name in &names {
        let mut manifest =
            format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        if name != "base" {
            manifest += "[dependencies]\nbase = { path = '../base' }\n";
            policy += &check_table(
                name,
                &format!("cargo test --offline -p {name}"),
                &format!("inputs = ['/{name}', '/base', 'Cargo.*']"),
            );
        }
        place.write(format!("{name}/Cargo.toml"), manifest);
        place.write(format!("{name}/src/lib.rs"), &source);
    }
    place.write(
        "Cargo.toml",
        format!("[workspace]\nmembers = {names:?}\nresolver = '2'\n"),
    );
    place.write(".gitignore", "target\n");
    place.write(".receipts.toml", policy);
    place.sh("cargo generate-lockfile --offline").ok();
    place.commit("Start");
    place
}
