//! Minisign keys: plain, with an empty passphrase, or protected.

use super::{CHOOSE_ANOTHER, PASSPHRASE_VARIABLE, bad_key};
use crate::model::error::{Error, ErrorCode, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use minisign::{KeyPair, PError, PublicKey, SecretKey, SignatureBox};
use std::io::Cursor;
use std::path::Path;

/// The secret key file's text, and the public key.
pub fn generate() -> Result<(String, String), PError> {
    let pair = KeyPair::generate_unencrypted_keypair()?;
    Ok((
        pair.sk
            .to_box(Some("git-receipt secret key"))?
            .into_string(),
        pair.pk.to_base64(),
    ))
}

/// The encoded key, and whether it is protected.
fn decode(text: &str) -> Option<(Vec<u8>, bool)> {
    let bytes = BASE64_STANDARD.decode(text.lines().nth(1)?.trim()).ok()?;
    let protected = !bytes.starts_with(b"Ed\0\0");
    (bytes.len() == 158 && bytes.starts_with(b"Ed")).then_some((bytes, protected))
}

fn public_half(secret: &SecretKey) -> Option<String> {
    Some(PublicKey::from_secret_key(secret).ok()?.to_base64())
}

pub fn public_key(text: &str) -> Option<String> {
    let (bytes, false) = decode(text)? else {
        return None;
    };
    public_half(&SecretKey::from_bytes(&bytes).ok()?)
}

pub fn open(text: &str, path: &Path) -> Result<(SecretKey, String)> {
    let unusable = |cause: &str| bad_key(path, cause, CHOOSE_ANOTHER);
    let (bytes, protected) = decode(text)
        .ok_or_else(|| unusable("it is neither a minisign secret key nor an SSH key"))?;
    let secret = if protected {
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
    let public = public_half(&secret)
        .filter(|public| sign(&secret, b"").is_ok_and(|signature| verify(public, &signature, b"")));
    Ok((secret, public.ok_or_else(|| unusable("it is damaged"))?))
}

fn passphrase(path: &Path) -> String {
    let ask = || rpassword::prompt_password(format!("Passphrase for {}: ", path.display())).ok();
    std::env::var(PASSPHRASE_VARIABLE)
        .ok()
        .or_else(|| crate::sys::platform::attended().then(ask)?)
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
    const KEY_PAIR: std::ops::Range<usize> = 62..126;
    let secret = ed25519_compact::SecretKey::from_slice(secret.to_bytes().get(KEY_PAIR)?).ok()?;
    Some((*secret.public_key(), *secret.sign(bytes, None)))
}

pub fn verify(key: &str, signature: &str, bytes: &[u8]) -> bool {
    let check = || {
        minisign::verify(
            &PublicKey::from_base64(key)?,
            &SignatureBox::from_string(signature)?,
            Cursor::new(bytes),
            true,
            false,
            false,
        )
    };
    // The crate indexes the comment's signature without looking at its length.
    let of_comment = signature
        .lines()
        .nth(3)
        .and_then(|line| BASE64_STANDARD.decode(line.trim()).ok());
    of_comment.is_some_and(|bytes| bytes.len() == 64) && check().is_ok()
}
