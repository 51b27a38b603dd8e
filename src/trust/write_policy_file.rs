//! Edits the signers and checks in `.receipts.toml`, keeping its comments and line endings.

use super::config;
use super::signing::Validity;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::{self, FILE_NAME, Policy};
use crate::sys::git::Repo;
use crate::sys::{clock, files};
use std::mem;
use std::path::PathBuf;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike, Value, value};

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
        Ok(Self {
            path,
            document: parse(&text)?,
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

    /// Puts the `[check.NAME]` tables in `text` after the other checks.
    pub fn add_checks(&mut self, text: &str) -> Result<()> {
        let mut added = parse(text)?;
        let mut empty = Table::new();
        empty.set_implicit(true);
        let checks = self.document.entry("check").or_insert(Item::Table(empty));
        let checks = checks.as_table_like_mut().expect("the policy was parsed");
        let tables = added["check"]
            .as_table_mut()
            .into_iter()
            .flat_map(Table::iter_mut);
        for (name, item) in tables {
            if let Some(table) = item.as_table_mut() {
                table.set_position(None);
            }
            checks.insert(name.get(), mem::take(item));
        }
        Ok(())
    }

    fn check(&mut self, name: &str) -> &mut dyn TableLike {
        let table = self.document["check"][name].as_table_like_mut();
        table.expect("the policy has this check")
    }

    pub fn has_only_keys(&mut self, check: &str, keys: &[&str]) -> bool {
        self.check(check).iter().all(|(key, _)| keys.contains(&key))
    }

    pub fn make_optional(&mut self, check: &str, why: &str) {
        let can_have_comment = self.document["check"][check].is_table();
        let mut required = Value::from(false);
        if can_have_comment {
            required.decor_mut().set_suffix(format!(" # {why}"));
        }
        self.check(check).insert("required", value(required));
    }

    /// Each pattern gets a line of its own if the last one has one.
    pub fn add_inputs(&mut self, check: &str, patterns: &[String]) {
        let inputs = self
            .check(check)
            .get_mut("inputs")
            .and_then(Item::as_array_mut);
        let inputs = inputs.expect("the check has inputs");
        for pattern in patterns {
            let last = inputs
                .iter()
                .last()
                .and_then(|it| it.decor().prefix()?.as_str());
            let Some((_, indent)) = last.and_then(|it| it.rsplit_once('\n')) else {
                inputs.push(pattern);
                continue;
            };
            // A comment on the last line stays there.
            let trailing = inputs.trailing().as_str().unwrap_or_default();
            let prefix = format!("{}\n{indent}", trailing.trim_end());
            inputs.push_formatted(Value::from(pattern).decorated(prefix, ""));
            inputs.set_trailing_comma(true);
            inputs.set_trailing("\n");
        }
    }

    /// Tells an earlier release that the keys which it lacks are no typos.
    pub fn require_current_version(&mut self) -> Result<()> {
        let current = policy::VERSION as i64;
        if let Some(version) = self
            .document
            .get_mut("version")
            .and_then(Item::as_value_mut)
        {
            if version.as_integer() < Some(current) {
                let decor = version.decor().clone();
                *version = current.into();
                *version.decor_mut() = decor;
            }
            return Ok(());
        }
        // It goes below a comment that heads the file, and above one that heads a table.
        let text = self.document.to_string().replace("\r\n", "\n");
        let comments = text
            .split_inclusive('\n')
            .take_while(|it| it.starts_with('#'));
        let (heading, rest) = text.split_at(comments.map(str::len).sum());
        self.document = parse(&if rest.starts_with('\n') {
            format!("{heading}version = {current}\n{rest}")
        } else {
            format!("version = {current}\n\n{text}")
        })?;
        Ok(())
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

fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        Error::new(
            ErrorCode::BadConfig,
            format!("{FILE_NAME}: {}", cause.message()),
            "fix the file",
        )
    })
}
