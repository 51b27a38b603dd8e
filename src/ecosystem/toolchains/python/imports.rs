//! Asks Python where it imports the tree's packages from, to notice an installed copy or the
//! original workspace standing in for them.

use crate::ecosystem::toolchain::FinishedRun;
use crate::ecosystem::{listing, manifest};
use crate::model::error::OrLog;
use crate::sys::files;
use crate::sys::process::Launch;
use std::fs;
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
    path: PathBuf,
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
    let words = shell_words::split(&run.definition.command_line()).unwrap_or_default();
    if ENVIRONMENT_MANAGERS
        .iter()
        .any(|name| word_for(&words, name).is_some())
    {
        return None;
    }

    let program = |name: &str| run.launch.locate(word_for(&words, name)?);
    if let Some(path) = program("python") {
        return Some(Interpreter {
            path,
            is_named: true,
        });
    }
    let beside_pytest = program("pytest").map(|script| script.with_file_name("python3"));
    let path = match beside_pytest {
        Some(path) if path.exists() => path,
        _ => run.launch.locate("python3")?,
    };
    Some(Interpreter {
        path,
        is_named: false,
    })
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
    let mut argv = vec![
        python.path.to_string_lossy().into_owned(),
        "-c".to_owned(),
        LOCATE.to_owned(),
    ];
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
    if PATH_SETTINGS.iter().any(sets_path) || run.definition.command_line().contains("PYTHONPATH") {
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
    if installed == run.root.join(&package.path) || same_sources(&package.path, installed) {
        return None;
    }
    Some(format!(
        "Python imports an installed copy of {name} that differs from the tree"
    ))
}

fn same_sources(in_tree: &Path, installed: &Path) -> bool {
    if in_tree.is_file() {
        return same_bytes(in_tree, installed);
    }

    let mut same = true;
    files::walk(in_tree, &mut |path, _| {
        let below = path.strip_prefix(in_tree).unwrap_or(path);
        // Tests inside a package are often left out of the installed copy.
        if is_module(path) && !below.iter().any(|part| part == "tests") {
            same &= same_bytes(path, &installed.join(below));
        }
    });
    same
}

fn same_bytes(first: &Path, second: &Path) -> bool {
    let read = |path: &Path| fs::read(path).or_log(format_args!("read {}", path.display()));
    read(first) == read(second)
}
