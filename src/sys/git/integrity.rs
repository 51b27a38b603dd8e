//! Rechecks the objects that are kept beside the repository, where `git fsck` does not look.

use super::Repo;
use crate::model::ids::ObjectId;

impl Repo {
    pub fn snapshot_object_is_sound(&self, id: ObjectId) -> bool {
        let mut bytes = Vec::new();
        let found = self.snapshots.try_find(&id.0, &mut bytes).ok().flatten();
        found.is_some_and(|object| {
            self.hash(object.kind, object.data)
                .is_ok_and(|hashed| hashed == id)
        })
    }
}
