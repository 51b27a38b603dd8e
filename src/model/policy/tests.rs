//! Reading a policy file, and what the policy then answers.

use super::*;
use crate::model::receipt::Timestamp;
use crate::model::verdict::Standing;
use std::time::Duration;

const KEY: &str = "RWTExZwfwoWJ4ofxHZiYauB1eZNZAspA37YgxVx4r2MrnWaFynjmdpBU";
const SSH_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";

fn policy(text: &str) -> Policy {
    parse(text.as_bytes(), "file")
        .unwrap()
        .understood()
        .unwrap()
}

fn complaint(bytes: impl AsRef<[u8]>) -> String {
    parse(bytes.as_ref(), "file")
        .err()
        .map(|error| format!("{} / {}", error.message, error.hint))
        .unwrap()
}

#[test]
fn checks_keep_their_order_and_their_defaults() {
    let policy = policy(
        "[check.z]\nrun = 'a'\nclaim = 'c'\nlimitations = ['l']\ntools = ['t']\ntimeout = '2s'\n\
         max_age = '1h'\nenv = ['A_1=b']\ndirectory = './x\\y/'
         [check.live]\nrun = ['b']\nrung = 'deployed'\n[check.a]\nrun = 'c'",
    );
    let selected = |names: &[String]| {
        policy
            .select(names)
            .unwrap()
            .iter()
            .map(|check| (check.name.as_str(), check.replay))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (selected(&[]), selected(&["live".into()])),
        (vec![("z", true), ("a", true)], vec![("live", false)])
    );
    let check = &policy.checks[0];
    let job = check.job();
    assert_eq!(
        (check.rules.max_age, job.timeout_ms),
        (Some(Duration::from_secs(3600)), Some(2000))
    );
    assert_eq!(
        (
            job.check.unwrap(),
            job.claim.unwrap(),
            job.limitations.concat(),
            job.tools.concat()
        ),
        ("z".into(), "c".into(), "l".into(), "t".into())
    );
    assert_eq!(
        job.definition.describe(),
        "`a` [directory: x/y] [env: A_1=b]"
    );
    assert_eq!(
        policy
            .check_defined_as(&policy.checks[2].definition)
            .unwrap()
            .name,
        "a"
    );
    assert!(
        policy
            .select(&["other".into()])
            .unwrap_err()
            .hint
            .starts_with("the checks are z, live, a")
    );
    assert!(
        Policy::default()
            .select(&["other".into()])
            .unwrap_err()
            .hint
            .starts_with("define it")
    );
}

#[test]
fn protection_falls_back_from_the_list_to_the_default_branch() {
    let listed = policy("push.protect = ['refs/heads/release/*']");
    let unlisted = Policy::default();
    assert!(listed.protects("release/1", Some("main")) && !listed.protects("main", Some("main")));
    assert!(unlisted.protects("trunk", Some("trunk")) && !unlisted.protects("main", Some("trunk")));
    assert!(unlisted.protects("master", None) && !unlisted.protects("topic", None));
}

#[test]
fn a_key_counts_from_its_first_moment_until_just_before_its_last() {
    let listed = policy(&format!(
        "[[signer]]\nname = 'a'\nkey = '{KEY}'\nroles = ['human']\n\
         valid_from = 2026-01-01\nvalid_until = '2026-02-01T02:00:00+02:00'"
    ));
    let at = |moment: &str, own_key| listed.standing(KEY, Timestamp::parse(moment), own_key);
    assert_eq!(
        at("2026-01-01", None),
        Standing::Listed {
            name: "a".into(),
            human: true
        }
    );
    assert!(at("2026-01-31T23:59:59Z", None).trusted());
    assert!(
        ["2025-12-31T23:59:59Z", "2026-02-01", "undated"]
            .iter()
            .all(|moment| !at(moment, Some("another")).trusted())
    );
    assert_eq!(at("2026-02-01", Some(KEY)), Standing::Own);
    assert!(
        !listed
            .standing(SSH_KEY, Timestamp::parse("2026-01-02"), None)
            .trusted()
    );

    let revoked = policy(&format!(
        "signer = [{{ name = 'a', key = '{KEY}' }}, \
         {{ name = 'b', key = '{KEY}', revoked = true }}]"
    ));
    assert!(!revoked.signers[0].human && !revoked.standing(KEY, None, Some(KEY)).trusted());
}

#[test]
fn keys_are_taken_whole_and_without_what_surrounds_them() {
    assert_eq!(normalise_key(&format!(" {KEY} ")).unwrap(), KEY);
    assert_eq!(
        normalise_key(&format!("me namespaces=\"git\" {SSH_KEY} a comment")).unwrap(),
        SSH_KEY
    );
    let wrong = [
        &KEY[..52],
        &KEY.replacen('R', "S", 1),
        &SSH_KEY.replace("ed25519", "rsa"),
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5",
        "",
    ];
    assert!(wrong.iter().all(|text| normalise_key(text).is_none()));
}

#[test]
fn each_mistake_gets_its_own_hint() {
    let cases = [
        (
            "[check.a]\nrun = ' '",
            "line 2: the command is empty / fix `run = ' '`",
        ),
        ("[check.a]\nrun = []", "the command is empty"),
        (
            "[check.a]\nrun = 'sh\u{a0}x'",
            "retype it with plain spaces",
        ),
        ("[check.a]\nrun = 'a'\nenv = ['=b']", "neither NAME nor"),
        ("[check.a]\nrun = 'a'\nenv = ['a b']", "neither NAME nor"),
        (
            "[push]\nzzz = 1",
            "unknown key `zzz` / the keys here are protect",
        ),
        ("[check.a]\nclaim = 'a'", "missing field `run`"),
        ("version = 1\nCheck = 1", "did you mean `check`?"),
        ("[check.a]\rrun = 'a'\r", "bare CR"),
        ("<<<<<<< HEAD", "merge conflict"),
        ("a = “b”", "curly quotes"),
        ("a = \"C:\\Users\"", "single quotes"),
        ("\n\n[\0c\0", "line 3: this is not UTF-8"),
    ];
    for (text, expected) in cases {
        assert!(
            complaint(text).contains(expected),
            "{text:?}: {}",
            complaint(text)
        );
    }
    assert!(complaint(b"# caf\xe9").contains("not UTF-8"));
    assert!(policy("# \u{fffd}").checks.is_empty());
    assert!(matches!(
        parse(b"version = 3\nnew = 1", "file"),
        Ok(Parsed::Newer(3))
    ));
}

#[test]
fn history_is_part_of_the_definition_with_or_without_a_version() {
    for version in ["", "version = 1", "version = 2"] {
        let policy = policy(&format!("{version}\n[check.a]\nrun = 'a'\nhistory = true"));
        assert_eq!(policy.checks[0].definition.describe(), "`a` [history]");
    }

    let without = policy("[check.a]\nrun = ['a']\nhistory = false");
    let stored = serde_json::to_string(&without.checks[0].definition).unwrap();
    assert_eq!(stored, r#"{"command":["a"]}"#);

    let typo = "version = 2\n[check.a]\nrun = 'a'\nhistroy = true";
    assert!(complaint(typo).contains("did you mean `history`?"));
}

#[test]
fn every_part_of_a_definition_is_kept() {
    let policy = policy("[check.a]\nrun = 'a'\nsetup = 'b'\nexpect = ['tests']\njunit = '*.xml'");
    assert_eq!(
        policy.checks[0].definition.describe(),
        "`a` [setup: b] [expect: tests] [junit: *.xml]"
    );
}

#[test]
fn the_agents_lists_replace_the_defaults() {
    let default = AgentRules::default();
    let own = policy("[agent]\ntools = ['mcp_*']\nsensitive = ['ops/*.yml', 'keys/']").agent;
    assert!(
        default.allows_tool("write_file")
            && !default.allows_tool("mcp_a")
            && default.is_sensitive("app/.env")
    );
    assert!(
        own.allows_tool("mcp_a") && !own.allows_tool("write_file") && own.tool_names() == ["mcp_*"]
    );
    let paths = [
        "ops/a.yml",
        "app/keys/a",
        FILE_NAME,
        "ops/b/a.yml",
        "app/ops/a.yml",
        ".env",
    ];
    assert_eq!(
        paths.map(|path| own.is_sensitive(path)),
        [true, true, true, false, false, false]
    );
}
