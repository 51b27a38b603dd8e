//! Each way to install the gate either gates every push, or is reported by `doctor`.

use crate::support::helpers::gates::{assert_gate_works, commit_unproven};
use crate::support::helpers::manual::page;
use crate::support::{Place, SOURCE, World, newest_git};

/// `doctor` is content and runs none of the user's steps, which would make `~/theirs-ran`. Then
/// come the pushes that a hook manager is apt to skip.
#[track_caller]
fn assert_gates_every_push(place: &Place) {
    place
        .sh("git add -A; git commit -qm Hooks; git receipt run && git push && rm -f ~/theirs-ran")
        .ok();
    commit_unproven(place);
    place.receipt("doctor").ok();
    assert!(!place.exists(place.home.join("theirs-ran")));

    place
        .sh("git push origin HEAD:topic && git branch -f bad && git reset -q --hard origin/main")
        .ok();
    for refs in ["bad:main", "bad:refs/heads/a-topic bad:main"] {
        place
            .sh(&format!("git push origin {refs}"))
            .fails()
            .says("main is protected");
    }
    place
        .sh("git rm -q tests/always.sh && git commit -qm Less && git push")
        .fails()
        .says("main is protected");
    assert_gate_works(place);
    assert!(place.exists(place.home.join("theirs-ran")));
}

fn block_of_the_manual(language: &str) -> String {
    let manual = page("docs/guides/gates.md");
    let (_, rest) = manual.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

#[test]
fn the_manuals_lefthook_job_gates_every_push() {
    let place = World::new().published_project("first");
    let theirs = "    - run: touch ~/theirs-ran\n    - script: theirs.sh\n      runner: sh\n";
    let config = block_of_the_manual("yaml") + theirs;
    place.write("lefthook.yml", &config);
    place.write_script(
        ".lefthook/pre-push/git-receipt.sh",
        &block_of_the_manual("sh"),
    );
    place.write_script(".lefthook/pre-push/theirs.sh", "touch ~/theirs-ran");
    place
        .sh("git receipt init --undo && lefthook install -f && git receipt init")
        .ok()
        .never_says("installed the pre-push hook");
    assert_gates_every_push(&place);

    place.write(
        "lefthook.yml",
        config.replace("name: git-receipt\n      ", ""),
    );
    place.receipt("doctor").exits(1).says("`name: git-receipt`");
    place.write(
        "lefthook.yml",
        "pre-push:\n  scripts:\n    git-receipt.sh: {runner: sh, use_stdin: true}\n",
    );
    place.receipt("doctor").ok();
    place.sh("LEFTHOOK=0 git receipt doctor").exits(1);
    place.write("lefthook.yml", config.replace("use_stdin: true", ""));
    place.receipt("doctor").exits(1).says("use_stdin: true");
}

#[test]
fn a_lefthook_run_job_is_reported_and_init_closes_its_gap() {
    let place = World::new().published_project("first");
    place.write("lefthook.yml", "pre-push:\n  jobs:\n    - run: touch ~/theirs-ran\n    - run: git receipt hook pre-push {1} {2}\n      use_stdin: true\n");
    place.sh("lefthook install -f").ok();
    place
        .receipt("doctor")
        .exits(1)
        .says("lefthook skips")
        .says("next: git receipt init");
    place
        .receipt("run")
        .ok()
        .says("some pushes are not checked");
    place.receipt("init").ok();
    assert_gates_every_push(&place);
}

#[test]
fn the_pre_commit_hook_is_reported_and_init_closes_its_gap() {
    let place = World::new().published_project("first");
    let hook = |entry| {
        format!(
            "  - {{id: a, name: a, entry: {entry}, language: system, stages: [pre-push], always_run: true, pass_filenames: false}}\n"
        )
    };
    let hooks = ["sh -c 'touch ~/theirs-ran'", "git-receipt hook pre-push"]
        .map(hook)
        .concat();
    place.write(
        ".pre-commit-config.yaml",
        format!("repos:\n- repo: local\n  hooks:\n{hooks}"),
    );
    place.sh("pre-commit install -f -t pre-push").ok();
    place
        .receipt("doctor")
        .exits(1)
        .says("one ref at most")
        .says("next: git receipt init");
    place.receipt("init").ok();
    assert_gates_every_push(&place);
}

#[test]
fn an_earlier_hook_still_runs_when_pre_commit_moves_ours() {
    let place = World::new().published_project("first");
    place.write(".pre-commit-config.yaml", "repos: []\n");
    place.write_script(".git/hooks/pre-push", "touch ~/theirs-ran");
    place
        .sh("git receipt init && pre-commit install -t pre-push")
        .ok();
    assert_gates_every_push(&place);
    place.receipt("init --undo").ok();
    assert!(
        place
            .read(".git/hooks/pre-push.legacy")
            .contains("theirs-ran")
    );
}

#[test]
fn the_husky_lines_of_the_first_release_are_replaced_and_then_work_on_a_short_path() {
    let place = World::new().published_project("first");
    place.write("package.json", "{}");
    place.sh(&format!("husky && cp {SOURCE}/tests/fixtures/hooks-0.1.0/husky-pre-push .husky/pre-push && echo 'touch ~/theirs-ran' >> .husky/pre-push")).ok();
    place.receipt("doctor").ok();
    place.receipt("init").ok().says(".husky/pre-push");
    assert_gates_every_push(&place);
    place
        .sh("HUSKY=0 git receipt doctor")
        .exits(1)
        .says("did not get to git-receipt");

    commit_unproven(&place);
    place
        .sh("PATH=/usr/bin:/bin git push")
        .fails()
        .says("main is protected");
    place.receipt("init --undo").ok();
    assert_eq!(place.read(".husky/pre-push"), "touch ~/theirs-ran\n");
}

#[test]
fn a_gate_in_git_config_does_not_stand_in_for_the_hook() {
    let place = World::new()
        .published_project("first")
        .with_git(&newest_git());
    place.sh("git receipt init --undo
        git config hook.theirs.event pre-push && git config hook.theirs.command 'touch ~/theirs-ran; :'
        git config hook.receipt.event pre-push && git config hook.receipt.command 'git receipt hook pre-push'").ok();
    let cure = "git config hook.receipt.enabled false";
    place
        .receipt("init")
        .ok()
        .says("installed the pre-push hook")
        .says(cure);
    place.receipt("doctor").exits(1).says(cure);
    place.sh(cure).ok();
    assert_gates_every_push(&place);

    commit_unproven(&place);
    place
        .sh("PATH=/usr/bin:/bin git push")
        .fails()
        .says("main is protected");
}

#[test]
fn husky_is_reported_where_it_is_not_checked_out_and_the_manuals_config_closes_that() {
    let place = World::new().published_project("first");
    place.write("package.json", "{}");
    place
        .sh("git branch old && husky && git receipt init --shared-hooks")
        .ok();
    commit_unproven(&place);
    place
        .receipt("doctor")
        .ok()
        .says("only from a checkout that has .husky/pre-push");

    place.git("worktree add -q ../side");
    let (side, cure) = (place.in_dir("../side"), "npx husky");
    place
        .receipt("doctor")
        .exits(1)
        .says("side is not checked")
        .says(cure);
    side.receipt("init --shared-hooks").ok().says(cure);
    side.sh("husky && git receipt doctor").ok();

    let manual = page("docs/guides/gates.md");
    for line in manual
        .lines()
        .filter(|line| line.starts_with("git config hook."))
    {
        place.sh(line).ok();
    }
    place.with_git(&newest_git()).receipt("doctor").ok();
    place.sh("git switch -q old && rm -r ../side/.husky/_").ok();
    for checkout in [place, side] {
        checkout
            .with_env("PATH", "/usr/bin:/bin")
            .with_git(&newest_git())
            .sh("git push origin main")
            .fails()
            .says("main is protected");
    }
}

#[test]
fn an_earlier_hook_in_another_language_finds_its_name_and_its_neighbours() {
    let place = World::new().published_project("first");
    place.write_script(
        ".git/hooks/pre-push.d/step",
        "echo \"$1 $(cut -d' ' -f3)\" > ~/seen",
    );
    for script in [
        "#!/usr/bin/env python3\nimport os, sys\nos.execv(__file__ + '.d/step', sys.argv)",
        "#!/usr/bin/env perl\nexec \"$0.d/step\", @ARGV;",
        "#!/usr/bin/env node\nrequire('child_process').execFileSync(__filename + '.d/step', process.argv.slice(2), {stdio: 'inherit'})",
        "#!/usr/bin/env zsh\n$0.d/step $@",
        "#!/usr/bin/env bash\nsteps=(\"$0\".d/*); \"${steps[0]}\" \"$@\"",
        "#!/usr/bin/env bash\nif [[ ${BASH_SOURCE[0]} == \"$0\" ]]; then \"$(find \"$0.d\" -type f)\" \"$@\"; fi",
    ] {
        place.receipt("init --undo").ok();
        place.write(".git/hooks/pre-push", script);
        place
            .sh("chmod +x .git/hooks/pre-push && git receipt init")
            .ok();
        commit_unproven(&place);
        place.sh("git push").fails().says("main is protected");
        assert_eq!(
            place.sh("cat ~/seen && rm ~/seen").stdout,
            "origin refs/heads/main\n",
            "{script}"
        );
    }
}
