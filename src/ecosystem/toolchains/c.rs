//! C and C++, with ctest and GoogleTest.

use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct C;

impl Toolchain for C {
    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["ctest"],
            Topic::Build | Topic::Lint | Topic::Types => &[],
        }
    }

    fn source_extensions(&self) -> Names {
        &["c", "cc", "cpp"]
    }

    fn test_patterns(&self) -> Names {
        &[r"TEST(?:_F)?\("]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\bDISABLED_"]
    }
}
