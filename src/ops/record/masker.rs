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
use std::path::{Path, PathBuf};

/// What is signed needs it only before a text is cut short, since `Recorder::issue` masks the rest.
pub struct Masker {
    /// Whose tracked files tell which values are no secret.
    repo: Repo,
    /// The secrets of the environment and of the command's arguments.
    given: Redactor,
    /// Those, and the secrets of the env files.
    all: Redactor,
    values: FileValues,
    in_names: Mutex<NameSecrets>,
}

/// What the env files hold.
#[derive(Clone, Default)]
struct FileValues {
    secrets: Vec<String>,
    /// Those that are neither secrets nor commonplace.
    others: Vec<String>,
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
        Self::build(
            repo,
            Redactor::new(env::vars_os()),
            FileValues::default().and(files),
        )
    }

    /// Also knows what was typed into `job`, and the `variables` that it gets. It runs in `repo`,
    /// which is the one of `context` or a fresh checkout.
    pub fn of_job(context: &Context, repo: &Repo, job: &Job, variables: &Variables) -> Self {
        let given = Redactor::new(env::vars_os().chain(variables.clone()));
        let given = given.and(&job.typed_secrets());
        let values = FileValues::default().and(&env_files::find(&context.repo));
        Self::build(repo, given, values)
    }

    /// Also knows what a run has written to the env files since.
    pub fn after_run(&self) -> Self {
        let values = self.values.clone().and(&env_files::find(&self.repo));
        Self::build(&self.repo, self.given.clone(), values)
    }

    fn build(repo: &Repo, given: Redactor, mut values: FileValues) -> Self {
        // A log is searched for paths into the workspace, which a mask must not hide.
        if let Some(root) = repo.root().ok().and_then(Path::to_str) {
            values.secrets.retain(|secret| !root.contains(secret));
        }
        let all = given.and(&values.secrets);
        Self {
            repo: repo.clone(),
            in_names: Mutex::new(NameSecrets {
                unchecked: values.secrets.clone(),
                confirmed: Vec::new(),
                redactor: all.clone(),
            }),
            given,
            all,
            values,
        }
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

    /// For what a probe or `requires` printed. It may have printed anything, and nothing depends on its words, so
    /// a value of an env file is masked here whatever its name is.
    pub fn probe_output(&self, text: &str) -> String {
        secrets::mask_sentence(&self.all.and(&self.values.others).mask(text))
    }
}

impl FileValues {
    /// With those of these files added.
    fn and(mut self, files: &[PathBuf]) -> Self {
        for file in files {
            let text = env_files::read(file).or_log(format_args!("read {}", file.display()));
            for setting in env_file::settings(&text.unwrap_or_default()) {
                for value in [setting.value.to_owned(), setting.unescaped()] {
                    self.secrets
                        .extend(secrets::secrets_of_setting(setting.name, &value));
                    if !setting.is_commented_out && !secrets::is_commonplace(&value) {
                        self.others.push(value);
                    }
                }
            }
        }
        self.secrets.sort();
        self.secrets.dedup();
        self
    }
}
