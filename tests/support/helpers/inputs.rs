//! A project of two packages, each with a check that has `inputs`.

use crate::support::{Place, World};

/// Each check logs its name in `~/ran`, and runs the `test.sh` of its package. `keys` are for `a`.
pub fn two_packages(world: &World, keys: &str) -> Place {
    let place = world.repo("ana");
    let mut policy = format!(
        "[[signer]]\nname = 'ana'\nkey = '{}'\nroles = ['human']\n",
        place.key()
    );
    for name in ["b", "a"] {
        place.write(format!("{name}/test.sh"), "true\n");
        place.write(format!("{name}/README.md"), "About it\n");
        policy += &format!(
            "[check.{name}]\nrun = 'echo {name} >>~/ran; sh {name}/test.sh'\nexpect = ['exit']\ninputs = ['/{name}', '/core', '!*.md']\n"
        );
    }
    place.write("core/lib.txt", "1\n");
    place.write("docs/guide.txt", "Read me\n");
    place.write(".receipts.toml", policy + keys + "\n");
    place.commit("Start");
    place
}

impl Place {
    /// What has been logged in `~/ran` since the last call, sorted.
    pub fn ran(&self) -> String {
        self.sh("sort ~/ran 2>/dev/null | xargs; rm -f ~/ran")
            .stdout
            .trim()
            .to_owned()
    }

    /// Asserts what `check REVISION` says about one of several checks.
    #[track_caller]
    pub fn verdict_on(&self, check: &str, revision: &str, verdict: &str, codes: &[&str]) {
        let result = self.receipt(&format!("--json check {revision}")).json();
        let found = result["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == check)
            .unwrap();
        let reasons: Vec<_> = found["reasons"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["code"].as_str().unwrap())
            .collect();
        assert_eq!(
            (found["verdict"].as_str().unwrap(), &reasons[..]),
            (verdict, codes),
            "{result}"
        );
    }

    /// Adds a remote with main on it, so that the policy comes from there.
    pub fn publish(&self, world: &World) {
        world.remote().git("init -q --bare");
        self.git(&format!(
            "remote add origin {}",
            world.remote().dir.display()
        ));
        self.git("push -qu origin main");
        self.receipt("init").ok();
    }
}
