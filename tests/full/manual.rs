//! The README's transcript, which takes cargo and sshd.

use crate::runners::sample;
use crate::support::helpers::manual::follow;
use crate::support::{Sshd, World};

#[test]
fn the_readme() {
    let world = World::new();
    let (place, host) = (sample(&world, "cargo"), Sshd::start(&world, "ci-box"));
    host.admit(&place);
    world.remote().git("init -q --bare");
    place.git(&format!(
        "remote add origin {} && git push -qu origin main",
        world.remote().dir.display()
    ));
    follow("README.md", |_| place.clone());
}
