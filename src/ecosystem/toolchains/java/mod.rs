//! Java and Kotlin, with Maven, Gradle and JUnit.

mod detect;
mod restored_reports;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Cache, Meaning, Reader, Sign, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{
    ChosenTests, FilterOptions, FilterVariable, Names, ReportHint, StopRule, Toolchain,
};
use crate::sys::process::Launch;
use std::path::Path;

const GRADLE_PROGRAMS: Names = &["gradle", "gradlew"];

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

    fn test_files(&self) -> Names {
        &[
            "**/src/it/",
            "**/src/testFixtures/",
            "**/src/*Test/",
            "*Test.java",
            "*Tests.java",
            "*Test.kt",
        ]
    }

    fn source_extensions(&self) -> Names {
        &["java", "kt"]
    }

    fn test_patterns(&self) -> Names {
        &[r"@(?:Parameterized|Repeated)?Test\b"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"@(?:Disabled|Ignore)\b"]
    }

    fn signs(&self) -> &'static [Sign] {
        const SIGNS: &[Sign] = &[
            Sign::new(
                "(cached) PASSED",
                r"//\S+ +\(cached\) PASSED",
                Meaning::Cached(Cache {
                    tool: "bazel",
                    cure: "give bazel --nocache_test_results",
                }),
            ),
            Sign::new(
                "Skipping plugin execution",
                r"Skipping plugin execution \(cached\): (?:surefire|failsafe)",
                Meaning::Cached(Cache {
                    tool: "Maven",
                    cure: "give mvn -Dmaven.build.cache.enabled=false",
                }),
            )
            .printed_by("maven"),
        ];
        SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const GRADLE: &str = "add `junit = \"**/build/test-results/**/*.xml\"` to the check, and `cleanTest --no-build-cache` to Gradle";
        const MAVEN: &str = "take `-q` off Maven, or add `junit = \"**/target/surefire-reports/*.xml\"` to the check";
        const HINTS: &[ReportHint] = &[
            ReportHint::new("gradle", GRADLE),
            ReportHint::new("gradlew", GRADLE),
            ReportHint::new("mvn", MAVEN),
            ReportHint::new("mvnw", MAVEN),
            ReportHint::new(
                "sbt",
                "add `junit = \"**/target/test-reports/*.xml\"` to the check",
            ),
            ReportHint::new(
                "bazel test",
                "add `junit = \"bazel-testlogs/**/test.xml\"` to the check, and `--nocache_test_results` to bazel",
            ),
        ];
        HINTS
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        const MAVEN: Names = &["mvn", "mvnw"];
        const OPTIONS: Names = &[
            "-Dtest=",
            "-Dit.test=",
            "-Dgroups=",
            "-DexcludedGroups=",
            "-Dskip",
            "-Dmaven.test.skip",
            "-Dsurefire.includes",
            "-Dsurefire.excludes",
            "-pl",
            "--projects",
            "-rf",
            "--resume",
        ];
        &[
            FilterVariable {
                read_by: MAVEN,
                name: "MAVEN_ARGS",
                options: OPTIONS,
            },
            FilterVariable {
                read_by: MAVEN,
                name: "MAVEN_OPTS",
                options: OPTIONS,
            },
            FilterVariable {
                read_by: MAVEN,
                name: "JAVA_TOOL_OPTIONS",
                options: OPTIONS,
            },
        ]
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[
            FilterOptions {
                program: "mvn",
                options: &["-r", "--resume"],
            },
            FilterOptions {
                program: "mvnw",
                options: &["-r", "--resume"],
            },
        ]
    }

    fn build_folder_markers(&self) -> Names {
        &["maven-status"]
    }

    fn trusts_file_dates(&self, run: &CheckRun) -> bool {
        run.may_start_any(&["mvn", "mvnw", "ant"])
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[
            StopRule::CommandWithout {
                words: &["mvn"],
                option: "-Dmaven.test.failure.ignore",
                why: "Maven stops at tests that fail; add -Dmaven.test.failure.ignore",
            },
            StopRule::CommandWithout {
                words: &["mvnw"],
                option: "-Dmaven.test.failure.ignore",
                why: "Maven stops at tests that fail; add -Dmaven.test.failure.ignore",
            },
            StopRule::CommandWithout {
                words: &["gradle"],
                option: "--continue",
                why: "Gradle stops at a task that fails; add --continue",
            },
            StopRule::CommandWithout {
                words: &["gradlew"],
                option: "--continue",
                why: "Gradle stops at a task that fails; add --continue",
            },
            StopRule::Line {
                pattern: r"Build completed with \d+ failures",
                why: "several tasks of Gradle failed",
            },
            StopRule::Line {
                pattern: r"Execution failed for task '(?:\S*:)?(?:[^'tT]|[tT][^'e])*'",
                why: "a task of Gradle failed that runs no tests",
            },
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::MAVEN, runners::GRADLE]
    }

    fn used_cache(&self, run: &FinishedRun) -> Option<Cache> {
        let is_gradle = run.check.may_start_any(GRADLE_PROGRAMS);
        (is_gradle && restored_reports::has_any(run)).then_some(Cache {
            tool: "gradle",
            cure: "give gradle --rerun-tasks --no-build-cache",
        })
    }

    fn request_reports(&self, run: &CheckRun, launch: &mut Launch, _folder: &Path) {
        // On a terminal, Gradle does not say which of its tasks were up to date.
        if run.may_start_any(GRADLE_PROGRAMS) {
            launch.withhold_terminal();
        }
        // Nor does it if it is quiet, and its build cache then restores the reports.
        let is_unseen = |program: &&str| {
            run.hides_output_of(program) || run.option_of(program, &["-q", "--quiet"]).is_some()
        };
        if GRADLE_PROGRAMS.iter().any(is_unseen) {
            let options = format!(
                "{} -Dorg.gradle.caching=false",
                launch.variable("GRADLE_OPTS")
            );
            launch
                .variables
                .insert("GRADLE_OPTS".into(), options.into());
        }
    }

    fn run_only(&self, chosen: &ChosenTests, _launch: &mut Launch) -> Option<Vec<String>> {
        let run = chosen.run;
        let mut words = run.plain_call_of("mvn").or(run.plain_call_of("mvnw"))?;
        if chosen.has_option(&["-Dtest"]) {
            return None;
        }
        // A name is like `com.example.CartTest::total` or `CartTest.total`.
        let classes = chosen.parts(|name| {
            let mut parts = name.split(['.', ':', '$']);
            parts
                .find(|part| part.starts_with(char::is_uppercase))
                .unwrap_or(name)
        });
        words.push(format!("-Dtest={}", classes.join(",")));
        words.push("-Dsurefire.failIfNoSpecifiedTests=false".to_owned());
        Some(words)
    }
}
