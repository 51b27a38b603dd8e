//! Helpers that compare the claims of a message with a short notation for them.

mod english;
mod languages;
mod loading;
mod reports;
mod robustness;
mod wordings;

use super::{Assertion, Patterns, TestScope};

/// Each row is a message and all its claims, in the notation of `describe`.
fn check(rows: &[(&str, &str)]) {
    let patterns = Patterns::builtin();
    let mut wrong = Vec::new();
    for (message, expected) in rows {
        let found = summary(&patterns, message);
        if found != *expected {
            wrong.push(format!("{message:?}: [{found}], not [{expected}]"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// None of these messages may yield anything that the state of a repository could refute.
fn check_harmless(messages: &[&str]) {
    let patterns = Patterns::builtin();
    let mut wrong = Vec::new();
    for message in messages {
        for claim in patterns.extract(message) {
            let found = describe(&claim.assertion);
            if !found.starts_with("some-tests") && found != "regression" {
                wrong.push(format!("{message:?}: {found}"));
            }
        }
    }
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
        Assertion::Tests { count, scope, .. } => {
            match scope {
                TestScope::Whole => {}
                TestScope::Part => words[0] = "some-tests".into(),
                TestScope::Counted | TestScope::Unit | TestScope::AllUnlessMore => {
                    words[0] = "some-tests-or-all".into()
                }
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
            if !ongoing {
                words.push("then".to_owned());
            }
        }
        Assertion::Regression {
            says_it_fails: true,
        } => words.push("fails".to_owned()),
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
