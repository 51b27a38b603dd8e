//! A forge that refuses `refs/receipts/*`, and `receipt.repository`.

use crate::support::World;

#[test]
fn receipts_go_to_another_repository_where_the_forge_refuses_them() {
    let world = World::new();
    let ana = world.project("ana");
    let (forge, other) = (world.remote(), world.person("other"));
    forge.git("init -q --bare && git config receive.hideRefs refs/receipts");
    other.git("init -q --bare");
    ana.sh(&format!(
        "git remote add origin {} && git receipt init && git receipt run",
        forge.dir.display()
    ))
    .ok();
    ana.sh("git push -u origin main")
        .ok()
        .says("git receipt doctor");
    ana.receipt("doctor")
        .exits(1)
        .says("git config receipt.repository URL");

    let setting = format!("config receipt.repository {}", other.dir.display());
    ana.git(&setting);
    ana.receipt("doctor").ok().says("takes refs/receipts/*");
    assert_eq!(other.git("for-each-ref"), "");
    ana.write("more.txt", "");
    ana.commit("More");
    ana.sh("git receipt run && git push && git receipt push --evidence")
        .ok()
        .never_says("warning");
    assert_eq!(
        forge.git("for-each-ref --format='%(refname)'"),
        "refs/heads/main"
    );

    let ben = world.clone_as("ben");
    ben.git(&setting);
    ben.receipt("init").ok().says("fetched 2 new receipts");
    ben.verdict("check HEAD", "PROVEN", &[]);
    ben.receipt("show --output").ok().says("ok 1");
    ben.sh("git receipt run && git receipt push").ok();
    ana.receipt("fetch").ok().says("1 new receipt");

    ana.sh(
        "git init -q --bare ~/third && git config receipt.repository ~/third && git receipt push",
    )
    .ok()
    .says("Sent 3 new receipts");

    ana.git("config receipt.repository /no/such/place");
    ana.receipt("doctor").exits(1).says("/no/such/place");
}

#[test]
fn a_remote_that_cannot_be_reached_is_no_fault_in_the_set_up() {
    let place = World::new().published_project("ana");
    place.git("remote set-url origin /no/such/place");
    place.receipt("doctor").ok().says("not known");
}

#[test]
fn the_push_is_tried_again_where_the_last_trial_could_not_be_deleted() {
    let world = World::new();
    let place = world.published_project("ana");
    world.remote().write_script(
        "hooks/update",
        "case $3 in 0000*) exit 1 ;; esac; test ! -e closed",
    );
    place.sh("git receipt doctor && git receipt doctor").ok();
    world.remote().write("closed", "");
    place.receipt("doctor").exits(1).says("receipt.repository");
}
