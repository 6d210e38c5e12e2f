//! Real keys and signatures. `testdata/README.md` says how they were made.

use std::path::Path;

use super::*;

const CONTENT: &[u8] = b"checksums\n";

fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/signing");
    std::fs::read(folder.join(name)).unwrap()
}

fn armor(name: &str) -> String {
    let text = String::from_utf8(fixture(&format!("{name}.asc"))).unwrap();
    text.replace("\r\n", "\n")
}

fn check(
    signature: &str,
    ring: &[String],
    refuses_expired: bool,
) -> Result<Signer, SignatureError> {
    let listed = |armor: &String| ListedKey {
        ascii_armor: armor.clone(),
        ..ListedKey::default()
    };
    let keys: Vec<_> = ring.iter().map(listed).collect();
    verify(CONTENT, &fixture(signature), &keys, refuses_expired)
}

#[test]
fn a_key_is_read_as_it_was_pasted() {
    let clean = armor("renewed");
    let (before_checksum, _) = clean.rsplit_once("\n=").unwrap();
    for pasted in [
        clean.replace("\n\n", "\n\u{a0}\n").replace('\n', "\r\n"),
        clean.replace("\n\n", "\nComment:x\nVersion: 1\n \t\n"),
        clean.replace('\n', " \n  "),
        format!("Our key:\n\n{clean}\nRegards"),
        format!("{before_checksum}\n-----END PGP PUBLIC KEY BLOCK--"),
        format!("{before_checksum}\n=AAAA\n"),
        before_checksum.to_owned(),
    ] {
        let outcome = check("primary.sig", std::slice::from_ref(&pasted), true);
        assert!(matches!(outcome, Ok(Signer::Author(_))), "{pasted}");
    }
}

#[test]
fn rsa_above_8192_bits_is_read() {
    check("large-rsa.sig", &[armor("large-rsa")], true).unwrap();
}

#[test]
fn an_unreadable_key_hides_no_later_one() {
    let cut: Vec<_> = armor("large-rsa")
        .lines()
        .take(5)
        .map(str::to_owned)
        .collect();
    let mut ring = vec![cut.join("\n"), String::new(), "no key".to_owned()];
    let outcome = check("primary.sig", &ring, false);
    assert!(
        matches!(outcome, Err(SignatureError::UnreadableKey(_))),
        "{outcome:?}"
    );
    ring.push(armor("renewed"));
    check("primary.sig", &ring, false).unwrap();
}

#[test]
fn an_expired_key_counts_unless_refused_and_hides_no_renewed_copy() {
    for signature in ["primary.sig", "subkey.sig"] {
        check(signature, &[armor("expired")], false).unwrap();
        let outcome = check(signature, &[armor("expired")], true);
        assert!(matches!(outcome, Err(SignatureError::Expired)));
        check(signature, &[armor("expired"), armor("renewed")], true).unwrap();
    }
}

#[test]
fn an_expired_signature_of_a_good_key_is_refused() {
    let outcome = check("short-lived.sig", &[armor("renewed")], false);
    assert!(matches!(outcome, Err(SignatureError::Expired)));
}

#[test]
fn a_revoked_key_or_subkey_is_refused() {
    for (signature, key) in [
        ("primary.sig", "revoked"),
        ("subkey.sig", "revoked"),
        ("subkey.sig", "revoked-subkey"),
    ] {
        let outcome = check(signature, &[armor(key)], false);
        assert!(matches!(outcome, Err(SignatureError::Revoked)), "{key}");
    }
    check("primary.sig", &[armor("revoked-subkey")], false).unwrap();
}

#[test]
fn another_key_or_other_content_is_refused() {
    let outcome = check("primary.sig", &[armor("large-rsa")], false);
    assert!(matches!(outcome, Err(SignatureError::NotSigned)));

    let key = ListedKey {
        ascii_armor: armor("renewed"),
        ..ListedKey::default()
    };
    let outcome = verify(b"other\n", &fixture("primary.sig"), &[key], false);
    assert!(matches!(outcome, Err(SignatureError::NotSigned)));
}
