//! The groups and extras of a `pyproject.toml`, and which of them the tests need.

use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest, scripts};
use serde_json::Value;

pub const FILE_NAME: &str = "pyproject.toml";
/// The usual names of the dependencies for tests, the likeliest first.
pub const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// Empty if the file is absent or malformed.
pub struct Pyproject(Value);

impl Pyproject {
    pub fn of(project: &Project) -> Self {
        Self(project.parse(FILE_NAME, manifest::toml).unwrap_or_default())
    }

    pub fn tool(&self, name: &str) -> &Value {
        &self.0["tool"][name]
    }

    pub fn name(&self) -> Option<&str> {
        self.0["project"]["name"].as_str()
    }

    pub fn is_package(&self) -> bool {
        !self.0["project"].is_null() || !self.0["build-system"].is_null()
    }

    /// Whether its build compiles code, which an editable install does not keep up to date.
    pub fn is_compiled(&self) -> bool {
        let requirements = self.0["build-system"]["requires"]
            .to_string()
            .to_lowercase();
        [
            "maturin",
            "scikit-build",
            "cython",
            "setuptools-rust",
            "pybind11",
        ]
        .iter()
        .any(|tool| requirements.contains(tool))
    }

    /// Whether uv installs the project itself, and not only what it depends on.
    pub fn is_built(&self) -> bool {
        let by_default = !self.0["build-system"].is_null();
        self.tool("uv")["package"].as_bool().unwrap_or(by_default)
    }

    /// What its users may need: to build it, to run it, and for any extra.
    pub fn requirements(&self) -> Vec<&str> {
        let project = &self.0["project"];
        let extras = &project["optional-dependencies"];
        let lists = manifest::keys(extras).map(|name| &extras[name]);
        let lists = lists.chain([
            &project["dependencies"],
            &self.0["build-system"]["requires"],
        ]);
        lists.flat_map(manifest::strings).collect()
    }

    pub fn dev_requirements(&self) -> Vec<&str> {
        let groups = manifest::keys(&self.0["dependency-groups"]).flat_map(|it| self.group(it));
        groups
            .chain(manifest::strings(&self.tool("uv")["dev-dependencies"]))
            .collect()
    }

    /// With the groups that it includes.
    pub fn group(&self, name: &str) -> Vec<&str> {
        let groups = &self.0["dependency-groups"];
        let mut names = vec![name];
        let mut requirements = Vec::new();
        let mut next = 0;
        while let Some(&name) = names.get(next) {
            for entry in groups[name].as_array().into_iter().flatten() {
                requirements.extend(entry.as_str());
                let included = entry["include-group"].as_str();
                names.extend(included.filter(|it| !names.contains(it)));
            }
            next += 1;
        }
        requirements
    }

    /// The readme and the licence, which a build reads.
    pub fn described_by(&self) -> Vec<&str> {
        let project = &self.0["project"];
        let files = [
            &project["readme"],
            &project["readme"]["file"],
            &project["license"]["file"],
        ];
        files.into_iter().filter_map(Value::as_str).collect()
    }

    pub fn test_group(&self) -> Option<&str> {
        for_tests(&self.0["dependency-groups"])
    }

    pub fn test_extra(&self) -> Option<&str> {
        for_tests(&self.0["project"]["optional-dependencies"])
    }

    /// What Hatch, PDM or uv would install for the tests, from tables that pip does not read.
    pub fn test_packages_of_tools(&self) -> Vec<&str> {
        let environments = &self.tool("hatch")["envs"];
        let mut names = ["hatch-test", "test", "tests", "default"].into_iter();
        let hatch = names
            .find_map(|name| environments.get(name))
            .unwrap_or(&Value::Null);
        let pdm = &self.tool("pdm")["dev-dependencies"];
        let lists = [
            &hatch["dependencies"],
            &hatch["extra-dependencies"],
            &pdm[for_tests(pdm).unwrap_or_default()],
            &self.tool("uv")["dev-dependencies"],
        ];
        // Only the tool could fill in a placeholder.
        let is_plain = |package: &&str| !package.contains('{') && !package.starts_with('-');
        lists
            .into_iter()
            .flat_map(manifest::strings)
            .filter(is_plain)
            .collect()
    }

    pub fn has_extras(&self) -> bool {
        !self.0["project"]["optional-dependencies"].is_null()
            || !self.tool("poetry")["extras"].is_null()
    }
}

/// The key of `table` that has a usual name, or else the one that lists pytest.
pub fn for_tests(table: &Value) -> Option<&str> {
    let lists_pytest = |name: &&str| table[*name].to_string().contains("\"pytest");
    let usual = || {
        TEST_GROUPS
            .into_iter()
            .filter(|name| !table[*name].is_null())
    };
    usual()
        .find(|name| *name != "dev" || lists_pytest(name))
        .or_else(|| manifest::keys(table).find(lists_pytest))
        .or_else(|| usual().next())
}

/// Says where the project itself installs all of its extras, if it does.
pub fn wants_all_extras(project: &Project) -> Option<String> {
    let names = [
        "Makefile",
        "justfile",
        "Justfile",
        "CONTRIBUTING.md",
        "AGENTS.md",
    ];
    let instructions = project
        .files()
        .filter(|path| names.contains(path) || folders::parent(path) == ".github/workflows");
    project.find_mention(instructions, &scripts::regex("--all-extras"))
}
