//! Keeps watch over files that a new ignore rule has taken out of the fingerprint.

use super::Exact;
use super::raw::{self, Keeper};
use crate::sys::git::BStr;

use crate::model::error::Result;
use crate::model::receipt::{Edit, FileState};
use crate::model::text::{path_bytes, path_name};
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::platform::OnDisk;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Each costs a `stat` at every look.
const MAX_FILES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct Hidden(BTreeMap<String, Watched>);

#[derive(Serialize, Deserialize)]
struct Watched {
    /// The look that lost sight of it.
    order: u64,
    state: Option<FileState>,
    stamp: Option<((u32, u32), u64)>,
}

fn stamp(repo: &Repo, path: &[u8]) -> Option<((u32, u32), u64)> {
    OnDisk::at(&repo.path_of(path.as_bstr()).ok()?)
        .ok()?
        .map(|file| (file.stat.changed, file.size))
}

impl Hidden {
    /// Adds its files' edits to those that look number `order` has found. Gives the bytes that it copied.
    /// Build products are not watched.
    pub fn follow(
        &mut self,
        repo: &Repo,
        [last, now]: [&Exact; 2],
        order: u64,
        edits: &mut Vec<Edit>,
        is_build_product: fn(&BStr) -> bool,
    ) -> Result<u64> {
        // Those that are back in sight.
        edits.retain_mut(|edit| {
            let Some(watched) = self.0.remove(&edit.path).filter(|_| edit.before.is_none()) else {
                return true;
            };
            (edit.before, edit.was_ignored) = (watched.state, false);
            !FileState::same_on_disk(edit.before.as_ref(), edit.after.as_ref())
        });
        let mut changed = Vec::new();
        for (name, watched) in &mut self.0 {
            let path = path_bytes(name);
            let stamp = stamp(repo, &path);
            if std::mem::replace(&mut watched.stamp, stamp) != stamp {
                let after = raw::state_on_disk(repo, path.as_bstr());
                let before = std::mem::replace(&mut watched.state, after.clone());
                if !FileState::same_on_disk(before.as_ref(), after.as_ref()) {
                    changed.push(name.clone());
                    edits.push(Edit {
                        path: name.clone(),
                        order,
                        before,
                        after,
                        was_ignored: false,
                    });
                }
            }
        }
        if !now.ignored.is_subset(&last.ignored) {
            let changes = repo.diff(last.tree, now.tree).unwrap_or_default();
            let gone = changes
                .into_iter()
                .filter(|change| change.after.is_none())
                .map(|change| change.path);
            let hidden = gone.filter(|path| now.ignores(path) && !is_build_product(path.as_ref()));
            for path in hidden.take(MAX_FILES.saturating_sub(self.0.len())) {
                let (stamp, state) = (stamp(repo, &path), raw::state_on_disk(repo, path.as_ref()));
                changed.push(path_name(&path));
                self.0.insert(
                    path_name(&path),
                    Watched {
                        order,
                        state,
                        stamp,
                    },
                );
            }
        }
        if changed.is_empty() {
            return Ok(0);
        }
        let mut keeper = Keeper::new(repo)?;
        for name in changed {
            if let Some(id) = self.0[&name]
                .state
                .as_ref()
                .and_then(|state| repo.format().parse(&state.id))
            {
                keeper.keep(&repo.path_of(path_bytes(&name).as_bstr())?, id);
            }
        }
        Ok(keeper.written)
    }

    /// Lets go of the files that were already out of sight at look number `order`.
    pub fn forget_until(&mut self, order: u64) {
        self.0.retain(|_, watched| watched.order > order);
    }
}
