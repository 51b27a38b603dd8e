//! Receipts go where the code went, or one line says why not.

use crate::support::helpers::gates::commit_unproven;
use crate::support::{Place, Ran, World};

fn other_server(world: &World, name: &str) -> (Place, String) {
    let server = world.person(name);
    server.git("init -q --bare");
    let path = server.dir.display().to_string();
    (server, path)
}

/// Proves a new commit, and pushes it.
#[track_caller]
fn prove_and_push(place: &Place, arguments: &str) -> Ran {
    commit_unproven(place);
    place.receipt("run").ok();
    place.sh(&format!("git push {arguments}")).ok()
}

#[track_caller]
fn assert_head_is_proven_on(server: &Place, place: &Place) {
    server.verdict(
        &format!("check {}", place.git("rev-parse HEAD")),
        "PROVEN",
        &[],
    );
}

#[test]
fn a_remote_that_is_not_listed_gets_no_receipts_and_the_advice_mends_that() {
    for setting in ["remote.pushDefault", "branch.main.pushRemote"] {
        let world = World::new();
        let place = world.published_project("first");
        let (fork, path) = other_server(&world, "fork");
        place.git(&format!(
            "remote add fork {path} && git config {setting} fork"
        ));
        let cure = "git config --add receipt.remote fork";
        prove_and_push(&place, "")
            .says("no receipts were sent to fork")
            .says(cure);
        assert!(fork.receipt_ids().is_empty());

        place.sh(cure).ok();
        prove_and_push(&place, "").never_says("warning");
        assert_head_is_proven_on(&fork, &place);
        place.receipt("doctor").ok().says("origin/main");
    }
}

#[test]
fn a_push_by_address_takes_receipts_to_a_listed_remote_only() {
    let world = World::new();
    let place = world.published_project("first");
    let origin = world.remote().dir.display().to_string();
    place.git(&format!(
        "config url.{origin}.insteadOf short: && git remote add alias {origin}"
    ));
    for address in [
        &origin,
        &format!("file://{origin}/"),
        "../../server/project",
        "short:",
        "alias",
    ] {
        prove_and_push(&place, &format!("{address} main")).says("Sent 1 new receipt");
        assert_head_is_proven_on(&world.remote(), &place);
    }

    let (other, path) = other_server(&world, "other");
    prove_and_push(&place, &format!("{path} main"))
        .says(&format!("no receipts were sent to {path}"));
    assert!(other.receipt_ids().is_empty());
    place.git(&format!("config --add receipt.remote {path}"));
    prove_and_push(&place, "../../other/project main");
    assert_head_is_proven_on(&other, &place);
}

#[test]
fn each_address_of_a_remote_gets_receipts_although_it_has_others_of_its_own() {
    for (set_up, origin_gets_them) in [
        ("git remote set-url --add origin $other", true),
        (
            "git remote set-url --push origin $origin && git remote set-url --add --push origin $other",
            true,
        ),
        ("git remote set-url --push origin $other", false),
        ("git config url.$other.pushInsteadOf $origin", false),
        (
            "git config url.$other.insteadOf short: && git remote set-url --push origin short:",
            false,
        ),
    ] {
        let world = World::new();
        let place = world.published_project("first");
        let (other, path) = other_server(&world, "other");
        let stranger = world.clone_as("stranger");
        let diverge = || {
            stranger
                .sh(&format!("git receipt run && git receipt push {path}"))
                .ok()
        };
        place
            .with_env("other", &path)
            .with_env("origin", world.remote().dir)
            .sh(set_up)
            .ok();

        diverge();
        prove_and_push(&place, "").never_says("warning");
        assert_head_is_proven_on(&other, &place);
        if origin_gets_them {
            assert_head_is_proven_on(&world.remote(), &place);
        }

        diverge();
        place.sh("git receipt run && git receipt push").ok();
        assert_eq!(other.receipt_ids().len(), 5, "{set_up}");
        let is_on_origin = world
            .remote()
            .receipt_ids()
            .contains(&place.receipt_ids()[0]);
        assert_eq!(is_on_origin, origin_gets_them, "{set_up}");
    }
}

#[test]
fn a_remote_whose_address_is_rewritten_keeps_its_name() {
    let world = World::new();
    let place = world.published_project("first");
    place.git(&format!(
        "config url.{}.insteadOf short: && git remote set-url origin short:",
        world.remote().dir.display()
    ));
    prove_and_push(&place, "").says("Sent 1 new receipt to origin.");
}

#[test]
fn the_settings_for_a_push_of_code_do_not_apply_to_receipts() {
    let world = World::new();
    let (place, server) = (world.published_project("first"), world.remote());
    server.git("config receive.advertisePushOptions true");
    server.write_script(
        "hooks/pre-receive",
        "cut -d' ' -f3 | sed \"s/$/ ${GIT_PUSH_OPTION_0-none}/\" >> log",
    );
    place.git("config push.pushOption merge_request.create");
    prove_and_push(&place, "");
    let log = server.read("log");
    assert!(
        log.contains("refs/receipts/store none\n")
            && log.contains("refs/heads/main merge_request.create\n"),
        "{log}"
    );

    place
        .sh("git tag -am Private private && git receipt run")
        .ok();
    let settings = "-c push.followTags=true -c push.gpgSign=true -c push.recurseSubmodules=only -c push.pushOption=x";
    place
        .sh(&format!("git {settings} receipt push"))
        .ok()
        .says("Sent 1 new receipt");
    assert_eq!(server.git("tag"), "");
    assert_eq!(server.receipt_ids().len(), 3);
    assert!(!server.read("log").contains(" x\n"));
}
