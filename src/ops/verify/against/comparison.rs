//! One check's view of one change: what both questions are asked of.

use super::split::{Mixes, Split};
use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials};
use crate::ecosystem::{change_parts, clutter, dependencies, isolation};
use crate::model::error::OrLog;
use crate::sys::git::ByteSlice;
use std::collections::HashSet;

pub struct Comparison<'a, 'r> {
    pub trials: Trials<'a, 'r>,
    pub split: Split,
    pub mixes: Mixes,
    pub base: Files,
    pub now: Files,
}

impl Comparison<'_, '_> {
    pub fn quarantine(&self) -> &[String] {
        &self.trials.check.rules.quarantine
    }

    /// A trial of `files` to set against `failed`. A pass from a workspace saves a run, and will do
    /// unless there is a sign that tests failed for want of something that only a workspace has, or of a service.
    pub fn counterpart(&mut self, files: Files, failed: &Trial) -> Result<Trial, NoAnswer> {
        if change_parts::shows_outage(&failed.log) {
            return self.trials.get_after(files, failed, None);
        }
        let machine = &failed.signed.receipt.environment;
        if failed.tests.passed > 0
            && !self.names_what_checkouts_lack(&failed.log)
            && let Some(known) = self
                .trials
                .find_without_running(files, |it| it.environment.same_machine(machine))?
        {
            return Ok(self.trials.note_use(known));
        }
        self.trials.get_in_checkout(files)
    }

    /// Whether `log`, or an edited line of a test, names an ignored file or a variable that is set here.
    fn names_what_checkouts_lack(&self, log: &str) -> bool {
        let edited = self
            .split
            .tests
            .iter()
            .flat_map(|it| it.added_lines().chain(it.removed_lines()));
        let words: HashSet<&str> = edited
            .chain([log])
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)))
            .flat_map(|word| word.split('.').chain([word.trim_end_matches('.')]))
            .collect();

        let repo = &self.trials.context.repo;
        let ignored = repo
            .ignored()
            .or_log("list the ignored files")
            .unwrap_or_default();
        let own_files = ignored.iter().filter(|it| {
            !dependencies::is_dependency_folder(it) && !clutter::is_clutter(it.as_ref())
        });
        let mut file_names =
            own_files.filter_map(|path| path.trim_end_with(|c| c == '/').rsplit_str("/").next());
        let variables = isolation::dropped_variables(&self.trials.check.definition.env);
        let mut variable_names = variables
            .keys()
            .map(|name| name.to_string_lossy())
            .filter(|name| name.len() > 1 && !isolation::is_advertised(name));
        file_names.any(|name| words.contains(&*name.to_str_lossy()))
            || variable_names.any(|name| words.contains(&*name))
    }
}
