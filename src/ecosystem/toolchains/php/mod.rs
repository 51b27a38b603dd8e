//! PHP, with Composer and PHPUnit.

mod detect;

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Reader, runners};
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use crate::ecosystem::toolchain::{FilterOptions, Names, ReportHint, Toolchain};
use crate::ecosystem::topic::Topic;
use crate::model::receipt::Tests;
use std::path::Path;

pub struct Php;

impl Toolchain for Php {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        Vec::from_iter(detect::tests(project))
    }

    fn install_files(&self) -> Names {
        &["composer.json", "composer.lock"]
    }

    fn manifests(&self) -> Names {
        &[detect::MANIFEST]
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["phpunit"],
            Topic::Build | Topic::Lint | Topic::Types => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &["COMPOSER_HOME", "COMPOSER_CACHE_DIR", "COMPOSER_CAFILE"]
    }

    fn lock_files(&self) -> Names {
        &["composer.lock"]
    }

    fn test_files(&self) -> Names {
        &["*Test.php", "phpunit.xml*"]
    }

    fn source_extensions(&self) -> Names {
        &["php"]
    }

    fn test_patterns(&self) -> Names {
        &[r"public function test"]
    }

    fn skip_patterns(&self) -> Names {
        &[r"\bmarkTestSkipped\b"]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["phpunit.xml"],
            Topic::Build | Topic::Lint | Topic::Types => &[],
        }
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        const HINTS: &[ReportHint] = &[
            ReportHint::new("phpunit", "add `--log-junit \"$RECEIPT_JUNIT\"` to phpunit"),
            ReportHint::new("pest", "add `--log-junit \"$RECEIPT_JUNIT\"` to pest"),
        ];
        HINTS
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        &[FilterOptions {
            program: "pest",
            options: &["--dirty", "--retry"],
        }]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::PHPUNIT, runners::PEST]
    }

    /// People copy `phpunit.xml.dist` to an ignored file, which then takes its place.
    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        let folder = Path::new(&run.check.definition.directory);
        let own = folder.join("phpunit.xml");
        if !tests.has_runner(runners::PHPUNIT.runner) || run.check.files().contains(&own) {
            return Vec::new();
        }
        let choice = |path: &Path| Some(choice_of_tests(&run.check.read(path)?));
        match choice(&own).zip(choice(&folder.join("phpunit.xml.dist"))) {
            Some((own, shared)) if own != shared => vec!["an ignored phpunit.xml".to_owned()],
            _ => Vec::new(),
        }
    }
}

/// The parts of PHPUnit's settings that choose tests, without their white space.
fn choice_of_tests(settings: &str) -> String {
    let part = scripts::regex(r"(?s)<testsuite\b.*?</testsuite>|<groups>.*?</groups>");
    part.find_iter(settings)
        .flat_map(|it| it.as_str().split_whitespace())
        .collect()
}
