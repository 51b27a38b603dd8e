//! The mode of an entry in a git tree.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
    Tree,
}

impl Mode {
    const ALL: [Self; 5] = [
        Self::File,
        Self::Executable,
        Self::Symlink,
        Self::Submodule,
        Self::Tree,
    ];

    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
            Self::Tree => "40000",
        }
    }

    pub fn from_octal(octal: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.octal() == octal)
    }
}

/// A mode as a record states it, in octal. As with a `StatedId`, a malformed one does not make the
/// rest of the record unreadable, and is written as the empty string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatedMode(Option<Mode>);

impl StatedMode {
    pub fn get(self) -> Option<Mode> {
        self.0
    }
}

impl From<Mode> for StatedMode {
    fn from(mode: Mode) -> Self {
        Self(Some(mode))
    }
}

impl Serialize for StatedMode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0.map_or("", Mode::octal))
    }
}

impl<'de> Deserialize<'de> for StatedMode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let octal = String::deserialize(deserializer)?;
        Ok(Self(Mode::from_octal(&octal)))
    }
}
