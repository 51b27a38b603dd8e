//! Keeps what an agent said until its stop, for a client that reports the two apart.

use super::session::key_of;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{Actor, Digest};
use crate::model::text;
use crate::ops::record::Masker;
use crate::sys::files;
use crate::sys::git::Repo;
use std::path::PathBuf;

pub fn keep(repo: &Repo, actor: &Actor, message: &str) -> Result<()> {
    let masker = Masker::new(repo);
    let lines: Vec<String> = message.lines().map(|line| masker.sentence(line)).collect();
    files::replace(&path(repo, actor), lines.join("\n").as_bytes())
}

/// The message that was kept last. No later stop gets it again.
pub fn take(repo: &Repo, actor: &Actor) -> Option<String> {
    let path = path(repo, actor);
    let bytes = files::read(&path).or_log("read the agent's last message")??;
    files::remove_file(&path);
    Some(text::decode(&bytes).into_owned())
}

fn path(repo: &Repo, actor: &Actor) -> PathBuf {
    let name = Digest::of(key_of(actor).as_bytes()).hex();
    repo.state_dir().join("agents/messages").join(name)
}
