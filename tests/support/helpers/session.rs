//! Helpers for the tests of sessions and `rollback`.

use crate::support::{Place, Ran};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// An agent that sends the plain events.
pub struct Bot<'a> {
    pub place: &'a Place,
    pub session: &'a str,
}

impl<'a> Bot<'a> {
    #[track_caller]
    pub fn start(place: &'a Place, session: &'a str) -> Self {
        let bot = Self { place, session };
        bot.tell(json!({ "event": "start" }));
        bot
    }

    pub fn send(&self, mut event: Value) -> Ran {
        (event["agent"], event["session"]) = ("bot".into(), self.session.into());
        self.place
            .receipt_with_input("hook agent", event.to_string())
            .ok()
    }

    /// An event that is recorded in silence.
    #[track_caller]
    pub fn tell(&self, event: Value) {
        let ran = self.send(event);
        assert_eq!(
            (ran.stdout.as_str(), ran.stderr.as_str()),
            ("", ""),
            "{ran}"
        );
    }

    #[track_caller]
    pub fn event(&self, event: &str, r#type: &str, target: &str) {
        self.tell(json!({ "event": event, "type": r#type, "target": target }));
    }

    #[track_caller]
    pub fn shell(&self, script: &str) {
        self.place.sh(script).ok();
        self.event("action", "shell:exec", script);
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: &str) {
        self.place.write(path, content);
        self.event("action", "file:write", path);
    }

    /// The id of the session receipt.
    #[track_caller]
    pub fn stop(&self) -> String {
        self.send(json!({ "event": "stop" }))
            .never_says("could not")
            .never_says("checked nothing");
        self.place.receipt_ids().remove(0)
    }
}

#[track_caller]
pub fn shown(place: &Place, id: &str) -> Value {
    place.receipt(&format!("show --json {id}")).ok().json()
}

pub fn texts(list: &Value, describe: impl Fn(&Value) -> String) -> Vec<String> {
    list.as_array().unwrap().iter().map(describe).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// `type status edited,files` for each action.
pub fn outline(shown: &Value) -> Vec<String> {
    texts(&shown["actions"], |action| {
        let files = texts(&action["edits"], |edit| text(&edit["path"]).to_owned()).join(",");
        format!(
            "{} {} {files}",
            text(&action["type"]),
            text(&action["status"])
        )
        .trim_end()
        .to_owned()
    })
}

pub fn anomalies(shown: &Value) -> Vec<String> {
    texts(&shown["receipt"]["session"]["anomalies"], |it| {
        format!("{} {}", text(&it["code"]), text(&it["path"]))
    })
}

/// Every file and symlink outside `.git`, with its mode and its raw bytes, read without the
/// product.
pub fn files(place: &Place) -> BTreeMap<PathBuf, String> {
    fn walk(folder: &Path, found: &mut BTreeMap<PathBuf, String>) {
        for path in folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|it| !it.ends_with(".git"))
        {
            let metadata = path.symlink_metadata().unwrap();
            if metadata.is_dir() {
                walk(&path, found);
            } else {
                let link = path
                    .read_link()
                    .map(|target| target.into_os_string().into_encoded_bytes());
                let bytes = link.unwrap_or_else(|_| std::fs::read(&path).unwrap());
                found.insert(
                    path,
                    format!(
                        "{:o} {}",
                        metadata.permissions().mode(),
                        bytes.escape_ascii()
                    ),
                );
            }
        }
    }
    let mut found = BTreeMap::new();
    walk(&place.dir, &mut found);
    found
}

/// Makes the index vouch for every clean file, as it does once files are older than it.
pub fn settle(place: &Place) {
    place
        .sh("sleep 0.03; git status >/dev/null; touch .git/index")
        .ok();
}

/// The receipt of a plain `run` of `script`.
#[track_caller]
pub fn run(place: &Place, script: &str) -> String {
    place.receipt(&format!("run -- sh -c {}", shell_words::quote(script)));
    place.receipt_ids().remove(0)
}

/// The rollback's own receipt.
#[track_caller]
pub fn roll_back(place: &Place, words: &str) -> String {
    text(&place.verdict(&format!("rollback {words}"), "PROVEN", &[])["receipt"]).to_owned()
}

/// `script` is undone and redone exactly, as a run and as an agent's action.
#[track_caller]
pub fn round_trip(place: &Place, script: &str) {
    let by_agent = |place: &Place, script: &str| {
        let bot = Bot::start(place, "s");
        bot.shell(script);
        bot.stop()
    };
    for record in [run, by_agent] {
        place.sh("git status").ok();
        settle(place);
        let before = files(place);
        let id = record(place, script);
        let after = files(place);
        assert_ne!(before, after);
        let undo = roll_back(place, &id);
        assert_eq!(files(place), before);
        let redo = roll_back(place, &undo);
        assert_eq!(files(place), after);
        roll_back(place, &redo);
    }
}
