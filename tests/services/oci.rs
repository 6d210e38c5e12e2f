//! Modules and providers from Docker's own registry, behind TLS and a login.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use serde_json::{Value, json};

use crate::service::{Service, free_ports};
use crate::support::oci::{Artifact, digest_of, mirror};
use crate::support::scripted::{Asked, head};
use crate::support::tls::{IDENTITY, TlsFront};
use crate::support::*;

const PASSWORD: &str = "dummy-password";
/// The user `test`, with the bcrypt hash of `PASSWORD`.
const HTPASSWD: &str = "test:$2b$04$qRMFVUchzUGL5soAEkQZCOCulE4vxk7.Sxd3RatCF9UEJy7kl0yFi\n";

/// All kinds share one folder. One with `auth` has TLS too. Gives the host as well.
fn start_registry(repo: &Sandbox, auth: Option<Value>) -> (Service, String) {
    let [port] = free_ports();
    let host = format!("127.0.0.1:{port}");
    let folder = repo.outside("oci");
    let mut config = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": folder.join("storage")}},
        "http": {"addr": host},
    });
    if let Some(auth) = auth {
        files::write(&folder.join("certificate"), IDENTITY.certificate_pem());
        files::write(&folder.join("key"), IDENTITY.key_pem());
        files::write(&folder.join("htpasswd"), HTPASSWD);
        config["http"]["tls"] = json!({"certificate": "certificate", "key": "key"});
        config["auth"] = auth;
    }
    files::write(&folder.join("config.yml"), config.to_string());
    let mut command = Command::new(find_program("docker-registry"));
    command.env_clear().current_dir(&folder);
    command.args(["serve", "config.yml"]);
    let service = Service::start(&mut command, repo.outside("logs/registry"), port);
    (service, host)
}

fn push(host: &str, repository: &str, tag: &str, artifact: &Artifact) {
    let config = ureq::Agent::config_builder().proxy(None).build();
    let client = config.new_agent();
    let base = format!("http://{host}/v2/{repository}");
    for blob in &artifact.blobs {
        let begun = client.post(format!("{base}/blobs/uploads/")).send_empty();
        let begun = begun.unwrap();
        let upload = begun.headers()["Location"].to_str().unwrap();
        let finish = client.put(format!("{upload}&digest={}", digest_of(blob)));
        finish.send(blob).unwrap();
    }
    for (reference, manifest) in artifact.references(tag) {
        client
            .put(format!("{base}/manifests/{reference}"))
            .content_type(manifest["mediaType"].as_str().unwrap())
            .send(manifest.to_string())
            .unwrap();
    }
}

#[test]
fn dockers_registry_serves_modules_and_providers_to_a_login() {
    let repo = Sandbox::new();
    let first = Artifact::module("first");
    let (for_pushing, host) = start_registry(&repo, None);
    push(&host, "acme/net", "v1.0.0", &first);
    push(&host, "acme/net", "v1.1.0", &Artifact::module("second"));
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        let anvil = Artifact::provider("anvil", version, &[&this_platform(), "windows_amd64"]);
        push(&host, "providers/anvil", version, &anvil);
    }
    drop(for_pushing);

    let auth = json!({"htpasswd": {"realm": "test", "path": "htpasswd"}});
    let (_registry, host) = start_registry(&repo, Some(auth));
    let exact = format!("oci://{host}/acme/net?digest={}", first.digest());
    let tagged = format!("oci://{host}/acme/net//sub?tag=v1.0.0");
    let modules = hcl::module("exact", &exact) + &hcl::module("tagged", &tagged);
    repo.write("main.tf", modules + &hcl::provider("anvil", "< 2.0.0"));
    let log_in = |password: &str| {
        let block = format!(
            "oci_credentials \"{host}\" {{\nusername = \"test\"\npassword = \"{password}\"\n}}"
        );
        repo.configure(&(mirror(&host, "") + &block));
    };

    repo.configure(&mirror(&host, ""));
    repo.tofu("init").run().fails("needs credentials");
    log_in("wrong");
    repo.tofu("init").run().fails("refused the credentials");
    log_in(PASSWORD);
    repo.tofu("init").ok().never_says(PASSWORD);
    assert_eq!(repo.mark(".", "exact"), "first");
    assert_eq!(repo.mark(".", "tagged"), "sub of first");
    assert_eq!(repo.locked("."), ["anvil 1.1.0"]);
    assert!(files::containing(&repo.cache(), PASSWORD).is_empty());

    assert!(repo.tofu("outdated").ok().stdout.contains("v1.1.0"));
    let flags = format!("-oci-mirror={host}/providers/{{type}} -platform=windows_amd64");
    repo.tofu(&format!("providers lock {flags}")).ok();
    assert_eq!(repo.read(LOCK_FILE).matches("h1:").count(), 2);

    repo.write("main.tf", hcl::provider("absent", "1.0.0"));
    repo.tofu("init").run().fails("Provider not found");
}

fn base64_in(pem: &str) -> String {
    pem.lines().filter(|line| !line.starts_with('-')).collect()
}

/// A JWT that lets its bearer pull from one repository, signed with the tests' own key.
fn token_for(repository: &str) -> String {
    let header =
        json!({"typ": "JWT", "alg": "ES256", "x5c": [base64_in(&IDENTITY.certificate_pem())]});
    let access = json!([{"type": "repository", "name": repository, "actions": ["pull"]}]);
    let claims =
        json!({"iss": "tests", "aud": "registry", "exp": 4_000_000_000_u64, "access": access});
    let parts = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
    let signed = parts.join(".");
    let random = SystemRandom::new();
    let key = BASE64_STANDARD
        .decode(base64_in(&IDENTITY.key_pem()))
        .unwrap();
    let key = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &key, &random).unwrap();
    let signature = key.sign(&random, signed.as_bytes()).unwrap();
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

/// A token service that knows one login.
fn issue_token(asked: &Asked) -> Option<String> {
    let login = format!(
        "Basic {}",
        BASE64_STANDARD.encode(format!("test:{PASSWORD}"))
    );
    if asked.headers.get("authorization") != Some(&login) {
        return Some(head(401, &[], 0));
    }
    let (_, query) = asked.target.split_once('?')?;
    let mut parameters = url::form_urlencoded::parse(query.as_bytes());
    let (_, scope) = parameters.find(|(name, _)| name == "scope")?;
    let body = json!({"token": token_for(scope.split(':').nth(1)?)}).to_string();
    Some(head(200, &[], body.len()) + &body)
}

#[test]
fn dockers_registry_takes_one_token_for_each_repository() {
    let repo = Sandbox::new();
    let (for_pushing, host) = start_registry(&repo, None);
    push(&host, "acme/net", "v1", &Artifact::module("first"));
    let anvil = Artifact::provider("anvil", "1.0.0", &[&this_platform()]);
    push(&host, "providers/anvil", "1.0.0", &anvil);
    drop(for_pushing);

    let tokens = TlsFront::start(&repo.registry, issue_token);
    let auth = json!({"token": {
        "realm": format!("https://{}/token", tokens.host),
        "service": "registry",
        "issuer": "tests",
        "rootcertbundle": "certificate",
    }});
    let (_registry, host) = start_registry(&repo, Some(auth));
    let call = hcl::module("m", &format!("oci://{host}/acme/net?tag=v1"));
    repo.write("main.tf", call + &hcl::provider("anvil", ">= 1.0.0"));
    repo.configure(&mirror(&host, ""));
    repo.tofu("init").run().fails("needs credentials");

    tokens.take();
    let block = format!(
        "oci_credentials \"{host}\" {{\nusername = \"test\"\npassword = \"{PASSWORD}\"\n}}"
    );
    repo.configure(&(mirror(&host, "") + &block));
    repo.tofu("init").ok();
    assert_eq!(repo.mark(".", "m"), "first");
    assert_eq!(repo.locked("."), ["anvil 1.0.0"]);
    assert_eq!(tokens.take().len(), 2);
}
