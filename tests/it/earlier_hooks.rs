//! A hook that was there before `init` runs as it did, in a clone and on a server.

use crate::support::helpers::gates::{assert_gate_works, commit_unproven};
use crate::support::{Place, SOURCE, World, eventually};

/// Shell lines that make the hook `$hook` in the current folder. Each hook leads to `note`, which
/// logs its arguments, its input and its working folder.
const EARLIER_HOOKS: &[&str] = &[
    r#"script $hook '#!/bin/sh' 'note "${0##*/}" "$(cd "$(dirname "$0")/.." && pwd)" "$@"'"#,
    r#"script $hook '#!/usr/bin/env sh' 'for step in "$0".d/*; do "$step" "$@"; done'"#,
    r#"script $hook '#!/bin/sh -e' 'note "$-" "$@"'"#,
    r#"script $hook '#!/bin/sh' 'exec "$(find "$0.d" -type f)" "$@"'"#,
    r#"script $hook '# No first line.' 'exec "$0".d/step "$@"'"#,
    r#"script $hook '#!/bin/sh' '[ -n "$AGAIN" ] || AGAIN=1 exec sh "$0" "$@"' 'note "${0##*/}" "$@"'"#,
    r#"script ../any-hook '#!/bin/sh' 'note "${0##*/}" "$@"'; ln -s ../any-hook $hook"#,
    r#"script ../any-hook '#!/bin/sh' 'note "${0##*/}" "$(ls -l "$0" | sed "s/.*> //")"'; ln -s ../any-hook $hook"#,
    r#"script $hook '#!'$HOME/bin/other 'exec "$(find "$0.d" -type f)" "${0##*/}" "$(cd "${0%/*}/.." && pwd)" "$@"'"#,
    r#"ln -s "$HOME/bin/multicall" $hook"#,
    r#"cp $hook.d/step $hook.1; script $hook '#!/bin/sh' 'note $(find "$0".* -prune -type f ! -name "*.sample" | sed "s,.*/,,")'"#,
    r#"script lib 'note $(ls -d "$0"?* | sed "s,.*/,,")'; script $hook '#!/bin/sh' '. "${0%/*}/lib"'"#,
    r#"script ../lib 'note "$(ls -l "$0" | sed "s/.*> //")"'; script ../any-hook '#!/bin/sh' '. "${0%/*}/../lib"'; ln -s ../any-hook $hook"#,
    r#"script $hook '#!/bin/sh' '[ "$(cat "$0")" = "$(cat "${0%/*}/../original")" ] && note "$@"'; cp $hook ../original"#,
];

const PREPARE: &str = r#"set -e
script() { file=$1; shift; printf '%s\n' "$@" > "$file"; chmod +x "$file"; }
mkdir -p ~/bin $hook.d
script ~/bin/note '#!/bin/sh' "echo \"\$* | \$(sed 's/[0-9a-f]\{40\}/ID/g' | grep -v refs/receipts) | \$PWD\" | grep refs/ >> $HOME/log || true"
script $hook.d/step '#!/bin/sh' 'note step "$@"'
ln -sf "$(command -v sh)" ~/bin/other
script ~/bin/multicall '#!'$HOME/bin/other 'note "${0##*/}" "$@"'
"#;

/// The pusher's PATH gains the folder with `note`.
fn pusher_with_tools(pusher: &Place, owner: &Place) -> Place {
    let mut path = pusher.variables["PATH"].clone();
    path.push(format!(":{}/bin", owner.home.display()));
    pusher.with_env("PATH", path)
}

fn assert_runs_as_before(pusher: &Place, owner: &Place, folder: &str, hook: &str) {
    let pusher = pusher_with_tools(pusher, owner);
    let hooks = owner.in_dir(folder).with_env("hook", hook);
    let logged_by_a_push = || {
        commit_unproven(&pusher);
        pusher.sh("git push origin HEAD:topic").ok();
        owner.sh("cat ~/log && rm ~/log").ok().stdout
    };
    pusher.git("push origin HEAD:topic");
    for earlier in EARLIER_HOOKS {
        hooks.sh(&format!("{PREPARE}{earlier}")).ok();
        let state = "ls -F . ../ | grep hook; ls -F; cat $hook; ls -l $hook | cut -c1-10";
        let (files, before) = (hooks.sh(state).ok().stdout, logged_by_a_push());

        owner.receipt("init").ok().says("runs first");
        assert_eq!(logged_by_a_push(), before, "{earlier}");
        pusher
            .sh("git push origin HEAD:main")
            .fails()
            .says("main is protected");

        owner.receipt("init --undo").ok();
        assert_eq!(hooks.sh(state).ok().stdout, files, "{earlier}");
        hooks.sh("rm $hook ~/log").ok();
    }
}

#[test]
fn in_a_clone() {
    let place = World::new().published_project("first");
    place.receipt("init --undo").ok();
    assert_runs_as_before(&place, &place, ".git/hooks", "pre-push");
}

#[test]
fn on_a_server() {
    let place = World::new().published_project("first");
    place.receipt("init --undo").ok();
    assert_runs_as_before(&place, &place.world.remote(), "hooks", "pre-receive");
}

#[test]
fn another_program_can_refuse_and_keeps_what_it_writes_beside_itself() {
    let place = World::new().published_project("first");
    place
        .sh(r#"git receipt init --undo; ln -s "$(command -v sh)" ~/other
        printf '%s\n' '#!'$HOME/other 'echo ran >> "$0.log"; test ! -e ~/veto' > .git/hooks/pre-push
        chmod +x .git/hooks/pre-push; git receipt init"#)
        .ok();
    place.sh("touch ~/veto; git push origin HEAD:topic").fails();
    place.sh("rm ~/veto; git push origin HEAD:topic").ok();
    assert_eq!(place.read(".git/hooks/pre-push.log"), "ran\nran\n");
    place.receipt("init --undo").ok();
    assert_eq!(place.sh("ls -d .git/hooks*").stdout, ".git/hooks\n");
}

fn project_with_earlier_hook(script: &str) -> Place {
    let place = World::new().published_project("first");
    place.write_script(".git/hooks/pre-push", script);
    place.receipt("init").ok().says("runs first");
    place
}

#[test]
fn a_hook_that_updates_itself_leaves_the_gate_alone() {
    for update in [
        r#"cp ~/newer "$0""#,
        r#"cp ~/newer "$0.new"; mv "$0.new" "$0""#,
    ] {
        let place = project_with_earlier_hook(&format!("{{ {update}; exit; }}"));
        place.write_script(place.home.join("newer"), "touch ~/newer-ran");
        place.git("push origin HEAD:topic");
        assert!(
            place
                .read(".git/hooks/pre-push.chained")
                .contains("newer-ran")
        );
        assert_gate_works(&place);
        assert!(place.exists(place.home.join("newer-ran")));
    }
}

#[test]
fn a_hook_that_overwrites_ours_by_its_path_does_not_save_that_push() {
    let place = project_with_earlier_hook("echo 'exit 0' > .git/hooks/pre-push");
    commit_unproven(&place);
    place.sh("git push").fails().says("main is protected");
    place.receipt("run").ok().says("switched off");
}

#[test]
fn what_it_removes_is_gone_and_what_the_user_changes_stays() {
    let place = project_with_earlier_hook(
        r#"cd "${0%/*}"; rm skip-once pre-push.d/once 2>/dev/null || cat setting >&2"#,
    );
    place.sh("cd .git/hooks; mkdir pre-push.d; touch skip-once pre-push.d/once unwanted; echo old > setting").ok();
    place.sh("git push origin HEAD:a").ok().never_says("old");
    assert!(!place.exists(".git/hooks/skip-once") && !place.exists(".git/hooks/pre-push.d/once"));

    // The twin's stale copy looks the newer one, as it may in a repository that was copied.
    place.sh("cd .git/hooks; rm unwanted setting; echo mine > setting; touch -t 200001010000 setting; touch ../hooks.earlier-1/setting").ok();
    place.sh("git push origin HEAD:b").ok().says("mine");
    assert!(!place.exists(".git/hooks/unwanted"));

    place
        .sh("rm -r .git/hooks.earlier-1/*; git push origin HEAD:c")
        .ok()
        .says("mine");
}

#[test]
fn a_background_job_still_finds_its_folder() {
    let place = project_with_earlier_hook(
        r#"[ -e ~/go ] || (until [ -e ~/go ]; do sleep 0.1; done; "${0%/*}/notify") >/dev/null 2>&1 &"#,
    );
    place.write_script(
        ".git/hooks/notify",
        r#"echo sent > "$0.log"; touch ~/notified"#,
    );
    place.sh("git push origin HEAD:a; touch ~/go").ok();
    eventually("the job has run", || {
        place.exists(place.home.join("notified"))
    });
    place.git("push origin HEAD:b");
    assert_eq!(place.read(".git/hooks/notify.log"), "sent\n");
}

#[test]
fn a_push_during_another_gets_a_twin_of_its_own() {
    let place = project_with_earlier_hook(
        r#"[ -n "$INNER" ] || INNER=1 git push origin HEAD:inner; echo "$0" >> ~/log"#,
    );
    place.git("push origin HEAD:outer");
    let log = place.read(place.home.join("log"));
    assert!(
        log.contains("earlier-1/pre-push") && log.contains("earlier-2/pre-push"),
        "{log}"
    );
}

#[test]
fn the_twin_of_a_tracked_folder_is_no_change_to_the_files() {
    let place = World::new().published_project("first");
    place.write_script("githooks/pre-push", r#"test -f "${0%/*}/../test.sh""#);
    place
        .sh("git config core.hooksPath githooks && git receipt init --shared-hooks")
        .ok();
    assert_gate_works(&place);
    assert_eq!(place.git("status --porcelain"), "");
}

#[test]
fn the_hooks_of_the_first_release_keep_working_until_init_replaces_them() {
    let world = World::new();
    let (place, server) = (world.published_project("first"), world.remote());
    let theirs = "echo \"${0##*/}\" > \"$0.log\"";
    let sides = [
        (&place, ".git/hooks/pre-push", "pre-push"),
        (&server, "hooks/pre-receive", "pre-receive"),
    ];
    for (side, hook, name) in sides {
        side.sh(&format!(
            "cp {SOURCE}/tests/fixtures/hooks-0.1.0/{name} {hook} && chmod +x {hook}"
        ))
        .ok();
        side.receipt("doctor").ok();
        side.write_script(format!("{hook}.chained"), theirs);
        side.receipt("doctor")
            .exits(1)
            .says("not this release's")
            .says("next: git receipt init");
        assert!(!side.exists(format!("{hook}.chained.log")));
    }
    assert_gate_works(&place);

    for (side, _, _) in sides {
        side.receipt("init").ok().says("installed");
        side.receipt("doctor").ok();
    }
    assert_gate_works(&place);
    for (side, hook, name) in sides {
        assert_eq!(side.read(format!("{hook}.log")), format!("{name}\n"));
        side.receipt("init --undo").ok();
        assert!(side.read(hook).contains(theirs) && !side.exists(format!("{hook}.chained")));
    }
}
