//! Naming a receipt by the first digits of its id.

use super::digest::{Digest, PREFIX};

/// The fewest digits by which a user can name a receipt.
const MIN_TYPED_DIGITS: usize = 4;

impl Digest {
    /// The hex digits of a name that a user typed, if it could be the start of a digest.
    pub fn typed_prefix(name: &str) -> Option<String> {
        let hex = name.strip_prefix(PREFIX).unwrap_or(name);
        let has_length = (MIN_TYPED_DIGITS..=Self::HEX_DIGITS).contains(&hex.len());
        if has_length && hex.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            Some(hex.to_ascii_lowercase())
        } else {
            None
        }
    }
}
