//! The steps of the CI workflow, on a commit that is proved already.

use crate::fixtures;
use crate::measure::{compare, time};
use crate::support::forge::{Forge, TOKEN};
use crate::support::{Place, SOURCE};

const CHECKS: usize = 50;

pub fn proved() {
    for (files_each, sample) in [(200, 0), (200, 10), (20, 0), (20, 10)] {
        measure(files_each, sample);
    }
}

fn measure(files_each: usize, sample: usize) {
    let world = fixtures::world();
    let project = workspace(world.repo("ana"), files_each);
    project.publish(&world);
    project
        .sh("git receipt run && git switch -qc topic && echo typo >README.md")
        .ok();
    project.commit("Docs");
    project.git("push -q origin topic");
    // A forge keeps its repositories packed.
    world.remote().git("repack -adq");
    let forge = Forge::start("github", &world.remote().dir);

    let runner = world.person("runner");
    runner.key();
    let commit = project.git("rev-parse HEAD");
    let variables = [
        (
            "RUNNER_TEMP",
            runner.home.join("temp").display().to_string(),
        ),
        ("RECEIPT_COMMIT_ID", commit),
        ("EVENT_BASE", "main".to_owned()),
        ("DEFAULT_BRANCH", "main".to_owned()),
        ("RECEIPT_BASES", String::new()),
        ("RECEIPT_SAMPLE", sample.to_string()),
        ("RECEIPT_FORGE", "github".to_owned()),
        ("RECEIPT_FORGE_URL", forge.url.clone()),
        ("RECEIPT_LINK", forge.url.clone()),
    ];
    let runner = variables
        .iter()
        .fold(runner, |runner, (name, value)| runner.with_env(name, value));
    let vault = world.person("vault");
    vault.key();
    let key = vault.read(vault.home.join(".config/git-receipt/key"));
    let with_key = runner
        .with_env("SECRET_KEY", key)
        .with_env("GIT_RECEIPT_TOKEN", TOKEN);

    let remote = world.remote();
    let receipts =
        remote.git("for-each-ref --format='update %(refname) %(objectname)' refs/receipts");
    let clone = || {
        runner.sh("rm -rf clone").ok();
        time(
            &runner,
            &format!(
                "git clone -q --depth 1 --branch topic file://{} clone",
                remote.dir.display()
            ),
        )
    };
    // Each of the two jobs has a fresh clone, which is not counted.
    let job = |place: &Place, task: &str| {
        clone();
        time(
            &place.in_dir("clone").with_env("TASK", task),
            &format!("{SOURCE}/ci/action"),
        )
    };
    let both_jobs = || {
        forge.state().statuses.clear();
        runner.sh("rm -rf ~/temp && mkdir ~/temp").ok();
        remote
            .sh(&format!("echo '{receipts}' | git update-ref --stdin"))
            .ok();
        let seconds = job(&runner, "test") + job(&with_key, "record");
        assert_eq!(forge.state().statuses.len(), CHECKS + 1);
        seconds
    };
    compare(
        &format!(
            "both CI jobs, {CHECKS} checks carried, {} files, sample {sample}%",
            CHECKS * files_each
        ),
        "one shallow clone",
        "3",
        10,
        &both_jobs,
        &clone,
    );
}

fn workspace(place: Place, files_each: usize) -> Place {
    let mut random = fastrand::Rng::with_seed(1);
    let mut policy = format!("[[signer]]\nname = 'ana'\nkey = '{}'\n", place.key());
    for package in 0..CHECKS {
        for file in 0..files_each {
            let lines: String = (0..100)
                .map(|line| format!("let value{line} = {};\n", random.u32(..)))
                .collect();
            place.write(format!("packages/p{package}/f{file}.js"), lines);
        }
        policy += &format!(
            "[check.p{package}]\nrun = 'true'\nexpect = ['exit']\ninputs = ['/packages/p{package}']\n"
        );
    }
    place.write(".receipts.toml", policy);
    place.commit("Start");
    place
}
