//! Proxies, scanners, rate limits and encodings. TLS is in the suite `services`.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::scripted::{Scripted, head, reply};
use crate::support::*;

const GZIP: (&str, &str) = ("Content-Encoding", "gzip");
const VERSIONS: &str = "v1/modules/acme/net/any/versions";
const ONE_VERSION: &str = r#"{"modules": [{"versions": [{"version": "1.0.0"}]}]}"#;

/// It is longer than the stall timeout of [`impatient_init`].
const SILENCE: Duration = Duration::from_millis(2500);

fn gzipped(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn marked_zip() -> Vec<u8> {
    zip_of(&hcl::marked("one")).unwrap()
}

fn impatient_init(repo: &Sandbox) -> Run {
    let call = repo.tfinit("init");
    call.env("TF_REGISTRY_CLIENT_TIMEOUT", "1").run()
}

#[test]
fn a_socks_proxy_gets_the_login_and_resolves_the_name() {
    let repo = Sandbox::new();
    repo.registry.serve("m.zip", 200, &[], marked_zip());
    repo.call_module("http://files.example.test/m.zip");
    let proxy = socks::start(&repo.registry, "bob", "s3cr3t@work");
    let init = |scheme: &str, password: &str| {
        repo.remove(".terraform");
        let url = format!("{scheme}://bob:{password}@{proxy}");
        let run = repo.tfinit("init").env("HTTP_PROXY", url).run();
        run.never_says("s3cr3t")
    };
    for scheme in ["socks5", "socks5h"] {
        init(scheme, "s3cr3t%40work").ok();
        assert_eq!(repo.mark(".", "m"), "one");
    }
    init("socks5", "s3cr3t").fails("authentication failed");
    init("socks4", "s3cr3t").fails("Invalid proxy");
}

#[test]
fn a_version_list_is_asked_for_in_gzip() {
    let repo = Sandbox::stocked();
    let server = Scripted::start(|_, client| reply(client, 200, &[GZIP], gzipped(ONE_VERSION)));
    repo.registry
        .serve(VERSIONS, 302, &[("Location", &server.url)], "");
    repo.write("main.tf", hcl::registry_module("net", ">= 1.0.0"));
    repo.ok("init");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    assert_eq!(server.take()[0].headers["accept-encoding"], "gzip");
}

#[test]
fn a_package_that_comes_in_gzip_unasked_is_decoded_even_after_a_cut() {
    let repo = Sandbox::new();
    repo.registry
        .serve("m.zip", 200, &[GZIP], gzipped(marked_zip()));
    repo.registry.fault("m.zip", Fault::Truncate, Some(1));
    repo.call_module(&repo.registry.url("m.zip"));
    assert_eq!(repo.ok("init").requests_for("m.zip"), 2);
    assert_eq!(repo.mark(".", "m"), "one");
}

#[test]
fn a_reply_in_gzip_must_be_whole_and_is_held_to_the_limit_once_decoded() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::registry_module("net", ">= 1.0.0"));
    repo.registry.serve(VERSIONS, 200, &[GZIP], ONE_VERSION);
    repo.run("init").fails("gzip encoding is damaged");
    let huge = gzipped(vec![b' '; 1 << 20]).repeat(65);
    repo.registry.serve(VERSIONS, 200, &[GZIP], huge);
    repo.run("init")
        .fails("67108864 bytes in a registry's reply");
}

#[test]
fn a_redirect_keeps_its_query_byte_for_byte() {
    let repo = Sandbox::new();
    let signed = "/real.zip?z=1&name=UTF-8''a%2fb+c&Signature=x%3D~|";
    repo.registry
        .serve("m.zip", 302, &[("Location", signed)], "");
    repo.registry.serve("real.zip", 200, &[], marked_zip());
    repo.call_module(&repo.registry.url("m.zip"));
    assert_eq!(repo.ok("init").paths(), ["/m.zip", signed]);
}

#[test]
fn a_package_may_take_long_to_begin() {
    let repo = Sandbox::pinned();
    repo.registry.fault(".zip", Fault::Delay(SILENCE), None);
    let run = impatient_init(&repo).ok().says("Still waiting");
    assert_eq!(run.requests_for(".zip"), 2);
}

#[test]
fn a_scanner_may_send_the_head_and_hold_back_the_body() {
    let repo = Sandbox::new();
    let scanner = Scripted::start(|_, client| {
        let zip = marked_zip();
        client.write_all(head(200, &[], zip.len()).as_bytes())?;
        std::thread::sleep(SILENCE);
        client.write_all(&zip)
    });
    repo.call_module(&format!("{}/m.zip", scanner.url));
    impatient_init(&repo).ok();
    assert_eq!(scanner.take().len(), 1);
}

#[test]
fn a_rate_limit_uses_up_no_retries() {
    const REFUSALS: usize = 4;
    let repo = Sandbox::new();
    let count = AtomicUsize::new(0);
    let server = Scripted::start(
        move |_, client| match count.fetch_add(1, Ordering::Relaxed) {
            ..REFUSALS => reply(client, 429, &[("X-RateLimit-Reset", "0.05")], ""),
            _ => reply(client, 200, &[], marked_zip()),
        },
    );
    repo.call_module(&format!("{}/m.zip", server.url));
    repo.ok("init").says("Slowing down");
    assert_eq!(server.take().len(), REFUSALS + 1);
}

#[test]
fn a_host_that_bears_one_request_at_a_time_gets_that() {
    let repo = Sandbox::new();
    let in_flight = AtomicUsize::new(0);
    let server = Scripted::start(move |_, client| {
        let is_alone = in_flight.fetch_add(1, Ordering::SeqCst) == 0;
        std::thread::sleep(Duration::from_millis(20));
        in_flight.fetch_sub(1, Ordering::SeqCst);
        reply(client, if is_alone { 200 } else { 429 }, &[], marked_zip())
    });
    let call = |index| hcl::module(&format!("m{index}"), &format!("{}/{index}.zip", server.url));
    repo.write("main.tf", String::from_iter((0..30).map(call)));
    repo.ok("init");
    assert_eq!(repo.modules(".").len(), 30);
}

#[test]
fn a_rate_limit_without_end_is_given_up() {
    let repo = Sandbox::pinned();
    repo.registry
        .fault("alpha/versions", Fault::Status(429), None);
    impatient_init(&repo).fails("429");
}
