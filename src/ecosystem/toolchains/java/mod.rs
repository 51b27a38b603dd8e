//! Java and Kotlin, with Maven, Gradle and JUnit.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};

pub struct Java;

impl Toolchain for Java {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn manifests(&self) -> Names {
        detect::MANIFESTS
    }

    fn kept_variables(&self) -> Names {
        &[
            "JAVA_HOME",
            "MAVEN_HOME",
            "M2_HOME",
            "GRADLE_USER_HOME",
            "MAVEN_USER_HOME",
            "MVNW_REPOURL",
        ]
    }

    fn products(&self) -> Names {
        &[".gradle/"]
    }

    fn source_extensions(&self) -> Names {
        &["java", "kt"]
    }

    fn test_patterns(&self) -> Names {
        &[r"@Test\b"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"@(?:Disabled|Ignore)\b"]
    }
}
