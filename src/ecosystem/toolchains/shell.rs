//! Shell scripts, with Bats and ShellCheck.

use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct Shell;

impl Toolchain for Shell {
    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["shellcheck"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn source_extensions(&self) -> Names {
        &["sh", "bats"]
    }

    fn test_patterns(&self) -> Names {
        &[r"@test\b"]
    }
}
