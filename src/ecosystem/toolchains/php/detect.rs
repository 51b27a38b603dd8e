//! Works out how a Composer project is tested.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest};
use serde_json::Value;

pub const MANIFEST: &str = "composer.json";
const SETTINGS: &[&str] = &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];

pub fn tests(project: &Project) -> Option<Detected> {
    let composer = project.parse(MANIFEST, manifest::json)?;
    let mut detected = script(project, &composer).or_else(|| runner(project, &composer))?;

    if composer["config"]["vendor-dir"].is_null() {
        detected.products.push("vendor/");
    }
    Some(Detected {
        kind: "Composer",
        setup: Some("composer install --no-interaction --no-progress".to_owned()),
        tools: vec!["php --version"],
        reports_tests: true,
        programs: vec!["php", "composer"],
        ..detected
    })
}

fn script(project: &Project, composer: &Value) -> Option<Detected> {
    let text = script_text(composer, "test", &mut Vec::new());
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    if !has_any(&["phpunit", "pest", "paratest", "artisan test"]) {
        return None;
    }
    let is_dry = has_any(&["--dry-run", "--test"]);
    if has_any(&["watch", "phpcbf"]) || (has_any(&["fixer fix", "pint", "rector"]) && !is_dry) {
        project.leave_out("`composer test`", "it rewrites files, or never ends");
        return None;
    }
    Some(Detected {
        run: "composer test".to_owned(),
        // Composer would end a script after five minutes.
        env: vec!["COMPOSER_PROCESS_TIMEOUT=0"],
        why: vec![format!(
            "{} has a `test` script",
            project.path_from_root(MANIFEST)
        )],
        ..Detected::default()
    })
}

/// With the scripts that it calls as `@name`.
fn script_text<'c>(composer: &'c Value, name: &'c str, seen: &mut Vec<&'c str>) -> String {
    seen.push(name);
    let mut text = String::new();
    for line in manifest::strings(&composer["scripts"][name]) {
        text += &format!("{line}\n");
        let called = line.strip_prefix('@').and_then(|it| it.split(' ').next());
        if let Some(called) = called.filter(|called| !seen.contains(called)) {
            text += &script_text(composer, called, seen);
        }
    }
    text
}

fn runner(project: &Project, composer: &Value) -> Option<Detected> {
    let requires = |package: &str| !composer["require-dev"][package].is_null();
    let (mut run, why) = match project.first_shipped(SETTINGS) {
        Some(settings) => (String::new(), format!("{settings} lists the tests")),
        None if requires("phpunit/phpunit") && project.ships("tests") => {
            (" tests".to_owned(), format!("{MANIFEST} requires PHPUnit"))
        }
        None => return None,
    };

    let mut program = "phpunit";
    if requires("pestphp/pest") {
        program = "pest";
    } else if requires("symfony/phpunit-bridge") && !requires("phpunit/phpunit") {
        program = "simple-phpunit";
    }
    let vendor = composer["config"]["vendor-dir"]
        .as_str()
        .unwrap_or("vendor");
    let default_folder = format!("{}/bin", folders::tidy(vendor));
    let folder = composer["config"]["bin-dir"]
        .as_str()
        .unwrap_or(&default_folder);
    let program = folders::join(folders::tidy(folder), program);

    // Its console output does not name the tests that pass.
    run = format!(
        "{} --log-junit \"$RECEIPT_JUNIT\"{run}",
        shell_words::quote(&program)
    );
    let has_cache_folder = SETTINGS
        .iter()
        .any(|it| project.mentions(it, "cacheDirectory"));
    let cache = if has_cache_folder {
        ".phpunit.cache/"
    } else {
        ".phpunit.result.cache"
    };
    if !project.is_ignored(cache) {
        run += " --do-not-cache-result";
    }
    Some(Detected {
        run,
        why: vec![why],
        ..Detected::default()
    })
}
