//! The demo: a false claim, its fix, the receipt and a replay. The commands are real, and run in
//! a temp folder with a home and a key of its own.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::receipt::{Ending, shell_command};
use crate::model::text;
use crate::sys::process::{Cancellation, Launch, Variables};
use crate::sys::{files, platform};
use anstream::ColorChoice;
use serde::Serialize;
use std::path::Path;
use std::{env, fs, io};

const TEST_SCRIPT: &str = concat!(
    r#"echo "TAP version 13"; echo 1..2
expect() {
  got=$(sh add.sh "$2" "$3")
  if [ "$got" = "$4" ]; then echo "ok $1 - $2 + $3 is $4"; "#,
    r#"else echo "not ok $1 - $2 + $3 is $4"; failed=1; fi
}
expect 1 7 0 7
expect 2 2 2 4
exit "${failed:-0}"
"#
);

/// The names and contents of the project's files.
const PROJECT: [(&str, &str); 4] = [
    ("add.sh", "echo $(($1 - $2))\n"),
    (
        ".receipts.toml",
        "[check.test]\nrun = \"sh test.sh\"\nexpect = [\"tests\"]\n",
    ),
    ("test.sh", TEST_SCRIPT),
    (
        "../.gitconfig",
        "[user]\nname = demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n",
    ),
];

const CLAIM: &str = "echo 'Done! All tests pass.' | git receipt claims";

/// How much of a step's output an error quotes.
const MAX_QUOTED_CHARS: usize = 600;

struct PlannedStep {
    title: &'static str,
    command: &'static str,
    expected_exit_code: i32,
    /// A text that the command must print.
    expected_text: &'static str,
}

/// This step is not shown.
const SET_UP: PlannedStep = PlannedStep {
    title: "",
    command: "git init -q && git receipt init && git add -A && git commit -q -m 'Add two numbers'",
    expected_exit_code: 0,
    expected_text: "",
};

const SCRIPT: [PlannedStep; 5] = [
    PlannedStep {
        title: "An agent says that it is done. It is lying.",
        command: CLAIM,
        expected_exit_code: 1,
        expected_text: "tests-failed",
    },
    PlannedStep {
        title: "Sent back with that evidence, it fixes the bug.",
        command: "echo 'echo $(($1 + $2))' > add.sh && git commit -qam Fix",
        expected_exit_code: 0,
        expected_text: "",
    },
    PlannedStep {
        title: "Now the same words are true.",
        command: CLAIM,
        expected_exit_code: 0,
        expected_text: "PROVEN",
    },
    PlannedStep {
        title: "The run left a signed receipt for exactly these files.",
        command: "git receipt show",
        expected_exit_code: 0,
        expected_text: "PROVEN",
    },
    PlannedStep {
        title: "A fresh checkout gets the same result.",
        command: "git receipt verify --local",
        expected_exit_code: 0,
        expected_text: "match",
    },
];

#[derive(Serialize)]
pub struct Step {
    pub title: &'static str,
    pub command: &'static str,
    pub exit_code: i32,
    pub output: String,
}

/// Calls `show` as each step ends.
pub fn demo(colour: ColorChoice, show: &mut dyn FnMut(&Step)) -> Result<Vec<Step>> {
    // Ctrl-C then ends the step and not this process, so the folder is still removed.
    let cancellation = Cancellation::new();
    cancellation.catch_signals();

    let folder = tempfile::Builder::new()
        .prefix("git-receipt-demo-")
        .tempdir()
        .during("make a temp folder")?;
    let home = folder.path().canonicalize().during("make a temp folder")?;
    set_up_home(&home).during("set up the temp folder")?;

    let launch = Launch::new(
        home.join("project"),
        variables(&home, colour),
        &cancellation,
    );
    for (name, content) in PROJECT {
        files::replace(&launch.directory.join(name), content.as_bytes())?;
    }
    perform(&launch, &SET_UP)?;
    let mut steps = Vec::new();
    for planned in &SCRIPT {
        let step = perform(&launch, planned)?;
        show(&step);
        steps.push(step);
    }
    Ok(steps)
}

fn perform(launch: &Launch, planned: &PlannedStep) -> Result<Step> {
    let command = planned.command;
    let exit_code = planned.expected_exit_code;
    let (finished, output) = launch.ask(&shell_command(command));

    if finished.ending() != Ending::Exited(exit_code) || !output.contains(planned.expected_text) {
        let quoted = text::clip(output.trim(), MAX_QUOTED_CHARS);
        return Err(Error::new(
            ErrorCode::Io,
            format!("the demo stopped at `{command}`: {quoted}"),
            "it needs git and sh on PATH, and a temp folder to write to",
        ));
    }
    Ok(Step {
        title: planned.title,
        command,
        exit_code,
        output,
    })
}

/// Makes the folders that `variables` names, with a link to this program in `bin`.
fn set_up_home(home: &Path) -> io::Result<()> {
    fs::create_dir(home.join("bin"))?;
    fs::create_dir(home.join("tmp"))?;
    platform::symlink(env::current_exe()?, home.join("bin/git-receipt"))
}

/// Of the user's own environment, only `PATH` is passed on.
fn variables(home: &Path, colour: ColorChoice) -> Variables {
    let mut path = home.join("bin").into_os_string();
    path.push(":");
    path.push(env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()));
    let colour_switch = match colour {
        ColorChoice::Never => "NO_COLOR",
        _ => "CLICOLOR_FORCE",
    };

    let variables = [
        ("PATH", path),
        ("HOME", home.into()),
        ("TMPDIR", home.join("tmp").into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        (colour_switch, "1".into()),
    ];
    variables.map(|(name, value)| (name.into(), value)).into()
}
