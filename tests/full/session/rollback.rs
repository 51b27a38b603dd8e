//! `rollback` of files that git-lfs keeps.

use crate::support::World;
use crate::support::helpers::session::{round_trip, run};

#[test]
fn lfs_files_and_lossy_filters_come_back() {
    let place = World::new().project("dev");
    place.git("lfs install --local --skip-repo && git config filter.strip.clean 'grep -v secret'");
    place.write(
        ".gitattributes",
        "*.bin filter=lfs diff=lfs merge=lfs -text\n*.nb filter=strip\n",
    );
    place
        .sh("seq 500 > clean.bin; seq 600 > dirty.bin; printf 'kept\\nsecret\\n' > a.nb")
        .ok();
    place.commit("Filters");
    place.sh("seq 700 > dirty.bin").ok();
    round_trip(
        &place,
        "seq 800 > clean.bin; rm dirty.bin; echo other > a.nb",
    );

    let id = run(&place, "echo x > clean.bin");
    place.sh("rm -rf .git/lfs/objects").ok();
    place.verdict(
        &format!("rollback {id}"),
        "UNAVAILABLE",
        &["snapshot-missing"],
    );
}
