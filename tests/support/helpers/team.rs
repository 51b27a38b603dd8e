//! A team with a shared remote, and tests whose outcomes each person's machine decides.

use crate::support::{Place, World};

/// Runs the tests that `tests.txt` names. A line `NAME fail`, `NAME skip` or `NAME absent` in
/// `~/plan` decides what becomes of one, in a fresh checkout too. `plan.local` is ignored, so it
/// decides in the workspace only. `tests/NAME.sh` is run if it is there, and skips with exit 77.
const RUNNER: &str = r#"n=0 failed=0
while read -r name; do
  fate=$(cat ~/plan plan.local 2>/dev/null | sed -n "s/^$name //p" | tail -n 1)
  if [ -z "$fate" ] && [ -e "tests/$name.sh" ]; then
    sh "tests/$name.sh" </dev/null
    case $? in 0) ;; 77) fate=skip ;; *) fate=fail ;; esac
  fi
  [ "$fate" = absent ] && continue
  n=$((n + 1))
  case $fate in
  fail) echo "not ok $n - $name"; failed=1 ;;
  skip) echo "ok $n - $name # SKIP" ;;
  *) echo "ok $n - $name" ;;
  esac
done <tests.txt
echo "1..$n"
exit $failed
"#;

pub const TESTS: [&str; 3] = ["adds", "stores", "waits"];

/// The first of `names` starts the project, and all are listed as signers under their names. A name
/// that ends in `!` has the `human` role. Main is pushed with no run on it. `keys` are for the check.
pub fn team<const N: usize>(world: &World, names: [&str; N], keys: &str) -> [Place; N] {
    let plain = |name: &str| name.trim_end_matches('!').to_owned();
    let first = world.repo(&plain(names[0]));
    first.write("test.sh", format!("echo 'TAP version 13'\n{RUNNER}"));
    first.write("tests.txt", TESTS.join("\n") + "\n");
    first.write(".gitignore", "*.local\n");

    let mut policy = format!("[check.test]\nrun = \"sh test.sh\"\nexpect = [\"tests\"]\n{keys}\n");
    for name in names {
        let key = world.person(&plain(name)).key();
        policy += &format!("[[signer]]\nname = \"{}\"\nkey = \"{key}\"\n", plain(name));
        if name.ends_with('!') {
            policy += "roles = [\"human\"]\n";
        }
    }
    first.write(".receipts.toml", policy);
    first.commit("Start");

    world.remote().git("init -q --bare");
    first.git(&format!(
        "remote add origin {}",
        world.remote().dir.display()
    ));
    first.git("push -qu origin main");
    names.map(|name| {
        let place = if name == names[0] {
            first.clone()
        } else {
            world.clone_as(&plain(name))
        };
        place.receipt("init").ok();
        place
    })
}

impl Place {
    /// Sets `~/plan`, as in `"adds fail, waits skip"`.
    pub fn plan(&self, fates: &str) -> &Self {
        self.write(self.home.join("plan"), fates.replace(", ", "\n") + "\n");
        self
    }

    /// Runs with these fates, whatever comes of it, and gives the receipt's id.
    #[track_caller]
    pub fn run_with(&self, fates: &str, words: &str) -> String {
        let result = self.plan(fates).receipt(&format!("--json {words}")).json();
        self.plan("");
        let id = result["checks"][0]["receipts"][0].as_str();
        id.unwrap_or_else(|| panic!("{result}"))[7..19].to_owned()
    }

    #[track_caller]
    pub fn sync(&self) -> &Self {
        self.sh("git receipt push && git receipt fetch").ok();
        self
    }
}
