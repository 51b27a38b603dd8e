//! The environment of a fresh checkout: enough for toolchains to work, and nothing that leads to the original.

use crate::sys::git::ByteSlice;
use crate::sys::process::Variables;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const KEPT: &[&str] = &[
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TMPDIR",
    "LANG",
    "LANGUAGE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    // Toolchain homes
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "GOROOT",
    "GOPATH",
    "GOCACHE",
    "GOMODCACHE",
    "GOTOOLCHAIN",
    "JAVA_HOME",
    "MAVEN_HOME",
    "M2_HOME",
    "GRADLE_USER_HOME",
    "DOTNET_ROOT",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "NVM_DIR",
    "VOLTA_HOME",
    "PNPM_HOME",
    "COREPACK_HOME",
    "RBENV_ROOT",
    "GEM_HOME",
    "GEM_PATH",
    "ASDF_DIR",
    "ASDF_DATA_DIR",
    "MISE_DATA_DIR",
    "SDKROOT",
    "DEVELOPER_DIR",
    // Proxies, mirrors and certificate authorities
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "GOPROXY",
    "PIP_INDEX_URL",
    "PIP_CERT",
    "UV_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_NATIVE_TLS",
    "NPM_CONFIG_REGISTRY",
    "NPM_CONFIG_CAFILE",
    "COREPACK_NPM_REGISTRY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NIX_SSL_CERT_FILE",
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO",
    "CARGO_HTTP_CAINFO",
];

/// A shared build directory gives false passes on both sides, so these never get through.
const BUILD_DIRS: &[&str] = &[
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
];

fn is_kept(name: &OsStr, passed: &[String]) -> bool {
    let upper = name.to_string_lossy().to_ascii_uppercase();
    let wanted = KEPT.contains(&upper.as_str())
        || upper.starts_with("LC_")
        || passed.iter().any(|passed| name == passed.as_str());
    wanted && !BUILD_DIRS.contains(&upper.as_str())
}

/// `value`, with each path into the original turned into the same path into the checkout.
pub fn relocate(value: &OsStr, original: &Path, checkout: &Path) -> OsString {
    let [original, checkout] = [original, checkout].map(|path| path.as_os_str().as_encoded_bytes());
    let (mut rest, mut relocated) = (value.as_encoded_bytes(), Vec::new());
    while let Some((before, after)) = rest.split_once_str(original) {
        let ends_there = after.first().is_none_or(|next| b"/:?; ".contains(next));
        relocated.extend([before, if ends_there { checkout } else { original }].concat());
        rest = after;
    }
    crate::sys::platform::path_from(&[&relocated, rest].concat()).into()
}

/// Our own environment, reduced, for a checkout at `root`. `passed` names the check's own variables.
pub fn isolated_variables(passed: &[String], original: Option<&Path>, root: &Path) -> Variables {
    let is_tainted = |entry: &Path| {
        let real = entry.canonicalize().unwrap_or_else(|_| entry.to_owned());
        let in_virtualenv = || {
            entry
                .ancestors()
                .any(|folder| folder.join("pyvenv.cfg").exists())
        };
        entry.is_absolute()
            && (original
                .is_some_and(|original| real.starts_with(original) || entry.starts_with(original))
                || in_virtualenv())
    };
    let filtered = |(name, value): (OsString, OsString)| {
        let is_passed = passed.iter().any(|passed| name == passed.as_str()) && name != "PATH";
        let value = original
            .filter(|_| is_passed)
            .map_or(value.clone(), |original| relocate(&value, original, root));
        let entries: Vec<PathBuf> = std::env::split_paths(&value).collect();
        // A home folder that is itself the repository cannot be done without.
        if name == "HOME" || !entries.iter().any(|entry| is_tainted(entry)) {
            return Some((name, value));
        }
        let rest = std::env::join_paths(entries.iter().filter(|entry| !is_tainted(entry))).ok();
        Some((name, rest.filter(|rest| !rest.is_empty())?))
    };
    std::env::vars_os()
        .filter(|(name, _)| is_kept(name, passed))
        .filter_map(filtered)
        .collect()
}

/// Our own variables that a fresh checkout does not get, less those that no test could depend on.
pub fn dropped_variables(passed: &[String]) -> Variables {
    const INCIDENTAL: &[&str] = &[
        "_",
        "PWD",
        "OLDPWD",
        "SHLVL",
        "LS_COLORS",
        "PS1",
        "VIRTUAL_ENV",
        "VIRTUAL_ENV_PROMPT",
        "COLORTERM",
        "MAIL",
    ];
    let matters = |name: &OsStr| {
        let text = name.to_string_lossy();
        let is_set_by_check = passed
            .iter()
            .any(|entry| entry.split('=').next() == Some(&text));
        !is_kept(name, passed)
            && !is_set_by_check
            && !text.starts_with("GIT_")
            && ![INCIDENTAL, BUILD_DIRS].concat().contains(&&*text)
    };
    std::env::vars_os()
        .filter(|(name, _)| matters(name))
        .collect()
}

/// Overrides a build directory that Cargo's config, the user's or the tree's, puts in a shared place.
pub fn private_build_dirs(variables: &Variables, root: &Path, scratch: &Path) -> Variables {
    let folder = |name: &str| variables.get(OsStr::new(name)).map(PathBuf::from);
    let cargo_home = folder("CARGO_HOME").or_else(|| Some(folder("HOME")?.join(".cargo")));
    let configs = cargo_home
        .into_iter()
        .chain(root.ancestors().map(|folder| folder.join(".cargo")));
    let text: Vec<u8> = configs
        .flat_map(|folder| ["config.toml", "config"].map(|name| std::fs::read(folder.join(name))))
        .flatten()
        .flatten()
        .collect();
    let overrides = [
        ("target-dir", "CARGO_TARGET_DIR"),
        ("build-dir", "CARGO_BUILD_BUILD_DIR"),
    ];
    let needed = overrides
        .into_iter()
        .filter(|(key, _)| text.contains_str(key));
    needed
        .map(|(_, variable)| (variable.into(), scratch.join("build").into()))
        .collect()
}
