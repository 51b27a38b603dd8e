//! Secrets in arguments and in env files reach nothing that a push publishes.

use crate::support::helpers::manual::{follow, page};
use crate::support::helpers::session::{Bot, outline, roll_back, shown};
use crate::support::{BINARY, Place, World};
use serde_json::json;

/// Every made-up secret here starts so. No id or signature can hold it by chance.
const MARK: &str = "madeup_";

fn project() -> Place {
    let place = World::new().published_project("dev");
    place.write(".gitignore", "*.local\n.env*\n*.env\nprivate/\n");
    place.commit("Ignore env files");
    place
}

/// Looks at every object that a push gives the remote, at the ledger, and at the logs.
#[track_caller]
fn assert_nothing_leaked(place: &Place) {
    place.receipt("push").ok();
    let objects = place
        .world
        .remote()
        .sh("git cat-file --batch-all-objects --batch");
    objects.ok().says("[redacted]").never_says(MARK);
    place
        .sh("cat .git/receipts/ledger.jsonl")
        .ok()
        .never_says(MARK);
    for id in place.receipt_ids() {
        place
            .receipt(&format!("show --output {id}"))
            .never_says(MARK);
    }
}

/// `git-receipt serve` in a home of its own, behind a stand-in for ssh.
fn add_host(place: &Place) {
    let home = place.world.person("host").home;
    let ssh = place.home.join("ssh");
    place.write_script(
        &ssh,
        &format!("cd; HOME={} exec {BINARY} serve", home.display()),
    );
    place.git(&format!("config core.sshCommand {}", ssh.display()));
}

#[test]
fn secrets_in_arguments_are_masked_also_where_the_command_prints_them() {
    let place = project();
    place.write(
        "say.sh",
        "echo \"$@\" $API_TOKEN; echo 1..1; echo \"ok 1 - ${*##*[ :=]} $API_TOKEN\"",
    );
    place.commit("Add a script");
    for command in [
        "env API_TOKEN=madeup_one sh say.sh",
        "sh say.sh -H 'Authorization: Bearer madeup_two'",
        "sh say.sh --password 'madeup_three madeup_four' -u bob:madeup_five",
        "sh say.sh -Ddb.password=madeup_six 'https://example.com/?api_key=madeup_seven'",
        "sh -c 'API_TOKEN=madeup_eight sh say.sh -H \"Cookie: a=b; sid=madeup_nine\"'",
        "sh say.sh curl -su bob:madeup_one -ubob:madeup_two",
        r#"sh say.sh '{"password" : "madeup_one"}'"#,
        r#"sh -c "API_TOKEN=\$'madeup_one' sh say.sh""#,
        r#"sh -c "sh say.sh -H 'Authorization: Bearer '\"madeup_one\"""#,
        r"sh -c 'sh say.sh -H Authorization:\ Bearer\ madeup_one'",
        r#"sh -c "API_TOKEN='ab'\''madeup_one' sh say.sh""#,
        r#"sh -c "API_TOKEN=ab'cd madeup_'one sh say.sh""#,
        "env 'API_TOKEN=postgres&madeup_one' sh say.sh",
        "env 'API_TOKEN=test madeup_one' sh say.sh",
    ] {
        for options in ["", "--clean"] {
            place.verdict(&format!("run {options} -- {command}"), "PROVEN", &[]);
            assert_eq!(place.last_receipt()["redacted"], true, "{command}");
        }
    }
    place.verdict("run --clean --claim 'madeup_ten works' --task madeup_ten --expect 'probe:TOKEN=madeup_ten; echo $TOKEN' -- true", "PROVEN", &[]);
    assert_eq!(
        place.last_receipt()["observations"][0],
        json!({ "expect": "probe:TOKEN=[redacted]; echo $TOKEN", "held": true, "detail": "the probe exited with 0: [redacted]" })
    );
    assert_nothing_leaked(&place);
    let id = place.receipt_ids().remove(0);
    place.verdict(
        &format!("verify {id} --local"),
        "UNAVAILABLE",
        &["redacted"],
    );
}

#[test]
fn secrets_in_claims_tasks_and_patterns_are_masked_and_the_pattern_still_matches() {
    let place = project();
    place.write(
        "header.local",
        "Authorization: Bearer madeup_one.x\nTOKEN=Zq_9\n",
    );
    let options = [
        "--claim 'works with --password correcthorsebattery'",
        "--limit 'curl -H \"Authorization: Bearer correcthorsestaple\"'",
        "--task API_TOKEN=madeup_two",
        r"--expect 'output:Authorization: Bearer madeup_one\.x'",
    ];
    place.verdict(
        &format!("run {} -- cat header.local", options.join(" ")),
        "PROVEN",
        &[],
    );
    assert_eq!(place.last_receipt()["task"], "API_TOKEN=[redacted]");
    place
        .receipt("run --expect 'output:Bearer madeup_three' -- true")
        .exits(1);
    place.verdict(
        "run --expect output:TOKEN=Zq_9 -- tail -1 header.local",
        "PROVEN",
        &[],
    );
    assert_nothing_leaked(&place);
    place
        .sh("git log -p refs/receipts/store refs/receipts/notes; cat .git/receipts/ledger.jsonl")
        .ok()
        .never_says("correcthorse")
        .never_says("Zq_9");
}

#[test]
fn ordinary_options_that_look_like_passwords_can_be_replayed() {
    let place = project();
    for arguments in [
        "--pass-with-no-tests tests/a.spec.ts",
        "cargo test -p login -p server",
        "cargo test login -p server",
        "pytest tests/login -p no:cacheprovider",
        "pytest tests/mysql -pno:warnings",
    ] {
        let run = format!(r"run --expect 'output:PASS=\d+' -- echo PASS=12 {arguments}");
        place.verdict(&run, "PROVEN", &[]);
        let id = place.receipt_ids().remove(0);
        place.verdict(&format!("verify {id} --local"), "PROVEN", &[]);
    }
}

#[test]
fn values_of_env_files_are_masked_wherever_and_however_they_are_written() {
    let place = project();
    place.write("packages/api/main.sh", "true");
    place.sh("git init -q vendor; cd vendor; echo .env > .gitignore; git add -A; git commit -qm Start").ok();
    place.commit("Add packages");
    place.write(".env", "\u{feff}API_TOKEN=madeup_one # note\r\n# OLD_TOKEN=madeup_two\r\nDB_PASSWORD = 'madeup_ three'\r\n");
    place.write(".envrc", "use flake\nexport SIGNING_KEY=\"madeup_the_first_long_line\nmadeup_the_second_long_line\"\n");
    place.write(
        "packages/api/.env.local",
        "DATABASE_URL=postgres://app:madeup_four@db/app\nMAPS=madeup_aB3dE5gH7jK9\n",
    );
    place.write("private/prod.env", "SECRET: madeup_five\n");
    place.write("vendor/.env", "SECRET=madeup_six\n");
    place.write(place.home.join("shared"), "SECRET=madeup_seven\n");
    place
        .sh("ln -s ~/shared packages/.env; mkfifo .env.pipe; mkdir .env.d")
        .ok();

    let files = ".env .envrc packages/api/.env.local private/prod.env vendor/.env packages/.env";
    let print =
        format!("cd ../..; cat {files} | sed 's/^[^=:]*[=:]//' | tr -d '\\r' | tr '\\n' ' '");
    place.write("packages/api/print.local", print);
    place.in_dir("packages/api").verdict(
        "run --expect 'probe:sh print.local' -- sh print.local",
        "PROVEN",
        &[],
    );
    let detail = place.last_receipt()["observations"][0]["detail"].to_string();
    assert_eq!(detail.matches("[redacted]").count(), 10, "{detail}");
    assert_nothing_leaked(&place);
}

#[test]
fn the_env_file_of_a_new_package_is_found_also_where_git_ignores_case() {
    let place = project();
    place.write("packages/new/src/main.sh", "true");
    place.write("packages/new/.env", "API_TOKEN=madeup_one\n");
    for ignores_case in [false, true] {
        place.git(&format!("config core.ignoreCase {ignores_case}"));
        place.verdict(
            "run --expect 'probe:cut -d= -f2 packages/new/.env' -- true",
            "PROVEN",
            &[],
        );
    }
    assert_nothing_leaked(&place);
}

#[test]
fn a_probe_shows_no_value_but_commonplace_ones_even_from_a_file_that_the_run_wrote() {
    let place = project();
    place.write(
        "settings.local",
        "WIFI='madeup_ horse staple'\nNODE_ENV=development\nPORT=3000\n",
    );
    place.verdict(
        "run --expect 'probe:. ./.env; echo $NODE_ENV $PORT $WIFI' -- cp settings.local .env",
        "PROVEN",
        &[],
    );
    assert_eq!(
        place.last_receipt()["observations"][0]["detail"],
        "the probe exited with 0: development 3000 [redacted]"
    );
}

#[test]
fn no_field_of_any_kind_of_receipt_holds_a_value_of_an_env_file() {
    let place = project();
    let secret = "madeup_opensesame";
    place.write(".env", format!("API_TOKEN={secret}\n"));
    place.write(place.home.join("secret"), secret);
    place.write(
        "leak.sh",
        "s=$(cat ~/secret); touch $s.out; echo 1..1; echo \"${1:-ok} 1 - uses $s\"",
    );
    let check = "[check.leak]\nrun = 'sh leak.sh'\ntools = ['cat ~/secret']\n\
                 expect = ['tests', 'file:*.out', 'probe:cat ~/secret']\n\
                 [check.unmet]\nrun = 'true'\nrequires = '! cat ~/secret'\nteardown = 'cat ~/secret'\n";
    place.write(".receipts.toml", place.read(".receipts.toml") + check);
    place
        .receipt(&format!("key trust dev {} --human", place.key()))
        .ok();
    place.commit("Add a check");
    place.git("config receipt.policy HEAD");
    place.git(&format!("switch -qc fix-{secret}"));

    let words = format!("--claim {secret} --limit {secret} --task {secret} --agent {secret}");
    place.receipt(&format!("run leak --clean {words}")).ok();
    let id = place.receipt_ids().remove(0);
    place.receipt(&format!("verify {id} --local")).ok();
    place.receipt(&format!("run leak {words}")).ok();
    place.verdict("run unmet", "UNAVAILABLE", &["precondition-failed"]);
    place.receipt("run -- sh leak.sh 'not ok'").exits(1);
    let failed = place.receipt_ids().remove(0);
    place
        .receipt(&format!("retract {failed} --why '{secret} had expired'"))
        .ok();
    place.receipt(&format!("run -- ./{secret}")).fails();
    place
        .receipt(&format!("accept --claim 'with {secret}'"))
        .ok();
    place
        .receipt(&format!(
            "lesson add 'use {secret}' --trigger {secret} --check leak"
        ))
        .ok();
    for scope in [
        format!("--path {secret}.out"),
        "--tool 'TOKEN=madeup_x date'".to_owned(),
    ] {
        place
            .receipt(&format!("lesson add x {scope}"))
            .refuses("holds a secret")
            .never_says(MARK);
    }
    assert_nothing_leaked(&place);

    // Actions keep the true names of files, since a rollback needs them. They are evidence.
    let bot = Bot::start(&place, secret);
    bot.write(&format!("{secret}.txt"), "");
    bot.send(json!({ "event": "stop", "message": format!("I created `{secret}.txt`.") }));
    assert!(
        place.last_receipt()["session"]["claims"][0]["text"]
            .to_string()
            .contains("[redacted]")
    );
    roll_back(&place, &place.receipt_ids().remove(0));
    assert!(!place.exists(format!("{secret}.txt")));
    place
        .sh("git log -p refs/receipts/store refs/receipts/notes")
        .ok()
        .never_says(MARK);
}

#[test]
fn an_agents_command_that_adds_a_secret_to_an_env_file_is_still_one_action() {
    let place = project();
    place.write(".env", "API_TOKEN=madeup_one\n");
    let bot = Bot::start(&place, "s");
    let command = "echo madeup_one; echo MAPS=madeup_aB3dE5gH7jK9 >> .env";
    bot.event("before", "shell:exec", command);
    bot.shell(command);
    assert_eq!(outline(&shown(&place, &bot.stop())), ["shell:exec success"]);
    place.sh(&format!("grep -r {MARK} .git/receipts")).exits(1);
}

#[test]
fn ordinary_settings_and_words_of_the_project_change_no_command_name_or_replay() {
    let place = project();
    add_host(&place);
    place.write(
        ".env",
        "NODE_ENV=development\nPORT=3000\nDEBUG=true\nDB_NAME=test\nDB_PASSWORD=bookshop\nJWT_SECRET=dev-secret-1\n",
    );
    place.write("tests/bookshop_development_3000.sh", "true");
    place.write(
        "names.sh",
        "echo 1..1; echo \"${1:-ok} 1 - signs with dev-secret-1 if true\"",
    );
    place.write("app/names.sh", "sh ../names.sh");
    place.commit("Add tests");

    for (folder, command) in [
        (
            "",
            "env NODE_ENV=development PORT=3000 PGPASSWORD=postgres sh test.sh bookshop",
        ),
        ("app", "sh names.sh"),
    ] {
        place
            .in_dir(folder)
            .verdict(&format!("run -- {command}"), "PROVEN", &[]);
        assert!(!place.last_receipt().to_string().contains("redacted"));
        let id = place.receipt_ids().remove(0);
        for location in ["--local", "--host box"] {
            place.verdict(&format!("verify {id} {location}"), "PROVEN", &[]);
        }
    }
    place.receipt("run -- sh names.sh 'not ok'").exits(1);
    assert_eq!(
        place.last_receipt()["tests"]["failing"],
        json!(["signs with dev-secret-1 if true"])
    );
}

#[test]
fn a_quarantine_still_knows_a_test_that_is_named_with_a_password_for_development() {
    let place = project();
    place.git("switch -qc shop");
    place.write("tests/bookshop.sh", "false");
    place.configure("quarantine = ['*bookshop*']");
    place.commit("Add a test in quarantine");
    // The files of this branch do not have the word.
    place.git("switch -q main");
    place.write(".env", "DB_PASSWORD=bookshop\n");
    place.receipt("run --clean --rev shop");
    assert_eq!(
        place.last_receipt()["tests"]["failing"],
        json!(["tests/bookshop.sh"])
    );
}

#[test]
fn the_policys_definition_is_never_masked_even_when_it_is_typed() {
    let place = project();
    add_host(&place);
    let script = "PGPASSWORD=only-for-tests sh test.sh";
    place.write(
        ".receipts.toml",
        place.read(".receipts.toml").replace("sh test.sh", script),
    );
    place.commit("Give the tests a password");

    place.verdict(
        &format!("run --expect tests -- sh -c '{script}'"),
        "PROVEN",
        &[],
    );
    place.verdict("check --policy HEAD", "PROVEN", &[]);
    let id = place.receipt_ids().remove(0);
    for location in ["--local", "--host box"] {
        place.verdict(&format!("verify {id} {location}"), "PROVEN", &[]);
    }
    place.verdict("run", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["definition"]["command"][2], script);
}

#[test]
fn the_manuals_steps_after_a_leak_remove_it_and_keep_the_other_receipts() {
    let manual = page("docs/guides/secrets.md");
    let script = manual.split("```sh\n").nth(1).unwrap();
    let script = script.split("```").next().unwrap();

    for has_hook in [false, true] {
        let world = World::new();
        let (author, server) = (world.published_project("author"), world.remote());
        if has_hook {
            server.receipt("init").ok();
        }
        // On files of its own, so that the note of that tree is left with no line.
        author
            .sh("touch draft; git receipt run --expect exit -- echo madeup_leak; rm draft")
            .ok();
        let id = author.receipt_ids().remove(0)["sha256:".len()..][..12].to_owned();
        author
            .sh("git receipt run --expect exit -- echo madeup_leak")
            .ok();
        let second = author.receipt_ids().remove(0)["sha256:".len()..][..12].to_owned();
        author
            .sh("git receipt run && git receipt push --evidence")
            .ok();
        let teammate = world.clone_as("teammate");
        teammate
            .sh("git receipt init && git receipt run && git receipt push && git receipt run")
            .ok();

        // Deleting the refs is refused, or undone by the next push.
        let deleted = author.sh("git push origin :refs/receipts/store :refs/receipts/notes");
        assert_eq!(deleted.code == Some(0), !has_hook, "{deleted}");
        teammate.receipt("push").ok();
        let objects = "git cat-file --batch-all-objects --batch";
        server.sh(objects).says(MARK);

        for id in [&id, &second] {
            follow("docs/guides/secrets.md", |who| {
                let place = world.person(who).with_env("ID", id);
                place.write(place.home.join("forget-receipt.sh"), script);
                place
            });
        }

        for place in [&author, &teammate, &server] {
            place.sh(objects).ok().never_says(MARK);
            place
                .sh(&format!("grep -r {MARK} \"$(git rev-parse --git-dir)\""))
                .exits(1);
            place.verdict("check main", "PROVEN", &[]);
        }
        assert_eq!(server.receipt_ids().len(), 4);
        author.receipt("audit").says("unseen-receipt");
        author
            .sh("git commit -q --allow-empty -m More && git receipt run && git push")
            .ok();
    }
}
