//! The gates: the pre-push hook beside other hooks, and the server's pre-receive.

use crate::support::World;
use crate::support::helpers::gates::{assert_gate_works, commit_unproven};

#[test]
fn every_tip_is_judged_and_only_protected_ones_refuse() {
    let world = World::new();
    let place = world.published_project("first");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "[push]\nprotect = ['main', 'release/*']\n",
    );
    place
        .sh("git commit -qam Protect; git receipt run; git push")
        .ok();
    commit_unproven(&place);
    let refusal = place
        .sh("git push origin HEAD:topic HEAD:release/1 HEAD:main HEAD^:refs/heads/release/0")
        .fails();
    let refusal = refusal
        .says("release/1 is protected")
        .says("main is protected")
        .says("the tip of topic is UNPROVEN (test: no-receipt)");
    refusal
        .says("next: git receipt run test")
        .never_says("release/0 is");
    assert_eq!(
        world
            .remote()
            .git("for-each-ref --format='%(refname)' refs/heads"),
        "refs/heads/main"
    );
    place
        .sh("git push origin HEAD:topic")
        .ok()
        .says("warning: the tip of topic");
}

#[test]
fn deletions_and_dry_runs_are_not_gated_and_send_nothing() {
    let world = World::new();
    let place = world.published_project("first");
    place.sh("git push origin main:old; git receipt run").ok();
    commit_unproven(&place);
    for push in [
        "push origin :old",
        "push --dry-run",
        "push -nv",
        "-c alias.try='push -n' try",
    ] {
        place.sh(&format!("git {push}")).ok().never_says("refused");
        assert_eq!(world.remote().receipt_ids().len(), 1, "{push}");
    }
    place.sh("git push -o n").fails();
}

#[test]
fn notes_follow_an_amend_when_it_is_pushed() {
    let world = World::new();
    let place = world.published_project("first");
    commit_unproven(&place);
    place
        .sh("git receipt run && git commit -q --amend -m Reworded && git push")
        .ok();
    let other = world.clone_as("second");
    other
        .sh("git receipt init >/dev/null && git log -1")
        .ok()
        .says("Reworded")
        .says("test: sh test.sh · exit 0");
}

#[test]
fn an_existing_hook_still_runs_with_its_input_and_its_name() {
    let world = World::new();
    world.published_project("first");
    let place = world.clone_as("second");
    let theirs = "echo \"$(basename \"$0\") $1 $(cat)\" > ~/seen; test ! -e ~/veto";
    place.write_script(".git/hooks/pre-push", theirs);
    place.receipt("init").ok().says("runs first");
    place.receipt("init").ok();
    commit_unproven(&place);
    place.sh("git receipt run; touch ~/veto; git push").fails();
    place
        .sh("rm ~/veto; git push")
        .ok()
        .says("Sent 1 new receipt");
    assert!(place.read(place.home.join("seen")).starts_with(&format!(
        "pre-push origin refs/heads/main {}",
        place.git("rev-parse HEAD")
    )));
    place.receipt("init --undo").ok();
    assert!(place.read(".git/hooks/pre-push").contains(theirs));
}

#[test]
fn a_shared_hooks_folder_is_written_only_when_asked() {
    let place = World::new().published_project("first");
    place.write_script(place.home.join("hooks/pre-push"), "touch ~/theirs-ran");
    place.git("config --global core.hooksPath '~/hooks'");
    place
        .receipt("run")
        .ok()
        .says("the pre-push hook is switched off")
        .says("git receipt init --shared-hooks");
    place.receipt("init").ok().says("no hook was installed");
    assert_eq!(place.sh("ls ~/hooks").stdout, "pre-push\n");
    place.receipt("init --shared-hooks").ok();
    assert_gate_works(&place);
    assert!(place.exists(place.home.join("theirs-ran")));

    let unrelated = place.in_dir("../unrelated");
    unrelated.write("file", "");
    unrelated.sh("git init -q . && git init -q --bare ../bare && git add -A && git commit -qm Start && git push ../bare main").ok().never_says("receipt");
}

#[test]
fn the_stub_says_when_the_binary_is_missing() {
    let place = World::new().published_project("first");
    commit_unproven(&place);
    place.sh("git config receipt.path /gone; mkdir ~/bin; for tool in git cat dirname sh; do ln -s \"$(command -v $tool)\" ~/bin; done; PATH=~/bin git push").fails().says("git-receipt is not on PATH");
}

#[test]
fn the_server_enforces_its_own_policy_where_no_verify_cannot_skip_it() {
    let world = World::new();
    let (owner, server) = (world.published_project("owner"), world.remote());
    server
        .receipt("init")
        .ok()
        .says("installed the pre-receive hook");
    commit_unproven(&owner);
    owner
        .sh("git push --no-verify")
        .fails()
        .says("remote: refused: main is protected")
        .says("no-receipt");
    owner
        .sh("git push --no-verify origin HEAD:topic && git receipt run && git push")
        .ok();

    commit_unproven(&owner);
    owner
        .sh("git receipt run && git push --no-verify origin main refs/receipts/store")
        .ok();

    let stranger = world.clone_as("stranger");
    stranger
        .sh("git receipt init; git receipt key trust me; git commit -qam Me; git receipt run")
        .ok();
    stranger
        .sh("git -c receipt.policy=HEAD push")
        .fails()
        .says("untrusted-signer");
    // The server account's own key counts for nothing either.
    commit_unproven(&owner);
    server.key();
    owner
        .with_env(
            "GIT_RECEIPT_KEY",
            server.home.join(".config/git-receipt/key"),
        )
        .sh("git receipt run && git push")
        .fails()
        .says("remote: refused");
}

#[test]
fn the_server_refuses_to_lose_receipts() {
    let world = World::new();
    let (owner, server) = (world.published_project("owner"), world.remote());
    server.receipt("init").ok();
    let genuine = owner.store_lines(&owner.head_tree())[0].clone();
    owner
        .sh("git push --no-verify origin :refs/receipts/store")
        .fails()
        .says("would remove 1 receipt");
    world
        .clone_as("second")
        .sh("git push --mirror")
        .fails()
        .says("would remove 1 receipt");

    owner.overwrite_note(&owner.head_tree(), "true");
    owner
        .sh("git push --no-verify origin refs/receipts/store")
        .fails()
        .says("would remove 1 receipt");
    let mut unsigned = genuine;
    unsigned["signature"] = "x".repeat(200).into();
    owner.plant(&owner.head_tree(), &unsigned.to_string());
    owner
        .sh("git push --no-verify origin refs/receipts/store")
        .fails()
        .says("would remove 1 receipt");
    server.verdict("check main", "PROVEN", &[]);
}

#[test]
fn replace_refs_aliases_and_a_broken_policy_do_not_get_past_the_server() {
    let world = World::new();
    let (owner, server) = (world.published_project("owner"), world.remote());
    server
        .sh("git receipt init && git symbolic-ref refs/heads/master refs/heads/main")
        .ok();
    commit_unproven(&owner);
    owner
        .sh("git replace HEAD HEAD^ && git push origin 'refs/replace/*'")
        .ok();
    owner.verdict("check HEAD", "UNPROVEN", &["no-receipt"]);
    for branch in ["main", "master"] {
        owner
            .sh(&format!(
                "git --no-replace-objects push --no-verify origin HEAD:{branch}"
            ))
            .fails()
            .says("main is protected");
    }
    owner.git("replace -d HEAD");
    for edit in ["echo bogus = 1 >> .receipts.toml", "rm .receipts.toml"] {
        owner
            .sh(&format!("{edit}; git commit -qam Policy && git receipt run --policy origin/main && git receipt push"))
            .ok();
        owner.sh("git push --no-verify").fails().says("bad-policy");
    }
}

#[test]
fn a_subtree_that_stands_twice_hides_no_removal_from_the_server() {
    let world = World::new();
    let owner = world.published_project("owner");
    world.remote().receipt("init").ok();
    let real = owner.head_tree()[..2].to_owned();
    let push = |entries: &str| {
        let commit = format!(
            "git fetch -q; git commit-tree -m Edit -p refs/receipts-remote/origin/store $(printf \"{entries}\" | git mktree)"
        );
        owner.sh(&format!("subtree=$(git rev-parse refs/receipts/store:{real}); git push --no-verify origin $({commit}):refs/receipts/store"))
    };
    let entry = |name: &str| format!("040000 tree $subtree\\t{name}\\n");
    push(&[entry("+a"), entry(&real), entry("zy")].concat()).ok();
    push(&entry("zz")).fails().says("would remove 1 receipt");
}

#[test]
fn a_broken_policy_stops_only_the_default_branch_and_an_unknown_one_is_asked_for() {
    let world = World::new();
    let place = world.published_project("first");
    place.sh("git push -q origin main:trunk").ok();
    world
        .remote()
        .git("symbolic-ref HEAD refs/heads/trunk && git update-ref -d refs/heads/main");
    place
        .sh("git fetch -q --prune; git remote set-head origin -d")
        .ok();
    commit_unproven(&place);
    place
        .sh("git push origin HEAD:trunk")
        .fails()
        .says("trunk is protected");

    place.sh("echo bogus = 1 >> .receipts.toml; git commit -qam Typo; git push --no-verify origin HEAD:trunk").ok();
    commit_unproven(&place);
    place
        .sh("git push origin HEAD:topic")
        .ok()
        .says("was not checked");
    place
        .sh("git push origin HEAD:trunk")
        .fails()
        .says("unknown key `bogus`");
}
