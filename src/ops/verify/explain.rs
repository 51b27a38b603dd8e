//! Finds by experiment which ignored files and dropped variables a run depends on. No experiment
//! leaves a receipt.

use super::connection::unexpected;
use super::copy::copy_into_checkout;
use super::plan::Replay;
use crate::ecosystem::clutter::is_clutter;
use crate::ecosystem::isolation::{dropped_variables, is_environment, relocate};
use crate::model::error::{During, Error, OrLog, Result};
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
use std::fs;

const MAX_TRIALS: usize = 60;
/// Repeats of one experiment, to tell a cause from chance.
const REPEATS: usize = 3;
const MAX_COPIED_BYTES: u64 = 512 << 20;
/// A folder with more entries is named as a whole.
const MAX_NARROWED_ENTRIES: usize = 8;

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

#[derive(Default)]
struct Suspects {
    to_try: Vec<Suspect>,
    /// Paths that are too large to copy, or that would mislead: a copied build folder passes
    /// falsely, and a copied virtualenv leads back to the original.
    untried: Vec<String>,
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

        let Suspects { to_try, untried } = self.suspects()?;
        if !self.matches(&to_try)? {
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

        let mut needed = self.minimise(&[], &to_try)?;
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

    fn suspects(&self) -> Result<Suspects> {
        let mut suspects = Suspects::default();
        for path in self.repo.ignored()? {
            let location = self.repo.path_of(path.as_ref())?;
            let mut size = location.symlink_metadata().map_or(0, |file| file.len());
            let is_product = is_clutter(path.as_ref()) || is_environment(&location);
            if !is_product && path.ends_with(b"/") {
                files::walk(&location, &mut |_, file| size += file.len());
            }
            if is_product || size > MAX_COPIED_BYTES {
                suspects.untried.push(text::path_name(&path));
            } else {
                suspects.to_try.push(Suspect::Path(path));
            }
        }
        let variables = self.variables.keys().cloned().map(Suspect::Variable);
        suspects.to_try.extend(variables);
        Ok(suspects)
    }

    /// The fewest of `candidates` that match together with `kept`. It is known that `kept` matches
    /// with all of them, and does not match alone.
    fn minimise(&self, kept: &[Suspect], candidates: &[Suspect]) -> Result<Vec<Suspect>> {
        if candidates.len() < 2 {
            return Ok(candidates.to_vec());
        }
        // Each experiment is a whole clean run, so the first split is between the few files, which
        // are the likelier cause, and the many variables.
        let files = candidates
            .iter()
            .take_while(|suspect| matches!(suspect, Suspect::Path(_)))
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
        if self.trials.get() >= MAX_TRIALS / 2 {
            return Ok(None);
        }
        for suspect in needed {
            let entries = self.entries_of(suspect)?;
            if (1..=MAX_NARROWED_ENTRIES).contains(&entries.len()) {
                let mut others = needed.to_vec();
                others.retain(|other| other != suspect);
                let needed_entries = self.minimise(&others, &entries)?;
                return Ok(Some([needed_entries, others].concat()));
            }
        }
        Ok(None)
    }

    /// None unless `suspect` is a folder.
    fn entries_of(&self, suspect: &Suspect) -> Result<Vec<Suspect>> {
        let folder = match suspect {
            Suspect::Path(path) if path.ends_with(b"/") => path,
            _ => return Ok(Vec::new()),
        };
        let location = self.repo.path_of(folder.as_ref())?;
        let Some(listing) = fs::read_dir(location).or_log("list an ignored folder") else {
            return Ok(Vec::new());
        };

        let mut entries = Vec::new();
        for entry in listing.filter_map(|entry| entry.or_log("list an ignored folder")) {
            let mut path = folder.clone();
            path.extend_from_slice(entry.file_name().as_encoded_bytes());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                path.push(b'/');
            }
            entries.push(Suspect::Path(path));
        }
        Ok(entries)
    }

    fn matches_out_of(&self, times: usize, given: &[Suspect]) -> Result<usize> {
        let mut matched = 0;
        for _ in 0..times {
            if self.matches(given)? {
                matched += 1;
            }
        }
        Ok(matched)
    }

    /// Whether a clean checkout that is also `given` these matches the original.
    fn matches(&self, given: &[Suspect]) -> Result<bool> {
        self.start_trial(given)?;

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
            .ok_or_else(unexpected)?;
        let checkout = Checkout::build(self.repo, tree, *base)?;
        let isolation = self.supply(given, &checkout)?;

        let silent = self.context.with_sink(&Silent);
        let draft = job.draft(str::to_owned);
        let mut execution = record::execute_clean(&silent, &checkout, job, draft, &isolation)?;
        record::seal_evidence(&mut execution.receipt, &mut execution.bundle);
        // It is only compared and never stored, so it needs no signature.
        let trial = Signed::seal(execution.receipt, "", |_| Ok(String::new()))?;
        Ok(compare(original, &trial, rules, self.context.now()).outcome == ReplayOutcome::Match)
    }

    /// Counts and announces one more experiment, or says why there can be none.
    fn start_trial(&self, given: &[Suspect]) -> Result<()> {
        let number = self.trials.get() + 1;
        self.trials.set(number);
        if self.context.cancellation.is_requested() {
            return Err(Error::usage("interrupted", ""));
        }
        if number > MAX_TRIALS {
            let message = format!("{MAX_TRIALS} runs found no small cause");
            return Err(Error::usage(message, ""));
        }

        let names: Vec<String> = given.iter().map(Suspect::name).collect();
        let with = if given.is_empty() {
            "nothing added".to_owned()
        } else {
            text::list(&names)
        };
        self.context
            .sink
            .progress(&format!("experiment {number}: with {with}"));
        Ok(())
    }

    /// Copies the `given` paths into `checkout`. The result lets the `given` variables through.
    fn supply(&self, given: &[Suspect], checkout: &Checkout) -> Result<Isolation> {
        let from = self.repo.root()?;
        let to = checkout.repo.root()?;
        let mut isolation = Isolation::from_workspace(self.repo)?;
        for suspect in given {
            match suspect {
                Suspect::Path(path) => {
                    let path = platform::path_from(path.trim_end_with(|c| c == '/'));
                    copy_into_checkout(from, to, path).during("copy an ignored file")?;
                }
                Suspect::Variable(name) => {
                    let value = relocate(&self.variables[name], from, to);
                    isolation.extra_variables.insert(name.clone(), value);
                }
            }
        }
        Ok(isolation)
    }
}
