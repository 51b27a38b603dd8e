//! What a receipt says beyond the header that every kind has: its files, signer, dates and links.

use super::digest::Digest;
use super::{ChangeReport, Definition, Ending, Kind, Lesson, Receipt, Session, Tests};

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    /// A run or a replay.
    Command(CommandRun<'a>),
    /// An agent's turn, or a rollback.
    Session(&'a Session),
    /// A person accepts the files.
    Acceptance,
    /// A person excuses the gaps with these reason codes.
    Waiver(&'a [String]),
    Lesson(&'a Lesson),
    /// This run is said to show nothing about the code.
    Retraction(Digest),
    Experiment(CommandRun<'a>),
    Change(&'a ChangeReport),
    /// Its kind is unknown here, or it lacks the part that its kind needs.
    Missing(Kind),
}

#[derive(Clone, Copy, Debug)]
pub struct CommandRun<'a> {
    pub definition: &'a Definition,
    pub ending: Ending,
    pub tests: Option<&'a Tests>,
}

impl Receipt {
    pub fn body(&self) -> Body<'_> {
        let run = self.definition.as_ref().map(|definition| CommandRun {
            definition,
            ending: self.ending(),
            tests: self.tests.as_ref(),
        });
        let body = match self.kind {
            Kind::Run | Kind::Replay => run.map(Body::Command),
            Kind::Experiment => run.map(Body::Experiment),
            Kind::Change => self.change.as_ref().map(Body::Change),
            Kind::Session => self.session.as_ref().map(Body::Session),
            Kind::Acceptance if self.waives.is_empty() => Some(Body::Acceptance),
            Kind::Acceptance => Some(Body::Waiver(&self.waives)),
            Kind::Lesson => self.lesson.as_ref().map(Body::Lesson),
            Kind::Retraction => self.retracts.map(Body::Retraction),
            Kind::Unknown => None,
        };
        body.unwrap_or(Body::Missing(self.kind))
    }
}
