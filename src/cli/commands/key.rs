use crate::cli::Terminal;
use crate::model::error::Result;
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::ops::setup::key::{read_keys, revoke, trust};
use crate::sys::git::Repo;
use crate::trust::config;
use serde_json::json;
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
    #[command(after_help = "Example:\n  git receipt key show > laptop.pub")]
    Show,
    /// List a key in .receipts.toml
    #[command(
        after_help = "Examples:\n  git receipt key trust laptop\n  git receipt key trust lead ~/.ssh/id_ed25519.pub --human"
    )]
    Trust {
        /// What to call its holder
        name: String,
        /// A minisign or SSH public key, a .pub file or an allowed_signers file [default: your own]
        key: Option<String>,
        /// The key is a person's, and may accept work and waive gaps
        #[arg(long)]
        human: bool,
    },
    /// Stop trusting a key, and all that it has signed
    #[command(after_help = "Example:\n  git receipt key revoke laptop")]
    Revoke {
        /// A signer's name, for all its keys, or one public key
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
            let keys = key.as_deref().map_or_else(
                || Ok(vec![own_key(Some(repo))?]),
                |given| read_keys(given, name),
            )?;
            (trust(repo, name, keys, *human, terminal)?, "Listed")
        }
        Action::Revoke { name, from_now } => (
            revoke(&Repo::discover()?, name, *from_now, terminal)?,
            if *from_now { "Retired" } else { "Revoked" },
        ),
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
