//! .NET, with xUnit.net and NUnit.

mod detect;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Cache, Reader, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{FilterVariable, Names, ReportHint, Toolchain};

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

    fn test_files(&self) -> Names {
        &["*.Tests/", "*Tests.cs"]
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

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[ReportHint::new(
            "dotnet test",
            "add `--logger trx` to dotnet test, and `junit = \"**/TestResults/*.trx\"` to the check",
        )];
        HINTS
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[FilterVariable {
            read_by: &["dotnet"],
            name: "VSTestTestCaseFilter",
            options: &[],
        }]
    }

    fn build_folder_markers(&self) -> Names {
        &["project.assets.json"]
    }

    fn trusts_file_dates(&self, run: &CheckRun) -> bool {
        run.may_start("dotnet")
    }

    fn used_cache(&self, run: &FinishedRun) -> Option<Cache> {
        let has_built = run
            .check
            .invocations
            .iter()
            .any(|it| it.option_of("dotnet", &["build"]).is_some());
        if has_built || run.check.option_of("dotnet", &["--no-build"]).is_none() {
            return None;
        }
        Some(Cache {
            tool: "dotnet",
            cure: "run it without --no-build",
        })
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::DOTNET]
    }
}
