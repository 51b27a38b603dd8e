//! What grows with the files and the output.

use crate::fixtures::{self, TRIVIAL, dirty, file_name};
use crate::measure::{compare, fact, peak_memory, time, time_with_input};
use crate::support::{Place, Sshd};
use serde_json::json;

const STATUS: &str = "git status";

fn dirty_run(place: &Place) -> f64 {
    dirty(place, [0, 4321, 9000].map(file_name));
    time(place, TRIVIAL)
}

pub fn run() {
    let world = fixtures::world();
    let place = &fixtures::files(&world, "small", 10_000);
    compare(
        "`run`, 10,000 files, 3 edited",
        "`git status`",
        "1.6",
        30,
        &|| dirty_run(place),
        &|| time(place, STATUS),
    );
    peak_memory("`run`, 10,000 files", "", place, TRIVIAL);

    place
        .sh("openssl genpkey -algorithm ed25519 -out ~/key.pem && mkdir ~/links")
        .ok();
    let home = place.home.display();
    let in_toto = format!(
        "{}/venv/bin/in-toto-run -n t --signing-key {home}/key.pem -m . -p . -d {home}/links -- true",
        crate::support::TOOLS.display()
    );
    compare(
        "`run`, 10,000 files",
        "`in-toto-run`",
        "0.067",
        5,
        &|| dirty_run(place),
        &|| time(place, &in_toto),
    );

    let burdened = &fixtures::files(&world, "burdened", 10_000);
    burdened
        .sh("head -c 1000000000 /dev/urandom > large.bin; sync")
        .ok();
    compare(
        "`run` again, with an untracked 1 GB file",
        "without it",
        "1.2",
        20,
        &|| dirty_run(burdened),
        &|| dirty_run(place),
    );

    let large = &fixtures::files(&world, "large", 100_000);
    compare(
        "`run`, 100,000 files, 3 edited",
        "`git status`",
        "2.2",
        15,
        &|| dirty_run(large),
        &|| time(large, STATUS),
    );
    compare(
        "`run`, 100,000 files",
        "10,000 files",
        "10",
        10,
        &|| dirty_run(large),
        &|| dirty_run(place),
    );
    large.git("config core.untrackedCache true");
    compare(
        "`run`, 100,000 files",
        "`git status` with its untracked cache",
        "",
        10,
        &|| dirty_run(large),
        &|| time(large, STATUS),
    );
    peak_memory("`run`, 100,000 files", "", large, TRIVIAL);
}

/// A clone of any repository, with three of its files edited.
pub fn real(path: &str) {
    let place = &fixtures::world().person("real");
    place.git(&format!("clone -q {} .", shell_words::quote(path)));
    fixtures::settle(place);
    let files = place.git("ls-files -z");
    let files: Vec<&str> = files.split_terminator('\0').collect();
    let edited_run = || {
        dirty(
            place,
            files
                .iter()
                .skip(files.len() / 4)
                .step_by(files.len() / 4 + 1)
                .map(|path| (*path).to_owned()),
        );
        time(place, TRIVIAL)
    };
    compare(
        &format!("`run`, a real repository of {} files", files.len()),
        "`git status`",
        "3",
        20,
        &edited_run,
        &|| time(place, STATUS),
    );
}

pub fn agent() {
    let place = &fixtures::files(&fixtures::world(), "agent", 10_000);
    let event = |name: &str, tool: &str, message: &str| {
        let event = json!({
            "hook_event_name": name, "session_id": "one", "cwd": place.dir, "last_assistant_message": message, "stop_hook_active": false,
            "tool_name": tool, "tool_use_id": fastrand::u64(..).to_string(), "tool_input": { "file_path": place.dir.join(file_name(0)) }, "tool_response": {},
        });
        time_with_input(place, "git-receipt hook agent", &event.to_string())
    };
    event("SessionStart", "", "");
    let write = || {
        dirty(place, [file_name(0)]);
        event("PostToolUse", "Write", "")
    };
    compare(
        "agent: a tool event that writes, 10,000 files",
        "`git status`",
        "1.5",
        30,
        &write,
        &|| time(place, STATUS),
    );
    compare(
        "agent: a tool event that reads",
        "`git rev-parse HEAD`",
        "3",
        30,
        &|| event("PostToolUse", "Read", ""),
        &|| time(place, "git rev-parse HEAD"),
    );
    let musing =
        "I looked at the parser, and here is how it works. Which option do you prefer?\n\n";
    let stop = || {
        write();
        event("Stop", "", musing)
    };
    compare(
        "agent: a stop with no claims, 10,000 files",
        "`git status`",
        "2",
        30,
        &stop,
        &|| time(place, STATUS),
    );
    let long = |paragraphs: usize| event("Stop", "", &musing.repeat(paragraphs));
    compare(
        "agent: a message of 800 KB",
        "one of 80 KB",
        "10",
        5,
        &|| long(10_000),
        &|| long(1000),
    );
}

pub fn output() {
    let place = &fixtures::world().project("output");
    let line = |number: u32| {
        format!(
            "2026-01-31 12:00:{:02} INFO worker {}: finished item {number} of the batch in {} ms\n",
            number % 60,
            number % 8,
            number % 977
        )
    };
    place.write(
        place.home.join("log"),
        &(0..200_000).map(line).collect::<String>()[..10_000_000],
    );
    let print = |megabytes: usize| {
        format!(
            "cat {}",
            vec![place.home.join("log").display().to_string(); megabytes / 10].join(" ")
        )
    };
    let ours = |megabytes: usize| format!("git-receipt run --expect exit -- {}", print(megabytes));
    let baseline = format!("sh -c '{} | tee ~/copy | sha256sum'", print(1000));
    compare(
        "1 GB of output",
        "`tee FILE \\| sha256sum`",
        "1.5",
        5,
        &|| time(place, &ours(1000)),
        &|| time(place, &baseline),
    );
    compare(
        "1 GB of output",
        "100 MB",
        "10",
        5,
        &|| time(place, &ours(1000)),
        &|| time(place, &ours(100)),
    );
    peak_memory("100 MB of output", "", place, &ours(100));
    peak_memory("1 GB of output", "64 MiB", place, &ours(1000));
}

pub fn replay() {
    let world = fixtures::world();
    let place = &fixtures::files(&world, "replay", 10_000);
    place.write(
        ".receipts.toml",
        "[check.test]\nrun = ['true']\nexpect = ['exit']\n",
    );
    place.sh("git commit -qam True && git receipt run").ok();
    let verify = || {
        place.sh("sync").ok();
        time(place, "git-receipt verify --local")
    };
    let clone = || {
        place.sh("sync").ok();
        time(
            place,
            &format!(
                "git clone -q . {}/clone{}",
                place.home.display(),
                fastrand::u32(..)
            ),
        )
    };
    compare(
        "`verify --local` of `true`, 10,000 files",
        "`git clone`",
        "1.5",
        9,
        &verify,
        &clone,
    );

    let host = Sshd::start(&world, "host");
    host.admit(place);
    let counting = place.with_env(
        "GIT_SSH_COMMAND",
        "f() { tee ~/sent | ssh -F ~/ssh_config \"$@\"; }; f",
    );
    for _ in 0..2 {
        counting
            .sh(&format!(
                "echo one more line >> {} && git receipt run && git receipt verify --host host",
                file_name(7)
            ))
            .ok();
    }
    fact(
        "sent by a second replay after a one-line edit",
        format!(
            "{} bytes",
            place.home.join("sent").metadata().unwrap().len()
        ),
        "20 KB",
    );
}
