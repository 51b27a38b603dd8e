//! Settings are those that the user's own git sees, whichever git that is.

use crate::support::helpers::fingerprint::{assert_equals_git, ours};
use crate::support::helpers::gits::{project_of, projects_of_every_git};
use crate::support::{Place, every_git, newest_git};
use std::fs;
use std::path::{Path, PathBuf};

/// The same person on a machine where git's system folder has the files of `~/etc`. The real one
/// stays as it is.
fn with_own_system_files(place: &Place) -> Place {
    let mut place = place.clone();
    place.variables.remove("GIT_CONFIG_NOSYSTEM");
    let config = place
        .sh("git var GIT_CONFIG_SYSTEM 2>/dev/null || GIT_EDITOR=echo git config --system --edit");
    let system = Path::new(config.ok().stdout.trim()).with_file_name("");
    let own = place.home.join("etc");

    let mut mounts = format!("--dev-bind / / --tmpfs {}", system.display());
    for entry in fs::read_dir(&system).unwrap() {
        let path = entry.unwrap().path();
        if !path.ends_with("gitconfig") && !path.ends_with("gitattributes") {
            mounts += &format!(" --ro-bind-try '{0}' '{0}'", path.display());
        }
    }
    for name in ["gitconfig", "gitattributes"] {
        mounts += &format!(
            " --ro-bind-try {} {}",
            own.join(name).display(),
            system.join(name).display()
        );
    }
    let enter = format!("PATH=${{PATH#*:}}; exec bwrap {mounts} sh \"$@\"");
    place.write_script(place.home.join("enter/sh"), &enter);
    place.with_first_on_path(&place.home.join("enter"))
}

fn write_home(place: &Place, name: &str, content: &str) {
    place.write(place.home.join(name), content);
}

/// Writes `~/extra`, a config that hides `hidden.txt`, and makes that file.
fn prepare_extra_config(place: &Place) {
    write_home(place, "extra", "[core]\nexcludesFile = ~/ignored\n");
    write_home(place, "ignored", "hidden.txt\n");
    place.write("hidden.txt", "x\n");
}

#[track_caller]
fn assert_hidden(place: &Place, is_hidden: bool) {
    assert_equals_git(place);
    assert_eq!(ours(place) == place.head_tree(), is_hidden);
}

/// The key that `receipt.key` names shows which value was read.
fn make_key(place: &Place, name: &str) -> String {
    place
        .sh(&format!(
            "ssh-keygen -q -t ed25519 -N '' -C '' -f ~/'{name}'"
        ))
        .ok();
    place
        .read(place.home.join(format!("{name}.pub")))
        .trim()
        .to_owned()
}

#[test]
fn the_system_config_is_that_of_the_git_in_use() {
    for git in every_git() {
        let place = with_own_system_files(&project_of(&git, "").unwrap());
        place.write("windows.txt", "a\r\nb\r\n");
        let unconverted = ours(&place);
        write_home(
            &place,
            "etc/gitconfig",
            "[core]\nautocrlf = input\nhooksPath = .git/from-system\n",
        );
        assert_equals_git(&place);
        assert_ne!(ours(&place), unconverted);
        assert_eq!(
            ours(&place.with_env("GIT_CONFIG_NOSYSTEM", "1")),
            unconverted
        );
        assert_eq!(
            ours(&place.with_env("GIT_CONFIG_SYSTEM", "/dev/null")),
            unconverted
        );

        place
            .sh("git init -q --bare ~/remote && git remote add origin ~/remote && git receipt init")
            .ok();
        place.commit("Set up");
        place.sh("git push origin main").fails().says("UNPROVEN");
        assert!(!place.exists(".git/hooks/pre-push"));
    }
}

#[test]
fn the_system_attributes_are_those_of_the_git_in_use() {
    for git in every_git() {
        let place = with_own_system_files(&project_of(&git, "").unwrap());
        place.write("windows.txt", "a\r\nb\r\n");
        let unconverted = ours(&place);
        write_home(&place, "etc/gitattributes", "*.txt text\n");
        assert_equals_git(&place);
        assert_ne!(ours(&place), unconverted);
        assert_eq!(ours(&place.with_env("GIT_ATTR_NOSYSTEM", "1")), unconverted);
        assert_equals_git(&place.with_env("GIT_ATTR_NOSYSTEM", "0"));
    }
}

#[test]
fn a_wrapper_around_git_is_asked_each_time() {
    let git = newest_git();
    let place = project_of(&git, "").unwrap();
    prepare_extra_config(&place);
    let wrapper = format!("exec {} $(cat ~/options) \"$@\"", git.display());
    place.write_script(place.home.join("shims/git"), &wrapper);
    let place = place.with_first_on_path(&place.home.join("shims"));
    let extra = format!("-c include.path={}/extra", place.home.display());

    for (options, is_hidden) in [("", false), (extra.as_str(), true), ("", false)] {
        write_home(&place, "options", options);
        let checked = place.sh("git-receipt check --json").json();
        assert_eq!(checked["checks"][0]["tree"] == place.head_tree(), is_hidden);
    }
}

fn records(place: &Place) -> Vec<PathBuf> {
    let folder = fs::read_dir(place.home.join(".local/state/git-receipt/gits"));
    folder.unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn git_is_asked_where_it_is_installed_only_once() {
    for git in every_git() {
        let place = project_of(&git, "").unwrap();
        // A conditional include of settings that `check` does not read costs nothing either.
        write_home(&place, "work", "[user]\nemail = first@work.example\n");
        place.git("config --global 'includeIf.gitdir:/.path' work");
        let calls_of_git = || {
            place
                .sh("rm -f ~/trace; touch ~/trace; GIT_TRACE2=~/trace git-receipt check")
                .says("UNPROVEN");
            place
                .read(place.home.join("trace"))
                .matches(" start ")
                .count()
        };
        assert!(calls_of_git() > 0);
        assert_eq!(calls_of_git(), 0);

        let [record] = &records(&place)[..] else {
            panic!("there is not one record")
        };
        let of_another_build = place.read(record).replace("inode: ", "inode: 1");
        for damaged in ["{", &of_another_build] {
            place.write(record, damaged);
            assert!(calls_of_git() > 0);
            assert_eq!(calls_of_git(), 0);
        }
    }
}

#[test]
fn a_home_that_is_the_working_tree_or_cannot_be_written_changes_nothing() {
    let place = project_of(&newest_git(), "").unwrap();
    for home in [place.dir.as_path(), Path::new("/dev/null")] {
        assert_eq!(ours(&place.with_env("HOME", home)), place.head_tree());
        assert_eq!(place.git("status --porcelain"), "");
    }
}

#[test]
fn conditional_includes_apply_when_git_applies_them() {
    for place in projects_of_every_git() {
        prepare_extra_config(&place);
        place.git("config --global includeIf.onbranch:topic/**.path extra");
        assert_hidden(&place, false);
        place.git("switch -qc topic/one");
        assert_hidden(&place, true);
        place.git("switch -q --detach");
        assert_hidden(&place, false);

        place.git("config --global 'includeIf.gitdir:**/worktrees/linked.path' extra");
        place.git("worktree add -q ../linked");
        let linked = place.in_dir("../linked");
        linked.write("hidden.txt", "x\n");
        assert_hidden(&linked, true);
        assert_hidden(&place, false);

        place.sh("ln -s project ../alias").ok();
        place.git("config --global 'includeIf.gitdir:**/alias/.path' extra");
        assert_hidden(
            &place.with_env("PWD", place.dir.with_file_name("alias")),
            true,
        );

        write_home(&place, "outer", "[include]\npath = extra\n");
        place.git(
            "config --global 'includeIf.hasconfig:remote.*.url:https://work.example/**.path' outer",
        );
        assert_hidden(&place, false);
        place.git("remote add origin https://work.example/team/project");
        assert_hidden(&place, true);
    }
}

#[test]
fn settings_of_the_command_line_the_environment_and_one_worktree_count() {
    for place in projects_of_every_git() {
        prepare_extra_config(&place);
        let (extra, ignored) = (place.home.join("extra"), place.home.join("ignored"));
        let tree_with = |options: &str| {
            let checked = place.sh(&format!("git {options} receipt check --json"));
            checked.json()["checks"][0]["tree"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        assert_eq!(
            tree_with(&format!("-c include.path={}", extra.display())),
            place.head_tree()
        );
        assert_eq!(
            tree_with("--config-env core.excludesFile=HOME -c core.excludesFile=~/ignored"),
            place.head_tree()
        );
        for (key, value) in [("include.path", &extra), ("core.excludesFile", &ignored)] {
            let place = place
                .with_env("GIT_CONFIG_COUNT", "1")
                .with_env("GIT_CONFIG_KEY_0", key)
                .with_env("GIT_CONFIG_VALUE_0", value);
            assert_hidden(&place, true);
        }
        // Only `git config` reads the file that this names.
        assert_hidden(
            &place
                .with_env("GIT_CONFIG", &extra)
                .with_env("XDG_CONFIG_HOME", ""),
            false,
        );

        place
            .sh("git config extensions.worktreeConfig true && git worktree add -q ../linked")
            .ok();
        let linked = place.in_dir("../linked");
        linked.write("hidden.txt", "x\n");
        linked.git("config --worktree include.path ~/extra");
        assert_hidden(&linked, true);
        assert_hidden(&place, false);

        // A name with no value is true.
        place.write("windows.txt", "a\r\n");
        assert_eq!(
            tree_with("-c core.autocrlf"),
            tree_with("-c core.autocrlf=true")
        );
        assert_ne!(
            tree_with("-c core.autocrlf"),
            tree_with("-c core.autocrlf=false")
        );
    }
}

#[test]
fn a_value_comes_from_git_unchanged() {
    let place = project_of(&newest_git(), "").unwrap();
    let key = make_key(&place, "a=b \"c\" #d\\e ");
    let shown = place.git(r#"-c 'receipt.key=~/a=b "c" #d\e ' receipt key show"#);
    assert_eq!(shown, key);
}

#[test]
fn paths_are_resolved_as_git_resolves_them() {
    for git in every_git() {
        let place = project_of(&git, "").unwrap();
        prepare_extra_config(&place);
        let from_prefix = format!("%(prefix)/{}{}", "../".repeat(20), place.home.display());
        place.git(&format!("config core.excludesFile '{from_prefix}/ignored'"));
        assert_hidden(&place, true);
        place.git("config core.excludesFile ../home/ignored");
        assert_hidden(&place.in_dir("tests"), true);

        place.git("config --unset core.excludesFile");
        write_home(&place, ".config/git/ignore", "hidden.txt\n");
        assert_hidden(&place, true);
        assert_hidden(&place.with_env("XDG_CONFIG_HOME", ""), true);
        place.git("config core.excludesFile ''");
        assert_hidden(&place, false);
        place.git(&format!("config include.path '{from_prefix}/extra'"));
        assert_hidden(&place, true);
    }

    let place = project_of(&newest_git(), "").unwrap();
    prepare_extra_config(&place);
    place.git("config core.excludesFile ':(optional)~/ignored'");
    assert_hidden(&place, true);
    place.git("config --add core.excludesFile ':(optional)~/missing'");
    assert_hidden(&place, false);
}

#[test]
fn attributes_that_git_takes_from_a_tree_count() {
    let place = project_of(&newest_git(), "").unwrap();
    place.git("switch -qc rules");
    place.write(".gitattributes", "*.txt text\n");
    place.commit("Rules");
    place.git("switch -q main");
    place.write("windows.txt", "a\r\n");
    let unconverted = ours(&place);

    assert_equals_git(&place.with_env("GIT_ATTR_SOURCE", "rules"));
    place.git("config attr.tree rules");
    assert_equals_git(&place);
    assert_ne!(ours(&place), unconverted);
}

#[test]
fn settings_of_the_command_line_reach_a_submodule() {
    let place = project_of(&newest_git(), "").unwrap();
    place
        .sh("git clone -q . ../library && git submodule add -q ../library library")
        .ok();
    place.commit("Add a library");
    prepare_extra_config(&place.in_dir("library"));
    place
        .sh("git -c core.excludesFile=~/ignored receipt --json run")
        .verdict("PROVEN", &[]);
    place.receipt("run").says("dirty-submodule");
}

#[test]
fn the_hook_goes_where_an_include_on_this_branch_puts_it() {
    for place in projects_of_every_git() {
        write_home(&place, "hooks", "[core]\nhooksPath = .git/on-main\n");
        place.git("config --global includeIf.onbranch:main.path hooks");
        place
            .sh("git init -q --bare ~/remote && git remote add origin ~/remote && git receipt init")
            .ok();
        place.commit("Set up");
        place.sh("git push origin main").fails().says("UNPROVEN");
    }
}
