//! Writes down which filters a run had, and which of its files were still encrypted.

use super::cap_lists::names;
use crate::model::receipt::Receipt;
use crate::model::text;
use crate::worktree::FilteredFiles;

/// Call it once the receipt has its machine and its other absent files.
pub fn record_filters(receipt: &mut Receipt, files: &FilteredFiles) {
    receipt.environment.filters = &files.applied - &files.lacking;
    receipt.absent.extend(names(&files.locked));
    if !files.lacking.is_empty() {
        receipt.limitations.push(format!(
            "files were as git stores them, since {} lacks their filter or its key: {}",
            receipt.environment.host,
            text::list(&Vec::from_iter(&files.lacking))
        ));
    }
}
