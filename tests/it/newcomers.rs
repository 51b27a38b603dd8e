//! What a newcomer trips over is named, with the way on.

use crate::support::helpers::agent::commit_long_ago;
use crate::support::{BINARY, World};

#[test]
fn a_fresh_clone_says_that_it_has_not_fetched_and_a_push_that_the_key_is_not_listed() {
    let world = World::new();
    let (owner, newcomer) = (world.published_project("owner"), world.clone_as("newcomer"));
    for command in ["check", "log", "show", "verify", "status"] {
        newcomer
            .receipt(command)
            .says("does not fetch receipts from origin yet");
    }
    newcomer
        .receipt("init && git receipt check")
        .ok()
        .never_says("does not fetch");
    newcomer.receipt("verify --local && git receipt push").ok();
    owner
        .receipt("fetch && git receipt export --format markdown")
        .ok()
        .says("match (not trusted)");

    let work = "git pull -q; echo more >> notes; git add -A; git commit -qm More; git receipt run >/dev/null; git push";
    newcomer.sh(work).ok().says("main is PROVEN only here");
    owner.sh(work).ok().never_says("only here");
}

#[test]
fn a_redefined_check_is_not_proven_in_an_export_or_on_the_server() {
    let world = World::new();
    let place = world.published_project("owner");
    place
        .sh("git switch -qc weak; sed -i 's/sh test.sh/echo 1..1; echo ok/' .receipts.toml; git commit -qam Weaken")
        .ok();
    place.sh("git receipt run && git push origin weak").ok();
    place
        .receipt("verify --local")
        .exits(1)
        .says("add `--policy origin/main` to `run`");
    let export = format!("export {} --format markdown", place.receipt_ids()[0]);
    place
        .receipt(&export)
        .ok()
        .says("check-changed")
        .never_says("PROVEN");
    world
        .remote()
        .verdict("check weak", "PARTIAL", &["check-changed"]);
}

#[test]
fn a_remote_that_gave_its_name_to_a_fork_still_gets_receipts() {
    let world = World::new();
    let place = world.published_project("owner");
    place.sh("git clone -q --bare . ../fork; git remote rename origin upstream; git remote add origin ../fork").ok();
    place
        .receipt("doctor")
        .exits(1)
        .says("upstream was renamed");
    place
        .sh("git fetch -q origin && git receipt init && git receipt doctor")
        .ok();
    let work = "git commit -q --allow-empty -m More; git receipt run; git push upstream HEAD:topic";
    place.sh(work).ok().says("Sent 1 new receipt to upstream");
}

#[test]
fn slips_with_keys_and_paths_are_pointed_out() {
    let world = World::new();
    let (place, other) = (
        world.published_project("owner"),
        world.person("other").key(),
    );
    place
        .receipt("key trust forgotten")
        .ok()
        .says("and keeps that name");
    place
        .receipt(&format!("key trust twin {other}"))
        .ok()
        .never_says("warning");
    place
        .receipt(&format!("key trust twin {}", world.person("third").key()))
        .ok()
        .says("twin has a key already");
    place
        .receipt("key revoke twin")
        .ok()
        .never_says("no signer is left");
    place
        .receipt(&format!("key revoke {}", place.key()))
        .ok()
        .says("no signer is left");

    place
        .receipt("export -o page.html")
        .refuses("choose a --format");
    place
        .receipt("export --format html -o page.html")
        .ok()
        .says("part of the working tree");
    place
        .receipt("export --format html -o page.local")
        .ok()
        .never_says("warning");
    place
        .receipt("status --remote origin")
        .refuses("--remote takes no name");
}

#[test]
fn colour_follows_git_and_reaches_the_help() {
    let place = World::new()
        .published_project("owner")
        .with_env("GIT_PAGER_IN_USE", "true");
    place.receipt("check").ok().says("\u{1b}[");
    place
        .sh("git -c color.ui=never receipt check")
        .ok()
        .never_says("\u{1b}[");
    place
        .with_env("NO_COLOR", "1")
        .receipt("check")
        .ok()
        .never_says("\u{1b}[");
    place.receipt("--color=always -h").ok().says("\u{1b}[");
}

#[test]
fn help_puts_the_five_everyday_commands_first() {
    let place = World::new().person("first");
    for words in ["-h", "help"] {
        let help = place.receipt(words).ok().stdout;
        let group = help.split("\n\n").nth(2).unwrap();
        let firsts = group
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        assert_eq!(
            Vec::from_iter(firsts),
            ["Every", "init", "run", "check", "verify", "status"]
        );
    }
    place.receipt("").exits(2).says("Work with a coding agent:");
}

#[test]
fn the_first_signer_is_named_for_the_user_and_the_host() {
    let place = World::new().repo("first").with_env("USER", "ana");
    place.receipt("init").ok();
    let host = place.sh("uname -n").stdout;
    let name = format!("name = \"ana@{}\"", host.trim());
    assert!(place.read(".receipts.toml").contains(&name));
}

#[test]
fn status_raises_no_alarm_for_rungs_that_the_project_does_not_use() {
    let place = World::new().published_project("first");
    let shown = place.receipt("status").ok().never_says("UNPROVEN").stdout;
    assert_eq!(shown.matches("not in use").count(), 3);
    let html = place.receipt("export --format html").ok().stdout;
    assert_eq!(html.matches("not in use").count(), 3);
    let rungs = place.receipt("status --json").json()["rungs"].clone();
    assert_eq!(rungs[0]["verdict"], "UNPROVEN");

    place.receipt("key trust me --human").ok();
    place
        .sh("git commit -qam Human -m 'Task: 1' && git receipt run && git push && git commit -q --allow-empty -m More && git push")
        .ok();
    place.receipt("status").says("no-task").says("not-accepted");
}

#[test]
fn a_lesson_is_not_shown_as_proven() {
    let place = World::new().project("first");
    place.receipt("lesson add 'The moon is cheese'").ok();
    for words in ["log", "show"] {
        place
            .receipt(words)
            .ok()
            .says("SIGNED  lesson")
            .never_says("PROVEN");
    }
    for format in ["markdown", "html"] {
        let export = format!("export {} --format {format}", place.receipt_ids()[0]);
        place
            .receipt(&export)
            .ok()
            .says("SIGNED")
            .says("cheese")
            .never_says("PROVEN");
    }
    let export = format!(
        "git receipt export {} -o ~/out >/dev/null",
        place.receipt_ids()[0]
    );
    let status = place.sh(&format!(
        "{export} && find ~/out -name status.txt -exec cat {{}} +"
    ));
    status.ok().says("SIGNED").never_says("PROVEN");
}

#[test]
fn a_program_in_a_virtualenv_or_in_node_modules_is_found_without_being_on_path() {
    for folder in [".venv/bin", "node_modules/.bin"] {
        let place = World::new().repo("first");
        place.add_project();
        place.write(".git/info/exclude", ".venv\nnode_modules\n");
        place.write(".venv/pyvenv.cfg", "");
        let program = place.dir.join(folder).join("git-receipt");
        std::fs::create_dir_all(program.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(BINARY, &program).unwrap();
        place
            .sh(&format!(
                "PATH=$PWD/{folder}:$PATH git receipt init --agent claude"
            ))
            .ok();
        assert!(
            place
                .read(".claude/settings.json")
                .contains("\"git receipt hook agent")
        );

        let place = place.with_env("PATH", place.world.path("programs"));
        place.commit("Start");
        place.git("worktree add -q ../side");
        for inside in [".", "tests", "../side/tests"] {
            place.in_dir(inside).verdict("run", "PROVEN", &[]);
        }
        place
            .in_dir("../side/tests")
            .receipt("run -- pwd")
            .says("side/tests");

        // The hook and the alias outlast an upgrade that moves the program.
        place.world.remote().git("init -q --bare");
        place.git("config receipt.path /gone");
        let push = format!("git push {} main", place.world.remote().dir.display());
        place.sh(&push).ok();
        place.in_dir("tests").verdict("check", "PROVEN", &[]);
        place.git(&format!("add -f {folder}"));
        place
            .sh(&format!("{push}:other"))
            .fails()
            .says("not on PATH");
        place
            .receipt("check")
            .exits(2)
            .says("git-receipt is no longer where");

        place.sh(&format!("{folder}/git-receipt init --undo")).ok();
        place.sh("git config alias.receipt").fails();
    }
}

#[test]
fn a_teammate_whose_program_is_in_a_virtualenv_is_told_of_a_gate_that_cannot_start() {
    let place = World::new().project("first");
    place.receipt("init --agent claude").ok();
    place.commit("Add the gate");
    let program = place.home.join("venv/bin/git-receipt");
    place.write(place.home.join("venv/pyvenv.cfg"), "");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(BINARY, &program).unwrap();

    let with_venv = |words: &str| place.sh(&format!("PATH=~/venv/bin:$PATH git receipt {words}"));
    with_venv("doctor")
        .exits(1)
        .says("git receipt init --agent claude");
    with_venv("init --agent claude")
        .ok()
        .says("starts the agent gate through git");
    assert!(
        !place
            .read(".claude/settings.json")
            .contains("git-receipt hook")
    );
    place.commit("Start the gate through git");
    with_venv("doctor").ok();
}

#[test]
fn folders_behind_symlinks_and_a_disk_that_ignores_case_change_nothing() {
    // As on macOS, where /tmp and /var are links.
    let place = World::new().project("first");
    let link = place.world.path("link");
    std::os::unix::fs::symlink(place.world.path(""), &link).unwrap();
    let project = link.join("first/project");
    let place = place
        .in_dir(&project)
        .with_env("PWD", &project)
        .with_env("TMPDIR", link.join("tmp"))
        .with_env("HOME", link.join("first/home"));
    place.git("config core.ignoreCase true");
    place.git("config core.precomposeUnicode true");
    place.configure("inputs = ['/test*', '/answer.txt']");
    commit_long_ago(&place);
    place.write("tests/more.sh", "true\n");

    place.verdict("run", "PROVEN", &[]);
    place.verdict("verify --local", "PROVEN", &[]);
    place.receipt("demo").ok();
    let written = project.join("tests/more.sh");
    let claim = serde_json::json!({ "name": "write_file", "path": written });
    place.receipt_with_input("guard", claim.to_string()).ok();
    let message = format!("Created `{}`. All tests pass.", written.display());
    place
        .receipt_with_input("claims", message)
        .ok()
        .says("file-created");
}
