//! How a host is reached: with which SSH program, and with which command there.

use crate::sys::git::Repo;
use crate::sys::process::SshClient;
use std::env;

/// A non-interactive login often lacks the folders that `cargo install` and `pip` use.
const DEFAULT_COMMAND: &str = r#"PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin" git-receipt serve"#;

/// Chosen as git chooses it.
pub fn ssh_client(repo: &Repo) -> SshClient {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let program = || variable("GIT_SSH").map(|program| shell_words::quote(&program).into_owned());
    let command = variable("GIT_SSH_COMMAND")
        .or_else(|| repo.setting("core.sshCommand"))
        .or_else(program)
        .unwrap_or_else(|| "ssh".to_owned());
    let variant = variable("GIT_SSH_VARIANT").or_else(|| repo.setting("ssh.variant"));
    SshClient::new(command, variant.as_deref())
}

pub fn serve_command(repo: &Repo, host: &str) -> String {
    let Some(path) = repo.setting(&format!("receipt.{host}.path")) else {
        return DEFAULT_COMMAND.to_owned();
    };
    match path.strip_prefix("~/") {
        Some(rest) => format!("~/{} serve", shell_words::quote(rest)),
        None => format!("{} serve", shell_words::quote(&path)),
    }
}
