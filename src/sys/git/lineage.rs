//! Where a commit stands in the history, and what its message says.

use super::Repo;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;

impl Repo {
    /// Nothing if the two share no history here.
    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
        if one == other {
            return Some(one);
        }
        let git = self
            .git("merge-base")
            .args([one.to_string(), other.to_string()]);
        self.format()
            .parse(&git.text().or_log("find a merge base")?)
    }

    /// The remote-tracking branches that hold `commit`, as `origin/main`.
    pub fn remote_branches_with(&self, commit: ObjectId) -> Result<Vec<String>> {
        let git = self.git("for-each-ref --format=%(refname:lstrip=2) --contains");
        let listing = git.args([&commit.to_string(), "refs/remotes/"]).text()?;
        Ok(listing
            .lines()
            .filter(|name| !name.ends_with("/HEAD"))
            .map(str::to_owned)
            .collect())
    }

    /// The values of the trailers with these keys in `base..tip`, newest first, each with its
    /// commit.
    pub fn trailers(
        &self,
        base: Option<ObjectId>,
        tip: ObjectId,
        keys: &[&str],
    ) -> Result<Vec<(ObjectId, String)>> {
        let keys: String = keys.iter().map(|key| format!("key={key},")).collect();
        let git = self.git("rev-list").arg(format!(
            "--format=%H%x1f%(trailers:{keys}valueonly,unfold,separator=%x1f)"
        ));
        let listing = git
            .arg(tip.to_string())
            .args(base.map(|base| format!("^{base}")))
            .arg("--")
            .text()?;

        let mut trailers = Vec::new();
        for (commit, values) in listing.lines().filter_map(|line| line.split_once('\x1f')) {
            let Some(commit) = self.format().parse(commit) else {
                continue;
            };
            for value in values.split('\x1f').map(str::trim) {
                if !value.is_empty() {
                    trailers.push((commit, value.to_owned()));
                }
            }
        }
        Ok(trailers)
    }
}
