//! Works out how a project is tested, from its manifests.

use std::fs;
use std::path::Path;

#[derive(Default)]
pub struct Detected {
    /// `Cargo`, `Python`, `npm` and so on.
    pub kind: &'static str,
    pub run: String,
    pub setup: Option<String>,
    pub env: Vec<&'static str>,
    pub tools: Vec<&'static str>,
    /// A Makefile's target may print no report.
    pub reports_tests: bool,
    /// Folders that its tools fill, which belong in `.gitignore`.
    pub products: Vec<&'static str>,
}

struct Project<'a> {
    root: &'a Path,
    is_ignored: &'a dyn Fn(&str) -> bool,
}

pub fn detect(root: &Path, is_ignored: &dyn Fn(&str) -> bool) -> Vec<Detected> {
    let project = Project { root, is_ignored };
    let mut found: Vec<Detected> = [
        project.cargo(),
        project.go(),
        project.python(),
        project.node(),
    ]
    .into_iter()
    .flatten()
    .collect();
    if found.is_empty() {
        found.extend(project.make());
    }
    found
}

fn with_tests(kind: &'static str, run: &str, setup: &str, tool: &'static str) -> Detected {
    let setup = Some(setup.to_owned()).filter(|setup| !setup.is_empty());
    Detected {
        kind,
        run: run.to_owned(),
        setup,
        tools: vec![tool],
        reports_tests: true,
        ..Detected::default()
    }
}

impl Project<'_> {
    fn read(&self, name: &str) -> Option<String> {
        let text = String::from_utf8_lossy(&fs::read(self.root.join(name)).ok()?).into_owned();
        Some(text.trim_start_matches('\u{feff}').to_owned())
    }

    /// Whether a fresh checkout would have this file.
    fn ships(&self, name: &str) -> bool {
        self.root.join(name).exists() && !(self.is_ignored)(name)
    }

    fn cargo(&self) -> Option<Detected> {
        let manifest: toml::Table = self.read("Cargo.toml")?.parse().unwrap_or_default();
        let has_members = manifest
            .get("workspace")
            .is_some_and(|workspace| workspace.get("members").is_some());
        let run = if has_members {
            "cargo test --workspace"
        } else {
            "cargo test"
        };
        Some(Detected {
            products: vec!["target/"],
            ..with_tests("Cargo", run, "cargo fetch", "rustc --version")
        })
    }

    fn go(&self) -> Option<Detected> {
        // Without -v no test is named or counted, and without -count=1 the results can be stale.
        self.ships("go.mod").then(|| {
            with_tests(
                "Go",
                "go test -v -count=1 ./...",
                "go mod download",
                "go version",
            )
        })
    }

    fn node(&self) -> Option<Detected> {
        let manifest: serde_json::Value = serde_json::from_str(&self.read("package.json")?).ok()?;
        manifest["scripts"]["test"]
            .as_str()
            .filter(|script| !script.contains("no test specified"))?;
        let manager = manifest["packageManager"].as_str().unwrap_or_default();
        let (kind, setup) = match () {
            () if self.ships("pnpm-lock.yaml") => ("pnpm", "pnpm install --frozen-lockfile"),
            () if manager.starts_with("pnpm") => ("pnpm", "pnpm install --no-lockfile"),
            () if self.ships(".yarnrc.yml") => ("yarn", "yarn install --immutable"),
            () if self.ships("yarn.lock") || manager.starts_with("yarn") => {
                ("yarn", "yarn install --frozen-lockfile")
            }
            () if self.ships("package-lock.json") || self.ships("npm-shrinkwrap.json") => {
                ("npm", "npm ci")
            }
            () => ("npm", "npm install --no-package-lock"),
        };
        Some(Detected {
            products: vec!["node_modules/"],
            ..with_tests(kind, &format!("{kind} test"), setup, "node --version")
        })
    }

    fn make(&self) -> Option<Detected> {
        let makefile = ["GNUmakefile", "Makefile", "makefile"]
            .iter()
            .find_map(|name| self.read(name))?;
        let defines = |target: &&str| {
            let mut rules = makefile
                .lines()
                .filter(|line| !line.starts_with(['\t', '#']))
                .filter_map(|line| line.split_once(':'));
            rules.any(|(targets, rest)| {
                !rest.starts_with('=')
                    && !targets.contains('=')
                    && targets.split_whitespace().any(|name| name == *target)
            })
        };
        Some(Detected {
            kind: "Make",
            run: format!("make {}", ["test", "check"].into_iter().find(defines)?),
            ..Detected::default()
        })
    }

    fn python(&self) -> Option<Detected> {
        let test_files = self.python_test_files();
        let (first, _) = test_files.first()?;
        let settings = [
            "pyproject.toml",
            "setup.cfg",
            "setup.py",
            "tox.ini",
            "requirements.txt",
            "requirements-dev.txt",
        ];
        let uses_pytest = ["pytest.ini", "conftest.py", "tests/conftest.py"]
            .iter()
            .any(|name| self.ships(name))
            || settings
                .iter()
                .filter_map(|name| self.read(name))
                .any(|text| text.contains("pytest"))
            || test_files.iter().any(|(_, text)| {
                text.contains("pytest")
                    || (text.contains("\ndef test") && !text.contains("unittest"))
                    || text.starts_with("def test")
            });
        // unittest would silently pass over a folder of tests that is not a package.
        let is_out_of_reach = |(path, _): &(String, String)| {
            path.matches('/').count() > 1
                && !self.root.join(path).with_file_name("__init__.py").exists()
        };
        let uses_pytest = uses_pytest || test_files.iter().any(is_out_of_reach);
        let folder = first
            .split_once('/')
            .map(|(folder, _)| folder)
            .filter(|folder| !self.ships(&format!("{folder}/__init__.py")));
        let runner = match folder {
            _ if uses_pytest => "python3 -m pytest".to_owned(),
            Some(folder) => format!("python3 -m unittest discover -v -s {folder}"),
            None => "python3 -m unittest discover -v".to_owned(),
        };
        // A fresh checkout has no such folder, and finds the virtualenv that is made for it instead.
        let virtualenv = [".venv", "venv"]
            .into_iter()
            .find(|folder| self.root.join(folder).join("pyvenv.cfg").exists());
        let run = virtualenv.map_or(runner.clone(), |folder| {
            format!("PATH=\"$PWD/{folder}/bin:$PATH\" {runner}")
        });
        let mut detected = with_tests(
            "Python",
            &run,
            &self.python_setup(uses_pytest),
            "python3 --version",
        );
        let in_src = fs::read_dir(self.root.join("src"))
            .into_iter()
            .flatten()
            .flatten()
            .any(|entry| entry.path().join("__init__.py").exists());
        // The tree's own code is what gets tested, whatever copy is installed.
        detected.env.extend(in_src.then_some("PYTHONPATH=src"));
        detected.env.extend(
            (!(self.is_ignored)("__pycache__/a.pyc")).then_some("PYTHONDONTWRITEBYTECODE=1"),
        );
        Some(detected)
    }

    /// The first few test files, as their paths and texts.
    fn python_test_files(&self) -> Vec<(String, String)> {
        let mut found = Vec::new();
        let patterns = [
            "tests/**/test*.py",
            "test/**/test*.py",
            "testing/**/test*.py",
            "test*.py",
            "*_test.py",
            "tests/**/*_test.py",
            "*/tests/test*.py",
            "src/*/tests/test*.py",
        ];
        for path in patterns
            .iter()
            .flat_map(|pattern| crate::ecosystem::reports::matching(self.root, pattern))
            .take(20)
        {
            let name = path
                .strip_prefix(self.root)
                .unwrap_or(&path)
                .to_string_lossy()
                .into_owned();
            found.extend(
                self.read(&name)
                    .filter(|_| self.ships(&name))
                    .map(|text| (name, text)),
            );
        }
        found
    }

    fn python_setup(&self, uses_pytest: bool) -> String {
        const NAMES: [&str; 4] = ["test", "tests", "testing", "dev"];
        let manifest = toml::Value::Table(
            self.read("pyproject.toml")
                .and_then(|text| text.parse().ok())
                .unwrap_or_default(),
        );
        let first_in = |table: Option<&toml::Value>| {
            NAMES
                .into_iter()
                .find(|name| table.is_some_and(|table| table.get(name).is_some()))
        };
        let extra = first_in(
            manifest
                .get("project")
                .and_then(|project| project.get("optional-dependencies")),
        );
        let group = first_in(manifest.get("dependency-groups"));
        let mut wanted = Vec::new();
        if self.ships("setup.py")
            || manifest.get("project").is_some()
            || manifest.get("build-system").is_some()
        {
            wanted.push(extra.map_or("-e .".to_owned(), |extra| format!("-e '.[{extra}]'")));
        }
        wanted.extend(group.map(|group| format!("--group {group}")));
        let for_tests = NAMES.iter().flat_map(|name| {
            [
                format!("requirements/{name}.txt"),
                format!("requirements-{name}.txt"),
                format!("{name}-requirements.txt"),
                format!("{name}/requirements.txt"),
            ]
        });
        let files = ["requirements.txt".to_owned()]
            .into_iter()
            .filter(|name| self.ships(name))
            .chain(for_tests.filter(|name| self.ships(name)).take(1));
        wanted.extend(files.map(|name| format!("-r {name}")));
        wanted.extend(uses_pytest.then(|| "pytest".to_owned()));
        let install = "python3 -m pip install -q";
        match group {
            _ if wanted.is_empty() => String::new(),
            // Dependency groups need pip 25.1.
            Some(_) => format!("{install} -U pip && {install} {}", wanted.join(" ")),
            None => format!("{install} {}", wanted.join(" ")),
        }
    }
}
