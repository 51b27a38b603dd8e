//! .NET, with xUnit.net and NUnit.

use crate::ecosystem::toolchain::{Names, Toolchain};

pub struct Dotnet;

impl Toolchain for Dotnet {
    fn kept_variables(&self) -> Names {
        &["DOTNET_ROOT"]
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
