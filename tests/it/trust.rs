//! Keys, and a policy that a branch cannot forge.

use crate::support::{Place, World};

/// Publishes a change to the policy, as a lone maintainer does.
#[track_caller]
fn publish_policy(place: &Place) {
    place.commit("Change the policy");
    place
        .sh("git receipt run >/dev/null; git -c receipt.policy=HEAD push")
        .ok();
}

#[test]
fn a_branch_cannot_redefine_a_check_drop_it_or_add_its_own_key() {
    let world = World::new();
    let owner = world.published_project("owner");
    let other = world.clone_as("other");
    other.receipt("init").ok();
    let propose = |branch: &str, edit: &str| {
        other.sh(&format!("git checkout -qb {branch} origin/main; {edit}; git commit -qam Edit; git receipt run; git push -q origin {branch}")).ok();
        owner.git("fetch");
    };
    propose("own-key", "git receipt key trust other");
    owner.verdict("check origin/own-key", "UNPROVEN", &["untrusted-signer"]);
    other
        .receipt("check")
        .ok()
        .says("trusted only here")
        .says("policy: origin/main");
    other.verdict(
        "check --policy origin/main",
        "UNPROVEN",
        &["untrusted-signer"],
    );

    propose(
        "redefined",
        "sed -i 's/sh test.sh/true/; s/\"tests\"/\"exit\"/' .receipts.toml",
    );
    other
        .receipt("check")
        .exits(3)
        .says("check-changed: it ran as `true` [expect: exit], and the policy says `sh test.sh` [expect: tests]");
    other
        .sh("git push origin HEAD:main")
        .fails()
        .says("check-changed");
    other
        .sh("git receipt run --policy origin/main && git receipt check")
        .ok();

    propose(
        "dropped",
        "sed -i 's/check.test/check.other/; s/sh test.sh/true/' .receipts.toml",
    );
    other.verdict("check", "UNPROVEN", &["no-receipt"]);
    propose(
        "lenient",
        "sed -i 's/^expect.*/&\\ntolerate = [\"check-changed\"]/; s/sh test.sh/sh .\\/test.sh/' .receipts.toml",
    );
    other.verdict("check", "PARTIAL", &["check-changed"]);
}

#[test]
fn a_changed_check_gets_through_alone_or_by_a_human_of_the_base_policy() {
    let world = World::new();
    let owner = world.published_project("owner");
    let reviewer = world.clone_as("reviewer");
    owner
        .receipt(&format!("key trust reviewer {} --human", reviewer.key()))
        .ok();
    owner
        .sh("sed -i 's/sh test.sh/sh -u test.sh/' .receipts.toml; git commit -qam Change")
        .ok();
    owner
        .receipt("run")
        .ok()
        .says("`check` says PARTIAL, check-changed");
    owner
        .sh("git push")
        .fails()
        .says("git -c receipt.policy=HEAD push");
    owner.git("-c receipt.policy=HEAD push");

    owner.sh("sed -i 's/sh -u/sh -eu/' .receipts.toml; git receipt key trust me --human; git commit -qam Again; git receipt run; git push origin HEAD:topic").ok();
    owner
        .receipt("accept --waive check-changed")
        .refuses("`human` role");
    reviewer.sh("git pull -q && git receipt fetch").ok();
    reviewer
        .receipt("accept origin/topic --waive flaky")
        .refuses("no check on these files has the reason flaky");
    reviewer
        .sh("git receipt accept origin/topic --waive check-changed && git receipt push")
        .ok();
    owner.git("fetch");
    owner
        .receipt("check --policy origin/main")
        .ok()
        .says("check-changed (waived by reviewer)");
    owner.verdict("verify", "PROVEN", &[]);
    owner.git("push");

    owner
        .sh("sed -i 's/sh -eu/sh/' .receipts.toml; git commit -qam Third; git receipt run")
        .ok();
    owner.verdict("check", "PARTIAL", &["check-changed"]);
}

#[test]
fn a_waiver_admits_only_the_definition_that_the_tree_holds() {
    let owner = World::new().published_project("owner");
    owner.receipt("key trust me --human").ok();
    publish_policy(&owner);
    owner.sh("git checkout -qb fake; sed -i 's/sh test.sh/true/; s/\"tests\"/\"exit\"/' .receipts.toml; git commit -qam Fake; git checkout -q main").ok();
    owner.sh("sed -i 's/sh test.sh/sh -u test.sh/' .receipts.toml; git receipt run --policy fake; git receipt accept --waive check-changed").ok();
    owner.verdict("check", "PARTIAL", &["check-changed"]);

    owner.sh("git checkout .receipts.toml; sed -i 's/check.test/check.lint/; s/sh test.sh/true/' .receipts.toml; git receipt accept --waive check-changed --check test").ok();
    owner.verdict("check", "UNPROVEN", &["no-checks"]);
}

#[test]
fn a_retired_key_keeps_its_receipts_and_a_revoked_one_does_not() {
    let world = World::new();
    let (owner, mate) = (world.published_project("owner"), world.clone_as("mate"));
    owner.write(
        ".receipts.toml",
        format!(
            "# Our checks\r\n{}# The end\r\n",
            owner.read(".receipts.toml").replace('\n', "\r\n")
        ),
    );
    owner
        .receipt(&format!("key trust mate {}", mate.key()))
        .ok();
    publish_policy(&owner);
    let record = |tag: &str| {
        mate.sh(&format!("git pull -q; echo {tag} > {tag}; git add -A; git commit -qm Work; git tag {tag}; git receipt run; git reset -q --hard HEAD^")).ok()
    };
    record("early");

    owner.receipt("key revoke mate --from-now").ok();
    publish_policy(&owner);
    record("late");
    mate.verdict("check early --policy origin/main", "PROVEN", &[]);
    mate.verdict(
        "check late --policy origin/main",
        "UNPROVEN",
        &["untrusted-signer"],
    );

    owner.receipt("key revoke mate").ok();
    publish_policy(&owner);
    mate.git("pull -q");
    mate.verdict("check early", "UNPROVEN", &["untrusted-signer"]);
    let text = owner.read(".receipts.toml");
    assert!(
        text.starts_with("# Our checks\r\n")
            && text.contains("# The end\r\n")
            && text.ends_with("revoked = true\r\n"),
        "{text}"
    );
    owner
        .receipt("key revoke nobody")
        .refuses("no signer named `nobody`");
}

#[test]
fn an_unknown_default_branch_is_unavailable_until_the_remote_is_asked() {
    let world = World::new();
    let first = world.published_project("first");
    first.git("push -q origin main:trunk main:topic");
    world.remote().git("symbolic-ref HEAD refs/heads/trunk");
    let second = world.person("second");
    second.git(&format!(
        "clone -q --single-branch -b topic {} .",
        world.remote().dir.display()
    ));
    second.verdict("check", "UNAVAILABLE", &["policy-unknown"]);
    second.receipt("fetch").ok();
    assert!(
        second.verdict("check", "PROVEN", &[])["policy"]
            .as_str()
            .unwrap()
            .starts_with("origin/trunk")
    );
}

#[test]
fn a_tag_cannot_pose_as_the_policys_branch() {
    let world = World::new();
    let (owner, other) = (world.published_project("owner"), world.clone_as("other"));
    other.sh("git receipt key trust me && git commit -qam Me && git receipt run && git tag origin/main").ok();
    owner.sh("git fetch ../../other/project main:contribution && git receipt fetch ../../other/project && git show-ref --tags").ok();
    owner.verdict(
        "check contribution --policy origin/main",
        "UNPROVEN",
        &["untrusted-signer"],
    );
}

#[test]
fn after_a_waiver_the_new_definition_decides() {
    let place = World::new().published_project("ana");
    place
        .sh("git receipt key trust ana --human && git commit -qam Human && git push -q --no-verify")
        .ok();
    let redefine = |command: &str, answer: &str| {
        place.sh(&format!("git switch -q --detach main && sed -i 's/sh test.sh/{command}/' .receipts.toml && echo {answer} >answer.txt")).ok();
        place.commit("Redefine");
        place.receipt("run --policy origin/main");
    };

    redefine("sh test.sh; false", "42");
    place
        .receipt("accept --waive check-changed --check test")
        .ok();
    place.verdict("check", "PROVEN", &[]);
    place.verdict("verify HEAD --sample 100", "PROVEN", &[]);
    place.receipt("run").exits(1);
    place.verdict("check", "UNPROVEN", &["exit-nonzero"]);

    redefine("echo 1..1; echo ok 1", "41");
    place
        .receipt("accept --waive check-changed")
        .refuses("--check");
    place
        .receipt("accept --waive check-changed --check test")
        .ok();
    place.verdict("check", "UNPROVEN", &["no-receipt"]);
    place.sh("git receipt run && git receipt check").ok();
}
