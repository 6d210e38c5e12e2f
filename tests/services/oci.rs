//! Modules and providers from Docker's own registry, behind TLS and a login.

use std::process::Command;

use serde_json::json;

use crate::service::{Service, free_ports};
use crate::support::oci::{Artifact, digest_of, mirror};
use crate::support::tls::IDENTITY;
use crate::support::*;

const PASSWORD: &str = "dummy-password";
/// The user `test`, with the bcrypt hash of `PASSWORD`.
const HTPASSWD: &str = "test:$2b$04$qRMFVUchzUGL5soAEkQZCOCulE4vxk7.Sxd3RatCF9UEJy7kl0yFi\n";

/// Both kinds share one folder. Gives the host too.
fn start_registry(repo: &Sandbox, has_login: bool) -> (Service, String) {
    let [port] = free_ports();
    let host = format!("127.0.0.1:{port}");
    let folder = repo.outside("oci");
    let mut config = json!({
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": folder.join("storage")}},
        "http": {"addr": host},
    });
    if has_login {
        files::write(&folder.join("certificate"), IDENTITY.certificate_pem());
        files::write(&folder.join("key"), IDENTITY.key_pem());
        files::write(&folder.join("htpasswd"), HTPASSWD);
        config["http"]["tls"] = json!({"certificate": "certificate", "key": "key"});
        config["auth"] = json!({"htpasswd": {"realm": "test", "path": "htpasswd"}});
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
    let (for_pushing, host) = start_registry(&repo, false);
    push(&host, "acme/net", "v1.0.0", &first);
    push(&host, "acme/net", "v1.1.0", &Artifact::module("second"));
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        let anvil = Artifact::provider("anvil", version, &[&this_platform(), "windows_amd64"]);
        push(&host, "providers/anvil", version, &anvil);
    }
    drop(for_pushing);

    let (_registry, host) = start_registry(&repo, true);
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
