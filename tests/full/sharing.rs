//! Receipts travel over SSH and HTTP, and none is lost under stress.

use crate::support::helpers::sharing::{ids, member};
use crate::support::{Place, Ran, Sshd, World, eventually, note_path};
use std::process::{Child, Stdio};

#[test]
fn sixteen_clones_pushing_at_once_lose_nothing() {
    let world = World::new();
    let mut expected = ids(&world.published_project("first"));
    let clones: Vec<Place> = (0..16)
        .map(|number| world.clone_as(&format!("clone{number}")))
        .collect();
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
        let clones = [
            world.published_project("first"),
            member(&world, "second"),
            member(&world, "third"),
        ];
        for place in &clones[1..] {
            clones[0]
                .receipt(&format!("key trust mate {}", place.key()))
                .ok();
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
        clones
            .iter()
            .for_each(|place| drop(place.receipt("push").ok()));
        let verdicts = |place: &Place| {
            place.git("fetch -q && git fsck --strict");
            assert_eq!(ids(place), expected, "seed {seed}");
            let checks = place
                .receipt("check origin/main~3..origin/main --json")
                .json()["checks"]
                .clone();
            let brief = |check: &serde_json::Value| {
                (
                    check["verdict"].clone(),
                    check["reasons"][0]["code"].clone(),
                    check["receipts"].clone(),
                )
            };
            checks
                .as_array()
                .unwrap()
                .iter()
                .map(brief)
                .collect::<Vec<_>>()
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
        place
            .sh(&format!(
                "git clone -q {url} . && git receipt init && git receipt run"
            ))
            .ok();
        place
    });
    for (number, place) in clones.iter().enumerate() {
        place
            .sh(&format!("git push origin HEAD:topic{number}"))
            .ok()
            .says("Sent 1 new receipt");
    }
    clones[0].git("fetch");
    assert_eq!(
        (ids(&clones[0]).len(), ids(&clones[0])),
        (3, ids(&clones[1]))
    );
    clones[1].clone()
}

#[test]
fn sync_works_over_ssh_and_opens_no_second_connection_for_nothing() {
    let world = World::new();
    world.published_project("first");
    let server = Sshd::start(&world, "forge");
    let place = exchange_over(
        &world,
        &format!("forge:{}", world.remote().dir.display()),
        |place| server.admit(place),
    );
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
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let (backend, root) = (
        web.git("--exec-path") + "/git-http-backend",
        world.path("server").display().to_string(),
    );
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
    let _server = Server(
        web.command("lighttpd")
            .args(["-D", "-f", "config"])
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    eventually("the web server listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    exchange_over(
        &world,
        &format!("http://127.0.0.1:{port}/git/project"),
        |_| (),
    );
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
        let (first, second, remote) = (
            world.published_project("first"),
            member(&world, "second"),
            world.remote(),
        );
        let tree = first.head_tree();
        remote.overwrite_note(
            &tree,
            &format!(
                "{script}; git cat-file blob refs/receipts/store:{}",
                note_path(&tree)
            ),
        );
        let third = member(&world, "third");
        let measure = "import resource, subprocess as s; s.run(['git-receipt', 'check'], stdout=s.DEVNULL, check=True); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
        let checked = third
            .sh(&format!("python3 -c \"{measure}\""))
            .ok()
            .says("part of the store was skipped");
        assert!(
            checked.stdout.trim().parse::<u64>().unwrap() < 128 << 10,
            "{checked}"
        );
        second.sh("git receipt run && git receipt push").ok();
        assert_eq!(ids(&remote).len(), 2);
    }
}
