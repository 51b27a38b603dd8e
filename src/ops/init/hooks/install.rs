//! Installs the hooks beside whatever is there. Someone else's hook is never overwritten.

use super::route::is_active;
use super::script::{
    HUSKY_BLOCK, chained, contains, hook_name, husky_script, is_ours, our_path, our_script, twins,
};
use crate::model::error::{During, Error, OrLog, Result};
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::{files, platform};
use std::fs;
use std::path::Path;

const HOOK_MODE: u32 = 0o755;
const BLOCK_BEGIN: &str = "# git-receipt: begin\n";
const BLOCK_END: &str = "# git-receipt: end\n";

/// The command that installs the hook in this clone.
pub fn cure(repo: &Repo) -> &'static str {
    if has_no_folder(repo) {
        "unset core.hooksPath where `git config --show-origin core.hooksPath` finds it, \
         then: git receipt init"
    } else if husky_script(repo).is_some() && !repo.hooks_dir().exists() {
        "npx husky && git receipt init --shared-hooks"
    } else if is_shared(repo) {
        "git receipt init --shared-hooks"
    } else {
        "git receipt init"
    }
}

/// Whether `core.hooksPath` leads to where no folder can be, as /dev/null and an empty value do.
pub fn has_no_folder(repo: &Repo) -> bool {
    let folder = repo.hooks_dir();
    let nearest = folder.ancestors().find(|path| path.exists());
    nearest.is_some_and(|path| !path.is_dir())
}

/// Whether `core.hooksPath` leads to a folder that other clones or other people use too.
pub fn is_shared(repo: &Repo) -> bool {
    let folder = repo.hooks_dir();
    let resolved = folder.canonicalize().unwrap_or(folder);
    !resolved.starts_with(repo.common_dir())
}

/// Says what it did, if anything.
pub fn install(repo: &Repo) -> Result<Option<String>> {
    let (hook, name, script) = (our_path(repo), hook_name(repo), our_script(repo));
    let was_ours = is_ours(&hook);
    if was_ours && contains(&hook, &script) && platform::is_executable(&hook) {
        return Ok(None);
    }
    if !was_ours && let Some(path) = husky_script(repo) {
        let present = files::read(&path)?.unwrap_or_default();
        let rest = without_block(&present);
        if present.contains_str(HUSKY_BLOCK) || (rest.is_none() && is_active(repo)) {
            return Ok(None);
        }
        files::replace(
            &path,
            &[HUSKY_BLOCK.as_bytes(), &rest.unwrap_or(present)].concat(),
        )?;
        return Ok(Some("added the gate to .husky/pre-push".to_owned()));
    }
    if !was_ours && is_active(repo) {
        return Ok(None);
    }

    let mut done = format!("installed the {name} hook");
    if !was_ours && exists(&hook) {
        chain_existing(&hook)?;
        done += &format!("; the one that was there runs first, as {name}.chained");
    }
    files::replace(&hook, script.as_bytes())?;
    platform::set_mode(&hook, HOOK_MODE).during("make the hook executable")?;
    Ok(Some(done))
}

/// A husky script without the lines that any release added, if it has them.
fn without_block(script: &[u8]) -> Option<Vec<u8>> {
    let (before, rest) = script.split_once_str(BLOCK_BEGIN)?;
    let (_, after) = rest.split_once_str(BLOCK_END)?;
    Some([before, after].concat())
}

/// A broken symlink counts too.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Moves someone else's hook to where ours calls it.
fn chain_existing(hook: &Path) -> Result<()> {
    let chained = chained(hook);
    let content = |path: &Path| fs::read(path).or_log("read an existing hook");
    if exists(&chained) && content(&chained) != content(hook) {
        return Err(Error::usage(
            format!(
                "there is a hook in both {} and {}",
                hook.display(),
                chained.display()
            ),
            "merge the two or remove one, then run `git receipt init` again",
        ));
    }
    fs::rename(hook, &chained).during("move the existing hook")
}

/// Says what it did, if anything.
pub fn remove(repo: &Repo) -> Result<Option<String>> {
    let mut done = None;
    if let Some(path) = husky_script(repo)
        && let Some(rest) = files::read(&path)?.as_deref().and_then(without_block)
    {
        files::replace(&path, &rest)?;
        done = Some("removed the gate from .husky/pre-push".to_owned());
    }

    // `core.hooksPath` may have been set after the hook was installed.
    let in_default_folder = repo.common_dir().join("hooks").join(hook_name(repo));
    for hook in [our_path(repo), in_default_folder] {
        if is_ours(&hook) {
            done = Some(remove_hook(&hook)?);
        }
    }
    Ok(done)
}

fn remove_hook(hook: &Path) -> Result<String> {
    fs::remove_file(hook).during("remove the hook")?;
    for twin in twins(hook) {
        fs::remove_dir_all(twin).or_log("remove a twin of the hooks folder");
    }
    let mut done = "removed the hook".to_owned();
    let restored = fs::rename(chained(hook), hook).or_log("put back the earlier hook");
    if restored.is_some() {
        done += ", and put back the one that was there before";
    }
    Ok(done)
}
