//! Past each stated limit there is a refusal that names it, under caps on memory and processor time.

use std::fs::File;
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rustix::process::Resource;
use zip::write::SimpleFileOptions;

use crate::support::*;

const MOST_SECONDS: u64 = 60;
/// Threads' stacks count whole, used or not, so the number of workers is fixed too.
const MOST_MEMORY: u64 = 400 << 20;

fn capped_init(repo: &Sandbox) -> Call {
    repo.tfinit("init -jobs=2")
        .cap(Resource::Cpu, MOST_SECONDS)
        .cap(Resource::Data, MOST_MEMORY)
}

#[track_caller]
fn refuses(repo: &Sandbox, limit: &str) {
    capped_init(repo).run().fails(&format!("limit of {limit}"));
}

/// A file of this size that takes no space.
fn sparse(repo: &Sandbox, path: &str, size: u64) {
    File::create(repo.path(path))
        .unwrap()
        .set_len(size)
        .unwrap();
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A zip whose directory gives each of its files this size. Real ones would take minutes to write.
fn zip_declaring(files: usize, size: u32) -> Vec<u8> {
    const SIZE_FIELD: usize = 24;
    let entries: Vec<_> = (0..files).map(|index| (index.to_string(), "")).collect();
    let mut zip = zip_of(&entries).unwrap();
    let records: Vec<_> = memchr::memmem::find_iter(&zip, b"PK\x01\x02").collect();
    for record in records {
        zip[record + SIZE_FIELD..][..4].copy_from_slice(&size.to_le_bytes());
    }
    zip
}

#[test]
fn a_configuration_file_has_a_largest_size() {
    for name in ["big.tf", "big.tf.json", "terraform.tfvars", LOCK_FILE] {
        let repo = Sandbox::new();
        let variable = "variable \"to\" {\n  default = \"./m\"\n  const = true\n}\n";
        repo.write("main.tf", hcl::module("m", "${var.to}") + variable);
        repo.write("m/main.tf", "");
        sparse(&repo, name, (64 << 20) + 1);
        refuses(&repo, "67108864 bytes in a configuration file");
    }
}

#[test]
fn a_configuration_file_of_the_largest_size_is_read() {
    let repo = Sandbox::new();
    let line = "#".repeat(1023) + "\n";
    repo.write("main.tf", line.repeat(64 << 10));
    capped_init(&repo).ok();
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
    capped_init(&repo).ok();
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
fn nesting_in_an_evaluated_expression_is_bounded() {
    let repo = Sandbox::new();
    repo.write("m/main.tf", "");
    let call = |depth| {
        let source = "(".repeat(depth) + "\"./m\"" + &")".repeat(depth);
        format!("locals {{\n  to = {source}\n}}\n") + &hcl::module("m", "${local.to}")
    };
    repo.write("main.tf", call(60));
    capped_init(&repo).ok();
    repo.write("main.tf", call(65));
    capped_init(&repo).run().fails("nested this deeply");
}

/// Each local is twice the one before, so a short file describes a terabyte.
#[test]
fn an_evaluated_value_has_a_largest_size() {
    let repo = Sandbox::new();
    let doubling: String = (0..40)
        .map(|index| {
            format!(
                "  l{} = \"${{local.l{index}}}${{local.l{index}}}\"\n",
                index + 1
            )
        })
        .collect();
    let locals = format!("locals {{\n  l0 = \"x\"\n{doubling}}}\n");
    repo.write("main.tf", locals + &hcl::module("m", "./${local.l40}"));
    capped_init(&repo).run().fails("this large");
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

/// Seventeen packages each call the next twice. The limit is met before any of them is copied.
#[test]
fn a_fan_out_of_packages_is_refused_before_it_is_placed() {
    let repo = Sandbox::new();
    let mut calls = String::new();
    for level in 0..17 {
        let url = repo
            .registry
            .publish_archive(&format!("{level}.zip"), &[("main.tf", &calls)])
            .unwrap();
        calls = hcl::module("a", &url) + &hcl::module("b", &url);
    }
    repo.write("main.tf", calls);
    refuses(&repo, "50000 module calls in one root");
    assert_eq!(files::below(&repo.path("")), [repo.path("main.tf")]);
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

/// A gzip file may be many members in a row, so a small one can stand for gigabytes of zeros.
#[test]
fn an_unpacked_module_has_a_largest_size() {
    let repo = Sandbox::new();
    let mut header = tar::Header::new_gnu();
    header.set_size(3 << 30);
    header.set_mode(0o644);
    header.set_path("zeros").unwrap();
    header.set_cksum();
    let archive = [gzip(header.as_bytes()), gzip(&[0; 1 << 20]).repeat(3 << 10)].concat();
    repo.registry.serve("m.tar.gz", 200, &[], archive);
    repo.call_module(&repo.registry.url("m.tar.gz"));
    refuses(&repo, "2147483648 bytes in an unpacked module package");
    assert_eq!(
        files::below(&repo.in_cache("tmp")),
        [""; 0].map(PathBuf::from)
    );
}

#[test]
fn an_unpacked_provider_has_a_largest_size() {
    let repo = Sandbox::new();
    let options = ProviderOptions {
        platforms: vec![this_platform()],
        zip: Some(zip_declaring(3, 3 << 30)),
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.write("main.tf", hcl::provider("alpha", "1.0.0"));
    refuses(&repo, "8589934592 bytes in an unpacked provider");
}

#[test]
fn the_entries_of_a_zip_are_bounded() {
    let repo = Sandbox::new();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for index in 0..200_001 {
        zip.start_file(index.to_string(), stored).unwrap();
    }
    let archive = zip.finish().unwrap().into_inner();
    repo.registry.serve("m.zip", 200, &[], archive);
    repo.call_module(&repo.registry.url("m.zip"));
    refuses(&repo, "200000 files and folders in a package");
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
    (0..200_001).for_each(|_| archive.write_all(header.as_bytes()).unwrap());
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
