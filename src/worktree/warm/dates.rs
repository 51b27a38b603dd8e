//! Gives a file its old date when it comes back unchanged. Cargo and Make go by dates, and would
//! otherwise rebuild a package each time that its check has its turn.
//!
//! Only a path's last content is remembered. So a file never gets a date from before a build that
//! saw other content there.

use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::files;
use crate::sys::git::{ByteSlice, Change, Item};
use crate::sys::platform::{self, path_from};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::SystemTime;

const FILE: &str = "dates.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Dates {
    away: BTreeMap<String, Away>,
}

#[derive(Serialize, Deserialize)]
struct Away {
    blob: ObjectId,
    size: u64,
    modified: SystemTime,
}

impl Dates {
    pub fn load(slot: &Path) -> Result<Self> {
        match files::read(&slot.join(FILE))? {
            Some(json) => serde_json::from_slice(&json)
                .map_err(io::Error::from)
                .during("read the dates of a warm checkout"),
            None => Ok(Self::default()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.away.is_empty()
    }

    pub fn save(&self, slot: &Path) -> Result<()> {
        let json = serde_json::to_vec(self)
            .map_err(io::Error::from)
            .during("write the dates of a warm checkout")?;
        files::replace(&slot.join(FILE), &json)
    }

    /// Call it while the files that `changes` replace are still in `root`.
    pub fn remember(&mut self, root: &Path, changes: &[Change]) -> Result<()> {
        for change in changes {
            if let Some((name, item)) = regular_file(change, change.before) {
                let found = root
                    .join(name)
                    .symlink_metadata()
                    .during("look at a file of a warm checkout")?;
                let modified = found.modified().during("read a file's date")?;
                self.away.insert(
                    name.to_owned(),
                    Away {
                        blob: item.id,
                        size: found.len(),
                        modified,
                    },
                );
            }
        }
        Ok(())
    }

    /// Call it once `changes` are made in `root`. Says whether any date was changed.
    pub fn restore(&mut self, root: &Path, changes: &[Change]) -> Result<bool> {
        let mut is_any_restored = false;
        for change in changes.iter().filter(|change| change.after.is_some()) {
            let away = self.away.remove(&*change.path.to_str_lossy());
            if let Some((away, (_, item))) = away.zip(regular_file(change, change.after))
                && away.blob == item.id
            {
                let file = platform::open_regular(&root.join(path_from(&change.path)))
                    .during("open a file of a warm checkout")?;
                // The same blob is written otherwise once `.gitattributes` has changed.
                if file.metadata().is_ok_and(|found| found.len() == away.size) {
                    file.set_modified(away.modified).during("date a file")?;
                    is_any_restored = true;
                }
            }
        }
        Ok(is_any_restored)
    }
}

fn regular_file(change: &Change, item: Option<Item>) -> Option<(&str, Item)> {
    Some((
        change.path.to_str().ok()?,
        item.filter(|item| item.is_regular_file())?,
    ))
}
