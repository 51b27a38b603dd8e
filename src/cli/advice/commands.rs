//! The commands that a `next:` line gives, with whatever makes them work as they stand.

use crate::model::receipt::Digest;
use crate::model::verdict::{FreshCheckout, People, Situation};

impl Situation {
    /// `git receipt run`, with `flags`, and where it must be run if that is not here.
    pub(super) fn run(&self, flags: &[&str]) -> String {
        let stored = self.stored.clone().unwrap_or_default();
        match stored.leads.open_platforms.first() {
            None => self.run_on_revision(flags),
            Some(platform) => {
                let who = match stored.signers.others.as_slice() {
                    [] => String::new(),
                    names => format!(" (you, or {})", either(names)),
                };
                format!(
                    "on {platform}{who}: {}; git receipt push",
                    self.elsewhere().run_on_revision(flags)
                )
            }
        }
    }

    /// The same in another clone, which must be told the commit.
    pub(super) fn elsewhere(&self) -> Self {
        let commit = self
            .stored
            .as_ref()
            .and_then(|stored| stored.commit.clone());
        Self {
            revision: self.revision.clone().or(commit),
            ..self.clone()
        }
    }

    fn run_on_revision(&self, flags: &[&str]) -> String {
        let needs_workspace = self
            .stored
            .as_ref()
            .is_some_and(|stored| stored.fresh_checkout == FreshCheckout::FallsShort);
        match &self.revision {
            Some(revision) if needs_workspace && !flags.contains(&"--clean") => {
                let in_place = Self {
                    revision: None,
                    ..self.clone()
                }
                .run_here(flags);
                format!(
                    "(with no uncommitted edits) git switch -q --detach {revision} && {in_place}; git switch -q -"
                )
            }
            _ => self.run_here(flags),
        }
    }

    fn run_here(&self, flags: &[&str]) -> String {
        let mut words = vec!["git", "receipt", "run"];
        words.extend(flags);
        words.extend(self.policy.iter().flat_map(|policy| ["--policy", policy]));
        if (self.clean || self.revision.is_some()) && !flags.contains(&"--clean") {
            words.push("--clean");
        }
        words.extend(
            self.revision
                .iter()
                .flat_map(|revision| ["--rev", revision]),
        );
        match &self.check {
            Some(check) => format!("{} {}", words.join(" "), shell_words::quote(check)),
            None => format!("{} {}", words.join(" "), self.command)
                .trim_end()
                .to_owned(),
        }
    }

    /// `git receipt VERB [REV] --check NAME`.
    pub(super) fn about_check(&self, verb: &str) -> String {
        let revision = self.revision.iter().map(|revision| format!(" {revision}"));
        let check = self
            .check
            .iter()
            .map(|check| format!(" --check {}", shell_words::quote(check)));
        format!(
            "git receipt {verb}{}",
            revision.chain(check).collect::<String>()
        )
    }
}

pub(super) fn retract(runs: &[Digest]) -> String {
    let ids: Vec<String> = runs.iter().map(Digest::short).collect();
    format!("git receipt retract {} --why TEXT", ids.join(" "))
}

impl People {
    /// The command for the reader, or else for those who can give it. Nothing if nobody can.
    pub(super) fn to_give(
        &self,
        situation: &Situation,
        command: impl Fn(&Situation) -> String,
    ) -> Option<String> {
        if self.includes_reader {
            return Some(command(situation));
        }
        if self.others.is_empty() {
            return None;
        }
        Some(format!(
            "{} can run: {} && git receipt push",
            either(&self.others),
            command(&situation.elsewhere())
        ))
    }
}

/// `a`, `a or b`, `a, b or c`. One name is enough to act, so a long list is cut.
pub(super) fn either(names: &[String]) -> String {
    const SHOWN: usize = 4;
    match &names[..names.len().min(SHOWN)] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        one => one.concat(),
    }
}
