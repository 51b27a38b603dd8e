//! Fetch and push, through the `git` program: it has the user's SSH set-up and credentials.

use super::Repo;
use super::command::Git;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::sys::platform;

const FETCH: &str = "-c fetch.pruneTags=false -c core.logAllRefUpdates=always \
    fetch --quiet --prune --no-tags --no-write-fetch-head --no-auto-gc --recurse-submodules=no --refmap=";

/// The name of a remote that exists for one push.
const STAND_IN: &str = "git-receipt-push";

impl Repo {
    fn network(&self, git: Git) -> Git {
        // Nobody is there to answer a prompt.
        if platform::attended() {
            git
        } else {
            git.env("GIT_TERMINAL_PROMPT", "0")
        }
    }

    /// Runs `git`, which talks to a remote, for no longer than the user allows.
    pub(super) fn ask_remote(&self, git: Git) -> Result<String> {
        let output = self.network(git).run_with_remote(self.network_timeout()?)?;
        Ok(text::decode_output(&output).into_owned())
    }

    /// Fetches exactly `refspecs`, and leaves `FETCH_HEAD`, tags and submodules alone.
    pub fn fetch(&self, remote: &str, refspecs: &[String]) -> Result<()> {
        self.ask_remote(self.git(FETCH).arg("--").arg(remote).args(refspecs))?;
        Ok(())
    }

    /// Pushes exactly `refspecs`, never by force. Safe to call from inside the pre-push hook.
    pub fn push(&self, remote: &str, refspecs: &[String]) -> Result<()> {
        let (remote, settings, variables) = self.stand_in_for(remote);
        let options = "--quiet --no-verify --no-follow-tags --no-signed --recurse-submodules=no";
        // The user's push options are meant for their code: one may open a merge request.
        let mut git = self.git_with_snapshots(&format!(
            "{settings}-c push.negotiate=false -c push.pushOption= push {options} --"
        ));
        for (variable, value) in variables {
            git = git.env(&variable, value);
        }
        self.ask_remote(git.arg(remote).args(refspecs))?;
        Ok(())
    }

    /// The name to push to, with the options and the variables that define it. Under the remote's own
    /// name, git would move the refs that a `git fetch` beside us writes.
    fn stand_in_for<'a>(&self, remote: &'a str) -> (&'a str, String, Vec<(String, String)>) {
        let values = |key: &str| self.settings(&format!("remote.{remote}.{key}"));
        if values("url").is_empty() {
            return (remote, String::new(), Vec::new());
        }
        // A remote helper finds its own settings by the name. A mirror takes no refspecs.
        let needs_helper = |url: &String| {
            let scheme = url.split_once("://").map(|(scheme, _)| scheme);
            url.contains("::")
                || scheme.is_some_and(|it| !["http", "https", "ssh", "git", "file"].contains(&it))
        };
        if !values("vcs").is_empty()
            || self
                .push_urls(remote)
                .unwrap_or_default()
                .iter()
                .any(needs_helper)
        {
            return (
                remote,
                format!("-c remote.{remote}.mirror=false "),
                Vec::new(),
            );
        }

        // The values may hold a password, so they stay off the command line.
        let (mut options, mut variables) = (String::new(), Vec::new());
        for key in ["url", "pushurl", "receivepack", "proxy", "proxyAuthMethod"] {
            for value in values(key) {
                let variable = format!("GIT_RECEIPT_REMOTE_{}", variables.len());
                options += &format!("--config-env=remote.{STAND_IN}.{key}={variable} ");
                variables.push((variable, value));
            }
        }
        (STAND_IN, options, variables)
    }

    /// The remote's refs that match `patterns`, asked now.
    pub fn remote_refs(&self, remote: &str, patterns: &[&str]) -> Result<Vec<(String, ObjectId)>> {
        let listing = self.ask_remote(self.git("ls-remote --").arg(remote).args(patterns))?;
        let entry = |line: &str| {
            let (id, name) = line.split_once('\t')?;
            Some((name.to_owned(), self.format().parse(id)?))
        };
        Ok(listing.lines().filter_map(entry).collect())
    }

    /// The branch that the remote's `HEAD` names, asked now.
    pub fn ask_default_branch(&self, remote: &str) -> Result<Option<String>> {
        let listing = self.ask_remote(self.git("ls-remote --symref --").args([remote, "HEAD"]))?;
        Ok(listing.lines().find_map(|line| {
            Some(
                line.strip_prefix("ref: refs/heads/")?
                    .strip_suffix("\tHEAD")?
                    .to_owned(),
            )
        }))
    }

    /// Where git fetches the configured `remote` from, after `insteadOf`.
    pub fn fetch_url(&self, remote: &str) -> Result<String> {
        self.git("remote get-url --").arg(remote).text()
    }

    /// Everywhere that git pushes the configured `remote` to, after `insteadOf` and
    /// `pushInsteadOf`.
    pub fn push_urls(&self, remote: &str) -> Result<Vec<String>> {
        let listing = self
            .git("remote get-url --push --all --")
            .arg(remote)
            .text()?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// The address that is configured for pushes to `remote`, as it is written.
    pub fn push_url(&self, remote: &str) -> String {
        let setting = |key: &str| self.setting(&format!("remote.{remote}.{key}"));
        setting("pushurl")
            .or_else(|| setting("url"))
            .unwrap_or_else(|| remote.to_owned())
    }
}
