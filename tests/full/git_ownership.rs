//! Someone else's repository is used exactly when git would use it.

use crate::support::helpers::gits::{project_of, projects_of_every_git};
use crate::support::{Place, every_git};

/// Only root can give files away. Anyone else has git's own switch for such tests.
fn given_away(place: &Place, path: &str) -> Place {
    if place.sh("id -u").stdout.trim() != "0" {
        return place.with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    }
    place.sh(&format!("chown 12345 {path}")).ok();
    place.clone()
}

/// Says whether both accept the repository.
#[track_caller]
fn agrees_with_git(place: &Place, options: &str) -> bool {
    let asked = place.sh(&format!("git {options} rev-parse --git-dir"));
    let checked = place.sh(&format!("git {options} receipt check HEAD"));
    if asked.stdout.is_empty() {
        checked.refuses("git will not use this repository");
        return false;
    }
    checked.says("UNPROVEN");
    true
}

#[test]
fn every_form_of_safe_directory_counts_as_it_does_for_git() {
    for place in projects_of_every_git() {
        place.write(place.home.join("safe"), "[safe]\ndirectory = *\n");
        place.sh("git config safe.directory '*' && cp ~/.gitconfig ~/plain && ln -s project ../alias").ok();
        let place = given_away(&place, ". .git");
        let (root, parent) = (place.dir.display(), place.dir.parent().unwrap().display());

        assert!(!agrees_with_git(&place, ""));
        place.receipt("check").refuses("safe.directory");
        assert!(agrees_with_git(&place, "-c 'safe.directory=*'"));
        assert!(agrees_with_git(
            &place.in_dir("tests"),
            &format!("-c safe.directory={root}")
        ));
        assert!(agrees_with_git(&place, "--git-dir=.git"));
        let by_variables = place
            .with_env("GIT_CONFIG_COUNT", "1")
            .with_env("GIT_CONFIG_KEY_0", "safe.directory")
            .with_env("GIT_CONFIG_VALUE_0", "*");
        assert!(agrees_with_git(&by_variables, ""));

        let with_global = |settings: &str| {
            place.write(
                place.home.join(".gitconfig"),
                place.read(place.home.join("plain")) + settings,
            )
        };
        for value in [
            ".",
            "~/../project",
            &format!("{parent}/*"),
            &format!("{parent}/alias"),
            &format!("{root}/"),
            &format!("{root}/.git"),
            "*\ndirectory =",
        ] {
            with_global(&format!("[safe]\ndirectory = {value}\n"));
            agrees_with_git(&place, "");
        }
        with_global("[include]\npath = safe\n");
        agrees_with_git(&place, "");
        with_global(&format!("[safe]\ndirectory = {root}\n"));
        assert!(agrees_with_git(&place, ""));
        assert!(!agrees_with_git(&place, "-c safe.directory="));

        with_global("");
        place
            .sh("git -c 'safe.directory=*' receipt --json run")
            .verdict("PROVEN", &[]);
    }
}

#[test]
fn a_linked_worktree_and_a_bare_repository_are_judged_as_git_judges_them() {
    for git in every_git() {
        let place = project_of(&git, "").unwrap();
        place
            .sh("git worktree add -q ../linked && git clone -q --bare . ../bare")
            .ok();
        let bare = place.in_dir("../bare");
        assert!(agrees_with_git(&bare, "-c safe.bareRepository=all"));
        assert!(!agrees_with_git(&bare, "-c safe.bareRepository=explicit"));
        assert!(!agrees_with_git(&given_away(&bare, "."), ""));
        assert!(!agrees_with_git(
            &given_away(&place.in_dir("../linked"), ".git"),
            ""
        ));
    }
}
