//! Fetches single objects from a remote into a repository of their own. A filtered fetch would make the
//! user's repository a partial clone for good.

use super::command::Git;
use super::pack::id_lines;
use super::{ByteSlice, Repo};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::platform;
use std::ffi::OsString;
use tempfile::TempDir;

const FETCH: &str = "-c fetch.negotiationAlgorithm=noop fetch --quiet --no-tags --no-write-fetch-head \
    --no-auto-gc --filter=tree:0";
const REMOTE: &str = "receipts";
/// How the settings start that say how to reach a remote.
const NETWORK_SETTINGS: [&str; 7] = [
    "http.",
    "credential.",
    "protocol.",
    "ssh.",
    "core.sshcommand",
    "core.askpass",
    "core.gitproxy",
];

pub struct SideClone {
    folder: TempDir,
    repo: Repo,
    settings: Vec<(OsString, OsString)>,
}

impl SideClone {
    /// `remote` is a name that `project` knows, or an address.
    pub fn new(project: &Repo, remote: &str) -> Result<Self> {
        let folder = tempfile::tempdir().during("make a scratch folder")?;
        let repo = Repo::init_bare(folder.path(), project.format())?;
        let mut url = project.git("ls-remote --get-url --").arg(remote).text()?;
        // A relative path starts from the project.
        if let Ok(path) = project
            .root()
            .unwrap_or(project.git_dir())
            .join(&url)
            .canonicalize()
        {
            url = path.display().to_string();
        }

        let mut settings = vec![(format!("remote.{REMOTE}.url").into(), url.into())];
        // What git reads there by itself must not come twice, since some settings add up.
        let (listing, read_there) = (
            project.git("config --list -z").run()?,
            repo.git("config --list -z").run()?,
        );
        let read_there: Vec<&[u8]> = read_there.split_str("\0").collect();
        for setting in listing
            .split_str("\0")
            .filter(|it| !read_there.contains(it))
        {
            let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b"true"));
            let key = key.to_str_lossy();
            let value = platform::path_from(value).into();
            if let Some(name @ ("uploadpack" | "proxy" | "proxyauthmethod")) =
                key.strip_prefix(&format!("remote.{remote}."))
            {
                settings.push((format!("remote.{REMOTE}.{name}").into(), value));
            } else if NETWORK_SETTINGS.iter().any(|start| key.starts_with(start)) {
                settings.push((key.as_ref().into(), value));
            }
        }
        Ok(Self {
            folder,
            repo,
            settings,
        })
    }

    /// The commits of these refs, without their trees or history. A server that has no filters sends the
    /// trees too.
    pub fn fetch_tips(&self, project: &Repo, refspecs: &[String]) -> Result<()> {
        project.ask_remote(self.git().args(["--depth=1", "--", REMOTE]).args(refspecs))?;
        Ok(())
    }

    /// Each tree comes without what it holds.
    pub fn fetch_objects(&self, project: &Repo, ids: &[ObjectId]) -> Result<()> {
        let missing: Vec<&ObjectId> = ids.iter().filter(|id| !self.repo.has(**id)).collect();
        if !missing.is_empty() {
            project.ask_remote(
                self.git()
                    .args(["--stdin", "--", REMOTE])
                    .input(id_lines("", missing)),
            )?;
        }
        Ok(())
    }

    /// What has been fetched so far.
    pub fn open(&self) -> Result<Repo> {
        Repo::open(self.folder.path())
    }

    /// The settings may hold a token, so they go into no file and no command line.
    fn git(&self) -> Git {
        let mut git = self
            .repo
            .git(FETCH)
            .env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (number, (key, value)) in self.settings.iter().enumerate() {
            git = git
                .env(&format!("GIT_CONFIG_KEY_{number}"), key)
                .env(&format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        git
    }
}
