//! Gets into each state that a gate refuses, and follows the `next:` lines as they are written. That
//! must end at PROVEN, at a real failure, or at a named person. Where a line offers several ways,
//! the seed chooses one.

use crate::support::helpers::team::team;
use crate::support::{Place, Ran, World, eventually, send_signal};
use fastrand::Rng;

const MAX_HINTS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Alone,
    InTeam,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Hook {
    Client,
    Server,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Proven,
    RealFailure,
    OtherPlatform,
    SecondMachine,
}

struct Mishap {
    name: &'static str,
    /// Keys that the policy's check has.
    keys: &'static str,
    /// Leaves a commit on main that cannot be pushed. `TEAMMATE` runs a command in their clone.
    script: &'static str,
    end: End,
}

const fn mishap(name: &'static str, keys: &'static str, script: &'static str) -> Mishap {
    Mishap {
        name,
        keys,
        script,
        end: End::Proven,
    }
}

const MISHAPS: &[Mishap] = &[
    mishap("no-receipt", "", "true"),
    mishap("no-receipt", "", "echo unfinished work >> notes.txt"),
    mishap("flaky", "", "down git receipt run; git receipt run"),
    mishap("flaky", "", "down git receipt run --clean; git receipt run"),
    mishap(
        "flaky",
        "",
        "down git receipt run; down git receipt run; git receipt run --clean --rev HEAD~; git receipt run",
    ),
    mishap("tests-failed", "", "git receipt run; down git receipt run"),
    mishap(
        "tests-failed",
        "",
        "git receipt run; down git receipt run --clean",
    ),
    mishap(
        "tests-failed",
        "",
        "down git receipt run; plan 'stores skip' git receipt run --clean",
    ),
    mishap(
        "replay-failed",
        "",
        "git receipt run; down git receipt verify --local",
    ),
    mishap(
        "not-reproduced",
        "",
        "plan 'stores skip' git receipt run; down git receipt verify --local",
    ),
    mishap(
        "replay-differs",
        "",
        "git receipt run; plan 'stores skip' git receipt verify --local",
    ),
    mishap(
        "disputed",
        "",
        "git receipt run; git push -q origin HEAD:topic; TEAMMATE 'git fetch -q; git switch -q topic; down git receipt run; git receipt push'; git fetch -q",
    ),
    mishap(
        "tests-failed",
        "",
        "sed -i '/^run =/a quarantine = [\"stores\"]' .receipts.toml; git commit -qam Quarantine; down git receipt run",
    ),
    mishap(
        "flaky",
        "retract = 'human'",
        "down git receipt run; git receipt run",
    ),
    mishap(
        "check-changed",
        "",
        "sed -i 's/sh test.sh/sh -u test.sh/' .receipts.toml; git commit -qam Strict; git receipt run",
    ),
    mishap(
        "check-changed",
        "",
        "git mv test.sh all.sh; sed -i s/test.sh/all.sh/ .receipts.toml; git commit -qam Rename; git receipt run",
    ),
    mishap(
        "no-receipt",
        "",
        "printf '[check.more]\\nrun = \"true\"\\nexpect = [\"exit\"]\\n' >> .receipts.toml; git commit -qam More; git receipt run test",
    ),
    mishap(
        "untrusted-signer",
        "",
        "mv ~/.config ~/old; git receipt run; rm -r ~/.config",
    ),
    mishap(
        "timeout",
        "",
        "plan 'adds slow' git receipt run --timeout 100ms",
    ),
    mishap("interrupted", "", "INTERRUPT"),
    mishap(
        "precondition-failed",
        "requires = '! grep -qs fail ~/plan'",
        "down git receipt run",
    ),
    mishap("extra-files", "", "touch forgotten.txt; git receipt run"),
    mishap("workspace-changed", "", "plan 'adds edits' git receipt run"),
    mishap(
        "not-clean",
        "clean = true\nenv = ['DB']",
        " sed -i /^clean/d .receipts.toml; git commit -qam Lax; git receipt run",
    ),
    mishap(
        "too-many-skips",
        "max_skipped = 0",
        "plan 'waits skip' git receipt run",
    ),
    Mishap {
        end: End::SecondMachine,
        ..mishap(
            "needs-replica",
            "replicas = 1\nenv = ['DB']",
            "git receipt run",
        )
    },
    Mishap {
        end: End::OtherPlatform,
        ..mishap(
            "needs-platform",
            "platforms = ['linux', 'macos', 'netbsd']",
            "git receipt run",
        )
    },
    Mishap {
        end: End::RealFailure,
        ..mishap(
            "tests-failed",
            "",
            "echo false > tests/waits.sh; git add -A; git commit -qm Break; git receipt run",
        )
    },
    Mishap {
        end: End::RealFailure,
        ..mishap(
            "no-receipt",
            "",
            "echo false > tests/waits.sh; git add -A; git commit -qm Break",
        )
    },
];

/// `plan FATE COMMAND…` runs a command while a test has that fate, and `down` while one fails.
const FUNCTIONS: &str = r#"plan() { echo "$1" >~/plan; shift; "$@"; rm ~/plan; }
down() { plan 'stores fail' "$@"; }
"#;

/// What a line asks for in words before its command. The mishaps are over, so it is done already.
const DONE_ALREADY: &[&str] = &[
    "bring up what the check `requires`, then: ",
    "bring the missing tests back, then: ",
    "ignore the files that the command writes, leave the rest alone while it runs, then: ",
    "add those files to the commit, or: ",
];

struct Reader {
    me: Place,
    teammate: Option<Place>,
    mishap: &'static Mishap,
    rng: Rng,
    story: String,
}

impl Reader {
    fn new(mishap: &'static Mishap, role: Role, hook: Hook, mut rng: Rng) -> Self {
        let world = World::new();
        let (me, teammate) = match role {
            Role::Alone => (team(&world, ["ana"], mishap.keys)[0].clone(), None),
            Role::InTeam => {
                let [me, teammate] = team(&world, ["ana", "ben!"], mishap.keys);
                (me, Some(teammate.with_env("DB", "1")))
            }
        };
        let me = me.with_env("DB", "1");
        // In half of the projects the tests need a variable, which a fresh checkout drops.
        let needs_variable = rng.bool();
        me.write(
            "tests/stores.sh",
            if needs_variable {
                "test -n \"$DB\"\n"
            } else {
                "true\n"
            },
        );
        me.write("notes.txt", "first\n");
        me.write("test.sh", format!("grep -qs slow ~/plan && touch ~/started && sleep 60\ngrep -qs edits ~/plan && echo x >>notes.txt\n{}", me.read("test.sh")));
        me.commit("Tests");
        me.git("push -q --no-verify");
        if hook != Hook::Client {
            world.remote().receipt("init").ok();
        }
        if hook == Hook::Server {
            me.sh("rm .git/hooks/pre-push").ok();
        }
        me.write("change.txt", "the work\n");
        me.commit("Work");

        let story = format!(
            "{} ({role:?}, {hook:?}, needs a variable: {needs_variable})",
            mishap.script
        );
        let reader = Self {
            me,
            teammate,
            mishap,
            rng,
            story,
        };
        reader.suffer();
        reader
    }

    fn suffer(&self) {
        if self.mishap.script == "INTERRUPT" {
            let child = self.me.plan("adds slow").spawn("run");
            eventually("the tests start", || self.me.home.join("started").exists());
            send_signal("INT", child.id());
            Ran::of(child).exits(4);
            self.me.plan("");
            return;
        }
        let as_teammate = self.teammate.as_ref().map(|teammate| {
            format!(
                "TEAMMATE() {{ (cd {} && export HOME={} && eval \"$1\"); }}\n",
                teammate.dir.display(),
                teammate.home.display()
            )
        });
        self.me.sh(&format!(
            "{FUNCTIONS}{}{}",
            as_teammate.unwrap_or_default(),
            self.mishap.script
        ));
        if self.mishap.name == "workspace-changed" {
            self.me.git("checkout -q notes.txt");
        }
    }

    fn run(&mut self, place: &Place, command: &str) -> Ran {
        let ran = place.sh(command);
        self.story += &ran.to_string();
        assert_ne!(
            ran.code,
            Some(2),
            "a hint gave a command that cannot be run: {}",
            self.story
        );
        ran
    }

    /// Without a hook of their own, the reader sends receipts as the server's refusal says.
    fn push(&mut self, command: &str) -> Ran {
        let me = self.me.clone();
        let ran = self.run(&me, command);
        if ran.code != Some(0) && !me.exists(".git/hooks/pre-push") {
            ran.says("git receipt push");
            return self.run(&me, &format!("git receipt push; git fetch -q; {command}"));
        }
        ran
    }

    fn follow_hints(&mut self) -> End {
        let mut push = "git push".to_owned();
        for step in 0..MAX_HINTS {
            let refusal = self.push(&push);
            if refusal.code == Some(0) {
                assert!(step > 0, "nothing was refused: {}", self.story);
                return End::Proven;
            }
            if step == 0 {
                assert!(
                    refusal.stderr.contains(&format!("{}: ", self.mishap.name)),
                    "{}",
                    self.story
                );
            }
            if let Some(end) = self.follow(&self.hint_in(&refusal), &mut push) {
                return end;
            }
        }
        panic!("the hints lead in a circle: {}", self.story)
    }

    fn hint_in(&self, ran: &Ran) -> String {
        let mut lines = ran.stdout.lines().chain(ran.stderr.lines());
        let line = lines.find_map(|line| line.split_once("next: "));
        line.unwrap_or_else(|| panic!("no hint: {}", self.story))
            .1
            .trim()
            .to_owned()
    }

    fn follow(&mut self, hint: &str, push: &mut String) -> Option<End> {
        let is_real = self.mishap.end == End::RealFailure;
        if is_real && hint.starts_with("fix the failure") {
            return Some(End::RealFailure);
        }
        // The reader knows that the code is sound, and has the whole line to choose from.
        let blames_code = [
            "fix the failure",
            "if the failure is real",
            "if the test is unreliable",
            "fix the cause",
        ];
        let ways = hint.split("; or, ").flat_map(|way| way.split("; or "));
        let ways: Vec<&str> = ways
            .filter(|way| !blames_code.iter().any(|start| way.starts_with(start)))
            .collect();
        let Some(way) = self.rng.choice(ways) else {
            // Nobody may retract, so the policy has it that the test must be fixed.
            assert_eq!(
                (self.mishap.keys, &self.teammate.is_none()),
                ("retract = 'human'", &true),
                "a dead end: {}",
                self.story
            );
            return Some(End::RealFailure);
        };
        self.story += &format!("\n=== following: {way}");

        let me = self.me.clone();
        let command = way.rsplit_once(": ").map_or(way, |(_, command)| command);
        if way.starts_with("on macos") {
            assert_eq!(way.contains("ben"), self.teammate.is_some());
            return Some(End::OtherPlatform);
        } else if self.mishap.end == End::SecondMachine {
            assert!(
                way.starts_with("ben can run: ")
                    || (self.teammate.is_none() && way.ends_with("--host HOST"))
                    || way.starts_with("ana"),
                "{}",
                self.story
            );
            return Some(End::SecondMachine);
        } else if way.contains("add that key") {
            self.have_key_added(way);
        } else if way.contains("can push the result of") {
            let old_definition = format!(
                "git switch -q --detach origin/main && {command} && git commit -qam Human && git receipt run && git receipt push && git push origin HEAD:main"
            );
            self.run(&me, &format!("{old_definition} && git switch -q main && git rebase -q origin/main && git receipt run")).ok();
        } else if let Some((before, command)) = way.split_once(" can run: ") {
            self.have_it_run(before, command);
        } else if way.ends_with("--explain") {
            let explained = self.run(&me, way);
            if explained.code != Some(0) {
                return self.follow(&self.hint_in(&explained), push);
            }
        } else if way.ends_with("name a variable in the check's `env`") {
            me.configure("env = ['DB']");
            self.run(&me, "git commit -qam Variable && git receipt run")
                .ok();
        } else if command.ends_with(" push") {
            *push = command.to_owned();
        } else {
            let words = way.strip_suffix(command).unwrap();
            let (command, needs_stash) = match command.strip_prefix("(with no uncommitted edits) ")
            {
                Some(command) => (command, true),
                None => (command, false),
            };
            let is_condition = [
                "if th",
                "to ",
                "as a fresh checkout",
                "the quarantine counts",
            ]
            .iter()
            .any(|start| words.starts_with(start));
            assert!(
                words.is_empty() || is_condition || DONE_ALREADY.contains(&words),
                "unknown words: {}",
                self.story
            );
            if needs_stash {
                me.git("stash -qu");
            }
            self.run(&me, command);
        }
        None
    }

    /// The person that `before` names does as they are told.
    fn have_it_run(&mut self, before: &str, command: &str) {
        let me = self.me.clone();
        let names_ben = before.ends_with("ben");
        // "new" is the name under which a mishap has listed our own new key.
        let names_me = before.contains("ana") || before.ends_with("new");
        assert!(names_ben || names_me, "{}", self.story);
        if names_me && !(names_ben && self.rng.bool()) {
            self.run(&me, command);
            return;
        }
        let teammate = self.teammate.clone().unwrap();
        self.run(&me, "git push -qf origin HEAD:topic && git receipt push")
            .ok();
        self.run(&teammate, &format!("git fetch -q && {command}"));
        me.git("fetch -q");
    }

    /// Whoever is named lists the key that the reader has now. Alone, that takes the old key.
    fn have_key_added(&mut self, way: &str) {
        let me = self.me.clone();
        assert!(way.contains(" can add that key"), "{}", self.story);
        let trust = format!(
            "git receipt key trust new {} && git commit -qam Key && git receipt run && git receipt push && git push origin HEAD:main",
            me.key()
        );
        let helper = match &self.teammate {
            Some(teammate) => teammate.clone(),
            None => me.with_env("GIT_RECEIPT_KEY", me.home.join("old/git-receipt/key")),
        };
        self.run(
            &helper,
            &format!(
                "git fetch -q && git switch -q --detach origin/main && {trust}; git switch -q main"
            ),
        )
        .ok();
        self.run(&me, "git pull -q").ok();
    }
}

fn follow_all(role: Role, hook: Hook) {
    let rounds = std::env::var("HINT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let mut rng = Rng::with_seed(role as u64 * 3 + hook as u64);
    for _ in 0..rounds {
        for mishap in MISHAPS {
            if role == Role::Alone && mishap.script.contains("TEAMMATE") {
                continue;
            }
            let mut reader = Reader::new(mishap, role, hook, rng.fork());
            let end = reader.follow_hints();
            let is_left_to_nobody = role == Role::Alone && mishap.keys == "retract = 'human'";
            assert!(
                end == mishap.end || is_left_to_nobody,
                "ended at {end:?}: {}",
                reader.story
            );
            if end == End::Proven {
                assert_eq!(
                    reader.me.world.remote().git("rev-parse main"),
                    reader.me.git("rev-parse main")
                );
            }
        }
    }
}

#[test]
fn alone_against_the_clients_hook() {
    follow_all(Role::Alone, Hook::Client);
}

#[test]
fn alone_against_the_servers_hook() {
    follow_all(Role::Alone, Hook::Server);
}

#[test]
fn alone_against_both_hooks() {
    follow_all(Role::Alone, Hook::Both);
}

#[test]
fn in_a_team_against_the_clients_hook() {
    follow_all(Role::InTeam, Hook::Client);
}

#[test]
fn in_a_team_against_the_servers_hook() {
    follow_all(Role::InTeam, Hook::Server);
}

#[test]
fn in_a_team_against_both_hooks() {
    follow_all(Role::InTeam, Hook::Both);
}
