//! Replays on other hosts, over a real sshd, and what counts as a replica.

use crate::support::helpers::replaying::replay;
use crate::support::{BINARY, Place, Ran, SOURCE, Sshd, World, eventually, is_alive, send_signal};
use serde_json::json;

fn project_and_host() -> (Place, Sshd) {
    let world = World::new();
    let (place, host) = (world.project("first"), Sshd::start(&world, "ci-box"));
    host.admit(&place);
    (place, host)
}

#[test]
fn arguments_arrive_unchanged_and_the_hosts_secrets_do_not_come_back() {
    let (place, host) = project_and_host();
    place.write(
        "args.sh",
        "printf '[%s]' \"$@\" | tee ~/arguments; echo; echo \"$HOST_TOKEN\"",
    );
    host.force_command("echo a login banner; HOST_TOKEN=host-secret-value git-receipt serve");
    place.write(".receipts.toml", r#"check.a = { run = ["sh", "args.sh", "a b", "it's", '"$HOME"', "; `x` *", ""], expect = ["exit"], env = ["HOST_TOKEN"] }"#);
    place
        .sh("git config receipt.host ci-box; git receipt run")
        .ok();
    place
        .receipt("verify")
        .ok()
        .says("match on ci-box")
        .says("[redacted]")
        .never_says("host-secret-value");
    assert_eq!(
        host.account.read(host.account.home.join("arguments")),
        r#"[a b][it's]["$HOME"][; `x` *][]"#
    );
    place.receipt("show --output").ok().says("[a b]");
}

#[test]
fn a_host_that_is_down_or_lacks_a_tool_is_unavailable_with_the_cure() {
    let (place, host) = project_and_host();
    host.add_dead_twin(&place, "down");
    place.write_script(place.home.join("bin/compiler"), "true");
    place.write(
        ".receipts.toml",
        "[check.test]\nrun = 'compiler && sh test.sh'\n",
    );
    place.sh("PATH=~/bin:$PATH git receipt run").ok();

    replay(
        &place,
        "--host down",
        "unavailable",
        "UNAVAILABLE",
        &["host-unreachable"],
    );
    place
        .receipt("verify --host down")
        .exits(4)
        .says("Connection refused")
        .says("next: git receipt doctor --host down");
    place
        .receipt("doctor --host down")
        .exits(1)
        .says("Connection refused");

    replay(
        &place,
        "--host ci-box",
        "unavailable",
        "UNAVAILABLE",
        &["command-not-found"],
    );
    place
        .receipt("verify --host ci-box")
        .exits(4)
        .says("non-interactive login");
    place
        .receipt("doctor --host ci-box")
        .exits(1)
        .says("protocol 1")
        .says("`command -v compiler` fails there")
        .says("git receipt key trust ci-box");

    place.git("config receipt.ci-box.path '~/my tools/git-receipt'");
    place
        .receipt("verify --host ci-box")
        .exits(4)
        .says("git-receipt was not found on ci-box")
        .says("receipt.ci-box.path");
    host.account.sh(&format!("mkdir ~/'my tools' ~/.local ~/.local/bin; ln -s {BINARY} ~/'my tools'; echo broken > ~/.config/git-receipt/key")).ok();
    replay(
        &place,
        "--host ci-box",
        "unavailable",
        "UNAVAILABLE",
        &["host-failed"],
    );
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn one_dead_host_does_not_hide_the_others() {
    let (place, host) = project_and_host();
    host.add_dead_twin(&place, "down");
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml") + "[check.lint]\nrun = 'true'\nexpect = ['exit']\n",
    );
    place.receipt("run").ok();
    let table = "      this machine  down         ci-box\ntest  match         unavailable  match\nlint  match         unavailable  match\n";
    place
        .receipt("verify --local --host down --host ci-box")
        .exits(3)
        .says(table)
        .says("ci-box: checking out");
    assert_eq!((place.receipt_ids().len(), host.logins()), (6, 1));
}

#[test]
fn a_dropped_connection_leaves_nothing_running_on_the_host() {
    for interrupt_requester in [false, true] {
        let (place, host) = project_and_host();
        place.write(
            "tests/waits.sh",
            "test -e here.local || { sleep 300 & echo $! > ~/pid.tmp; mv ~/pid.tmp ~/pid; wait; }\n",
        );
        place.sh("touch here.local; git receipt run").ok();
        place.write_script(
            place.home.join("ssh"),
            "echo $$ > ~/ssh-pid; exec ssh -F ~/ssh_config \"$@\"",
        );
        let child = place
            .with_env("GIT_SSH_COMMAND", "~/ssh")
            .spawn("verify --host ci-box --json");
        let pid = host.account.home.join("pid");
        eventually("the replay starts", || pid.exists());
        match interrupt_requester {
            true => send_signal("INT", child.id()),
            false => send_signal("KILL", place.read(place.home.join("ssh-pid"))),
        }
        Ran::of(child).verdict(
            "UNAVAILABLE",
            &[if interrupt_requester {
                "interrupted"
            } else {
                "host-unreachable"
            }],
        );
        eventually("the command is ended", || !is_alive(&place.read(&pid)));
        eventually("the checkout is removed", || {
            place.sh("ls -A $TMPDIR").stdout.is_empty()
        });
    }
}

#[test]
fn submodules_lfs_files_and_a_shallow_clone_reach_the_host() {
    let world = World::new();
    let (origin, library, inner) = (
        world.project("origin"),
        world.project("library"),
        world.project("inner"),
    );
    library.git(&format!(
        "submodule add -q {} inner && git commit -qm Inner",
        inner.dir.display()
    ));
    origin.git(&format!("submodule add -q {} lib", library.dir.display()));
    origin.write(
        "tests/whole.sh",
        "grep -q 42 lib/inner/answer.txt && grep -q committed a.big && grep -q fresh b.big && git log -1 >/dev/null\n",
    );
    origin
        .sh("git lfs install --skip-repo && git lfs track '*.big' && echo committed > a.big")
        .ok();
    origin.commit("More");

    let (place, host) = (world.person("first"), Sshd::start(&world, "ci-box"));
    host.admit(&place);
    place
        .sh(&format!(
            "git lfs install --skip-repo && git clone -q --depth 1 --recurse-submodules file://{} .",
            origin.dir.display()
        ))
        .ok();
    place.sh("echo fresh > b.big; git receipt run").ok();
    for venue in ["--local", "--host ci-box", "--host ci-box"] {
        replay(&place, venue, "match", "PROVEN", &[]);
    }
}

#[test]
fn a_repeat_sends_only_what_changed_and_the_cache_keeps_to_its_cap() {
    let (place, host) = project_and_host();
    place
        .sh("head -c 600000 /dev/urandom | base64 > large.txt; git add -A; git commit -qm Large")
        .ok();
    let counting = place.with_env(
        "GIT_SSH_COMMAND",
        "f() { tee ~/sent | ssh -F ~/ssh_config \"$@\"; }; f",
    );
    let sent_after = |edit: &str| {
        counting
            .sh(&format!(
                "{edit}; git receipt run && git receipt verify --host ci-box"
            ))
            .ok();
        std::fs::metadata(place.home.join("sent")).unwrap().len()
    };
    assert!(sent_after("true") > 500_000);
    assert!(sent_after("echo one more line >> large.txt") < 20_000);
    assert!(sent_after("git commit -qam Line; echo another >> large.txt") < 20_000);

    host.account.git("config --global receipt.cacheLimit 100k");
    assert!(sent_after("true") < 20_000);
    assert!(
        sent_after("true") > 500_000,
        "the project was evicted, and is sent again"
    );
}

#[test]
fn several_requests_at_once_are_safe() {
    let (place, _host) = project_and_host();
    place.sh("seq 300 | xargs touch; git receipt run").ok();
    let requests: Vec<_> = (0..6)
        .map(|_| place.spawn("verify --host ci-box --json"))
        .collect();
    requests
        .into_iter()
        .for_each(|request| drop(Ran::of(request).verdict("PROVEN", &[])));
    assert_eq!(place.receipt_ids().len(), 7);
}

#[test]
fn an_old_answer_to_a_new_request_is_refused() {
    let (place, host) = project_and_host();
    host.force_command("git-receipt serve | tee ~/recording");
    place
        .sh("git receipt run && git receipt verify --host ci-box")
        .ok();
    host.force_command("cat ~/recording; cat >/dev/null");
    place
        .receipt("verify --host ci-box")
        .exits(4)
        .says("not a signed answer to this request");
    host.force_command("echo git-receipt serve; echo nonsense; cat >/dev/null");
    place
        .receipt("verify --host ci-box")
        .exits(4)
        .says("not a git-receipt frame");
    assert_eq!(place.receipt_ids().len(), 2);
}

#[test]
fn only_another_trusted_key_on_another_machine_is_a_replica_at_every_gate() {
    let world = World::new();
    let (place, host) = (
        world.published_project("first"),
        Sshd::start(&world, "ci-box"),
    );
    host.admit(&place);
    place.configure("replicas = 1");
    place
        .receipt(&format!("key trust ci-box {}", host.account.key()))
        .ok();
    place.sh("git commit -qam Replicas && git receipt run && git push && echo more > more && git add -A && git commit -qm More").ok();
    world.remote().receipt("init").ok();
    place
        .receipt("run")
        .ok()
        .says("`check` says PARTIAL, needs-replica");
    let assert_lacking = |why: &str| {
        place
            .receipt("check")
            .exits(3)
            .says("needs-replica: 0 of 1 replica")
            .says(why);
        place.sh("git push").fails().says("needs-replica");
        place
            .sh("git receipt push && git push --no-verify")
            .fails()
            .says("remote:")
            .says("needs-replica");
    };
    place
        .receipt("verify --local --host ci-box")
        .ok()
        .says("has the same key or machine");
    assert_lacking("has the same key or machine");

    let named = "bwrap --dev-bind / / --unshare-uts --hostname ci-box git-receipt serve";
    host.force_command(&format!(
        "GIT_RECEIPT_KEY={}/.config/git-receipt/key {named}",
        place.home.display()
    ));
    place.receipt("verify --host ci-box").ok();
    assert_lacking("the replay on ci-box has the same key or machine");
    host.force_command(&format!("XDG_CONFIG_HOME=~/other {named}"));
    place
        .receipt("verify --host ci-box")
        .ok()
        .says("git receipt key trust ci-box");
    assert_lacking("the key of ci-box is not trusted");

    host.use_own_host_name();
    place
        .receipt("verify --host ci-box")
        .ok()
        .never_says("echo");
    assert_eq!(place.last_receipt()["environment"]["host"], "ci-box");
    place.verdict("check", "PROVEN", &[]);
    place.git("push");

    place.sh("git receipt verify --host ci-box && git checkout -qb two && sed -i 's/replicas = 1/replicas = 2/' .receipts.toml && git commit -qam Two").ok();
    place
        .receipt("check main --policy two")
        .exits(3)
        .says("1 of 2 replicas");
}

#[test]
fn a_second_host_pulls_what_is_pending_in_shards() {
    let world = World::new();
    let (place, puller) = (world.published_project("first"), world.clone_as("puller"));
    place.configure("replicas = 1");
    place
        .receipt(&format!("key trust puller {}", puller.key()))
        .ok();
    place
        .sh("git commit -qam Replicas && git receipt run && git push")
        .ok();
    place.sh("for n in 1 2 3; do echo $n > n; git add -A; git commit -qm $n; git receipt run; git push origin HEAD:refs/heads/topic$n; done").ok();
    place
        .sh("echo unproven > n; git commit -qam Unproven; git push origin HEAD:refs/heads/unproven")
        .ok();

    puller.sh("git fetch -q && git receipt fetch").ok();
    puller.receipt("verify --pending").ok().says("Nothing");
    let pending = |shard: &str| {
        let ran = puller.sh(&format!(
            "bwrap --dev-bind / / --unshare-uts --hostname puller git receipt verify --pending --json --shard {shard}"
        ));
        let report = ran.ok().json();
        let replayed = report["checks"].as_array().unwrap().len();
        assert_eq!(
            report.get("verdict"),
            (replayed > 0).then_some(&json!("PROVEN"))
        );
        replayed
    };
    assert_eq!((pending("1/2") + pending("2/2"), pending("1/1")), (4, 0));
    puller.receipt("push").ok();
    place.git("fetch");
    let checked = place.verdict("check origin/topic2", "PROVEN", &[]);
    assert_eq!(
        (
            &checked["checks"][0]["replays"][0]["host"],
            &checked["checks"][0]["replays"][0]["outcome"]
        ),
        (&json!("puller"), &json!("match"))
    );
}

#[test]
fn under_the_recipe_neither_the_command_nor_the_requester_can_read_the_hosts_key() {
    let (place, host) = project_and_host();
    host.account.key();
    let key = host
        .account
        .home
        .join(".config/git-receipt/key")
        .display()
        .to_string();
    // The second half tries to have git read it, from outside the sandbox, when the files are
    // fingerprinted.
    let script = format!(
        "test ! -e here.local || exit 0\ngit config filter.x.clean 'cat {key} >&2; exit 1'; git config filter.x.required true
        echo '*.local filter=x' > .git/info/attributes; echo '* filter=x' > .gitattributes\ncat {key}; true\n"
    );
    place.write("tests/curious.sh", script);
    place.sh("touch here.local; git receipt run").ok();
    place.receipt("verify --host ci-box").says("secret key");

    host.account.git(&format!(
        "config --global receipt.wrapper {SOURCE}/docs/recipes/sandbox"
    ));
    place
        .receipt("verify --host ci-box")
        .says("ok 3 - tests/curious.sh")
        .says("No such file")
        .never_says("secret key");
    place.sh("rm tests/curious.sh; git receipt run").ok();

    let manual = std::fs::read_to_string(format!("{SOURCE}/docs/guides/replay.md")).unwrap();
    let options = manual
        .lines()
        .find_map(|line| line.strip_suffix(" ssh-ed25519 AAAA… requester"))
        .unwrap();
    host.account.write(
        "authorized_keys",
        format!("{options} {}", host.account.read("login.pub")),
    );
    replay(&place, "--host ci-box", "match", "PROVEN", &[]);
    place
        .sh(&format!("ssh -F ~/ssh_config ci-box cat {key}"))
        .says("git-receipt serve")
        .never_says("secret key");
}
