//! Helpers for the tests that try several versions of git.

use crate::support::{Place, World, every_git, newest_git};
use std::path::Path;

/// A committed project, made with `git init <options>`. Nothing if this git lacks those options.
pub fn project_of(git: &Path, options: &str) -> Option<Place> {
    println!("with {} init {options}", git.display());
    let place = World::new().person("first").with_git(git);
    if !place
        .sh(&format!("git init -q {options} && echo made"))
        .stdout
        .contains("made")
    {
        assert_ne!(git, newest_git(), "the newest git has every option");
        return None;
    }
    place.add_project();
    place.commit("Start");
    Some(place)
}

/// A project for each git and each ref backend that it has.
pub fn projects_of_every_git() -> impl Iterator<Item = Place> {
    every_git().into_iter().flat_map(|git| {
        ["", "--ref-format=reftable"]
            .into_iter()
            .filter_map(move |options| project_of(&git, options))
    })
}
