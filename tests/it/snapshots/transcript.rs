//! Plays a scenario, writes down what happened, and compares that with the snapshots.

use super::normalise::Normaliser;
use crate::support::{Place, Ran, SOURCE, World};
use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
}

/// One play of a scenario, in a world of its own.
pub struct Transcript {
    world: World,
    format: Format,
    /// Whose ledgers and stores are read at the end.
    people: Vec<Place>,
    printed: String,
}

/// Compares the scenario's text, its JSON and what it stored with the three snapshots called
/// `name`.
pub fn assert_snapshots(name: &str, scenario: impl Fn(&mut Transcript)) {
    let (text, stored) = play(Format::Text, &scenario);
    let (json, stored_with_json) = play(Format::Json, &scenario);
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("expected");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| {
        insta::assert_snapshot!(format!("{name}.text"), text);
        insta::assert_snapshot!(format!("{name}.json"), json);
        insta::assert_snapshot!(format!("{name}.stored"), stored);
    });
    assert_eq!(stored, stored_with_json, "--json changed what was stored");
}

/// What was printed and what was stored, both normalised.
fn play(format: Format, scenario: impl Fn(&mut Transcript)) -> (String, String) {
    // Edits are recorded with their files' permissions, which would otherwise follow the user's
    // umask.
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let mut transcript = Transcript {
        world: World::new(),
        format,
        people: Vec::new(),
        printed: String::new(),
    };
    scenario(&mut transcript);
    let ledgers: Vec<String> = transcript.people.iter().map(ledger).collect();
    let normaliser = Normaliser::new(&transcript.world, &ledgers.concat());
    let stored: String = transcript
        .people
        .iter()
        .map(|place| stored_by(place, &normaliser))
        .collect();
    (normaliser.apply(&transcript.printed), stored)
}

impl Transcript {
    /// An empty folder. Its owner's key and commit dates are fixed, so that trees and commits have
    /// the same ids in every play, and the snapshots can hold them as they are.
    pub fn person(&mut self, name: &str) -> Place {
        let date = "2020-01-01T00:00:00Z";
        let place = self
            .world
            .person(name)
            .with_env("GIT_AUTHOR_DATE", date)
            .with_env("GIT_COMMITTER_DATE", date);
        let key = place.home.join(".config/git-receipt/key");
        place.write(
            &key,
            std::fs::read(format!(
                "{SOURCE}/tests/fixtures/releases/0.1.0/throwaway.key"
            ))
            .unwrap(),
        );
        std::fs::set_permissions(key, std::fs::Permissions::from_mode(0o600)).unwrap();
        self.people.push(place.clone());
        place
    }

    /// A committed project with two passing tests, set up by `init`.
    pub fn project(&mut self) -> Place {
        let place = self.person("first");
        place.git("init -q");
        place.add_project();
        // Without a signer of its own, `init` would list the key under the name of this machine.
        place.receipt("key trust first && git receipt init").ok();
        place.commit("Start");
        place
    }

    /// The same, PROVEN and pushed to a bare repository.
    pub fn published_project(&mut self) -> Place {
        let place = self.project();
        self.world.remote().git("init -q --bare");
        place.git("remote add origin ../../server/project");
        place
            .receipt("init && git receipt run && git push -u origin main")
            .ok();
        place
    }

    /// Says what the next commands show.
    pub fn heading(&mut self, text: &str) {
        self.printed += &format!("# {text}\n\n");
    }

    /// Runs `git receipt` with these shell words, in the format of this play.
    pub fn receipt(&mut self, place: &Place, words: &str) {
        match self.format {
            Format::Text => self.sh(place, &format!("git receipt {words}")),
            Format::Json => self.sh(place, &format!("git receipt --json {words}")),
        }
    }

    /// Sends an agent's event to the hook, which has one format only.
    pub fn agent_event(&mut self, place: &Place, event: Value) {
        let words = "hook agent --agent claude";
        let ran = place.receipt_with_input(words, event.to_string());
        self.record(&format!("git receipt {words} <<< {event}"), &ran);
    }

    pub fn sh(&mut self, place: &Place, script: &str) {
        self.record(script, &place.sh(script));
    }

    fn record(&mut self, command: &str, ran: &Ran) {
        self.printed += &format!("$ {command}\n");
        for (name, text) in [("stdout", &ran.stdout), ("stderr", &ran.stderr)] {
            if !text.is_empty() {
                self.printed += &format!("--- {name}\n{text}");
            }
        }
        self.printed += &format!("--- exit {}\n\n", ran.code.unwrap());
    }
}

fn ledger(place: &Place) -> String {
    std::fs::read_to_string(place.dir.join(".git/receipts/ledger.jsonl")).unwrap_or_default()
}

/// The signed bytes of each receipt in the store, then the commit notes, then the ledger, all read
/// without the product.
fn stored_by(place: &Place, normaliser: &Normaliser) -> String {
    // A note's lines are in the order of their ids, which vary, so they are sorted again by their
    // normalised ids.
    let mut trees_by_receipt: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (tree, line) in note_lines(place, "refs/receipts/store") {
        // The line holds the signed bytes as a JSON string. They are easier to read on a line of
        // their own.
        let bytes = serde_json::from_str::<Value>(&line).unwrap()["receipt"].take();
        let receipt = format!(
            "{}\n{}",
            line.replace(&bytes.to_string(), "<next line>"),
            bytes.as_str().unwrap()
        );
        trees_by_receipt
            .entry(normaliser.apply(&receipt))
            .or_default()
            .push(tree);
    }
    let mut stored = String::from("# Signed bytes\n\n");
    for (receipt, trees) in trees_by_receipt {
        stored += &format!("{receipt}\nfiled under {}\n\n", trees.join(", "));
    }
    let mut notes: Vec<String> = note_lines(place, "refs/receipts/notes")
        .iter()
        .map(|(commit, line)| normaliser.apply(&format!("{commit} {line}\n")))
        .collect();
    notes.sort();
    format!(
        "{stored}# Notes on commits\n\n{}\n# Ledger\n\n{}\n",
        notes.concat(),
        normaliser.apply(&ledger(place))
    )
}

/// Each line of each note, with the id of the object that the note is on.
fn note_lines(place: &Place, notes_ref: &str) -> Vec<(String, String)> {
    let listing = place.sh(&format!("git grep -e . {notes_ref} --")).stdout;
    let split = |found: &str| {
        let (path, line) = found[notes_ref.len() + 1..].split_once(':').unwrap();
        (path.replace('/', ""), line.to_owned())
    };
    listing.lines().map(split).collect()
}
