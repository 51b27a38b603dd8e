//! SSH signatures, made and checked by `ssh-keygen` as git's are, so agents and hardware keys work.

use super::bad_key;
use crate::model::error::{During, Result};
use crate::model::policy::normalise_key;
use crate::sys::platform;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

const NAMESPACE: &str = "git-receipt";

/// The public key in a `.pub` file, or the one that an OpenSSH private key holds in the clear.
pub fn public_key(text: &str) -> Option<String> {
    let Some(body) = text
        .trim_start()
        .strip_prefix("-----BEGIN OPENSSH PRIVATE KEY-----")
    else {
        return normalise_key(text.lines().next()?).filter(|key| super::is_ssh(key));
    };
    let bytes = BASE64_STANDARD
        .decode(
            body.split('-')
                .next()?
                .split_whitespace()
                .collect::<String>(),
        )
        .ok()?;
    let mut rest = bytes.strip_prefix(b"openssh-key-v1\0")?;
    for _cipher_and_derivation in 0..3 {
        rest = take_string(rest)?.1;
    }
    let (key, _) = take_string(rest.get(4..)?)?;
    normalise_key(&format!(
        "{} {}",
        str::from_utf8(take_string(key)?.0).ok()?,
        BASE64_STANDARD.encode(key)
    ))
}

fn take_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_be_bytes(*length) as usize)
}

pub fn sign(key: &Path, bytes: &[u8]) -> Result<String> {
    let scratch = tempfile::tempdir().during("make a scratch folder")?;
    let message = scratch.path().join("receipt");
    fs::write(&message, bytes).during("write a scratch file")?;
    let mut command = Command::new("ssh-keygen");
    command
        .args(["-Y", "sign", "-n", NAMESPACE, "-f"])
        .arg(key)
        .arg(&message)
        .stdin(Stdio::null());
    if platform::attended() {
        command.stdin(File::open("/dev/tty").during("open the terminal")?);
    } else {
        platform::detach(command.env("SSH_ASKPASS_REQUIRE", "never"));
    }
    let output = command.output().map_err(|cause| {
        bad_key(
            key,
            format!("ssh-keygen: {cause}"),
            "install OpenSSH 8.2 or later",
        )
    })?;
    fs::read_to_string(message.with_extension("sig"))
        .ok()
        .filter(|_| output.status.success())
        .ok_or_else(|| {
            let said = String::from_utf8_lossy(&output.stderr);
            bad_key(
                key,
                said.trim().lines().last().unwrap_or("ssh-keygen failed"),
                "add the key to your agent with `ssh-add`, or run this on a terminal",
            )
        })
}

/// Nothing if `ssh-keygen` could not be asked.
pub fn verify(key: &str, signature: &str, bytes: &[u8]) -> Option<bool> {
    let scratch = tempfile::tempdir().ok()?;
    let file = |name: &str, content: &[u8]| {
        fs::write(scratch.path().join(name), content)
            .ok()
            .map(|()| scratch.path().join(name))
    };
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", "verify", "-n", NAMESPACE, "-I", "signer"]);
    command
        .arg("-f")
        .arg(file("allowed", format!("signer {key}\n").as_bytes())?)
        .arg("-s")
        .arg(file("signature", signature.as_bytes())?);
    let status = command
        .stdin(File::open(file("receipt", bytes)?).ok()?)
        .output()
        .ok()?
        .status;
    // A usage error, from a version that cannot verify, is no verdict on the signature.
    status
        .code()
        .filter(|code| *code != 1)
        .map(|code| code == 0)
}
