//! Helpers for the tests of the fingerprint.

use crate::support::{Place, World};

/// `git add -A && git write-tree` on a copy of the index that has no cached stat and no flag.
pub fn stock_git(place: &Place) -> String {
    let script = r#"set -e; scratch=$(mktemp -d); git ls-files --stage -z > "$scratch/entries"
        export GIT_INDEX_FILE="$scratch/index" GIT_ALTERNATE_OBJECT_DIRECTORIES="$(git rev-parse --path-format=absolute --git-path objects)"
        export GIT_OBJECT_DIRECTORY="$scratch"
        git -c core.splitIndex=false -c core.ignoreStat=false update-index -z --index-info < "$scratch/entries"
        git -c core.splitIndex=false -c core.safecrlf=false add -A; git write-tree; rm -rf "$scratch""#;
    place.sh(script).ok().stdout.trim().to_owned()
}

pub fn ours(place: &Place) -> String {
    let checked = place.receipt("check --json");
    checked.json()["checks"][0]["tree"]
        .as_str()
        .unwrap_or_else(|| panic!("{checked}"))
        .to_owned()
}

#[track_caller]
pub fn assert_equals_git(place: &Place) {
    let untouched = || {
        place
            .sh("cksum \"$(git rev-parse --git-path index)\"; git count-objects")
            .stdout
    };
    let before = untouched();
    let fingerprint = ours(place);
    assert_eq!(
        untouched(),
        before,
        "taking a fingerprint wrote to the index or the object store"
    );
    assert_eq!(fingerprint, stock_git(place));
}

pub fn project_with(init: &str) -> Place {
    let place = World::new().person("first");
    place.git(init);
    place.add_project();
    place.commit("Start");
    place
}
