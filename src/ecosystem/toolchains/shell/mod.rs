//! Shell scripts, with Bats, prove and ShellCheck.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct Shell;

impl Toolchain for Shell {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["shellcheck"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &["BATS_LIB_PATH"]
    }

    fn source_extensions(&self) -> Names {
        &["sh", "bats"]
    }

    fn test_patterns(&self) -> Names {
        &[r"@test\b"]
    }
}
