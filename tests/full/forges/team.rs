//! A project that `init --ci` has set up, with the checks `a` and `b`.

use crate::support::forge::Forge;
use crate::support::{Place, World};

pub struct Team {
    pub world: World,
    pub ana: Place,
    pub secret_key: String,
}

impl Team {
    /// Nothing is pushed yet. Each check logs its name, and all that it can see of its job.
    pub fn new(forge: &str) -> Self {
        let world = World::new();
        let (ana, vault) = (world.repo("ana"), world.person("vault"));
        let (log, seen) = (world.path("ran"), world.path("seen"));
        let mut policy = format!(
            "[[signer]]\nname = 'ana'\nkey = '{}'\nroles = ['human']\n",
            ana.key()
        );
        for name in ["a", "b"] {
            ana.write(format!("{name}/test.sh"), "true\n");
            ana.write(
                format!("{name}/run.sh"),
                format!(
                    "echo {name} >>{}\n{{ env; cat ~/.config/git-receipt/key /proc/$(ps -o ppid= -p $PPID | xargs)/environ; }} >>{} 2>&1\n\
                     echo 1..1; if sh {name}/test.sh; then echo ok 1 - works; else echo not ok 1 - works; exit 1; fi\n",
                    log.display(),
                    seen.display()
                ),
            );
            policy += &format!(
                "[check.{name}]\nrun = 'sh {name}/run.sh'\nexpect = ['tests']\ninputs = ['/{name}']\n"
            );
        }
        ana.write(".receipts.toml", policy);
        ana.receipt(&format!("init --ci {forge}"))
            .ok()
            .says("make a key for CI");
        ana.receipt(&format!("key trust ci {}", vault.key())).ok();
        let secret_key = vault.read(vault.home.join(".config/git-receipt/key"));
        Self {
            world,
            ana,
            secret_key,
        }
    }

    /// Pushes main, proved, to the bare remote, and starts a stand-in for its forge.
    pub fn publish(&self, forge: &'static str) -> Forge {
        self.ana.commit("Start");
        self.ana.receipt("run").ok();
        self.ana.publish(&self.world);
        self.world
            .remote()
            .git("config uploadpack.allowAnySHA1InWant true");
        self.ran();
        Forge::start(forge, &self.world.remote().dir)
    }

    /// Sets the share that the workflow in `file` replays.
    pub fn sample(&self, file: &str, percent: u8) {
        self.ana
            .sh(&format!(
                r#"sed -i -E 's/(sample|SAMPLE): .*/\1: "{percent}"/' {file}"#
            ))
            .ok();
    }

    /// Commits a new text for one package's test, and gives the commit.
    pub fn edit(&self, package: &str, test: &str) -> String {
        self.ana.write(format!("{package}/test.sh"), test);
        self.ana.commit("Edit");
        self.ana.git("rev-parse HEAD")
    }

    /// The checks that have run since the last call.
    pub fn ran(&self) -> String {
        let log = self.world.path("ran");
        self.ana
            .sh(&format!("sort {0} | xargs; rm -f {0}", log.display()))
            .stdout
            .trim()
            .to_owned()
    }

    pub fn assert_tests_never_saw(&self, token: &str) {
        let seen =
            String::from_utf8_lossy(&std::fs::read(self.world.path("seen")).unwrap()).into_owned();
        assert!(
            seen.contains("RECEIPT_SAMPLE"),
            "the tests did not get to look at their job"
        );
        assert!(!seen.contains(token) && !seen.contains(self.secret_key.lines().last().unwrap()));
    }
}
