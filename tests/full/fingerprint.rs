//! The fingerprint of files that git-lfs keeps.

use crate::support::helpers::fingerprint::{assert_equals_git, project_with};

#[test]
fn lfs_files_count_as_their_pointers() {
    let place = project_with("init -q");
    place.sh("git lfs install --local && git lfs track '*.big' && echo first > a.big && git add -A && git commit -qm Big").ok();
    place.sh("echo second > b.big; touch a.big").ok();
    assert_equals_git(&place);
    place.verdict("run", "PROVEN", &[]);
    place.commit("Bigger");
    place.verdict("check HEAD", "PROVEN", &[]);
}
