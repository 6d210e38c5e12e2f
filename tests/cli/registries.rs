//! Registries and archives as they are found, and what a registry's provider is held to.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::support::*;

const TOKEN: &str = "t0k3n-0f-th3-t3st";

/// What the registry answers to a plain request.
fn served(repo: &Sandbox, path: &str) -> Vec<u8> {
    let client = ureq::Agent::config_builder()
        .proxy(None)
        .build()
        .new_agent();
    let reply = client.get(repo.registry.url(path)).call().unwrap();
    let mut body = Vec::new();
    reply
        .into_body()
        .into_reader()
        .read_to_end(&mut body)
        .unwrap();
    body
}

fn edit_json(repo: &Sandbox, path: &str, edit: impl FnOnce(&mut Value)) {
    let mut value = serde_json::from_slice(&served(repo, path)).unwrap();
    edit(&mut value);
    let content_type = ("Content-Type", "application/json");
    repo.registry
        .serve(path, 200, &[content_type], value.to_string());
}

fn offer_path() -> String {
    let platform = this_platform().replace('_', "/");
    format!("v1/providers/acme/alpha/1.0.0/download/{platform}")
}

fn capitalise_names(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(capitalise_names),
        Value::Object(members) => {
            members.values_mut().for_each(capitalise_names);
            let old = std::mem::take(members).into_iter();
            members.extend(old.map(|(name, value)| (name.to_uppercase(), value)));
        }
        _ => {}
    }
}

#[test]
fn json_names_may_have_any_letter_case() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::floating_root());
    let reference = repo.twin();
    reference.ok("init");
    for path in [
        "v1/modules/acme/net/any/versions",
        "v1/providers/acme/alpha/versions",
        &offer_path(),
    ] {
        edit_json(&repo, path, capitalise_names);
    }
    repo.ok("init");
    repo.tree().assert_is(&reference.tree());
}

#[test]
fn a_pasted_key_is_found_behind_an_unreadable_one() {
    let repo = Sandbox::pinned();
    edit_json(&repo, &offer_path(), |offer| {
        let keys = &mut offer["signing_keys"]["gpg_public_keys"];
        let pasted = keys[0]["ascii_armor"]
            .as_str()
            .unwrap()
            .replace("\n\n", "\n\u{a0}\n");
        *keys = serde_json::json!([{"ascii_armor": "none"}, {"ascii_armor": pasted}]);
    });
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn a_zip_must_be_in_the_signed_checksum_file() {
    let repo = Sandbox::pinned();
    let other = zip_of(&[("terraform-provider-alpha_v1.0.0", "#!/bin/sh\n")]).unwrap();
    edit_json(&repo, &offer_path(), |offer| {
        offer["shasum"] = files::sha256(&other).into();
        offer["download_url"] = repo.registry.url("other.zip").into();
    });
    repo.registry.serve("other.zip", 200, &[], other);
    repo.run("init").fails("Checksum mismatch");
    assert!(!repo.exists(LOCK_FILE) && !repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
}

/// Makes the root ask OpenTofu for `alpha` from this host, which leads to the sandbox's registry.
fn use_opentofu_with(repo: &Sandbox, host: &str) {
    repo.install_engine("tofu", "OpenTofu v1.10.0", "exit 1");
    repo.configure(
        &repo
            .registry
            .cli_config()
            .replace(HOST, "registry.opentofu.org"),
    );
    repo.write(
        "main.tf",
        hcl::provider("alpha", "1.0.0").replace(HOST, host),
    );
}

fn publish_unsigned(repo: &Sandbox) -> ProviderPackage {
    let unsigned = ProviderOptions {
        signer: Signer::Nobody,
        ..Default::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &unsigned)
}

#[test]
fn opentofu_takes_a_release_without_keys_from_its_own_registry_only() {
    let repo = Sandbox::new();
    publish_unsigned(&repo);
    use_opentofu_with(&repo, HOST);
    repo.run("init").fails("no signing key");

    use_opentofu_with(&repo, "registry.opentofu.org");
    let strict = repo
        .tfinit("init")
        .env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true");
    strict.run().fails("no signing key");
    repo.ok("init").says("unsigned");
}

#[test]
fn a_file_name_from_a_registry_never_becomes_a_path() {
    let repo = Sandbox::new();
    let package = publish_unsigned(&repo);
    use_opentofu_with(&repo, "registry.opentofu.org");
    let path = repo.outside("home/named.zip");
    let name = path.to_str().unwrap();
    repo.registry
        .serve("sums", 200, &[], format!("{}  {name}\n", package.sha256));
    edit_json(&repo, &offer_path(), |offer| {
        offer["filename"] = name.into();
        offer["shasums_url"] = repo.registry.url("sums").into();
    });
    repo.ok("init");
    repo.ok("providers mirror ../mirror");
    let is_named = |file: &std::path::PathBuf| file.ends_with("named.zip");
    assert!(!files::below(&repo.outside("")).iter().any(is_named));
}

#[test]
fn a_mirror_need_not_list_hashes() {
    let repo = Sandbox::pinned();
    let mirror = format!(
        "network_mirror {{ url = \"{}\" }}",
        repo.registry.url("mirror/")
    );
    repo.configure(&hcl::installation(&mirror));
    edit_json(
        &repo,
        &format!("mirror/{HOST}/acme/alpha/1.0.0.json"),
        |release| {
            release["archives"][this_platform()]["hashes"] = Value::Null;
        },
    );
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn a_prerelease_may_have_a_leading_zero() {
    let repo = Sandbox::new();
    for version in ["1.1.0-rc.1", "1.1.0-rc.01"] {
        repo.publish_provider("alpha", version);
    }
    repo.write("main.tf", hcl::provider("alpha", "1.1.0-rc.01"));
    repo.ok("init");
    repo.remove(".terraform");
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.1.0-rc.01"]);
    assert!(repo.exists(&Sandbox::provider_program("alpha", "1.1.0-rc.01")));
}

#[test]
fn a_tarball_may_be_padded_with_zeros() {
    let repo = Sandbox::new();
    let mut archive = tar_gz_of(&hcl::marked("one")).unwrap();
    archive.resize(10240, 0);
    repo.registry.serve("m.tar.gz", 200, &[], archive);
    repo.call_module(&repo.registry.url("m.tar.gz"));
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "one");
}

/// A pinned root whose registry wants a token, and a credentials helper that runs `script`.
fn with_credentials_helper(script: &str) -> Sandbox {
    let repo = Sandbox::pinned();
    repo.registry.require_token("/v1/", TOKEN);
    repo.configure("credentials_helper \"vault\" {\n  args = [\"--quiet\"]\n}\n");
    let program = repo.outside("home/.terraform.d/plugins/terraform-credentials-vault");
    files::write_script(&program, script);
    repo
}

#[test]
fn a_credentials_helper_gives_the_token_and_a_cached_package_needs_none() {
    let answer = format!(r#"[ "$*" = "--quiet get {HOST}" ] && echo '{{"token": "{TOKEN}"}}'"#);
    let repo = with_credentials_helper(&answer);
    repo.ok("init").never_says(TOKEN);
    repo.configure("");
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
}

/// A signature that names this key as its issuer, and that no key has made.
fn signature_naming(key_id: &str) -> String {
    let packet = format!("c21d040001080006050200000001000a0910{key_id}00000008ff");
    let encoded = BASE64_STANDARD.encode(hex::decode(packet).unwrap());
    format!("-----BEGIN PGP SIGNATURE-----\n\n{encoded}\n-----END PGP SIGNATURE-----\n")
}

#[test]
fn a_trust_signature_is_checked_only_for_whom_it_names() {
    let repo = Sandbox::pinned();
    let init_trusted_by = |key_id| {
        edit_json(&repo, &offer_path(), |offer| {
            offer["signing_keys"]["gpg_public_keys"][0]["trust_signature"] =
                signature_naming(key_id).into();
        });
        repo.twin().run("init")
    };
    init_trusted_by("7D72D4268E4660FC")
        .ok()
        .says("partner according to the registry");
    init_trusted_by("0123456789ABCDEF").fails("trust signature");
}
