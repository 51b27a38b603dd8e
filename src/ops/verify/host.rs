//! The requester's side of a replay on another host.

use super::connection::{Link, unexpected};
use super::perform::Regressed;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::model::protocol::{self, Frame, Hello, Message, Request};
use crate::model::receipt::{Digest, Kind, Signed};
use crate::model::verdict::{Code, Reason};
use crate::ops::context::Context;
use crate::storage::evidence::{Bundle, MAX_PART_BYTES};
use crate::sys::git::Repo;
use crate::sys::process::{Cancellation, Sink, Ssh};
use crate::trust::signing::{self, Signature};
use crate::worktree::checkout::Contents;
use std::collections::BTreeMap;

/// A non-interactive login often lacks the folders that `cargo install` and `pip` use.
const DEFAULT_COMMAND: &str = r#"PATH="$PATH:$HOME/.cargo/bin:$HOME/.local/bin" git-receipt serve"#;
/// How many of the host's trees a pack is made against.
const MAX_BASES: usize = 4;
const MAX_PARTS: usize = 16;

pub struct Host {
    name: String,
    ssh: Ssh,
    link: Link,
    cancellation: Cancellation,
    pub hello: Hello,
}

pub struct Answer {
    pub signed: Signed,
    pub bundle: Bundle,
    pub kept: Option<String>,
}

fn ssh_command(repo: &Repo) -> String {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let program = || variable("GIT_SSH").map(|program| shell_words::quote(&program).into_owned());
    variable("GIT_SSH_COMMAND")
        .or_else(|| repo.setting("core.sshCommand"))
        .or_else(program)
        .unwrap_or_else(|| "ssh".to_owned())
}

fn serve_command(repo: &Repo, host: &str) -> String {
    let Some(path) = repo.setting(&format!("receipt.{host}.path")) else {
        return DEFAULT_COMMAND.to_owned();
    };
    match path.strip_prefix("~/") {
        Some(rest) => format!("~/{} serve", shell_words::quote(rest)),
        None => format!("{} serve", shell_words::quote(&path)),
    }
}

impl Host {
    pub fn connect(context: &Context, name: &str) -> Result<Self, Reason> {
        let repo = &context.repo;
        let cancellation = context.cancellation.clone();
        let connection = Ssh::connect(
            &ssh_command(repo),
            name,
            &serve_command(repo, name),
            &cancellation,
        );
        let (ssh, output, mut input) = connection.map_err(|cause| {
            Code::HostUnreachable.because(format!("could not start ssh: {cause}"))
        })?;
        if protocol::skip_to_banner(&mut input).is_err() {
            drop((output, input));
            return Err(match ssh.close() { _ if cancellation.is_requested() => interrupted(),
                (Some(126 | 127), said) if !said.contains("ssh: not found") => Code::CommandNotFound.because(format!(
                    "git-receipt was not found on {name}; install it there, or say where it is with `git config receipt.{name}.path PATH`"
                )),
                (Some(0), _) => Code::HostFailed.because(format!("{name} answered with something other than `git-receipt serve`")),
                (_, said) => Code::HostUnreachable.because(format!("could not reach {name}: {}", crate::model::text::clip(&said, 400))),
            });
        }
        let host = Self {
            name: name.to_owned(),
            ssh,
            link: Link::new(input, output, || ()),
            cancellation,
            hello: Hello::default(),
        };
        let _ = host.link.sender.send(&Message::Hello(Hello::ours()));
        match host.link.message() {
            Ok(Message::Hello(hello)) if hello.protocol >= protocol::VERSION => {
                Ok(Self { hello, ..host })
            }
            Ok(_) => Err(host.fail(unexpected())),
            Err(cause) => Err(host.fail(cause)),
        }
    }

    pub fn close(self) -> String {
        drop(self.link);
        self.ssh.close().1
    }

    /// Closes the connection, and says what `cause` means for the verdict.
    pub fn fail(self, mut cause: Error) -> Reason {
        let name = self.name.clone();
        let cancellation = self.cancellation.clone();
        // A write fails as soon as the host has gone; what it said first explains more.
        while cause.is(FailureKind::ConnectionLost) && !cancellation.is_requested() {
            match self.link.frame() {
                Ok(_) => {}
                Err(last) => {
                    cause = last;
                    break;
                }
            }
        }
        let said = crate::model::text::clip(&self.close(), 400);
        match cause.kind {
            _ if cancellation.is_requested() => interrupted(),
            Some(FailureKind::ConnectionLost) => {
                Code::HostUnreachable.because(format!("{name}: {}. {said}", cause.message).trim())
            }
            _ => Code::HostFailed.because(format!("{name}: {}; {}", cause.message, cause.hint)),
        }
    }

    pub fn tool_versions(&self, commands: Vec<String>) -> Result<BTreeMap<String, String>> {
        self.link.sender.send(&Message::Tools { commands })?;
        if let Message::Versions { tools } = self.link.message()? {
            Ok(tools)
        } else {
            Err(unexpected())
        }
    }

    pub fn replay(
        &self,
        repo: &Repo,
        request: &Request,
        regressed: Regressed,
        sink: &dyn Sink,
    ) -> Result<Answer> {
        let contents = Contents::of(
            repo,
            request.tree.get().ok_or_else(unexpected)?,
            request.commit,
        )?;
        sink.progress("sending the files");
        self.send_objects(repo, &contents)?;
        let sender = &self.link.sender;
        sender.send(&Message::Replay(Box::new(request.clone())))?;
        let mut bundle = Bundle::default();
        loop {
            match self.link.frame()? {
                Frame::Data(chunk) => sink.output(0, &chunk),
                Frame::Message(Message::Progress { text }) => sink.progress(&text),
                Frame::Message(Message::Want { large_files }) => {
                    self.send_large_files(&contents, &large_files)?
                }
                Frame::Message(Message::Failing { tests }) => sender.send(&Message::Regressed {
                    count: regressed(&tests),
                })?,
                Frame::Message(Message::Part { name }) if bundle.parts.len() < MAX_PARTS => {
                    self.link.receive_stream(
                        bundle.parts.entry(name).insert_entry(Vec::new()).into_mut(),
                        MAX_PART_BYTES,
                    )?;
                }
                Frame::Message(Message::Receipt { line, kept }) => {
                    let signed = Signed::open(line)
                        .ok()
                        .filter(|signed| answers(signed, request, &bundle))
                        .ok_or_else(|| {
                            Error::new(
                                ErrorCode::BadInput,
                                "its receipt is not a signed answer to this request",
                                "check who runs `serve` there",
                            )
                        })?;
                    return Ok(Answer {
                        signed,
                        bundle,
                        kept,
                    });
                }
                Frame::Message(_) => return Err(unexpected()),
            }
        }
    }

    fn send_objects(&self, repo: &Repo, contents: &Contents) -> Result<()> {
        let place = crate::trust::config::default_remote(repo).map_or_else(
            || repo.common_dir().display().to_string(),
            |remote| repo.push_url(&remote),
        );
        self.link.sender.send(&Message::Open {
            project: Digest::of(place).hex(),
            format: repo.format().name().to_owned(),
        })?;
        let Message::Have { trees } = self.link.message()? else {
            return Err(unexpected());
        };
        for part in &contents.parts {
            let source = part.source.as_ref().unwrap_or(repo);
            let known = trees
                .iter()
                .filter_map(|tree| tree.get())
                .filter(|tree| source.has(*tree));
            let known: Vec<ObjectId> = known.take(MAX_BASES).collect();
            let wanted = [part.tree, source.tree_of(part.commit)?];
            source.write_pack(&wanted, part.commit.as_slice(), &known, |objects, pack| {
                self.link
                    .sender
                    .send_stream(&Message::Pack { objects }, pack)
            })?;
        }
        Ok(())
    }

    /// Only files of the tree are ever sent, whatever the host asks for.
    fn send_large_files(&self, contents: &Contents, wanted: &[Digest]) -> Result<()> {
        let mut wanted: std::collections::HashSet<&Digest> = wanted.iter().collect();
        for large in contents
            .large_files
            .iter()
            .filter(|large| wanted.remove(&large.digest))
        {
            if let Ok(file) = std::fs::File::open(&large.stored_at) {
                self.link.sender.send_stream(
                    &Message::LargeFile {
                        digest: large.digest,
                    },
                    file,
                )?;
            }
        }
        self.link.sender.send(&Message::End)
    }
}

fn interrupted() -> Reason {
    Code::Interrupted.because("it was interrupted before it finished")
}

/// Whether this is a well-signed receipt for exactly this request, and not one from another time.
fn answers(signed: &Signed, request: &Request, bundle: &Bundle) -> bool {
    let receipt = &signed.receipt;
    receipt.kind == Kind::Replay
        && receipt.ledger == Some(request.ledger)
        && receipt.replay_of == Some(request.replay_of)
        && receipt.workspace_before == request.tree
        && receipt.definition.as_ref() == Some(&request.job.definition)
        && receipt.evidence == Some(bundle.digest())
        && signing::verify(signed) == Signature::Good
}
