//! A package whose build several checks may share.

use crate::model::receipt::Digest;

pub struct BuildUnit {
    pub name: String,
    /// Of the files that its build could read. A build with other files does not count.
    pub files_in_sight: Digest,
    /// The paths whose dates make the build tool build it again.
    pub sources: Vec<Vec<u8>>,
}
