//! Modules and provider mirrors in OCI registries.

use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::support::hcl::{installation, module, provider};
use crate::support::oci::{Artifact, INDEX, OciRegistry, digest_of, mirror, provider_zip};
use crate::support::*;

const OTHER: &str = "windows_amd64";

fn anvil(version: &str) -> Artifact {
    Artifact::provider("anvil", version, &[&this_platform(), OTHER])
}

fn zh(version: &str, platform: &str) -> String {
    let zip = provider_zip("anvil", version, platform);
    format!("zh:{}", files::sha256(&zip))
}

/// A mirror with `anvil` 1.0.0, which the root requires.
fn mirrored(repo: &Sandbox) -> OciRegistry<'_> {
    let oci = OciRegistry::open(repo);
    oci.push("providers/anvil", "1.0.0", &anvil("1.0.0"));
    repo.configure(&mirror(&oci.front.host, ""));
    repo.write("main.tf", provider("anvil", ">= 1.0.0"));
    oci
}

fn forget_all(repo: &Sandbox) {
    repo.remove(".terraform");
    files::remove(&repo.cache());
}

#[test]
fn a_layer_is_fetched_once_however_it_is_named() {
    let repo = Sandbox::new();
    let oci = OciRegistry::open(&repo);
    let first = Artifact::module("first");
    oci.push("acme/net", "v1", &first);
    oci.push("copy", "latest", &first);
    let exact = oci.source(&format!("acme/net?digest={}", first.digest()));
    let tagged = oci.source("acme/net//sub?tag=v1");
    let plain = format!("oci::{}", oci.source("copy"));
    repo.write(
        "main.tf",
        module("exact", &exact) + &module("tagged", &tagged) + &module("plain", &plain),
    );
    assert_eq!(repo.tofu("init").ok().requests_for("/blobs/"), 1);
    assert_eq!(repo.mark(".", "tagged"), "sub of first");
    assert_eq!(repo.mark(".", "plain"), "first");
    assert_eq!(repo.modules(".")["tagged"]["Source"], tagged);

    oci.push("acme/net", "v1", &Artifact::module("second"));
    repo.tofu("init").ok().does_nothing();
    repo.tofu("init -upgrade").ok();
    assert_eq!(repo.mark(".", "tagged"), "sub of second");
    assert_eq!(repo.mark(".", "exact"), "first");

    repo.remove(".terraform");
    let run = repo.tofu("init").ok();
    let tags = ["/v2/acme/net/manifests/v1", "/v2/copy/manifests/latest"];
    assert_eq!(run.paths(), tags);
    repo.call_module(&exact);
    repo.tofu("init").ok().asks_nothing();
}

#[test]
fn a_registry_version_follows_its_tag_only_on_upgrade() {
    let repo = Sandbox::stocked();
    let oci = OciRegistry::open(&repo);
    oci.push("net", "v1", &Artifact::module("first"));
    let location = oci.source("net//sub?tag=v1");
    let path = "v1/modules/acme/net/any/1.0.0/download";
    repo.registry
        .serve(path, 204, &[("X-Terraform-Get", &location)], "");
    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    repo.tofu("init").ok();
    assert_eq!(repo.mark(".", "net"), "sub of first");

    oci.push("net", "v1", &Artifact::module("second"));
    repo.tofu(&format!("init -upgrade={HOST}/acme/net/any"))
        .ok();
    assert_eq!(repo.mark(".", "net"), "sub of second");
    repo.remove(".terraform");
    repo.tofu("init").ok().asks_nothing();
    assert_eq!(repo.mark(".", "net"), "sub of second");
}

#[test]
fn a_modules_layer_may_be_named_by_sha512() {
    let repo = Sandbox::new();
    let oci = OciRegistry::open(&repo);
    let artifact = Artifact::module("m");
    let zip = artifact.blobs[0].clone();
    let digest = format!("sha512:{}", hex::encode(Sha512::digest(&zip)));
    repo.registry
        .serve(&format!("v2/net/blobs/{digest}"), 200, &[], zip);
    let artifact = artifact.with(|manifest| manifest["layers"][0]["digest"] = digest.into());
    oci.push("net", "latest", &artifact);
    repo.call_module(&oci.source("net"));
    repo.tofu("init").ok();
    assert_eq!(repo.mark(".", "m"), "m");
}

#[test]
fn only_opentofu_has_oci() {
    let repo = Sandbox::pinned();
    let oci = OciRegistry::open(&repo);
    repo.configure(&mirror(&oci.front.host, "direct {}"));
    repo.ok("init").says("no such installation method");
    repo.call_module(&oci.source("net"));
    let run = repo.run("init").asks_nothing();
    run.fails("Only OpenTofu 1.10 and later");
}

#[test]
fn a_faulty_address_or_manifest_is_refused() {
    let repo = Sandbox::new();
    let oci = OciRegistry::open(&repo);
    for (rest, message) in [
        ("net:v1", "cannot be part of the repository's name"),
        ("net?tag=v1&ref=v1", "either tag or digest"),
        ("net?tag=absent", "has no tag absent"),
    ] {
        repo.call_module(&oci.source(rest));
        repo.tofu("init").run().fails(message).never_says("***");
    }

    let changed = |pointer, value: Value| {
        Artifact::module("m").with(|manifest| *manifest.pointer_mut(pointer).unwrap() = value)
    };
    repo.call_module(&oci.source("net"));
    for (artifact, message) in [
        (anvil("1.0.0"), INDEX),
        (changed("/mediaType", Value::Null), "its mediaType is \"\""),
        (changed("/artifactType", "other".into()), "its artifactType"),
        (changed("/layers/0/mediaType", "tar".into()), "0 layers"),
        (
            changed("/layers/1/mediaType", "archive/zip".into()),
            "2 layers",
        ),
        (
            changed("/layers/0/digest", "sha256:../x".into()),
            "digest in it",
        ),
        (
            changed("/layers/0/size", 5.into()),
            "does not have the 5 bytes",
        ),
        (changed("/layers/0/size", 9999.into()), "the 9999 bytes"),
        (
            changed("/config", " ".repeat(5 << 20).into()),
            "past the limit",
        ),
    ] {
        oci.push("net", "latest", &artifact);
        repo.tofu("init").run().fails(message);
        assert!(!repo.exists(".terraform/modules/m"), "{message}");
    }
}

#[test]
fn what_does_not_match_its_digest_is_refused_and_not_kept() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    let (good, evil) = (Artifact::module("good"), Artifact::module("evil"));
    repo.append("main.tf", &module("m", &oci.source("net")));
    let zip = provider_zip("anvil", "1.0.0", &this_platform());
    let mut damaged = zip.clone();
    // This is in the entry's time, so the zip still unpacks.
    damaged[10] ^= 1;
    for (path, body) in [
        (
            format!("net/manifests/{}", good.digest()),
            evil.manifests[0].to_string().into_bytes(),
        ),
        (
            format!("net/blobs/{}", digest_of(&good.blobs[0])),
            evil.blobs[0].clone(),
        ),
        (
            format!("providers/anvil/blobs/{}", digest_of(&zip)),
            damaged,
        ),
    ] {
        oci.push("net", "latest", &good);
        repo.registry.serve(&format!("v2/{path}"), 200, &[], body);
        repo.tofu("init").run().fails("Checksum mismatch");
        assert!(!repo.exists(LOCK_FILE), "{path}");
    }
    oci.push("providers/anvil", "1.0.0", &anvil("1.0.0"));
    repo.tofu("init").ok();
    assert_eq!(repo.mark(".", "m"), "good");
}

#[test]
fn the_module_lock_pins_a_tag_by_its_files() {
    let repo = Sandbox::new();
    let oci = OciRegistry::open(&repo);
    oci.push("net", "v1", &Artifact::module("first"));
    repo.call_module(&oci.source("net//sub?tag=v1"));
    repo.tofu("modules lock").ok();
    let lock = repo.read(".tfinit.lock.hcl");
    assert!(lock.contains("?tag=v1\"") && lock.contains("h1:"), "{lock}");
    repo.tofu("check").ok();

    oci.push("net", "v1", &Artifact::module("second"));
    repo.remove(".terraform");
    repo.tofu("init").ok().asks_nothing();
    assert_eq!(repo.mark(".", "m"), "sub of first");
    repo.tofu("check").run().fails("A locked tag has moved");
    forget_all(&repo);
    repo.tofu("init").run().fails("not the locked one");
    repo.tofu(&format!("init -upgrade={}", oci.source("net")))
        .ok();
    assert_eq!(repo.mark(".", "m"), "sub of second");
}

#[test]
fn outdated_and_why_know_tags() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    for (tag, mark) in [
        ("v1.0.0", "old"),
        ("v1.1.0", "new"),
        ("v1", "new"),
        ("latest", "new"),
    ] {
        oci.push("net", tag, &Artifact::module(mark));
    }
    repo.call_module(&oci.source("net?tag=v1.0.0"));
    let report = repo.tofu("outdated").ok().stdout;
    assert!(
        report.contains("v1.1.0") && report.contains("main.tf:2"),
        "{report}"
    );
    let uses = repo.tofu(&format!("why {}", oci.source("net"))).ok().stdout;
    assert!(uses.contains("v1.0.0"), "{uses}");

    repo.call_module(&oci.source("net?tag=v1"));
    let report = repo.tofu("outdated").ok().stdout;
    assert!(!report.contains("main.tf:2"), "{report}");
}

#[test]
fn an_export_serves_a_machine_without_the_registry() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    oci.push("net", "v1", &Artifact::module("first"));
    repo.append("main.tf", &module("m", &oci.source("net//sub?tag=v1")));
    repo.tofu("cache export ../packages").ok();
    forget_all(&repo);
    repo.tofu("cache import ../packages").ok();
    repo.tofu("init -offline").ok().asks_nothing();
    assert_eq!(repo.mark(".", "m"), "sub of first");
    assert!(
        repo.read(LOCK_FILE)
            .contains(&zh("1.0.0", &this_platform()))
    );
}

#[test]
fn a_mirrors_tags_are_its_versions_on_every_page() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    oci.push("providers/anvil", "1.2.0_build", &anvil("1.2.0+build"));
    let page = |path: &str, headers: &[(&str, &str)], tags: &[&str]| {
        let path = format!("v2/providers/anvil/tags/{path}");
        let body = json!({"tags": tags}).to_string();
        repo.registry.serve(&path, 200, headers, body);
    };
    let link = [(
        "Link",
        "</v2/providers/anvil/tags/more?last=x>; rel=\"next\"",
    )];
    page("list", &link, &["1.0.0", "latest", "v3.0.0", "2.0.0-rc1"]);
    page("more", &[], &["1.2.0_build"]);

    repo.tofu("init").ok().says("ncomplete");
    assert_eq!(repo.locked("."), ["anvil 1.2.0+build"]);
    let lock = repo.read(LOCK_FILE);
    assert!(
        lock.contains(&zh("1.2.0+build", &this_platform())),
        "{lock}"
    );
    assert_eq!(lock.matches("h1:").count() + lock.matches("zh:").count(), 2);
    repo.remove(".terraform");
    repo.tofu("init").ok().asks_nothing();

    page("more", &[], &["4"]);
    repo.tofu("init -upgrade").run().fails("has no tag 4.0.0");
}

#[test]
fn a_mirror_may_lack_a_provider_but_not_deny_it() {
    let repo = Sandbox::new();
    mirrored(&repo);
    for (status, code, message) in [
        (404, None, "Provider not found"),
        (404, Some("NAME_UNKNOWN"), "Provider not found"),
        (400, Some("NAME_INVALID"), "Provider not found"),
        (404, Some("DENIED"), "404"),
        (403, Some("DENIED"), "Not authorised"),
    ] {
        let body = code.map(|code| json!({"errors": [{"code": code}]}).to_string());
        let path = "v2/providers/anvil/tags/list";
        repo.registry
            .serve(path, status, &[], body.unwrap_or_default());
        repo.tofu("init").run().fails(message);
    }
}

#[test]
fn a_version_that_the_mirror_lacks_is_not_taken_from_a_later_method() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    repo.publish_provider("anvil", "2.0.0");
    repo.configure(&mirror(&oci.front.host, "direct {}"));
    repo.tofu("init").run().fails("has no tag 2.0.0");
}

#[test]
fn exactly_one_entry_of_the_index_must_be_for_the_platform() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    let own = this_platform();
    let changed =
        |change: fn(&mut Value)| anvil("1.0.0").with(|index| change(&mut index["manifests"][0]));
    for (artifact, message) in [
        (Artifact::module("m"), "its Content-Type"),
        (
            Artifact::provider("anvil", "1.0.0", &[&own, &own]),
            "more than one",
        ),
        (
            changed(|entry| entry["platform"] = Value::Null),
            "no platform",
        ),
        (
            changed(|entry| entry["mediaType"] = "other".into()),
            "mediaType",
        ),
        (
            changed(|entry| entry["artifactType"] = "other".into()),
            "not available",
        ),
        (
            changed(|entry| entry["platform"]["os.version"] = "1".into()),
            "not available",
        ),
    ] {
        oci.push("providers/anvil", "1.0.0", &artifact);
        repo.tofu("init").run().fails(message);
    }
    let with_variant = changed(|entry| entry["platform"]["variant"] = "v8".into());
    oci.push("providers/anvil", "1.0.0", &with_variant);
    repo.tofu("init").ok();
}

#[test]
fn the_layer_must_be_in_the_lock_entry_before_it_is_downloaded() {
    let repo = Sandbox::new();
    mirrored(&repo);
    repo.tofu("init").ok();
    let (lock, own) = (repo.read(LOCK_FILE), zh("1.0.0", &this_platform()));
    for (replacement, message) in [
        (String::new(), "the lock file has none"),
        (
            format!("\"{}\",", zh("1.0.0", OTHER)),
            "other platforms only",
        ),
        (
            format!("\"{}\",", zh("0.0.1", OTHER)),
            "seems to have changed",
        ),
    ] {
        repo.write(
            LOCK_FILE,
            lock.replace(&format!("\"{own}\","), &replacement),
        );
        repo.remove(".terraform");
        let run = repo.tofu("init").run().fails(message).says(&own);
        assert_eq!(run.requests_for("/blobs/"), 0);
        forget_all(&repo);
    }
}

#[test]
fn a_faulty_template_drops_its_block() {
    let repo = Sandbox::pinned();
    let oci = OciRegistry::open(&repo);
    for (template, include, message) in [
        ("${namespace}/${type}", "*/*/*", "must use hostname"),
        ("${hostname}/type", "*/*/*", "must use namespace"),
        ("${lower(type)}", "acme/*", "the template fails"),
        ("${other}", "acme/alpha", "not among its variables"),
        ("${{a = type}[hostname]}", "acme/*", "the template fails"),
        ("${type}:v1", "acme/*", "a tag or a digest"),
    ] {
        let host = &oci.front.host;
        repo.configure(&installation(&format!(
            "oci_mirror {{\nrepository_template = \"{host}/{template}\"\ninclude = [\"{include}\"]\n}}\ndirect {{}}"
        )));
        repo.tofu("init").ok().says(message);
    }
    assert!(oci.front.take().is_empty());
}

#[test]
fn providers_lock_takes_a_template_and_ignores_the_block() {
    let repo = Sandbox::new();
    let oci = mirrored(&repo);
    repo.tofu("providers lock")
        .run()
        .fails("Provider not found");

    let flag = format!("-oci-mirror={}/providers/{{type}}", oci.front.host);
    let platforms = format!("-platform={} -platform={OTHER}", this_platform());
    repo.tofu(&format!("providers lock {flag} {platforms}"))
        .ok();
    let lock = repo.read(LOCK_FILE);
    assert!(lock.contains(&zh("1.0.0", OTHER)), "{lock}");
    assert_eq!(lock.matches("h1:").count(), 2);
    repo.tofu("init -lockfile=readonly").ok();

    for (flags, message) in [
        (format!("{flag} -fs-mirror=."), "mutually exclusive"),
        (format!("{flag} -net-mirror=x"), "mutually exclusive"),
        (format!("{flag}/{{name}}"), "can stand in braces"),
    ] {
        repo.tofu(&format!("providers lock {flags}"))
            .run()
            .fails(message);
    }
}
