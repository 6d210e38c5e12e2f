//! The cache and the stamp in `testdata/`, which an earlier build wrote, are still understood.

use std::path::{Path, PathBuf};

use crate::support::oci::{Artifact, OciRegistry};
use crate::support::servers::Proxy;
use crate::support::*;

/// A `host` block's URLs are part of registry keys, so these must never change. They are reached only by proxy.
const CLI_CONFIG: &str = r#"host "registry.example.test" {
  services = {
    "modules.v1"   = "http://registry.example.test/v1/modules/"
    "providers.v1" = "http://registry.example.test/v1/providers/"
  }
}
"#;

fn recordings() -> [PathBuf; 2] {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    ["formats-v1", "formats-v2"].map(|name| testdata.join(name))
}

/// Has `command` write `cache` and `root` in `folder`, and removes what git would not keep or would be misled by.
fn record(repo: &Sandbox, folder: &Path, configuration: &str, command: &str) {
    let proxy = Proxy::to(&repo.registry);
    files::write(&repo.outside("cli.tfrc"), CLI_CONFIG);
    files::write(&folder.join("root/main.tf"), configuration);
    let call = repo.tfinit(&format!("-chdir={:?} {command}", folder.join("root")));
    call.env("TFINIT_CACHE_DIR", folder.join("cache"))
        .env("HTTP_PROXY", &proxy.url)
        .ok();
    remove_bookkeeping(folder);
}

fn remove_bookkeeping(folder: &Path) {
    for name in [".gitignore", "in-use.lock", "locks", "tmp"] {
        files::remove(&folder.join("cache/tfinit-v1").join(name));
    }
}

/// With `TFINIT_RECORD_IN` set, a recording is made there and stays. See `testdata/README.md`.
fn recording_folder(scratch: &Path) -> PathBuf {
    std::env::var_os("TFINIT_RECORD_IN").map_or(scratch.to_owned(), PathBuf::from)
}

fn open(folder: &Path) -> Sandbox {
    let repo = Sandbox::new();
    files::write(&repo.outside("cli.tfrc"), CLI_CONFIG);
    files::copy(&folder.join("cache"), &repo.cache());
    files::copy(&folder.join("root"), &repo.outside("repo"));
    repo
}

fn assert_cache_is_reused(folder: &Path, command: &str) {
    let repo = open(folder);
    repo.remove(".terraform");
    repo.ok("cache verify").says("Checked 2 packages");
    let run = repo.ok(command).asks_nothing();
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    if command.starts_with("init") {
        assert_eq!(run.ran("download"), [""; 0]);
        assert!(repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
    }
}

#[test]
fn the_recorded_cache_is_reused() {
    // It has the provider for one platform only.
    let command = if this_platform() == "linux_amd64" {
        "init -offline"
    } else {
        "get -offline"
    };
    for recording in recordings() {
        assert_cache_is_reused(&recording, command);
    }
}

#[test]
fn the_recorded_stamp_is_decoded_and_its_modules_are_kept() {
    let reasons = ["its stamp is of another format", "it has moved"];
    for (recording, reason) in recordings().iter().zip(reasons) {
        let repo = open(recording);
        repo.write(".terraform/modules/net/main.tf", "# kept\n");
        let run = repo
            .run("init -offline -explain")
            .never_says("damaged")
            .asks_nothing();
        // A stamp from another machine is stale for one reason or another, once it has been decoded.
        assert!(
            [reason, "the machine has restarted", "changed"]
                .iter()
                .any(|reason| run.stderr.contains(reason)),
            "{}",
            run.stderr
        );
        assert_eq!(repo.mark(".", "net"), "kept");
    }
}

#[test]
fn a_stamp_of_another_version_costs_a_run_and_no_module() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.write(STAMP, "tfinit stamp 999\nsomething new");
    repo.write(".terraform/modules/net/main.tf", "# kept\n");
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "net"), "kept");
    repo.ok("init").does_nothing();
}

#[test]
fn a_recording_made_now_is_reused() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = recording_folder(scratch.path());
    record(&Sandbox::stocked(), &folder, &hcl::pinned_root(), "init");
    assert_cache_is_reused(&folder, "init -offline");
}

fn assert_sparse_root_is_filled_up(folder: &Path) {
    const GUIDE: &str = ".terraform/modules/net/docs/guide.md";
    let repo = open(folder);
    assert!(!files::below(&repo.in_cache("packs")).is_empty());
    repo.ok("cache verify").says("Checked 1 package");

    // A marker that is not understood would have the copy placed again, which loses this edit.
    repo.write(".terraform/modules/net/main.tf", "# kept\n");
    repo.ok("init -offline -sparse");
    assert!(!repo.exists(GUIDE));
    repo.ok("init -offline").asks_nothing();
    assert_eq!(repo.read(GUIDE), "A guide.\n");
    assert_eq!(repo.mark(".", "net"), "kept");
    assert!(!repo.exists(".terraform/modules/net/.tfinit-sparse"));

    repo.remove(".terraform");
    repo.ok("init -offline").asks_nothing();
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn the_recorded_sparse_root_is_filled_up_from_the_recorded_pack() {
    let recording = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/sparse-v1");
    assert_sparse_root_is_filled_up(&recording);
}

#[test]
fn a_sparse_recording_made_now_is_filled_up() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = recording_folder(scratch.path());
    let repo = Sandbox::new();
    let files = [
        ("docs/guide.md", "A guide.\n"),
        ("main.tf", "# net 1.0.0\n"),
    ];
    repo.registry
        .publish_module("acme/net/any", "1.0.0", Delivery::Zip, &files)
        .unwrap();
    let configuration = hcl::registry_module("net", "1.0.0");
    record(&repo, &folder, &configuration, "get -sparse");
    assert_sparse_root_is_filled_up(&folder);
}

fn assert_oci_module_is_reused(folder: &Path) {
    let repo = open(folder);
    repo.ok("cache verify").says("Checked 1 package");
    repo.tofu("get -offline").ok();
    assert_eq!(repo.read(".terraform/modules/net/NOTES"), "later\n");
}

#[test]
fn the_recorded_oci_manifest_and_ordered_package_are_reused() {
    assert_oci_module_is_reused(&Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/oci-v1"));
}

#[test]
fn an_oci_recording_made_now_is_reused() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = recording_folder(scratch.path());
    let repo = Sandbox::new();
    let oci = OciRegistry::open(&repo);
    let files = [
        ("main.tf", ""),
        ("notes", "earlier\n"),
        ("NOTES", "later\n"),
    ];
    let artifact = Artifact::module_of(zip_of(&files).unwrap());
    oci.push("net", "v1", &artifact);
    let source = oci.source(&format!("net?digest={}", artifact.digest()));
    repo.write("main.tf", hcl::module("net", &source));
    let call = repo.tofu("get");
    call.env("TFINIT_CACHE_DIR", folder.join("cache")).ok();
    remove_bookkeeping(&folder);
    files::write(&folder.join("root/main.tf"), repo.read("main.tf"));
    assert_oci_module_is_reused(&folder);
}
