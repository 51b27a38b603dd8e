//! A sealed world: people with homes of their own, their clones, a bare remote and SSH hosts.

pub mod forge;
pub mod gitea;
pub mod helpers;
mod output;
mod programs;
mod sshd;

pub use output::Ran;
pub use programs::Tier;
#[allow(unused_imports, reason = "only the full tier uses these")]
pub use {programs::TOOLS, programs::every_git, programs::newest_git, sshd::Sshd};

use serde_json::Value;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-receipt");
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// A small real test runner: each `tests/*.sh` is a test, and the report is TAP.
pub const RUNNER: &str = r#"set -- tests/*.sh
echo "TAP version 13"
echo "1..$#"
n=0 failed=0
for test; do
  n=$((n + 1))
  if sh "$test"; then echo "ok $n - $test"; else echo "not ok $n - $test"; failed=1; fi
done
exit $failed
"#;
pub const POLICY: &str = "[check.test]\nrun = \"sh test.sh\"\nexpect = [\"tests\"]\n";

#[derive(Clone)]
pub struct World {
    root: Arc<tempfile::TempDir>,
    path_variable: OsString,
}

/// A folder, and the person who works in it.
#[derive(Clone)]
pub struct Place {
    pub world: World,
    pub dir: PathBuf,
    pub home: PathBuf,
    pub variables: BTreeMap<String, OsString>,
}

impl World {
    pub fn new() -> Self {
        let root = tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        fs::create_dir(root.path().join("tmp")).unwrap();
        let path_variable = programs::prepare_path(&root.path().join("programs"));
        Self {
            root: Arc::new(root),
            path_variable,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// An empty folder `<name>/project`, for someone with a home of their own.
    pub fn person(&self, name: &str) -> Place {
        let (home, dir) = (
            self.path(name).join("home"),
            self.path(name).join("project"),
        );
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(&dir).unwrap();
        let identity = format!("[user]\nname = {name}\nemail = {name}@example.com\n");
        let settings = "[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[pull]\nrebase = true\n";
        fs::write(home.join(".gitconfig"), identity + settings).unwrap();

        let toolchain = |name: &str, folder: &str| {
            std::env::var_os(name)
                .unwrap_or_else(|| std::env::home_dir().unwrap().join(folder).into())
        };
        let variables = [
            ("PATH", self.path_variable.clone()),
            ("HOME", home.clone().into()),
            ("TMPDIR", self.path("tmp").into()),
            ("LANG", "C.UTF-8".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", self.root.path().into()),
            ("RUSTUP_HOME", toolchain("RUSTUP_HOME", ".rustup")),
            ("CARGO_HOME", home.join(".cargo").into()),
        ];
        Place {
            world: self.clone(),
            dir,
            home,
            variables: variables
                .map(|(name, value)| (name.to_owned(), value))
                .into(),
        }
    }

    /// A repository with no commit.
    pub fn repo(&self, name: &str) -> Place {
        let place = self.person(name);
        place.git("init -q");
        place
    }

    /// A committed project with two passing tests, set up by `init`.
    pub fn project(&self, name: &str) -> Place {
        let place = self.repo(name);
        place.add_project();
        place.receipt("init").ok();
        place.commit("Start");
        place
    }

    /// The same, PROVEN and pushed to the bare repository that `remote` gives.
    pub fn published_project(&self, name: &str) -> Place {
        let place = self.project(name);
        self.remote().git("init -q --bare");
        place
            .sh(&format!(
                "git remote add origin {} && git receipt init && git receipt run && git push -u origin main",
                self.remote().dir.display()
            ))
            .ok();
        place
    }

    pub fn remote(&self) -> Place {
        self.person("server")
    }

    /// A plain clone of the remote; `init` has not been run in it.
    pub fn clone_as(&self, name: &str) -> Place {
        let place = self.person(name);
        place.git(&format!("clone -q {} .", self.remote().dir.display()));
        place
    }
}

impl Place {
    pub fn add_project(&self) {
        self.write("test.sh", RUNNER);
        self.write("answer.txt", "42\n");
        self.write("tests/answer.sh", "grep -q 42 answer.txt\n");
        self.write("tests/always.sh", "true\n");
        self.write(".gitignore", "*.local\n");
        self.write(".receipts.toml", POLICY);
    }

    /// Adds keys to `[check.test]`.
    pub fn configure(&self, keys: &str) {
        self.write(
            ".receipts.toml",
            self.read(".receipts.toml").replacen(
                "[check.test]\n",
                &format!("[check.test]\n{keys}\n"),
                1,
            ),
        );
    }

    pub fn with_env(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut place = self.clone();
        place.variables.insert(name.to_owned(), value.into());
        place
    }

    pub fn in_dir(&self, path: impl AsRef<Path>) -> Self {
        Self {
            dir: self.dir.join(path),
            ..self.clone()
        }
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn write_script(&self, path: impl AsRef<Path>, body: &str) {
        self.write(&path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.dir.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.dir.join(path).symlink_metadata().is_ok()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .env_clear()
            .envs(&self.variables)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        Ran::new(
            script,
            self.command("sh").args(["-c", script]).output().unwrap(),
        )
    }

    /// `git receipt` with these shell words.
    pub fn receipt(&self, words: &str) -> Ran {
        self.sh(&format!("git receipt {words}"))
    }

    pub fn receipt_with_input(&self, words: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self
            .command(BINARY)
            .args(shell_words::split(words).unwrap())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        Ran::new(words, child.wait_with_output().unwrap())
    }

    /// The binary itself, in the background, so that it can be sent a signal.
    pub fn spawn(&self, words: &str) -> Child {
        let mut command = self.command(BINARY);
        // Under `nohup` or `&` it would inherit them as ignored, and rightly leave them so.
        // SAFETY: `signal` is async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        command
            .args(shell_words::split(words).unwrap())
            .spawn()
            .unwrap()
    }

    /// Runs `git receipt --json …`, and asserts its verdict, its reason codes and the exit code
    /// that goes with it.
    #[track_caller]
    pub fn verdict(&self, words: &str, verdict: &str, codes: &[&str]) -> Value {
        self.receipt(&format!("--json {words}"))
            .verdict(verdict, codes)
    }

    /// Git's output; it must succeed.
    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        self.sh(&format!("git {words}"))
            .ok()
            .stdout
            .trim_end()
            .to_owned()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&format!(
            "add -A && git commit -q --allow-empty -m '{message}'"
        ));
    }

    #[track_caller]
    pub fn key(&self) -> String {
        self.receipt("key show").ok().stdout.trim().to_owned()
    }

    /// The ids of every receipt that this clone can see, newest first.
    #[track_caller]
    pub fn receipt_ids(&self) -> Vec<String> {
        let log = self.receipt("log --all --json").ok().json();
        log["receipts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|shown| shown["id"].as_str().unwrap().to_owned())
            .collect()
    }

    /// The fields of the newest receipt.
    #[track_caller]
    pub fn last_receipt(&self) -> Value {
        self.receipt("log --all -n 1 --json").ok().json()["receipts"][0]["receipt"].clone()
    }

    /// The lines of the local store's note on `tree`, read with plain git.
    pub fn store_lines(&self, tree: &str) -> Vec<Value> {
        let note = self.git(&format!(
            "cat-file blob refs/receipts/store:{}",
            note_path(tree)
        ));
        note.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Replaces the note on `tree` in the local store with what `script` prints, using plain git.
    pub fn overwrite_note(&self, tree: &str, script: &str) {
        self.sh(&format!(
            r#"set -e; blob=$({{ {script}
            }} | git hash-object -w --stdin)
            export GIT_INDEX_FILE="$(mktemp -u)"
            parent=$(git rev-parse -q --verify refs/receipts/store) && git read-tree "$parent"
            git update-index --add --cacheinfo "100644,$blob,{}"
            git update-ref refs/receipts/store "$(git commit-tree -m Edit ${{parent:+-p $parent}} "$(git write-tree)")""#,
            note_path(tree)
        ))
        .ok();
    }

    /// A store line for `receipt`, signed with this person's key by stock minisign.
    pub fn sign_by_hand(&self, mut receipt: Value) -> String {
        let key = self.key();
        receipt["signer"] = key.clone().into();
        let (file, bytes) = (self.home.join("by-hand.json"), receipt.to_string());
        fs::write(&file, &bytes).unwrap();
        let sum = self
            .sh("minisign -S -s ~/.config/git-receipt/key -m ~/by-hand.json >&2 && sha256sum ~/by-hand.json")
            .ok()
            .stdout[..64]
            .to_owned();
        let signature = self.read(file.with_extension("json.minisig"));
        serde_json::json!({ "id": format!("sha256:{sum}"), "key": key, "receipt": bytes, "signature": signature })
            .to_string()
    }

    /// Adds a line to the note on `tree` in the local store.
    pub fn plant(&self, tree: &str, line: &str) {
        fs::write(self.home.join("planted"), format!("{line}\n")).unwrap();
        self.overwrite_note(
            tree,
            &format!(
                "git cat-file blob refs/receipts/store:{} 2>/dev/null || true; cat ~/planted",
                note_path(tree)
            ),
        );
    }

    pub fn head_tree(&self) -> String {
        self.git("rev-parse 'HEAD^{tree}'")
    }
}

pub fn note_path(tree: &str) -> String {
    format!("{}/{}/{}", &tree[..2], &tree[2..4], &tree[4..])
}

/// Waits for something that another process is about to do. The limit only keeps a broken test from
/// hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let since = Instant::now();
    while !holds() {
        assert!(
            since.elapsed() < Duration::from_secs(60),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether the process is still running; a zombie that nobody has reaped is not.
pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps")
        .args(["-o", "stat=", "-p", pid.trim()])
        .output()
        .unwrap()
        .stdout;
    state
        .trim_ascii()
        .first()
        .is_some_and(|state| *state != b'Z')
}

pub fn send_signal(signal: &str, pid: impl ToString) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", pid.to_string().trim())])
            .status()
            .unwrap()
            .success()
    );
}
