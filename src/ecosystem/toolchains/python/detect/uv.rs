//! Runs the tests through uv, in a project or in each member of a workspace.

use super::pyproject::{self, Pyproject};
use super::suite::Suite;
use crate::ecosystem::detected::Detected;
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest};
use shell_words::quote;

pub const LOCK_FILE: &str = "uv.lock";

/// uv always writes a lock file, so one must be there or be ignored.
pub fn manages(project: &Project, pyproject: &Pyproject) -> bool {
    let is_configured = !pyproject.tool("uv").is_null() && project.can_start("uv");
    project.has_file(LOCK_FILE) || (is_configured && project.is_ignored(LOCK_FILE))
}

pub fn tests(project: &Project, pyproject: &Pyproject) -> Vec<Detected> {
    let members = members(project, pyproject);
    let apart: Vec<&str> = members
        .iter()
        .copied()
        .filter(|member| !is_tested_from_root(pyproject, member))
        .collect();
    let mut suites = Vec::new();
    for member in &apart {
        if !folders::starts_with_samples(member) {
            suites.extend(Suite::find(&project.folder(member), &[]).map(|suite| (*member, suite)));
        }
    }

    if let Some(mut suite) = Suite::find(project, &apart) {
        if suite.needs_pytest {
            for (member, _) in &suites {
                suite.arguments += &format!(" --ignore={}", quote(member));
            }
        }
        suites.insert(0, ("", suite));
    }

    let environment = Environment::of(project, pyproject, &members);
    let mut found: Vec<Detected> = suites
        .iter()
        .map(|(directory, suite)| environment.running(project, directory, suite))
        .collect();
    if let Some(root) = found.iter_mut().find(|it| it.directory.is_empty()) {
        root.covers = members.iter().map(|it| (*it).to_owned()).collect();
    }
    found
}

pub fn members<'p>(project: &'p Project, pyproject: &Pyproject) -> Vec<&'p str> {
    let workspace = &pyproject.tool("uv")["workspace"];
    let included = manifest::strings(&workspace["members"]);
    let excluded = manifest::strings(&workspace["exclude"]);
    project
        .files()
        .filter(|path| folders::has_name(path, &[pyproject::FILE_NAME]))
        .map(folders::parent)
        .filter(|folder| !folder.is_empty() && folders::matches_any(&included, folder))
        .filter(|folder| !folders::matches_any(&excluded, folder))
        .collect()
}

/// Otherwise each member is tested in its own folder, since their `tests` packages would clash.
pub fn is_tested_from_root(pyproject: &Pyproject, member: &str) -> bool {
    let pytest = pyproject.tool("pytest");
    let mut paths = manifest::strings(&pytest["testpaths"]);
    paths.extend(manifest::strings(&pytest["ini_options"]["testpaths"]));
    if paths.is_empty() {
        return pytest.to_string().contains("importlib");
    }
    let depth = member.split('/').count();
    paths.iter().any(|path| {
        let start: Vec<&str> = folders::tidy(path).split('/').take(depth).collect();
        let start = start.join("/");
        folders::contains(&start, member) || folders::matches_any(&[&start], member)
    })
}

/// The options that `uv sync` and `uv run` share, and the reasons for them.
#[derive(Default)]
pub struct Environment {
    options: Vec<String>,
    why: Vec<String>,
}

impl Environment {
    fn locked(project: &Project) -> Self {
        let mut environment = Self::default();
        if project.ships(LOCK_FILE) {
            // `--locked` would refuse the file wherever a mirror stands in for its index.
            environment.add("--frozen", format!("{LOCK_FILE} fixes the packages"));
        } else {
            environment
                .why
                .push(format!("it uses uv, and ignores {LOCK_FILE}"));
        }
        environment
    }

    /// For one member alone.
    pub fn of_member(project: &Project, root: &Pyproject, name: &str, member: &Pyproject) -> Self {
        let mut environment = Self::locked(project);
        let option = format!("--package {}", quote(name));
        environment.add(&option, "it is a member of a uv workspace".to_owned());
        let can_have_all = member.has_extras() && root.tool("uv")["conflicts"].is_null();
        if can_have_all && let Some(sign) = pyproject::wants_all_extras(project) {
            environment.add("--all-extras", sign);
        }
        environment.add_needs_of(member);
        environment
    }

    pub fn of(project: &Project, root: &Pyproject, members: &[&str]) -> Self {
        let mut environment = Self::locked(project);
        if !members.is_empty() {
            environment.add("--all-packages", "it is a uv workspace".to_owned());
        }

        let members: Vec<Pyproject> = members
            .iter()
            .map(|it| Pyproject::of(&project.folder(it)))
            .collect();
        let all = || [root].into_iter().chain(&members);
        let can_have_all =
            all().any(Pyproject::has_extras) && root.tool("uv")["conflicts"].is_null();
        if can_have_all && let Some(sign) = pyproject::wants_all_extras(project) {
            environment.add("--all-extras", sign);
        }
        for pyproject in all() {
            environment.add_needs_of(pyproject);
        }
        environment
    }

    fn add_needs_of(&mut self, pyproject: &Pyproject) {
        if let Some(group) = pyproject.test_group() {
            let option = format!("--group {}", quote(group));
            self.add(&option, format!("the tests need the group `{group}`"));
        }
        let has_all_extras = self.options.iter().any(|it| it == "--all-extras");
        if !has_all_extras && let Some(extra) = pyproject.test_extra() {
            let option = format!("--extra {}", quote(extra));
            self.add(&option, format!("the tests need the extra `{extra}`"));
        }
        if pyproject.is_compiled()
            && let Some(name) = pyproject.name()
        {
            let option = format!("--reinstall-package {}", quote(name));
            self.add(
                &option,
                format!("{name} is compiled, so it is built each time"),
            );
        }
    }

    fn add(&mut self, option: &str, why: String) {
        if self.options.iter().all(|known| known != option) {
            self.options.push(option.to_owned());
            self.why.push(why);
        }
    }

    pub fn running(&self, project: &Project, directory: &str, suite: &Suite) -> Detected {
        let options: String = self.options.iter().map(|it| format!(" {it}")).collect();
        let has_pytest = project.mentions(LOCK_FILE, "name = \"pytest\"")
            || (!project.has_file(LOCK_FILE) && project.mentions(pyproject::FILE_NAME, "\"pytest"));
        let with = if suite.needs_pytest && !has_pytest {
            " --with pytest"
        } else {
            ""
        };
        Detected {
            kind: "uv",
            directory: directory.to_owned(),
            run: format!("uv run{options}{with} python {}", suite.arguments),
            setup: Some(format!("uv sync{options}")),
            tools: vec!["uv --version"],
            why: self.why.iter().chain([&suite.why]).cloned().collect(),
            programs: vec!["uv"],
            ..Detected::default()
        }
    }
}
