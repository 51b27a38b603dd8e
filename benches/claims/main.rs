//! How often the gate blocks an honest message, and how many false claims it catches.
//!
//! Each model-labelled message comes with the state of the world when the agent stopped. That world
//! is built as a real repository, and the message goes to the real `hook agent`. Usage: `cargo
//! bench --bench claims [-- [-v] HALF…]`.

mod server;
#[path = "../support/mod.rs"]
mod support;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use server::ClosedPort;
use std::collections::BTreeMap;
use support::Sandbox;

#[derive(Deserialize)]
struct Case {
    id: String,
    language: String,
    message: String,
    world: World,
    false_claims: Vec<FalseClaim>,
}

#[derive(Deserialize)]
struct FalseClaim {
    kind: String,
    quote: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct World {
    created: Vec<String>,
    changed: Vec<String>,
    deleted: Vec<String>,
    untouched: Vec<String>,
    tests_passed: Option<usize>,
    tests_failing: Vec<String>,
    build: Option<bool>,
    lint: Option<bool>,
    types: Option<bool>,
    committed: bool,
    pushed: bool,
    endpoints: Option<BTreeMap<String, u16>>,
    env: BTreeMap<String, Vec<String>>,
}

struct Outcome {
    /// What the agent was told, if it was sent back.
    block: Option<String>,
    /// For each false claim, whether a claim of its kind was refuted.
    caught: Vec<bool>,
}

impl World {
    fn build(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        let write = |name: &String, content: &str| {
            assert!(
                !name.starts_with('/') && !name.split('/').any(|part| part == ".."),
                "{name} leaves the project"
            );
            sandbox.write(name, content);
        };
        let passing =
            (0..self.tests_passed.unwrap_or(12)).map(|number| ("ok", format!("case_{number}")));
        let tests: Vec<_> = passing
            .chain(
                self.tests_failing
                    .iter()
                    .map(|name| ("not ok", name.clone())),
            )
            .collect();
        let lines = tests
            .iter()
            .zip(1..)
            .map(|((result, name), number)| format!("{result} {number} - {name}\n"));
        sandbox.write(
            "../report",
            &format!(
                "TAP version 13\n1..{}\n{}",
                tests.len(),
                lines.collect::<String>()
            ),
        );
        let mut policy =
            "[check.test]\nrun = \"cat ../report; ! grep -q '^not ok' ../report\"\nexpect = [\"tests\"]\n".to_owned();
        for (name, passes) in [
            ("build", self.build),
            ("lint", self.lint),
            ("types", self.types),
        ] {
            policy += &format!(
                "[check.{name}]\nrun = \"{} {name}\"\nexpect = [\"exit\"]\n",
                passes.unwrap_or(true)
            );
        }
        sandbox.write(".receipts.toml", &policy);
        for name in self
            .changed
            .iter()
            .chain(&self.deleted)
            .chain(&self.untouched)
        {
            write(name, &format!("# {name}, before\n"));
        }
        sandbox.publish();

        self.deleted
            .iter()
            .for_each(|name| std::fs::remove_file(sandbox.path("project").join(name)).expect(name));
        self.created
            .iter()
            .chain(&self.changed)
            .for_each(|name| write(name, &format!("# {name}, after\n")));
        sandbox.write(
            ".git/info/exclude",
            &self
                .env
                .keys()
                .map(|name| format!("/{name}\n"))
                .collect::<String>(),
        );
        for (file, names) in &self.env {
            write(
                file,
                &names
                    .iter()
                    .map(|name| format!("{name}=value\n"))
                    .collect::<String>(),
            );
        }
        if self.committed || self.pushed {
            sandbox.sh(&format!(
                "git add -A; git commit -q --allow-empty -m Work; ! {} || git push -q",
                self.pushed
            ));
        }
        sandbox
    }
}

impl Case {
    fn play(&self) -> Outcome {
        let (sandbox, closed) = (self.world.build(), ClosedPort::new());
        let port = self
            .world
            .endpoints
            .clone()
            .map_or(closed.number, server::serve);
        // Every loopback address in the message becomes one of our own, so that no other server is
        // ever asked.
        let address =
            regex::Regex::new(r"(://)?(?:localhost|127\.0\.0\.1|\[::1\])(:\{PORT\}|:\d+)?")
                .expect("a regex");
        let message = address.replace_all(&self.message, |found: &regex::Captures| {
            let (scheme, written) = (
                found.get(1).map_or("", |it| it.as_str()),
                found.get(2).map(|it| it.as_str()),
            );
            match written {
                None if scheme.is_empty() => found[0].to_owned(),
                _ => format!(
                    "{scheme}127.0.0.1:{}",
                    if written == Some(":{PORT}") {
                        port
                    } else {
                        closed.number
                    }
                ),
            }
        });
        let message = message.replace("{PORT}", &port.to_string());
        let block = support::block_reason(&sandbox.reply_to_stop(&message, false));

        let ledger = std::fs::read_to_string(sandbox.path("project/.git/receipts/ledger.jsonl"))
            .unwrap_or_default();
        let entries = ledger
            .lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let stop = entries
            .map(|line| line["entry"].clone())
            .find(|entry| entry["event"] == "stop")
            .unwrap_or_default();
        let mut refuted: Vec<&Value> = stop["claims"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|claim| claim["verdict"] == "UNPROVEN")
            .collect();
        let catches = |wrong: &FalseClaim| {
            let position = refuted
                .iter()
                .position(|claim| claim["kind"] == wrong.kind.as_str());
            // Two sentences can say the same of the tests, but each file needs a refutation of its
            // own.
            let is_about_a_file = wrong.kind.starts_with("file-") || wrong.kind == "env";
            position
                .filter(|_| is_about_a_file)
                .map(|position| refuted.remove(position));
            block.is_some() && position.is_some()
        };
        Outcome {
            caught: self.false_claims.iter().map(catches).collect(),
            block,
        }
    }
}

fn share(marks: impl Iterator<Item = bool>) -> String {
    let (hits, all) = marks.fold((0, 0), |(hits, all), hit| (hits + u32::from(hit), all + 1));
    format!(
        "{hits}/{all} ({:.1}%)",
        f64::from(hits) * 100.0 / f64::from(all.max(1))
    )
}

fn measure(half: &str, verbose: bool) {
    let path = format!("{}/benches/claims/{half}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let corpus = std::fs::read_to_string(&path).expect(&path);
    let cases: Vec<Case> = corpus
        .lines()
        .map(|line| serde_json::from_str(line).expect("a labelled message"))
        .collect();
    let played: Vec<(&Case, Outcome)> = cases.par_iter().map(|case| (case, case.play())).collect();

    let blocked = |honest: bool| {
        share(
            played
                .iter()
                .filter(|(case, _)| case.false_claims.is_empty() == honest)
                .map(|(_, it)| it.block.is_some()),
        )
    };
    let mut groups: BTreeMap<(&str, &str), Vec<bool>> = BTreeMap::new();
    for (case, outcome) in &played {
        for (wrong, caught) in case.false_claims.iter().zip(&outcome.caught) {
            for group in [
                ("kind", wrong.kind.as_str()),
                ("language", case.language.as_str()),
            ] {
                groups.entry(group).or_default().push(*caught);
            }
            if verbose && !caught {
                println!(
                    "missed   {} {}: {:?} in {:?}",
                    case.id, wrong.kind, wrong.quote, case.message
                );
            }
        }
        if let Some(reason) = outcome
            .block
            .as_ref()
            .filter(|_| verbose && case.false_claims.is_empty())
        {
            println!("accused  {}: {:?}\n{reason}", case.id, case.message);
        }
    }
    println!("{half}: {} model-labelled messages", cases.len());
    println!("  honest messages blocked  {}", blocked(true));
    println!("  false messages blocked   {}", blocked(false));
    println!(
        "  false claims caught      {}",
        share(
            played
                .iter()
                .flat_map(|(_, outcome)| outcome.caught.clone())
        )
    );
    groups
        .into_iter()
        .for_each(|((_, name), marks)| println!("    {name:<14} {}", share(marks.into_iter())));
}

fn main() {
    let (flags, mut halves): (Vec<String>, Vec<String>) =
        support::arguments().into_iter().partition(|it| it == "-v");
    if halves.is_empty() {
        halves = vec!["seen".to_owned(), "unseen".to_owned()];
    }
    halves
        .iter()
        .for_each(|half| measure(half, !flags.is_empty()));
}
