//! What the gates judge: protected tags, added checks, reviews, forks, and settings that protect
//! nothing.

use crate::support::helpers::gates::commit_unproven;
use crate::support::{Place, World};

/// The same refusals are expected of the clone's hook and, with that one skipped, of the server's.
const PUSHES: [&str; 2] = ["git push", "git push --no-verify"];

/// A published project whose policy ends in `tables`, with the hook on its server too.
fn gated_project(tables: &str) -> Place {
    let place = World::new().published_project("first");
    place.world.remote().receipt("init").ok();
    extend_policy(&place, tables);
    place.sh("git receipt run && git push").ok();
    place
}

fn extend_policy(place: &Place, tables: &str) {
    place.write(".receipts.toml", place.read(".receipts.toml") + tables);
    place.commit("Policy");
}

fn next_line(said: &str) -> &str {
    let (_, rest) = said.split_once("next: ").expect(said);
    rest.lines().next().unwrap().trim()
}

#[test]
fn a_protected_tag_of_any_kind_needs_a_proven_commit() {
    let place = gated_project("[push]\nprotect_tags = ['v*', 'refs/tags/stable']\n");
    commit_unproven(&place);
    place.sh("git tag v1 && git tag -am Two v2 && git tag -am Three v3 v2 && git tag stable && git tag wip").ok();
    for push in PUSHES {
        for tag in ["v1", "v2", "v3", "stable"] {
            place
                .sh(&format!("{push} origin {tag}"))
                .fails()
                .says(&format!("tag {tag} is protected"))
                .says("no-receipt");
        }
    }
    place.sh("git push origin wip").ok().never_says("warning");

    commit_unproven(&place);
    let refusal = place.sh("git push origin v3").fails();
    place.sh(next_line(&refusal.stderr)).ok();
    place.sh("git push --tags").ok().says("Sent 1 new receipt");
    place.world.remote().verdict("check v3", "PROVEN", &[]);

    place.sh("git tag -f v1").ok();
    for push in PUSHES {
        place
            .sh(&format!("{push} -f origin v1"))
            .fails()
            .says("tag v1 is protected");
    }
    place.git("push origin :v1");
}

#[test]
fn a_protected_tag_of_a_tree_or_a_file_is_refused() {
    let place = gated_project("[push]\nprotect_tags = ['v*']\n");
    place.sh("git tag v-tree 'HEAD^{tree}' && git tag -am File v-file HEAD:test.sh && git tag key HEAD:test.sh").ok();
    for push in PUSHES {
        for tag in ["v-tree", "v-file"] {
            place
                .sh(&format!("{push} origin {tag}"))
                .fails()
                .says("does not lead to a commit")
                .says("next: tag a commit");
        }
    }
    place.git("push origin key");
}

#[test]
fn tags_are_not_protected_by_default_and_take_receipts_along() {
    let place = World::new().published_project("first");
    place.receipt("run").ok();
    commit_unproven(&place);
    place
        .sh("git tag v1 && git push origin v1")
        .ok()
        .says("Sent 1 new receipt")
        .never_says("warning");
}

#[test]
fn a_push_to_the_default_branch_must_pass_the_checks_that_it_adds() {
    let place = gated_project("");
    extend_policy(
        &place,
        "[check.lint]\nrun = 'test -e tidy'\nexpect = ['exit']\n",
    );
    place.sh("git receipt run; git receipt push").ok();
    place.verdict("check", "PROVEN", &[]);
    for push in PUSHES {
        place
            .sh(push)
            .fails()
            .says("main is protected")
            .says("exit-nonzero")
            .says("makes it a required check");
    }
    place
        .sh("git push origin HEAD:topic")
        .ok()
        .never_says("warning");

    place.write("tidy", "");
    place.commit("Tidy");
    place.sh("git receipt run test && git receipt push").ok();
    place
        .sh("git push --no-verify")
        .fails()
        .never_says("--policy");
    let refusal = place.sh("git push").fails();
    assert_eq!(next_line(&refusal.stderr), "git receipt run lint");
    place.sh("git receipt run lint && git push").ok();
    place.world.remote().verdict("check main", "PROVEN", &[]);
}

#[test]
fn a_check_that_is_made_required_counts_as_it_is_now_defined_and_under_the_old_signers() {
    let place = gated_project("[check.lint]\nrun = 'true'\nexpect = ['exit']\nrequired = false\n");
    place.sh("sed -e '/^required = false/d' -e \"s/'true'/': tidy'/\" .receipts.toml > ~/new && cp ~/new .receipts.toml").ok();
    let stranger = place.world.clone_as("stranger");
    place
        .receipt(&format!("key trust stranger {}", stranger.key()))
        .ok();
    place.commit("Require lint");
    place
        .sh("git receipt run test && git push origin HEAD:topic")
        .ok();
    stranger.sh("git receipt init && git fetch && git merge -q origin/topic; git receipt run lint; git receipt push").ok();

    place.git("fetch");
    for push in PUSHES {
        place
            .sh(push)
            .fails()
            .says("untrusted-signer")
            .never_says("--policy");
    }
    place.sh("git receipt run lint; git push").ok();
}

#[test]
fn a_check_that_a_push_adds_can_be_replayed_and_its_gap_waived() {
    let place = gated_project("");
    place
        .receipt(&format!("key trust me {} --human", place.key()))
        .ok();
    place
        .sh("git commit -qam Human && git receipt run && git push")
        .ok();
    extend_policy(
        &place,
        "[check.lint]\nrun = 'true'\nexpect = ['exit']\nreplicas = 1\n",
    );
    place
        .sh("git receipt run; git push")
        .fails()
        .says("next: git receipt verify --check lint");
    place
        .sh("git receipt verify --check lint --local; true")
        .ok()
        .says("match on this machine");
    place
        .receipt("verify --check other --local")
        .refuses("no check named `other`");
    place
        .sh("git receipt accept --check lint --waive needs-replica && git push")
        .ok();
}

#[test]
fn the_first_required_check_can_be_pushed_to_a_policy_without_one() {
    let place = World::new().published_project("first");
    let policy = place.read(".receipts.toml");
    place.configure("required = false");
    place
        .sh("git commit -qam None && git push --no-verify")
        .ok();
    place.world.remote().receipt("init").ok();
    place.write(".receipts.toml", policy + "# Again\n");
    place.commit("One");
    place
        .sh("git push")
        .fails()
        .says("next: git receipt run test");
    place.sh("git receipt run test && git push").ok();
}

#[test]
fn a_review_is_warned_of_like_a_topic_branch_and_takes_receipts_along() {
    let place = World::new().published_project("first");
    commit_unproven(&place);
    place
        .sh("git push origin HEAD:refs/for/main")
        .ok()
        .says("warning: the tip of refs/for/main is UNPROVEN");
    place
        .sh("git receipt run && git push origin HEAD:refs/for/main%topic=x")
        .ok()
        .says("Sent 1 new receipt")
        .never_says("warning");
}

#[test]
fn a_fork_is_brought_up_to_date_with_what_the_policys_remote_has() {
    let place = World::new().published_project("first");
    extend_policy(&place, "[push]\nprotect_tags = ['v*']\n");
    commit_unproven(&place);
    place
        .sh("git tag v1 && git push --no-verify origin main v1")
        .ok();
    place
        .sh("git init -q --bare ~/fork && git remote add fork ~/fork")
        .ok();
    for refs in ["HEAD^:refs/heads/main", "main v1"] {
        place
            .sh(&format!("git push fork {refs}"))
            .ok()
            .never_says("refused");
    }

    place
        .sh("git init -q --bare ~/other && git push ~/other main")
        .ok()
        .says("warning: the tip of main is");

    for to in ["origin", "../../server/project", "fork"] {
        place
            .sh(&format!("git push -f {to} HEAD^:main"))
            .fails()
            .says("main is protected");
    }
    place
        .sh("git tag v2 && git push fork v2")
        .fails()
        .says("tag v2 is protected");
    commit_unproven(&place);
    place
        .sh("git push fork main")
        .fails()
        .says("main is protected");
}

#[test]
fn an_entry_that_protects_nothing_is_named_with_its_fix() {
    let place = World::new().published_project("first");
    place.sh("git tag v1 && git branch master").ok();
    let policy = place.read(".receipts.toml");
    for (setting, fix) in [
        ("protect = ['master']", "write \"main\""),
        ("protect = ['Main', 'release/*']", "write \"main\""),
        ("protect = ['origin/main']", "write \"main\""),
        ("protect = ['refs/remotes/upstream/main']", "write \"main\""),
        ("protect = ['heads/main']", "write \"main\""),
        (
            "protect = ['main', 'refs/tags/*']",
            "protect_tags = [\"*\"]",
        ),
        ("protect = ['main', 'v*']", "protect_tags = [\"v*\"]"),
        ("protect = ['main', 'release/']", "write \"release/*\""),
        (
            "protect = ['main', '^release/.*$']",
            "one short name or glob",
        ),
        ("protect = ['main, develop']", "one short name or glob"),
        ("protect_tags = ['refs/heads/main']", "protect = [\"main\"]"),
        ("protect_tags = ['main']", "protect = [\"main\"]"),
        ("protect_tags = ['tags/v*']", "write \"v*\""),
    ] {
        place.write(".receipts.toml", format!("{policy}[push]\n{setting}\n"));
        place
            .receipt("doctor")
            .exits(1)
            .says("matches no")
            .says(fix);
        place.receipt("init").ok().says(fix);
    }
    for setting in [
        "protect = ['main', 'master', 'release/*']",
        "protect = ['refs/heads/*']",
        "protect = []",
        "protect_tags = ['v*', 'release-*', 'stable']",
    ] {
        place.write(".receipts.toml", format!("{policy}[push]\n{setting}\n"));
        place.receipt("doctor").ok();
    }
}

#[test]
fn both_hooks_warn_of_it_until_the_push_that_mends_it() {
    let place = gated_project("[push]\nprotect = ['master']\n");
    let warning = "warning: .receipts.toml: `master` in `protect` matches no branch";
    for push in PUSHES {
        commit_unproven(&place);
        place.sh(push).ok().says(warning);
    }
    place
        .sh("git push origin HEAD:topic 2>&1 | grep -v remote:")
        .ok()
        .says(warning);
    place
        .world
        .remote()
        .receipt("doctor")
        .exits(1)
        .says("write \"main\"");

    place.write(
        ".receipts.toml",
        place.read(".receipts.toml").replace("'master'", "'main'"),
    );
    place.commit("Fix");
    place
        .receipt("doctor")
        .exits(1)
        .says("the policy of origin/main")
        .says("push that");
    place
        .sh("git receipt run && git push")
        .ok()
        .never_says("matches no");
    place.receipt("doctor").ok();
}

#[test]
fn a_new_default_branch_is_reported_and_then_protected() {
    let world = World::new();
    let place = world.published_project("first");
    place.git("push -q origin main:trunk");
    world.remote().git("symbolic-ref HEAD refs/heads/trunk");
    place
        .receipt("doctor")
        .exits(1)
        .says("the default branch of origin is trunk");
    commit_unproven(&place);
    place
        .sh("git push origin main:trunk")
        .says("still goes by main: git receipt fetch");
    place.receipt("fetch").ok();
    commit_unproven(&place);
    place
        .sh("git push origin main:trunk")
        .fails()
        .says("trunk is protected");
    place.receipt("doctor").never_says("default branch");
}

#[test]
fn the_hint_works_where_a_commit_limits_a_check_to_another_platform() {
    let place = World::new().published_project("first");
    place.configure("platforms = ['macos']");
    place.commit("Only elsewhere");
    let hint = "run --policy origin/main test";
    place.sh("git push").fails().says(hint);
    place.receipt(hint).ok();
    place.sh("git push").ok();
}
