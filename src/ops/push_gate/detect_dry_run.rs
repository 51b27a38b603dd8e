//! Detects `git push --dry-run`. Git does not tell the hook, so its arguments have to be read.

use crate::sys::platform;

/// How many shells and hook managers may stand between `git push` and this process.
const MAX_ANCESTORS: usize = 12;

pub fn is_dry_run() -> bool {
    push_arguments().is_some_and(|arguments| asks_for_dry_run(&arguments))
}

/// The words after `push`, of the nearest `git push` among the processes that started this one.
fn push_arguments() -> Option<Vec<String>> {
    let mut process = platform::parent_id();
    for _ in 0..MAX_ANCESTORS {
        let (arguments, parent) = platform::process_info(process)?;
        let program = arguments.first().and_then(|path| path.rsplit('/').next());
        if program == Some("git")
            && let Some(position) = arguments.iter().position(|word| word == "push")
        {
            return Some(arguments[position + 1..].to_vec());
        }
        process = parent;
    }
    None
}

/// As in git, the last option wins, and a long one may be abbreviated.
fn asks_for_dry_run(arguments: &[String]) -> bool {
    let mut words = arguments.iter().take_while(|word| *word != "--");
    let mut dry_run = false;
    while let Some(word) = words.next() {
        if takes_value(word) {
            words.next();
        } else if word.starts_with("--no-dr") {
            dry_run = false;
        } else if is_dry_run_option(word) {
            dry_run = true;
        }
    }
    dry_run
}

fn takes_value(option: &str) -> bool {
    matches!(
        option,
        "-o" | "--push-option" | "--repo" | "--receive-pack" | "--exec"
    )
}

fn is_dry_run_option(word: &str) -> bool {
    if word.starts_with("--") {
        return word.starts_with("--dr") && "--dry-run".starts_with(word);
    }
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    // What follows an `o` is the value of `-o`.
    let flags = letters.split_once('o').map_or(letters, |(flags, _)| flags);
    flags.contains('n')
}
