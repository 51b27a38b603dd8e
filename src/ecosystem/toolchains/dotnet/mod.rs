//! .NET, with xUnit.net and NUnit.

mod detect;

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};

pub struct Dotnet;

impl Toolchain for Dotnet {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn manifests(&self) -> Names {
        detect::SOLUTIONS
    }

    fn kept_variables(&self) -> Names {
        &[
            "DOTNET_ROOT",
            "DOTNET_CLI_HOME",
            "DOTNET_CLI_TELEMETRY_OPTOUT",
            "NUGET_PACKAGES",
        ]
    }

    fn source_extensions(&self) -> Names {
        &["cs"]
    }

    fn test_patterns(&self) -> Names {
        &[r"\[(?:Fact|Test)\]"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\[Ignore\b"]
    }
}
