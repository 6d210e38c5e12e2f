//! Providers from registries and mirrors, upgrades, `providers lock` and `providers mirror`.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::support::hcl::{installation, provider};
use crate::support::*;

fn hashes(repo: &Sandbox, root: &str, scheme: &str) -> Vec<String> {
    let lock = repo.read(&format!("{root}/{LOCK_FILE}"));
    lock.split('"')
        .filter(|word| word.starts_with(scheme))
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_lock_file_has_this_platforms_h1_and_every_signed_zh() {
    let repo = Sandbox::pinned();
    let packages = repo
        .registry
        .publish_provider("acme/alpha", "1.0.0")
        .unwrap();
    repo.ok("init").says("self-signed");
    let mut signed: Vec<_> = packages
        .iter()
        .map(|package| format!("zh:{}", package.sha256))
        .collect();
    signed.sort();
    assert_eq!(hashes(&repo, ".", "zh:"), signed);
    let own = packages
        .into_iter()
        .find(|package| package.platform == this_platform())
        .unwrap();
    assert_eq!(hashes(&repo, ".", "h1:"), [own.h1.unwrap()]);
}

#[test]
fn a_zip_gives_the_same_provider_however_it_is_packed() {
    // The signatures of a data descriptor and of a header, which a reader of streams must not take for real ones.
    const PROGRAM: &str = "#!/bin/sh\n# PK\u{7}\u{8} PK\u{3}\u{4}\n";
    fn fill<W: Write + std::io::Seek>(mut zip: ZipWriter<W>, method: CompressionMethod) -> W {
        let options = SimpleFileOptions::default()
            .compression_method(method)
            .unix_permissions(0o755);
        for (name, content) in [
            ("terraform-provider-alpha_v1.0.0", PROGRAM),
            ("docs/empty", ""),
        ] {
            zip.start_file(name, options).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
        zip.finish().unwrap()
    }
    let mut found = Vec::new();
    for method in [CompressionMethod::Deflated, CompressionMethod::Stored] {
        let with_sizes = fill(ZipWriter::new(Cursor::new(Vec::new())), method).into_inner();
        let with_descriptors = fill(ZipWriter::new_stream(Vec::new()), method).into_inner();
        for zip in [with_sizes, with_descriptors] {
            let repo = Sandbox::pinned();
            repo.publish_provider_with(
                "alpha",
                "1.0.0",
                &ProviderOptions {
                    zip: Some(zip),
                    ..Default::default()
                },
            );
            repo.ok("init");
            assert_eq!(
                repo.read(&Sandbox::provider_program("alpha", "1.0.0")),
                PROGRAM
            );
            found.extend(hashes(&repo, ".", "h1:"));
        }
    }
    assert_eq!(found, [found[0].as_str(); 4]);
}

#[test]
fn a_network_mirror_replaces_the_registry_and_is_held_to_its_hashes() {
    let repo = Sandbox::new();
    let package = repo.publish_provider("alpha", "1.0.0");
    repo.write("main.tf", provider("alpha", "~> 1.0"));
    repo.configure(&installation(&format!(
        "network_mirror {{ url = \"{}\" }}",
        repo.registry.url("mirror/")
    )));
    let cheated = repo.twin();
    files::copy(&repo.outside("cli.tfrc"), &cheated.outside("cli.tfrc"));
    let run = repo.ok("init");
    assert_eq!(run.requests_for("/mirror/"), run.requests.len());
    assert_eq!(hashes(&repo, ".", "h1:"), [package.h1.unwrap()]);

    let other = zip_of(&[("terraform-provider-alpha_v1.0.0", "#!/bin/sh\n")]).unwrap();
    repo.registry.serve(
        &format!("mirror/{HOST}/acme/alpha/{}", package.filename),
        200,
        &[],
        other,
    );
    cheated.run("init").fails("Checksum mismatch");
}

#[test]
fn include_and_exclude_choose_between_an_unpacked_mirror_and_the_registry() {
    let repo = Sandbox::stocked();
    let program = Sandbox::provider_program("beta", "3.0.0");
    files::write_script(
        &repo.outside(&program.replace(".terraform/providers", "mirror")),
        "# mirrored",
    );
    let (mirror, pattern) = (repo.outside("mirror"), format!("[\"{HOST}/acme/beta\"]"));
    let methods = format!(
        "filesystem_mirror {{\npath = {mirror:?}\ninclude = {pattern}\n}}\ndirect {{ exclude = {pattern} }}"
    );
    repo.configure(&installation(&methods));
    repo.write(
        "main.tf",
        provider("alpha", "1.0.0") + &hcl::module("m", "./m"),
    );
    repo.write("m/main.tf", provider("beta", ">= 1.0.0"));
    assert_eq!(repo.ok("init").requests_for("beta"), 0);
    assert_eq!(repo.locked("."), ["alpha 1.0.0", "beta 3.0.0"]);
    assert!(repo.read(&program).contains("mirrored"));
}

#[test]
fn a_plugin_cache_is_read_and_never_written() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let other = repo.twin();
    let plugins = other.outside("plugins");
    files::copy(&other.path(".terraform/providers"), &plugins);
    other.remove(".terraform");
    let before = files::Tree::of(&plugins);
    let run = other
        .tfinit("init")
        .env("TF_PLUGIN_CACHE_DIR", &plugins)
        .ok();
    assert_eq!(run.requests_for(&format!("{}.zip", this_platform())), 0);
    files::Tree::of(&plugins).assert_is(&before);
    other.tree().assert_is(&repo.tree());
}

/// Two initialised roots that take any `alpha`, `beta` and `net`, of which 2.0.0 has appeared since.
fn outdated() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.publish_provider("beta", "1.0.0");
    repo.write("modules/m/main.tf", provider("beta", ">= 1.0.0"));
    for root in ["a", "b"] {
        repo.write(
            &format!("{root}/main.tf"),
            hcl::floating_root() + &hcl::module("m", "../modules/m"),
        );
    }
    repo.ok("init -recursive");
    repo.release("2.0.0");
    repo.publish_provider("beta", "2.0.0");
    repo
}

#[test]
fn upgrading_one_provider_moves_nothing_else() {
    let repo = outdated();
    let run = repo
        .ok(&format!("init -recursive -upgrade={HOST}/acme/beta"))
        .says("beta 1.0.0 -> 2.0.0 in 2 roots");
    assert_eq!(run.requests_for("beta"), run.requests.len());
    assert_eq!(
        [repo.locked("a"), repo.locked("b")],
        [["alpha 1.0.0", "beta 2.0.0"]; 2]
    );
    assert_eq!(repo.mark("a", "net"), "net 1.0.0");
}

#[test]
fn upgrading_one_module_moves_nothing_else() {
    let repo = outdated();
    repo.ok(&format!("init -recursive -upgrade={HOST}/acme/net/any"))
        .says("net/any 1.0.0 -> 2.0.0 in 2 roots");
    assert_eq!(
        [repo.mark("a", "net"), repo.mark("b", "net")],
        ["net 2.0.0"; 2]
    );
    assert_eq!(repo.locked("a"), ["alpha 1.0.0", "beta 1.0.0"]);
}

#[test]
fn upgrading_what_no_root_uses_is_reported() {
    let repo = outdated();
    let before = repo.tree();
    repo.run("init -recursive -upgrade=acme/typo")
        .says("Nothing to upgrade")
        .says("acme/typo");
    repo.tree().assert_is(&before);
}

#[test]
fn locking_a_repository_fetches_each_platform_once_and_remembers_it() {
    const LOCK: &str = "providers lock -recursive -platform=darwin_arm64 -platform=windows_amd64";
    let repo = Sandbox::stocked();
    let packages = repo
        .registry
        .publish_provider("acme/alpha", "1.0.0")
        .unwrap();
    let wanted = packages
        .into_iter()
        .filter(|package| ["darwin_arm64", "windows_amd64"].contains(&&*package.platform));
    let mut expected: Vec<_> = wanted.map(|package| package.h1.unwrap()).collect();
    expected.sort();
    for (roots, downloads) in [(["a", "b"], 1), (["c", "d"], 0)] {
        roots
            .iter()
            .for_each(|root| repo.write(&format!("{root}/main.tf"), hcl::pinned_root()));
        let run = repo.ok(LOCK);
        assert_eq!(
            [
                run.requests_for("darwin_arm64.zip"),
                run.requests_for("windows_amd64.zip")
            ],
            [downloads; 2]
        );
        roots
            .iter()
            .for_each(|root| assert_eq!(hashes(&repo, root, "h1:"), expected));
    }
    assert!(!repo.exists("a/.terraform"));
}

#[test]
fn a_mirror_of_a_repository_serves_all_its_roots_offline() {
    let repo = Sandbox::stocked();
    repo.publish_provider("alpha", "2.0.0");
    for (root, version) in [("a", "1.0.0"), ("b", "2.0.0"), ("c", "2.0.0")] {
        repo.write(&format!("{root}/main.tf"), provider("alpha", version));
    }
    assert_eq!(
        repo.ok("providers mirror -recursive ../mirror")
            .requests_for(".zip"),
        2
    );
    let index = repo.read(&format!("../mirror/{HOST}/acme/alpha/index.json"));
    assert!(
        index.contains("\"1.0.0\"") && index.contains("\"2.0.0\""),
        "{index}"
    );

    let other = repo.twin();
    other
        .ok(&format!(
            "init -recursive -offline -plugin-dir={:?}",
            repo.outside("mirror")
        ))
        .asks_nothing();
    assert_eq!(
        [other.locked("a"), other.locked("c")],
        [["alpha 1.0.0"], ["alpha 2.0.0"]]
    );
}

#[test]
fn a_lock_file_may_be_made_from_a_mirror_of_either_kind() {
    let repo = Sandbox::new();
    let h1 = repo.publish_provider("alpha", "1.0.0").h1.unwrap();
    repo.write("main.tf", provider("alpha", "1.0.0"));
    repo.ok("providers mirror ../mirror");
    for flag in [
        format!("-fs-mirror={:?}", repo.outside("mirror")),
        format!("-net-mirror={}", repo.registry.url("mirror/")),
    ] {
        let other = repo.twin();
        let run = other.ok(&format!("providers lock {flag}"));
        assert_eq!(run.requests_for("/mirror/"), run.requests.len(), "{flag}");
        assert_eq!(hashes(&other, ".", "h1:"), [h1.as_str()], "{flag}");
    }
}

#[test]
fn a_roots_own_plugins_are_found_under_chdir() {
    let repo = Sandbox::new();
    let program = Sandbox::provider_program("alpha", "1.0.0");
    let local = program.replace(".terraform/providers", "root/terraform.d/plugins");
    files::write_script(&repo.path(&local), "# local");
    repo.write("root/main.tf", provider("alpha", "1.0.0"));
    repo.ok("-chdir=root init").asks_nothing();
    assert!(repo.read(&format!("root/{program}")).contains("# local"));
}
