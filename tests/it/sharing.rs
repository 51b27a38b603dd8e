//! Receipts travel with push and fetch, and none is ever lost.

use crate::support::{Place, Ran, Sshd, World, eventually, note_path};
use std::collections::BTreeSet;
use std::process::{Child, Stdio};

fn ids(place: &Place) -> BTreeSet<String> {
    place.receipt_ids().into_iter().collect()
}

fn member(world: &World, name: &str) -> Place {
    let place = world.clone_as(name);
    place.receipt("init").ok();
    place
}

#[test]
fn two_clones_record_on_one_commit_and_both_receipts_get_everywhere() {
    let world = World::new();
    let (first, second) = (world.published_project("first"), member(&world, "second"));
    for place in [&first, &second] {
        place.sh("git receipt run && git receipt run && git push").ok().says("Sent 2 new receipts");
    }
    first.git("fetch");
    assert_eq!((ids(&first).len(), ids(&first), ids(&second)), (5, ids(&second), ids(&world.remote())));
    assert_eq!(second.git("log -1").matches("receipt ").count(), 5);
    second.sh("git receipt run && git receipt run").ok();
    assert_eq!(second.git("rev-list --count refs/receipts-remote/origin/store..refs/receipts/store"), "1");
}

#[test]
fn a_clone_that_never_fetched_erases_nothing() {
    let world = World::new();
    let before = ids(&world.published_project("first"));
    world.clone_as("second").sh("git receipt run && git receipt push").ok().says("Sent 1 new receipt");
    let after = ids(&world.remote());
    assert!(after.is_superset(&before) && after.len() == 2);
}

#[test]
fn pruning_forcing_and_an_empty_remote_harm_nothing() {
    let world = World::new();
    let place = world.project("first");
    world.remote().git("init -q --bare");
    place
        .sh(&format!(
            "git remote add origin {} && git push -q --no-verify -u origin main && git receipt init",
            world.remote().dir.display()
        ))
        .ok();
    let pull = place.sh("git pull -q && git log -1 >/dev/null").ok();
    assert_eq!(pull.stderr, "");
    place.sh("git receipt run && git fetch --prune --force && git gc -q --prune=now").ok();
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_remote_added_after_init_gets_receipts_and_a_refspec() {
    let world = World::new();
    let place = world.project("first");
    world.remote().git("init -q --bare");
    place
        .sh(&format!(
            "git receipt run && git remote add origin {} && git push -u origin main",
            world.remote().dir.display()
        ))
        .ok()
        .says("Sent 1 new");
    place.receipt("doctor").ok();
}

#[test]
fn the_next_push_puts_back_what_a_mirror_push_removed() {
    let world = World::new();
    let first = world.published_project("first");
    world.clone_as("second").git("push -q --mirror");
    assert!(ids(&world.remote()).is_empty());
    first.git("push");
    assert_eq!(ids(&world.remote()), ids(&first));
    first.sh("git receipt run && git push --mirror").ok();
    assert_eq!(ids(&world.remote()).len(), 2);
}

#[test]
fn a_server_that_refuses_receipts_still_gets_the_code() {
    let world = World::new();
    let place = world.published_project("first");
    world.remote().write_script("hooks/update", "case $1 in refs/receipts/*) echo not here; exit 1; esac");
    let push = place
        .sh("echo more > more; git add -A; git commit -qm More; git receipt run && git push")
        .ok()
        .says("the receipts are kept");
    assert_eq!(push.stderr.matches("warning: ").count(), 1, "{push}");
    assert_eq!(world.remote().git("rev-parse main"), place.git("rev-parse HEAD"));
    place.receipt("push").refuses("git push failed: not here");
    assert_eq!((ids(&place).len(), ids(&world.remote()).len()), (2, 1));
}

#[test]
fn receipts_go_to_no_other_remote_unless_it_is_named() {
    let world = World::new();
    let (place, other) = (world.published_project("first"), world.person("other"));
    other.git("init -q --bare");
    place
        .sh(&format!("git remote add other {0} && git push other main && git push {0} main:topic", other.dir.display()))
        .ok();
    assert_eq!(other.git("for-each-ref refs/receipts"), "");
    place.receipt("push other").ok();
    assert_eq!(ids(&other), ids(&place));
}

#[test]
fn a_forks_receipts_are_taken_and_its_junk_is_not() {
    let world = World::new();
    let (place, fork) = (world.published_project("first"), member(&world, "fork"));
    fork.receipt("run").ok();
    fork.plant(&fork.head_tree(), "junk from the fork");
    place.in_dir("tests").receipt("fetch ../../../fork/project").ok().says("Fetched 1 new receipt");
    place.receipt("push").ok();
    assert_eq!(ids(&world.remote()), ids(&fork));
    assert!(!world.remote().git("log -p refs/receipts/store").contains("junk"));
}

#[test]
fn sixteen_clones_pushing_at_once_lose_nothing() {
    let world = World::new();
    let mut expected = ids(&world.published_project("first"));
    let clones: Vec<Place> = (0..16).map(|number| world.clone_as(&format!("clone{number}"))).collect();
    for place in &clones {
        place.receipt("run").ok();
        expected.extend(ids(place));
    }
    let pushes: Vec<Child> = clones.iter().map(|place| place.spawn("push")).collect();
    pushes.into_iter().for_each(|push| drop(Ran::of(push).ok()));
    assert_eq!((expected.len(), ids(&world.remote())), (17, expected));
}

#[test]
fn random_histories_keep_every_receipt_and_all_clones_agree() {
    for seed in 0..std::env::var("FUZZ_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap()) {
        let world = World::new();
        let clones = [world.published_project("first"), member(&world, "second"), member(&world, "third")];
        for place in &clones[1..] {
            clones[0].receipt(&format!("key trust mate {}", place.key())).ok();
        }
        clones[0].write("tests/moody.sh", "test ! -e broken.local\n");
        clones[0]
            .sh("for n in 1 2 3; do echo $n > n; git add -A; git commit -qm $n; done; git push -q --no-verify")
            .ok();
        let mut expected = ids(&clones[0]);
        clones.iter().for_each(|place| drop(place.git("fetch -q")));

        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..40 {
            let place = &clones[random.usize(..3)];
            match random.u8(..12) {
                0..5 => {
                    let mood = random.choice(["touch broken.local", "touch untracked", "true", "true"]).unwrap();
                    let script = format!("git clean -qfx; git checkout -q --detach origin/main~{}; {mood}; git receipt run --json", random.u8(..3));
                    expected.insert(place.sh(&script).json()["checks"][0]["receipts"][0].as_str().unwrap().to_owned());
                }
                5 | 6 => drop(place.receipt("push").ok()),
                7 => drop(place.receipt("fetch").ok()),
                8 => drop(place.git(random.choice(["fetch -q", "fetch -q --prune --force"]).unwrap())),
                9 => drop(place.git("gc -q --prune=now")),
                10 => drop(place.git("push -q origin origin/main:refs/heads/topic")),
                _ => drop(world.remote().git("update-ref -d refs/receipts/store && git update-ref -d refs/receipts/notes && git gc -q --prune=now")),
            }
        }
        clones.iter().for_each(|place| drop(place.receipt("push").ok()));
        let verdicts = |place: &Place| {
            place.git("fetch -q && git fsck --strict");
            assert_eq!(ids(place), expected, "seed {seed}");
            let checks = place.receipt("check origin/main~3..origin/main --json").json()["checks"].clone();
            let brief = |check: &serde_json::Value| {
                (check["verdict"].clone(), check["reasons"][0]["code"].clone(), check["receipts"].clone())
            };
            checks.as_array().unwrap().iter().map(brief).collect::<Vec<_>>()
        };
        assert_eq!(verdicts(&clones[0]), verdicts(&clones[1]), "seed {seed}");
        assert_eq!(verdicts(&clones[1]), verdicts(&clones[2]), "seed {seed}");
    }
}

/// Two clones at `url` each record and push, and both end up with everything.
fn exchange_over(world: &World, url: &str, prepare: impl Fn(&Place)) -> Place {
    let clones = ["second", "third"].map(|name| {
        let place = world.person(name);
        prepare(&place);
        place.sh(&format!("git clone -q {url} . && git receipt init && git receipt run")).ok();
        place
    });
    for (number, place) in clones.iter().enumerate() {
        place.sh(&format!("git push origin HEAD:topic{number}")).ok().says("Sent 1 new receipt");
    }
    clones[0].git("fetch");
    assert_eq!((ids(&clones[0]).len(), ids(&clones[0])), (3, ids(&clones[1])));
    clones[1].clone()
}

#[test]
fn sync_works_over_ssh_and_opens_no_second_connection_for_nothing() {
    let world = World::new();
    world.published_project("first");
    let server = Sshd::start(&world, "forge");
    let place = exchange_over(&world, &format!("forge:{}", world.remote().dir.display()), |place| server.admit(place));
    let before = server.logins();
    place.git("push origin HEAD:another");
    assert_eq!(server.logins(), before + 1);
}

#[test]
fn sync_works_over_smart_http() {
    struct Server(Child);
    impl Drop for Server {
        fn drop(&mut self) {
            let _ = self.0.kill();
            let _ = self.0.wait();
        }
    }
    let world = World::new();
    world.published_project("first");
    let (web, remote) = (world.person("web"), world.remote());
    remote.git("config http.receivepack true");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (backend, root) = (web.git("--exec-path") + "/git-http-backend", world.path("server").display().to_string());
    web.write(
        "config",
        format!(
            r#"server.modules = ("mod_setenv", "mod_alias", "mod_cgi")
            server.document-root = "{root}"
            server.upload-dirs = ("{root}")
            server.bind = "127.0.0.1"
            server.port = {port}
            alias.url = ("/git" => "{backend}")
            cgi.assign = ("" => "")
            setenv.set-environment = ("GIT_PROJECT_ROOT" => "{root}", "GIT_HTTP_EXPORT_ALL" => "1")"#
        ),
    );
    let _server = Server(web.command("lighttpd").args(["-D", "-f", "config"]).stderr(Stdio::null()).spawn().unwrap());
    eventually("the web server listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    exchange_over(&world, &format!("http://127.0.0.1:{port}/git/project"), |_| ());
}

#[test]
fn evidence_is_private_until_shared_and_can_be_purged() {
    let world = World::new();
    let (first, second) = (world.published_project("first"), member(&world, "second"));
    first.sh("echo draft > unpushed; git add -A; git commit -qm Unpushed; echo 'echo never committed' > tests/new.sh; git receipt run; git receipt push").ok();
    let id = first.receipt_ids()[0].clone();
    second.git("fetch");
    second.receipt(&format!("show --output {id}")).refuses("push --evidence");
    second.verdict(&format!("verify {id}"), "UNAVAILABLE", &["snapshot-missing"]);

    first.receipt(&format!("push --evidence {id}")).refuses("is a receipt, not a remote");
    first.receipt(&format!("push --evidence --only {id}")).ok().says("the evidence of 1 run");
    world.remote().sh(&format!("git fsck --strict && git cat-file -e {}", first.git("rev-parse HEAD"))).exits(1);
    second.verdict(&format!("verify {id}"), "PROVEN", &[]);
    member(&world, "third").receipt(&format!("show --output {id}")).ok().says("never committed");
    assert_eq!(second.git("for-each-ref refs/receipt-evidence refs/receipts-incoming"), "");

    first.receipt("push --evidence").ok().says("the evidence of 1 run");
    first.receipt(&format!("purge {id} --remote origin")).ok().says("Removed 1 evidence ref from origin");
    member(&world, "fourth").receipt(&format!("show --output {id}")).exits(2);
    first.sh(&format!("rm tests/new.sh; git receipt purge {id}")).ok();
    first.receipt(&format!("show --output {id}")).exits(2);
    first.verdict(&format!("verify {id}"), "UNAVAILABLE", &["snapshot-missing"]);
    first.sh("git receipt purge --all && git receipt purge --all --remote origin").ok();
    assert_eq!(
        (world.remote().git("for-each-ref refs/receipt-evidence"), first.receipt_ids().len()),
        (String::new(), 2)
    );
}

#[test]
fn shared_evidence_that_is_not_what_was_signed_is_refused() {
    let world = World::new();
    let first = world.published_project("first");
    let digest = first.last_receipt()["evidence"].as_str().unwrap()[7..].to_owned();
    let tree = "$(printf '100644 blob %s\\toutput.log\\n' $(echo forged | git hash-object -w --stdin) | git mktree)";
    world.remote().git(&format!("update-ref refs/receipt-evidence/{digest} $(git commit-tree -m Forged {tree})"));
    member(&world, "second").receipt("show --output").refuses("is not here").never_says("forged");
}

#[test]
fn garbage_in_the_fetched_store_hides_nothing_and_breaks_nothing() {
    let junk = [
        "echo not json; printf '\\377\\0\\n'; echo '{\"id\": 1}'",
        "head -c 100000 /dev/zero | tr '\\0' '['; echo",
        "head -c 200000000 /dev/zero | tr '\\0' x; echo",
    ];
    for script in junk {
        let world = World::new();
        let (first, second, remote) = (world.published_project("first"), member(&world, "second"), world.remote());
        let tree = first.head_tree();
        remote.overwrite_note(&tree, &format!("{script}; git cat-file blob refs/receipts/store:{}", note_path(&tree)));
        let third = member(&world, "third");
        let measure = "import resource, subprocess as s; s.run(['git-receipt', 'check'], stdout=s.DEVNULL, check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        let checked = third.sh(&format!("python3 -c \"{measure}\"")).ok().says("part of the store was skipped");
        assert!(checked.stdout.trim().parse::<u64>().unwrap() < 128 << 10, "{checked}");
        second.sh("git receipt run && git receipt push").ok();
        assert_eq!(ids(&remote).len(), 2);
    }
}

#[test]
fn a_crafted_notes_tree_is_skipped_quickly() {
    let world = World::new();
    let (first, remote) = (world.published_project("first"), world.remote());
    let bomb = r#"set -e; tree=$(printf '100644 blob %s\tx\n' $(echo x | git hash-object -w --stdin) | git mktree)
        for level in $(seq 12); do tree=$(for n in $(seq 0 255); do printf '040000 tree %s\t%02x\n' $tree $n; done | git mktree); done
        root=$({ git ls-tree refs/receipts/store; printf '040000 tree %s\tzz\n040000 tree %s\t%s\n' $tree $tree $1; } | git mktree)
        git update-ref refs/receipts/store $(git commit-tree -m Bomb -p refs/receipts/store $root)"#;
    remote.sh(&format!("set -- {}; {bomb}", if first.head_tree().starts_with("00") { "01" } else { "00" })).ok();
    let second = member(&world, "second");
    second.receipt("log --all").ok().says("part of the store was skipped").says("PROVEN");
    first.sh("echo more > more; git receipt run && git receipt push").ok();
    assert_eq!(ids(&remote).len(), 2);
}

#[test]
fn a_renamed_remote_a_push_url_and_junk_notes_do_not_stop_receipts() {
    let world = World::new();
    let (place, fork) = (world.published_project("first"), world.person("fork"));
    let round = || {
        place
            .sh("date +%N > notes; git add -A; git commit -qm More; git receipt run && git push && git fetch")
            .ok()
            .says("new receipt")
    };
    place.git("remote rename origin upstream");
    round();
    world.remote().git("update-ref refs/receipts/notes $(echo junk | git hash-object -w --stdin)");
    place.git("fetch");
    round();
    assert_eq!(ids(&world.remote()).len(), 3);

    fork.git("init -q --bare");
    place.git(&format!("remote set-url --push upstream {}", fork.dir.display()));
    round();
    round();
    assert_eq!(ids(&fork).len(), 5);
}
