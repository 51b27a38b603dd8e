//! The transcripts of the README and the tutorial, which take cargo, Python and sshd.

use crate::runners::sample;
use crate::support::helpers::manual::{blocks, follow};
use crate::support::{Sshd, World};

#[test]
fn the_readme() {
    let world = World::new();
    let place = sample(&world, "cargo");
    world.remote().git("init -q --bare");
    place.git(&format!(
        "remote add origin {} && git push -qu origin main",
        world.remote().dir.display()
    ));
    follow("README.md", |_| place.clone());
}

#[test]
fn the_tutorial() {
    let world = World::new();
    let (place, host) = (world.person("reader"), Sshd::start(&world, "ci-box"));
    host.admit(&place);
    place
        .sh(&format!("set -e\n{}", blocks("docs/tutorial.md", "sh")[0]))
        .ok();
    let scratch = place.in_dir(place.home.join("receipt-tutorial"));
    follow("docs/tutorial.md", |_| scratch.clone());
}
