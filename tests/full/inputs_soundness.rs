//! Random trees, patterns and edits, with a command that digests all that it can see. Whenever a
//! verdict is carried, a cold run must give the digest that the carried run gave.

use crate::support::{Place, World};
use fastrand::Rng;
use std::collections::BTreeSet;

const SEEDS: u64 = 12;
const STEPS: usize = 10;
const NAMES: [&str; 4] = ["a", "b", "x.md", "y y.txt"];
const PATTERNS: [&str; 12] = [
    "/a",
    "b",
    "a/",
    "*.md",
    "/a/b",
    "**/y y.txt",
    "/b/*",
    "*",
    "a/**",
    "/*/a",
    "[ab]/x.md",
    "/x*",
];

/// Names, modes, link targets, contents through links, and what git shows. It then leaves files
/// that the other check must not see, and removes its own.
const DIGEST: &str = r#"rm -rf "left-$0" keep/"left-$0"
{ find . -path ./.git -prune -o -printf '%p %y %m %l\n' | sort
  find . -path ./.git -prune -o -xtype f -exec sha256sum {} + | sort
  git log --all --format=fuller --stat; git status --short; echo "$RECEIPT_COMMIT"; } | sha256sum
mkdir "left-$0"; touch keep/"left-$0""#;

fn pick<'a>(rng: &mut Rng, among: &[&'a str]) -> &'a str {
    among[rng.usize(..among.len())]
}

fn path(rng: &mut Rng) -> String {
    (0..rng.usize(1..4))
        .map(|_| pick(rng, &NAMES))
        .collect::<Vec<_>>()
        .join("/")
}

fn edit(place: &Place, rng: &mut Rng) {
    let file = path(rng);
    let change = match rng.u8(..8) {
        0 => String::new(),
        1 => format!(
            "ln -s '{}{}' '{file}'",
            "../".repeat(rng.usize(..3)),
            path(rng)
        ),
        2 => format!("ln -s \"$PWD/{}\" '{file}'", path(rng)),
        3 => format!("echo 0 >'{file}'; chmod +x '{file}'"),
        _ => format!("echo {} >'{file}'", rng.u8(..3)),
    };
    // A file or link that stands where a folder is needed gives way.
    let folders = file.match_indices('/').map(|(slash, _)| {
        format!(
            "d='{}'; if [ -L \"$d\" ] || [ ! -d \"$d\" ]; then rm -f \"$d\"; mkdir \"$d\"; fi\n",
            &file[..slash]
        )
    });
    place
        .sh(&format!(
            "{}rm -rf '{file}'\n{change}",
            folders.collect::<String>()
        ))
        .ok();
    if rng.bool() {
        place
            .sh("git add -A; git commit -qm Edit --allow-empty")
            .ok();
    }
}

/// Gives the digest of the run that `words` report, and whether its verdict was carried.
fn digest(place: &Place, words: &str) -> (String, bool) {
    let result = place
        .receipt(&format!("--json {words} --policy checks"))
        .ok()
        .json();
    let check = &result["checks"][0];
    let id = check["carried"]["receipt"]
        .as_str()
        .or(check["receipts"][0].as_str())
        .unwrap();
    (
        place.receipt(&format!("show --output {id}")).ok().stdout,
        check["carried"].is_object(),
    )
}

/// The files that `patterns` select, by asking stock git about one pattern at a time.
fn selected_by_git(place: &Place, patterns: &[String]) -> BTreeSet<String> {
    let mut selected = BTreeSet::new();
    for pattern in patterns {
        let listed = place
            .sh(&format!(
                "git ls-files --cached --ignored -x '{}'",
                pattern.trim_start_matches('!')
            ))
            .ok()
            .stdout;
        for path in listed.lines() {
            if pattern.starts_with('!') {
                selected.remove(path);
            } else {
                selected.insert(path.to_owned());
            }
        }
    }
    selected
}

fn random_patterns(rng: &mut Rng) -> Vec<String> {
    let mut patterns: Vec<String> = (0..rng.usize(1..5))
        .map(|_| format!("{}{}", pick(rng, &["", "", "!"]), pick(rng, &PATTERNS)))
        .collect();
    patterns.push("/keep".to_owned());
    patterns
}

#[test]
fn each_pattern_selects_what_it_would_have_git_ignore() {
    let rng = &mut Rng::with_seed(1);
    let place = World::new().repo("ana");
    place.write("keep/file", "");
    (0..80).for_each(|_| edit(&place, rng));
    for _ in 0..60 {
        let inputs = random_patterns(rng);
        place.write(
            ".receipts.toml",
            format!("[check.a]\nrun = 'true'\nexpect = ['exit']\ninputs = {inputs:?}\n"),
        );
        place
            .sh("git add -A; git commit -qm Patterns --allow-empty; git receipt run --policy HEAD")
            .ok();
        let files = selected_by_git(&place, &inputs);
        place.write(place.home.join("files"), Vec::from_iter(files).join("\n"));
        let tree = place.sh("export GIT_INDEX_FILE=~/index; rm -f ~/index; git add --pathspec-from-file ~/files && git write-tree").ok().stdout;
        assert_eq!(
            place.last_receipt()["workspace_before"],
            tree.trim(),
            "{inputs:?}"
        );
    }
}

#[test]
fn a_carried_verdict_is_what_a_cold_run_gives() {
    let (mut carried, mut ran) = (0, 0);
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let place = World::new().repo("ana");
        let mut policy = String::new();
        for name in ["one", "two"] {
            let inputs = random_patterns(rng);
            policy += &format!(
                "[check.{name}]\nrun = ['sh', '-c', {DIGEST:?}, '{name}']\nexpect = ['exit']\ninputs = {inputs:?}\n"
            );
        }
        place.write(".receipts.toml", &policy);
        place.write("keep/file", "");
        place.commit("Start");
        place.git("branch checks");
        (0..10).for_each(|_| edit(&place, rng));

        for step in 0..STEPS {
            edit(&place, rng);
            let name = pick(rng, &["one", "two"]);
            let (reported, is_carried) = digest(&place, &format!("run --reuse {name}"));
            // The cold run is made in a copy, so that its receipt is never the one that is carried.
            place.sh("rm -rf ../copy; cp -a . ../copy").ok();
            let (cold, _) = digest(&place.in_dir("../copy"), &format!("run --clean {name}"));
            assert!(cold.len() > 64, "{cold}");
            assert_eq!(
                reported, cold,
                "seed {seed}, step {step}, check {name} of\n{policy}"
            );
            *(if is_carried { &mut carried } else { &mut ran }) += 1;
        }
    }
    println!("{carried} carried, {ran} not");
    assert!(carried > 20 && ran > 20, "{carried} carried, {ran} not");
}
