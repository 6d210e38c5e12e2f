//! Past each stated limit there is a refusal that names it, under a cap on processor time.

use std::fs::File;
use std::os::unix::fs::symlink;

use crate::support::*;

#[track_caller]
fn refuses(repo: &Sandbox, limit: &str) {
    repo.limited("-t 60", "init")
        .run()
        .fails(&format!("limit of {limit}"));
}

/// A file of this size that takes no space.
fn sparse(repo: &Sandbox, path: &str, size: u64) {
    File::create(repo.path(path))
        .unwrap()
        .set_len(size)
        .unwrap();
}

#[test]
fn a_configuration_file_has_a_largest_size() {
    let repo = Sandbox::new();
    sparse(&repo, "main.tf", (64 << 20) + 1);
    refuses(&repo, "67108864 bytes in a configuration file");
}

#[test]
fn a_state_file_has_a_largest_size() {
    let repo = Sandbox::new();
    repo.write("main.tf", "");
    sparse(&repo, "terraform.tfstate", (2 << 30) + 1);
    refuses(&repo, "2147483648 bytes in a state file");
}

#[test]
fn nesting_is_bounded() {
    let repo = Sandbox::new();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    repo.write("main.tf", format!("locals {{\n  x = {}\n}}\n", nested(500)));
    repo.ok("init");
    repo.write(
        "main.tf",
        format!("locals {{\n  x = {}\n}}\n", nested(100_000)),
    );
    refuses(&repo, "512 levels of nesting");
}

#[test]
fn nesting_in_json_is_bounded() {
    let repo = Sandbox::new();
    repo.write(
        "main.tf.json",
        format!(
            "{{\"locals\":{{\"x\":{}{}}}}}",
            "[".repeat(100_000),
            "]".repeat(100_000)
        ),
    );
    refuses(&repo, "128 levels of nesting in JSON");
}

#[test]
fn a_chain_of_references_is_bounded() {
    let repo = Sandbox::new();
    let chain: String = (0..200)
        .map(|index| format!("  l{index} = local.l{}\n", index + 1))
        .collect();
    repo.write(
        "main.tf",
        format!(
            "locals {{\n{chain}  l200 = \"./m\"\n}}\n{}",
            hcl::module("m", "${local.l0}")
        ),
    );
    refuses(&repo, "128 locals and variables");
}

#[test]
fn module_depth_is_bounded() {
    let repo = Sandbox::new();
    repo.call_module("./m0");
    (0..70).for_each(|level| {
        repo.write(
            &format!("m{level}/main.tf"),
            hcl::module("m", &format!("../m{}", level + 1)),
        )
    });
    refuses(&repo, "64 levels of module calls");
}

#[test]
fn module_count_is_bounded() {
    let repo = Sandbox::new();
    let calls = |source: &str| {
        (0..40)
            .map(|index| hcl::module(&format!("m{index}"), source))
            .collect::<String>()
    };
    repo.write("main.tf", calls("./m0"));
    (0..5).for_each(|level| {
        repo.write(
            &format!("m{level}/main.tf"),
            calls(&format!("../m{}", level + 1)),
        )
    });
    repo.write("m5/main.tf", "");
    refuses(&repo, "50000 module calls in one root");
}

#[test]
fn a_registrys_reply_has_a_largest_size() {
    let repo = Sandbox::pinned();
    repo.registry.serve(
        "v1/providers/acme/alpha/versions",
        200,
        &[],
        vec![b' '; (64 << 20) + 1],
    );
    refuses(&repo, "67108864 bytes in a registry's reply");
}

#[test]
fn a_download_has_a_largest_size() {
    let repo = Sandbox::new();
    let server = servers::replying(format!(
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
        5_u64 << 30
    ));
    repo.call_module(&format!("{server}/m.zip"));
    refuses(&repo, "4294967296 bytes in a download");
}

#[test]
fn the_entries_of_a_package_are_bounded() {
    let repo = Sandbox::new();
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Directory);
    header.set_size(0);
    header.set_mode(0o755);
    header.set_path("again/").unwrap();
    header.set_cksum();
    let mut archive = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..200_001).for_each(|_| std::io::Write::write_all(&mut archive, header.as_bytes()).unwrap());
    repo.registry
        .serve("m.tar.gz", 200, &[], archive.finish().unwrap());
    repo.call_module(&repo.registry.url("m.tar.gz"));
    refuses(&repo, "200000 files and folders in a package");
}

#[test]
fn redirects_and_indirections_are_bounded() {
    let repo = Sandbox::new();
    repo.registry
        .serve("loop.zip", 302, &[("Location", "/loop.zip")], "");
    repo.registry.serve(
        "page",
        200,
        &[("X-Terraform-Get", &repo.registry.url("page"))],
        "",
    );
    for path in ["loop.zip", "page"] {
        repo.call_module(&repo.registry.url(path));
        refuses(&repo, "10 redirects");
    }
}

#[test]
fn a_loop_of_links_is_refused() {
    let repo = Sandbox::new();
    symlink("loop", repo.path("loop")).unwrap();
    repo.call_module("./loop");
    refuses(&repo, "255 links in one path");
}

#[test]
fn a_cycle_of_local_modules_is_named() {
    let repo = Sandbox::new();
    repo.call_module("./ping");
    repo.write("ping/main.tf", hcl::module("pong", "../pong"));
    repo.write("pong/main.tf", hcl::module("ping", "../ping"));
    repo.run("init")
        .fails("Module cycle")
        .says("ping")
        .says("pong");
}

#[test]
fn a_package_that_calls_itself_is_named() {
    let repo = Sandbox::new();
    let call = hcl::registry_module("net", "1.0.0");
    repo.registry
        .publish_module(
            "acme/net/any",
            "1.0.0",
            Delivery::Zip,
            &[("main.tf", &call)],
        )
        .unwrap();
    repo.write("main.tf", call);
    repo.run("init").fails("Module cycle").says("net");
}
