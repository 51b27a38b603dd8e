//! The parts of a change, and the trees that mix one side's tests with the other side's code.

use super::edited_file::EditedFile;
use crate::ecosystem::change_parts::{self, test_blocks};
use crate::ecosystem::sources::{self, SKIP_MARKER};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Change, Item, Repo, Selection};

pub type Edits = Vec<(BString, Option<Item>)>;

#[derive(Default)]
pub struct Split {
    pub tests: Vec<EditedFile>,
    pub dependencies: Vec<EditedFile>,
    pub docs: Vec<EditedFile>,
    pub code: Vec<EditedFile>,
    /// The files of the base that may define tests. Of a very large project, only some.
    pub tests_of_base: Vec<(String, Item)>,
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
    pub(super) new_dependencies: Edits,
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
    pub(super) fn add_test_file(&mut self, change: &Change, file: EditedFile) {
        self.new_tests.push((change.path.clone(), change.after));
        self.old_tests.push((change.path.clone(), change.before));
        self.tests.push(file);
    }

    pub fn base_has_tests(&self) -> bool {
        !self.tests_of_base.is_empty()
    }

    pub fn changes_code(&self) -> bool {
        !self.code.is_empty() || !self.dependencies.is_empty()
    }

    /// The edited sources that are taken for tests by their names alone. They may be the code that was fixed.
    pub fn helpers(&self) -> Vec<&EditedFile> {
        let helpers = Selection::new(&Vec::from_iter(
            change_parts::TEST_HELPERS.iter().map(|it| (*it).to_owned()),
        ));
        let is_helper = |file: &&EditedFile| {
            let defines_no_test = sources::is_source(file.name.as_bytes())
                && !file.name.ends_with(".sh")
                && !file.before.is_empty()
                && test_blocks(&file.before).is_empty()
                && test_blocks(&file.after).is_empty();
            defines_no_test || helpers.includes(file.name.as_str().into(), false)
        };
        self.tests.iter().filter(is_helper).collect()
    }

    /// The files outside the tests whose edit may change which tests run.
    pub fn test_settings(&self) -> Vec<&EditedFile> {
        let is_setting = |file: &&EditedFile| {
            let mut lines = file.added_lines().chain(file.removed_lines());
            change_parts::may_hold_test_settings(&file.name)
                && lines.any(change_parts::may_choose_tests)
        };
        let files = self.dependencies.iter().chain(&self.code);
        files.filter(is_setting).collect()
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

    /// Whether whole tests are deleted, and the test files are otherwise as they were.
    pub fn only_deletes_tests(&self) -> bool {
        let only_loses_tests = |file: &EditedFile| {
            (file.is_deleted || !file.after.is_empty())
                && change_parts::lacks_only_tests(&file.name, &file.before, &file.after)
        };
        !self.tests.is_empty() && self.tests.iter().all(only_loses_tests)
    }

    /// The names of the changed files that a build may read.
    pub fn built_files(&self) -> Vec<&str> {
        let files = [&self.tests, &self.dependencies, &self.code];
        files.into_iter().flatten().map(|it| &*it.name).collect()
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
