//! Gathers the secrets that a receipt could come to hold, and masks them in a text.

use crate::model::env_file;
use crate::model::error::OrLog;
use crate::model::receipt::Job;
use crate::model::secrets::{self, Redactor};
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::process::Variables;
use crate::worktree::env_files;
use parking_lot::Mutex;
use std::env;
use std::path::PathBuf;

/// Masks the secrets of our environment and of the project's env files in a sentence. What is
/// signed needs it only before a text is cut short, since `Recorder::issue` masks the rest.
pub fn masker(context: &Context) -> impl Fn(&str) -> String + use<> {
    let masker = Masker::new(&context.repo);
    move |text| masker.sentence(text)
}

pub struct Masker {
    /// Whose tracked files tell which values are no secret.
    repo: Repo,
    /// The secrets of the environment and of the command's arguments.
    given: Redactor,
    /// Those, and the secrets of the env files.
    all: Redactor,
    /// The values of the env files that are neither secrets nor commonplace.
    other_values: Vec<String>,
    in_names: Mutex<NameSecrets>,
}

/// The secrets of the env files, less those that tracked files have turned out to hold.
struct NameSecrets {
    unchecked: Vec<String>,
    confirmed: Vec<String>,
    redactor: Redactor,
}

impl Masker {
    pub fn new(repo: &Repo) -> Self {
        Self::with_files(repo, &env_files::find(repo))
    }

    /// For a caller that knows the env files already.
    pub fn with_files(repo: &Repo, files: &[PathBuf]) -> Self {
        Self::build(repo, Redactor::new(env::vars_os()), files)
    }

    /// Also knows what was typed into `job`, and the `variables` that it gets. It runs in `repo`,
    /// which is the one of `context` or a fresh checkout.
    pub fn of_job(context: &Context, repo: &Repo, job: &Job, variables: &Variables) -> Self {
        let given = Redactor::new(env::vars_os().chain(variables.clone()));
        let given = given.and(&job.typed_secrets());
        Self::build(repo, given, &env_files::find(&context.repo))
    }

    /// Also knows what a run has written to the env files since.
    pub fn after_run(&self) -> Self {
        let mut later = Self::build(&self.repo, self.given.clone(), &env_files::find(&self.repo));
        later.all = later.all.and(&self.file_secrets());
        later.other_values.extend(self.other_values.iter().cloned());
        later
    }

    fn build(repo: &Repo, given: Redactor, files: &[PathBuf]) -> Self {
        let (mut file_secrets, other_values) = values_in(files);
        // A log is searched for paths into the workspace, which a mask must not hide.
        if let Ok(root) = repo.root() {
            file_secrets.retain(|secret| !root.to_string_lossy().contains(secret));
        }
        let all = given.and(&file_secrets);
        Self {
            repo: repo.clone(),
            in_names: Mutex::new(NameSecrets {
                unchecked: file_secrets,
                confirmed: Vec::new(),
                redactor: all.clone(),
            }),
            given,
            all,
            other_values,
        }
    }

    fn file_secrets(&self) -> Vec<String> {
        let names = self.in_names.lock();
        [&names.unchecked[..], &names.confirmed].concat()
    }

    /// For a command's output.
    pub fn redactor(&self) -> &Redactor {
        &self.all
    }

    /// For what is compared or run again elsewhere: a command, a path or a test's name. A password
    /// for development is often a word of the project too. A host lacks the env file and would not
    /// mask that word, so a value that a tracked file holds is left alone here.
    pub fn name(&self, text: &str) -> String {
        let names = &mut *self.in_names.lock();
        let masked = names.redactor.mask(text);
        if masked == text {
            return masked.into_owned();
        }

        // The search can be slow, so it is made only for a value that has come up, and only once.
        let come_up: Vec<String> = names
            .unchecked
            .extract_if(.., |secret| text.contains(secret.as_str()))
            .collect();
        if come_up.is_empty() {
            return masked.into_owned();
        }
        let is_private = |secret: &String| !self.repo.tracked_files_mention(secret);
        names
            .confirmed
            .extend(come_up.into_iter().filter(is_private));
        names.redactor = self.given.and(&names.unchecked).and(&names.confirmed);
        names.redactor.mask(text).into_owned()
    }

    /// For words that are only read by people.
    pub fn sentence(&self, text: &str) -> String {
        secrets::mask_sentence(&self.all.mask(text))
    }

    /// For a command that is only read by people.
    pub fn script(&self, text: &str) -> String {
        secrets::mask_script(&self.all.mask(text))
    }

    /// For what a probe printed. It may have printed anything, and nothing depends on its words, so
    /// a value of an env file is masked here whatever its name is.
    pub fn probe_output(&self, text: &str) -> String {
        secrets::mask_sentence(&self.all.and(&self.other_values).mask(text))
    }
}

/// The secrets that these env files hold, and their other values that are not commonplace.
fn values_in(files: &[PathBuf]) -> (Vec<String>, Vec<String>) {
    let mut found_secrets = Vec::new();
    let mut others = Vec::new();
    for file in files {
        let text = env_files::read(file).or_log(format_args!("read {}", file.display()));
        for setting in env_file::settings(&text.unwrap_or_default()) {
            for value in [setting.value.to_owned(), setting.unescaped()] {
                found_secrets.extend(secrets::secrets_of_setting(setting.name, &value));
                if !setting.is_commented_out && !secrets::is_commonplace(&value) {
                    others.push(value);
                }
            }
        }
    }
    found_secrets.sort();
    found_secrets.dedup();
    (found_secrets, others)
}
