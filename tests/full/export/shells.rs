//! Completions in the real shells, and manual pages through the real `man`.

use crate::support::{BINARY, Place, World};

/// What is typed, and what Tab makes of it.
const CASES: [(&str, &str); 6] = [
    (
        "git receipt export --format=markd",
        "git receipt export --format=markdown",
    ),
    ("git receipt exp", "git receipt export"),
    ("git receipt export --form", "git receipt export --format"),
    (
        "git receipt export --format markd",
        "git receipt export --format markdown",
    ),
    ("git -C . receipt key tru", "git -C . receipt key trust"),
    ("git-receipt impo", "git-receipt import"),
];

/// Types each case and a Tab into `shell` on a terminal, and has it write the line to a file in
/// place of running it.
fn completes_on_a_terminal(place: &Place, shell: &str) {
    let typing = "import os, pty, sys; keys = sys.stdin.buffer.read(); pid, fd = pty.fork()\n\
                  if not pid: os.execvp(sys.argv[1], sys.argv[1:])\n\
                  seen = b\"\"\n\
                  while b\"ready>\" not in seen: seen += os.read(fd, 999)\n\
                  os.write(fd, keys)\n\
                  try:\n while data := os.read(fd, 999): sys.stdout.buffer.write(data)\n\
                  except OSError: os.waitpid(pid, 0)";
    let keys: String = CASES
        .iter()
        .map(|(typed, _)| format!("{typed}\t\u{1}echo >>~/lines \n"))
        .collect();
    place.write("../keys", keys + "exit\n");
    let ran = place
        .with_env("TERM", "xterm")
        .sh(&format!(
            "timeout 120 python3 -c '{typing}' {shell} < ../keys"
        ))
        .ok();
    let lines = place.read(place.home.join("lines"));
    let lines: Vec<&str> = lines
        .lines()
        .map(|line| line.trim_end_matches('='))
        .collect();
    assert_eq!(lines, CASES.map(|(_, completed)| completed), "{ran}");
}

#[test]
fn bash_completes_after_git() {
    let place = World::new().repo("first");
    let settings = "PS1='ready>'\n. /usr/share/bash-completion/completions/git\n. <(git receipt completions bash)\n";
    place.write(place.home.join(".bashrc"), settings);
    completes_on_a_terminal(&place, "bash -i");
}

#[test]
fn zsh_completes_after_git() {
    let place = World::new().repo("first");
    place
        .sh("mkdir ~/functions && git receipt completions zsh > ~/functions/_git-receipt")
        .ok();
    let settings =
        "PS1='ready>'\nbindkey -e\nfpath=(~/functions $fpath)\nautoload -U compinit\ncompinit -u\n";
    place.write(place.home.join(".zshrc"), settings);
    completes_on_a_terminal(&place, "zsh -d -i");
}

#[test]
fn fish_completes_after_git() {
    let place = World::new().repo("first");
    let folder = "~/.config/fish/conf.d";
    place
        .sh(&format!(
            "mkdir -p {folder} && git receipt completions fish > {folder}/git-receipt.fish"
        ))
        .ok();
    for (typed, completed) in CASES {
        let offered = place.sh(&format!("fish -c 'complete -C \"{typed}\"'")).ok();
        assert_eq!(
            offered.stdout.split_whitespace().next(),
            completed.rsplit(' ').next(),
            "{offered}"
        );
    }
}

#[test]
fn one_step_makes_git_receipt_help_work() {
    let place = World::new().person("first");
    let bin = place.home.join(".cargo/bin");
    place
        .sh(&format!(
            "mkdir -p {0} && ln -s {BINARY} {0}",
            bin.display()
        ))
        .ok();
    let place = place
        .with_env("PATH", format!("{}:/usr/bin:/bin", bin.display()))
        .with_env("MANOPT", "--nj --nh");
    place.receipt("--help").fails();
    place
        .receipt("man --install")
        .ok()
        .says(".cargo/share/man/man1");
    place
        .receipt("--help")
        .ok()
        .says("Signed, replayable evidence")
        .says("git-receipt-export(1)")
        .says("Exit codes");
    let page = place
        .sh("man --warnings git-receipt-export")
        .ok()
        .says("--format")
        .says("EXAMPLES");
    assert_eq!(
        page.says("git receipt export 7c1e09a4b2d3 -o ../evidence\n")
            .stderr,
        ""
    );
    place.sh("man git-receipt-key-trust").ok().says("--human");

    place
        .sh("git receipt man | man -l -")
        .ok()
        .says("git-receipt manual");
    place.write("file", "");
    place
        .receipt("man --install file")
        .refuses("name a folder that you can write to");
}
