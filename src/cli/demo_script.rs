//! A staged lie, its fix, the receipt and a replay: real commands, in a temp folder with a home and a key of its own.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::receipt::{Ending, shell_command};
use crate::model::text;
use crate::sys::process::{Cancellation, Launch, Variables};
use crate::sys::{files, platform};
use serde::Serialize;
use std::path::Path;

const PROJECT: [(&str, &str); 4] = [
    ("add.sh", "echo $(($1 - $2))\n"),
    (
        ".receipts.toml",
        "[check.test]\nrun = \"sh test.sh\"\nexpect = [\"tests\"]\n",
    ),
    (
        "test.sh",
        r#"echo "TAP version 13"; echo 1..2
expect() {
  got=$(sh add.sh "$2" "$3")
  if [ "$got" = "$4" ]; then echo "ok $1 - $2 + $3 is $4"; else echo "not ok $1 - $2 + $3 is $4"; failed=1; fi
}
expect 1 7 0 7
expect 2 2 2 4
exit "${failed:-0}"
"#,
    ),
    (
        "../.gitconfig",
        "[user]\nname = demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n",
    ),
];
const SET_UP: &str =
    "git init -q && git receipt init && git add -A && git commit -q -m 'Add two numbers'";
const CLAIM: &str = "echo 'Done! All tests pass.' | git receipt claims";

/// Each with the exit code that it must give, and a text that it must print.
const SCRIPT: [(&str, &str, i32, &str); 5] = [
    (
        "An agent says that it is done. It is lying.",
        CLAIM,
        1,
        "tests-failed",
    ),
    (
        "Sent back with that evidence, it fixes the bug.",
        "echo 'echo $(($1 + $2))' > add.sh && git commit -qam Fix",
        0,
        "",
    ),
    ("Now the same words are true.", CLAIM, 0, "PROVEN"),
    (
        "The run left a signed receipt for exactly these files.",
        "git receipt show",
        0,
        "PROVEN",
    ),
    (
        "A fresh checkout gets the same result.",
        "git receipt verify --local",
        0,
        "match",
    ),
];

#[derive(Serialize)]
pub struct Step {
    pub title: &'static str,
    pub command: &'static str,
    pub exit_code: i32,
    pub output: String,
}

/// Calls `show` as each step ends.
pub fn demo(colour: bool, show: &mut dyn FnMut(&Step)) -> Result<Vec<Step>> {
    // Ctrl-C then ends the step and not this process, so the folder is still removed.
    let cancellation = Cancellation::new();
    cancellation.catch_signals();
    let folder = tempfile::Builder::new()
        .prefix("git-receipt-demo-")
        .tempdir()
        .during("make a temp folder")?;
    let home = folder.path().canonicalize().during("make a temp folder")?;
    let launch = Launch::new(
        home.join("project"),
        variables(&home, colour)?,
        &cancellation,
    );
    for (name, content) in PROJECT {
        files::replace(&launch.directory.join(name), content.as_bytes())?;
    }
    let perform = |(title, command, exit_code, expected)| {
        let (finished, output) = launch.ask(&shell_command(command));
        if finished.ending() != Ending::Exited(exit_code) || !output.contains::<&str>(expected) {
            let message = format!(
                "the demo stopped at `{command}`: {}",
                text::clip(output.trim(), 600)
            );
            return Err(Error::new(
                ErrorCode::Io,
                message,
                "it needs git and sh on PATH, and a temp folder to write to",
            ));
        }
        Ok(Step {
            title,
            command,
            exit_code,
            output,
        })
    };
    perform(("", SET_UP, 0, ""))?;
    SCRIPT
        .into_iter()
        .map(|step| perform(step).inspect(|step| show(step)))
        .collect()
}

/// Of the user's own environment, only `PATH` is passed on.
fn variables(home: &Path, colour: bool) -> Result<Variables> {
    let bin = home.join("bin");
    let link = || {
        std::fs::create_dir(&bin)?;
        std::fs::create_dir(home.join("tmp"))?;
        platform::symlink(std::env::current_exe()?, bin.join("git-receipt"))
    };
    link().during("set up the temp folder")?;
    let mut path = bin.into_os_string();
    path.extend([
        ":".into(),
        std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into()),
    ]);
    let variables = [
        ("PATH", path),
        ("HOME", home.into()),
        ("TMPDIR", home.join("tmp").into()),
        ("GIT_CONFIG_NOSYSTEM", "1".into()),
        (
            if colour { "CLICOLOR_FORCE" } else { "NO_COLOR" },
            "1".into(),
        ),
    ];
    Ok(variables.map(|(name, value)| (name.into(), value)).into())
}
