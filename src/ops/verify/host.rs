//! The requester's side of a replay on another host.

use super::connection::{Connection, LONGEST_SILENCE, unexpected};
use super::login::{serve_command, ssh_client};
use super::run_replay::CountRegressed;
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::history::{Histories, History};
use crate::model::ids::ObjectId;
use crate::model::protocol::{self, Frame, Hello, Message, ReplayRequest};
use crate::model::receipt::{Definition, Digest, Signed, StoreLine};
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::ops::context::Context;
use crate::storage::evidence::{Bundle, MAX_PART_BYTES};
use crate::sys::git::Repo;
use crate::sys::process::{Cancellation, Sink, Ssh};
use crate::trust::config;
use crate::trust::signing::{self, Signature};
use crate::worktree::checkout::{Contents, Part};
use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;

/// How many of the host's trees a pack is made against.
const MAX_BASES: usize = 4;
/// How many parts of evidence a host may send.
const MAX_PARTS: usize = 16;
/// How much of ssh's standard error is quoted.
const MAX_QUOTED_CHARS: usize = 400;

pub struct Host {
    name: String,
    ssh: Ssh,
    connection: Connection,
    cancellation: Cancellation,
    pub hello: Hello,
}

/// A finished replay.
pub struct Answer {
    pub signed: Signed,
    pub bundle: Bundle,
    /// Where the checkout was left, if that was asked for.
    pub kept_checkout: Option<String>,
}

/// What a host has whole, and need not be sent.
struct Cached {
    trees: Vec<ObjectId>,
    histories: Vec<History>,
}

impl Host {
    pub fn connect(context: &Context, name: &str) -> Result<Self, Reason> {
        let repo = &context.repo;
        let cancellation = context.cancellation.clone();
        // Logging in may need the user's answer to a prompt.
        let timeout = repo.network_timeout().map_err(|cause| {
            Code::HostUnreachable.because(format!("{}; {}", cause.message, cause.hint))
        })?;
        let started = Ssh::connect(
            &ssh_client(repo),
            name,
            &serve_command(repo, name),
            timeout,
            &cancellation,
        );
        let (ssh, output, mut input) = started.map_err(|cause| {
            Code::HostUnreachable.because(format!("could not start ssh: {cause}"))
        })?;

        if protocol::skip_to_banner(&mut input).is_err() {
            // Closing the pipes lets ssh end.
            drop(output);
            drop(input);
            return Err(why_no_banner(ssh, name, &cancellation));
        }

        input.get_mut().timeout = timeout.min(LONGEST_SILENCE);
        let host = Self {
            name: name.to_owned(),
            ssh,
            connection: Connection::new(input, output, || ()),
            cancellation,
            hello: Hello::default(),
        };
        host.exchange_hellos()
    }

    fn exchange_hellos(self) -> Result<Self, Reason> {
        // If the host has gone already, reading tells why.
        self.connection
            .sender
            .send(&Message::Hello(Hello::ours().into()))
            .or_log("greet the host");
        match self.connection.message() {
            Ok(Message::Hello(hello)) if hello.protocol >= protocol::VERSION => Ok(Self {
                hello: *hello,
                ..self
            }),
            Ok(_) => Err(self.fail(unexpected())),
            Err(cause) => Err(self.fail(cause)),
        }
    }

    /// Gives what ssh wrote to its standard error.
    pub fn close(self) -> String {
        drop(self.connection);
        let (_, said) = self.ssh.close();
        said
    }

    /// Closes the connection, and says what `cause` means for the verdict.
    pub fn fail(self, cause: Error) -> Reason {
        let name = self.name.clone();
        let cancellation = self.cancellation.clone();
        let cause = self.underlying(cause);
        let said = text::clip(&self.close(), MAX_QUOTED_CHARS);

        if cancellation.is_requested() {
            interrupted()
        } else if cause.is(FailureKind::ConnectionLost) || cause.is(FailureKind::TimedOut) {
            Code::HostUnreachable.because(format!("{name}: {}. {said}", cause.message).trim())
        } else {
            Code::HostFailed.because(format!("{name}: {}; {}", cause.message, cause.hint))
        }
    }

    /// A write fails as soon as the host has gone. An error that it sent first explains more.
    fn underlying(&self, cause: Error) -> Error {
        if cause.is(FailureKind::ConnectionLost) {
            while !self.cancellation.is_requested() {
                if let Err(last) = self.connection.frame() {
                    return last;
                }
            }
        }
        cause
    }

    /// Fails if the host's git-receipt is too old to run `definition`.
    pub fn ensure_supports(&self, definition: &Definition) -> Result<(), Reason> {
        for (feature, is_needed) in [
            (protocol::HISTORY_FEATURE, definition.history),
            (protocol::INPUTS_FEATURE, !definition.inputs.is_empty()),
            (protocol::REQUIRES_FEATURE, !definition.requires.is_empty()),
            (protocol::TEARDOWN_FEATURE, !definition.teardown.is_empty()),
        ] {
            if is_needed && !self.hello.offers(feature) {
                return Err(Code::UnknownFormat.because(format!(
                    "the check has `{feature}`, which the git-receipt on {} ({}) does not know; \
                 upgrade it there",
                    self.name, self.hello.version
                )));
            }
        }
        Ok(())
    }

    pub fn ensure_runs_experiments(&self) -> Result<(), Reason> {
        if self.hello.offers(protocol::EXPERIMENT_FEATURE) {
            return Ok(());
        }
        Err(Code::UnknownFormat.because(format!(
            "the git-receipt on {} ({}) does not know `--against`; upgrade it there",
            self.name, self.hello.version
        )))
    }

    pub fn tool_versions(&self, commands: Vec<String>) -> Result<BTreeMap<String, String>> {
        self.connection.sender.send(&Message::Tools { commands })?;
        match self.connection.message()? {
            Message::Versions { tools } => Ok(tools),
            _ => Err(unexpected()),
        }
    }

    pub fn replay(
        &self,
        repo: &Repo,
        request: &ReplayRequest,
        regressed: CountRegressed,
        sink: &dyn Sink,
    ) -> Result<Answer> {
        let tree = request.tree.get().ok_or_else(unexpected)?;
        let contents = Contents::of(repo, tree, request.commit)?;
        sink.progress("sending the files");
        self.send_objects(repo, &contents, request.history.as_ref())?;
        let sender = &self.connection.sender;
        sender.send(&Message::Replay(Box::new(request.clone())))?;

        let mut bundle = Bundle::default();
        loop {
            let message = match self.connection.frame()? {
                Frame::Message(message) => message,
                Frame::Data(chunk) => {
                    sink.output(0, &chunk);
                    continue;
                }
            };
            match message {
                Message::Progress { text } => sink.progress(&text),
                Message::Want { large_files } => self.send_large_files(&contents, &large_files)?,
                Message::Failing { tests } => {
                    let count = regressed(&tests);
                    sender.send(&Message::Regressed { count })?;
                }
                Message::Part { name } if bundle.parts.len() < MAX_PARTS => {
                    let mut bytes = Vec::new();
                    self.connection.receive_stream(&mut bytes, MAX_PART_BYTES)?;
                    bundle.parts.insert(name, bytes);
                }
                Message::Receipt { line, kept } => {
                    return Ok(Answer {
                        signed: open_answer(line, request, &bundle)?,
                        bundle,
                        kept_checkout: kept,
                    });
                }
                _ => return Err(unexpected()),
            }
        }
    }

    /// Has the host open its cache for this project.
    fn open_cache(&self, repo: &Repo) -> Result<Cached> {
        let address = match config::default_remote(repo) {
            Some(remote) => repo.push_url(&remote),
            None => repo.common_dir().display().to_string(),
        };
        self.connection.sender.send(&Message::Open {
            project: Digest::of(address).hex(),
            format: repo.format().name().to_owned(),
        })?;
        match self.connection.message()? {
            Message::Have { trees, histories } => Ok(Cached {
                trees: trees.iter().filter_map(|tree| tree.get()).collect(),
                histories,
            }),
            _ => Err(unexpected()),
        }
    }

    fn send_objects(
        &self,
        repo: &Repo,
        contents: &Contents,
        histories: Option<&Histories>,
    ) -> Result<()> {
        let cached = self.open_cache(repo)?;
        let project = contents.project();
        let index = histories.map(|histories| histories.index);
        let history_of = |part: &Part| histories?.of(part.commit);

        self.send_part(repo, project, index, history_of(project), &cached)?;
        for part in contents.submodules() {
            self.send_part(part.source_or(repo), part, None, history_of(part), &cached)?;
        }
        Ok(())
    }

    /// `index` is one more tree to send.
    fn send_part(
        &self,
        source: &Repo,
        part: &Part,
        index: Option<ObjectId>,
        history: Option<&History>,
        cached: &Cached,
    ) -> Result<()> {
        let send = |objects: usize, pack: &mut dyn Read| {
            let heading = Message::Pack { objects };
            self.connection.sender.send_stream(&heading, pack)
        };
        let on_both_sides = cached.trees.iter().filter(|tree| source.has(**tree));
        let mut bases: Vec<ObjectId> = on_both_sides.copied().take(MAX_BASES).collect();
        let committed = source.tree_of(part.commit)?;

        let Some(history) = history else {
            let trees = [part.tree, committed];
            return source.write_pack(&trees, part.commit.as_slice(), &bases, send);
        };
        source.write_history_pack(history, &cached.histories, &bases, send)?;
        // The history has brought the commit and its files.
        if part.commit.is_some() {
            bases.insert(0, committed);
        }
        let trees: Vec<ObjectId> = index.into_iter().chain([part.tree]).collect();
        source.write_pack(&trees, &[], &bases, send)
    }

    /// Only files of the tree are ever sent, whatever the host asks for.
    fn send_large_files(&self, contents: &Contents, wanted: &[Digest]) -> Result<()> {
        let sender = &self.connection.sender;
        let mut unsent: HashSet<&Digest> = wanted.iter().collect();
        for large in &contents.large_files {
            let digest = large.digest;
            if unsent.remove(&digest)
                && let Some(file) = File::open(&large.stored_at).or_log("open an LFS file")
            {
                sender.send_stream(&Message::LargeFile { digest }, file)?;
            }
        }
        sender.send(&Message::End)
    }
}

fn interrupted() -> Reason {
    Code::Interrupted.because("it was interrupted before it finished")
}

/// Waits for ssh to end, and says why `serve` did not start.
fn why_no_banner(ssh: Ssh, name: &str, cancellation: &Cancellation) -> Reason {
    let (exit_code, said) = ssh.close();
    if cancellation.is_requested() {
        return interrupted();
    }
    match exit_code {
        // A shell's codes for a missing command. Ours gives them too, if ssh itself is missing.
        Some(126 | 127) if !said.contains("ssh: not found") => {
            Code::CommandNotFound.because(format!(
                "git-receipt was not found on {name}; install it there, or say where it is with \
                 `git config receipt.{name}.path PATH`"
            ))
        }
        Some(0) => Code::HostFailed.because(format!(
            "{name} answered with something other than `git-receipt serve`"
        )),
        _ => {
            let said = text::clip(&said, MAX_QUOTED_CHARS);
            Code::HostUnreachable.because(format!("could not reach {name}: {said}"))
        }
    }
}

fn open_answer(line: StoreLine, request: &ReplayRequest, bundle: &Bundle) -> Result<Signed> {
    match Signed::open(line).or_log("read the host's receipt") {
        Some(signed) if answers(&signed, request, bundle) => Ok(signed),
        _ => Err(Error::new(
            ErrorCode::BadInput,
            "its receipt is not a signed answer to this request",
            "check who runs `serve` there",
        )),
    }
}

/// Whether this is a well-signed receipt for exactly this request, and not one from another time.
fn answers(signed: &Signed, request: &ReplayRequest, bundle: &Bundle) -> bool {
    let receipt = &signed.receipt;
    receipt.kind == request.kind()
        && receipt.ledger == Some(request.ledger)
        && receipt.replay_of == request.replay_of
        && receipt.workspace_before == request.tree
        && receipt.definition.as_ref() == Some(&request.job.definition)
        && receipt.evidence == Some(bundle.digest())
        && signing::verify(signed) == Signature::Good
}
