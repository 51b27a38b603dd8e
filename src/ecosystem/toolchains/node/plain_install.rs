//! Recognises an install whose result follows from the manifests and lock files alone.

use crate::ecosystem::manifest;
use crate::model::error::Result;
use crate::model::text;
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
/// As an install script, each of these only sets up git's hooks.
const HOOK_INSTALLERS: [&str; 5] = [
    "husky",
    "husky install",
    "husky || true",
    "lefthook install",
    "simple-git-hooks",
];
/// Dependencies whose install scripts read nothing of the project. Another may generate code from
/// it.
const SELF_CONTAINED: &str = "@biomejs/biome @parcel/watcher @swc/core @tailwindcss/oxide bcrypt better-sqlite3 \
    core-js core-js-pure cypress esbuild fsevents lefthook nx protobufjs puppeteer sharp simple-git-hooks \
    unrs-resolver workerd";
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
        if runs_scripts
            && scripted_dependencies(path, &content)
                .iter()
                .any(|name| !SELF_CONTAINED.split_whitespace().any(|known| known == name))
        {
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

/// The dependencies whose install scripts will run, as far as the file at `path` says.
fn scripted_dependencies(path: &[u8], content: &[u8]) -> Vec<String> {
    let text = text::decode(content);
    if path.ends_with(b"package-lock.json") {
        let lock = manifest::json(&text).unwrap_or_default();
        let packages = lock["packages"].as_object().into_iter().flatten();
        let scripted = packages.filter(|(_, package)| package["hasInstallScript"] == true);
        scripted
            .filter_map(|(folder, _)| Some(folder.rsplit_once("node_modules/")?.1.to_owned()))
            .collect()
    } else if path.ends_with(b"package.json") {
        let package = manifest::json(&text).unwrap_or_default();
        manifest::strings(&package["pnpm"]["onlyBuiltDependencies"])
            .into_iter()
            .map(str::to_owned)
            .collect()
    } else if path.ends_with(b"pnpm-workspace.yaml") {
        let Ok(settings) = manifest::yaml(&text) else {
            return Vec::new();
        };
        let listed = settings["onlyBuiltDependencies"]
            .as_vec()
            .into_iter()
            .flatten();
        let allowed = settings["allowBuilds"].as_hash().into_iter().flatten();
        let allowed = allowed
            .filter(|(_, is_allowed)| is_allowed.as_bool() == Some(true))
            .map(|(name, _)| name);
        listed
            .chain(allowed)
            .filter_map(|name| name.as_str().map(str::to_owned))
            .collect()
    } else if text.contains("@prisma/client@") {
        // Before version 10, pnpm runs every script and its lock file does not say which there are.
        vec!["@prisma/client".to_owned()]
    } else {
        Vec::new()
    }
}

fn may_have_install_script(package: &[u8]) -> bool {
    match serde_json::from_slice::<Value>(package) {
        Ok(package) => INSTALL_SCRIPTS
            .iter()
            .filter_map(|name| package["scripts"][name].as_str())
            .any(|script| !HOOK_INSTALLERS.contains(&script.trim())),
        Err(_) => true,
    }
}
