//! Works out how a Ruby project is tested: with RSpec, with Minitest, or with both.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, scripts};

pub const MANIFEST: &str = "Gemfile";
const LOCK_FILE: &str = "Gemfile.lock";

pub fn tests(project: &Project) -> Vec<Detected> {
    let suites = [rspec(project), minitest(project)].into_iter().flatten();
    suites.map(|suite| under_bundler(project, suite)).collect()
}

fn rspec(project: &Project) -> Option<Detected> {
    let mut files = project.files();
    files.find(|path| path.starts_with("spec/") && path.ends_with("_spec.rb"))?;
    // Minitest has a style that looks the same.
    if project.mentions("spec/spec_helper.rb", "minitest/") && !project.ships(".rspec") {
        return Some(through_ruby("spec"));
    }
    Some(suite("RSpec", "rspec", "spec/ holds specs"))
}

fn minitest(project: &Project) -> Option<Detected> {
    let is_test = scripts::regex(r"^test/(?:.*/)?(?:(?:test|spec|tc)_[^/]*|[^/]*_test)\.rb$");
    let mut files = project.files().filter(|it| !it.ends_with("_helper.rb"));
    files.find(|path| is_test.is_match(path))?;

    if project.ships("bin/rails") && project.ships("config/application.rb") {
        return Some(suite("Rails", "rails test", "it is a Rails application"));
    }
    let task = scripts::regex(r#"TestTask|Hoe\.spec|task[ (]+(?::test\b|test:|["']test["'])"#);
    match project.find_mention(["Rakefile"], &task) {
        Some(_) => Some(suite("Rake", "rake test", "the Rakefile has a `test` task")),
        None => Some(through_ruby("test")),
    }
}

fn through_ruby(folder: &str) -> Detected {
    let files = format!("./{folder}/**/{{test_*,spec_*,tc_*,*_test,*_spec}}.rb");
    Detected {
        run: format!(
            r#"ruby -Ilib -I{folder} -e 'Dir["{files}"].sort.each {{ |file| require file }}'"#
        ),
        ..suite("Minitest", "ruby", &format!("{folder}/ holds tests"))
    }
}

fn suite(kind: &'static str, command: &'static str, why: &str) -> Detected {
    Detected {
        kind,
        run: command.to_owned(),
        tools: vec!["ruby --version"],
        reports_tests: true,
        why: vec![why.to_owned()],
        programs: command.split(' ').take(1).collect(),
        ..Detected::default()
    }
}

fn under_bundler(project: &Project, mut suite: Detected) -> Detected {
    if !project.ships(MANIFEST) {
        return suite;
    }
    if project.ships(LOCK_FILE) {
        suite.env.push("BUNDLE_FROZEN=true");
        suite.why.push(format!("{LOCK_FILE} fixes the gems"));
    } else {
        suite.products.push(LOCK_FILE);
        suite.why.push(format!("the {MANIFEST} lists the gems"));
    }
    let gemspecs = project
        .own_files()
        .filter(|it| folders::has_name(it, &["*.gemspec"]));
    Detected {
        run: format!("bundle exec {}", suite.run),
        setup: Some("bundle install".to_owned()),
        history: project.find_mention(gemspecs, &scripts::READS_HISTORY),
        programs: vec!["bundle"],
        ..suite
    }
}
