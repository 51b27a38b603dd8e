//! A project's own pattern files.

use super::{Patterns, summary};
use crate::agent::claims::parse::patterns::PatternError;

fn load(text: &str) -> Result<Patterns, PatternError> {
    Patterns::with_files([("de.toml".to_owned(), text.to_owned())])
}

#[test]
fn a_project_adds_words_and_rules() {
    let message = "Alle Tests bestehen. `a.rs` gelöscht.";
    let patterns = load(
        "\u{feff}[words]\r\nall = 'alle'\npass = 'bestehen'\nweg = 'gelöscht'\n\
         [rules]\nfile-deleted = ['^ @path+ weg $']",
    )
    .unwrap();
    assert_eq!(summary(&Patterns::builtin(), message), "");
    assert_eq!(summary(&patterns, message), "tests, file-deleted a.rs");
    assert_eq!(
        summary(&patterns, "빌드 성공. Tests bestehen."),
        "build, tests"
    );
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let many: String = (0..99).map(|n| format!("class{n} = 'word{n}'\n")).collect();
    for (text, cause) in [
        ("[words", "line 1"),
        ("[word]", "unknown field `word`"),
        ("[rules]\ntest = []", "unknown variant `test`"),
        ("[rules]\ntests = ['tests pas']", "unknown word class `pas`"),
        ("[rules]\ntests = ['%nope']", "unknown part `nope`"),
        ("[rules]\ntests = ['pass?']", "match anywhere"),
        ("[rules]\nfile-created = ['create path']", "marked with `@`"),
        (
            &format!("[rules]\ntests = ['{}']", "pass ".repeat(41)),
            "split it",
        ),
        (&format!("[words]\n{many}"), "no room"),
    ] {
        let error = load(text).unwrap_err().to_string();
        assert!(
            error.contains("de.toml") && error.contains(cause),
            "{error}"
        );
    }
}
