//! The programs that a test finds on its PATH.

use super::{BINARY, Place, SOURCE};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Each crate that includes `support` names its tier in a constant `TIER`.
pub enum Tier {
    /// PATH offers only `BASIC_PROGRAMS`, so a test that needs anything else fails.
    Quick,
    /// PATH also offers the outside tools, and the rest of the user's own PATH.
    Full,
}

/// Git, sh and POSIX utilities. The last line has `tar` and the parts of coreutils that POSIX
/// lacks.
const BASIC_PROGRAMS: &str = "
    git git-receive-pack git-upload-pack sh
    awk basename cat chmod cksum cmp cp cut date dd diff dirname du echo env false find grep head id ln ls mkdir mkfifo mv
    nohup od printf ps pwd rm rmdir sed sleep sort tail tee test touch tr true uname uniq wc xargs
    mktemp seq sha256sum stat tar timeout truncate yes";

static BASIC_PROGRAM_PATHS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let locate = |name| {
        find(name, &users_path()).unwrap_or_else(|| panic!("the tests need `{name}` on PATH"))
    };
    BASIC_PROGRAMS.split_whitespace().map(locate).collect()
});

/// Where `tests/tools/install` puts the outside tools. Using it fails the test if one of them is
/// missing.
pub static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| {
    assert!(
        matches!(crate::TIER, Tier::Full),
        "this test needs an outside tool, so it belongs in tests/full"
    );
    let default = Path::new(SOURCE).join("target/tools");
    let tools = std::env::var_os("GIT_RECEIPT_TEST_TOOLS").map_or(default, PathBuf::from);
    let cure = "run `tests/tools/install`, or `tests/run` to install them and test";
    let Ok(programs) = std::fs::read_to_string(tools.join("programs")) else {
        panic!("the outside tools are not in {}: {cure}", tools.display());
    };
    for program in programs.split_whitespace() {
        assert!(
            tools.join("bin").join(program).exists(),
            "the outside tools lack `{program}`: {cure}"
        );
    }
    tools
});

/// The newest git, which `tests/tools/install` gets.
pub fn newest_git() -> PathBuf {
    let git = TOOLS.join("newest-git/bin/git");
    git.canonicalize().unwrap_or_else(|_| {
        panic!(
            "{} is missing: install micromamba, and run `tests/tools/install`",
            git.display()
        )
    })
}

/// The newest git, and then each other one that this machine has.
pub fn every_git() -> Vec<PathBuf> {
    let mut gits = vec![newest_git()];
    let usual = ["/usr/bin", "/usr/local/bin"].map(PathBuf::from);
    for folder in users_path().into_iter().chain(usual) {
        if let Ok(git) = folder.join("git").canonicalize()
            && !gits.contains(&git)
        {
            gits.push(git);
        }
    }
    gits
}

impl Place {
    /// The same person, whose `git` is now this program.
    pub fn with_git(&self, git: &Path) -> Self {
        let folder = tempfile::tempdir_in(self.world.path("")).unwrap().keep();
        std::os::unix::fs::symlink(git, folder.join("git")).unwrap();
        self.with_first_on_path(&folder)
    }

    pub fn with_first_on_path(&self, folder: &Path) -> Self {
        let mut path = folder.as_os_str().to_owned();
        path.push(":");
        path.push(&self.variables["PATH"]);
        self.with_env("PATH", path)
    }
}

/// The PATH of this tier. The quick tier's links are made in `links`, which must not exist yet.
pub fn prepare_path(links: &Path) -> OsString {
    let mut folders = vec![Path::new(BINARY).with_file_name("")];
    match crate::TIER {
        Tier::Quick => {
            std::fs::create_dir(links).unwrap();
            for program in BASIC_PROGRAM_PATHS.iter() {
                std::os::unix::fs::symlink(program, links.join(program.file_name().unwrap()))
                    .unwrap();
            }
            folders.push(links.to_owned());
        }
        Tier::Full => {
            folders.push(TOOLS.join("bin"));
            folders.extend(users_path());
        }
    }
    std::env::join_paths(folders).unwrap()
}

fn users_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect()
}

fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders
        .iter()
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}
