//! Commands, flags, config keys, reason codes and JSON keys are kept for good.
//!
//! `UPDATE_SNAPSHOTS=1 cargo test interface` adds what is new to the snapshot. Nothing takes a line
//! out of it.

use crate::support::{Place, SOURCE, World};
use regex::Regex;
use serde_json::Value;
use std::collections::BTreeSet;

fn flags(place: &Place, command: &str, found: &mut BTreeSet<String>) {
    let help = place.receipt(&format!("{command} -h")).ok().stdout;
    found.insert(format!("command{command}"));
    for flag in Regex::new(r"(?m)^ {2,6}(?:(-\w), )?(--[a-z-]+)")
        .unwrap()
        .captures_iter(&help)
    {
        found.extend(
            flag.iter()
                .skip(1)
                .flatten()
                .map(|name| format!("flag{command} {}", name.as_str())),
        );
    }
    let unwrapped = help.split_whitespace().collect::<Vec<_>>().join(" ");
    for values in Regex::new(r"\[possible values: ([^\]]+)\]")
        .unwrap()
        .captures_iter(&unwrapped)
    {
        let own = values[1]
            .split(", ")
            .filter(|value| !["auto", "always", "never"].contains(value));
        found.extend(own.map(|value| format!("value{command} {value}")));
    }
    assert!(
        command.is_empty() || command.starts_with(" hook ") || help.contains("Example"),
        "{command} has no example"
    );
    // The top level has its commands in groups.
    let heading = if command.is_empty() {
        "Every day:\n"
    } else {
        "Commands:\n"
    };
    let listed = help
        .split(heading)
        .nth(1)
        .and_then(|rest| rest.split("\n\nOptions:").next())
        .unwrap_or_default();
    for name in Regex::new(r"(?m)^  ([a-z-]+)")
        .unwrap()
        .captures_iter(listed)
        .filter(|name| &name[1] != "help")
    {
        flags(place, &format!("{command} {}", &name[1]), found);
    }
}

fn keys(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, value)| keys(&format!("{path}.{key}"), value, found)),
        Value::Array(items) => items.iter().for_each(|item| keys(path, item, found)),
        _ => {}
    }
    found.insert(path.to_owned());
}

fn json_keys(found: &mut BTreeSet<String>) {
    let place = World::new().published_project("first");
    place.write("tests/needs.sh", "test -e here.local\n");
    let script = "touch here.local; git receipt key trust me --human; git commit -qam Human; git push -q --no-verify";
    place.sh(script).ok();
    place.git("config receipt.forgeUrl https://github.com");
    place.receipt("run -- sh -c 'kill -9 $PPID'").fails();
    let commands = [
        "init",
        "doctor",
        "key show",
        "key trust me",
        "run --task T-1 --claim Works",
        "run --expect change -- touch made",
        "show",
        "show --output",
        "show --diff",
        "rollback $last",
        "claims <<E\nAll tests pass.\nE",
        "claims <<E\nCreated `absent.txt`.\nE",
        "verify --keep",
        "check",
        "status",
        "log -n 1",
        "accept",
        "lesson add Learnt --check test",
        "lesson list",
        "guard <<E\n{\"name\": \"write_file\", \"path\": \"answer.txt\"}\nE",
        "lesson recheck",
        "run -- true",
        "ledger",
        "audit",
        "export --format junit",
        "completions bash",
        "man",
        "demo",
        "export HEAD^ -o ~/folder",
        "import ~/folder",
        "publish --dry-run",
        "verify HEAD --sample 0",
        "verify --against HEAD^",
        "push",
        "fetch",
        "purge --all",
        "show nothing",
    ];
    for command in commands {
        let ran = place
            .with_env("last", &place.receipt_ids()[0])
            .receipt(&format!("--json {command}"));
        let json = ran.json();
        assert_eq!(
            json.get("error").is_some(),
            command == "show nothing",
            "{ran}"
        );
        keys(
            &format!("json {} ", command.split(' ').next().unwrap()),
            &json,
            found,
        );
    }
}

/// The error for an unknown key lists those that a table has.
fn config_keys(place: &Place, found: &mut BTreeSet<String>) {
    for table in ["", "[check.NAME]", "[push]", "[[signer]]", "[agent]"] {
        place.write(".receipts.toml", format!("{table}\nzzz = 1"));
        let error = place.receipt("check --json").json()["error"].clone();
        let listed = error["hint"]
            .as_str()
            .unwrap()
            .strip_prefix("the keys here are ")
            .unwrap();
        found.extend(listed.split(", ").map(|key| format!("config {table}{key}")));
    }
}

fn names_in_source(found: &mut BTreeSet<String>) {
    let kinds = [
        (
            "reason",
            "model/verdict/reason.rs",
            r#"(?m)^ +[A-Z]\w+ "([a-z-]+)",$"#,
        ),
        (
            "finding",
            "ops/audit/findings.rs",
            r#"(?m)^ +[A-Z]\w+ "([a-z-]+)" "#,
        ),
        ("error", "model/error.rs", r"(?m)^    ([A-Z]\w+),$"),
        (
            "git-config",
            "**/*.rs",
            r#"(?:setting\w*\((?:&format!\()?|(?:NAME|SETTING): &str = )"(receipt\.[\w.{}]+)""#,
        ),
        ("variable", "**/*.rs", r#""((?:GIT_)?RECEIPT_[A-Z]+)""#),
    ];
    for (kind, files, pattern) in kinds {
        let files = glob::glob(&format!("{SOURCE}/src/{files}")).unwrap();
        let source: String = files
            .map(|path| std::fs::read_to_string(path.unwrap()).unwrap())
            .collect();
        found.extend(
            Regex::new(pattern)
                .unwrap()
                .captures_iter(&source)
                .map(|name| format!("{kind} {}", &name[1])),
        );
    }
}

#[test]
fn nothing_that_was_offered_is_gone_and_nothing_is_offered_unawares() {
    let (place, mut found) = (World::new().repo("first"), BTreeSet::new());
    flags(&place, "", &mut found);
    config_keys(&place, &mut found);
    json_keys(&mut found);
    names_in_source(&mut found);
    // Every command has these, and a receipt's own fields are held by the compatibility fixture.
    let left_out = Regex::new(r"^flag .+ (-h|--help|--json|--color)$|\.receipt\.| $").unwrap();
    found.retain(|line| !left_out.is_match(line));

    let path = format!("{SOURCE}/tests/fixtures/interface.txt");
    let kept: BTreeSet<String> = std::fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    assert_eq!(
        kept.difference(&found).collect::<Vec<_>>(),
        Vec::<&String>::new(),
        "these are gone"
    );
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, Vec::from_iter(found).join("\n") + "\n").unwrap();
    } else {
        assert_eq!(
            found.difference(&kept).collect::<Vec<_>>(),
            Vec::<&String>::new(),
            "these are new"
        );
    }
}
