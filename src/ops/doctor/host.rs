//! Examines a replay host.

use super::part::PartStatus;
use super::policy::{current_policy, listed};
use crate::model::error::{Error, OrLog, Result};
use crate::model::receipt::{Definition, Environment};
use crate::ops::context::Context;
use crate::ops::record;
use crate::ops::verify::Host;

/// Reachability, version, key and tools of a replay host.
pub fn examine_host(context: &Context, name: &str) -> Vec<PartStatus> {
    let about = |part: &str, result| PartStatus::of(format!("{name}: {part}"), result);
    let host = match Host::connect(context, name) {
        Ok(host) => host,
        Err(reason) => {
            let hint = format!("make `ssh {name} git-receipt --version` work without a prompt");
            return vec![about("connection", Err(Error::usage(reason.detail, hint)))];
        }
    };

    let hello = &host.hello;
    let mut parts = vec![
        about("connection", Ok(describe_machine(&hello.environment))),
        about("version", host_version(context, &host)),
        about("key", listed(context, &hello.key, name)),
    ];
    match host.tool_versions(tool_commands(context)) {
        Ok(versions) => {
            for (command, version) in versions {
                parts.push(about("tool", tool(&command, version)));
            }
        }
        Err(cause) => parts.push(about("tool", Err(cause))),
    }
    host.close();
    parts
}

/// It fails if that version cannot run one of the replayed checks.
fn host_version(context: &Context, host: &Host) -> Result<String> {
    let policy = current_policy(context).or_log("read the policy");
    let checks = policy.iter().flat_map(|policy| &policy.checks);
    for check in checks.filter(|check| check.replay) {
        host.ensure_supports(&check.definition).map_err(|reason| {
            let message = format!("{}: {}", check.name, reason.detail);
            Error::usage(message, "install the same git-receipt on both sides")
        })?;
    }
    let hello = &host.hello;
    Ok(format!(
        "git-receipt {}, protocol {}",
        hello.version, hello.protocol
    ))
}

fn describe_machine(machine: &Environment) -> String {
    let mut description = format!("{}, {} {}", machine.host, machine.os, machine.arch);
    if machine.same_machine(&record::this_machine()) {
        description += "; it is this machine, so it does not count as a second host";
    }
    description
}

/// The commands that show whether a host has what the replayed checks need.
fn tool_commands(context: &Context) -> Vec<String> {
    let mut commands = vec!["git --version".to_owned()];
    let Some(policy) = current_policy(context).or_log("read the policy") else {
        return commands;
    };
    for check in policy.checks.iter().filter(|check| check.replay) {
        if !check.tools.is_empty() {
            commands.extend(check.tools.clone());
        } else if let Some(program) = program_on_path(&check.definition) {
            commands.push(format!("command -v {}", shell_words::quote(&program)));
        }
    }
    commands
}

/// The first word of the command after any `NAME=value`, unless that is a path.
fn program_on_path(definition: &Definition) -> Option<String> {
    let words = shell_words::split(&definition.command_line()).ok()?;
    words
        .into_iter()
        .find(|word| !word.contains('='))
        .filter(|program| !program.contains('/'))
}

fn tool(command: &str, version: String) -> Result<String> {
    if version == record::UNAVAILABLE_TOOL {
        return Err(Error::usage(
            format!("`{command}` fails there"),
            "install it, on the PATH of a non-interactive login",
        ));
    }
    Ok(version)
}
