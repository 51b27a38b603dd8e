//! Signs that a pass came from weakening the tests or the check. They are gaps in the evidence, and
//! never accusations.

mod changed_file;
mod check_files;
mod policy;
mod test_sources;

use super::work::Work;
use crate::ecosystem::Topic;
use crate::model::error::Result;
use crate::model::policy::{Check, FILE_NAME, Policy};
use crate::model::text;
use crate::model::verdict::{Code, Reason};

pub fn gaps(work: &Work, policy: &Policy, checks: &[Check], topic: Topic) -> Result<Vec<Reason>> {
    let Some(base) = work.base()? else {
        return Ok(Vec::new());
    };
    let repo = work.repo;
    let base_tree = repo.tree_of(Some(base))?;
    let changes = repo.diff(base_tree, work.target.tree)?;

    let since_base = |signs: &[String]| format!("since {}: {}", base.short(), text::list(signs));
    let mut gaps = Vec::new();

    if topic == Topic::Tests {
        let weakened = test_sources::weakened(repo, &changes);
        if !weakened.is_empty() {
            gaps.push(Code::TestsWeakened.because(since_base(&weakened)));
        }
    }

    let mut edited = check_files::edits(work, base_tree, &changes, checks, topic);
    if changes.iter().any(|change| change.path == FILE_NAME) {
        edited.extend(policy::edits(repo, base_tree, policy, checks));
    }
    if !edited.is_empty() {
        gaps.push(Code::CheckChanged.because(since_base(&edited)));
    }
    Ok(gaps)
}
