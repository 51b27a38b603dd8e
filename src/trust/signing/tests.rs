//! Keys and signatures at their edges. Passphrases and agents are tested through the binary.

use super::*;
use crate::model::policy::normalise_key;
use crate::model::receipt::{Digest, Kind, Receipt, Signed};
use crate::sys::platform;
use std::path::Path;
use std::process::Command;

fn default_key(folder: &Path, name: &str) -> KeyFile {
    KeyFile {
        path: folder.join(name),
        is_default: true,
    }
}

fn ssh_key(folder: &Path, name: &str, format: &[&str]) -> KeyFile {
    let path = folder.join(name);
    let made = Command::new("ssh-keygen")
        .args(["-q", "-N", "", "-f"])
        .arg(&path)
        .args(format)
        .status();
    assert!(
        made.expect("the tests need ssh-keygen: run tests/tools/install")
            .success()
    );
    KeyFile {
        path,
        is_default: false,
    }
}

fn sealed(file: &KeyFile) -> Signed {
    file.open().unwrap().seal(Receipt::new(Kind::Run)).unwrap()
}

/// As if `key` had signed it.
fn claimed_by(signed: &Signed, key: &str) -> Signed {
    let mut line = signed.line.clone();
    line.receipt = line.receipt.replace(&line.key, key);
    line.id = Digest::of(&line.receipt);
    line.key = key.to_owned();
    Signed::open(line).unwrap()
}

#[test]
fn only_the_default_key_is_made_and_only_once() {
    let folder = tempfile::tempdir().unwrap();
    let given = KeyFile {
        path: folder.path().join("given"),
        is_default: false,
    };
    assert!(!given.create_if_missing().unwrap() && given.public_or_open().is_err());

    let file = default_key(folder.path(), "new/key");
    assert_eq!(file.public(), None);
    assert!(file.create_if_missing().unwrap() && !file.create_if_missing().unwrap());
    let public = file.public_or_open().unwrap();
    assert_eq!(
        (
            file.open().unwrap().public(),
            platform::mode_of(&file.path).unwrap()
        ),
        (public.as_str(), 0o600)
    );
    let beside = std::fs::read_to_string(file.path.with_extension("pub")).unwrap();
    assert_eq!(
        ::minisign::PublicKey::from_box(beside.into())
            .unwrap()
            .to_base64(),
        public
    );
    std::fs::remove_file(file.path.with_extension("pub")).unwrap();
    assert_eq!(
        minisign::public_key(&file.text().unwrap()).as_ref(),
        Some(&public)
    );
    assert_eq!(file.public(), Some(public));
}

#[test]
#[ignore = "needs ssh-keygen, so only tests/run runs it"]
fn a_signature_holds_only_for_its_bytes_and_its_key() {
    let folder = tempfile::tempdir().unwrap();
    let pairs = [
        ["a", "b"].map(|name| default_key(folder.path(), name)),
        ["c", "d"].map(|name| ssh_key(folder.path(), name, &["-t", "ed25519"])),
    ];
    for [signed, other] in pairs.map(|pair| pair.map(|file| sealed(&file))) {
        assert_eq!(verify(&signed), Signature::Good);
        let edited = |edit: &dyn Fn(&mut Signed)| {
            let mut copy = signed.clone();
            edit(&mut copy);
            verify(&copy)
        };
        assert_eq!(edited(&|it| it.line.receipt.push(' ')), Signature::Bad);
        assert_eq!(
            edited(&|it| it.line.signature.clone_from(&other.line.signature)),
            Signature::Bad
        );
        assert_eq!(
            edited(&|it| it.line.signature.truncate(150)),
            Signature::Bad
        );
        assert_eq!(
            edited(&|it| it.receipt.signer.clone_from(&other.line.key)),
            Signature::Bad
        );
        assert_eq!(
            edited(&|it| it.receipt.signer.clear()),
            Signature::Uncheckable
        );
        assert_eq!(
            verify(&claimed_by(&signed, &other.line.key)),
            Signature::Bad
        );
        assert_eq!(
            verify(&claimed_by(&signed, "a-later-kind-of-key")),
            Signature::Uncheckable
        );
    }
}

#[test]
#[ignore = "needs ssh-keygen, so only tests/run runs it"]
fn a_key_with_words_around_it_is_not_the_key() {
    let folder = tempfile::tempdir().unwrap();
    let key = ssh_key(folder.path(), "key", &["-t", "ed25519"])
        .open()
        .unwrap();
    let padded = format!("{} a comment", key.public());
    let signed = Signed::seal(Receipt::new(Kind::Run), &padded, |bytes| key.sign(bytes)).unwrap();
    assert_eq!(verify(&signed), Signature::Bad);
}

#[test]
#[ignore = "needs ssh-keygen, so only tests/run runs it"]
fn an_ssh_key_gives_its_public_half_in_either_format() {
    let folder = tempfile::tempdir().unwrap();
    let own = ssh_key(folder.path(), "own", &["-t", "ed25519"]);
    let pem = ssh_key(folder.path(), "pem", &["-t", "ecdsa", "-m", "PEM"]);
    let beside = |file: &KeyFile| {
        normalise_key(&std::fs::read_to_string(file.path.with_extension("pub")).unwrap())
    };
    let expected = beside(&own).unwrap();
    assert_eq!(
        KeyFile {
            path: own.path.with_extension("pub"),
            is_default: false
        }
        .public()
        .as_ref(),
        Some(&expected)
    );
    std::fs::remove_file(own.path.with_extension("pub")).unwrap();
    assert_eq!(public_key_file(&own.public().unwrap()), expected + "\n");
    assert_eq!(Some(sealed(&pem).line.key), beside(&pem));
    assert!(own.open().unwrap().sign_ed25519(b"").is_err());
}

#[test]
fn a_damaged_key_is_refused_before_it_signs() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let folder = tempfile::tempdir().unwrap();
    let file = default_key(folder.path(), "key");
    let (public, signature) = file.open().unwrap().sign_ed25519(b"bytes").unwrap();
    let signature = ed25519_compact::Signature::new(signature);
    assert!(
        ed25519_compact::PublicKey::new(public)
            .verify(b"bytes", &signature)
            .is_ok()
    );

    let sound = BASE64_STANDARD
        .decode(file.text().unwrap().lines().nth(1).unwrap())
        .unwrap();
    let flipped = |at: usize| {
        sound
            .iter()
            .enumerate()
            .map(|(place, byte)| byte ^ u8::from(place == at))
            .collect()
    };
    for (bytes, cause) in [
        (flipped(70), "damaged"),
        (flipped(0), "neither"),
        (sound[..100].to_vec(), "neither"),
    ] {
        std::fs::write(
            &file.path,
            format!("comment\n{}\n", BASE64_STANDARD.encode::<Vec<u8>>(bytes)),
        )
        .unwrap();
        assert!(
            file.open().err().unwrap().message.contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_key_file_that_an_editor_saved_as_utf_16_is_the_same_key() {
    let folder = tempfile::tempdir().unwrap();
    let file = default_key(folder.path(), "key");
    let public = file.public_or_open().unwrap();

    let text = format!("\u{feff}{}", file.text().unwrap());
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file.path, bytes).unwrap();
    assert_eq!(file.open().unwrap().public(), public);
}
