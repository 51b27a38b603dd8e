//! Signs with an open key of either kind.

use super::{minisign, ssh};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Receipt, Signed};
use std::path::PathBuf;

/// A key that is ready to sign.
pub struct Key {
    pub(super) public: String,
    pub(super) secret: Secret,
}

pub(super) enum Secret {
    Minisign(::minisign::SecretKey),
    Ssh(PathBuf),
}

impl Key {
    pub fn public(&self) -> &str {
        &self.public
    }

    pub(super) fn sign(&self, bytes: &[u8]) -> Result<String> {
        match &self.secret {
            Secret::Minisign(secret) => minisign::sign(secret, bytes),
            Secret::Ssh(path) => ssh::sign(path, bytes),
        }
    }

    /// The raw public key and a plain Ed25519 signature, for formats that know neither minisign nor
    /// SSH.
    pub fn sign_ed25519(&self, bytes: &[u8]) -> Result<([u8; 32], [u8; 64])> {
        let signed = match &self.secret {
            Secret::Minisign(secret) => minisign::sign_ed25519(secret, bytes),
            Secret::Ssh(_) => None,
        };
        signed.ok_or_else(|| {
            let hint =
                "point GIT_RECEIPT_KEY at a minisign key for this command; `minisign -G` makes one";
            Error::new(
                ErrorCode::BadKey,
                "an SSH key cannot make the plain signature that this format needs",
                hint,
            )
        })
    }

    pub fn seal(&self, receipt: Receipt) -> Result<Signed> {
        Signed::seal(receipt, &self.public, |bytes| self.sign(bytes))
    }
}
