//! Works out how a Python project is tested. A lock file decides first, then tox or nox, then pip.

mod nox;
mod pip;
mod poetry;
mod pyproject;
mod suite;
mod tox;
mod uv;
pub mod uv_packages;

use super::virtualenv::{MANIFESTS, is_virtualenv};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::scripts;
use pyproject::Pyproject;
use suite::Suite;

const VIRTUALENVS: [&str; 2] = [".venv", "venv"];

pub fn tests(project: &Project) -> Vec<Detected> {
    let pyproject = Pyproject::of(project);
    let found = if uv::manages(project, &pyproject) {
        uv::tests(project, &pyproject)
    } else {
        Vec::from_iter(without_uv(project, &pyproject))
    };
    if found.is_empty() {
        return found;
    }

    note_unused_tools(project, found[0].kind);
    found.into_iter().map(|it| complete(project, it)).collect()
}

fn complete(project: &Project, mut detected: Detected) -> Detected {
    detected.reports_tests = true;
    if let [tool @ ("uv" | "poetry")] = detected.programs[..]
        && is_in_a_virtualenv(project, tool)
    {
        detected.setup = detected.setup.map(|setup| after_installing(tool, &setup));
    }
    // A requirements file there does not make a project of them.
    detected
        .covers
        .extend(["test", "tests", "testing"].map(str::to_owned));
    detected.history = version_from_tags(project)
        .or_else(|| version_from_tags(&project.folder(&detected.directory)))
        .or(detected.history);
    if !project.is_ignored("__pycache__/a.pyc") {
        detected.env.push("PYTHONDONTWRITEBYTECODE=1");
    }
    detected
}

fn without_uv(project: &Project, pyproject: &Pyproject) -> Option<Detected> {
    let suite = Suite::find(project, &[])?;
    if project.ships(poetry::LOCK_FILE) {
        return Some(poetry::tests(project, pyproject, &suite));
    }
    if let Some(detected) = through_task_runner(project, pyproject, &suite) {
        return Some(detected);
    }
    if poetry::declares_dependencies(pyproject) {
        return Some(poetry::tests(project, pyproject, &suite));
    }
    Some(Detected {
        kind: "Python",
        run: in_virtualenv(project, &format!("python3 {}", suite.arguments)),
        setup: pip::install_command(project, pyproject, suite.packages()),
        env: suite::source_path(project),
        tools: vec!["python3 --version"],
        why: vec![suite.why],
        programs: vec!["python3"],
        ..Detected::default()
    })
}

/// Many people leave tox or nox to CI, and have only pytest.
fn through_task_runner(
    project: &Project,
    pyproject: &Pyproject,
    suite: &Suite,
) -> Option<Detected> {
    let mut detected = tox::tests(project, pyproject).or_else(|| nox::tests(project))?;
    let tool = detected.kind;
    if !is_installed(project, tool) {
        if !suite.needs_pytest || is_installed(project, "pytest") {
            project.leave_out(tool, "it is not installed, and the tests run without it");
            return None;
        }
        detected.programs.push(tool);
    }

    Some(Detected {
        run: in_virtualenv(project, &detected.run),
        setup: detected.setup.map(|setup| after_installing(tool, &setup)),
        tools: vec!["python3 --version"],
        ..detected
    })
}

/// A fresh checkout loses the virtualenv that a tool is in, and then installs it in its own.
fn after_installing(tool: &str, setup: &str) -> String {
    format!(
        "command -v {tool} >/dev/null || {} {tool}; {setup}",
        pip::INSTALL
    )
}

fn is_in_a_virtualenv(project: &Project, program: &str) -> bool {
    let path = project.locate(program);
    path.is_some_and(|path| path.ancestors().any(is_virtualenv))
}

fn note_unused_tools(project: &Project, chosen: &str) {
    let others = [
        ("tox", tox::settings_file(project)),
        ("nox", project.first_shipped(&[nox::NOXFILE])),
    ];
    for (tool, file) in others {
        if tool == chosen || file.is_none() {
            continue;
        }
        if chosen == "Python" {
            project.leave_out(tool, "nothing that it defines is known to run the tests");
        } else {
            project.leave_out(tool, format!("{chosen} runs the tests"));
        }
    }
    if let Some(lock_file) = project.first_shipped(&["pdm.lock", "Pipfile.lock", "pixi.lock"]) {
        project.leave_out(lock_file, "`setup` does not follow it");
    }
}

fn is_installed(project: &Project, program: &str) -> bool {
    let in_virtualenv = |folder: &&str| project.can_start(&format!("{folder}/bin/{program}"));
    project.can_start(program) || VIRTUALENVS.iter().any(in_virtualenv)
}

/// A fresh checkout has no such folder, and finds the virtualenv that is made for it instead.
fn in_virtualenv(project: &Project, command: &str) -> String {
    let mut folders = VIRTUALENVS.into_iter();
    match folders.find(|folder| is_virtualenv(&project.on_disk(folder))) {
        Some(folder) => format!("PATH=\"$PWD/{folder}/bin:$PATH\" {command}"),
        None => command.to_owned(),
    }
}

fn version_from_tags(project: &Project) -> Option<String> {
    let signs = scripts::regex(concat!(
        r"setuptools[-_]scm|use_scm_version|hatch[-_]vcs|versioneer|versioningit|dunamai|flit[-_]scm",
        r"|(?:poetry|uv)[-_]dynamic[-_]versioning|setuptools[-_]git[-_]versioning|vcs[-_]versioning",
        r#"|\bpbr\b|source *= *["'](?:scm|vcs)["']|git describe"#
    ));
    let manifests = MANIFESTS.iter().copied();
    project.find_mention(manifests.filter(|it| !it.ends_with(".txt")), &signs)
}
