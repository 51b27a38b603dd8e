//! `init`, `doctor`, the policy file, and bad input.

use crate::support::{POLICY, World};

#[test]
fn init_says_what_it_did_is_safe_to_repeat_and_can_be_undone() {
    let world = World::new();
    world.published_project("first");
    let place = world.clone_as("second");
    let (config, policy) = (place.read(".git/config"), place.read(".receipts.toml"));
    place
        .receipt("doctor")
        .exits(1)
        .says("next: git receipt init");
    place
        .receipt("init")
        .ok()
        .says("made a signing key")
        .says("installed the pre-push hook")
        .says("trusted only here");
    assert_eq!(
        place.sh("stat -c %a ~/.config/git-receipt/key").stdout,
        "600\n"
    );
    let (set_up, key) = (place.read(".git/config"), place.key());
    place.receipt("init").ok().says("set up already");
    assert_eq!(
        (
            place.read(".git/config"),
            place.read(".receipts.toml"),
            place.key()
        ),
        (set_up, policy, key)
    );
    place.receipt("doctor").ok();

    place.receipt("run").ok();
    place.receipt("init --undo").ok();
    assert_eq!(
        (
            place.read(".git/config"),
            place.exists(".git/hooks/pre-push"),
            place.receipt_ids().len()
        ),
        (config, false, 2)
    );
}

#[test]
fn reading_needs_no_key_and_no_init() {
    let world = World::new();
    world.published_project("first");
    let place = world.clone_as("second");
    place
        .sh("git receipt fetch && git receipt check && git receipt log && git receipt show")
        .ok();
    assert!(!place.exists(place.home.join(".config")));
}

#[test]
fn a_policy_works_as_editors_save_it() {
    let place = World::new().project("first");
    let text = "# é\n[check.test]\nrun = '''\ntrue\nsh test.sh'''\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect::<Vec<u8>>()
    };
    let forms = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for form in forms {
        place.write(".receipts.toml", form);
        place.verdict("run", "PROVEN", &[]);
        assert_eq!(
            place.last_receipt()["definition"]["command"][2],
            "true\nsh test.sh"
        );
    }
}

#[test]
fn a_bad_policy_gives_the_line_and_the_cure() {
    let place = World::new().project("first");
    let cases: [(&[u8], &str); 11] = [
        (b"min_test = 3", "did you mean `min_tests`?"),
        (b"timeout = 'soon'", "not a duration"),
        (b"tolerate = ['tests-failed']", "not a PARTIAL reason"),
        (b"directory = '../other'", "inside the repository"),
        (b"env = ['A B']", "neither NAME nor NAME=VALUE"),
        (b"setup = 3", "a string for `sh -c`"),
        ("claim = “works”".as_bytes(), "curly quotes"),
        ("clean\u{a0}= true".as_bytes(), "no-break"),
        (b"claim = 'caf\xe9'", "save the file as UTF-8"),
        (b"claim = \"C:\\Users\"", "single quotes"),
        (b"[chek.lint]", "did you mean `check`?"),
    ];
    for (line, cure) in cases {
        place.write(".receipts.toml", [POLICY.as_bytes(), line].concat());
        place
            .receipt("run")
            .refuses(".receipts.toml, line 4: ")
            .says(cure);
    }
    assert_eq!(
        place.receipt("check --json").exits(2).json()["error"]["code"],
        "bad-config"
    );
    place.receipt("init").refuses("line 4");
    place.write(
        ".receipts.toml",
        format!("version = 3\n{POLICY}sandbox = true\n"),
    );
    place.verdict("check", "UNAVAILABLE", &["unknown-format"]);
    assert!(place.receipt_ids().is_empty());
}

#[test]
fn bad_input_gives_one_message_with_the_next_step() {
    let world = World::new();
    for command in [
        "init",
        "run -- true",
        "check",
        "log",
        "show",
        "verify",
        "push",
        "fetch",
    ] {
        world
            .person("outside")
            .receipt(command)
            .refuses("is not in a git repository");
    }
    let place = world.project("first");
    place
        .receipt("run tset")
        .refuses("no check named `tset`")
        .says("did you mean `test`?");
    place
        .receipt("check --check lint")
        .refuses("no check named `lint`");
    for command in [
        "check nowhere",
        "check nowhere..HEAD",
        "check --policy nowhere",
        "run --clean --rev nowhere",
        "log nowhere",
    ] {
        place.receipt(command).refuses("`nowhere` is not a commit");
    }
    place
        .receipt("show 0123abcd")
        .refuses("neither a receipt nor a commit");
    place.receipt("show").refuses("no receipt");
    place
        .receipt("run --expect nothing -- true")
        .refuses("not an expectation");
    place
        .receipt("run --expect 'output:(' -- true")
        .refuses("not a regular expression");
    place.receipt("push").refuses("no remote");
    place
        .receipt("fetch ../nowhere")
        .refuses("could not fetch receipts");
    let usage = place
        .receipt("run --json --expect exit test")
        .exits(2)
        .json();
    assert_eq!(usage["error"]["code"], "usage");

    place.write(place.home.join(".config/git-receipt/key"), "garbage");
    place.receipt("run -- touch ran").refuses("cannot be used");
    place
        .with_env("GIT_RECEIPT_KEY", "/no/such/key")
        .receipt("run -- touch ran")
        .refuses("/no/such/key");
    assert!(
        !place.exists("ran"),
        "nothing is run that could not be signed"
    );
    assert_eq!(
        place.read(place.home.join(".config/git-receipt/key")),
        "garbage"
    );
}
