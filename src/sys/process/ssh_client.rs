//! The user's SSH program, and the options that each kind of it takes.

use crate::model::error::OrLog;
use crate::model::text;
use crate::sys::platform;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

/// What `ssh -G` prints for a time-out that is not set, and the option that we then give.
const DEFAULT_TIMEOUTS: [(&str, &str); 2] = [
    ("connecttimeout none", "-oConnectTimeout=20"),
    ("serveraliveinterval 0", "-oServerAliveInterval=15"),
];

/// The values of git's `ssh.variant`.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    /// OpenSSH if it accepts `-G`, and otherwise `Simple`.
    Auto,
    OpenSsh,
    Plink,
    TortoisePlink,
    /// Takes a host and a command, and no option.
    Simple,
}

pub struct SshClient {
    shell_command: String,
    variant: Variant,
}

impl SshClient {
    /// `shell_command` is as `GIT_SSH_COMMAND`, and `variant` as `ssh.variant`.
    pub fn new(shell_command: String, variant: Option<&str>) -> Self {
        let variant = match variant {
            None | Some("auto") => variant_by_name(&shell_command),
            Some("plink" | "putty") => Variant::Plink,
            Some("tortoiseplink") => Variant::TortoisePlink,
            Some("simple") => Variant::Simple,
            Some(_) => Variant::OpenSsh,
        };
        Self {
            shell_command,
            variant,
        }
    }

    /// Lacks only the remote command. `host` is `[user@]name` or `ssh://[user@]name[:port]`.
    pub(super) fn command_for(&self, host: &str) -> io::Result<Command> {
        let settings = match self.variant {
            Variant::Auto | Variant::OpenSsh => self.settings_for(host),
            _ => None,
        };
        let mut command = self.command();
        if settings.is_some() || self.variant == Variant::OpenSsh {
            command.args(openssh_options(&settings.unwrap_or_default()));
            command.args(["--", host]);
        } else {
            command.args(self.other_arguments(host)?);
        }
        Ok(command)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{} \"$@\"", self.shell_command), "ssh"]);
        command
    }

    /// What OpenSSH makes of its options and config files. It does not connect for that.
    fn settings_for(&self, host: &str) -> Option<String> {
        let ask = || {
            // A wrapper can leave a process behind, which would hold a pipe open.
            let mut output = tempfile::tempfile()?;
            let status = self
                .command()
                .args(["-G", "--", host])
                .stdin(Stdio::null())
                .stdout(output.try_clone()?)
                .stderr(Stdio::null())
                .status()?;
            let mut bytes = Vec::new();
            output.rewind()?;
            output.read_to_end(&mut bytes)?;
            io::Result::Ok(status.success().then_some(bytes))
        };
        let bytes = ask().or_log("ask ssh for its settings")??;
        Some(text::decode_output(&bytes).to_string())
    }

    fn other_arguments<'h>(&self, host: &'h str) -> io::Result<Vec<&'h str>> {
        let (login, port) = split_port(host);
        // These programs know no `--`.
        if login.starts_with('-') {
            return Err(io::Error::other(format!("`{host}` is not a host's name")));
        }

        let mut arguments = Vec::new();
        let is_plink = matches!(self.variant, Variant::Plink | Variant::TortoisePlink);
        if self.variant == Variant::TortoisePlink || (is_plink && !platform::attended()) {
            arguments.push("-batch");
        }
        match port {
            Some(port) if is_plink => arguments.extend(["-P", port]),
            Some(_) => {
                return Err(io::Error::other(
                    "the ssh variant `simple` takes no port; name the host without one, or set \
                     git config ssh.variant",
                ));
            }
            None => {}
        }
        arguments.push(login);
        Ok(arguments)
    }
}

fn variant_by_name(shell_command: &str) -> Variant {
    let words = shell_words::split(shell_command).unwrap_or_default();
    let program = words.first().and_then(|word| Path::new(word).file_name());
    let name = program.unwrap_or_default().to_string_lossy().to_lowercase();
    match name.trim_end_matches(".exe") {
        "ssh" => Variant::OpenSsh,
        "plink" => Variant::Plink,
        "tortoiseplink" => Variant::TortoisePlink,
        _ => Variant::Auto,
    }
}

/// An option would override ssh's config, so a time-out is given only where `settings` have none.
fn openssh_options(settings: &str) -> Vec<&'static str> {
    let mut options = vec!["-T"];
    for (unset, default) in DEFAULT_TIMEOUTS {
        if settings.is_empty() || settings.lines().any(|line| line == unset) {
            options.push(default);
        }
    }
    if !platform::attended() {
        options.push("-oBatchMode=yes");
    }
    options
}

fn split_port(host: &str) -> (&str, Option<&str>) {
    let Some(address) = host.strip_prefix("ssh://") else {
        return (host, None);
    };
    let address = address.trim_end_matches('/');
    match address.rsplit_once(':') {
        Some((login, port)) if port.parse::<u16>().is_ok() => (login, Some(port)),
        _ => (address, None),
    }
}
