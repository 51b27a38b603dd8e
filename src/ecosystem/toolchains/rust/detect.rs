//! Works out how a Cargo package or workspace is tested.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest, scripts};

pub const MANIFEST: &str = "Cargo.toml";

pub fn tests(project: &Project) -> Option<Detected> {
    if !project.has_file(MANIFEST) {
        return None;
    }
    if !project.is_root() && !has_tests(project) {
        project.leave_out(MANIFEST, "no test was found");
        return None;
    }

    let manifest = project.parse(MANIFEST, manifest::toml).unwrap_or_default();
    let members = &manifest["workspace"]["members"];
    // With no list of members, the path dependencies are the members.
    let has_implicit_members = !manifest["workspace"].is_null()
        && ["dependencies", "dev-dependencies"]
            .iter()
            .any(|table| manifest[table].to_string().contains("\"path\":"));
    let (run, what) = if members.is_null() && !has_implicit_members {
        ("cargo test", "package")
    } else {
        ("cargo test --workspace", "workspace")
    };
    let globs = manifest::strings(members);
    let manifests = project
        .files()
        .filter(|it| folders::has_name(it, &[MANIFEST]));
    let members = manifests
        .map(folders::parent)
        .filter(|folder| !folder.is_empty() && folders::matches_any(&globs, folder));

    let mut products = vec!["target/"];
    if !project.has_file("Cargo.lock") {
        products.push("Cargo.lock");
    }
    Some(Detected {
        kind: "Cargo",
        run: run.to_owned(),
        setup: Some("cargo fetch".to_owned()),
        tools: vec!["rustc --version"],
        reports_tests: true,
        history: history_in(project, &Vec::from_iter(project.own_files())),
        why: vec![format!(
            "{} is a Cargo {what}",
            project.path_from_root(MANIFEST)
        )],
        programs: vec!["cargo"],
        products,
        covers: members.map(str::to_owned).collect(),
        ..Detected::default()
    })
}

fn has_tests(project: &Project) -> bool {
    let mut sources = project.own_files().filter(|path| path.ends_with(".rs"));
    sources.any(|path| project.read(path).is_some_and(|text| defines_test(&text)))
}

/// By an attribute such as `#[test]` or `#[tokio::test(…)]`.
pub fn defines_test(source: &str) -> bool {
    source.contains("test]") || source.contains("test(")
}

/// What shows, in one of `files`, that a build reads tags.
pub fn history_in(project: &Project, files: &[&str]) -> Option<String> {
    let named = |name: &'static str| {
        let files = files.iter().copied();
        files.filter(move |path| folders::has_name(path, &[name]))
    };
    let in_script = scripts::regex(r#""describe"|git describe|"rev-list""#);
    let in_manifest = scripts::regex(r"\b(?:vergen|git-version|git-testament|shadow-rs)\b");
    project
        .find_mention(named("build.rs"), &in_script)
        .or_else(|| project.find_mention(named(MANIFEST), &in_manifest))
}
