//! Secrets in what people type: commands, patterns, sentences and settings.

use super::token;
use crate::model::secrets::{
    mask_arguments, mask_pattern, mask_script, mask_sentence, secrets_in_arguments,
    secrets_of_setting,
};

const TYPED: &str = "s3cr3tPw99x";

/// Commands with `§` where a secret is.
const COMMANDS_WITH_SECRETS: &[&str] = &[
    "env API_TOKEN=§ cmd",
    "tool --password=§ --token § --api-key § -password § next",
    "java -Dspring.datasource.password=§ -Dapi.key=§ -jar app.jar",
    "curl -u bob:§ --user=bob:§ --proxy-user bob:§ x",
    "curl -H 'Authorization: Bearer §' -H 'authorization: ApiKey §' -H 'Authorization: §' x",
    "curl -H 'X-Api-Key: §' -H 'PRIVATE-TOKEN:§' --header 'Cookie: §' -b § x",
    "curl 'https://example.com/a?b=1&access_token=§&c=2' 'https://example.com/?password=§#top'",
    r#"curl -d '{"user": "bob", "password": "§"}' x"#,
    r#"sh -c 'PGPASSWORD=§ psql && export API_KEY="§"; curl -H "X-Auth-Token: §" x'"#,
    "mysql -h db -p§ app",
    "docker login -u bob -p § example.com",
    "sshpass -p § true",
    "docker run -e DB_PASS=§ --build-arg NPM_TOKEN=§ image",
    "curl -su bob:§ -ubob:§ -fsSLubob:§ -U 1234:§ -sH 'Api-Token: §' -H'X-Api-Key: §' -sb § x",
    "docker exec -u node:node app /usr/bin/curl -su bob:§ x",
    r#"x '{"password" : "§"}' '{"a":"b c","token":"§","d":1}' "{'secret' :'§'}" '{password: "§"}'"#,
    r#"x '{"headers": {"Authorization": "Bearer §"}}' '{"a": "{\"password\": \"§\"}"}'"#,
    r#"python -c "connect(password='§', user='bob'); token = '§'""#,
    r#"sh -c "PGPASSWORD=\$'§' psql; (A_TOKEN=§ x); y=\$(curl -su bob:§) z=\`x --token §\`""#,
    r#"sh -c "curl -H 'Authorization: Bearer '\"§\" -H Authorization:\\ Bearer\\ § x""#,
    r#"sh -c ': ${A_TOKEN:=§}; B_TOKEN=${B_TOKEN:-§} x'"#,
    r#"ssh host "sh -c 'API_TOKEN=§ make test'""#,
    "sh -c \"# don't\ncurl -H 'Api-Token: §' 2>&1 \\\\\n -su bob:§\"",
    "x --set auth.password=§ --from-literal=password=§ 'Server=db;Password=§;' --pass-phrase §",
    "docker compose exec db mysqldump -uroot -p§ app",
    "./with-env vendor/bin/mysql -p§",
    "cargo run -- login -p §",
    "sudo -u go mysql -p§",
    "make test 'ARGS=--token §' -k API_TOKEN=§",
    "curl --oauth2-bearer § -k 'https://example.com/?token=§'",
    "helm registry login -p§ example.com",
    "sshpass -p § ssh -p 2222 host",
    "http -a bob:§ example.com token==§ password:=§",
    "xh -A bearer -a § example.com",
    "make API_TOKEN:=§",
    "http example.com Api-Key:§ PRIVATE-TOKEN:§",
    "x 'Server=db;Uid=sa;Pwd=§' 'AccountName=a;AccountKey=§' -PsigningKey=§ --dbPass=§",
    "env DB_PW=§ DBPASS=§ keytool --storepass=§ 'app:§@tcp(db:3306)/app'",
    "x api_key==§",
    "sh -c 'echo password = § >> settings.ini; echo TOKEN := §'",
    "sh -c 'printf \"[db]\nuser = bob\npassword = §\n\"'",
];

const ORDINARY_COMMANDS: &[&str] = &[
    "env NODE_ENV=development PORT=3000 DEBUG=true DB_NAME=test npm test",
    "env PGPASSWORD=postgres API_KEY=test USE_AUTH=keycloak PASS=2 PASS_RATE=95 make",
    "env TOKEN_URL=https://example.com/oauth2/token PASSWORD_MIN_LENGTH=12 SSL_KEY=certs/a.pem x",
    "npm run auth:test-e2e -- --passWithNoTests -u src/a.test.js:12 -t 'auth: handles_401'",
    "pytest tests/test_auth.py::test_token tests/auth.py:123 -p no:cacheprovider -k password",
    "cargo test -p auth-token --features secret-store auth::login_works",
    "gradle :auth:integrationTest -Dtest.single=TokenTest",
    "ansible-playbook --ask-pass site --key-file deploy --sort-key created_at --key=last_name",
    "docker run -u node:node -p 8080:80 vault-secret:1.2.3-alpine mkdir -p out",
    "docker login --password-stdin registry.example.com",
    "mysql -p app",
    "playwright test --pass-with-no-tests tests/a.spec.ts --pass-with-no-tests integration",
    "x --auth-server keycloak-dev --cookie-jar cookies.jar --fail-on-secret src/main.rs",
    "cargo test -p login -p server",
    "cargo test login -p server",
    "cargo test -p mysql_common -pserver -p redis-cli -a all",
    "npm test login -p server",
    "npx jest -t 'rejects token: expired1' '--testNamePattern=password: too_short'",
    "npm test -- --grep 'Authorization: header is sent'",
    "go test -run TestLogin/token=empty",
    "pytest 'tests/test_auth.py::test_login[token=abc]'",
    "docker compose -p login run -u root:root app pytest -p xdist",
    "sed 's/token=.*//' 'API_TOKEN=$A$B'",
    "pytest tests/login -p no:cacheprovider",
    "python -m pytest mysql -pno:warnings",
    "./run-tests tests/mysql -pno:warnings tests/login -p no:cacheprovider",
    "docker run --name mysql -p3306:3306 image",
    "curl -fsSLo out:1 -d 'password=test&user=bob' x 'Password=postgres;Host=db'",
    "ssh host 'API_TOKEN=$TOKEN make test'",
    "grep -e '--- PASS: TestLogin_2' -e TOKEN= log",
    r#"x '{"password": "postgres", "token":"test","user":"bob"}'"#,
    r#"sh -c 'token=$(cat f); [ "$token" = "abc" ]; grep "password=" src; : ${TOKEN:?unset}'"#,
    r#"sh -c "curl -H 'Authorization: Bearer '\$T -d '{\"password\":\"'\$P'\"}'""#,
    r#"sh -c 'TOKEN=$token curl -H "Authorization: Bearer $TOKEN" -H "Cookie: a=$A" --token "$(cat f)" x'"#,
    "git clone ssh://git@example.com/a",
    "pip install tiktoken==0.5.1 django-rest-auth==0.9.5 pytest-secrets==2.*",
    "python -c 'token = get_token(); password = os.environ[0]; secret = self.value; key = api_key; assert token == other'",
    "node -e 'const token = new Map(); let password = await ask()'",
    "env PW_BROWSER=chromium x -DprimaryKey=customer_id -PtestAuth=integration -DrenderPass=deferred",
    "sh -c 'x --token $current; PASSWORD=\"$result\" x'",
    "python -c 'assert token==expected'",
    "awk '{token = $1}'",
    "pnpm --filter http test -a auth_suite --sortKey=last_name --passWithNoTests integration",
    "sh -c 'for entry in a b; do app --token $entry; done; env PWD=/srv x'",
    "sh -c 'TOKEN=$myToken PASSWORD=$pw x'",
    "npm run test:http -- -a 'auth:e2e_suite'",
];

#[test]
fn masks_what_is_typed_as_arguments_or_as_a_script() {
    for command in COMMANDS_WITH_SECRETS.iter().chain(ORDINARY_COMMANDS) {
        // A fragment after a query is masked with it.
        let expected = command.replace("§#top", "§").replace('§', "[redacted]");
        let typed = command.replace('§', TYPED);
        let arguments = shell_words::split(&typed).unwrap();
        let masked = shell_words::split(&expected).unwrap();

        assert_eq!(mask_arguments(&arguments), masked);
        assert_eq!(mask_arguments(&masked), masked);
        assert_eq!(mask_script(&typed), expected);
        let is_known = secrets_in_arguments(&arguments).contains(&TYPED.to_owned());
        assert_eq!(is_known, command.contains('§'), "{command}");
    }
}

#[test]
fn a_typed_secret_is_masked_to_its_end() {
    for (typed, masked) in [
        ("env 'PASSWORD=a b;c&d' x", "env PASSWORD=@ x"),
        ("x --token 'a \"b' y --token z", "x --token @ y --token @"),
        ("x -H 'Cookie: a=1; sid=2' y", "x -H 'Cookie: @' y"),
        (
            "env 'A_TOKEN=postgres&b' 'B_TOKEN=test b' 'C_TOKEN=$A|b'",
            "env A_TOKEN=@ B_TOKEN=@ C_TOKEN=@",
        ),
        (r#"sh -c "TOKEN='ab'\''cd' x""#, r#"sh -c "TOKEN='@''' x""#),
        (r#"sh -c "TOKEN=ab'cd ef'gh x""#, r#"sh -c "TOKEN=@'' x""#),
        (r#"sh -c "TOKEN=\$'a\'b c' x""#, r#"sh -c "TOKEN=\$'@' x""#),
        (r#"sh -c "TOKEN='ab',cd x""#, r#"sh -c "TOKEN='@' x""#),
        ("x --password -aB3dE5gH7aB3d", "x --password @"),
        (
            r#"x '{"password":12345678,"a":1}'"#,
            r#"x '{"password":@,"a":1}'"#,
        ),
        (
            "make API_TOKEN:=1Winter7a.kQ29x 'password==Hx7k(Q2'",
            "make API_TOKEN:=@ password==@",
        ),
        (
            "sh -c 'echo password = Winter.is.coming'",
            "sh -c 'echo password = @'",
        ),
        (
            "x --keyPassPhrase=hunter2 --passWord=abc123",
            "x --keyPassPhrase=@ --passWord=@",
        ),
        ("git -c 'a.token=test x' fetch", "git -c a.token=@ fetch"),
        ("env 'PASSWORD=$ummertime' x", "env PASSWORD=@ x"),
        ("sh -c 'echo password = horse'", "sh -c 'echo password = @'"),
        ("curl -u aB3dE5gH7aB3d: x", "curl -u @: x"),
        (r"sh -c 'PASSWORD=a\ b x'", "sh -c 'PASSWORD=@ x'"),
        (r#"sh -c 'PASSWORD="a\"b" x'"#, r#"sh -c 'PASSWORD="@" x'"#),
        (
            "x 'a://aB3dE5gH7aB3d@h/?sig=aB3dE5gH7aB3d'",
            "x a://@@h/?sig=@",
        ),
    ] {
        let masked = masked
            .replacen("@@", "[redacted]§", 1)
            .replace('@', "[redacted]");
        assert_eq!(
            mask_arguments(&shell_words::split(typed).unwrap()),
            shell_words::split(&masked.replace('§', "@")).unwrap()
        );
    }
}

#[test]
fn a_word_with_endless_names_of_secrets_is_masked_from_some_point_on() {
    let masked = mask_script(&format!("{}{TYPED}", "token:".repeat(1500)));
    assert!(
        masked.ends_with("token[redacted]") && masked.len() < 6100,
        "{masked}"
    );
}

#[test]
fn a_sentence_about_an_option_is_left_alone() {
    let sentence = "The --token flag works, and password: required, with";
    assert_eq!(
        mask_sentence(&format!("{sentence} API_KEY=opensesame")),
        format!("{sentence} API_KEY=[redacted]")
    );
}

#[test]
fn a_sentence_that_quotes_a_command_is_masked_even_if_the_secret_is_all_letters() {
    for sentence in [
        "it's fine with --password § and doesn't need -H 'Api-Token: §'",
        r#"curl -H "Authorization: Bearer §""#,
        "Sent Authorization: Basic § and then Bearer § (with `mysql -p§`), password: §",
    ] {
        let masked = sentence.replace('§', "[redacted]");
        assert_eq!(
            mask_sentence(&sentence.replace('§', "correcthorsebattery")),
            masked
        );
        assert_eq!(mask_sentence(&masked), masked);
    }
    assert_eq!(
        mask_sentence("with --password horse"),
        "with --password [redacted]"
    );
}

#[test]
fn only_the_literal_secrets_of_a_pattern_are_masked() {
    for pattern in [
        "Authorization: Bearer §",
        r"^Authorization:\s+Bearer\s+§$",
        r#""token":\s*"§""#,
        r"(?i)\bTOKEN=§|done",
        r"token: \d+ passed|PASS=\d+|TOKEN=.*|password=[a-z]{8}|Bearer \S+|PASS: test_login",
    ] {
        let masked = mask_pattern(&pattern.replace('§', r"s3cr3t\.Pw+99x"));
        assert_eq!(masked, pattern.replace('§', "[redacted]"));
    }
}

#[test]
fn any_arguments_keep_their_number() {
    let pieces: Vec<&str> = "TOKEN,--token,-u,-H,-p,-pX,mysql,Cookie,Authorization,Bearer,=,:,://,@, ,\",',\\,\n,é,a,;,$,curl,-s,(,),`,${,},[,<"
        .split(',')
        .collect();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..30_000 {
        let mut arguments = vec![String::new(); random.usize(1..4)];
        for _ in 0..random.usize(..12) {
            let at = random.usize(..arguments.len());
            arguments[at] += pieces[random.usize(..pieces.len())];
        }
        assert_eq!(
            mask_arguments(&arguments).len(),
            arguments.len(),
            "{arguments:?}"
        );
        secrets_in_arguments(&arguments);
        mask_pattern(&arguments.concat());
        crate::model::env_file::settings(&arguments.concat());
    }
}

#[test]
fn only_the_secrets_of_an_env_file_are_picked() {
    let key = token("", 24);
    for (name, value, secret) in [
        ("DB_PASSWORD", "hunter2", "hunter2"),
        ("STRIPE", &key, &key),
        ("ODBC", "Uid=sa;Pwd=Winter2024d;", "Winter2024d"),
        ("DSN", "app:Winter2024c@tcp(db)/app", "Winter2024c"),
        ("dbPass", "Winter2024b", "Winter2024b"),
        ("API_TOKEN", "${API_TOKEN:-opensesame}", "opensesame"),
        (
            "DATABASE_URL",
            "postgres://app:opensesame@db/app",
            "opensesame",
        ),
        ("SENTRY_DSN", &format!("https://{key}@example.com/1"), &key),
        ("ALERTS", &format!("https://example.com/hooks/{key}"), &key),
        (
            "DB",
            "Server=db;User=app;Password=opensesame;",
            "opensesame",
        ),
    ] {
        let found = secrets_of_setting(name, value);
        assert!(found.iter().any(|it| it == secret), "{name}: {found:?}");
    }
    for setting in [
        "NODE_ENV=development",
        "DB_NAME=myapp_test",
        "AWS_REGION=eu-central-1",
        "TARGET=x86_64-unknown-linux-gnu",
        "SUITE=MyAppIntegrationTests",
        "AUTH_URL=http://localhost:8080/realms/dev",
        "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app",
        "JWT_ISSUER=my-service",
        "TOKEN=$(pass show api)",
    ] {
        let (name, value) = setting.split_once('=').unwrap();
        assert_eq!(secrets_of_setting(name, value), [""; 0], "{name}");
    }
}
