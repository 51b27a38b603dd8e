//! Gets the trials of one check: from trusted receipts where those will do, and else by experiment.

use super::trial::Trial;
use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::protocol::InputsOf;
use crate::model::receipt::{Digest, Job, Kind, Receipt, Repeats, Signed, Timestamp};
use crate::model::verdict::{Code, Reason, Verdict};
use crate::ops::context::Context;
use crate::ops::record;
use crate::ops::verify::replayer::{Order, Replayer};
use crate::storage::evidence::{Bundle, Evidence};
use crate::sys::git::Place;
use crate::trust::Trust;
use crate::worktree::checkout::Blueprint;
use crate::worktree::evidence_key;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// Why a question has no answer.
pub enum NoAnswer {
    Because(Reason),
    Error(Error),
}

impl From<Reason> for NoAnswer {
    fn from(reason: Reason) -> Self {
        Self::Because(reason)
    }
}

impl From<Error> for NoAnswer {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Whose manifests and lock files a tree has. They are the base's wherever the change leaves them alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Packages {
    OfBase,
    OfChange,
}

/// A tree to run the check on.
#[derive(Clone, Copy)]
pub struct Files {
    pub tree: ObjectId,
    /// HEAD in its checkout.
    pub head: Option<ObjectId>,
    /// For the user, as in "the base".
    pub name: &'static str,
    pub packages: Packages,
    /// A stored failure may be down to a machine that has been put right since. So it takes the place of
    /// a run only if it came after this time.
    pub reuses_failures_after: Option<Timestamp>,
    /// How often a run of these files repeats the tests that fail in it, by themselves.
    pub repeats_of_failures: usize,
}

impl Files {
    pub fn without_repeats(self) -> Self {
        Self {
            repeats_of_failures: 0,
            ..self
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct TimeLimit {
    /// In place of the check's own.
    pub for_each_command: Option<Duration>,
    pub end: Option<Instant>,
}

pub struct KnownFailures(HashSet<String>);

impl KnownFailures {
    /// A receipt's name for a test can be longer than the one in its evidence.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|failed| failed.ends_with(name))
    }
}

pub struct Trials<'a, 'r> {
    pub context: &'r Context<'r>,
    pub check: &'a Check,
    pub trust: &'a Trust,
    pub replayer: &'a mut Replayer<'r>,
    pub time_limit: TimeLimit,
    /// The receipts of those that were given out.
    pub used: Vec<Digest>,
    /// The host that ran one of them, if the policy does not list its key.
    pub unlisted_host: Option<String>,
    /// Those that `setup` has installed in a checkout on the machine of the experiments. They are in its cache.
    pub installed: HashSet<Packages>,
    /// The checkouts may have the same path, one after another.
    pub shares_path: bool,
}

impl Trials<'_, '_> {
    /// Any trial of `files`, which may be a pass in someone's workspace. Each `get` runs the check if
    /// no receipt will do.
    pub fn get(&mut self, files: Files) -> Result<Trial, NoAnswer> {
        let known = self.find_without_running(files, |_| true)?;
        self.use_or_run(known, files, None)
    }

    /// One in a checkout, on the machine where the experiments run.
    pub fn get_in_checkout(&mut self, files: Files) -> Result<Trial, NoAnswer> {
        self.get_in_checkout_if(files, None, |_| true)
    }

    /// The same, and made after `other`, so that nothing on the machine can have broken in between.
    pub fn get_after(
        &mut self,
        files: Files,
        other: &Trial,
        repeats: Option<Repeats>,
    ) -> Result<Trial, NoAnswer> {
        self.get_in_checkout_if(files, repeats, |it| {
            it.finished_at > other.signed.receipt.finished_at
        })
    }

    fn get_in_checkout_if(
        &mut self,
        files: Files,
        repeats: Option<Repeats>,
        fits: impl Fn(&Receipt) -> bool,
    ) -> Result<Trial, NoAnswer> {
        let known = self.find_in_checkout(files, fits)?;
        self.use_or_run(known, files, repeats)
    }

    /// Finds one from a checkout on the machine where the experiments run, and runs nothing.
    pub fn find_in_checkout(
        &mut self,
        files: Files,
        fits: impl Fn(&Receipt) -> bool,
    ) -> Result<Option<Trial>, NoAnswer> {
        let machine = self.replayer.machine()?;
        self.find_without_running(files, |it| {
            !it.ran_in_place() && it.environment.same_machine(&machine) && fits(it)
        })
    }

    /// One in a checkout that was not given out before. It is whole, unless `repeats` asks for some tests only.
    pub fn get_another(
        &mut self,
        files: Files,
        repeats: Option<Repeats>,
    ) -> Result<Trial, NoAnswer> {
        let chosen = repeats
            .as_ref()
            .filter(|it| it.chosen_from.is_some())
            .and_then(|it| it.tests.as_ref());
        let has_chosen = |trial: &Trial| {
            chosen.is_some_and(|tests| tests.iter().all(|it| !trial.outcomes_alone(it).is_empty()))
        };
        let known = self.known(files)?.into_iter().find(|it| {
            it.is_isolated()
                && !self.used.contains(&it.signed.id())
                && (it.is_whole() || has_chosen(it))
        });
        self.use_or_run(known, files, repeats)
    }

    /// One that is made now, whatever receipts there are.
    pub fn get_new(&mut self, files: Files, repeats: Repeats) -> Result<Trial, NoAnswer> {
        self.use_or_run(None, files, Some(repeats))
    }

    /// Since when the trusted receipts have `files` passing, with no failure in between.
    pub fn passing_since(&self, files: Files) -> Result<Option<Timestamp>> {
        let mut endings = Vec::from_iter(self.trusted_receipts(files)?.into_iter().map(|it| {
            let Receipt {
                finished_at,
                exit_code,
                ..
            } = *it.receipt;
            (finished_at, exit_code == Some(0))
        }));
        endings.sort_unstable();
        let passes = endings.iter().rev().take_while(|(_, passed)| *passed);
        Ok(passes.last().and_then(|(finished_at, _)| *finished_at))
    }

    /// The tests that some trusted receipt has failing on `files`. Beside a pass there, that is a sign
    /// of a test that fails by chance.
    pub fn known_failures(&self, files: Files) -> Result<KnownFailures> {
        let receipts = self.trusted_receipts(files)?.into_iter();
        let tests = receipts.filter_map(|it| it.receipt.tests);
        Ok(KnownFailures(tests.flat_map(|it| it.failing).collect()))
    }

    /// The runs and the whole experiments on `files` that a trusted key signed, or that were made just now.
    fn trusted_receipts(&self, files: Files) -> Result<Vec<Signed>> {
        let key = evidence_key(&self.context.repo, files.tree, &self.check.definition)?;
        let store = self.context.store()?;
        let (experiments, runs) = (store.experiments(key)?, store.runs(key)?);
        let all = experiments.iter().chain(runs.iter());
        Ok(all
            .filter(|it| !it.receipt.only_chosen_tests && self.is_believed(it))
            .cloned()
            .collect())
    }

    fn is_believed(&self, signed: &Signed) -> bool {
        self.used.contains(&signed.id()) || self.trust.standing(signed).trusted()
    }

    pub fn find_without_running(
        &mut self,
        files: Files,
        fits: impl Fn(&Receipt) -> bool,
    ) -> Result<Option<Trial>, NoAnswer> {
        Ok(self
            .known(files)?
            .into_iter()
            .find(|it| it.is_whole() && fits(&it.signed.receipt)))
    }

    /// Passes come first, and of those the ones in a checkout. A failure may be down to its machine
    /// or to an outage, so it counts only as a recent experiment of this place in which tests ran.
    fn known(&mut self, files: Files) -> Result<Vec<Trial>, NoAnswer> {
        const MAX_READ: usize = 8;
        let machine = self.replayer.machine()?;
        let repo = &self.context.repo;
        let key = evidence_key(repo, files.tree, &self.check.definition)?;
        let store = self.context.store()?;
        let (experiments, runs) = (store.experiments(key)?, store.runs(key)?);

        let mut known = Vec::new();
        let is_usable = |signed: &&Signed| {
            let environment = &signed.receipt.environment;
            signed.unknown_format().is_none()
                && environment.platform() == machine.platform()
                && self.is_believed(signed)
        };
        // One failure can leave many experiments of a few tests, which must not crowd out the whole ones.
        let newest = [(&experiments, false), (&runs, false), (&experiments, true)].map(
            |(all, is_narrowed)| {
                let of_kind = all
                    .iter()
                    .filter(move |it| it.receipt.only_chosen_tests == is_narrowed);
                of_kind.filter(is_usable).take(MAX_READ)
            },
        );
        for signed in newest.into_iter().flatten() {
            let bundle = Evidence::of(repo).bundle(&signed.receipt);
            let receipt = &signed.receipt;
            let is_experiment_here = receipt.kind == Kind::Experiment
                && receipt.environment.same_machine(&machine)
                && bundle.is_some();
            let is_recent = self.used.contains(&signed.id())
                || files
                    .reuses_failures_after
                    .is_some_and(|after| receipt.finished_at > Some(after));
            let Some(trial) = self.read(signed.clone(), &bundle.unwrap_or_default()) else {
                continue;
            };
            let has_result = trial.tests.ran() > 0 || trial.is_broken();
            let has_passed = trial.judgement.supported()
                && (trial.ran_every_test() || (is_experiment_here && !trial.is_whole()))
                && !trial.judgement.has(Code::Expired);
            if trial.obstacle().is_none()
                && (has_passed || (is_experiment_here && is_recent && has_result))
            {
                known.push(trial);
            }
        }
        known.sort_by_key(|it| (!it.judgement.supported(), !it.is_isolated()));
        Ok(known)
    }

    fn read(&self, signed: Signed, bundle: &Bundle) -> Option<Trial> {
        // A gap that the check tolerates still spoils a comparison.
        let mut rules = self.check.rules.clone();
        rules.excused.clear();
        Trial::of(signed, bundle, &rules, self.context.now())
    }

    fn use_or_run(
        &mut self,
        known: Option<Trial>,
        files: Files,
        repeats: Option<Repeats>,
    ) -> Result<Trial, NoAnswer> {
        let trial = match known {
            Some(trial) => trial,
            None => self.run(files, repeats)?,
        };
        let trial = self.note_use(trial);
        // The receipts are kept by tree, so this is how another tree with the same packages learns of them.
        if self.has_packages_in_cache(files)? {
            self.installed.insert(files.packages);
        }
        Ok(trial)
    }

    /// Whether `setup` has installed the packages of `files` in a fresh checkout on the machine of the experiments, whatever
    /// the tests did there.
    fn has_packages_in_cache(&mut self, files: Files) -> Result<bool, NoAnswer> {
        if self.installed.contains(&files.packages) {
            return Ok(true);
        }
        let machine = self.replayer.machine()?;
        Ok(self.trusted_receipts(files)?.iter().any(|it| {
            let receipt = &it.receipt;
            receipt.clean && !receipt.setup_failed && receipt.environment.same_machine(&machine)
        }))
    }

    pub fn note_use(&mut self, trial: Trial) -> Trial {
        if !self.used.contains(&trial.signed.id()) {
            self.used.push(trial.signed.id());
        }
        trial
    }

    /// `repeats` takes the place of `files.repeats_of_failures`.
    fn run(&mut self, files: Files, repeats: Option<Repeats>) -> Result<Trial, NoAnswer> {
        let repeats = repeats.unwrap_or(Repeats {
            tests: None,
            times: files.repeats_of_failures,
            chosen_from: None,
        });
        let job = Job {
            repeats: (repeats.times > 0 || repeats.chosen_from.is_some()).then_some(repeats),
            packages_are_cached: self.has_packages_in_cache(files)?,
            shares_path: self.shares_path,
            check: None,
            claim: None,
            limitations: Vec::new(),
            timeout_ms: self.timeout()?.map(|it| it.as_millis() as u64),
            ..self.check.job()
        };
        let is_confined = job.definition.is_confined();
        let blueprint = self.blueprint(files)?;
        let order = Order {
            job: &job,
            rules: &self.check.rules,
            blueprint: &blueprint,
            inputs_of: is_confined.then_some(InputsOf {
                tree: files.tree,
                revision: files.head,
            }),
            replay_of: None,
        };
        self.context
            .sink
            .progress(&format!("{}: {}", self.check.name, files.name));
        let answer = self.replayer.obtain(&order, &|_| None)??;
        if self.replayer.is_remote() && !self.trust.standing(&answer.signed).trusted() {
            self.unlisted_host = Some(answer.signed.receipt.environment.host.clone());
        }

        let trial = self.read(answer.signed, &answer.bundle);
        Ok(trial.ok_or_else(|| Code::NotObserved.because("the receipt does not say what ran"))?)
    }

    fn timeout(&self) -> Result<Option<Duration>, Reason> {
        let own = self.time_limit.for_each_command.or(self.check.timeout);
        let Some(end) = self.time_limit.end else {
            return Ok(own);
        };
        // `setup` has a time limit of its own.
        let commands = if self.check.definition.setup.is_empty() {
            1
        } else {
            2
        };
        let left = end.saturating_duration_since(Instant::now()) / commands;
        if left.is_zero() {
            return Err(Code::Timeout.because("the budget was used up"));
        }
        Ok(Some(own.map_or(left, |own| own.min(left))))
    }

    fn blueprint(&self, files: Files) -> Result<Blueprint> {
        let repo = &self.context.repo;
        let definition = &self.check.definition;
        let tree = evidence_key(repo, files.tree, definition)?.tree;
        repo.write_tree(tree, Place::Snapshots)?;
        let mut blueprint = if definition.is_confined() {
            record::confined_blueprint(repo, tree, definition)?
        } else {
            Blueprint::new(tree, files.head)
        };
        blueprint.filters = repo.restoring_filters();
        if definition.history {
            blueprint.history = Some(record::whole_history(
                self.context,
                &blueprint,
                &Receipt::default(),
            )?);
        }
        Ok(blueprint)
    }
}

/// For a trial that cannot answer the question. `what` says what went wrong with it.
pub fn inconclusive(what: &str, trial: &Trial) -> Reason {
    let own_code = trial
        .obstacle()
        .map(|it| it.code)
        .filter(|it| it.verdict() == Verdict::Unavailable);
    own_code
        .unwrap_or(Code::NotCheckable)
        .because(format!("{what}: {}", trial.summary()))
}

/// For a trial of the base that did not get as far as its tests.
pub fn unusable_base(trial: &Trial) -> Reason {
    let was_cut_short = [Code::Interrupted, Code::Timeout]
        .into_iter()
        .any(|code| trial.judgement.has(code));
    if was_cut_short {
        inconclusive("the base could not be tested", trial)
    } else {
        inconclusive("the base does not build or load its own tests", trial)
    }
}
