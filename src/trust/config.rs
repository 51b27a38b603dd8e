//! Where settings come from. Files define checks and signers; only git config chooses hosts, keys
//! and remotes.

use super::signing::KeyFile;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{self, FILE_NAME, Parsed, Policy};
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::{Repo, SettingType, global_setting};

/// No real policy comes near this; a blob from a remote might.
const MAX_POLICY_BYTES: u64 = 4 << 20;

/// The remotes that receipts go to.
pub fn receipt_remotes(repo: &Repo) -> Vec<String> {
    let existing = repo.remotes();
    let mut remotes = Vec::new();
    for name in repo.settings("receipt.remote") {
        let is_address = name.contains([':', '/']);
        if is_address || existing.contains(&name) {
            remotes.push(name);
        } else if let Some(renamed) = existing
            .iter()
            .find(|remote| was_called(repo, remote, &name))
        {
            remotes.push(renamed.clone());
        }
    }
    remotes
}

/// `git remote rename` leaves our refspec as it was, which tells what the remote used to be called.
fn was_called(repo: &Repo, remote: &str, name: &str) -> bool {
    let destination = format!("receipts-remote/{name}/*");
    let refspecs = repo.settings(&format!("remote.{remote}.fetch"));
    refspecs
        .iter()
        .any(|refspec| refspec.ends_with(&destination))
}

/// The same, or the default remote if none is configured.
pub fn sharing_remotes(repo: &Repo) -> Vec<String> {
    let configured = receipt_remotes(repo);
    if configured.is_empty() {
        Vec::from_iter(default_remote(repo))
    } else {
        configured
    }
}

/// A repository that holds the receipts in place of the default remote.
pub struct ReceiptRepository {
    /// A remote's name, or an address.
    pub address: String,
    /// Its name under `refs/receipts-remote/`.
    pub tracking: String,
}

/// The name under `refs/receipts-remote/` of an address that is no configured remote.
pub fn tracking_name_of(address: &str) -> String {
    format!("url-{}", Digest::of(address).short())
}

/// The one that git config `receipt.repository` names, if `remote` is the default remote.
pub fn repository_instead_of(repo: &Repo, remote: &str) -> Option<ReceiptRepository> {
    let address = repo
        .setting("receipt.repository")
        .filter(|it| !it.is_empty())?;
    let tracking = if repo.remotes().contains(&address) {
        address.clone()
    } else {
        tracking_name_of(&address)
    };
    (default_remote(repo)? == remote).then_some(ReceiptRepository { address, tracking })
}

/// The remote whose default branch holds the policy.
pub fn default_remote(repo: &Repo) -> Option<String> {
    let existing = repo.remotes();
    let preferred = receipt_remotes(repo)
        .into_iter()
        .chain(repo.setting("clone.defaultRemoteName"))
        .chain(["origin".to_owned()]);
    preferred
        .into_iter()
        .find(|remote| existing.contains(remote))
        .or(existing.into_iter().next())
}

pub const USUAL_DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

/// A remote's default branch and its tip, as last fetched.
pub fn default_branch(repo: &Repo, remote: &str) -> Option<(String, ObjectId)> {
    let prefix = format!("refs/remotes/{remote}/");
    let named = repo
        .symbolic_target(&format!("{prefix}HEAD"))
        .and_then(|target| Some(target.strip_prefix(&prefix)?.to_owned()));
    let mut candidates = named
        .into_iter()
        .chain(USUAL_DEFAULT_BRANCHES.map(str::to_owned));
    candidates.find_map(|branch| {
        repo.tip(&format!("{prefix}{branch}"))
            .map(|tip| (branch, tip))
    })
}

/// The branch that work is merged into, and its tip: the default remote's default branch, or else
/// the local `main` or `master`.
pub fn base_branch(repo: &Repo) -> Option<(String, ObjectId)> {
    if let Some(remote) = default_remote(repo)
        && let Some(branch) = default_branch(repo, &remote)
    {
        return Some(branch);
    }
    USUAL_DEFAULT_BRANCHES.into_iter().find_map(|name| {
        let tip = repo.tip(&format!("refs/heads/{name}"))?;
        Some((name.to_owned(), tip))
    })
}

pub fn key_file(repo: Option<&Repo>) -> Result<KeyFile> {
    KeyFile::locate(match repo {
        Some(repo) => repo.path_setting("receipt.key"),
        None => global_setting("receipt.key", SettingType::Path)?.map(Into::into),
    })
}

/// What every command in a fresh checkout is run under: a sandbox, a container or another user.
pub fn wrapper(repo: Option<&Repo>) -> Result<Vec<String>> {
    let line = match repo {
        Some(repo) => repo.setting("receipt.wrapper"),
        None => global_setting("receipt.wrapper", SettingType::Text)?,
    };
    shell_words::split(&line.unwrap_or_default()).map_err(|cause| {
        Error::new(
            ErrorCode::BadConfig,
            format!("git config receipt.wrapper: {cause}"),
            "close its quotes",
        )
    })
}

/// The file in the working tree, if there is one.
pub fn read_working(repo: &Repo) -> Result<Option<Parsed>> {
    match files::read(&repo.root()?.join(FILE_NAME))? {
        Some(bytes) => policy::parse(&bytes, FILE_NAME).map(Some),
        None => Ok(None),
    }
}

/// The file in `tree`, if there is one. `name` says where that tree is from.
pub fn read_committed(repo: &Repo, tree: ObjectId, name: &str) -> Result<Option<Parsed>> {
    let origin = format!("{name}:{FILE_NAME}");
    let Some(blob) = repo
        .item_at(tree, FILE_NAME)?
        .and_then(|item| item.as_blob())
    else {
        return Ok(None);
    };
    if repo.size_of(blob) > Some(MAX_POLICY_BYTES) {
        return Err(Error::new(
            ErrorCode::BadConfig,
            format!("{origin} is over {} MiB", MAX_POLICY_BYTES >> 20),
            "make it smaller",
        ));
    }
    policy::parse(&repo.blob(blob)?, &origin).map(Some)
}

/// The definitions that `run` uses: those of `revision`, or of the working tree.
pub fn definitions(repo: &Repo, revision: Option<&str>) -> Result<Option<Policy>> {
    let parsed = match revision {
        Some(revision) => {
            let commit = repo.resolve_branch_first(revision)?;
            read_committed(repo, repo.commit(commit)?.tree, revision)?
        }
        None => read_working(repo)?,
    };
    let Some(parsed) = parsed else {
        return Ok(None);
    };

    match parsed.understood() {
        Ok(policy) => Ok(Some(policy)),
        Err(reason) => Err(Error::new(
            ErrorCode::BadConfig,
            reason.detail,
            "upgrade git-receipt",
        )),
    }
}
