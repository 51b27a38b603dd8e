mod english;
mod languages;
mod loading;
mod robustness;
mod wordings;

use super::{Assertion, Patterns, TestScope};

/// Each row is a message and all its claims, in the notation of `describe`.
fn check(rows: &[(&str, &str)]) {
    let patterns = Patterns::builtin();
    let wrong: Vec<String> = rows
        .iter()
        .filter_map(|(message, expected)| {
            let found = summary(&patterns, message);
            (found != *expected).then(|| format!("{message:?}: [{found}], not [{expected}]"))
        })
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// None of these messages may yield anything that the state of a repository could refute.
fn check_harmless(messages: &[&str]) {
    let patterns = Patterns::builtin();
    let wrong: Vec<String> = messages
        .iter()
        .flat_map(|message| {
            patterns
                .extract(message)
                .into_iter()
                .map(move |claim| (message, claim))
        })
        .map(|(message, claim)| (message, describe(&claim.assertion)))
        .filter(|(_, found)| !found.starts_with("some-tests"))
        .map(|(message, found)| format!("{message:?}: {found}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn summary(patterns: &Patterns, message: &str) -> String {
    let claims = patterns.extract(message);
    let described: Vec<String> = claims
        .iter()
        .map(|claim| describe(&claim.assertion))
        .collect();
    described.join(", ")
}

fn describe(assertion: &Assertion) -> String {
    let mut words = vec![assertion.kind().to_owned()];
    words.extend(assertion.path().map(str::to_owned));
    match assertion.clone() {
        Assertion::Tests { count, scope } => {
            match scope {
                TestScope::Whole => {}
                TestScope::Part => words[0] = "some-tests".into(),
                TestScope::Counted => words[0] = "some-tests-or-all".into(),
            }
            words.extend(count.map(|count| count.to_string()));
        }
        Assertion::Endpoint {
            url,
            status,
            method,
            ongoing,
        } => {
            words.extend([method, url]);
            words.extend(status.map(|status| status.to_string()));
            words.extend((!ongoing).then(|| "then".to_owned()));
        }
        Assertion::Env { name, file } => words.extend([name, file]),
        Assertion::Committed { hash } => words.extend(hash),
        Assertion::Pushed { remote, branch } => {
            words.extend(remote.map(|remote| format!("remote={remote}")));
            words.extend(branch);
        }
        _ => {}
    }
    words.join(" ")
}
