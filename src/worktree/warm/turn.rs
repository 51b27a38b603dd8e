//! One check's turn in a warm checkout: making the files its own, and handing the slot on.

use super::dates::Dates;
use super::limit;
use super::products::Products;
use super::slot::{LastRun, Owners, Slot, State, remove};
use crate::model::build_unit::BuildUnit;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::files;
use crate::sys::git::{BStr, Change, Repo};
use crate::sys::platform::{self, path_from};
use crate::worktree::checkout::{Blueprint, Checkout};
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

/// The check whose turn it is, and what is known about its toolchains.
pub struct Tenant {
    /// The digest of its definition.
    pub check: String,
    /// The digest of its `setup` and of the files that decide what that installs.
    pub install: String,
    /// Present if the install follows from that digest alone: the name of the folders that it fills.
    pub plain_install_folder: Option<&'static str>,
    pub shared_caches: Vec<&'static str>,
    pub caches_among_packages: Vec<&'static str>,
    pub install_folders: Vec<&'static str>,
    pub build_units: Vec<BuildUnit>,
    pub is_build_setting: fn(&[u8]) -> bool,
}

impl Tenant {
    fn owners(&self) -> Owners {
        Owners {
            check: self.check.clone(),
            install: self
                .plain_install_folder
                .map(|folder| (self.install.clone(), folder.to_owned())),
        }
    }

    fn products<'a>(&'a self, slot: &'a Slot) -> Products<'a> {
        Products {
            slot,
            shared_caches: &self.shared_caches,
            caches_among_packages: &self.caches_among_packages,
            install_folders: &self.install_folders,
        }
    }
}

pub struct Turn {
    pub checkout: Checkout,
    /// Whether what `setup` made is there, and is what it would make now.
    pub is_set_up: bool,
    /// Whether files that its last run left are there.
    pub has_products: bool,
    slot: Slot,
    state: State,
    tenant: Tenant,
    /// The files in `.git` as the run found them.
    git_files: Vec<(PathBuf, Option<SystemTime>)>,
    limit: u64,
}

impl Turn {
    pub fn begin(repo: &Repo, blueprint: &Blueprint, tenant: Tenant) -> Result<Self> {
        let limit = limit::configured(repo)?;
        let slot = Slot::take(repo, &tenant.check)?;
        let prepare = |mut state: State| -> Result<_> {
            let in_place = changes_in_place(repo, &state, blueprint)?;
            let is_set_up = forget_what_is_outdated(
                repo,
                &slot,
                &mut state,
                blueprint,
                &tenant,
                in_place.is_some(),
            )?;
            let checkout = bring_up_to_date(repo, &slot, &mut state, blueprint, &tenant, in_place)?;
            // Tools that free disk space look for just these folders.
            let mut installed = state
                .last_runs
                .values()
                .filter(|last| last.install == tenant.install)
                .flat_map(|last| &last.installed);
            let is_set_up = is_set_up && installed.all(|folder| slot.root().join(folder).is_dir());
            Ok((checkout, is_set_up, state))
        };
        let reused = slot
            .take_state()
            .and_then(|state| prepare(state).or_log("reuse a warm checkout"));
        let (checkout, is_set_up, state) = match reused {
            Some(prepared) => prepared,
            None => {
                slot.discard()?;
                prepare(State::default())?
            }
        };
        Ok(Self {
            git_files: git_files(&checkout),
            has_products: state.last_runs.contains_key(&tenant.check),
            checkout,
            is_set_up,
            slot,
            state,
            tenant,
            limit,
        })
    }

    /// Deletes the files that the run has left and that `is_wanted` does not want. Says whether
    /// there were any.
    pub fn remove_leftovers(
        &self,
        mut is_wanted: impl FnMut(&BStr, bool) -> Result<bool>,
    ) -> Result<bool> {
        let mut is_any_removed = false;
        for path in self.checkout.repo.not_in_index()? {
            let on_disk = self.slot.root().join(path_from(&path));
            if !is_wanted(path.as_ref(), on_disk.is_dir())? {
                remove(&on_disk)?;
                is_any_removed = true;
            }
        }
        Ok(is_any_removed)
    }

    /// `are_products_sound` is false if `setup` or the command was cut short, and may have left
    /// half of a file. A turn that is dropped instead leaves the slot to be discarded.
    pub fn end(self, are_products_sound: bool) -> Result<()> {
        let Self {
            checkout,
            slot,
            mut state,
            tenant,
            ..
        } = self;
        // A tag or a setting that the run made must not be there for the next, which then gets a new `.git`.
        state.is_plain &= git_files(&checkout) == self.git_files;
        let mut are_products_sound = are_products_sound;
        if let Some(folder) = tenant.plain_install_folder
            && are_products_sound
        {
            let since = checkout.end_of_setup().unwrap_or(SystemTime::UNIX_EPOCH);
            are_products_sound =
                !tenant
                    .products(&slot)
                    .has_install_changed(&checkout.repo, folder, since)?;
        }
        let is_first_run = if are_products_sound {
            let has_setup = checkout.end_of_setup().is_some();
            let last = LastRun {
                inputs: checkout.stated_tree,
                install: tenant.install.clone(),
                installed: if has_setup {
                    tenant.products(&slot).installed(&checkout.repo)?
                } else {
                    Vec::new()
                },
            };
            state.last_runs.insert(tenant.check.clone(), last).is_none()
        } else {
            let is_shared = tenant.plain_install_folder.is_some();
            state.last_runs.retain(|check, last| {
                *check != tenant.check && !(is_shared && last.install == tenant.install)
            });
            false
        };
        slot.save(&state)?;
        limit::enforce(slot, self.limit, is_first_run)
    }
}

/// Less our own caches, and the index, which `git status` writes and which each turn sets anew.
fn git_files(checkout: &Checkout) -> Vec<(PathBuf, Option<SystemTime>)> {
    let mut found = Vec::new();
    files::walk(checkout.repo.git_dir(), &mut |path, file| {
        if !file.is_dir()
            && !path.ends_with(".git/index")
            && !path.starts_with(checkout.repo.state_dir())
        {
            found.push((path.to_owned(), file.modified().ok()));
        }
    });
    found.sort();
    found
}

/// Throws away the products that could stand in for an input that is gone, or for what is built
/// otherwise now. Says whether `setup` can be skipped.
fn forget_what_is_outdated(
    repo: &Repo,
    slot: &Slot,
    state: &mut State,
    blueprint: &Blueprint,
    tenant: &Tenant,
    is_in_place: bool,
) -> Result<bool> {
    let inputs = blueprint.stated_tree();
    let last_run = state.last_runs.get(&tenant.check);
    let last_inputs = last_run.map(|last| last.inputs);
    let outdates_nothing = |last: ObjectId| {
        let changes = repo
            .diff(last, inputs)
            .or_log("compare with the last inputs");
        let is_harmless =
            |change: &Change| change.after.is_some() && !(tenant.is_build_setting)(&change.path);
        changes.is_some_and(|changes| changes.iter().all(is_harmless))
    };
    let has_same_install = last_run.is_some_and(|last| last.install == tenant.install);
    let keeps_products = has_same_install && last_inputs.is_some_and(outdates_nothing);
    let is_installed = state.has_install(&tenant.install);

    let products = tenant.products(slot);
    let stays_as_it_is = keeps_products
        && state.owners == tenant.owners()
        && is_in_place
        && state.inputs == last_inputs;
    if !stays_as_it_is && state.tree.is_some() {
        products.park(&Repo::open(&slot.root())?, &state.owners)?;
        state.owners = Owners::default();
    }
    if !keeps_products {
        products.forget(&tenant.check)?;
        if let Some(old) = state.last_runs.remove(&tenant.check)
            && old.install != tenant.install
            && !state.has_install(&old.install)
        {
            products.forget(&old.install)?;
        }
    }
    if !is_installed {
        products.forget(&tenant.install)?;
    }
    Ok(match tenant.plain_install_folder {
        Some(_) => is_installed,
        None => stays_as_it_is && last_inputs == Some(inputs),
    })
}

/// What changes, if the checkout can be updated in place. Otherwise all files are written anew: git
/// would not fill a submodule or an LFS file, nor write an unchanged file again under new
/// attributes.
fn changes_in_place(
    repo: &Repo,
    state: &State,
    blueprint: &Blueprint,
) -> Result<Option<Vec<Change>>> {
    let Some(tree) = state
        .tree
        .filter(|_| state.is_plain && blueprint.is_plain())
    else {
        return Ok(None);
    };
    let is_about_attributes = |change: &Change| change.path.ends_with(b".gitattributes");
    let changes = repo.diff(tree, blueprint.tree)?;
    Ok((!changes.iter().any(is_about_attributes)).then_some(changes))
}

fn bring_up_to_date(
    repo: &Repo,
    slot: &Slot,
    state: &mut State,
    blueprint: &Blueprint,
    tenant: &Tenant,
    in_place: Option<Vec<Change>>,
) -> Result<Checkout> {
    let root = &slot.root();
    let products = tenant.products(slot);
    let scratch = products.scratch(&tenant.check);
    fs::create_dir_all(&scratch).during("make a warm checkout")?;

    // Placeholders are no part of these, so each always has a new date and is never taken for built.
    let nothing = repo.format().empty_tree();
    let old_inputs = state.inputs.unwrap_or(nothing);
    let inputs = blueprint.stated_tree();
    let (leaving, coming) = if let Some(in_tree) = &in_place {
        // Without placeholders, the inputs are the tree.
        let has_no_placeholder = state.tree == state.inputs && blueprint.tree == inputs;
        let changes = if has_no_placeholder {
            in_tree.clone()
        } else {
            repo.diff(old_inputs, inputs)?
        };
        (changes.clone(), changes)
    } else {
        (repo.diff(old_inputs, nothing)?, repo.diff(nothing, inputs)?)
    };

    let mut dates = Dates::load(&slot.path)?;
    let had_no_dates = dates.is_empty();
    dates.remember(root, &leaving)?;
    let mut checkout = if let Some(changes) = &in_place {
        Checkout::update(blueprint, changes, root, scratch)?
    } else {
        remove(root)?;
        Checkout::build_in(repo, blueprint, root, scratch)?
    };
    let mut is_any_dated = dates.restore(root, &coming)?;
    for unit in &tenant.build_units {
        let known = state
            .files_in_sight
            .insert(unit.name.clone(), unit.files_in_sight);
        if known.is_some_and(|known| known != unit.files_in_sight) {
            for source in unit
                .sources
                .iter()
                .map(|source| root.join(path_from(source)))
                .filter(|source| !source.is_symlink() && source.is_file())
            {
                platform::touch(&source).during("date a source file")?;
            }
            is_any_dated = true;
        }
    }
    if is_any_dated {
        checkout.repo.refresh_index()?;
    }
    if in_place.is_some() {
        checkout.confirm()?;
    }
    if !(had_no_dates && dates.is_empty()) {
        dates.save(&slot.path)?;
    }

    let owners = tenant.owners();
    if state.owners != owners {
        products.bring_back(&owners)?;
    }
    state.tree = Some(blueprint.tree);
    state.inputs = Some(inputs);
    state.is_plain = blueprint.is_plain();
    state.owners = owners;
    Ok(checkout)
}
