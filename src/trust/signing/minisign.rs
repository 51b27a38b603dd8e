//! Minisign keys: plain, with an empty passphrase, or protected.

use super::error::{CHOOSE_ANOTHER, bad_key};
use super::variables::PASSPHRASE_VARIABLE;
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::sys::platform;
use base64::prelude::{BASE64_STANDARD, Engine};
use minisign::{KeyPair, PError, PublicKey, SecretKey, SignatureBox};
use std::env;
use std::io::Cursor;
use std::ops::Range;
use std::path::Path;

const SECRET_KEY_BYTES: usize = 158;
const SIGNATURE_BYTES: usize = 64;
/// Where the Ed25519 key pair is in an encoded secret key.
const KEY_PAIR: Range<usize> = 62..126;

pub struct NewKey {
    /// The text of the secret key's file.
    pub secret_file: String,
    pub public: String,
}

pub fn generate() -> Result<NewKey, PError> {
    let pair = KeyPair::generate_unencrypted_keypair()?;
    Ok(NewKey {
        secret_file: pair
            .sk
            .to_box(Some("git-receipt secret key"))?
            .into_string(),
        public: pair.pk.to_base64(),
    })
}

/// The encoded key in a secret key's file.
fn decode(text: &str) -> Option<Vec<u8>> {
    let bytes = BASE64_STANDARD.decode(text.lines().nth(1)?.trim()).ok()?;
    if bytes.len() == SECRET_KEY_BYTES && bytes.starts_with(b"Ed") {
        Some(bytes)
    } else {
        None
    }
}

/// A key with no passphrase has zeroes where the key derivation would be named.
fn is_protected(encoded: &[u8]) -> bool {
    !encoded.starts_with(b"Ed\0\0")
}

fn public_half(secret: &SecretKey) -> Option<String> {
    Some(PublicKey::from_secret_key(secret).ok()?.to_base64())
}

pub fn public_key(text: &str) -> Option<String> {
    let bytes = decode(text)?;
    if is_protected(&bytes) {
        return None;
    }
    public_half(&SecretKey::from_bytes(&bytes).ok()?)
}

/// Gives the secret key and its public half.
pub fn open(text: &str, path: &Path) -> Result<(SecretKey, String)> {
    let unusable = |cause: &str| bad_key(path, cause, CHOOSE_ANOTHER);
    let bytes = decode(text)
        .ok_or_else(|| unusable("it is neither a minisign secret key nor an SSH key"))?;
    let secret = if is_protected(&bytes) {
        let boxed = format!("\n{}\n", BASE64_STANDARD.encode(&bytes));
        // Given no passphrase at all, the crate would prompt and write to standard output.
        SecretKey::from_box(boxed.into(), Some(passphrase(path))).map_err(|_| {
            bad_key(
                path,
                "the passphrase is missing or wrong",
                &format!("run this on a terminal, or set {PASSPHRASE_VARIABLE}"),
            )
        })?
    } else {
        // The C tool leaves a plain key's checksum at zero, so a trial signature stands in for it.
        SecretKey::from_bytes(&bytes).map_err(|_| unusable("it is damaged"))?
    };

    match public_half(&secret) {
        Some(public) if sign(&secret, b"").is_ok_and(|trial| verify(&public, &trial, b"")) => {
            Ok((secret, public))
        }
        _ => Err(unusable("it is damaged")),
    }
}

/// Empty if there is no way to get one.
fn passphrase(path: &Path) -> String {
    if let Ok(given) = env::var(PASSPHRASE_VARIABLE) {
        return given;
    }
    if !platform::attended() {
        return String::new();
    }
    rpassword::prompt_password(format!("Passphrase for {}: ", path.display()))
        .or_log("ask for a passphrase")
        .unwrap_or_default()
}

pub fn sign(secret: &SecretKey, bytes: &[u8]) -> Result<String> {
    let signature = minisign::sign(
        None,
        secret,
        bytes,
        Some("git-receipt"),
        Some("git-receipt"),
    );
    signature.map(SignatureBox::into_string).map_err(|cause| {
        Error::new(
            ErrorCode::BadKey,
            format!("could not sign: {cause}"),
            CHOOSE_ANOTHER,
        )
    })
}

/// The minisign crate only signs digests, so the key pair is taken out of its encoding.
pub fn sign_ed25519(secret: &SecretKey, bytes: &[u8]) -> Option<([u8; 32], [u8; 64])> {
    let secret = ed25519_compact::SecretKey::from_slice(secret.to_bytes().get(KEY_PAIR)?).ok()?;
    Some((*secret.public_key(), *secret.sign(bytes, None)))
}

pub fn verify(key: &str, signature: &str, bytes: &[u8]) -> bool {
    has_whole_comment_signature(signature) && check(key, signature, bytes).is_ok()
}

/// The crate indexes the signature on the trusted comment without looking at its length.
fn has_whole_comment_signature(signature: &str) -> bool {
    let Some(line) = signature.lines().nth(3) else {
        return false;
    };
    BASE64_STANDARD
        .decode(line.trim())
        .is_ok_and(|bytes| bytes.len() == SIGNATURE_BYTES)
}

fn check(key: &str, signature: &str, bytes: &[u8]) -> Result<(), PError> {
    let key = PublicKey::from_base64(key)?;
    let signature = SignatureBox::from_string(signature)?;
    let quiet = true;
    let print_content = false;
    let allow_legacy = false;
    minisign::verify(
        &key,
        &signature,
        Cursor::new(bytes),
        quiet,
        print_content,
        allow_legacy,
    )
}
