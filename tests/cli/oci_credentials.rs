//! Which login an OCI registry gets, and where it must not go.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::oci::{Artifact, OciRegistry, digest_of, mirror};
use crate::support::scripted::{Asked, head};
use crate::support::tls::TlsFront;
use crate::support::*;

const PASSWORD: &str = "dummy-password";

fn authorization(asked: &Asked) -> Option<&str> {
    asked.headers.get("authorization").map(String::as_str)
}

fn encoded(user: &str) -> String {
    BASE64_STANDARD.encode(format!("{user}:{PASSWORD}"))
}

fn challenge(header: &str) -> String {
    head(401, &[("WWW-Authenticate", header)], 0)
}

fn with_body(body: Value) -> String {
    let body = body.to_string();
    head(200, &[], body.len()) + &body
}

/// Lets in any user who has a password.
fn basic_gate(asked: &Asked) -> Option<String> {
    let has_login = authorization(asked).is_some_and(|value| value.starts_with("Basic "));
    (!has_login).then(|| challenge("Basic realm=\"test\""))
}

fn block(label: &str, user: &str) -> String {
    format!(
        "oci_credentials \"{label}\" {{\nusername = \"{user}\"\npassword = \"{PASSWORD}\"\n}}\n"
    )
}

fn auths(key: &str, user: &str) -> String {
    json!({"auths": {key: {"auth": encoded(user)}}}).to_string()
}

/// A helper whose user is its own name.
#[cfg(target_os = "linux")]
fn install_helper(repo: &Sandbox, name: &str) {
    let answer = json!({"Username": name, "Secret": PASSWORD});
    let script = format!("echo \"$1 $(cat)\" >> \"$HOME/asked\"; echo '{answer}'");
    files::write_script(
        &repo.outside(&format!("bin/docker-credential-{name}")),
        &script,
    );
}

fn publish_and_call(repo: &Sandbox, oci: &OciRegistry<'_>) {
    oci.push("acme/net", "latest", &Artifact::module("m"));
    repo.call_module(&oci.source("acme/net"));
}

fn upgrade(repo: &Sandbox) -> Run {
    let call = repo.tofu("init -upgrade");
    let call = call.env("XDG_RUNTIME_DIR", repo.outside("run"));
    call.run().never_says(PASSWORD)
}

/// The user of the last request of a successful run, whose first request has no login.
#[track_caller]
fn user(repo: &Sandbox, oci: &OciRegistry<'_>) -> String {
    oci.front.take();
    upgrade(repo).ok();
    let asked = oci.front.take();
    assert_eq!(authorization(&asked[0]), None);
    let header = authorization(asked.last().unwrap()).unwrap();
    let login = BASE64_STANDARD.decode(&header["Basic ".len()..]).unwrap();
    let login = String::from_utf8(login).unwrap();
    login.replace(&format!(":{PASSWORD}"), "")
}

#[test]
#[cfg(target_os = "linux")]
fn the_most_specific_login_wins_and_of_equals_the_first() {
    let repo = Sandbox::new();
    let oci = OciRegistry::behind(&repo, basic_gate);
    let host = oci.front.host.as_str();
    publish_and_call(&repo, &oci);
    let unusable = json!({"auths": {host: {}, format!("https://{host}"): {"auth": encoded("x")}}});
    repo.write("../home/.dockercfg", unusable.to_string());
    repo.write(
        "../home/.netrc",
        format!("machine {host} login x password y"),
    );
    upgrade(&repo).fails("needs credentials");

    for name in ["store", "default", "by-host"] {
        install_helper(&repo, name);
    }
    let mut docker = json!({"credsStore": "store"});
    repo.write("../home/.dockercfg", docker.to_string());
    assert_eq!(user(&repo, &oci), "store");
    assert_eq!(repo.read("../home/asked"), format!("get https://{host}\n"));
    repo.configure("oci_default_credentials { docker_credentials_helper = \"default\" }");
    assert_eq!(user(&repo, &oci), "default");
    docker["credHelpers"] = json!({host: "by-host"});
    repo.write("../home/.dockercfg", docker.to_string());
    assert_eq!(user(&repo, &oci), "by-host");
    for file in [
        "home/.docker/config.json",
        "home/.config/containers/auth.json",
        "run/containers/auth.json",
    ] {
        files::write(&repo.outside(file), auths(host, file));
        assert_eq!(user(&repo, &oci), file);
    }
    repo.configure(&(block(host, "block") + &block(&format!("{host}/ac"), "other")));
    assert_eq!(user(&repo, &oci), "block");
    repo.write("../home/.dockercfg", auths(&format!("{host}/acme"), "path"));
    assert_eq!(user(&repo, &oci), "path");
    repo.write("../home/.docker/config.json", "{");
    assert_eq!(user(&repo, &oci), "block");
}

#[test]
fn the_default_block_replaces_the_files_or_turns_them_off() {
    let repo = Sandbox::new();
    let oci = OciRegistry::behind(&repo, basic_gate);
    let host = &oci.front.host;
    publish_and_call(&repo, &oci);
    repo.write("../home/.docker/config.json", auths(host, "usual"));
    let defaults = |body: &str| repo.configure(&format!("oci_default_credentials {{\n{body}\n}}"));
    let (off, named) = (
        "discover_ambient_credentials = false",
        "docker_style_config_files = [\"named.json\"]",
    );

    defaults(off);
    upgrade(&repo).fails("needs credentials");
    defaults(named);
    upgrade(&repo).fails("named.json cannot be used: it does not exist");
    repo.write("../named.json", json!({"auths": PASSWORD}).to_string());
    upgrade(&repo).fails("line 1 is not JSON");
    repo.write("../named.json", auths(host, "named"));
    assert_eq!(user(&repo, &oci), "named");
    defaults(&format!("{off}\n{named}"));
    upgrade(&repo)
        .ok()
        .says("needs discover_ambient_credentials");
}

#[test]
fn a_faulty_block_is_reported_and_dropped() {
    let repo = Sandbox::new();
    repo.write("main.tf", "");
    let helper = |label, name| {
        format!("oci_credentials \"{label}\" {{ docker_credentials_helper = \"{name}\" }}")
    };
    for (text, message) in [
        (
            block("r.test", "a") + &block("r.test", "b"),
            "an earlier one",
        ),
        (
            block("r.test", "a").replace("username", "access_token"),
            "exactly one of",
        ),
        (block("r.test/a:v1", "a"), "its label"),
        (helper("r.test/a", "pass"), "no path"),
        (helper("r.test", "../pass"), "a name, not a path"),
    ] {
        repo.configure(&text);
        upgrade(&repo).ok().says(message);
    }
}

#[test]
fn a_helper_runs_only_after_a_challenge() {
    let repo = Sandbox::new();
    repo.configure("oci_default_credentials { docker_credentials_helper = \"test\" }");
    publish_and_call(&repo, &OciRegistry::open(&repo));
    upgrade(&repo).ok();

    publish_and_call(&repo, &OciRegistry::behind(&repo, basic_gate));
    upgrade(&repo).fails("install docker-credential-test");
    let identity = json!({"Username": "<token>", "Secret": PASSWORD});
    for (script, message) in [
        (
            "echo credentials not found in native keychain; exit 1",
            "needs credentials",
        ),
        (&format!("echo '{identity}'"), "identity token"),
        (&format!("echo {PASSWORD}"), "no JSON"),
        ("echo locked >&2; exit 1", "it failed. locked"),
    ] {
        files::write_script(&repo.outside("bin/docker-credential-test"), script);
        upgrade(&repo).fails(message);
    }
}

/// Its realm issues a token for one repository, to anyone.
fn token_gate(asked: &Asked) -> Option<String> {
    if asked.target.starts_with("/token?") {
        let scope = asked.target.split("%3A").nth(1)?.replace("%2F", "/");
        return Some(with_body(json!({"token": format!("dummy-token-{scope}")})));
    }
    let repository: Vec<_> = asked.target.split('/').skip(2).take(2).collect();
    let issued = format!("Bearer dummy-token-{}", repository.join("/"));
    let realm = format!("https://{}/token", asked.headers["host"]);
    (authorization(asked) != Some(&issued))
        .then(|| challenge(&format!("Bearer realm=\"{realm}\",service=\"test\"")))
}

#[test]
fn each_repository_gets_one_token_and_none_is_kept() {
    let repo = Sandbox::new();
    let oci = OciRegistry::behind(&repo, token_gate);
    let host = &oci.front.host;
    publish_and_call(&repo, &oci);
    let anvil = Artifact::provider("anvil", "1.0.0", &[&this_platform()]);
    oci.push("providers/anvil", "1.0.0", &anvil);
    repo.append("main.tf", &hcl::provider("anvil", "1.0.0"));
    repo.configure(&(mirror(host, "") + &block(&format!("{host}/acme"), "user")));
    upgrade(&repo).ok().never_says("dummy-token");

    let asked = oci.front.take();
    let for_tokens = asked
        .iter()
        .filter(|asked| asked.target.starts_with("/token"));
    let mut for_tokens: Vec<_> = for_tokens
        .map(|asked| (asked.target.as_str(), authorization(asked)))
        .collect();
    for_tokens.sort();
    let login = format!("Basic {}", encoded("user"));
    let expected = [
        (
            "/token?scope=repository%3Aacme%2Fnet%3Apull&service=test",
            Some(&*login),
        ),
        (
            "/token?scope=repository%3Aproviders%2Fanvil%3Apull&service=test",
            None,
        ),
    ];
    assert_eq!(for_tokens, expected);
    for secret in [PASSWORD, "dummy-token", &encoded("user")] {
        for folder in [repo.cache(), repo.path("")] {
            assert!(files::containing(&folder, secret).is_empty(), "{secret}");
        }
    }
}

#[test]
fn a_configured_access_token_spares_the_realm() {
    let repo = Sandbox::new();
    let oci = OciRegistry::behind(&repo, token_gate);
    publish_and_call(&repo, &oci);
    for (token, code) in [("dummy-token-acme/net", 0), ("dummy-token-expired", 1)] {
        repo.configure(&format!(
            "oci_credentials \"{}\" {{\naccess_token = \"{token}\"\nrefresh_token = \"unused\"\n}}",
            oci.front.host
        ));
        assert_eq!(upgrade(&repo).never_says(token).code, Some(code));
    }
    let asked = oci.front.take();
    assert!(asked.iter().all(|asked| asked.target.starts_with("/v2/")));
}

#[test]
fn a_token_that_expires_before_the_layer_is_renewed() {
    let repo = Sandbox::new();
    let issued = Arc::new(AtomicUsize::new(0));
    let count = issued.clone();
    let oci = OciRegistry::behind(&repo, move |asked| {
        if asked.target.starts_with("/token") {
            let serial = count.fetch_add(1, Ordering::Relaxed);
            return Some(with_body(json!({"access_token": serial.to_string()})));
        }
        let wanted = format!("Bearer {}", u8::from(asked.target.contains("/blobs/")));
        let header = format!("Bearer realm=\"https://{}/token\"", asked.headers["host"]);
        (authorization(asked) != Some(&wanted)).then(|| challenge(&header))
    });
    publish_and_call(&repo, &oci);
    upgrade(&repo).ok();
    assert_eq!(issued.load(Ordering::Relaxed), 2);
}

#[test]
fn no_login_follows_a_redirect_or_a_link_to_another_origin() {
    let repo = Sandbox::new();
    let oci = OciRegistry::behind(&repo, basic_gate);
    let elsewhere = TlsFront::start(&repo.registry, |asked| {
        let header = format!("Bearer realm=\"https://{}/token\"", asked.headers["host"]);
        (asked.target == "/challenge").then(|| challenge(&header))
    });
    publish_and_call(&repo, &oci);
    repo.configure(&block(&oci.front.host, "user"));
    let serve = |path: &str, status, header: (&str, &str), body: &str| {
        let path = format!("v2/acme/net/{path}");
        repo.registry.serve(&path, status, &[header], body);
    };
    let url = |path: &str| format!("https://{}/{path}", elsewhere.host);

    let zip = Artifact::module("m").blobs.remove(0);
    let blob = format!("blobs/{}", digest_of(&zip));
    serve(&blob, 307, ("Location", &url("zip")), "");
    repo.registry.serve("zip", 200, &[], zip);
    upgrade(&repo).ok();

    let link = format!("<{}>; rel=\"next\"", url("page"));
    serve("tags/list", 200, ("Link", &link), "{}");
    repo.registry.serve("page", 200, &[], "{}");
    repo.tofu("outdated").ok();

    serve("manifests/latest", 307, ("Location", &url("challenge")), "");
    upgrade(&repo).fails("Not authorised");

    let asked = elsewhere.take();
    let seen = asked
        .iter()
        .map(|asked| (&*asked.target, authorization(asked)));
    let expected = [("/zip", None), ("/page", None), ("/challenge", None)];
    assert_eq!(seen.collect::<Vec<_>>(), expected);
}

#[test]
fn a_password_is_not_sent_to_a_realm_without_https() {
    let repo = Sandbox::new();
    let header = format!("Bearer realm=\"{}\"", repo.registry.url("token"));
    let oci = OciRegistry::behind(&repo, move |_| Some(challenge(&header)));
    publish_and_call(&repo, &oci);
    repo.configure(&block(&oci.front.host, "user"));
    upgrade(&repo).fails("which is not https").asks_nothing();
}
