//! A run of a check, as toolchains see it before and after the command.

use super::invocation::{Invocation, Script, ScriptKind};
use super::kept_dates::KeptDates;
use super::output::OnFailure;
use super::{folders, manifest, scripts};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Ending, Timestamp};
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::platform::path_from;
use crate::sys::process::Launch;
use anstream::adapter::strip_bytes;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct CheckRun<'a> {
    pub repo: &'a Repo,
    pub root: &'a Path,
    /// Where the command starts.
    pub directory: PathBuf,
    pub definition: &'a Definition,
    /// The programs that the command starts, and those in the scripts that it calls.
    pub(super) invocations: Vec<Invocation>,
    /// The text of each rule of a build file that the command goes through.
    pub(super) reached_rules: Vec<String>,
    /// Set if backdated files were left as they are, since the tests may read their dates.
    pub(super) kept_dates: OnceCell<KeptDates>,
    tree: ObjectId,
    files: OnceCell<Vec<PathBuf>>,
}

pub struct FinishedRun<'a> {
    pub check: &'a CheckRun<'a>,
    /// For a run in a fresh checkout: the workspace that it must not reach.
    pub original: Option<&'a Path>,
    pub launch: &'a Launch,
    /// The folder that `Toolchain::request_reports` was given.
    pub report_folder: &'a Path,
    pub log: &'a [u8],
    pub started: Timestamp,
    pub ending: Ending,
    /// Nothing was cut out of the middle of `log`.
    pub is_log_whole: bool,
    /// What `log_text` gives, once it is asked for.
    pub log_text: OnceCell<String>,
}

impl<'a> CheckRun<'a> {
    /// `called_scripts::follow` fills in `invocations` and `reached_rules`.
    pub(super) fn new(repo: &'a Repo, tree: ObjectId, definition: &'a Definition) -> Result<Self> {
        let root = repo.root()?;
        Ok(Self {
            repo,
            root,
            directory: root.join(&definition.directory).components().collect(),
            definition,
            invocations: Vec::new(),
            reached_rules: Vec::new(),
            kept_dates: OnceCell::new(),
            tree,
            files: OnceCell::new(),
        })
    }

    /// The files of the tested tree, from the root.
    pub(super) fn files(&self) -> &[PathBuf] {
        self.files.get_or_init(|| {
            let files = self.repo.files(self.tree).or_log("list the tree's files");
            let files = files.unwrap_or_default().into_iter();
            files.map(|(path, _)| path_from(&path).to_owned()).collect()
        })
    }

    /// The text of a file, whose path is from the root.
    pub(super) fn read(&self, path: impl AsRef<Path>) -> Option<String> {
        manifest::read(&self.root.join(path))
    }

    /// The indented lines of the makefile or the like at `path`, which `invocation` reads.
    pub(super) fn recipes_in(&self, path: &str, invocation: &Invocation) -> Option<Script> {
        let text = self.read(path)?;
        let recipes = text.lines().filter(|line| line.starts_with([' ', '\t']));
        let commands: Vec<&str> = recipes
            .map(|line| line.trim_start_matches([' ', '\t', '@', '-', '+']))
            .collect();
        Some(Script {
            directory: invocation.directory.clone(),
            text: commands.join("\n"),
            kind: ScriptKind::Recipes,
        })
    }

    /// Whether the command may start `program`, as far as its scripts show.
    pub(super) fn may_start(&self, program: &str) -> bool {
        self.invocations.iter().any(|it| it.starts(program))
    }

    pub(super) fn may_start_any(&self, programs: &[&str]) -> bool {
        programs.iter().any(|program| self.may_start(program))
    }

    /// The words of every program that the command may start.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.invocations.iter().flat_map(|it| &it.words);
        words.map(String::as_str)
    }

    /// The command's words, if it does nothing but start `program` and the shell has nothing to expand.
    pub(super) fn plain_call_of(&self, program: &str) -> Option<Vec<String>> {
        let line = self.definition.command_line();
        let [only] = &Invocation::all_in(self.definition)[..] else {
            return None;
        };
        let is_plain = !line.contains(|c| "$`*?[~<>|&;#(\n".contains(c));
        let words = shell_words::split(&line).ok()?;
        // `env` takes the assignments that may come first.
        (is_plain && only.starts(program)).then(|| [vec!["env".to_owned()], words].concat())
    }

    /// Whether the command may start `program` with its output redirected or filtered.
    pub(super) fn hides_output_of(&self, program: &str) -> bool {
        self.invocations
            .iter()
            .any(|it| it.starts(program) && !it.is_shown)
    }

    /// The first of `options` that the command surely gives to `program`.
    pub(super) fn option_of(
        &self,
        program: &str,
        options: &[&'static str],
    ) -> Option<&'static str> {
        let mut sure = self.invocations.iter().filter(|it| it.always_runs);
        sure.find_map(|invocation| invocation.option_of(program, options))
    }

    /// What the command does when one of its programs fails.
    pub fn on_failure(&self) -> OnFailure {
        if self.invocations.iter().any(|it| it.can_fail_unseen) {
            OnFailure::MayGoOn
        } else {
            OnFailure::Stops
        }
    }

    /// Whether the check itself sets the variable, or lets it in on purpose.
    pub(super) fn declares(&self, name: &str) -> bool {
        let assignment = format!("{name}=");
        let command = self.definition.command_line();
        let assigns = command.match_indices(&assignment).any(|(start, _)| {
            !command[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_')
        });
        // `NAME="$NAME -q"` passes the outside value on.
        let reads =
            command.contains(&format!("${name}")) || command.contains(&format!("${{{name}"));
        (assigns && !reads) || is_named_in(&self.definition.env, name)
    }

    /// Whether a script, a makefile or Ruby code may give the variable a value only where it has
    /// none: `NAME ?= x`, `ifndef NAME`, `${NAME:-x}` or `ENV["NAME"] ||= x`.
    pub(super) fn has_default_for(&self, variable: &str) -> bool {
        let names = ["*akefile", "*.mk", "*ustfile", "*.sh", "*.rb", "*.rake"];
        let default = scripts::regex(&format!(
            r#"{variable}(?:['"]\]|['"],|\s*\?=|:?[-=].*\}})|if(?:n?def| \[).*{variable}"#
        ));
        let paths = self.files().iter().filter_map(|path| path.to_str());
        paths
            .filter(|path| folders::has_name(path, &names))
            .filter_map(|path| self.read(path))
            .any(|text| manifest::code_lines(&text).any(|line| default.is_match(line)))
    }

    /// The command's directory, and each folder above it up to the root.
    pub(super) fn folders_up(&self) -> impl Iterator<Item = &Path> {
        let folders = self.directory.ancestors();
        folders.take_while(|folder| folder.starts_with(self.root))
    }

    /// Whether one of `folders_up` has a file with one of these names.
    pub(super) fn is_below_any(&self, names: &[&str]) -> bool {
        self.folders_up()
            .any(|folder| names.iter().any(|name| folder.join(name).exists()))
    }
}

impl FinishedRun<'_> {
    /// The log, without colours.
    pub(super) fn log_text(&self) -> &str {
        self.log_text
            .get_or_init(|| text::decode_output(&strip_bytes(self.log).into_vec()).into_owned())
    }

    /// The text of a file in the user's home folder.
    pub(super) fn read_from_home(&self, name: &str) -> Option<String> {
        manifest::read(&Path::new(&*self.launch.variable("HOME")).join(name))
    }

    /// Whether a variable of options, which the check does not declare, names files to test. The
    /// word after one of `with_value` is that option's.
    pub(super) fn names_test_files(&self, variable: &str, with_value: &[&str]) -> bool {
        let options = self.launch.variable(variable);
        let mut previous = "";
        for word in options.split_whitespace() {
            let path = word.split("::").next().unwrap_or(word);
            if !with_value.contains(&previous) && self.check.directory.join(path).exists() {
                return self.has_undeclared(variable);
            }
            previous = word;
        }
        false
    }

    /// Whether the variable had a value that did not come from the check.
    pub(super) fn has_undeclared(&self, name: &str) -> bool {
        !self.launch.variable(name).is_empty() && !self.check.declares(name)
    }
}

/// Whether a check's `env` sets the variable or passes it on.
pub(super) fn is_named_in(env: &[String], name: &str) -> bool {
    env.iter()
        .any(|entry| entry.split('=').next() == Some(name))
}
