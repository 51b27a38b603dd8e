//! SSH signatures, made and checked by `ssh-keygen` as git's are, so agents and hardware keys work.

use super::error::bad_key;
use crate::model::error::{During, OrLog, Result};
use crate::model::policy::normalise_key;
use crate::model::text;
use crate::sys::platform;
use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

pub const NAMESPACE: &str = "git-receipt";

/// The exit code of `ssh-keygen` for options that it does not know.
const USAGE_ERROR: i32 = 1;

/// Whether a public key is an SSH key, which has its type before a space.
pub fn is_ssh(key: &str) -> bool {
    key.contains(' ')
}

/// The public key in a `.pub` file, or the one that an OpenSSH private key holds in the clear.
pub fn public_key(text: &str) -> Option<String> {
    let Some(body) = text
        .trim_start()
        .strip_prefix("-----BEGIN OPENSSH PRIVATE KEY-----")
    else {
        return normalise_key(text.lines().next()?).filter(|key| is_ssh(key));
    };

    let base64: String = body.split('-').next()?.split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(base64).ok()?;
    let rest = bytes.strip_prefix(b"openssh-key-v1\0")?;
    let (_cipher, rest) = take_string(rest)?;
    let (_derivation, rest) = take_string(rest)?;
    let (_derivation_options, rest) = take_string(rest)?;
    let (_key_count, rest) = rest.split_first_chunk::<4>()?;
    let (key, _) = take_string(rest)?;

    let (key_type, _) = take_string(key)?;
    let key_type = str::from_utf8(key_type).ok()?;
    normalise_key(&format!("{key_type} {}", BASE64_STANDARD.encode(key)))
}

/// Splits off a string that is written with its length before it.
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
    if output.status.success()
        && let Some(signature) =
            fs::read_to_string(message.with_extension("sig")).or_log("read a signature")
    {
        return Ok(signature);
    }
    let said = text::decode_output(&output.stderr);
    Err(bad_key(
        key,
        said.trim().lines().last().unwrap_or("ssh-keygen failed"),
        "add the key to your agent with `ssh-add`, or run this on a terminal",
    ))
}

/// Nothing if `ssh-keygen` could not be asked.
pub fn verify(key: &str, signature: &str, bytes: &[u8]) -> Option<bool> {
    let status = run_verify(key, signature, bytes).or_log("check a signature with ssh-keygen")?;
    match status.code()? {
        // A version that cannot verify gives no verdict on the signature.
        USAGE_ERROR => None,
        code => Some(code == 0),
    }
}

fn run_verify(key: &str, signature: &str, bytes: &[u8]) -> io::Result<ExitStatus> {
    let scratch = tempfile::tempdir()?;
    let signers_file = scratch.path().join("allowed");
    let signature_file = scratch.path().join("signature");
    let receipt_file = scratch.path().join("receipt");
    fs::write(&signers_file, format!("signer {key}\n"))?;
    fs::write(&signature_file, signature)?;
    fs::write(&receipt_file, bytes)?;

    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", "verify", "-n", NAMESPACE, "-I", "signer"]);
    command
        .arg("-f")
        .arg(signers_file)
        .arg("-s")
        .arg(signature_file);
    Ok(command.stdin(File::open(receipt_file)?).output()?.status)
}
