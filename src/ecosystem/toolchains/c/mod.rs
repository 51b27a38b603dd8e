//! C and C++, with CMake, ctest and GoogleTest.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

pub struct C;

impl Toolchain for C {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn manifests(&self) -> Names {
        &[detect::MANIFEST]
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["ctest"],
            Topic::Build | Topic::Lint | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "CMAKE_PREFIX_PATH",
            "CMAKE_TOOLCHAIN_FILE",
            "PKG_CONFIG_PATH",
            "VCPKG_ROOT",
        ]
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
