//! Runs the tests through Poetry.

use super::pyproject::{self, Pyproject};
use super::suite::{self, Suite};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use shell_words::quote;

pub const LOCK_FILE: &str = "poetry.lock";

/// Whether it has dependencies that pip would not find.
pub fn declares_dependencies(pyproject: &Pyproject) -> bool {
    let poetry = pyproject.tool("poetry");
    !poetry["group"].is_null() || !poetry["dev-dependencies"].is_null()
}

pub fn tests(project: &Project, pyproject: &Pyproject, suite: &Suite) -> Detected {
    let mut why = vec![if project.ships(LOCK_FILE) {
        format!("{LOCK_FILE} fixes the packages")
    } else {
        format!(
            "{} has groups that only Poetry installs",
            pyproject::FILE_NAME
        )
    }];

    let mut setup = "poetry install --no-interaction".to_owned();
    let poetry = pyproject.tool("poetry");
    if let Some(group) = pyproject::for_tests(&poetry["group"])
        && poetry["group"][group]["optional"] == true
    {
        setup += &format!(" --with {}", quote(group));
        why.push(format!("the tests need the optional group `{group}`"));
    }
    if pyproject.has_extras()
        && let Some(sign) = pyproject::wants_all_extras(project)
    {
        setup += " --all-extras";
        why.push(sign);
    } else if let Some(extra) = pyproject
        .test_extra()
        .or(pyproject::for_tests(&poetry["extras"]))
    {
        setup += &format!(" --extras {}", quote(extra));
        why.push(format!("the tests need the extra `{extra}`"));
    }
    // With no build system, it is an application that Poetry could not install.
    if poetry["package-mode"].is_null() && !pyproject.is_package() {
        setup += " --no-root";
    }
    why.push(suite.why.clone());

    Detected {
        kind: "Poetry",
        run: format!("poetry run python {}", suite.arguments),
        setup: Some(setup),
        env: suite::source_path(project),
        tools: vec!["poetry --version"],
        why,
        programs: vec!["poetry"],
        ..Detected::default()
    }
}
