//! Edits the signers in `.receipts.toml`, keeping its comments and line endings.

use super::config;
use super::signing::Validity;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::{self, FILE_NAME, Policy};
use crate::sys::git::Repo;
use crate::sys::{clock, files};
use std::mem;
use std::path::PathBuf;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

pub struct PolicyFile {
    path: PathBuf,
    document: DocumentMut,
    crlf: bool,
    /// As it was when it was opened.
    pub policy: Policy,
}

impl PolicyFile {
    pub fn open(repo: &Repo) -> Result<Self> {
        let path = repo.root()?.join(FILE_NAME);
        let policy = config::definitions(repo, None)?.unwrap_or_default();
        let text = policy::decode_text(&files::read(&path)?.unwrap_or_default(), FILE_NAME)?;
        let unreadable = |cause: toml_edit::TomlError| {
            Error::new(
                ErrorCode::BadConfig,
                format!("{FILE_NAME}: {}", cause.message()),
                "mend the file",
            )
        };
        Ok(Self {
            path,
            document: text.parse().map_err(unreadable)?,
            crlf: text.contains("\r\n"),
            policy,
        })
    }

    fn signers(&mut self) -> &mut ArrayOfTables {
        let item = &mut self.document["signer"];
        if !item.is_array_of_tables() {
            *item = Item::ArrayOfTables(mem::take(item).into_array_of_tables().unwrap_or_default());
        }
        item.as_array_of_tables_mut().expect("just made one")
    }

    pub fn add_signer(&mut self, name: &str, key: &str) {
        let mut table = Table::new();
        table["name"] = value(name);
        table["key"] = value(key);

        // Comments at the end of the file belong to what stands before the new table.
        let trailing = self
            .document
            .trailing()
            .as_str()
            .unwrap_or_default()
            .trim_end()
            .to_owned();
        if !trailing.is_empty() {
            table.decor_mut().set_prefix(format!("{trailing}\n\n"));
            self.document.set_trailing("");
        }
        self.signers().push(table);
    }

    pub fn limit(&mut self, key: &str, validity: Validity) {
        if let Some(from) = validity.from {
            self.set_on(key, "valid_from", value(from.to_string()));
        }
        if let Some(until) = validity.until {
            self.set_on(key, "valid_until", value(until.to_string()));
        }
    }

    pub fn make_human(&mut self, key: &str) {
        self.set_on(key, "roles", value(toml_edit::Array::from_iter(["human"])));
    }

    /// None of the key's receipts count any more.
    pub fn revoke(&mut self, key: &str) {
        self.set_on(key, "revoked", value(true));
    }

    /// The key's receipts so far still count, and later ones do not.
    pub fn retire(&mut self, key: &str) {
        self.set_on(key, "valid_until", value(clock::now().to_string()));
    }

    fn set_on(&mut self, key: &str, name: &str, item: Item) {
        for table in self.signers().iter_mut() {
            let listed = table.get("key").and_then(Item::as_str);
            if listed.and_then(policy::normalise_key).as_deref() == Some(key) {
                table[name] = item.clone();
            }
        }
    }

    pub fn save(&self) -> Result<()> {
        let text = self.document.to_string();
        let text = if self.crlf {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text
        };
        policy::parse(text.as_bytes(), FILE_NAME)?;
        files::replace(&self.path, text.as_bytes())
    }
}
