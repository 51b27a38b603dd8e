//! Keys and signatures: minisign in this process, SSH through `ssh-keygen`.

mod minisign;
mod ssh;
#[cfg(test)]
mod tests;

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::policy::normalise_key;
use crate::model::receipt::{Receipt, Signed};
use crate::sys::{files, platform};
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};

pub const KEY_VARIABLE: &str = "GIT_RECEIPT_KEY";
pub const PASSPHRASE_VARIABLE: &str = "GIT_RECEIPT_PASSPHRASE";

/// The commands that we run get neither, so that they cannot sign.
pub fn is_key_variable(name: &OsStr) -> bool {
    name == KEY_VARIABLE || name == PASSPHRASE_VARIABLE
}

/// Where the user's key is.
#[derive(Clone, Debug)]
pub struct KeyFile {
    pub path: PathBuf,
    /// Only the default key is made on first use: a path that was given and is missing is a mistake.
    is_default: bool,
}

/// A key that is ready to sign.
pub struct Key {
    public: String,
    secret: Secret,
}

enum Secret {
    Minisign(::minisign::SecretKey),
    Ssh(PathBuf),
}

fn bad_key(path: &Path, cause: impl std::fmt::Display, hint: &str) -> Error {
    Error::new(
        ErrorCode::BadKey,
        format!("the key {} cannot be used: {cause}", path.display()),
        hint,
    )
}

const CHOOSE_ANOTHER: &str =
    "restore it, or point git config receipt.key or GIT_RECEIPT_KEY at a minisign or SSH key";

fn config_dir() -> Option<PathBuf> {
    platform::user_dir("XDG_CONFIG_HOME", ".config")
}

impl KeyFile {
    /// `configured` is git config `receipt.key`.
    pub fn locate(configured: Option<PathBuf>) -> Result<Self> {
        let given = std::env::var_os(KEY_VARIABLE)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .or(configured);
        let is_default = given.is_none();
        let path = given.or_else(|| Some(config_dir()?.join("key")));
        let path = path.ok_or_else(|| {
            Error::new(
                ErrorCode::BadKey,
                "there is no home folder to keep a key in",
                "set HOME or GIT_RECEIPT_KEY",
            )
        })?;
        Ok(Self { path, is_default })
    }

    fn text(&self) -> Result<String> {
        let bytes = std::fs::read(&self.path)
            .map_err(|cause| bad_key(&self.path, cause, CHOOSE_ANOTHER))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The public half, if it can be had without a passphrase and without making a key.
    pub fn public(&self) -> Option<String> {
        let text = self.text().ok()?;
        let beside = |path: PathBuf| {
            std::fs::read_to_string(path)
                .ok()?
                .lines()
                .find_map(normalise_key)
        };
        ssh::public_key(&text)
            .or_else(|| minisign::public_key(&text))
            .or_else(|| beside(remembered_public_key(&text)?))
            .or_else(|| beside(self.path.with_extension("pub")))
    }

    /// The public half, making the key or asking for its passphrase if there is no other way.
    pub fn public_or_open(&self) -> Result<String> {
        self.public()
            .map_or_else(|| self.open().map(|key| key.public), Ok)
    }

    /// Makes the default key if there is none, and says whether it did. Of two first runs, one wins.
    pub fn create_if_missing(&self) -> Result<bool> {
        if !self.is_default || self.path.symlink_metadata().is_ok() {
            return Ok(false);
        }
        let (secret, public) =
            minisign::generate().map_err(|cause| bad_key(&self.path, cause, "try again"))?;
        let create = || {
            let folder = self.path.parent().unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            draft.write_all(secret.as_bytes())?;
            draft.as_file().sync_all()?;
            match draft.persist_noclobber(&self.path) {
                Err(lost) if lost.error.kind() != std::io::ErrorKind::AlreadyExists => {
                    Err(lost.error)
                }
                outcome => Ok(outcome.is_ok()),
            }
        };
        let created = create().during(format_args!("write the key {}", self.path.display()))?;
        if created {
            files::replace(
                &self.path.with_extension("pub"),
                public_key_file(&public).as_bytes(),
            )?;
        }
        Ok(created)
    }

    /// Opens the key before anything is run, so that a bad one cannot cost a receipt.
    pub fn open(&self) -> Result<Key> {
        self.create_if_missing()?;
        let text = self.text()?;
        if let Some(public) = ssh::public_key(&text)
            .or_else(|| text.contains("PRIVATE KEY-----").then(|| self.public())?)
        {
            let key = Key {
                public,
                secret: Secret::Ssh(self.path.clone()),
            };
            // A person can be asked when the time comes; anything else must be known to work now.
            if !platform::attended() {
                key.sign(b"git-receipt")?;
            }
            return Ok(key);
        }
        let (secret, public) = minisign::open(&text, &self.path)?;
        if minisign::public_key(&text).is_none()
            && let Some(path) = remembered_public_key(&text)
        {
            let _ = files::replace(&path, public.as_bytes());
        }
        Ok(Key {
            public,
            secret: Secret::Minisign(secret),
        })
    }
}

/// A protected minisign key hides its public half, which readers need without the passphrase.
fn remembered_public_key(secret_text: &str) -> Option<PathBuf> {
    Some(
        config_dir()?
            .join("public")
            .join(crate::model::receipt::Digest::of(secret_text).short()),
    )
}

/// `key` as the file that its own tool reads.
pub fn public_key_file(key: &str) -> String {
    if is_ssh(key) {
        format!("{key}\n")
    } else {
        format!("untrusted comment: git-receipt public key\n{key}\n")
    }
}

pub fn is_ssh(key: &str) -> bool {
    key.contains(' ')
}

impl Key {
    pub fn public(&self) -> &str {
        &self.public
    }

    fn sign(&self, bytes: &[u8]) -> Result<String> {
        match &self.secret {
            Secret::Minisign(secret) => minisign::sign(secret, bytes),
            Secret::Ssh(path) => ssh::sign(path, bytes),
        }
    }

    /// The raw public key and a plain Ed25519 signature, for formats that know neither minisign nor SSH.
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
    let holds = match normalise_key(&line.key) {
        Some(key) if key != line.key => Some(false),
        Some(key) if is_ssh(&key) => ssh::verify(&key, &line.signature, line.receipt.as_bytes()),
        Some(key) => Some(minisign::verify(
            &key,
            &line.signature,
            line.receipt.as_bytes(),
        )),
        None => None,
    };
    holds.map_or(Signature::Uncheckable, |holds| {
        if holds {
            Signature::Good
        } else {
            Signature::Bad
        }
    })
}
