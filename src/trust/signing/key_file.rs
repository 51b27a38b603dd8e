//! Finds, makes and opens the user's key.

use super::error::{CHOOSE_ANOTHER, bad_key};
use super::key::{Key, Secret};
use super::variables::KEY_VARIABLE;
use super::{minisign, ssh};
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::policy::normalise_key;
use crate::model::receipt::Digest;
use crate::model::text;
use crate::sys::{files, platform};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Where the user's key is.
#[derive(Clone, Debug)]
pub struct KeyFile {
    pub path: PathBuf,
    /// Only the default key is made on first use: a path that was given and is missing is a
    /// mistake.
    pub(super) is_default: bool,
}

fn config_dir() -> Option<PathBuf> {
    platform::user_dir("XDG_CONFIG_HOME", ".config")
}

impl KeyFile {
    /// `configured` is git config `receipt.key`.
    pub fn locate(configured: Option<PathBuf>) -> Result<Self> {
        let given = env::var_os(KEY_VARIABLE)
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

    pub(super) fn text(&self) -> Result<String> {
        let bytes =
            fs::read(&self.path).map_err(|cause| bad_key(&self.path, cause, CHOOSE_ANOTHER))?;
        Ok(text::decode(&bytes).into_owned())
    }

    /// The public half, if it can be had without a passphrase and without making a key.
    pub fn public(&self) -> Option<String> {
        // A key that is missing or unreadable is reported when it is opened.
        let text = self.text().ok()?;
        ssh::public_key(&text)
            .or_else(|| minisign::public_key(&text))
            .or_else(|| read_public_key(&remembered_public_key(&text)?))
            .or_else(|| self.public_beside(&text))
    }

    /// ssh-keygen adds `.pub` to the name. minisign pairs `name.key` with `name.pub`.
    fn public_beside(&self, text: &str) -> Option<String> {
        let is_ssh = is_pem(text);
        let read = |path: PathBuf| read_public_key(&path).filter(|key| ssh::is_ssh(key) == is_ssh);
        match read(self.path.with_added_extension("pub")) {
            None if !is_ssh => read(self.path.with_extension("pub")),
            public => public,
        }
    }

    /// The public half, making the key or asking for its passphrase if there is no other way.
    pub fn public_or_open(&self) -> Result<String> {
        match self.public() {
            Some(public) => Ok(public),
            None => Ok(self.open()?.public),
        }
    }

    /// Makes the default key if there is none, and says whether it did. Of two first runs, one
    /// wins.
    pub fn create_if_missing(&self) -> Result<bool> {
        if !self.is_default || self.path.symlink_metadata().is_ok() {
            return Ok(false);
        }

        let pair = minisign::generate().map_err(|cause| bad_key(&self.path, cause, "try again"))?;
        let created = write_unless_present(&self.path, &pair.secret_file)
            .during(format_args!("write the key {}", self.path.display()))?;
        if created {
            files::replace(
                &self.path.with_extension("pub"),
                public_key_file(&pair.public).as_bytes(),
            )?;
        }
        Ok(created)
    }

    /// Opens the key before anything is run, so that a bad one cannot cost a receipt.
    pub fn open(&self) -> Result<Key> {
        self.create_if_missing()?;
        let text = self.text()?;
        match self.ssh_public_key(&text) {
            Some(public) => self.open_ssh(public),
            None if is_pem(&text) => {
                let path = self.path.to_string_lossy();
                let path = shell_words::quote(&path);
                let hint = format!("make it with `ssh-keygen -y -f {path} > {path}.pub`");
                Err(bad_key(&self.path, "it has no .pub file beside it", &hint))
            }
            None => self.open_minisign(&text),
        }
    }

    /// Nothing unless `text` is an SSH key. One in PEM format has its public half only in a file
    /// beside it.
    fn ssh_public_key(&self, text: &str) -> Option<String> {
        match ssh::public_key(text) {
            None if is_pem(text) => self.public(),
            public => public,
        }
    }

    fn open_ssh(&self, public: String) -> Result<Key> {
        let key = Key {
            public,
            secret: Secret::Ssh(self.path.clone()),
        };
        // A person can be asked for a passphrase later. With nobody there, the key must be known to
        // work now.
        if !platform::attended() {
            key.sign(b"git-receipt")?;
        }
        Ok(key)
    }

    fn open_minisign(&self, text: &str) -> Result<Key> {
        let (secret, public) = minisign::open(text, &self.path)?;
        if minisign::public_key(text).is_none()
            && let Some(path) = remembered_public_key(text)
        {
            files::replace(&path, public.as_bytes()).or_log("remember the public key");
        }
        Ok(Key {
            public,
            secret: Secret::Minisign(secret),
        })
    }
}

fn is_pem(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}

/// Says whether it wrote the file. Only the owner can read it.
fn write_unless_present(path: &Path, content: &str) -> io::Result<bool> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;

    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content.as_bytes())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

fn read_public_key(path: &Path) -> Option<String> {
    let bytes = fs::read(path).or_log(format_args!("read {}", path.display()))?;
    text::decode(&bytes).lines().find_map(normalise_key)
}

/// A protected minisign key hides its public half, which readers need without the passphrase.
fn remembered_public_key(secret_text: &str) -> Option<PathBuf> {
    Some(
        config_dir()?
            .join("public")
            .join(Digest::of(secret_text).short()),
    )
}

/// `key` as the file that its own tool reads.
pub fn public_key_file(key: &str) -> String {
    if ssh::is_ssh(key) {
        format!("{key}\n")
    } else {
        format!("untrusted comment: git-receipt public key\n{key}\n")
    }
}
