//! Modules from archives, pages that name another source, paths and buckets.

use std::io::Write;

use serde_json::json;

use crate::support::hcl::marked;
use crate::support::*;

#[track_caller]
fn installs(repo: &Sandbox, source: &str, mark: &str) -> Run {
    repo.remove(".terraform");
    repo.call_module(source);
    let run = repo.ok("init");
    assert_eq!(repo.mark(".", "m"), mark, "{source}");
    run
}

#[test]
fn an_archives_format_comes_from_its_name_or_its_query() {
    let repo = Sandbox::new();
    let tar_gz = tar_gz_of(&marked("tar")).unwrap();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    std::io::copy(&mut flate2::read::GzDecoder::new(&tar_gz[..]), &mut bzip2).unwrap();
    bzip2.flush().unwrap();
    let zip = zip_of(&marked("zip")).unwrap();
    let cases = [
        ("m.zip", "", zip.clone(), "zip"),
        ("m.tgz", "", tar_gz.clone(), "tar"),
        ("m.tar.bz2", "", bzip2.finish().unwrap(), "tar"),
        ("plain", "?archive=zip", zip, "zip"),
        ("wrong.zip", "?archive=tar.gz", tar_gz, "tar"),
    ];
    for (path, query, bytes, mark) in cases {
        repo.registry.serve(path, 200, &[], bytes);
        assert_eq!(
            installs(&repo, &(repo.registry.url(path) + query), mark).paths(),
            [format!("/{path}")]
        );
    }
}

#[test]
fn a_subdirectory_may_be_a_glob_with_one_match() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive(
            "m.zip",
            &[("top-1/a/main.tf", "# a"), ("top-1/b/main.tf", "# b")],
        )
        .unwrap();
    installs(&repo, &format!("{url}//*/b"), "b");
    repo.call_module(&format!("{url}//top-1/*"));
    repo.run("init").fails("Invalid subdirectory");
}

#[test]
fn a_checksum_is_enforced_and_makes_an_archive_lasting() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &marked("zip"))
        .unwrap();
    let sum = files::sha256(&zip_of(&marked("zip")).unwrap());
    installs(&repo, &format!("{url}?checksum=sha256:{sum}"), "zip");
    installs(&repo, &format!("{url}?checksum=sha256:{sum}"), "zip").asks_nothing();
    repo.registry
        .serve("SUMS", 200, &[], format!("{sum}  m.zip\n"));
    installs(
        &repo,
        &format!("{url}?checksum=file:{}", repo.registry.url("SUMS")),
        "zip",
    );
    repo.call_module(&format!("{url}?checksum=sha256:{}", "0".repeat(64)));
    repo.run("init").fails("Checksum mismatch");
}

#[test]
fn a_plain_url_is_fetched_once_a_run_and_never_remembered() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &marked("old"))
        .unwrap();
    installs(&repo, &url, "old");
    repo.registry
        .publish_archive("m.zip", &marked("new"))
        .unwrap();
    repo.write("more.tf", hcl::module("again", &url));
    assert_eq!(installs(&repo, &url, "new").paths(), ["/m.zip"]);
}

#[test]
fn a_page_names_the_source_in_a_header_or_a_meta_tag() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &[("main.tf", "# top"), ("sub/main.tf", "# sub")])
        .unwrap();
    repo.registry
        .serve("header", 200, &[("X-Terraform-Get", &url)], "");
    repo.registry.serve(
        "meta",
        200,
        &[],
        format!("<head><meta name=\"terraform-get\" content=\"{url}//sub\"></head>"),
    );
    assert_eq!(
        installs(&repo, &repo.registry.url("header"), "top").paths(),
        ["/header?terraform-get=1", "/m.zip"]
    );
    installs(&repo, &repo.registry.url("meta"), "sub");
}

#[test]
fn netrc_supplies_a_downloads_password() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &marked("private"))
        .unwrap();
    repo.registry.require_password("m.zip", "user", "word");
    repo.call_module(&url);
    repo.run("init").fails(".netrc");
    let host = url.split('/').nth(2).unwrap();
    repo.write(
        "../home/.netrc",
        format!("machine {host} login user password word\n"),
    );
    installs(&repo, &url, "private");
}

#[test]
fn an_absolute_path_is_linked_and_watched() {
    let repo = Sandbox::stocked();
    repo.write("../elsewhere/main.tf", "# elsewhere\n");
    installs(
        &repo,
        repo.outside("elsewhere").to_str().unwrap(),
        "elsewhere",
    )
    .asks_nothing();
    assert_eq!(
        repo.path(".terraform/modules/m").read_link().unwrap(),
        repo.outside("elsewhere")
    );
    repo.append("../elsewhere/main.tf", &hcl::provider("alpha", "1.0.0"));
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn packages_bring_their_own_modules_and_providers() {
    let repo = Sandbox::stocked();
    let content = [
        ("main.tf", hcl::module("part", "./part")),
        ("part/main.tf", hcl::pinned_root()),
    ];
    repo.registry
        .publish_module("acme/app/any", "1.0.0", Delivery::TarGz, &content)
        .unwrap();
    repo.write("main.tf", hcl::registry_module("app", "~> 1.0"));
    repo.ok("init");
    assert_eq!(
        repo.modules(".").keys().collect::<Vec<_>>(),
        ["app", "app.part", "app.part.net"]
    );
    assert_eq!(repo.mark(".", "app.part.net"), "net 1.0.0");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn gcs_gives_an_archive_or_all_below_a_prefix() {
    let repo = Sandbox::new();
    repo.registry
        .publish_archive("bucket/m.zip", &marked("archive"))
        .unwrap();
    repo.registry
        .serve("bucket/folder/main.tf", 200, &[], "# prefix\n");
    repo.registry
        .serve("bucket/folder/deep/notes", 200, &[], "notes");
    let listing = json!({"items": [{"name": "folder/main.tf"}, {"name": "folder/deep/notes"}]});
    repo.registry
        .serve("storage/v1/b/bucket/o", 200, &[], listing.to_string());
    repo.registry.require_token("/bucket/", "token");
    let init = || {
        repo.tfinit("init")
            .env("STORAGE_EMULATOR_HOST", repo.registry.url(""))
    };
    for (key, mark) in [("m.zip", "archive"), ("folder", "prefix")] {
        repo.call_module(&format!(
            "gcs::https://storage.example.test/storage/v1/bucket/{key}"
        ));
        init().run().fails("GOOGLE_OAUTH_ACCESS_TOKEN");
        init().env("GOOGLE_OAUTH_ACCESS_TOKEN", "token").ok();
        assert_eq!(repo.mark(".", "m"), mark);
    }
    assert_eq!(repo.read(".terraform/modules/m/deep/notes"), "notes");
}

#[test]
fn from_module_installs_and_writes_a_manifest_whatever_get_says() {
    for (text, records) in [(hcl::pinned_root(), 2), ("locals {}\n".to_owned(), 1)] {
        let repo = Sandbox::stocked();
        let files = [("main.tf", text)];
        let url = repo.registry.publish_archive("m.zip", &files).unwrap();
        repo.ok(&format!("init -get=false -from-module={url}"));
        let manifest = repo.read(".terraform/modules/modules.json");
        assert_eq!(manifest.matches("\"Key\"").count(), records);
    }
}

#[test]
fn from_module_fills_an_empty_root_only() {
    let repo = Sandbox::stocked();
    let url = repo
        .registry
        .publish_archive("m.zip", &[("main.tf", hcl::pinned_root())])
        .unwrap();
    repo.ok(&format!("init -from-module={url}"));
    assert_eq!(repo.read("main.tf"), hcl::pinned_root());
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
    repo.run(&format!("init -from-module={url}"))
        .fails("not empty");
}

#[test]
fn get_installs_modules_only_and_get_false_none() {
    let repo = Sandbox::pinned();
    repo.run("init -get=false").fails("Module not installed");
    assert_eq!(repo.ok("get").requests_for("providers"), 0);
    assert!(!repo.exists(LOCK_FILE));
    assert_eq!(repo.ok("init -get=false").requests_for("modules"), 0);
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

/// Offline, no request follows the search for a token.
#[test]
fn gcloud_is_asked_for_a_token_unless_a_variable_has_one() {
    let repo = Sandbox::new();
    let gcloud = r#"echo "$*" > "$HOME/asked"; echo t0k3n"#;
    files::write_script(&repo.outside("bin/gcloud"), gcloud);
    repo.call_module("gcs::https://storage.example.test/storage/v1/bucket/folder");
    let init = || repo.tfinit("init -offline");
    let run = init().env("GOOGLE_OAUTH_ACCESS_TOKEN", "other").run();
    run.fails("offline");
    assert!(!repo.exists("../home/asked"));
    init().run().fails("offline").never_says("t0k3n");
    assert_eq!(
        repo.read("../home/asked"),
        "auth application-default print-access-token\n"
    );
}

#[test]
fn a_leftover_folder_that_the_manifest_does_not_name_is_replaced() {
    let repo = Sandbox::pinned();
    repo.write(".terraform/modules/net/stray.tf", "locals {}\n");
    repo.ok("init");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    assert!(!repo.exists(".terraform/modules/net/stray.tf"));
}

#[test]
fn a_tree_that_cannot_be_resolved_changes_nothing_in_the_root() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.release("2.0.0");
    repo.replace("main.tf", "1.0.0", "2.0.0");
    repo.append("main.tf", &hcl::registry_module("unknown", "1.0.0"));
    let before = repo.tree();
    repo.run("init -upgrade").fails("unknown");
    repo.tree().assert_is(&before);
}

#[test]
fn a_version_that_its_publisher_moved_needs_refresh_and_upgrade() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.registry
        .publish_module("acme/net/any", "1.0.0", Delivery::Zip, &marked("moved"))
        .unwrap();
    repo.ok("init -upgrade");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    repo.ok("init -refresh -upgrade");
    assert_eq!(repo.mark(".", "net"), "moved");
}
