//! `doctor`: looks at each part of the set-up, and gives the cure for what is wrong.

use crate::model::error::{Error, Result};
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::receipt::command_line;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::init::{hooks, misdirected_refspecs};
use crate::ops::record;
use crate::ops::verify::Host;
use crate::storage::receipts::{Catalog, fetch_refspec};
use crate::sys::git::{self, Repo};
use crate::trust::config;
use serde::Serialize;
use std::ops::ControlFlow;

const OLDEST_GIT: [u32; 2] = [2, 39];

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub cure: Option<String>,
}

type Examined = Result<String>;

fn finding(name: impl Into<String>, examined: Examined) -> Finding {
    match examined {
        Ok(detail) => Finding {
            name: name.into(),
            ok: true,
            detail,
            cure: None,
        },
        Err(cause) => Finding {
            name: name.into(),
            ok: false,
            detail: cause.message,
            cure: Some(cause.hint),
        },
    }
}

/// Examines these replay hosts, or this clone if there is none.
pub fn doctor(context: &Context, hosts: &[String]) -> Vec<Finding> {
    if !hosts.is_empty() {
        return hosts
            .iter()
            .flat_map(|host| examine_host(context, host))
            .collect();
    }
    let mut findings = vec![finding("git", git_version())];
    if !context.repo.is_bare() {
        findings.extend([
            finding("key", key(context)),
            finding("policy", policy(context)),
            finding("hook", pre_push(context)),
            finding("refspec", refspec(&context.repo)),
        ]);
    }
    findings.push(finding("store", store(context)));
    findings
}

fn git_version() -> Examined {
    let version = git::version()?;
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    if numbers[..] < OLDEST_GIT[..] {
        return Err(Error::usage(
            format!(
                "git {version} is older than {}.{}",
                OLDEST_GIT[0], OLDEST_GIT[1]
            ),
            "upgrade git",
        ));
    }
    Ok(version)
}

fn key(context: &Context) -> Examined {
    let file = context.key_file()?;
    if file.path.symlink_metadata().is_err() {
        return Err(Error::usage(
            format!("there is no key at {}", file.path.display()),
            "git receipt init, or mend git config receipt.key",
        ));
    }
    let key = context.key()?;
    let is_secret = file
        .path
        .extension()
        .is_none_or(|extension| extension != "pub");
    if is_secret && crate::sys::platform::mode_of(&file.path).is_ok_and(|mode| mode & 0o077 != 0) {
        return Err(Error::usage(
            "other users can read your key",
            format!("chmod 600 {}", file.path.display()),
        ));
    }
    Ok(listed(context, key.public(), "NAME").map_or_else(
        |_| "usable, and trusted only here".to_owned(),
        |listed| format!("usable, and {listed}"),
    ))
}

fn current_policy(context: &Context) -> Result<(String, Policy)> {
    let authority = context.authority()?;
    let trust = authority.current()?.map_err(|reason| {
        let cure = crate::model::verdict::cure(std::slice::from_ref(&reason), &Default::default());
        Error::usage(
            reason.detail,
            cure.map(|advice| advice.to_string()).unwrap_or_default(),
        )
    })?;
    Ok((authority.name.clone(), trust.policy.clone()))
}

fn listed(context: &Context, key: &str, name: &str) -> Examined {
    match current_policy(context)?
        .1
        .standing(key, Some(context.now()), None)
    {
        crate::model::verdict::Standing::Listed { name, .. } => Ok(format!("listed as {name}")),
        _ => Err(Error::usage(
            "the policy does not list it, so its replays do not count",
            shell_words::join(["git", "receipt", "key", "trust", name, key]),
        )),
    }
}

fn policy(context: &Context) -> Examined {
    config::definitions(&context.repo, None)?;
    let (name, policy) = current_policy(context)?;
    match policy.select(&[])?.len() {
        0 => Err(Error::usage(
            format!("{name} has no required check"),
            format!("git receipt init, then commit {FILE_NAME}"),
        )),
        checks => Ok(format!(
            "{name}: {}, {}",
            text::count(checks, "required check"),
            text::count(policy.signers.len(), "signer")
        )),
    }
}

fn pre_push(context: &Context) -> Examined {
    let repo = &context.repo;
    if !hooks::is_active(repo) {
        return Err(Error::usage(
            "`git push` does not call git-receipt",
            hooks::cure(repo),
        ));
    }
    match context.launch_in(repo.root()?).locate("git-receipt") {
        Some(_) => Ok("`git push` is checked".to_owned()),
        None => Err(Error::usage(
            "the hook is there, and git-receipt is not on PATH",
            "add its folder to PATH",
        )),
    }
}

fn refspec(repo: &Repo) -> Examined {
    if let Some((remote, _)) = misdirected_refspecs(repo).first() {
        return Err(Error::usage(
            format!("{remote} was renamed, and gets no receipts any more"),
            "git receipt init",
        ));
    }
    let remotes = config::receipt_remotes(repo);
    let lacks_refspec = |remote: &&String| {
        repo.remotes().contains(remote)
            && !repo
                .settings(&format!("remote.{remote}.fetch"))
                .contains(&fetch_refspec(remote))
    };
    match remotes.iter().find(lacks_refspec) {
        _ if repo.remotes().is_empty() => {
            Ok("there is no remote to share receipts with".to_owned())
        }
        _ if remotes.is_empty() => Err(Error::usage(
            "git config receipt.remote names no remote that exists",
            "git receipt init",
        )),
        Some(remote) => Err(Error::usage(
            format!("`git fetch` brings no receipts from {remote}"),
            "git receipt init",
        )),
        None => Ok(format!(
            "receipts travel to and from {}",
            text::list(&remotes)
        )),
    }
}

fn store(context: &Context) -> Examined {
    let store = context.store()?;
    let mut receipts = 0;
    Catalog::open(&store)?.newest_first(&mut |_| {
        receipts += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    match store.take_problems().as_slice() {
        [] => Ok(text::count(receipts, "receipt")),
        problems => Err(Error::usage(text::list(problems), "git receipt audit")),
    }
}

/// Reachability, version, key and tools of a replay host.
fn examine_host(context: &Context, name: &str) -> Vec<Finding> {
    let about = |part: &str, examined| finding(format!("{name}: {part}"), examined);
    let host = match Host::connect(context, name) {
        Ok(host) => host,
        Err(reason) => {
            return vec![about(
                "connection",
                Err(Error::usage(
                    reason.detail,
                    format!("make `ssh {name} git-receipt --version` work without a prompt"),
                )),
            )];
        }
    };
    let (hello, machine) = (&host.hello, &host.hello.environment);
    let echo = if machine.same_machine(&record::this_machine()) {
        "; it is this machine, so its replays are echoes"
    } else {
        ""
    };
    let mut findings = vec![
        about(
            "connection",
            Ok(format!(
                "{}, {} {}{echo}",
                machine.host, machine.os, machine.arch
            )),
        ),
        about(
            "version",
            Ok(format!(
                "git-receipt {}, protocol {}",
                hello.version, hello.protocol
            )),
        ),
        about("key", listed(context, &hello.key, name)),
    ];
    let checks = current_policy(context)
        .map(|(_, policy)| policy.checks)
        .unwrap_or_default();
    let mut commands = vec!["git --version".to_owned()];
    for check in checks.iter().filter(|check| check.replay) {
        let words =
            shell_words::split(&command_line(&check.definition.command)).unwrap_or_default();
        let program = words
            .iter()
            .find(|word| !word.contains('='))
            .filter(|word| !word.contains('/') && check.tools.is_empty());
        commands.extend(
            program
                .map(|program| format!("command -v {}", shell_words::quote(program)))
                .into_iter()
                .chain(check.tools.clone()),
        );
    }
    match host.tool_versions(commands) {
        Ok(versions) => {
            findings.extend(
                versions
                    .into_iter()
                    .map(|(command, version)| match version.as_str() {
                        record::UNAVAILABLE_TOOL => about(
                            "tool",
                            Err(Error::usage(
                                format!("`{command}` fails there"),
                                "install it, on the PATH of a non-interactive login",
                            )),
                        ),
                        _ => about("tool", Ok(version)),
                    }),
            )
        }
        Err(cause) => findings.push(about("tool", Err(cause))),
    }
    host.close();
    findings
}
