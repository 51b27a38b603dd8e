//! `publish`, against stand-ins for GitHub and GitLab, and `verify --sample`.

use crate::support::forge::{Forge, TOKEN, WEAK_TOKEN, reply};
use crate::support::helpers::agent::assert_has;
use crate::support::helpers::inputs::two_packages;
use crate::support::{Place, World};
use serde_json::json;
use std::collections::BTreeSet;

/// A project on a topic branch, which has one commit that is pushed and not proved.
fn proposal(kind: &'static str) -> (Place, Forge) {
    let world = World::new();
    let place = world.published_project("ana");
    place.sh(r#"sed -i 's/^name = .*/name = "ana"/' .receipts.toml && git commit -qam Name && git push -q --no-verify"#).ok();
    place.git("switch -qc topic");
    place.write("notes.txt", "New\n");
    push(&place);
    let forge = Forge::start(kind, &world.remote().dir);
    (forge.serve(&place), forge)
}

fn push(place: &Place) -> String {
    place.commit("Work");
    place.git("push -q origin HEAD");
    place.git("rev-parse HEAD")
}

fn posts(forge: &Forge) -> usize {
    forge
        .state()
        .requests
        .iter()
        .filter(|it| it.starts_with("POST"))
        .count()
}

#[test]
fn each_verdict_becomes_a_status_and_a_repeat_posts_nothing() {
    for (kind, failure) in [("github", "failure"), ("gitlab", "failed")] {
        let (place, forge) = proposal(kind);
        forge.state().page_size = 1;
        let status = |name: &str| {
            place.receipt("publish").ok().says("Posted");
            let before = posts(&forge);
            place.receipt("publish").ok().says("Nothing is new");
            assert_eq!(posts(&forge), before);
            forge.status(&place.git("rev-parse HEAD"), name)
        };
        assert!(status("receipts").starts_with("pending: UNPROVEN overall; test: "));
        place.write_script("../bin/grep", "sleep 30");
        place
            .with_first_on_path(&place.dir.join("../bin"))
            .receipt("run --timeout 100ms")
            .exits(4);
        assert!(status("receipts/test").starts_with("pending: UNAVAILABLE: timeout"));
        place.receipt("run").ok();
        assert_eq!(status("receipts/test"), "success: PROVEN by ana: 2 passed");
        assert_eq!(
            forge.status(&place.git("rev-parse HEAD"), "receipts"),
            "success: PROVEN by ana: 1 check, 2 tests passed"
        );

        place.write(
            "tests/💥\u{1b}[31m".to_owned() + &"long".repeat(50) + ".sh",
            "false",
        );
        push(&place);
        place.receipt("run").exits(1);
        let failed = status("receipts/test");
        assert!(
            failed.starts_with(&format!("{failure}: UNPROVEN: tests-failed (run by ana): ")),
            "{failed}"
        );
        assert!(!failed.contains('\u{1b}'));
    }
}

#[test]
fn only_the_policy_of_the_base_counts() {
    let (ana, forge) = proposal("github");
    let ben = forge.serve(&ana.world.clone_as("ben"));
    ben.sh("git receipt init && git switch -qc mine && git receipt key trust ben")
        .ok();
    let commit = push(&ben);
    ben.sh("git receipt run && git receipt check HEAD && git receipt publish")
        .ok();
    assert!(
        forge
            .status(&commit, "receipts")
            .starts_with("pending: UNPROVEN overall; test: untrusted-signer")
    );
}

#[test]
fn a_range_asks_for_every_commit() {
    let (place, forge) = proposal("github");
    let first = place.git("rev-parse --short=7 HEAD");
    place.write("more.txt", "");
    let tip = push(&place);
    place
        .sh("git receipt run && git receipt publish origin/main..HEAD")
        .ok();
    assert!(forge.status(&tip, "receipts/test").starts_with("success"));
    assert!(
        forge
            .status(&tip, "receipts")
            .starts_with(&format!("pending: PARTIAL overall; test on {first}"))
    );
}

#[test]
fn a_status_with_a_link_replaces_one_without_and_not_the_reverse() {
    let (place, _forge) = proposal("github");
    place.receipt("publish").ok();
    place
        .receipt("publish --link https://ci.example/1")
        .ok()
        .says("Posted");
    place
        .receipt("publish --link https://ci.example/1")
        .ok()
        .says("Nothing is new");
    place.receipt("publish").ok().says("Nothing is new");
}

#[test]
fn the_forge_follows_from_the_remote_and_git_config() {
    let (place, forge) = proposal("github");
    place.git("config --unset receipt.forge && git config --unset receipt.forgeUrl");
    place.write_script(
        "../bin/ssh",
        "[ \"$3\" = work ] && echo hostname ssh.github.com",
    );
    let place = place.with_first_on_path(&place.dir.join("../bin"));
    for (remote, settings, kind, url) in [
        (
            "git@github.com:o/r.git",
            "",
            "github",
            "https://github.com/o/r",
        ),
        (
            "https://u:secret@GitHub.com/o/r/",
            "",
            "github",
            "https://github.com/o/r",
        ),
        ("work:o/r", "", "github", "https://github.com/o/r"),
        (
            "gh:o/r",
            "-c url.https://github.com/.insteadOf=gh:",
            "github",
            "https://github.com/o/r",
        ),
        (
            "ssh://git@github.example.com:2222/o/r.git",
            "",
            "github",
            "https://github.example.com/o/r",
        ),
        (
            "git@gitlab.com:a/b/c.git",
            "",
            "gitlab",
            "https://gitlab.com/a/b/c",
        ),
        (
            "https://codeberg.org/o/r",
            "",
            "gitea",
            "https://codeberg.org/o/r",
        ),
        (
            "https://example.com:8443/git/o/r",
            "-c receipt.forge=Forgejo",
            "gitea",
            "https://example.com:8443/git/o/r",
        ),
        (
            "https://example.com/lab/a/b/c",
            "-c receipt.forge=gitlab -c receipt.forgeUrl=https://example.com/lab/api/v4/",
            "gitlab",
            "https://example.com/lab/a/b/c",
        ),
        (
            "box:o/r",
            "-c receipt.forgeUrl=https://api.github.com",
            "github",
            "https://github.com/o/r",
        ),
        (
            "box:o/r",
            "-c receipt.forgeUrl=gitea.example.com/o/r.git",
            "gitea",
            "https://gitea.example.com/o/r",
        ),
    ] {
        place.git(&format!("remote set-url origin {remote}"));
        let json = place
            .sh(&format!("git {settings} receipt publish --dry-run --json"))
            .ok()
            .json();
        assert_eq!(
            (&json["forge"], &json["url"], &json["statuses"][1]["posted"]),
            (&json!(kind), &json!(url), &json!(false))
        );
    }
    for (remote, cause) in [
        ("https://example.com/o/r", "receipt.forge github"),
        ("http://gitlab.example.com/o/r", "without TLS"),
        ("/srv/o/r", "receipt.forgeUrl"),
        ("https://github.com/r", "OWNER/NAME"),
    ] {
        place.git(&format!("remote set-url origin {remote}"));
        place.receipt("publish --dry-run").refuses(cause);
    }
    assert_eq!(forge.state().requests, [""; 0]);
}

#[test]
fn the_token_comes_from_a_variable_the_forges_program_or_git_and_is_never_shown() {
    let (place, forge) = proposal("github");
    let without = place
        .with_env("GIT_RECEIPT_TOKEN", "")
        .with_env("GIT_RECEIPT_LOG", "1");
    without.receipt("publish").refuses("no token for 127.0.0.1");
    without
        .with_env("GH_TOKEN", WEAK_TOKEN)
        .receipt("publish")
        .refuses("statuses: write")
        .says("GH_TOKEN")
        .never_says(WEAK_TOKEN);
    without
        .with_env("GH_TOKEN", "expired-0123")
        .receipt("publish")
        .refuses("does not accept")
        .never_says("expired-0123");
    without
        .with_env("GH_TOKEN", "two\nlines")
        .receipt("publish")
        .refuses("line break");
    without
        .with_env("GITHUB_TOKEN", format!("{TOKEN}\r\n"))
        .receipt("publish")
        .ok()
        .never_says(TOKEN);

    let host = forge.url.trim_start_matches("http://");
    place.write_script(
        "../bin/gh",
        &format!("echo Update me >&2; [ \"$*\" = 'auth token --hostname {host}' ] && echo {TOKEN}"),
    );
    without
        .with_first_on_path(&place.dir.join("../bin"))
        .receipt("publish")
        .ok()
        .never_says(TOKEN);
    place.write(
        "../home/.git-credentials",
        format!("http://ana:{TOKEN}@{host}\n"),
    );
    without
        .sh("git -c credential.helper=store receipt publish")
        .ok()
        .never_says(TOKEN);
    place.sh(&format!("grep -r {TOKEN} .git")).exits(1);

    place.configure("env = ['GIT_RECEIPT_TOKEN']");
    place.write("tests/always.sh", "test -z \"$GIT_RECEIPT_TOKEN\"");
    place.sh("git receipt run && git receipt run --clean").ok();
}

#[test]
fn a_host_that_only_sounds_like_a_forge_gets_no_general_token() {
    let (place, _forge) = proposal("github");
    place.git("config --unset receipt.forge && git config --unset receipt.forgeUrl");
    place.git("remote set-url origin https://github.invalid/o/r");
    let place = place
        .with_env("GIT_RECEIPT_TOKEN", "")
        .with_env("GITHUB_TOKEN", TOKEN);
    place
        .receipt("publish")
        .refuses("no token for github.invalid");
}

#[test]
fn a_commit_that_is_not_pushed_is_named() {
    for kind in ["github", "gitlab"] {
        let (place, _forge) = proposal(kind);
        place.commit("Here only");
        place.receipt("publish").refuses("push it");
    }
}

#[test]
fn what_passes_is_waited_for_and_what_does_not_is_named() {
    let (place, forge) = proposal("github");
    let elsewhere = Forge::start("github", &place.dir);
    let meeting = |faults: &[Option<_>]| {
        forge.state().statuses.clear();
        forge.state().faults = faults.iter().cloned().collect();
        place.receipt("publish")
    };
    let fault = |status, headers: &str| Some(reply(status, headers, json!({ "message": "No" })));

    meeting(&[fault(502, ""), None, fault(403, "Retry-After: 1\r\n")])
        .ok()
        .says("waiting 1s");
    assert_eq!(forge.state().statuses.len(), 2);
    let moved = format!(
        "Location: /api/v3/repos/new/name/statuses/{}\r\n",
        place.git("rev-parse HEAD")
    );
    meeting(&[None, fault(307, &moved)]).ok();
    assert_eq!(forge.state().statuses.len(), 2);

    meeting(&[fault(
        403,
        "X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 9999999999\r\n",
    )])
    .refuses("rate limit");
    meeting(&[fault(429, "")]).refuses("wait a minute");
    meeting(&vec![fault(503, ""); 3]).refuses("is failing (503 No)");
    meeting(&[fault(404, "")]).refuses("has no repository server/project");
    meeting(&[None, Some(reply(200, "", json!("Please sign in")))]).refuses("does not answer as");
    meeting(&[fault(200, "")]).refuses("does not answer as");
    meeting(&vec![fault(301, "Location: /again\r\n"); 6]).refuses("without end");
    meeting(&[fault(302, &format!("Location: {}/api\r\n", elsewhere.url))])
        .refuses("the token was not sent");
    assert_eq!(elsewhere.state().requests, [""; 0]);

    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    place.git(&format!("config receipt.forgeUrl http://{closed}"));
    assert_eq!(
        place.receipt("publish --json").exits(2).json()["error"]["code"],
        "publish-failed"
    );
}

#[test]
fn the_whole_is_never_left_greener_than_its_parts() {
    let (place, forge) = proposal("github");
    let commit = place.git("rev-parse HEAD");
    let cut_short = || {
        forge.state().faults = [None, None, Some(reply(429, "", json!({})))].into();
        place.receipt("publish").exits(2);
    };
    place.receipt("run").ok();
    cut_short();
    assert_eq!(forge.state().statuses[0]["context"], "receipts/test");
    place.receipt("publish").ok().says("Posted 1 of these");
    place.write_script("../bin/grep", "false");
    place
        .with_first_on_path(&place.dir.join("../bin"))
        .receipt("run")
        .exits(1);
    cut_short();
    assert!(forge.status(&commit, "receipts").starts_with("failure"));
}

#[test]
fn on_gitlab_a_status_joins_the_pipeline_that_gates_the_merge() {
    let (place, forge) = proposal("gitlab");
    place.write(".gitlab-ci.yml", "");
    let commit = push(&place);
    place.receipt("publish").refuses("has no pipeline");
    assert_eq!(posts(&forge), 0);

    let pipeline = |id: u32, source: &str| json!({ "id": id, "sha": commit, "source": source });
    forge.state().pipelines = vec![pipeline(7, "merge_request_event"), pipeline(8, "push")];
    let joined = |place: &Place| {
        place.receipt("publish").ok();
        forge.state().statuses.last().unwrap()["pipeline_id"].clone()
    };
    let in_ci = place.with_env("CI_PIPELINE_ID", "8");
    assert_eq!(joined(&in_ci.with_env("CI_COMMIT_SHA", "another")), 7);
    assert_eq!(joined(&in_ci.with_env("CI_COMMIT_SHA", &commit)), 8);
    assert_eq!(forge.state().pipelines.len(), 2);
    assert!(forge.state().requests[0].starts_with("GET /api/v4/projects/server%2Fproject/"));
}

#[test]
fn a_sample_is_drawn_anew_each_time_and_a_divergence_names_the_signer() {
    let world = World::new();
    let ana = two_packages(&world, "");
    ana.receipt(&format!("key trust ci {}", world.person("ci").key()))
        .ok();
    ana.write("b/test.sh", "test ! -e ~/strict");
    ana.commit("Trust");
    ana.publish(&world);
    ana.sh("git receipt run && echo >>docs/guide.txt && git commit -qam Docs && git push -q")
        .ok();
    let forge = Forge::start("github", &world.remote().dir);
    let ci = forge.serve(&world.clone_as("ci"));
    let commit = ci.git("rev-parse HEAD");
    ci.sh("git receipt fetch && git receipt verify HEAD --sample 0")
        .ok()
        .says("0 of 2 PROVEN checks");
    ci.receipt("publish").ok();
    assert_eq!(
        forge.status(&commit, "receipts/a"),
        "success: PROVEN by ana: no tests counted; carried"
    );

    let mut drawn = BTreeSet::new();
    for _ in 0..40 {
        if drawn.len() < 2 {
            let json = ci.receipt("verify HEAD --sample 50% --json").ok().json();
            let name = ci.ran();
            assert_eq!(json["sample"]["drawn"], json!([name]));
            drawn.insert(name);
        }
    }
    assert_eq!(drawn.len(), 2);
    ci.receipt("publish").ok();
    assert_eq!(
        forge.status(&commit, "receipts/a"),
        "success: PROVEN by ana: no tests counted; carried; replayed by ci"
    );

    ci.sh("touch ~/strict; git receipt verify HEAD --sample 100")
        .exits(3);
    ci.receipt("publish").ok();
    for name in ["receipts/b", "receipts"] {
        let status = forge.status(&commit, name);
        assert!(
            status.starts_with("pending")
                && status.contains("signed by ana diverged in a replay by ci"),
            "{status}"
        );
    }
    ci.receipt("verify HEAD --sample 100")
        .ok()
        .says("left out: b");

    // A clone that has not heard of it must not paint over it.
    ci.sh("git receipt push && git receipt publish --link https://ci.example/1")
        .ok();
    let ana = forge.serve(&ana);
    ana.sh(&format!(
        "git -c url./gone/far/away.insteadOf={} receipt publish",
        world.remote().dir.display()
    ))
    .refuses("its receipts are not here");
    ana.receipt("publish").ok().says("Nothing is new");

    let diverged =
        ci.receipt("check HEAD --check b --json").json()["checks"][0]["receipts"][0].to_string();
    ci.sh(&format!(
        "git receipt retract {diverged} --why Strict && git receipt publish"
    ))
    .ok()
    .never_says("diverged");
    ci.receipt("publish HEAD~1...HEAD").refuses("two tips");
    ci.receipt("verify HEAD --sample 101")
        .exits(2)
        .says("from 0 to 100");
}

#[test]
fn the_change_has_a_status_of_its_own_that_leaves_the_whole_alone() {
    let (place, forge) = proposal("github");
    place.write("answer.txt", "42\nfixed\n");
    let untested = push(&place);
    place
        .sh("git receipt run && ! git receipt verify --against origin/main && git receipt publish")
        .ok();
    assert!(forge.status(&untested, "receipts").starts_with("success"));
    assert_has(
        &forge.status(&untested, "receipts/change"),
        &["pending", "change-untested"],
    );

    place.write("tests/fixed.sh", "grep -q fixed answer.txt\n");
    let tested = push(&place);
    place
        .sh("git receipt run && git receipt verify --against HEAD^ && git receipt publish")
        .ok();
    assert_has(
        &forge.status(&tested, "receipts/change"),
        &["pending", "where the branch began"],
    );
    place
        .sh("git receipt verify --against origin/main && git receipt publish")
        .ok();
    assert_has(
        &forge.status(&tested, "receipts/change"),
        &[
            "success",
            "1 test fails without this change; all 2 earlier tests still pass",
        ],
    );
}
