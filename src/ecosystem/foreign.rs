//! Finds code that a run took from outside the tree, so that it tested something else.

use crate::model::ids::ObjectId;
use crate::model::receipt::Definition;
use crate::sys::git::{ByteSlice, Mode, Repo};
use crate::sys::process::Launch;
use std::path::{Path, PathBuf};

/// Prints where each name would be imported from, without importing it, and what is installed editable.
const LOCATE: &str = "import importlib.util as u, sys
sys.path[:] = [p for p in sys.path if p]
for p in sys.path: print('path', p, sep='\\t')
for name in sys.argv[1:]:
    try: print(name, u.find_spec(name).origin, sep='\\t')
    except Exception: pass";

/// A Python package of the tree, and whether it lies in `src/`.
struct Package {
    name: String,
    path: PathBuf,
    in_src: bool,
}

/// What a Python run imported in place of the tree's own packages. `original` is given for a fresh checkout.
pub fn python_imports(
    root: &Path,
    original: Option<&Path>,
    definition: &Definition,
    launch: &Launch,
) -> Vec<String> {
    let words = shell_words::split(&definition.command_line()).unwrap_or_default();
    let named = |names: &[&str]| {
        words.iter().find(|word| {
            names.iter().any(|name| {
                word.rsplit('/')
                    .next()
                    .is_some_and(|word| word.starts_with(name))
            })
        })
    };
    // These bring an environment of their own, which the interpreter on PATH says nothing about.
    if named(&["uv", "tox", "nox", "poetry", "hatch", "pdm", "pipenv"]).is_some() {
        return Vec::new();
    }
    let by_python = named(&["python"]).and_then(|python| launch.locate(python));
    let by_pytest = || {
        launch
            .locate(named(&["pytest"])?)
            .map(|script| script.with_file_name("python3"))
            .filter(|python| python.exists())
    };
    let Some(python) = by_python
        .clone()
        .or_else(by_pytest)
        .or_else(|| launch.locate("python3"))
    else {
        return Vec::new();
    };

    let packages = packages(&launch.directory);
    let mut argv = vec![
        python.to_string_lossy().into_owned(),
        "-c".to_owned(),
        LOCATE.to_owned(),
    ];
    argv.extend(packages.iter().map(|package| package.name.clone()));
    let (_, listing) = launch.ask(&argv);
    let real = |path: &str| Path::new(path).canonicalize().ok();
    let located: Vec<(&str, PathBuf)> = listing
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .filter_map(|(name, path)| Some((name, real(path)?)))
        .collect();

    let puts_tree_first = |package: &Package| {
        let sets_path = |name: &&str| {
            std::fs::read(launch.directory.join(name))
                .is_ok_and(|text| text.contains_str("pythonpath") || text.contains_str("sys.path"))
        };
        let has = |name: &str| launch.directory.join(name).exists();
        let root_comes_first =
            by_python.is_some() || has("conftest.py") || has("tests/__init__.py");
        [
            "pyproject.toml",
            "pytest.ini",
            "setup.cfg",
            "tox.ini",
            "conftest.py",
            "tests/conftest.py",
        ]
        .iter()
        .any(sets_path)
            || definition.command_line().contains("PYTHONPATH")
            || (!package.in_src && root_comes_first)
    };
    let foreign = |package: &Package| {
        let (_, origin) = located
            .iter()
            .find(|(name, _)| *name == package.name)
            .filter(|_| !puts_tree_first(package))?;
        let installed = if package.path.is_dir() {
            origin.parent()?
        } else {
            origin
        };
        if original.is_some_and(|original| origin.starts_with(original)) {
            Some(format!("Python imports {} from the original", package.name))
        } else {
            let is_stale =
                installed != root.join(&package.path) && !same_sources(&package.path, installed);
            is_stale.then(|| {
                format!(
                    "Python imports an installed copy of {} that differs from the tree",
                    package.name
                )
            })
        }
    };
    let mut found: Vec<String> = packages.iter().filter_map(foreign).collect();
    let on_path = |original: &Path| {
        located
            .iter()
            .any(|(name, path)| *name == "path" && path.starts_with(original))
    };
    if found.is_empty()
        && original.is_some_and(on_path)
        && !packages.iter().all(puts_tree_first) | packages.is_empty()
    {
        found.push("Python's import path leads into the original".to_owned());
    }
    found
}

fn packages(directory: &Path) -> Vec<Package> {
    let mut packages = Vec::new();
    for (folder, in_src) in [(directory.join("src"), true), (directory.to_owned(), false)] {
        for path in std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
        {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let is_code = path.join("__init__.py").is_file()
                || (in_src && path.extension().is_some_and(|extension| extension == "py"));
            if is_code
                && !matches!(
                    name.as_str(),
                    "test" | "tests" | "docs" | "examples" | "scripts" | "path" | "__init__"
                )
            {
                packages.push(Package { name, path, in_src });
            }
        }
    }
    packages
}

fn same_sources(tree: &Path, installed: &Path) -> bool {
    let mut same = !tree.is_file() || std::fs::read(tree).ok() == std::fs::read(installed).ok();
    crate::sys::files::walk(tree, &mut |path, _| {
        let below = path.strip_prefix(tree).unwrap_or(path);
        // Tests inside a package are often left out of the installed copy.
        if path.extension().is_some_and(|extension| extension == "py")
            && !below.iter().any(|part| part == "tests")
        {
            same &= std::fs::read(path).ok() == std::fs::read(installed.join(below)).ok();
        }
    });
    same
}

/// The other ways in which a fresh checkout can still reach the original.
pub fn links_to_original(
    checkout: &Repo,
    tree: ObjectId,
    original: &Path,
    definition: &Definition,
    log: &[u8],
) -> Vec<String> {
    let (Ok(root), mut found) = (checkout.root(), Vec::new()) else {
        return Vec::new();
    };
    let inside = format!("{}/", original.display());
    if definition
        .command
        .iter()
        .chain(&definition.setup)
        .any(|word| format!("{word}/").contains(&inside))
    {
        found.push("the command names a path in the original".to_owned());
    }
    let builds_original = |line: &[u8]| {
        line.contains_str("Compiling")
            && [inside.clone(), format!("{})", original.display())]
                .iter()
                .any(|path| line.contains_str(path))
    };
    if log.lines().any(builds_original) {
        found.push("Cargo built a crate from the original".to_owned());
    }
    let directory = root.join(&definition.directory);
    let entries = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let is_scope = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
    };
    let modules = entries(directory.join("node_modules")).flat_map(|path| {
        if is_scope(&path) {
            entries(path).collect()
        } else {
            vec![path]
        }
    });
    let symlinks = checkout
        .files(tree)
        .unwrap_or_default()
        .into_iter()
        .filter(|(_, item)| item.mode == Mode::Symlink);
    for path in symlinks
        .filter_map(|(path, _)| checkout.path_of(path.as_ref()).ok())
        .chain(modules)
    {
        if path.is_symlink()
            && path
                .canonicalize()
                .is_ok_and(|target| target.starts_with(original) && !target.starts_with(root))
        {
            found.push(format!(
                "{} links into the original",
                path.strip_prefix(root).unwrap_or(&path).display()
            ));
        }
    }
    if directory.join("package.json").exists()
        && root
            .ancestors()
            .skip(1)
            .any(|folder| folder.join("node_modules").is_dir())
    {
        found.push("Node finds a node_modules in a folder above the checkout".to_owned());
    }
    found
}
