//! Works out how a Maven or Gradle build is tested.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::Names;
use crate::ecosystem::{folders, manifest, scripts};

pub const MANIFESTS: Names = &[
    "pom.xml",
    "settings.gradle.kts",
    "settings.gradle",
    "build.gradle.kts",
    "build.gradle",
];
const POM: &str = MANIFESTS[0];
const MAVEN_EXTENSIONS: &str = ".mvn/extensions.xml";

pub fn tests(project: &Project) -> Option<Detected> {
    let manifest = project.first_shipped(MANIFESTS)?;
    if !project.own_files().any(is_test_source) {
        project.leave_out(manifest, "no test was found");
        return None;
    }

    let gradle_file = project.first_shipped(&MANIFESTS[1..]);
    let prefers_gradle = manifest != POM || (project.ships("gradlew") && !project.ships("mvnw"));
    let (detected, other) = match gradle_file {
        Some(file) if prefers_gradle => (gradle(project, file), project.first_shipped(&[POM])),
        _ => (maven(project), gradle_file),
    };
    if let Some(other) = other {
        project.leave_out(other, format!("{} builds the same code", detected.kind));
    }
    Some(Detected {
        tools: vec!["java --version"],
        reports_tests: true,
        covers: vec![String::new()],
        ..detected
    })
}

fn is_test_source(path: &str) -> bool {
    folders::has_name(path, &["*.java", "*.kt", "*.groovy", "*.scala"])
        && path.to_lowercase().contains("test")
}

fn maven(project: &Project) -> Detected {
    project.parse(POM, manifest::xml);
    let mut detected = started_by(project, "mvnw", "mvn", POM);
    let poms = || {
        project
            .own_files()
            .filter(|it| folders::has_name(it, &[POM]))
    };

    // The compiler plugin trusts file dates, hence `clean`.
    detected.run += " --batch-mode --fail-at-end clean";
    match project.find_mention(poms(), &scripts::regex("maven-failsafe-plugin")) {
        Some(sign) => {
            detected.run += " verify";
            detected
                .why
                .push(format!("{sign}, whose tests `verify` runs"));
        }
        None => detected.run += " test",
    }
    for (extension, option) in [
        ("maven-build-cache", "maven.build.cache.enabled"),
        ("develocity", "develocity.cache.local.enabled"),
        ("develocity", "develocity.cache.remote.enabled"),
    ] {
        if project.mentions(MAVEN_EXTENSIONS, extension) {
            detected.run += &format!(" -D{option}=false");
        }
    }

    let from_tags = scripts::regex(r"jgitver|git-versioning|git-commit-id|nisse|gitver-maven");
    Detected {
        kind: "Maven",
        junit: Some("**/target/*-reports/TEST-*.xml"),
        history: project.find_mention(poms().chain([MAVEN_EXTENSIONS]), &from_tags),
        products: vec!["target/"],
        ..detected
    }
}

fn gradle(project: &Project, manifest: &str) -> Detected {
    let mut detected = started_by(project, "gradlew", "gradle", manifest);
    let names = ["*.gradle", "*.gradle.kts", "*.versions.toml"];
    let files = || {
        project
            .own_files()
            .filter(|it| folders::has_name(it, &names))
    };

    let multiplatform = scripts::regex(r#"kotlin\("multiplatform"\)|kotlin\.multiplatform"#);
    let build_files = files().filter(|path| !path.ends_with(".toml"));
    match project.find_mention(build_files, &multiplatform) {
        Some(sign) => {
            detected.run += " check";
            detected
                .why
                .push(format!("{sign}, which has no `test` task"));
        }
        None => detected.run += " test",
    }
    detected.run += " --rerun-tasks --no-build-cache --continue --no-daemon --console=plain";
    detected
        .why
        .push("no task is taken as up to date, or from a cache".to_owned());

    let from_tags = scripts::regex(concat!(
        r"axion-release|nebula[.-]release|jgitver|git-version\w*|gitSemVer|git-semver|reckon",
        r#"|git describe|["']describe["']"#
    ));
    Detected {
        kind: "Gradle",
        junit: Some("**/build/test-results/**/TEST-*.xml"),
        history: project.find_mention(files(), &from_tags),
        products: vec![".gradle/", "build/"],
        ..detected
    }
}

/// A command that so far only starts the tool, through the project's wrapper if it has one.
fn started_by(project: &Project, wrapper: &str, tool: &'static str, manifest: &str) -> Detected {
    let mut detected = Detected {
        why: vec![format!(
            "{} describes the build",
            project.path_from_root(manifest)
        )],
        programs: vec!["java"],
        ..Detected::default()
    };
    if !project.ships(wrapper) {
        detected.run = tool.to_owned();
        detected.programs.push(tool);
        return detected;
    }
    detected
        .why
        .push(format!("{wrapper} gets the version that it wants"));
    detected.run = format!("./{wrapper}");
    // One that was committed on Windows often lacks the executable bit.
    if !project.can_start(&detected.run) {
        detected.run = format!("sh {wrapper}");
    }
    detected
}
