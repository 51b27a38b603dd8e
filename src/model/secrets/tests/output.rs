//! Secrets in what a command prints.

use super::token;
use crate::model::secrets::Redactor;
use crate::model::text;
use std::borrow::Cow;

fn redactor(environment: &[(&str, &str)]) -> Redactor {
    Redactor::new(environment.iter().map(|(k, v)| (k.into(), v.into())))
}

fn private_key(line_break: &str) -> (String, String) {
    let rule = |word| format!("-----{word} OPENSSH {} KEY-----", "PRIVATE");
    let begin = rule("BEGIN");
    let end = rule("END");
    let line = token("", 70);
    let key = [&*begin, &line, &line, "QUJD", &end].join(line_break);
    (key, format!("{begin}\n[redacted]\n{end}"))
}

fn streamed<'c>(redactor: &Redactor, chunks: impl IntoIterator<Item = &'c [u8]>) -> Vec<u8> {
    let mut stream = redactor.stream();
    let mut out = Vec::new();
    for chunk in chunks {
        stream.feed(chunk, &mut out);
    }
    stream.finish(&mut out);
    out
}

#[test]
fn masks_the_values_of_secret_variables() {
    for name in [
        "GITHUB_TOKEN",
        "PGPASSWORD",
        "MYSQL_PWD",
        "AWS_SECRET_ACCESS_KEY",
        "npm_config__authToken",
        "API_KEY_2",
        "VAULT_SECRET_ID",
    ] {
        let masked = redactor(&[(name, "opensesame")]).mask("say opensesame!");
        assert_eq!(masked, "say [redacted]!", "{name}");
    }
    let slashed = token("/", 39);
    assert_eq!(
        redactor(&[("SECRET", &slashed)]).mask(&slashed),
        "[redacted]"
    );
}

#[test]
fn leaves_other_variables_alone() {
    for (name, value) in [
        ("PWD", "/srv/project"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Ab3/agent.1"),
        ("GIT_RECEIPT_KEY", "keys/receipt.key"),
        ("DEPLOY_KEY", "/home/Build1/deploykey"),
        ("GIT_AUTHOR_NAME", "Test Author"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("TOKEN_FILE", "token.txt"),
        ("TOKENIZERS_PARALLELISM", "sometimes"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("API_TOKEN", "short"),
        ("API_TOKEN", "xxxxxxxxxx"),
        ("API_TOKEN", ""),
    ] {
        let masked = redactor(&[(name, value)]).mask(value);
        assert!(matches!(masked, Cow::Borrowed(_)), "{name}");
    }
}

#[test]
fn masks_a_value_in_the_forms_that_it_is_printed_in() {
    let redactor = redactor(&[
        ("SECRET", "one\ntwo \"2\"\n"),
        ("PASSWORD", "p@ss/word"),
        ("CREDENTIALS", "{\nthe long line of the value\n}"),
        ("DATABASE_URL", "postgres://app:opensesame@db/app"),
    ]);
    for form in [
        "one\ntwo \"2\"",
        "one\r\ntwo \"2\"",
        r#"one\ntwo \"2\""#,
        "p%40ss%2Fword",
        "the long line of the value",
        "opensesame",
    ] {
        assert_eq!(redactor.mask(&format!("<{form}>")), "<[redacted]>");
    }
}

#[test]
fn overlapping_secrets_share_one_mask() {
    let redactor = redactor(&[("A_TOKEN", "abcdefghij"), ("B_TOKEN", "ghijklmnop")]);
    assert_eq!(redactor.mask("<abcdefghijklmnop>"), "<[redacted]>");
}

#[test]
fn masks_well_known_tokens() {
    let web_token = [token("eyJ", 17), token("eyJ", 30), token("", 43)].join(".");
    for secret in [
        token("ghp_", 36),
        token("github_pat_", 82),
        token("glpat-", 20),
        token("sk-proj-", 48),
        token("xoxb-", 40),
        token("npm_", 36),
        token("AKIA", 16).to_uppercase(),
        web_token,
    ] {
        for before in ["", "key=", "\x1b[32m", r"line\n", "a%3D"] {
            let masked = redactor(&[])
                .mask(&format!("{before}{secret} é"))
                .into_owned();
            assert_eq!(masked, format!("{before}[redacted] é"));
        }
    }
}

#[test]
fn masks_passwords_in_urls() {
    let masked = redactor(&[]).mask("https://me:p@ss@example.com:8080/a:b@c redis://:pw@db");
    assert_eq!(
        masked,
        "https://me:[redacted]@example.com:8080/a:b@c redis://:[redacted]@db"
    );
}

#[test]
fn masks_private_keys_however_they_are_printed() {
    let redactor = redactor(&[]);
    let (key, masked) = private_key("\n");
    assert_eq!(redactor.mask(&key), masked);
    for line_break in ["\r\n", "\nE       ", r"\n", " "] {
        let masked = redactor.mask(&private_key(line_break).0).into_owned();
        assert!(
            !masked.contains("aB3") && !masked.contains("QUJD"),
            "{masked}"
        );
    }
    let cut: Vec<_> = key.lines().take(2).collect();
    assert_eq!(
        redactor.mask(&format!("{}\n{}\nthe log goes on", cut[0], cut[1])),
        format!("{}\n[redacted]\nthe log goes on", cut[0])
    );
}

#[test]
fn leaves_ordinary_text_alone() {
    let (key, masked) = private_key("\n");
    let header = key.lines().next().unwrap();
    for text in [
        "task-runner-with-a-very-long-name-Of-40-Characters",
        "sk-learn-is-a-library-with-a-rather-long-name",
        "npm_config_registry hf_hub_download ASIA",
        "ssh://git@example.com:22/a http://[::1]:80/ http://a:80?to=b@c",
        "https://me:$TOKEN@example.com https://me:${token}@example.com",
        "https://me:[redacted]@example.com",
        &format!("expected {header} but found nothing"),
        &masked,
    ] {
        assert!(
            matches!(redactor(&[]).mask(text), Cow::Borrowed(_)),
            "{text}"
        );
    }
}

#[test]
fn holds_back_only_what_may_become_a_secret() {
    let redactor = redactor(&[("TOKEN", "opensesame")]);
    let mut stream = redactor.stream();
    let mut out = Vec::new();
    stream.feed(b"a line\n...", &mut out);
    assert_eq!(out, b"a line\n...");
    stream.feed(b" open", &mut out);
    assert_eq!(out, b"a line\n... ");
    stream.feed(b"ed\n", &mut out);
    assert_eq!(out, b"a line\n... opened\n");
}

#[test]
fn an_endless_token_is_not_held_for_ever() {
    let redactor = redactor(&[]);
    let mut stream = redactor.stream();
    stream.feed(token("ghp_", 100_000).as_bytes(), &mut Vec::new());
    assert!(stream.buffer.len() < 100);
}

#[test]
fn any_chunking_gives_the_same_bytes() {
    let secrets = ["abcdefghij", "ghijklmnop", "two\nlines of it"];
    let redactor = redactor(&secrets.map(|secret| ("TOKEN", secret)));
    let (key, _) = private_key("\r\n");
    let github = token("ghp_", 36);
    let mut pieces = vec![&*key, &github, "a://b:c@d", "klmnop", "\n", " ", "\x1b[1m"];
    pieces.extend(secrets);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = Vec::new();
        for _ in 0..random.usize(1..14) {
            let piece = pieces[random.usize(..pieces.len())].as_bytes();
            match random.u8(..5) {
                0 => text.extend(&piece[..random.usize(..piece.len())]),
                1 => text.push(random.u8(..)),
                _ => text.extend(piece),
            }
        }
        let whole = streamed(&redactor, [&text[..]]);
        let readable = text::decode_output(&whole);
        assert!(!secrets.iter().any(|secret| readable.contains(secret)));
        for size in [1, random.usize(2..10), random.usize(10..400)] {
            let chunked = streamed(&redactor, text.chunks(size));
            assert_eq!(chunked, whole, "{size}: {}", text.escape_ascii());
        }
    }
}

#[test]
fn a_secret_is_masked_when_its_letters_are_escaped() {
    let redactor = redactor(&[("DB_PASSWORD", "Wintér2024€")]);
    for printed in [r"Wint\xe9r2024\u20ac", r"Wint\u00e9r2024\u20ac"] {
        assert_eq!(redactor.mask(printed), "[redacted]");
    }
}
