//! The registry protocols and the generated repository.

use std::fs;
use std::io::{Cursor, Read};

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{get, start};
use crate::sample::{
    Delivery, HOST, Monorepo, MonorepoOptions, ProviderOptions, Signer, this_platform,
};

#[test]
fn only_the_listed_keys_signature_verifies() {
    let (_scratch, registry) = start();
    for (signer, verifies) in [
        (Signer::ListedKey, Some(true)),
        (Signer::Stranger, Some(false)),
        (Signer::Nobody, None),
    ] {
        let options = ProviderOptions {
            signer,
            ..ProviderOptions::default()
        };
        registry
            .publish_provider_with("acme/anvil", "1.0.0", &options)
            .unwrap();
        let download = get(
            &registry,
            "/v1/providers/acme/anvil/1.0.0/download/darwin/arm64",
        )
        .json();
        let fetch = |field: &str| get(&registry, download[field].as_str().unwrap()).body;

        let sums = String::from_utf8(fetch("shasums_url")).unwrap();
        let sha256 = hex::encode(Sha256::digest(fetch("download_url")));
        assert_eq!(download["shasum"], sha256);
        assert!(sums.contains(&format!(
            "{sha256}  terraform-provider-anvil_1.0.0_darwin_arm64.zip\n"
        )));
        let verified = download["signing_keys"]["gpg_public_keys"][0]["ascii_armor"]
            .as_str()
            .map(|armor| {
                let (key, _) = SignedPublicKey::from_string(armor).unwrap();
                let signature =
                    DetachedSignature::from_bytes(&fetch("shasums_signature_url")[..]).unwrap();
                signature.verify(&key, sums.as_bytes()).is_ok()
            });
        assert_eq!(verified, verifies, "{signer:?}");
    }
}

#[test]
fn the_registry_and_the_mirror_list_every_version() {
    let (_scratch, registry) = start();
    let warned = ProviderOptions {
        warning: Some("Archived".into()),
        ..ProviderOptions::default()
    };
    registry
        .publish_provider_with("acme/anvil", "1.0.0", &warned)
        .unwrap();
    let package = registry
        .publish_provider("acme/anvil", "1.1.0")
        .unwrap()
        .remove(0);

    let list = get(&registry, "/v1/providers/acme/anvil/versions").json();
    assert_eq!(
        (&list["versions"][1]["version"], &list["warnings"]),
        (&json!("1.1.0"), &json!(["Archived"]))
    );
    let mirror = |name: &str| get(&registry, &format!("/mirror/{HOST}/acme/anvil/{name}"));
    assert_eq!(
        mirror("index.json").json(),
        json!({"versions": {"1.0.0": {}, "1.1.0": {}}})
    );
    let archive = &mirror("1.1.0.json").json()["archives"][&package.platform];
    assert_eq!(archive["hashes"], json!([package.h1]));
    assert_eq!(
        mirror(archive["url"].as_str().unwrap()).body,
        fs::read(package.file).unwrap()
    );
}

#[test]
fn the_payload_is_deterministic_and_packs_like_a_go_binary() {
    let (_scratch, registry) = start();
    let options = ProviderOptions {
        payload_bytes: 2_000_000,
        platforms: vec![this_platform()],
        ..Default::default()
    };
    let publish = || {
        registry
            .publish_provider_with("acme/anvil", "1.0.0", &options)
            .unwrap()
            .remove(0)
    };
    let first = publish();
    let second = publish();
    assert_eq!(first.sha256, second.sha256);
    let ratio = 2e6 / fs::metadata(first.file).unwrap().len() as f64;
    assert!((3.5..4.6).contains(&ratio), "{ratio}");
}

#[test]
fn module_versions_point_to_their_packages() {
    let (_scratch, registry) = start();
    for (version, delivery) in [
        ("1.0.0", Delivery::Zip),
        ("2.0.0", Delivery::TarGz),
        ("3.0.0", Delivery::Git),
    ] {
        registry
            .publish_module("acme/net/cloud", version, delivery, &[("main.tf", version)])
            .unwrap();
    }
    let location = |version| {
        get(
            &registry,
            &format!("/v1/modules/acme/net/cloud/{version}/download"),
        )
        .headers["x-terraform-get"]
            .clone()
    };
    let list = get(&registry, "/v1/modules/acme/net/cloud/versions").json();
    assert_eq!(
        list["modules"][0]["versions"],
        json!([{"version": "1.0.0"}, {"version": "2.0.0"}, {"version": "3.0.0"}])
    );

    let mut text = String::new();
    let mut zip =
        zip::ZipArchive::new(Cursor::new(get(&registry, &location("1.0.0")).body)).unwrap();
    zip.by_name("main.tf")
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    let gzip = get(&registry, &location("2.0.0")).body;
    let mut tar = tar::Archive::new(flate2::read::GzDecoder::new(&gzip[..]));
    tar.entries()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .read_to_string(&mut text)
        .unwrap();
    assert_eq!(text, "1.0.02.0.0");
    assert_eq!(
        location("3.0.0"),
        format!("git::{}?ref=v3.0.0", registry.url("git/acme/net/cloud.git"))
    );
}

#[test]
fn the_monorepo_has_distinct_valid_roots_and_a_reversible_edit() {
    let (scratch, registry) = start();
    let options = MonorepoOptions {
        roots: 100,
        provider_bytes: 0,
        module_files: 0,
        has_library: false,
    };
    let monorepo = Monorepo::publish(&registry, &options).unwrap();
    let dir = scratch.path().join("checkout");
    monorepo.write(&dir).unwrap();
    assert_eq!(monorepo.roots().len(), 100);
    assert!(monorepo.roots().is_sorted_by(|a, b| a < b));

    let main = |root: &str| fs::read_to_string(dir.join(root).join("main.tf")).unwrap();
    let before = main(&monorepo.roots()[0]);
    assert_eq!(
        hcl::parse(&before)
            .unwrap()
            .blocks()
            .filter(|block| block.identifier() == "module")
            .count(),
        5
    );
    let root = monorepo.edit(&dir).unwrap();
    assert_eq!(main(&root), before.replace("\"5.1.0\"", "\"5.3.0\""));
    assert_ne!(main(&root), before);
    monorepo.edit(&dir).unwrap();
    assert_eq!(main(&root), before);
}
