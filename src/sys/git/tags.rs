//! Tag objects.

use super::Repo;
use super::error::failed;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use gix::objs::{Kind, TagRefIter};

impl Repo {
    /// The commit that `id` is, or that it leads to through any number of tags. Nothing if it
    /// leads to a tree or a file. It also reads a push that the server has not accepted yet.
    pub fn tagged_commit(&self, mut id: ObjectId) -> Result<Option<ObjectId>> {
        loop {
            match self.find(id) {
                Some((Kind::Tag, bytes)) => {
                    let target = TagRefIter::from_bytes(&bytes, id.0.kind()).target_id();
                    id = ObjectId(target.map_err(failed("read a tag"))?);
                }
                Some((Kind::Tree | Kind::Blob, _)) => return Ok(None),
                // Whoever reads a missing commit reports it.
                Some((Kind::Commit, _)) | None => return Ok(Some(id)),
            }
        }
    }
}
