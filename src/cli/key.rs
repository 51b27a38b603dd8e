use super::Terminal;
use crate::config::{self, PolicyFile};
use crate::error::{During, Error, ErrorCode, Result};
use crate::git::Repo;
use crate::policy::{self, FILE_NAME, normalise_key};
use crate::text;
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;

/// Show your public key, or change whose receipts count
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt key show\n  git receipt key trust ci-box RWQ…\n  git receipt key revoke laptop"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print your public key, making the key first if there is none
    Show,
    /// List a key in .receipts.toml
    Trust {
        name: String,
        /// A minisign or SSH public key, a .pub file or an allowed_signers file [default: your own]
        key: Option<String>,
        /// The key is a person's, and may accept work and waive gaps
        #[arg(long)]
        human: bool,
    },
    /// Stop trusting a key, and all that it has signed
    Revoke {
        name: String,
        /// Keep trusting what it has signed until now, as when a key is replaced and was not stolen
        #[arg(long)]
        from_now: bool,
    },
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let (keys, done) = match &args.action {
        Action::Show => {
            let key = own_key(Repo::discover().ok().as_ref())?;
            terminal.report(&json!({ "key": key }), |page| page.line(&key));
            return Ok(ExitCode::SUCCESS);
        }
        Action::Trust { name, key, human } => {
            let repo = &Repo::discover()?;
            let keys = key.as_deref().map_or_else(|| Ok(vec![own_key(Some(repo))?]), |given| read_keys(given, name))?;
            (trust(repo, name, keys, *human)?, "Listed")
        }
        Action::Revoke { name, from_now } => {
            (revoke(&Repo::discover()?, name, *from_now)?, if *from_now { "Retired" } else { "Revoked" })
        }
    };
    terminal.report(&json!({ "keys": keys }), |page| match keys.len() {
        0 => page.line(format!("{FILE_NAME} says so already.")),
        count => page.line(format!(
            "{done} {} in {FILE_NAME}. That counts once it is on the default branch.",
            text::count(count, "key")
        )),
    });
    Ok(ExitCode::SUCCESS)
}

fn own_key(repo: Option<&Repo>) -> Result<String> {
    config::key_file(repo)?.public_or_open()
}

/// From an `allowed_signers` file: the keys of the principal `name`, or all if it names no such principal.
fn read_keys(given: &str, name: &str) -> Result<Vec<String>> {
    let text = match normalise_key(given) {
        None if Path::new(given).is_file() => {
            policy::decode_text(&std::fs::read(given).during(format_args!("read {given}"))?, given)?
        }
        _ => given.to_owned(),
    };
    // A certificate authority vouches for other keys, and signs no receipt itself.
    let lines: Vec<&str> =
        text.lines().map(str::trim).filter(|line| !line.starts_with('#') && !line.contains("cert-authority")).collect();
    let is_of_name = |line: &&str| {
        line.split_whitespace()
            .next()
            .is_some_and(|principals| principals.trim_matches('"').split(',').any(|principal| principal == name))
    };
    let chosen: Vec<&str> =
        if lines.iter().any(is_of_name) { lines.into_iter().filter(is_of_name).collect() } else { lines };
    let keys: Vec<String> = chosen.into_iter().filter_map(normalise_key).collect();
    if keys.is_empty() {
        let message = "that is neither a minisign or SSH public key, nor a file that holds one";
        return Err(Error::new(
            ErrorCode::BadKey,
            message,
            "have its owner send you what `git receipt key show` prints; never a secret key",
        ));
    }
    Ok(keys)
}

fn trust(repo: &Repo, name: &str, keys: Vec<String>, human: bool) -> Result<Vec<String>> {
    let mut file = PolicyFile::open(repo)?;
    let mut changed = Vec::new();
    for key in keys {
        match file.policy.signers.iter().find(|signer| signer.key == key).cloned() {
            _ if changed.contains(&key) => continue,
            Some(signer) if signer.revoked || signer.valid_until.is_some() => {
                let message = format!("that key is listed as {}, and was revoked or retired", signer.name);
                return Err(Error::usage(message, format!("use a new key, or edit {FILE_NAME} if that was a mistake")));
            }
            Some(signer) if signer.human || !human => continue,
            Some(_) => file.make_human(&key),
            None => file.add_signer(name, &key, human),
        }
        changed.push(key);
    }
    file.save().map(|()| changed)
}

fn revoke(repo: &Repo, name: &str, from_now: bool) -> Result<Vec<String>> {
    let mut file = PolicyFile::open(repo)?;
    let signers = file.policy.signers.clone();
    let named: Vec<_> = signers
        .iter()
        .filter(|signer| signer.name == name || Some(&signer.key) == normalise_key(name).as_ref())
        .collect();
    if named.is_empty() {
        let names: Vec<&str> = signers.iter().map(|signer| signer.name.as_str()).collect();
        let hint = if names.is_empty() {
            "it lists none at all".to_owned()
        } else {
            format!("the signers are {}", names.join(", "))
        };
        return Err(Error::usage(format!("{FILE_NAME} lists no signer named `{name}`"), hint));
    }
    let still_valid = named.into_iter().filter(|signer| !(signer.revoked || from_now && signer.valid_until.is_some()));
    let keys: Vec<String> = still_valid.map(|signer| signer.key.clone()).collect();
    keys.iter().for_each(|key| if from_now { file.retire(key) } else { file.revoke(key) });
    file.save().map(|()| keys)
}
