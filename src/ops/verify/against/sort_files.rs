//! Sorts the files of a change into tests, dependencies, docs and code.

use super::edited_file::EditedFile;
use super::rust_files;
use super::split::Split;
use crate::ecosystem::change_parts;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::sys::git::{BStr, BString, ByteSlice, Change, Item, Repo, Selection};

/// Of a larger change, the other files are exchanged but not read.
const MAX_FILES_READ: usize = 2000;

impl Split {
    /// The reason says why code and tests cannot be told apart.
    pub fn of(
        repo: &Repo,
        check: &Check,
        base: ObjectId,
        now: ObjectId,
    ) -> Result<Result<Self, Reason>> {
        let inputs = &check.definition.inputs;
        let seen = |tree| {
            if inputs.is_empty() {
                Ok(tree)
            } else {
                repo.select(tree, inputs)
            }
        };
        let (base, now) = (seen(base)?, seen(now)?);
        let changes = repo.diff(base, now)?;

        let mut patterns = check.test_files.clone();
        if patterns.is_empty() {
            patterns = change_parts::usual_test_files();
        }
        let is_rust = |path: &BString| path.ends_with(b".rs");
        if changes.iter().any(|change| is_rust(&change.path)) {
            patterns.extend(rust_files::test_module_patterns(repo, [base, now])?);
        }
        let test_files = Selection::new(&patterns);
        let is_test = |path: &BString| test_files.includes(path.as_ref(), false);
        let tests_in = |tree| -> Result<Vec<(String, Item)>> {
            let files = repo.files(tree)?.into_iter();
            let tests = files.filter(|(path, _)| is_test(path) || is_rust(path));
            let named = tests.map(|(path, item)| (text::path_name(&path), item));
            Ok(named.take(MAX_FILES_READ).collect())
        };

        let mut split = Self {
            tests_of_base: tests_in(base)?,
            ..Self::default()
        };
        let mut rust = Vec::new();
        let mut fixtures = Vec::new();
        let follows_code = moved_with_code(repo, &changes, &is_test, now)?;
        for (position, change) in changes.iter().enumerate() {
            let file = if position < MAX_FILES_READ {
                EditedFile::read(repo, change)
            } else {
                EditedFile::unread(change)
            };
            if follows_code.contains(&&change.path) {
                split.code.push(EditedFile::unread(change));
            } else if is_test(&change.path) {
                split.add_test_file(change, file);
            } else if check.test_files.is_empty() && change_parts::may_be_fixture(&change.path) {
                fixtures.push((change, file));
            } else if change_parts::declares_dependencies(&change.path) {
                // The manifest of a new package is of no use without its code.
                if change.after.is_some() && has_folder_of(repo, base, change.path.as_ref())? {
                    split
                        .new_dependencies
                        .push((change.path.clone(), change.after));
                }
                split.dependencies.push(file);
            } else if change_parts::is_documentation(&change.path) {
                split.docs.push(file);
            } else if is_rust(&change.path) {
                rust.push(change);
            } else {
                split.code.push(file);
            }
        }

        for (change, file) in fixtures {
            let name = folder_and_name(change.path.as_ref()).1.to_str_lossy();
            let names_it =
                |test: &EditedFile| test.before.contains(&*name) || test.after.contains(&*name);
            if split.tests.iter().any(names_it) {
                split.add_test_file(change, file);
            } else if change_parts::is_documentation(&change.path) {
                split.docs.push(file);
            } else {
                split.code.push(file);
            }
        }
        if let Err(cause) = rust_files::add(repo, &rust, &mut split)? {
            return Ok(Err(Code::NotCheckable.because(format!(
                "its tests cannot be told from its code in {cause}"
            ))));
        }
        if split.changes_code() && !split.base_has_tests() && tests_in(now)?.is_empty() {
            let cause = if check.test_files.is_empty() {
                format!(
                    "no file has the usual name of a test; list them as `test_files` under [check.{}]",
                    check.name
                )
            } else {
                format!(
                    "no file matches `test_files`: {}",
                    text::list(&check.test_files)
                )
            };
            return Ok(Err(Code::NotCheckable.because(format!(
                "tests cannot be told from code, since {cause}"
            ))));
        }
        Ok(Ok(split))
    }
}

/// Both paths of each test file that was moved, unedited, along with all the code beside it. It has
/// to stay with that code.
fn moved_with_code<'c>(
    repo: &Repo,
    changes: &'c [Change],
    is_test: &dyn Fn(&BString) -> bool,
    now: ObjectId,
) -> Result<Vec<&'c BString>> {
    let (deleted, others): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|it| it.after.is_none());
    let mut paths = Vec::new();
    for old in deleted
        .iter()
        .filter(|it| is_test(&it.path))
        .take(MAX_FILES_READ)
    {
        let (folder, name) = folder_and_name(old.path.as_ref());
        let is_its_copy = |it: &&&Change| {
            it.before.is_none()
                && it.after == old.before
                && folder_and_name(it.path.as_ref()).1 == name
        };
        let was_code_beside =
            |it: &&Change| !is_test(&it.path) && folder_and_name(it.path.as_ref()).0 == folder;
        if let Some(new) = others.iter().find(is_its_copy)
            && deleted.iter().any(was_code_beside)
            && !has_folder_of(repo, now, old.path.as_ref())?
        {
            paths.extend([&old.path, &new.path]);
        }
    }
    Ok(paths)
}

fn folder_and_name(path: &BStr) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}

fn has_folder_of(repo: &Repo, tree: ObjectId, path: &BStr) -> Result<bool> {
    let (folder, _) = folder_and_name(path);
    Ok(folder.is_empty() || repo.item_at(tree, folder)?.is_some())
}
