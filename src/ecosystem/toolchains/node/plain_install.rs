//! Recognises an install whose result follows from the manifests and lock files alone.

use crate::ecosystem::manifest;
use crate::model::error::Result;
use crate::model::text;
use crate::sys::git::{ByteSlice, Repo, TreeEntry};
use serde_json::Value;

/// The package manager runs these for the project's own packages, and they may read any source.
pub const INSTALL_SCRIPTS: [&str; 11] = [
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
    "predependencies",
    "dependencies",
    "postdependencies",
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
const COPYING: [&str; 7] = [
    " file:",
    "'file:",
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
        // npm builds a package that has a `binding.gyp` as if it had an install script.
        if runs_scripts
            && (path.ends_with(b"binding.gyp") || content.contains_str("dangerouslyAllowAllBuilds"))
        {
            return Ok(false);
        }
        let text = text::decode(&content);
        let is_plain = if path.ends_with(b"package.json") {
            manifest::json(&text).is_ok_and(|package| is_plain_package(&package, runs_scripts))
        } else {
            !runs_scripts
                || scripted_dependencies(path, &text)
                    .iter()
                    .all(|name| is_self_contained(name))
        };
        if !is_plain {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The dependencies whose install scripts will run, as far as the file at `path` says.
fn scripted_dependencies(path: &[u8], text: &str) -> Vec<String> {
    if path.ends_with(b"package-lock.json") || path.ends_with(b"npm-shrinkwrap.json") {
        let lock = manifest::json(text).unwrap_or_default();
        let packages = lock["packages"].as_object().into_iter().flatten();
        let scripted = packages.filter(|(_, package)| package["hasInstallScript"] == true);
        scripted
            .filter_map(|(folder, _)| Some(folder.rsplit_once("node_modules/")?.1.to_owned()))
            .collect()
    } else if path.ends_with(b"pnpm-workspace.yaml") {
        let Ok(settings) = manifest::yaml(text) else {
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

fn is_plain_package(package: &Value, runs_scripts: bool) -> bool {
    // A program of the project is linked only if its file is there.
    let has_program = [package, &package["directories"], &package["publishConfig"]]
        .iter()
        .any(|it| !it["bin"].is_null());
    let mut scripts = INSTALL_SCRIPTS
        .iter()
        .filter_map(|name| package["scripts"][name].as_str());
    let scripted = manifest::strings(&package["pnpm"]["onlyBuiltDependencies"]);
    let are_scripts_plain = scripts.all(|script| HOOK_INSTALLERS.contains(&script.trim()))
        && scripted.into_iter().all(is_self_contained);
    !has_program && (are_scripts_plain || !runs_scripts)
}

fn is_self_contained(dependency: &str) -> bool {
    SELF_CONTAINED.split_whitespace().any(|it| it == dependency)
}
