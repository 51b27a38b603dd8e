//! The host's side: builds the tree that it is sent, runs the job, and signs what it saw.

use super::cache::{self, ObjectCache};
use super::connection::{Link, Sender, unexpected};
use super::perform::perform;
use crate::model::error::{During, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::protocol::{BANNER, Hello, Message, Request};
use crate::model::receipt::{Digest, Expectation, contained};
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation};
use crate::sys::git::{ObjectFormat, Repo};
use crate::sys::process::{Cancellation, Launch, PatientReader, Sink};
use crate::trust::config;
use crate::trust::signing::Key;
use crate::worktree::checkout::{Contents, large_file_path};
use std::io::{BufReader, Write};
use std::time::Duration;

/// A requester pings far more often. Silence this long means that the network has gone.
const PATIENCE: Duration = Duration::from_secs(90);

/// Sends the output of a replay to whoever asked for it.
struct Requester<'a> {
    sender: &'a Sender,
    cancellation: &'a Cancellation,
}

impl Sink for Requester<'_> {
    fn output(&self, _: usize, chunk: &[u8]) {
        if self.sender.send_data(chunk).is_err() {
            self.cancellation.hang_up();
        }
    }

    fn progress(&self, text: &str) {
        self.sender
            .send(&Message::Progress {
                text: text.to_owned(),
            })
            .or_log("report progress");
    }

    fn wants_masked(&self) -> bool {
        true
    }
}

/// Answers requests on standard input until it closes. Losing it ends whatever is running.
pub fn serve(mut output: impl Write + Send + 'static) -> Result<()> {
    let cancellation = Cancellation::new();
    cancellation.catch_signals();
    output
        .write_all(BANNER)
        .and_then(|()| output.flush())
        .during("greet the requester")?;
    let input = BufReader::new(
        PatientReader::stdin(PATIENCE, &cancellation).during("open standard input")?,
    );
    let on_loss = cancellation.clone();
    let link = Link::new(input, output, move || on_loss.hang_up());
    let outcome = answer_requests(&link, &cancellation);
    if let Err(cause) = &outcome {
        let _ = link.sender.send(&Message::Error {
            message: cause.message.clone(),
            hint: cause.hint.clone(),
        });
    }
    cache::evict().and(outcome)
}

fn answer_requests(link: &Link, cancellation: &Cancellation) -> Result<()> {
    let key = config::key_file(None)?.open()?;
    let wrapper = config::wrapper(None)?;
    link.sender.send(&Message::Hello(Hello {
        key: key.public().to_owned(),
        environment: record::this_machine(),
        ..Hello::ours()
    }))?;
    let Message::Hello(Hello { protocol: 1.., .. }) = link.message()? else {
        return Err(unexpected());
    };
    let mut cache: Option<ObjectCache> = None;
    loop {
        let message = match link.message() {
            Err(cause) if cause.is(FailureKind::ConnectionLost) => return Ok(()),
            message => message?,
        };
        match (message, &cache) {
            (Message::Open { project, format }, _) => {
                let opened = ObjectCache::open(
                    &project,
                    ObjectFormat::named(&format).ok_or_else(unexpected)?,
                )?;
                link.sender.send(&Message::Have {
                    trees: opened.whole_trees().into_iter().map(Into::into).collect(),
                })?;
                cache = Some(opened);
            }
            (Message::Pack { objects }, Some(cache)) => cache
                .repo
                .read_pack(objects, |git| link.receive_stream(git, u64::MAX))?,
            (Message::Replay(request), Some(cache)) => {
                let requester = Requester {
                    sender: &link.sender,
                    cancellation,
                };
                let mut context = Context::new(
                    cache.repo.clone(),
                    cache.repo.git_dir().to_owned(),
                    &requester,
                );
                context.cancellation = cancellation.clone();
                replay(&context, link, cache, &request, &key, &wrapper)?
            }
            (Message::Tools { commands }, _) => {
                let folder = tempfile::tempdir().during("make a scratch folder")?;
                let variables =
                    crate::ecosystem::isolation::isolated_variables(&[], None, folder.path());
                let launch = Launch {
                    wrapper: wrapper.clone(),
                    ..Launch::new(folder.path().to_owned(), variables, cancellation)
                };
                link.sender.send(&Message::Versions {
                    tools: record::tool_versions(&commands, &launch, &record::masker()),
                })?;
            }
            _ => return Err(unexpected()),
        }
    }
}

fn replay(
    context: &Context,
    link: &Link,
    cache: &ObjectCache,
    request: &Request,
    key: &Key,
    wrapper: &[String],
) -> Result<()> {
    let (repo, definition) = (&cache.repo, &request.job.definition);
    // Expectations are checked outside the wrapper, so they must not reach beyond the checkout.
    let is_contained = contained(&definition.directory).is_some()
        && definition
            .expect
            .iter()
            .all(|text| Expectation::validate(text, &definition.directory).is_ok())
        && definition.junit.iter().all(|pattern| {
            crate::model::receipt::validate_glob(pattern, &definition.directory).is_ok()
        });

    let tree = request
        .tree
        .get()
        .filter(|_| is_contained && definition.unknown.is_empty())
        .ok_or_else(unexpected)?;
    let commit = request.commit;
    let contents = Contents::of(repo, tree, commit)?;
    receive_large_files(link, repo, &contents)?;

    let isolation = Isolation {
        original: request.original.as_ref().map(Into::into),
        wrapper: wrapper.to_vec(),
        ..Isolation::default()
    };
    // A path that is not a workspace on this machine, or that holds our own files, is only a namesake.
    let is_here = |original: &std::path::PathBuf| {
        original.join(".git").exists() && !std::env::temp_dir().starts_with(original)
    };
    let isolation = Isolation {
        original: isolation.original.filter(is_here),
        ..isolation
    };
    let mut performed = perform(context, request, &isolation, |tests| {
        link.sender.send(&Message::Failing { tests })?;
        if let Message::Regressed { count } = link.message()? {
            Ok(count)
        } else {
            Err(unexpected())
        }
    })?;
    cache.remember(
        contents
            .parts
            .iter()
            .map(|part| part.tree)
            .chain(commit.and_then(|commit| repo.tree_of(Some(commit)).ok())),
    )?;

    record::seal_evidence(&mut performed.receipt, &mut performed.bundle);
    for (name, bytes) in &performed.bundle.parts {
        link.sender
            .send_stream(&Message::Part { name: name.clone() }, bytes.as_slice())?;
    }
    link.sender.send(&Message::Receipt {
        line: key.seal(performed.receipt)?.line,
        kept: performed.kept,
    })
}

fn receive_large_files(link: &Link, repo: &Repo, contents: &Contents) -> Result<()> {
    let missing = contents
        .large_files
        .iter()
        .filter(|file| !file.stored_at.exists())
        .map(|file| file.digest);
    let large_files: std::collections::BTreeSet<Digest> = missing.collect();
    link.sender.send(&Message::Want {
        large_files: large_files.into_iter().collect(),
    })?;
    loop {
        let digest = match link.message()? {
            Message::LargeFile { digest } => digest,
            Message::End => return Ok(()),
            _ => return Err(unexpected()),
        };
        let mut draft =
            tempfile::NamedTempFile::new_in(repo.git_dir()).during("store an LFS file")?;
        link.receive_stream(&mut draft, u64::MAX)?;
        let path = large_file_path(
            repo,
            draft
                .reopen()
                .and_then(Digest::of_reader)
                .ok()
                .filter(|seen| *seen == digest)
                .ok_or_else(unexpected)?,
        );
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| draft.persist(path).map_err(|failure| failure.error))
            .during("store an LFS file")?;
    }
}
