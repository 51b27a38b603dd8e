//! Recognises an install whose result follows from the manifests and lock files alone.

use crate::model::error::Result;
use crate::sys::git::{ByteSlice, Repo, TreeEntry};
use serde_json::Value;

/// The package manager runs these for the project's own packages, and they may read any source.
pub const INSTALL_SCRIPTS: [&str; 8] = [
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
    "pnpm:devPreinstall",
];
/// These have a local package copied into `node_modules`, where others are linked.
const COPYING: [&str; 5] = [
    "\"file:",
    "\"injected\"",
    "injectWorkspacePackages",
    "inject-workspace-packages",
    "install-links",
];

/// `words` are those of one simple command, and `manifests` the files that it may read.
pub fn is_plain_install(repo: &Repo, words: &[String], manifests: &[TreeEntry]) -> Result<bool> {
    let [program, verb, options @ ..] = words else {
        return Ok(false);
    };
    if !["npm", "pnpm"].contains(&program.as_str())
        || !["ci", "install", "i"].contains(&verb.as_str())
    {
        return Ok(false);
    }
    let runs_scripts = !options.iter().any(|option| option == "--ignore-scripts");
    for (path, item) in manifests.iter().filter(|(_, item)| item.is_regular_file()) {
        let content = repo.blob(item.id)?;
        if COPYING.iter().any(|sign| content.contains_str(sign)) {
            return Ok(false);
        }
        // A program of the project is linked only if its file is there.
        if path.ends_with(b"package.json") && content.contains_str("\"bin\"") {
            return Ok(false);
        }
        if runs_scripts && path.ends_with(b"package.json") && may_have_install_script(&content) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn may_have_install_script(package: &[u8]) -> bool {
    match serde_json::from_slice::<Value>(package) {
        Ok(package) => INSTALL_SCRIPTS
            .iter()
            .any(|name| package["scripts"][name].is_string()),
        Err(_) => true,
    }
}
