//! Required filters, such as git-crypt's: without one, the files that git stores are of no use.

use super::{BString, Repo};
use crate::model::error::Result;
use std::collections::BTreeSet;

/// LFS files are filled in from what is at hand, without the filter.
pub const LFS_FILTER: &str = "lfs";

pub struct Filter {
    pub name: String,
    smudge: Option<String>,
    clean: Option<String>,
    process: Option<String>,
}

impl Filter {
    /// False for one that only strips something on the way in, as nbstripout does.
    pub fn restores_content(&self) -> bool {
        let smudge = self.smudge.as_deref();
        self.process.is_some() || smudge.is_some_and(|command| command.trim() != "cat")
    }
}

impl Repo {
    /// Those of this repository's config and of the user's.
    pub fn required_filters(&self) -> Vec<Filter> {
        let mut filters = Vec::new();
        for name in self.subsections("filter") {
            let key = |key: &str| format!("filter.{name}.{key}");
            if name != LFS_FILTER && self.flag(&key("required")) == Some(true) {
                filters.push(Filter {
                    smudge: self.setting(&key("smudge")),
                    clean: self.setting(&key("clean")),
                    process: self.setting(&key("process")),
                    name,
                });
            }
        }
        filters
    }

    /// The names of the required filters whose files are of no use without them.
    pub fn restoring_filters(&self) -> BTreeSet<String> {
        let filters = self.required_filters().into_iter();
        filters
            .filter(Filter::restores_content)
            .map(|filter| filter.name)
            .collect()
    }

    /// Overrides `filter` in this repository, so that files are checked out as git stores them.
    pub fn disable_filter(&self, filter: &Filter) -> Result<()> {
        // With a `process`, even an empty one, git runs neither `smudge` nor `clean`.
        self.set_filter_key(filter, "process", "")?;
        self.set_filter_key(filter, "required", "false")
    }

    /// Undoes `disable_filter`, and has the filter of `owner` work here. Its commands run in the
    /// working tree of `owner`, where they find their keys and helpers, so no key is copied.
    pub fn borrow_filter(&self, filter: &Filter, owner: &Repo) -> Result<()> {
        self.git("config --local --remove-section")
            .arg(format!("filter.{}", filter.name))
            .succeed()?;

        let enter = owner.entering_script();
        // Git expands `%f` in these two, and reads `%%` as one percent sign.
        let enter_escaped = enter.replace('%', "%%");
        let commands = [
            ("smudge", &enter_escaped, &filter.smudge),
            ("clean", &enter_escaped, &filter.clean),
            ("process", &enter, &filter.process),
        ];
        for (key, enter, command) in commands {
            if let Some(command) = command {
                self.set_filter_key(filter, key, &format!("{enter}{command}"))?;
            }
        }
        self.set_filter_key(filter, "required", "true")
    }

    /// Shell commands after which `git` means this repository. None for a host's bare cache.
    fn entering_script(&self) -> String {
        let Some(root) = &self.root else {
            return String::new();
        };
        format!(
            "unset $(git rev-parse --local-env-vars); cd {} || exit; \
             export GIT_DIR={} GIT_WORK_TREE=\"$PWD\"; ",
            shell_words::quote(&root.to_string_lossy()),
            shell_words::quote(&self.git_dir.to_string_lossy()),
        )
    }

    fn set_filter_key(&self, filter: &Filter, key: &str, value: &str) -> Result<()> {
        self.git("config --local --")
            .args([&format!("filter.{}.{key}", filter.name), value])
            .succeed()
    }

    /// The files in the index that have this filter.
    pub fn files_under_filter(&self, filter: &Filter) -> Result<Vec<BString>> {
        let index = self.index()?;
        let mut rules = self.path_rules(&index)?;
        let mut paths = Vec::new();
        for entry in index.entries() {
            if entry.item.is_regular_file()
                && rules.filter(entry.path)?.as_ref() == Some(&filter.name)
            {
                paths.push(entry.path.to_owned());
            }
        }
        Ok(paths)
    }
}
