//! Which declared commands stand for "the tests", "the build", "lint" and "the types".

use crate::ecosystem::detect::{self, mentions_topic};
use crate::ecosystem::{Detected, Project, Topic};
use crate::model::error::Result;
use crate::model::policy::{Check, Policy, Rung};
use crate::model::receipt::{Definition, shell_command};
use crate::sys::git::Repo;

pub struct Suite {
    pub checks: Vec<Check>,
    /// They come from manifests, and may not be how the project is really run.
    pub inferred: bool,
    /// The policy has other checks that may hold tests.
    pub partial: bool,
}

/// The policy's checks on `topic`, the required ones if there are any, or else what the manifests
/// declare.
pub fn find(repo: &Repo, policy: &Policy, topic: Topic) -> Result<Suite> {
    let mut checks: Vec<Check> = policy
        .checks
        .iter()
        .filter(|check| topic_of(check) == Some(topic))
        .cloned()
        .collect();
    if checks.is_empty() {
        return Ok(Suite {
            checks: from_manifests(&Project::open(repo)?, topic),
            inferred: true,
            partial: false,
        });
    }
    if checks.iter().any(|check| check.required) {
        checks.retain(|check| check.required);
    }

    let is_left_out = |check: &&Check| !checks.iter().any(|it| it.name == check.name);
    let mut left_out = policy.checks.iter().filter(is_left_out);
    let partial = left_out.any(|check| topic_of(check).is_none_or(|it| it == topic));
    Ok(Suite {
        checks,
        inferred: false,
        partial,
    })
}

/// What a check is about. One that is not required counts only by its name, since its command
/// might do anything.
fn topic_of(check: &Check) -> Option<Topic> {
    let definition = &check.definition;
    if check.rung != Rung::Validated || definition.expects_change() {
        return None;
    }

    if definition.expects_tests() {
        let counts = check.required || mentions_topic(&check.name, Topic::Tests);
        return if counts { Some(Topic::Tests) } else { None };
    }
    if check.required {
        return sole_topic(&check.name).or_else(|| sole_topic(&definition.command_line()));
    }
    Topic::ALL
        .into_iter()
        .find(|topic| topic.name() == check.name)
}

/// The topic that `text` mentions, unless it mentions several.
fn sole_topic(text: &str) -> Option<Topic> {
    let mut topics = Topic::ALL
        .into_iter()
        .filter(|topic| mentions_topic(text, *topic));
    let first = topics.next()?;
    if topics.next().is_some() {
        return None;
    }
    Some(first)
}

fn from_manifests(project: &Project, topic: Topic) -> Vec<Check> {
    let definitions: Vec<Definition> = if topic == Topic::Tests {
        detect::tests(project).iter().map(test_definition).collect()
    } else {
        let commands = detect::commands(project, topic);
        commands
            .iter()
            .map(|command| exit_definition(command))
            .collect()
    };
    definitions
        .into_iter()
        .map(|definition| Check {
            definition,
            ..Check::default()
        })
        .collect()
}

fn test_definition(detected: &Detected) -> Definition {
    let mut definition = Definition {
        command: shell_command(&detected.run),
        directory: detected.directory.clone(),
        junit: detected.junit.map(str::to_owned),
        env: detected.env.iter().map(|it| (*it).to_owned()).collect(),
        ..Definition::default()
    };
    if detected.reports_tests {
        definition.expect.push("tests".to_owned());
    }
    definition
}

/// A command of which only the exit code counts.
fn exit_definition(command: &str) -> Definition {
    Definition {
        command: shell_command(command),
        expect: vec!["exit".to_owned()],
        ..Definition::default()
    }
}
