//! `init --ci`: writes the workflow for a forge, and lists the settings that remain to be made there.

use super::outcome::Outcome;
use crate::model::error::{During, Error, Result};
use crate::model::policy::FILE_NAME;
use crate::ops::context::Context;
use crate::ops::publish::{ForgeKind, gitlab_project};
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use crate::trust::config;

const ACTION: &str = include_str!("../../../action.yml");
const SCRIPTS: [(&str, &str); 5] = [
    ("action", include_str!("../../../ci/action")),
    ("fetch", include_str!("../../../ci/fetch")),
    ("install", include_str!("../../../ci/install")),
    ("record", include_str!("../../../ci/record")),
    ("test", include_str!("../../../ci/test")),
];
const GITHUB_TEST: &str = include_str!("../../../ci/templates/github-test.yml");
const GITHUB_RECORD: &str = include_str!("../../../ci/templates/github-record.yml");
const GITEA: &str = include_str!("../../../ci/templates/gitea.yml");
const GITLAB: &str = include_str!("../../../ci/templates/gitlab.yml");
const GITLAB_ROOT: &str = include_str!("../../../ci/templates/gitlab-root.yml");

const GITLAB_FILE: &str = ".gitlab/receipts.yml";
const GITLAB_ROOT_FILE: &str = ".gitlab-ci.yml";

const MAKE_KEY: &str = "make a key for CI, for which you need the program minisign: minisign -G -W -s ~/ci.key -p ~/ci.pub && git receipt key trust ci ~/ci.pub";
const NAME_PROGRAM: &str = "in both jobs, fill in `release` and `checksum`: the web address of a folder with git-receipt's .tar.gz archive, and its SHA-256; \
    or give `source` and `rev`, to build it in each job";
const REQUIRE_STATUS: &str =
    "have the default branch's rule require the status `receipts` and the job `test`";

pub fn write_workflow(context: &Context, forge: ForgeKind, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    if repo.is_bare() {
        return Err(Error::usage(
            "a bare repository has no files to add a workflow to",
            "run it in a clone",
        ));
    }
    let branch = config::base_branch(repo)
        .map(|(name, _)| name)
        .or(repo.head().branch);
    let branch = quoted(branch.as_deref().unwrap_or("main"));
    let for_branch = |template: &str| template.replace("DEFAULT_BRANCH", &branch);

    let mut settings = vec![MAKE_KEY.to_owned()];
    match forge {
        ForgeKind::GitHub => {
            let workflow = ".github/workflows/receipts.yml";
            write_new(repo, workflow, &for_branch(GITHUB_TEST), outcome)?;
            write_new(
                repo,
                ".github/workflows/receipts-record.yml",
                GITHUB_RECORD,
                outcome,
            )?;
            write_action(repo, ".github/actions/git-receipt", outcome)?;
            settings.extend([
                "on GitHub, make the environment `receipts`, limit it to the default branch, and give it the secret RECEIPT_SECRET_KEY with the text of ci.key".to_owned(),
                NAME_PROGRAM.to_owned(),
                format!("install your toolchain where {workflow} says so"),
                format!("merge these files and {FILE_NAME}; then {REQUIRE_STATUS}, both from GitHub Actions, and remove your old test job"),
            ]);
        }
        ForgeKind::Gitea => {
            let workflow = ".gitea/workflows/receipts.yml";
            let root = repo.root()?;
            if root.join(".github/workflows").is_dir() && !root.join(".gitea/workflows").is_dir() {
                settings.push("move your workflows from .github/workflows to .gitea/workflows, since Gitea reads only one of the two".to_owned());
            }
            write_new(repo, workflow, &for_branch(GITEA), outcome)?;
            write_action(repo, ".gitea/actions/git-receipt", outcome)?;
            settings.extend([
                "on Gitea 1.26 or later, add the secrets RECEIPT_SECRET_KEY, with the text of ci.key, and RECEIPT_TOKEN, a token with the scope `write:repository`".to_owned(),
                NAME_PROGRAM.to_owned(),
                format!("install your toolchain where {workflow} says so"),
                format!("merge these files and {FILE_NAME}; then {REQUIRE_STATUS}, and remove your old test job"),
            ]);
        }
        ForgeKind::GitLab => {
            let project = gitlab_project(context).unwrap_or_default();
            if project.is_empty() {
                settings.push(format!(
                    "in {GITLAB_FILE}, set RECEIPT_PROJECT to the project's path"
                ));
            }
            let pipeline = GITLAB.replace(": PROJECT_PATH", &format!(": {}", quoted(&project)));
            write_new(repo, GITLAB_FILE, &with_scripts(&pipeline), outcome)?;
            match files::read(&repo.root()?.join(GITLAB_ROOT_FILE))? {
                None => write_new(repo, GITLAB_ROOT_FILE, GITLAB_ROOT, outcome)?,
                Some(theirs) if memchr::memmem::find(&theirs, GITLAB_FILE.as_bytes()).is_some() => {}
                Some(_) => settings.push(format!(
                    "add `- local: {GITLAB_FILE}` under `include:` in {GITLAB_ROOT_FILE}; if you then remove your last job, give the job `receipts` a `stage`"
                )),
            }
            settings.extend([
                "on GitLab, set the variable RECEIPT_IMAGE to an image with git, git-receipt and your toolchain".to_owned(),
                "add two protected variables, scoped to the environment `receipts`: GIT_RECEIPT_KEY, of type File, with the text of ci.key; and GIT_RECEIPT_TOKEN, a Maintainer's project token with the scope `api`".to_owned(),
                format!("merge these files and {FILE_NAME}; then protect the default branch, and switch on \"Pipelines must succeed\""),
            ]);
        }
    }
    outcome.advice.extend(settings);
    Ok(())
}

/// A JSON string is one in YAML too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The job that holds the key has no checkout to read scripts from, so they stand in the file itself.
fn with_scripts(template: &str) -> String {
    const INDENT: &str = "      ";
    SCRIPTS
        .iter()
        .fold(template.to_owned(), |text, (name, script)| {
            let indented = |line: &str| format!("{INDENT}  {line}").trim_end().to_owned() + "\n";
            let lines: String = script.lines().skip(1).map(indented).collect();
            text.replace(
                &format!("SCRIPT {name}\n"),
                &format!("(\n{lines}{INDENT})\n"),
            )
        })
}

/// A workflow is the user's to edit, so one that exists is kept.
fn write_new(repo: &Repo, name: &str, text: &str, outcome: &mut Outcome) -> Result<()> {
    let path = repo.root()?.join(name);
    match files::read(&path)? {
        None => {
            files::replace(&path, text.as_bytes())?;
            outcome.done.push(format!("wrote {name}"));
        }
        Some(theirs) if theirs == text.as_bytes() => {}
        Some(_) => outcome.advice.push(format!(
            "{name} is kept as it is; to have it written anew, delete it first"
        )),
    }
    Ok(())
}

/// A copy of this version's action, so that the project depends on no other repository.
fn write_action(repo: &Repo, folder: &str, outcome: &mut Outcome) -> Result<()> {
    let scripts = SCRIPTS.map(|(name, script)| (format!("{folder}/ci/{name}"), script));
    let mut own = Outcome::default();
    for (name, text) in scripts
        .iter()
        .chain([&(format!("{folder}/action.yml"), ACTION)])
    {
        write_new(repo, name, text, &mut own)?;
    }
    for (name, _) in &scripts {
        platform::set_mode(&repo.root()?.join(name), 0o755)
            .during(format_args!("make {name} executable"))?;
    }
    if !own.done.is_empty() {
        outcome.done.push(format!("wrote the action to {folder}"));
    }
    if !own.advice.is_empty() {
        outcome.advice.push(format!(
            "{folder} differs from this version's action; to update it, delete it first"
        ));
    }
    Ok(())
}
