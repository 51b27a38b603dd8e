//! C and C++, with CMake, ctest and GoogleTest.

mod ctest;
mod detect;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Cache, Meaning, Reader, Sign, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{FilterOptions, FilterVariable, Names, ReportHint, Toolchain};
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

    fn test_files(&self) -> Names {
        &[
            "test_*.c",
            "test_*.cpp",
            "*_test.c",
            "*_test.cc",
            "*_test.cpp",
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

    fn signs(&self) -> &'static [Sign] {
        const SIGNS: &[Sign] = &[
            Sign::new(
                "ninja: build stopped",
                "ninja: build stopped: ",
                Meaning::GaveUp(&["ninja", "cmake", "meson"]),
            ),
            Sign::new(
                "Configuring incomplete",
                "Configuring incomplete, errors occurred",
                Meaning::GaveUp(&["cmake"]),
            ),
            Sign::new(
                "[==========] ",
                r"\[=+\] Running \d+ tests? from",
                Meaning::NeedsReport(
                    "add `--gtest_output=xml:\"$RECEIPT_JUNIT\"` to the GoogleTest program",
                ),
            ),
            Sign::new(
                "All tests passed (",
                r"All tests passed \(\d+ assertion",
                Meaning::NeedsReport(
                    "add `--reporter junit --out \"$RECEIPT_JUNIT\"` to the Catch2 program",
                ),
            ),
            Sign::new(
                "[doctest] ",
                r"\[doctest\] test cases:",
                Meaning::NeedsReport(
                    "add `--reporters=junit --out=\"$RECEIPT_JUNIT\"` to the doctest program",
                ),
            ),
        ];
        SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[
            ReportHint::new("ctest", "add `--output-junit \"$RECEIPT_JUNIT\"` to ctest"),
            ReportHint::new(
                "meson test",
                "add `junit = \"*/meson-logs/testlog.junit.xml\"` to the check",
            ),
        ];
        HINTS
    }

    fn shared_report_formats(&self) -> Names {
        &["junit"]
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        &[
            FilterVariable {
                read_by: &["ctest", "junit"],
                name: "GTEST_FILTER",
                options: &[],
            },
            FilterVariable {
                read_by: &["ctest", "junit"],
                name: "GTEST_SHARD_INDEX",
                options: &[],
            },
        ]
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[FilterOptions {
            program: "ctest",
            options: &["--rerun-failed", "-F"],
        }]
    }

    fn build_folder_markers(&self) -> Names {
        &["CMakeCache.txt", "build.ninja"]
    }

    fn trusts_file_dates(&self, run: &CheckRun) -> bool {
        run.may_start_any(&["cmake", "ninja", "meson"])
    }

    fn used_cache(&self, run: &FinishedRun) -> Option<Cache> {
        ctest::old_build(run)
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        ctest::foreign_builds(run)
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::CTEST]
    }
}
