//! Checks the signature on a receipt.

use super::{minisign, ssh};
use crate::model::policy::normalise_key;
use crate::model::receipt::Signed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Good,
    Bad,
    /// A kind of key that cannot be checked here.
    Uncheckable,
}

/// Checks the stored bytes against the key that those bytes name.
pub fn verify(signed: &Signed) -> Signature {
    let line = &signed.line;
    if signed.receipt.signer != line.key {
        return if signed.receipt.signer.is_empty() {
            Signature::Uncheckable
        } else {
            Signature::Bad
        };
    }
    let Some(key) = normalise_key(&line.key) else {
        return Signature::Uncheckable;
    };
    if key != line.key {
        return Signature::Bad;
    }

    let bytes = line.receipt.as_bytes();
    let holds = if ssh::is_ssh(&key) {
        ssh::verify(&key, &line.signature, bytes)
    } else {
        Some(minisign::verify(&key, &line.signature, bytes))
    };
    match holds {
        Some(true) => Signature::Good,
        Some(false) => Signature::Bad,
        None => Signature::Uncheckable,
    }
}
