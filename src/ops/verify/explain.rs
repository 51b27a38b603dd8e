//! Finds by experiment which ignored files and dropped variables a run depends on. No experiment leaves a receipt.

use super::plan::Replay;
use crate::ecosystem::isolation::{dropped_variables, is_environment, relocate};
use crate::model::error::{During, Error, Result};
use crate::model::receipt::Signed;
use crate::model::text;
use crate::model::verdict::{
    Diagnosis, Explanation, ReplayOutcome, ReplayResult, compare, judge_run,
};
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation};
use crate::sys::git::{BString, ByteSlice, Repo};
use crate::sys::process::{Silent, Variables};
use crate::sys::{files, platform};
use crate::worktree::checkout::Checkout;
use std::cell::Cell;
use std::ffi::OsString;
use std::path::Path;

const MAX_TRIALS: usize = 60;
/// Repeats of one experiment, to tell a cause from chance.
const REPEATS: usize = 3;
const MAX_COPIED_BYTES: u64 = 512 << 20;

#[derive(Clone, PartialEq)]
enum Suspect {
    /// Ends in a slash if it is a folder.
    Path(BString),
    Variable(OsString),
}

impl Suspect {
    fn name(&self) -> String {
        match self {
            Self::Path(path) => format!("`{}`", text::path_name(path)),
            Self::Variable(name) => format!("`{}`", name.display()),
        }
    }
}

struct Experiments<'a> {
    context: &'a Context<'a>,
    repo: &'a Repo,
    replay: &'a Replay,
    variables: Variables,

    trials: Cell<usize>,
}

/// Explains the replays that diverged from an original that passed.
pub fn add_explanation(context: &Context, replay: &Replay, results: &mut [ReplayResult]) {
    let diverged = results
        .iter_mut()
        .filter(|result| result.outcome == ReplayOutcome::Diverged);
    let diagnoses: Vec<&mut Diagnosis> = diverged
        .filter_map(|result| result.diagnosis.as_mut())
        .collect();
    if diagnoses.is_empty()
        || !judge_run(&replay.original, &replay.rules, context.now()).supported()
    {
        return;
    }
    let experiments = Experiments {
        context,
        repo: &context.repo,
        replay,
        variables: dropped_variables(&replay.job.definition.env),
        trials: Cell::new(0),
    };
    let explanation = experiments
        .investigate()
        .unwrap_or_else(|cause| Explanation::NoCause(format!("the experiments stopped: {cause}")));
    for diagnosis in diagnoses {
        diagnosis.explanation = Some(explanation.clone());
    }
}

impl Experiments<'_> {
    fn investigate(&self) -> Result<Explanation> {
        const FLAKY: &str = "the test is flaky: the same clean checkout gave both results here";
        match self.matches_out_of(REPEATS, &[])? {
            0 => {}
            REPEATS => {
                return Ok(Explanation::NoCause(format!(
                    "no ignored file or variable explains it: a clean checkout here matched \
                     {REPEATS} times out of {REPEATS}, so look at the host's tools and platform, \
                     or at a rare flake"
                )));
            }
            _ => return Ok(Explanation::NoCause(FLAKY.to_owned())),
        }

        let (suspects, untried) = self.suspects()?;
        if !self.matches(&suspects)? {
            let mut why = format!(
                "nothing explains it: it differs with every ignored file and variable too, and is \
                 not flaky ({REPEATS} clean runs, none matching). It may need git's history or \
                 tags, or line endings that only your workspace has"
            );
            if !untried.is_empty() {
                why += &format!("; build products were not tried: {}", text::list(&untried));
            }
            return Ok(Explanation::NoCause(why));
        }

        let mut needed = self.minimise(&[], &suspects)?;
        while let Some(narrower) = self.narrow(&needed)? {
            needed = narrower;
        }
        if self.matches_out_of(REPEATS - 1, &needed)? < REPEATS - 1 {
            return Ok(Explanation::NoCause(FLAKY.to_owned()));
        }
        Ok(Explanation::Needs(
            needed.iter().map(Suspect::name).collect(),
        ))
    }

    /// Also gives what is left out: a copied build folder passes falsely, and a copied virtualenv leads to the original.
    fn suspects(&self) -> Result<(Vec<Suspect>, Vec<String>)> {
        let (mut suspects, mut untried) = (Vec::new(), Vec::new());
        for path in self.repo.ignored()? {
            let location = self.repo.path_of(path.as_ref())?;
            let mut size = location.symlink_metadata().map_or(0, |file| file.len());
            let is_product =
                crate::ecosystem::clutter::is_clutter(path.as_ref()) || is_environment(&location);
            if !is_product && path.ends_with(b"/") {
                files::walk(&location, &mut |_, file| size += file.len());
            }
            if is_product || size > MAX_COPIED_BYTES {
                untried.push(text::path_name(&path));
            } else {
                suspects.push(Suspect::Path(path));
            }
        }
        suspects.extend(self.variables.keys().cloned().map(Suspect::Variable));
        Ok((suspects, untried))
    }

    /// The fewest of `candidates` that match together with `kept`, given that all of them do and none does not.
    fn minimise(&self, kept: &[Suspect], candidates: &[Suspect]) -> Result<Vec<Suspect>> {
        if candidates.len() < 2 {
            return Ok(candidates.to_vec());
        }
        // Each experiment is a whole clean run, and the few files are likelier than the many variables.
        let files = candidates
            .iter()
            .take_while(|it| matches!(it, Suspect::Path(_)))
            .count();
        let middle = if (1..candidates.len()).contains(&files) {
            files
        } else {
            candidates.len() / 2
        };
        let (first, second) = candidates.split_at(middle);
        for half in [first, second] {
            if self.matches(&[kept, half].concat())? {
                return self.minimise(kept, half);
            }
        }
        let of_first = self.minimise(&[kept, second].concat(), first)?;
        let of_second = self.minimise(&[kept, &of_first].concat(), second)?;
        Ok([of_first, of_second].concat())
    }

    /// Replaces a needed folder by the entries of it that are needed, where that is a short list.
    fn narrow(&self, needed: &[Suspect]) -> Result<Option<Vec<Suspect>>> {
        for folder in needed.iter().filter(|_| self.trials.get() < MAX_TRIALS / 2) {
            let Suspect::Path(path) = folder else {
                continue;
            };
            let child = |entry: std::fs::DirEntry| {
                let slash: &[u8] = if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    b"/"
                } else {
                    b""
                };
                Suspect::Path(
                    [path, entry.file_name().as_encoded_bytes(), slash]
                        .concat()
                        .into(),
                )
            };
            let entries = std::fs::read_dir(self.repo.path_of(path.as_ref())?)
                .into_iter()
                .flatten()
                .flatten();
            let children: Vec<Suspect> = entries
                .filter(|_| path.ends_with(b"/"))
                .map(child)
                .collect();
            if (1..=8).contains(&children.len()) {
                let others: Vec<Suspect> = needed
                    .iter()
                    .filter(|other| *other != folder)
                    .cloned()
                    .collect();
                return Ok(Some([self.minimise(&others, &children)?, others].concat()));
            }
        }
        Ok(None)
    }

    fn matches_out_of(&self, times: usize, given: &[Suspect]) -> Result<usize> {
        (0..times)
            .map(|_| self.matches(given).map(usize::from))
            .sum()
    }

    /// Whether a clean checkout that is also `given` these matches the original.
    fn matches(&self, given: &[Suspect]) -> Result<bool> {
        self.trials.set(self.trials.get() + 1);
        if self.context.cancellation.is_requested() {
            return Err(Error::usage("interrupted", ""));
        }
        if self.trials.get() > MAX_TRIALS {
            return Err(Error::usage(
                format!("{MAX_TRIALS} runs found no small cause"),
                "",
            ));
        }
        let names: Vec<String> = given.iter().map(Suspect::name).collect();
        let with = if given.is_empty() {
            "nothing added".to_owned()
        } else {
            text::list(&names)
        };
        self.context
            .sink
            .progress(&format!("experiment {}: with {with}", self.trials.get()));

        let Replay {
            original,
            job,
            rules,
            base,
        } = self.replay;
        let tree = original
            .receipt
            .workspace_before
            .get()
            .ok_or_else(super::connection::unexpected)?;
        let checkout = Checkout::build(self.repo, tree, *base)?;
        let (from, to) = (self.repo.root()?, checkout.repo.root()?);
        let mut isolation = Isolation::from_workspace(self.repo)?;
        for suspect in given {
            match suspect {
                Suspect::Path(path) => copy(
                    from,
                    to,
                    platform::path_from(path.trim_end_with(|c| c == '/')),
                )
                .during("copy an ignored file")?,
                Suspect::Variable(name) => {
                    isolation
                        .extra_variables
                        .insert(name.clone(), relocate(&self.variables[name], from, to));
                }
            }
        }
        let mut execution = record::execute_clean(
            &self.context.with_sink(&Silent),
            &checkout,
            job,
            job.draft(str::to_owned),
            &isolation,
        )?;
        record::seal_evidence(&mut execution.receipt, &mut execution.bundle);
        let trial = Signed::seal(execution.receipt, "", |_| Ok(String::new()))?;
        Ok(compare(original, &trial, rules, self.context.now()).outcome == ReplayOutcome::Match)
    }
}

/// Never overwrites a file of the tree, and never writes through one of its symlinks.
fn copy(from: &Path, to: &Path, path: &Path) -> std::io::Result<()> {
    let (source, destination) = (from.join(path), to.join(path));
    let kind = source.symlink_metadata()?.file_type();
    if destination
        .ancestors()
        .take_while(|folder| *folder != to)
        .any(Path::is_symlink)
        || destination.is_file()
    {
        return Ok(());
    }
    std::fs::create_dir_all(destination.parent().unwrap_or(to))?;
    if kind.is_dir() {
        std::fs::create_dir_all(&destination)?;
        std::fs::read_dir(&source)?
            .try_for_each(|entry| copy(from, to, &path.join(entry?.file_name())))
    } else if kind.is_symlink() {
        let target = source.read_link()?;
        platform::symlink(
            target
                .strip_prefix(from)
                .map_or(target.clone(), |inside| to.join(inside)),
            destination,
        )
    } else if kind.is_file() {
        std::fs::copy(source, destination).map(drop)
    } else {
        Ok(())
    }
}
