//! Java and Kotlin, with Maven, Gradle and JUnit.

use crate::ecosystem::toolchain::{Names, Toolchain};

pub struct Java;

impl Toolchain for Java {
    fn kept_variables(&self) -> Names {
        &["JAVA_HOME", "MAVEN_HOME", "M2_HOME", "GRADLE_USER_HOME"]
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
