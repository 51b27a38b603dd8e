//! Reads files such as `.env`. Each tool has its own dialect, so this takes what any of them would.

use super::text;

/// Such a file is meant to be committed, and holds stand-ins.
const TEMPLATE_WORDS: &[&str] = &["dist", "example", "sample", "template"];
/// `.env.ts` and its like are programs.
const CODE_ENDINGS: &[&str] = &["cjs", "js", "map", "mjs", "pyc", "ts"];
const OTHER_NAMES: &[&str] = &[".dev.vars", ".envrc", ".flaskenv", ".renviron", ".secrets"];
/// What a shell script may have before the name.
const KEYWORDS: &[&str] = &["export ", "declare -x ", "readonly ", "set "];

#[derive(Debug, PartialEq)]
pub struct Setting<'t> {
    pub name: &'t str,
    /// Without its quotes or a comment after it, and with its escapes as they are written.
    pub value: &'t str,
    pub is_commented_out: bool,
}

impl Setting<'_> {
    /// The value as a program gets it, if the tool that loads the file reads escapes.
    pub fn unescaped(&self) -> String {
        let mut value = String::new();
        let mut characters = self.value.chars();
        while let Some(character) = characters.next() {
            if character != '\\' {
                value.push(character);
                continue;
            }
            value.push(match characters.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(other) => other,
                None => '\\',
            });
        }
        value.replace("\r\n", "\n")
    }
}

/// Whether the last part of `path` is a name such as `.env`, `.env.local` or `prod.env`.
pub fn is_env_file(path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
    // Most paths end here, since a repository can have very many ignored ones.
    if !name.starts_with(b".") && memchr::memmem::find(name, b".env").is_none() {
        return false;
    }

    let name = text::decode_output(name).to_ascii_lowercase();
    let words: Vec<&str> = name.split(['.', '-', '_', '~']).collect();
    let is_named_so =
        words[1..].contains(&"env") || OTHER_NAMES.iter().any(|other| name.starts_with(other));
    is_named_so
        && !words.iter().any(|word| TEMPLATE_WORDS.contains(word))
        && !words.last().is_some_and(|last| CODE_ENDINGS.contains(last))
}

/// Whether `path` is an env file, or may be a folder at the root. It goes by the name alone, so that
/// very many ignored build products cost no call to the system.
pub fn may_lead_to_env_file(path: &[u8]) -> bool {
    let may_be_folder_at_root = !path.contains(&b'/') && !path.iter().skip(1).any(|&b| b == b'.');
    may_be_folder_at_root || is_env_file(path)
}

/// In the order of the file. Lines that set nothing are passed over.
pub fn settings(text: &str) -> Vec<Setting<'_>> {
    let mut settings = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        if let Some((setting, after)) = setting_at(rest) {
            settings.push(setting);
            rest = after;
        }
        rest = rest.split_once('\n').map_or("", |(_, later)| later);
    }
    settings
}

/// The setting on the first line of `text`, and the text after its value.
fn setting_at(text: &str) -> Option<(Setting<'_>, &str)> {
    let line = skip_blanks(text);
    let is_commented_out = line.starts_with('#');
    let line = line.trim_start_matches(['#', ' ', '\t']);
    let after_keyword = KEYWORDS.iter().find_map(|word| line.strip_prefix(word));
    let line = skip_blanks(after_keyword.unwrap_or(line));

    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '-');
    let (name, rest) = line.split_at(line.find(|c| !is_name(c)).unwrap_or(line.len()));
    let rest = skip_blanks(rest);
    let (value, after) = match rest.strip_prefix(['=', ':']) {
        _ if name.is_empty() => return None,
        // A quote that opens in a comment does not reach into the lines below.
        Some(value) if is_commented_out => (value_at(first_line(value)).0, value),
        Some(value) => value_at(value),
        // A name alone passes a variable on.
        None if first_line(rest).is_empty() => ("", rest),
        None => return None,
    };
    let setting = Setting {
        name,
        value,
        is_commented_out,
    };
    Some((setting, after))
}

/// The value at the start of `text`, and the text after it.
fn value_at(text: &str) -> (&str, &str) {
    if let Some(quoted) = quoted_value(skip_blanks(text)) {
        return quoted;
    }
    let line = first_line(text);
    let comment = [" #", "\t#"]
        .iter()
        .filter_map(|mark| line.find(mark))
        .min();
    let value = line[..comment.unwrap_or(line.len())].trim();
    (value, &text[line.len()..])
}

/// Nothing unless a quote opens here and closes at the end of a word, on this line or a later one.
fn quoted_value(text: &str) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"]
        .into_iter()
        .find(|quote| text.starts_with(quote))?;
    let inside = &text[quote.len()..];
    let is_escaped = |at: usize| {
        let backslashes = at - inside[..at].trim_end_matches('\\').len();
        quote == "\"" && backslashes % 2 == 1
    };
    let (end, _) = inside
        .match_indices(quote)
        .find(|(at, _)| !is_escaped(*at))?;

    let after = &inside[end + quote.len()..];
    let ends_word = |next: char| next.is_whitespace() || matches!(next, '#' | ';');
    after
        .chars()
        .next()
        .is_none_or(ends_word)
        .then_some((&inside[..end], after))
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

#[cfg(test)]
mod tests {
    use super::{is_env_file, settings};

    #[test]
    fn settings_are_read_as_people_write_them() {
        let text = "A=one\r\n  export B = 'two # 2' # note\r\nC=\"th\\\"r\\nee\"\nD=fo#ur # note\n\
                    E=\"five\r\nF=inside\"\n# G=\"old\nH: eight\nI\nuse flake\nJ=\"open\nK=\"é\"\nL= # none";
        let read: Vec<String> = settings(text)
            .iter()
            .map(|setting| {
                let mark = if setting.is_commented_out { "#" } else { "" };
                format!("{mark}{}={}", setting.name, setting.unescaped())
            })
            .collect();
        let expected = "A=one|B=two # 2|C=th\"r\nee|D=fo#ur|E=five\nF=inside|#G=\"old|H=eight|I=|J=\"open|K=é|L=";
        assert_eq!(read.join("|"), expected);
    }

    #[test]
    fn env_files_are_told_by_name() {
        for path in
            ".env a/.env.local .envrc .envrc.private prod.env .env-ci .env~ .dev.vars".split(' ')
        {
            assert!(is_env_file(path.as_bytes()), "{path}");
        }
        for path in
            "env env.rs .venv .env/x .env.example sample.env app.env.ts .environment".split(' ')
        {
            assert!(!is_env_file(path.as_bytes()), "{path}");
        }
    }
}
