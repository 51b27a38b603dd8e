//! What a newcomer trips over is named, with the way on.

use crate::support::World;

#[test]
fn a_fresh_clone_says_that_it_has_not_fetched_and_a_push_that_the_key_is_not_listed() {
    let world = World::new();
    let (owner, newcomer) = (world.published_project("owner"), world.clone_as("newcomer"));
    for command in ["check", "log", "show", "verify", "status"] {
        newcomer
            .receipt(command)
            .says("does not fetch receipts from origin yet");
    }
    newcomer
        .receipt("init && git receipt check")
        .ok()
        .never_says("does not fetch");
    newcomer.receipt("verify --local && git receipt push").ok();
    owner
        .receipt("fetch && git receipt export --format markdown")
        .ok()
        .says("match (not trusted)");

    let work = "git pull -q; echo more >> notes; git add -A; git commit -qm More; git receipt run >/dev/null; git push";
    newcomer.sh(work).ok().says("main is PROVEN only here");
    owner.sh(work).ok().never_says("only here");
}

#[test]
fn a_redefined_check_is_not_proven_in_an_export_or_on_the_server() {
    let world = World::new();
    let place = world.published_project("owner");
    place
        .sh("git switch -qc weak; sed -i 's/sh test.sh/echo 1..1; echo ok/' .receipts.toml; git commit -qam Weaken")
        .ok();
    place.sh("git receipt run && git push origin weak").ok();
    place
        .receipt("verify --local")
        .exits(1)
        .says("add `--policy origin/main` to `run`");
    let export = format!("export {} --format markdown", place.receipt_ids()[0]);
    place
        .receipt(&export)
        .ok()
        .says("check-changed")
        .never_says("PROVEN");
    world
        .remote()
        .verdict("check weak", "PARTIAL", &["check-changed"]);
}

#[test]
fn a_remote_that_gave_its_name_to_a_fork_still_gets_receipts() {
    let world = World::new();
    let place = world.published_project("owner");
    place.sh("git clone -q --bare . ../fork; git remote rename origin upstream; git remote add origin ../fork").ok();
    place
        .receipt("doctor")
        .exits(1)
        .says("upstream was renamed");
    place
        .sh("git fetch -q origin && git receipt init && git receipt doctor")
        .ok();
    let work = "git commit -q --allow-empty -m More; git receipt run; git push upstream HEAD:topic";
    place.sh(work).ok().says("Sent 1 new receipt to upstream");
}

#[test]
fn slips_with_keys_and_paths_are_pointed_out() {
    let world = World::new();
    let (place, other) = (
        world.published_project("owner"),
        world.person("other").key(),
    );
    place
        .receipt("key trust forgotten")
        .ok()
        .says("and keeps that name");
    place
        .receipt(&format!("key trust twin {other}"))
        .ok()
        .never_says("warning");
    place
        .receipt(&format!("key trust twin {}", world.person("third").key()))
        .ok()
        .says("twin has a key already");
    place
        .receipt("key revoke twin")
        .ok()
        .never_says("no signer is left");
    place
        .receipt(&format!("key revoke {}", place.key()))
        .ok()
        .says("no signer is left");

    place
        .receipt("export -o page.html")
        .refuses("choose a --format");
    place
        .receipt("export --format html -o page.html")
        .ok()
        .says("part of the working tree");
    place
        .receipt("export --format html -o page.local")
        .ok()
        .never_says("warning");
    place
        .receipt("status --remote origin")
        .refuses("--remote takes no name");
}

#[test]
fn colour_follows_git_and_reaches_the_help() {
    let place = World::new()
        .published_project("owner")
        .with_env("GIT_PAGER_IN_USE", "true");
    place.receipt("check").ok().says("\u{1b}[");
    place
        .sh("git -c color.ui=never receipt check")
        .ok()
        .never_says("\u{1b}[");
    place
        .with_env("NO_COLOR", "1")
        .receipt("check")
        .ok()
        .never_says("\u{1b}[");
    place.receipt("--color=always -h").ok().says("\u{1b}[");
}
