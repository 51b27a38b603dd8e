//! `git receipt key`.
use crate::cli::terminal::Terminal;
use crate::model::error::{OrLog, Result};
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::key::{self, Revocation, Role};
use serde_json::json;
use std::process::ExitCode;

/// Show your public key, or change whose receipts count
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt key show\n  \
        git receipt key trust ci-box RWQ…\n  \
        git receipt key revoke laptop")]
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
    #[command(after_help = "Examples:\n  \
        git receipt key trust laptop\n  \
        git receipt key trust lead ~/.ssh/id_ed25519.pub --human")]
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

/// Only `key show` works where there is no `context`.
pub fn run(args: &Args, context: Result<&Context>, terminal: &Terminal) -> Result<ExitCode> {
    match &args.action {
        Action::Show => {
            let key = key::show(context.or_log("open a repository"))?;
            terminal.report(&json!({ "key": key }), |page| page.line(&key));
        }
        Action::Trust { name, key, human } => {
            let role = if *human { Role::Human } else { Role::Signer };
            report(
                &key::trust(context?, name, key.as_deref(), role)?,
                "Listed",
                terminal,
            );
        }
        Action::Revoke {
            name,
            from_now: true,
        } => report(
            &key::revoke(context?, name, Revocation::FromNow)?,
            "Retired",
            terminal,
        ),
        Action::Revoke {
            name,
            from_now: false,
        } => report(
            &key::revoke(context?, name, Revocation::All)?,
            "Revoked",
            terminal,
        ),
    }
    Ok(ExitCode::SUCCESS)
}

fn report(changed: &[String], verb: &str, terminal: &Terminal) {
    terminal.report(&json!({ "keys": changed }), |page| {
        if changed.is_empty() {
            return page.line(format!("{FILE_NAME} says so already."));
        }
        let keys = text::count(changed.len(), "key");
        page.line(format!(
            "{verb} {keys} in {FILE_NAME}. That counts once it is on the default branch."
        ));
    });
}
