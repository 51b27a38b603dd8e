//! A path from the root of the repository.

use super::text::path_name;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// A path is bytes, and records hold its name, as `text::path_name` writes it.
///
/// Paths are compared and sorted by name. Any string is read as a path and written back unchanged,
/// since a record may come from anyone and may have a secret masked in it. So ask `is_plain` before
/// using a recorded path on disk.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath {
    name: String,
    /// Only for a name in quotes. Any other name is its own bytes.
    unquoted: Option<Box<[u8]>>,
}

impl RepoPath {
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self::from_name(path_name(bytes.as_ref()))
    }

    pub fn from_name(name: String) -> Self {
        let quoted = name.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let unquoted = quoted.map(unquote);
        Self { name, unquoted }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.unquoted.as_deref().unwrap_or(self.name.as_bytes())
    }

    /// The folders that it is in, outermost first.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = Self> {
        let bytes = self.as_bytes();
        memchr::memchr_iter(b'/', bytes).map(|end| Self::new(&bytes[..end]))
    }

    /// Whether this is `other`, or lies in it.
    pub fn is_under(&self, other: &Self) -> bool {
        self.as_bytes()
            .strip_prefix(other.as_bytes())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
    }

    /// Whether it names a place in the working tree as it stands: no `..`, and nothing in `.git`.
    pub fn is_plain(&self) -> bool {
        let is_ordinary = |part: &[u8]| {
            !matches!(part, b"" | b"." | b"..") && !part.eq_ignore_ascii_case(b".git")
        };
        let bytes = self.as_bytes();
        !bytes.contains(&0) && bytes.split(|byte| *byte == b'/').all(is_ordinary)
    }

    /// The path with `mask` applied to its name.
    pub fn masked(&self, mask: impl FnOnce(&str) -> String) -> Self {
        Self::from_name(mask(&self.name))
    }
}

/// Reads what stands between the quotes of a name.
fn unquote(quoted: &str) -> Box<[u8]> {
    let mut rest = quoted.bytes();
    std::iter::from_fn(|| next_unquoted(&mut rest)).collect()
}

fn next_unquoted(rest: &mut impl Iterator<Item = u8>) -> Option<u8> {
    let first = rest.next()?;
    if first != b'\\' {
        return Some(first);
    }

    match rest.next()? {
        b't' => Some(b'\t'),
        b'n' => Some(b'\n'),
        high @ b'0'..=b'3' => {
            let octal_digits = [high, rest.next()?, rest.next()?];
            Some(
                octal_digits
                    .iter()
                    .fold(0, |value, digit| value * 8 + (digit & 7)),
            )
        }
        other => Some(other),
    }
}

impl AsRef<str> for RepoPath {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.name, f)
    }
}

impl fmt::Debug for RepoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.name, f)
    }
}

impl Serialize for RepoPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.name)
    }
}

impl<'de> Deserialize<'de> for RepoPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from_name)
    }
}

#[cfg(test)]
mod tests {
    use super::RepoPath;
    use serde_json::json;

    #[test]
    fn a_recorded_path_cannot_leave_the_working_tree() {
        for path in [
            "",
            "/etc/x",
            "../x",
            "a/../../x",
            "a//b",
            "./a",
            ".git/config",
            "a/.GIT/hooks/x",
            "a\0b",
        ] {
            assert!(!RepoPath::new(path).is_plain(), "{path}");
        }
        for path in ["a", "a/b c", "..a/b..", ".gitignore", ".github/x"] {
            assert!(RepoPath::new(path).is_plain(), "{path}");
        }
        assert!(!RepoPath::from_name(r#""\056\056/x""#.to_owned()).is_plain());
    }

    #[test]
    fn any_bytes_survive_a_record() {
        let every_byte = Vec::from_iter(0..=u8::MAX);
        for bytes in [b"a/b".as_slice(), b"\"a\"", b"a\\n\xff", &every_byte] {
            let read: RepoPath = serde_json::from_value(json!(RepoPath::new(bytes))).unwrap();
            assert_eq!(read.as_bytes(), bytes);
        }
    }

    #[test]
    fn any_string_is_written_back_as_it_was_read() {
        for name in [
            "",
            "\"",
            "\"a",
            "\"a\"",
            "\"\\3\"",
            "\"\\q\"",
            "/a/../[masked]",
        ] {
            let read: RepoPath = serde_json::from_value(json!(name)).unwrap();
            assert_eq!(json!(read), name);
        }
    }

    #[test]
    fn paths_sort_by_name_and_nest_by_bytes() {
        let folder = RepoPath::new("a");
        let quoted = RepoPath::new(b"a/\xff");
        assert!(quoted < folder);
        assert!(quoted.is_under(&folder));
        assert!(!RepoPath::new("ab").is_under(&folder));
        assert_eq!(Vec::from_iter(quoted.folders()), [folder]);
    }
}
