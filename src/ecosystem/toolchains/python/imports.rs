//! Asks Python where it imports the tree's packages from, to notice an installed copy or the
//! original workspace standing in for them.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::{listing, manifest};
use crate::sys::files;
use crate::sys::process::Launch;
use std::path::{Path, PathBuf};

/// Prints the import path, and where each name would be imported from, without importing it.
const LOCATE: &str = "import importlib.util as u, sys
sys.path[:] = [p for p in sys.path if p]
for p in sys.path: print('path', p, sep='\\t')
for name in sys.argv[1:]:
    try: print(name, u.find_spec(name).origin, sep='\\t')
    except Exception: pass";

/// These bring an environment of their own, which the interpreter on PATH says nothing about.
const ENVIRONMENT_MANAGERS: &[&str] = &["uv", "tox", "nox", "poetry", "hatch", "pdm", "pipenv"];

/// Of those, the ones that install nothing before a run, and that use whichever environment is
/// active. It may be another checkout's.
const PASSIVE_MANAGERS: &[&str] = &["poetry", "pdm", "pipenv"];
/// The files in which a project can change the import path of its tests.
const PATH_SETTINGS: &[&str] = &[
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
    "conftest.py",
    "tests/conftest.py",
];
/// Names that are not taken for packages. `LOCATE` uses `path` to mark the import path.
const NOT_PACKAGES: &[&str] = &[
    "test", "tests", "docs", "examples", "scripts", "path", "__init__",
];

/// A package or a module of the tree.
struct Package {
    name: String,
    path: PathBuf,
    in_src: bool,
}

struct Interpreter {
    argv: Vec<String>,
    /// The command runs it by name, which puts the current directory first on the import path.
    is_named: bool,
}

/// What `LOCATE` printed, with symlinks resolved.
#[derive(Default)]
struct Locations {
    import_path: Vec<PathBuf>,
    /// Each package's name and the file that it is loaded from.
    origins: Vec<(String, PathBuf)>,
}

pub fn foreign(run: &FinishedRun) -> Vec<String> {
    let Some(python) = interpreter(run) else {
        return Vec::new();
    };
    let packages = packages(&run.launch.directory);
    let locations = locate(run.launch, &python, &packages);
    let exposed: Vec<&Package> = packages
        .iter()
        .filter(|package| !comes_from_tree_first(run, &python, package))
        .collect();

    let mut found = Vec::new();
    for package in &exposed {
        let origin = locations
            .origins
            .iter()
            .find(|(name, _)| *name == package.name);
        if let Some((_, origin)) = origin {
            found.extend(foreign_origin(run, package, origin));
        }
    }

    let leads_to_original = locations
        .import_path
        .iter()
        .any(|path| is_in_original(run, path));
    if found.is_empty() && leads_to_original && (packages.is_empty() || !exposed.is_empty()) {
        found.push("Python's import path leads into the original".to_owned());
    }
    found
}

/// The interpreter that the command used, if that can be told.
fn interpreter(run: &FinishedRun) -> Option<Interpreter> {
    let words = shell_words::split(&run.check.definition.command_line()).unwrap_or_default();
    let is_named = word_for(&words, "python").is_some();
    let through = |words: &[&str]| {
        let argv = words.iter().map(|word| (*word).to_owned()).collect();
        Some(Interpreter { argv, is_named })
    };

    if let Some(manager) = PASSIVE_MANAGERS
        .iter()
        .find(|it| run.check.option_of(it, &["run"]).is_some())
    {
        return through(&[manager, "run", "python"]);
    }
    // With these, uv leaves in place a copy of the package that it installed earlier.
    let is_set = |name: &&str| !run.launch.variable(name).is_empty();
    let may_be_old = run
        .check
        .option_of("uv", &["--no-sync", "--no-editable"])
        .is_some()
        || (run.check.may_start("uv") && ["UV_NO_SYNC", "UV_NO_EDITABLE"].iter().any(is_set));
    if may_be_old {
        return through(&["uv", "run", "--no-sync", "python"]);
    }
    if ENVIRONMENT_MANAGERS
        .iter()
        .any(|name| run.check.may_start(name))
    {
        return None;
    }

    let program = |name: &str| run.launch.locate(word_for(&words, name)?);
    let beside_pytest = program("pytest").map(|script| script.with_file_name("python3"));
    let path = program("python")
        .or(beside_pytest.filter(|path| path.exists()))
        .or_else(|| run.launch.locate("python3"))?;
    through(&[&path.to_string_lossy()])
}

/// The first word whose last part starts with `program`.
fn word_for<'w>(words: &'w [String], program: &str) -> Option<&'w str> {
    let runs_it = |word: &&str| {
        word.rsplit('/')
            .next()
            .is_some_and(|name| name.starts_with(program))
    };
    words.iter().map(String::as_str).find(runs_it)
}

fn packages(directory: &Path) -> Vec<Package> {
    let mut packages = Vec::new();
    for folder in [&directory.join("src"), directory] {
        let in_src = folder != directory;
        for path in listing::entries(folder) {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let is_code = path.join("__init__.py").is_file() || (in_src && is_module(&path));
            if is_code && !NOT_PACKAGES.contains(&name.as_str()) {
                packages.push(Package { name, path, in_src });
            }
        }
    }
    packages
}

fn is_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "py")
}

fn locate(launch: &Launch, python: &Interpreter, packages: &[Package]) -> Locations {
    let mut argv = python.argv.clone();
    argv.extend(["-c".to_owned(), LOCATE.to_owned()]);
    argv.extend(packages.iter().map(|package| package.name.clone()));
    let (_, output) = launch.ask(&argv);

    let mut locations = Locations::default();
    for (name, path) in output.lines().filter_map(|line| line.split_once('\t')) {
        let Some(path) = listing::real_path(Path::new(path)) else {
            continue;
        };
        if name == "path" {
            locations.import_path.push(path);
        } else {
            locations.origins.push((name.to_owned(), path));
        }
    }
    locations
}

/// Whether the tests find the tree's copy of `package` before any installed one.
fn comes_from_tree_first(run: &FinishedRun, python: &Interpreter, package: &Package) -> bool {
    let directory = &run.launch.directory;
    let sets_path =
        |name: &&str| manifest::mentions(&directory.join(name), &["pythonpath", "sys.path"]);
    if PATH_SETTINGS.iter().any(sets_path)
        || run.check.definition.command_line().contains("PYTHONPATH")
    {
        return true;
    }

    let root_comes_first = python.is_named
        || directory.join("conftest.py").exists()
        || directory.join("tests/__init__.py").exists();
    root_comes_first && !package.in_src
}

fn is_in_original(run: &FinishedRun, path: &Path) -> bool {
    run.original
        .is_some_and(|original| path.starts_with(original))
}

/// Says so if `origin`, the file that `package` is loaded from, is not the tree's code.
fn foreign_origin(run: &FinishedRun, package: &Package, origin: &Path) -> Option<String> {
    let name = &package.name;
    let installed = if package.path.is_dir() {
        origin.parent()?
    } else {
        origin
    };

    if is_in_original(run, origin) {
        return Some(format!("Python imports {name} from the original"));
    }
    if installed == run.check.root.join(&package.path) || same_sources(&package.path, installed) {
        return None;
    }
    Some(format!(
        "Python imports an installed copy of {name} that differs from the tree"
    ))
}

fn same_sources(in_tree: &Path, installed: &Path) -> bool {
    if in_tree.is_file() {
        return listing::same_bytes(in_tree, installed);
    }

    let mut same = true;
    files::walk(in_tree, &mut |path, _| {
        let below = path.strip_prefix(in_tree).unwrap_or(path);
        // Tests inside a package are often left out of the installed copy.
        if is_module(path) && !below.iter().any(|part| part == "tests") {
            same &= listing::same_bytes(path, &installed.join(below));
        }
    });
    same
}
