//! Holds the `inputs` of checks against the working tree, for `init --per-package` and `doctor`.

use crate::ecosystem::Project;
use crate::ecosystem::packages::{Gap, TestedPackage};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::sys::git::Repo;
use crate::worktree::Fingerprint;

pub struct SelectedFiles<'r> {
    repo: &'r Repo,
    tree: ObjectId,
}

impl<'r> SelectedFiles<'r> {
    pub fn in_working_tree(repo: &'r Repo) -> Result<Self> {
        let tree = Fingerprint::take(repo)?.tree;
        Ok(Self { repo, tree })
    }

    /// What the packages that `check` tests need, and its inputs lack.
    pub fn gaps(
        &self,
        project: &Project,
        packages: &[TestedPackage],
        check: &Check,
    ) -> Result<Vec<Gap>> {
        let inputs = self.repo.select(self.tree, &check.definition.inputs)?;
        let files = self.repo.files(inputs)?;
        let selected = files.iter().map(|(path, _)| path.to_string()).collect();

        let mut gaps: Vec<Gap> = Vec::new();
        let tested = packages.iter().filter(|it| it.is_tested_by(check));
        for gap in tested.flat_map(|it| it.gaps(project, &selected)) {
            if gaps.iter().all(|known| known.pattern != gap.pattern) {
                gaps.push(gap);
            }
        }
        Ok(gaps)
    }

    pub fn unmatched(&self, check: &Check) -> Result<Vec<String>> {
        let unmatched = self.repo.unmatched(self.tree, &check.definition.inputs)?;
        Ok(unmatched.into_iter().cloned().collect())
    }
}
