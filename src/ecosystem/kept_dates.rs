//! What a run remembers of the build products that `file_dates` has dated back.

use super::listing;
use crate::model::error::OrLog;
use crate::sys::platform::{self, FileTime};
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

/// What is known of the backdated files that were left as they are.
pub struct KeptDates {
    /// When the last of them was put in place. What was built later is sound.
    pub last_arrival: FileTime,
    /// Something was built from a file so old that no date is left before it.
    pub has_stale_product: bool,
    pub products: ProductSigns,
    /// The files that were dated back and may be the user's own, each with its true date and that one.
    pub borrowed: Vec<(PathBuf, Duration, Duration)>,
}

/// What the run has not built again gets its date back.
impl Drop for KeptDates {
    fn drop(&mut self) {
        for (path, true_date, given) in &self.borrowed {
            if listing::examine(path).is_some_and(|it| it.stat.modified.0 == given.as_secs() as u32)
            {
                platform::set_date(path, *true_date)
                    .or_log(format_args!("give {} its date back", path.display()));
            }
        }
    }
}

/// How to tell what may have been built.
pub struct ProductSigns {
    /// A folder with one of these in it is a build tool's.
    pub markers: Vec<&'static str>,
    /// The names of files in the rules and variables of build files.
    pub named_in_rules: HashSet<String>,
    pub backdated_stems: HashSet<String>,
    pub inputs: HashSet<PathBuf>,
}
