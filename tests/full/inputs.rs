//! Checks with `inputs` on another host, and with real toolchains.

use crate::support::helpers::inputs::two_packages;
use crate::support::{Sshd, World};

#[test]
fn a_replica_is_made_from_the_inputs_alone_and_carries() {
    let world = World::new();
    let (ana, host) = (
        two_packages(&world, "replicas = 1"),
        Sshd::start(&world, "ci-box"),
    );
    host.admit(&ana);
    host.use_own_host_name();
    ana.receipt(&format!("key trust ci {}", host.account.key()))
        .ok();
    ana.write("a/test.sh", "test -e core/lib.txt && test ! -e docs");
    ana.sh("git config receipt.host ci-box; git receipt run")
        .ok();
    ana.write("docs/guide.txt", "Other words");
    ana.verdict("check", "PARTIAL", &["needs-replica"]);
    ana.receipt("verify --check a").ok().says("match on ci-box");
    ana.write("docs/guide.txt", "Yet other words");
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn cargo_packages_take_turns_and_build_only_what_changed() {
    let place = World::new().repo("ana");
    place.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['a', 'b', 'base']\nresolver = '2'\n",
    );
    place.write(".gitignore", "target\n");
    let mut policy = String::new();
    for name in ["a", "b", "base"] {
        let mut manifest =
            format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        let mut source = "pub const N: u8 = 1;";
        if name != "base" {
            manifest += "[dependencies]\nbase = { path = '../base' }\n";
            source = "#[test] fn is_one() { assert_eq!(base::N, 1); }";
            policy += &format!(
                "[check.{name}]\nrun = 'cargo test --offline -p {name}'\ninputs = ['/{name}', '/base', 'Cargo.*']\n"
            );
        }
        place.write(format!("{name}/Cargo.toml"), manifest);
        place.write(format!("{name}/src/lib.rs"), source);
    }
    place.write(".receipts.toml", policy);
    place.sh("cargo generate-lockfile --offline").ok();
    place.receipt("run a").ok().says("Compiling base");
    place
        .receipt("run b")
        .ok()
        .says("Compiling b ")
        .never_says("Compiling base");
    place.receipt("run").ok().never_says("Compiling");

    for (number, code) in [(2, 1), (1, 0)] {
        place.write("base/src/lib.rs", format!("pub const N: u8 = {number};"));
        place.receipt("run a").exits(code);
        place.receipt("run b").exits(code);
    }
    // What another check has built does not stand in for sources that are left out.
    place
        .sh("sed -i \"s|'/b', '/base', |'/b', |\" .receipts.toml")
        .ok();
    place
        .receipt("run b")
        .exits(1)
        .says("not among the check's `inputs`");
}
