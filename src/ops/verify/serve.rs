//! The host's side: builds the tree that it is sent, runs the job, and signs what it saw.

use super::connection::{Connection, LONGEST_SILENCE, Sender, unexpected};
use super::host_cache::{self, ObjectCache};
use super::run_replay::{Performed, perform};
use crate::ecosystem::isolation::isolated_variables;
use crate::model::error::{During, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::model::protocol::{BANNER, Hello, Message, ReplayRequest};
use crate::model::receipt::{Definition, Digest, Expectation, contained, validate_glob};
use crate::model::secrets::Redactor;
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation};
use crate::sys::git::{ObjectFormat, Repo};
use crate::sys::process::{Cancellation, Launch, Sink, TimedReader};
use crate::trust::config;
use crate::trust::signing::Key;
use crate::worktree::checkout::{Contents, large_file_path};
use std::collections::BTreeSet;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::{env, fs};
use tempfile::NamedTempFile;

/// Sends the output of a replay to whoever asked for it.
struct RequesterSink<'a> {
    sender: &'a Sender,
    cancellation: &'a Cancellation,
}

impl Sink for RequesterSink<'_> {
    fn output(&self, _: usize, chunk: &[u8]) {
        if self.sender.send_data(chunk).is_err() {
            self.cancellation.hang_up();
        }
    }

    fn progress(&self, text: &str) {
        let text = text.to_owned();
        self.sender
            .send(&Message::Progress { text })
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

    let input = TimedReader::stdin(LONGEST_SILENCE, &cancellation).during("open standard input")?;
    let on_loss = cancellation.clone();
    let connection = Connection::new(BufReader::new(input), output, move || on_loss.hang_up());

    let outcome =
        Server::start(&connection, &cancellation).and_then(|server| server.answer_requests());
    if let Err(cause) = &outcome {
        let report = Message::Error {
            message: cause.message.clone(),
            hint: cause.hint.clone(),
        };
        connection
            .sender
            .send(&report)
            .or_log("report an error to the requester");
    }
    host_cache::evict().and(outcome)
}

struct Server<'a> {
    connection: &'a Connection,
    cancellation: &'a Cancellation,
    key: Key,
    /// The command, such as a sandbox, that every process is started through.
    wrapper: Vec<String>,
}

impl<'a> Server<'a> {
    /// Reads this host's settings, and exchanges greetings with the requester.
    fn start(connection: &'a Connection, cancellation: &'a Cancellation) -> Result<Self> {
        let server = Self {
            connection,
            cancellation,
            key: config::key_file(None)?.open()?,
            wrapper: config::wrapper(None)?,
        };
        server.send(&Message::Hello(Box::new(Hello {
            key: server.key.public().to_owned(),
            environment: record::this_machine(),
            ..Hello::ours()
        })))?;
        match connection.message()? {
            Message::Hello(hello) if hello.protocol > 0 => Ok(server),
            _ => Err(unexpected()),
        }
    }

    fn send(&self, message: &Message) -> Result<()> {
        self.connection.sender.send(message)
    }

    fn answer_requests(&self) -> Result<()> {
        let mut cache: Option<ObjectCache> = None;
        loop {
            let message = match self.connection.message() {
                Ok(message) => message,
                Err(cause)
                    if cause.is(FailureKind::ConnectionLost) || cause.is(FailureKind::TimedOut) =>
                {
                    return Ok(());
                }
                Err(cause) => return Err(cause),
            };
            match (message, &cache) {
                (Message::Open { project, format }, _) => {
                    cache = Some(self.open_cache(&project, &format)?);
                }
                (Message::Pack { objects }, Some(cache)) => self.receive_pack(cache, objects)?,
                (Message::Replay(request), Some(cache)) => self.replay(cache, &request)?,
                (Message::Tools { commands }, _) => self.send_tool_versions(&commands)?,
                _ => return Err(unexpected()),
            }
        }
    }

    /// Also tells the requester which trees and histories it need not send.
    fn open_cache(&self, project: &str, format: &str) -> Result<ObjectCache> {
        let format = ObjectFormat::named(format).ok_or_else(unexpected)?;
        let cache = ObjectCache::open(project, format)?;
        let trees = cache.whole_trees().into_iter().map(Into::into).collect();
        let histories = cache.whole_histories();
        self.send(&Message::Have { trees, histories })?;
        Ok(cache)
    }

    fn receive_pack(&self, cache: &ObjectCache, objects: usize) -> Result<()> {
        cache
            .repo
            .read_pack(objects, |git| self.connection.receive_stream(git, u64::MAX))
    }

    fn send_tool_versions(&self, commands: &[String]) -> Result<()> {
        let folder = tempfile::tempdir().during("make a scratch folder")?;
        let variables = isolated_variables(&[], None, folder.path());
        let launch = Launch {
            wrapper: self.wrapper.clone(),
            ..Launch::new(folder.path().to_owned(), variables, self.cancellation)
        };
        let redactor = Redactor::new(env::vars_os());
        let tools =
            record::tool_versions(commands, &launch, &|text| redactor.mask(text).into_owned());
        self.send(&Message::Versions { tools })
    }

    fn replay(&self, cache: &ObjectCache, request: &ReplayRequest) -> Result<()> {
        let definition = &request.job.definition;
        if !stays_in_checkout(definition)
            || !definition.unknown.is_empty()
            || definition.history != request.history.is_some()
        {
            return Err(unexpected());
        }
        if let Some(histories) = &request.history {
            cache.accept_histories(histories)?;
        }
        let repo = &cache.repo;
        let tree = request.tree.get().ok_or_else(unexpected)?;
        let contents = Contents::of(repo, tree, request.commit)?;
        self.receive_large_files(repo, &contents)?;

        let sink = RequesterSink {
            sender: &self.connection.sender,
            cancellation: self.cancellation,
        };
        let mut context = Context::new(repo.clone(), repo.git_dir().to_owned(), &sink);
        context.cancellation = self.cancellation.clone();
        let isolation = Isolation {
            original: workspace_if_here(request),
            wrapper: self.wrapper.clone(),
            ..Isolation::default()
        };
        let performed = perform(&context, request, &isolation, |tests| {
            self.ask_regressed(tests)
        })?;

        let mut whole_trees: Vec<ObjectId> = contents.parts.iter().map(|part| part.tree).collect();
        if request.commit.is_some() {
            whole_trees.extend(
                repo.tree_of(request.commit)
                    .or_log("read the commit's tree"),
            );
        }
        cache.remember(whole_trees)?;
        self.send_result(performed)
    }

    /// How many of these failing tests passed in the original, if the requester knows.
    fn ask_regressed(&self, tests: Vec<String>) -> Result<Option<u64>> {
        self.send(&Message::Failing { tests })?;
        match self.connection.message()? {
            Message::Regressed { count } => Ok(count),
            _ => Err(unexpected()),
        }
    }

    /// Sends the evidence, and then the signed receipt.
    fn send_result(&self, mut performed: Performed) -> Result<()> {
        record::seal_evidence(&mut performed.receipt, &mut performed.bundle);
        for (name, bytes) in performed.bundle.parts {
            self.connection
                .sender
                .send_stream(&Message::Part { name }, bytes.as_slice())?;
        }
        self.send(&Message::Receipt {
            line: self.key.seal(performed.receipt)?.line,
            kept: performed.kept_checkout,
        })
    }

    fn receive_large_files(&self, repo: &Repo, contents: &Contents) -> Result<()> {
        let missing: BTreeSet<Digest> = contents
            .large_files
            .iter()
            .filter(|file| !file.stored_at.exists())
            .map(|file| file.digest)
            .collect();
        let large_files = missing.into_iter().collect();
        self.send(&Message::Want { large_files })?;

        loop {
            match self.connection.message()? {
                Message::LargeFile { digest } => self.receive_large_file(repo, digest)?,
                Message::End => return Ok(()),
                _ => return Err(unexpected()),
            }
        }
    }

    /// Stores it only if its bytes have that digest.
    fn receive_large_file(&self, repo: &Repo, digest: Digest) -> Result<()> {
        const ACTION: &str = "store an LFS file";
        let mut draft = NamedTempFile::new_in(repo.git_dir()).during(ACTION)?;
        self.connection.receive_stream(&mut draft, u64::MAX)?;
        let received = draft
            .reopen()
            .and_then(Digest::of_reader)
            .or_log("read a received LFS file");
        if received != Some(digest) {
            return Err(unexpected());
        }

        let path = large_file_path(repo, digest);
        fs::create_dir_all(path.with_file_name("")).during(ACTION)?;
        draft
            .persist(path)
            .map_err(|failure| failure.error)
            .during(ACTION)?;
        Ok(())
    }
}

/// Expectations are checked outside the wrapper, so they must not reach beyond the checkout.
fn stays_in_checkout(definition: &Definition) -> bool {
    let directory = &definition.directory;
    let is_valid_expectation = |text: &String| Expectation::validate(text, directory).is_ok();
    let is_valid_glob = |pattern: &String| validate_glob(pattern, directory).is_ok();
    contained(directory).is_some()
        && definition.expect.iter().all(is_valid_expectation)
        && definition.junit.iter().all(is_valid_glob)
}

/// The requester's workspace, if this machine has it. A path that is no repository here, or that
/// holds our own checkouts, is another folder with the same name.
fn workspace_if_here(request: &ReplayRequest) -> Option<PathBuf> {
    let path = PathBuf::from(request.original.as_ref()?);
    if path.join(".git").exists() && !env::temp_dir().starts_with(&path) {
        Some(path)
    } else {
        None
    }
}
