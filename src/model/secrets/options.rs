//! Finds the secrets that are the values of options: `--token x`, `curl -su bob:x`, `mysql -px`.

use super::named_values::header_value;
use super::place::Place;
use super::program::Program;
use super::settings::Suspicion;
use super::shell::{Word, ends_shell_word};
use super::values::{is_relative_file, looks_generated};

/// The short options of curl that take a value. The first in a group such as `-fsu` ends it.
const CURL_VALUE_LETTERS: &str = "AbcCdDeEFhHKmoPQrtTuUwxXyYz";
/// Options that take a script, besides `-c` and groups that end in it.
const SCRIPT_OPTIONS: &[&str] = &["--command", "--exec", "--run", "-S"];
/// Programs whose arguments are scripts.
const SCRIPT_PROGRAMS: &[&str] = &["concurrently", "eval", "hyperfine", "ssh", "watch"];
/// Options that choose tests by name. The short ones do so only for a test runner.
const FILTER_OPTIONS: &[&str] = &["--grep", "--test-name-pattern", "--testNamePattern"];
const SHORT_FILTER_OPTIONS: &[&str] = &["-g", "-k", "-run", "-t"];

/// Whether the word names tests, which may well be called `rejects token: expired1`.
pub(super) fn names_tests(words: &[Word], index: usize, program: Program) -> bool {
    let is_filter = |option: &str| {
        FILTER_OPTIONS.contains(&option)
            || (program == Program::Runner && SHORT_FILTER_OPTIONS.contains(&option))
    };
    let word = &words[index].text;
    let is_test_id = word
        .split_once("::")
        .is_some_and(|(file, _)| file.ends_with(".py") && !file.contains(ends_shell_word));
    // `-k` is a switch to make, so an option or a variable may follow it.
    let is_setting = word.starts_with('-')
        || word
            .split_once('=')
            .is_some_and(|(name, _)| !name.contains([' ', '/']));
    is_test_id
        || word.split_once('=').is_some_and(|(it, _)| is_filter(it))
        || (index > 0 && is_filter(&words[index - 1].text) && !is_setting)
}

/// Whether the word is known to be a script, in which `TOKEN=a b` sets only `a`.
pub(super) fn is_script(words: &[Word], index: usize) -> bool {
    let Some(previous) = index.checked_sub(1).map(|at| &*words[at].text) else {
        return false;
    };
    let is_group = previous.starts_with('-') && !previous.starts_with("--");
    // As in `git -c http.token=…`. No variable has a dot in its name.
    let is_setting = words[index]
        .text
        .split_once('=')
        .is_some_and(|(name, _)| name.contains('.') && !name.contains(ends_shell_word));
    (is_group && previous.ends_with('c') && !is_setting)
        || SCRIPT_OPTIONS.contains(&previous)
        || words[..index.min(2)]
            .iter()
            .any(|word| SCRIPT_PROGRAMS.contains(&&*word.text))
}

/// The secret that `words[index]` announces, if it is an option.
pub(super) fn option_value(words: &[Word], index: usize, program: Program) -> Option<Place> {
    let whole = &*words[index].text;
    // HTTPie takes a header as a plain argument.
    if program == Program::Httpie
        && whole.split_once(':').is_some_and(|(name, value)| {
            !name.starts_with('-') && !name.contains('=') && !value.starts_with(['=', '/'])
        })
    {
        return header_value(words, Place::at(words, index, 0)?);
    }
    // A variable may pass options on: `ARGS=--token x`.
    let word = match whole.split_once('=') {
        Some((name, value)) if !name.starts_with('-') && !name.contains(ends_shell_word) => value,
        _ => whole,
    };
    let (option, length) = option_name(word, program)?;
    let is_joined = length < word.len();
    let start = length + usize::from(word[length..].starts_with('='));
    let value = if is_joined {
        Place::at(words, index, whole.len() - word.len() + start)?
    } else {
        Place::at(words, index + 1, 0)?
    };

    let is_curl = program == Program::Curl;
    let suspicion = match &*option {
        "-H" | "--header" | "--proxy-header" => return header_value(words, value),
        "-U" if is_curl => return password_after_user(words, value, program),
        "-u" | "--user" | "--proxy-user" | "--auth" if value.text(words).contains(':') => {
            return password_after_user(words, value, program);
        }
        "-a" if program == Program::Httpie && value.text(words).contains(':') => {
            return password_after_user(words, value, program);
        }
        "-a" | "--auth" if program == Program::Httpie => Suspicion::Long,
        "--oauth2-bearer" => Suspicion::Any,
        "-b" if is_curl => Suspicion::Long,
        "-p" if program == Program::Mysql && is_joined => Suspicion::Any,
        _ if matches!(program, Program::Client(it) if it == option) => Suspicion::Any,
        // `named_values` reads `--token=x`.
        _ if is_joined => return None,
        _ => Suspicion::of(&option),
    };
    // The option may be a switch, and the next word another option or a file.
    let text = value.text(words);
    let is_option =
        text.starts_with('-') && (text.contains('=') || !looks_generated(text.as_bytes()));
    if !is_joined && (is_option || is_relative_file(text)) {
        return None;
    }
    value.if_secret(words, suspicion)
}

/// The option that may take a value, and how many bytes of `word` come before that value.
fn option_name(word: &str, program: Program) -> Option<(String, usize)> {
    let letters = word.strip_prefix('-')?;
    if program == Program::Curl && !letters.starts_with('-') {
        let at = letters.find(|letter| CURL_VALUE_LETTERS.contains(letter))?;
        return Some((format!("-{}", &letters[at..=at]), at + 2));
    }
    let password_option = match program {
        Program::Mysql => Some("-p"),
        Program::Httpie => Some("-a"),
        Program::Client(option) => Some(option),
        _ => None,
    };
    let whole = word.split('=').next()?;
    // `-password` is not `-p assword`.
    let short = password_option.filter(|_| !["-pass", "-password"].contains(&whole));
    let mut short_options = short.into_iter().chain(["-H"]);
    let name = short_options.find(|it| word.starts_with(it));
    let name = name.unwrap_or(whole);
    (!name.contains(char::is_whitespace)).then(|| (name.to_owned(), name.len()))
}

/// The password in `user:password`, or a key that stands in the user's place.
fn password_after_user(words: &[Word], login: Place, program: Program) -> Option<Place> {
    let (user, password) = login.text(words).split_once(':')?;
    // There is no password in `date -u +%H:%M`, `docker run -u node:node`, a URL, or
    // `jest -u a.js::b`.
    let is_something_else = matches!(program, Program::Container | Program::Runner)
        || user.parse::<u32>().is_ok()
        || user.starts_with('+')
        || user.contains('/')
        || password.starts_with(['/', ':']);
    if is_something_else && program != Program::Curl {
        return None;
    }
    if password.is_empty() {
        let key = login.until(words, &[':']);
        return key.if_secret(words, Suspicion::Generated);
    }
    login.after(user.len() + 1).if_secret(words, Suspicion::Any)
}
