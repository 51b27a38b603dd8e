//! Projects whose tests need git's history or a filter.

use crate::support::{Place, World};

/// What git says about the history. Tests compare its output in a checkout with the original's.
const LOOK: &str = r#"git describe --always --dirty --abbrev=12
git describe --always --tags --abbrev=12
git log --format='%H %s' --stat
git rev-parse --is-shallow-repository origin/main origin/HEAD
git merge-base HEAD origin/main
git diff origin/main...
git diff origin/main
git ls-files --others --exclude-standard
git submodule --quiet foreach git describe --always --abbrev=12
"#;

/// A clone on a topic branch, past a tag of each kind, whose remote's `main` has moved on. It also
/// has a private branch with a tag. `init_flags` go to `git init`, and `clone_flags` to `git clone`.
pub fn project_with_history(world: &World, init_flags: &str, clone_flags: &str) -> Place {
    let origin = world.person("origin");
    origin.git(&format!("init -q {init_flags}"));
    origin.git("config uploadpack.allowFilter true");
    origin.add_project();
    origin.configure("history = true");
    origin.write("look.sh", LOOK);
    origin.write(
        "tests/look.sh",
        "sh look.sh > ~/seen 2>&1; git for-each-ref --format='%(refname)' > ~/refs\n",
    );
    origin
        .sh(r#"set -e
        step() { echo "$1" > notes.txt; git add -A; git commit -qm "$1"; }
        step one; step two; git tag -am First v1.0; step three; git tag light; step four
        git checkout -qb topic; step five; git checkout -q main; step six; git tag later"#)
        .ok();

    let place = world.person("first");
    place
        .sh(&format!(
            "set -e; git clone -q {clone_flags} file://{} .; git checkout -q topic
            git tag private-tag $(git commit-tree -p HEAD -m Private 'HEAD^{{tree}}')
            git branch private private-tag",
            origin.dir.display()
        ))
        .ok();
    place
}

/// What the last run in this person's home saw of the history. It is then forgotten.
#[track_caller]
pub fn history_seen(person: &Place) -> String {
    person.sh("cat ~/seen && rm ~/seen").ok().stdout
}

/// A project whose `secret.txt` git stores in ROT13, and whose test needs the plain text. The filter
/// is in the config that `scope` names, and takes its key from the git folder.
pub fn project_with_filter(world: &World, scope: &str) -> Place {
    let place = world.project("first");
    place.write(".git/alphabet", "n-za-m");
    place
        .sh(&format!(
            r#"set -e; command='key=$(cat "$(git rev-parse --git-dir)/alphabet") && tr a-z "$key"'
            git config {scope} filter.rot.smudge "$command"
            git config {scope} filter.rot.clean "$command"
            git config {scope} filter.rot.required true"#
        ))
        .ok();
    add_secret(&place, "rot");
    place
}

pub fn add_secret(place: &Place, filter: &str) {
    place.write(".gitattributes", format!("/secret* filter={filter}\n"));
    place.write("secret.txt", "swordfish\n");
    place.write("tests/secret.sh", "grep -q 'sword.ish' secret.txt\n");
    place.commit("Add a secret");
}
