//! Splits a change into tests, dependencies, docs and code, and makes the trees that mix one
//! side's tests with the other side's code.

use super::edited_file::EditedFile;
use super::rust_files;
use crate::ecosystem::change_parts::{self, test_blocks};
use crate::ecosystem::sources::SKIP_MARKER;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::sys::git::{BStr, BString, ByteSlice, Change, Item, Repo, Selection};

/// Of a larger change, the other files are exchanged but not read.
const MAX_FILES_READ: usize = 2000;

pub type Edits = Vec<(BString, Option<Item>)>;

#[derive(Default)]
pub struct Split {
    pub tests: Vec<EditedFile>,
    pub dependencies: Vec<EditedFile>,
    pub docs: Vec<EditedFile>,
    pub code: Vec<EditedFile>,
    pub base_has_tests: bool,
    /// The names of the tests inside new Rust files, which have no place in the base's code.
    pub tests_in_new_code: Vec<String>,
    /// The same for new Rust files that hold only tests. The base's code does not declare them.
    pub tests_in_new_module: Vec<String>,
    /// The names of the tests inside deleted Rust files.
    pub tests_in_deleted_code: Vec<String>,
    /// These give the base the new tests.
    pub(super) new_tests: Edits,
    /// These give the new code the base's tests.
    pub(super) old_tests: Edits,
    new_dependencies: Edits,
}

/// The trees of the experiments.
pub struct Mixes {
    /// The base's code with the new tests. The first has the new dependencies too, if any changed.
    pub without_change: Vec<BaseMix>,
    pub with_old_tests: ObjectId,
}

pub struct BaseMix {
    pub tree: ObjectId,
    /// The same with the base's own tests. It shows whether a failure is down to the new ones.
    pub control: ObjectId,
    pub has_new_dependencies: bool,
}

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
        let has_tests = |tree| {
            Ok(repo
                .files(tree)?
                .iter()
                .any(|(path, _)| is_test(path) || is_rust(path)))
        };

        let mut split = Self {
            base_has_tests: has_tests(base)?,
            ..Self::default()
        };
        let mut rust = Vec::new();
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

        if let Err(cause) = rust_files::add(repo, &rust, &mut split)? {
            return Ok(Err(Code::NotCheckable.because(format!(
                "its tests cannot be told from its code in {cause}"
            ))));
        }
        if split.changes_code() && !split.base_has_tests && !has_tests(now)? {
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

    pub(super) fn add_test_file(&mut self, change: &Change, file: EditedFile) {
        self.new_tests.push((change.path.clone(), change.after));
        self.old_tests.push((change.path.clone(), change.before));
        self.tests.push(file);
    }

    pub fn changes_code(&self) -> bool {
        !self.code.is_empty() || !self.dependencies.is_empty()
    }

    pub fn changes_only_comments(&self) -> bool {
        let has_only_comments = |file: &EditedFile| {
            let mut lines = file.added_lines().chain(file.removed_lines()).peekable();
            lines.peek().is_some() && lines.all(change_parts::is_comment)
        };
        self.dependencies.is_empty() && self.code.iter().all(has_only_comments)
    }

    /// The titles of the tests that are gone, and that no new test has the lines of.
    pub fn removed_tests(&self) -> Vec<String> {
        let new = Vec::from_iter(self.tests.iter().flat_map(|it| test_blocks(&it.after)));
        let old = self.tests.iter().flat_map(|it| test_blocks(&it.before));
        old.filter(|old| {
            new.iter()
                .all(|new| new.title != old.title && (new.body != old.body || old.body.is_empty()))
        })
        .map(|old| old.title)
        .collect()
    }

    /// Whether a line of the tests was taken out, or one was added that skips a test.
    pub fn may_weaken_tests(&self) -> bool {
        let weakens = |file: &EditedFile| {
            file.removed_lines().next().is_some()
                || file
                    .added_lines()
                    .any(|line| SKIP_MARKER.is_match(line.as_bytes()))
        };
        self.tests.iter().any(weakens)
    }

    /// `base` and `now` are whole trees, and so are the mixes.
    pub fn mix(&self, repo: &Repo, base: ObjectId, now: ObjectId) -> Result<Mixes> {
        let edited = |tree, edits: &Edits| {
            repo.edit_tree(
                tree,
                edits.iter().map(|(path, item)| (path.as_ref(), *item)),
            )
        };
        let mut controls = vec![base];
        // A test that needs a new package must not fail for the lack of it. Where nothing else
        // changed, the dependencies are the change.
        if !self.new_dependencies.is_empty() && !self.code.is_empty() {
            controls.insert(0, edited(base, &self.new_dependencies)?);
        }
        let without_change = |control| {
            Ok(BaseMix {
                tree: edited(control, &self.new_tests)?,
                control,
                has_new_dependencies: control != base,
            })
        };
        Ok(Mixes {
            without_change: controls
                .into_iter()
                .map(without_change)
                .collect::<Result<_>>()?,
            with_old_tests: edited(now, &self.old_tests)?,
        })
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
