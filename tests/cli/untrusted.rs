//! Nothing in a package, a reply or a source reaches beyond its place.

use std::fs;

use serde_json::json;

use crate::support::files::Tree;
use crate::support::hcl::installation;
use crate::support::*;

/// A tar with one entry per `(name, link target)`, written raw because the library refuses such names.
fn raw_tar_gz(entries: &[(&str, Option<&str>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::fast(),
    ));
    for (name, target) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if let Some(target) = target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        header.set_size(0);
        header.set_mode(0o644);
        header.set_cksum();
        tar.append(&header, &[][..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

fn assert_nothing_escaped(repo: &Sandbox) {
    let entries = walkdir::WalkDir::new(repo.outside(""))
        .into_iter()
        .flatten();
    let escaped: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().contains("escaped"))
        .collect();
    assert!(escaped.is_empty(), "{escaped:?}");
}

#[test]
fn an_archive_entry_cannot_climb_out() {
    let repo = Sandbox::new();
    for name in ["../escaped", "a/../../../escaped"] {
        let zip = zip_of(&[("main.tf", ""), (name, "")]).unwrap();
        repo.registry.serve("m.zip", 200, &[], zip.clone());
        repo.registry.serve(
            "m.tar.gz",
            200,
            &[],
            raw_tar_gz(&[("main.tf", None), (name, None)]),
        );
        repo.publish_provider_with(
            "alpha",
            "1.0.0",
            &ProviderOptions {
                zip: Some(zip),
                ..Default::default()
            },
        );
        let modules = ["m.zip", "m.tar.gz"].map(|path| hcl::module("m", &repo.registry.url(path)));
        for configuration in modules.into_iter().chain([hcl::provider("alpha", "1.0.0")]) {
            repo.write("main.tf", configuration);
            repo.run("init").fails("Unsafe package");
            assert_nothing_escaped(&repo);
        }
    }
}

#[test]
fn an_archive_cannot_write_through_a_link_or_to_an_absolute_path() {
    let repo = Sandbox::new();
    let home = repo.outside("home").display().to_string();
    let absolute = format!("{home}/escaped");
    for entries in [
        &[("out", Some(home.as_str())), ("out/escaped", None)][..],
        &[(&absolute, None)],
    ] {
        repo.registry
            .serve("m.tar.gz", 200, &[], raw_tar_gz(entries));
        repo.call_module(&repo.registry.url("m.tar.gz"));
        assert!(matches!(repo.run("init -upgrade").code, Some(0 | 1)));
        assert_eq!(repo.outside("home").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn an_absolute_entry_lands_inside_and_a_link_becomes_a_plain_file() {
    let repo = Sandbox::new();
    let entries = [
        ("/top/inside", None),
        ("link", Some("main.tf")),
        ("main.tf", None),
    ];
    let tar = raw_tar_gz(&entries);
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for (name, target) in entries {
        match target {
            Some(target) => zip.add_symlink(name, target, options).unwrap(),
            None => zip.start_file(name, options).unwrap(),
        }
    }
    let zip = zip.finish().unwrap().into_inner();
    for (name, archive) in [("m.tar.gz", tar), ("m.zip", zip)] {
        repo.registry.serve(name, 200, &[], archive);
        repo.call_module(&repo.registry.url(name));
        repo.ok("init");
        let module = repo.path(".terraform/modules/m");
        let plain_files = ["link", "main.tf", "top/inside"].map(|path| module.join(path));
        assert_eq!(files::below(&module), plain_files, "{name}");
    }
}

#[test]
fn a_registrys_file_name_never_becomes_a_path() {
    let repo = Sandbox::new();
    let options = ProviderOptions {
        platforms: vec![this_platform()],
        filename_prefix: "a/../../../escaped-".to_owned(),
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.write("main.tf", hcl::provider("alpha", "1.0.0"));
    for command in ["init", "providers mirror mirror"] {
        repo.ok(command);
        assert_nothing_escaped(&repo);
    }
}

#[test]
fn nothing_is_stored_before_its_checks_have_passed() {
    let repo = Sandbox::new();
    let by_stranger = ProviderOptions {
        signer: Signer::Stranger,
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("forged", "1.0.0", &by_stranger);
    let genuine = repo.publish_provider("swapped", "1.0.0");
    let other = zip_of(&[("terraform-provider-swapped", "#!/bin/sh\n")]).unwrap();
    let path = format!("files/providers/acme/swapped/{}", genuine.filename);
    repo.registry.serve(&path, 200, &[], other);
    let archive = repo.registry.publish_archive("m.zip", &hcl::marked("m"));
    let wrong_checksum = format!("{}?checksum=sha256:{}", archive.unwrap(), "0".repeat(64));

    for configuration in [
        hcl::provider("forged", "1.0.0"),
        hcl::provider("swapped", "1.0.0"),
        hcl::module("m", &wrong_checksum),
    ] {
        repo.write("main.tf", &configuration);
        repo.run("init").fails("error");
        let stored = ["packages", "packs"].map(|name| files::below(&repo.in_cache(name)).len());
        assert_eq!(stored, [0, 0], "{configuration}");
    }
}

#[test]
fn a_private_package_in_the_cache_needs_no_token() {
    let repo = Sandbox::pinned();
    repo.registry.require_token("v1/", "secret");
    repo.run("init").fails("401");
    repo.tfinit("init")
        .env("TF_TOKEN_registry_example_test", "secret")
        .ok();
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
}

#[test]
fn a_module_key_cannot_be_a_path() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &hcl::marked("m"))
        .unwrap();
    for key in ["../../escaped", "a/escaped", ".."] {
        repo.write("main.tf", hcl::module(key, &url));
        repo.run("init").fails("Invalid name");
        assert_nothing_escaped(&repo);
    }
}

#[test]
fn a_subdirectory_cannot_leave_its_package() {
    let repo = Sandbox::new();
    repo.write("../home/main.tf", "# private\n");
    let url = repo
        .registry
        .publish_archive("m.zip", &hcl::marked("m"))
        .unwrap();
    repo.registry.publish_module_location(
        "acme/net/any",
        "1.0.0",
        &format!("{url}//../../../../home"),
    );
    let sources = [
        format!("{url}//../../../../home"),
        format!("{HOST}/acme/net/any"),
    ];
    for source in sources {
        repo.call_module(&source);
        repo.run("init").fails("error: Invalid");
        assert!(!repo.exists(".terraform/modules/m"), "{source}");
    }
}

#[test]
fn from_module_does_not_copy_through_a_link_out_of_the_package() {
    let repo = Sandbox::new();
    repo.write("../home/main.tf", "# private\n");
    let home = repo.outside("home");
    let options = CommitOptions {
        symlinks: &[("out", home.to_str().unwrap())],
        ..Default::default()
    };
    repo.registry
        .commit_with("m", &hcl::marked("m"), &options)
        .unwrap();
    repo.run(&format!(
        "init -from-module={}",
        repo.git_source("m", "//out")
    ))
    .fails("Invalid subdirectory");
    assert!(!repo.exists("main.tf"));
}

#[test]
fn a_tampered_manifest_cannot_have_other_folders_removed() {
    let repo = Sandbox::pinned();
    repo.write("../home/precious/main.tf", "# precious\n");
    let record = |key| json!({"Key": key, "Source": "./old", "Dir": "../home/precious"});
    repo.write(
        MANIFEST,
        json!({"Modules": [record("net"), record("../../../home/precious")]}).to_string(),
    );
    repo.ok("init -upgrade");
    assert_eq!(repo.read("../home/precious/main.tf"), "# precious\n");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn a_server_cannot_name_a_local_folder_as_the_module() {
    let repo = Sandbox::new();
    repo.write("../home/main.tf", "# private\n");
    let target = format!("file://{}", repo.outside("home").display());
    repo.registry
        .serve("page", 200, &[("X-Terraform-Get", &target)], "");
    repo.call_module(&repo.registry.url("page"));
    repo.run("init").fails("is on this machine");

    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    for getter in ["", "git::", "hg::"] {
        let location = format!("{getter}{target}");
        repo.registry
            .publish_module_location("acme/net/any", "1.0.0", &location);
        repo.run("init").fails("is on this machine");
        assert!(!repo.exists(".terraform/modules/net"));
    }
}

#[test]
fn a_version_from_a_registry_cannot_be_a_path() {
    let repo = Sandbox::stocked();
    let list =
        json!({"versions": [{"version": "9.0.0-a/../../../../escaped", "protocols": ["5.0"]}]});
    repo.registry.serve(
        "v1/providers/acme/alpha/versions",
        200,
        &[],
        list.to_string(),
    );
    repo.write("main.tf", hcl::provider("alpha", ">= 1.0.0"));
    repo.run("init").fails("acme/alpha");
    assert_nothing_escaped(&repo);
}

#[test]
fn a_ref_or_host_never_becomes_an_option_of_git() {
    let repo = Sandbox::new();
    // git is asked for the user's settings, and must hear nothing of the source.
    files::write_script(
        &repo.outside("bin/git"),
        "case \"$*\" in *m.git*) echo ran > \"$HOME/escaped\";; esac; exit 1",
    );
    let refs = ["?ref=--upload-pack=x", "?ref=-b", "?ref=main:other"]
        .map(|query| repo.git_source("m", query));
    for source in refs
        .iter()
        .map(String::as_str)
        .chain(["git::ssh://-oBatchMode=yes/m.git"])
    {
        repo.call_module(source);
        repo.run("init").fails("error: Invalid").asks_nothing();
        assert_nothing_escaped(&repo);
    }
}

#[test]
fn the_variables_of_a_git_hook_do_not_aim_git_at_the_callers_repository() {
    let repo = Sandbox::new();
    repo.registry
        .commit("m", &hcl::marked("one"), &["v1"])
        .unwrap();
    repo.call_module(&repo.git_source("m", "?ref=v1"));
    repo.git("init --quiet");
    repo.git("add .");
    let (before, main) = (Tree::of(&repo.path(".git")), repo.read("main.tf"));
    let places = [
        ("GIT_DIR", ".git"),
        ("GIT_WORK_TREE", ""),
        ("GIT_INDEX_FILE", ".git/index"),
        ("GIT_OBJECT_DIRECTORY", ".git/objects"),
    ];
    places
        .iter()
        .fold(repo.tfinit("init"), |call, (name, path)| {
            call.env(name, repo.path(path))
        })
        .ok();
    assert_eq!(
        (repo.mark(".", "m"), repo.read("main.tf")),
        ("one".to_owned(), main)
    );
    Tree::of(&repo.path(".git")).assert_is(&before);
}

#[test]
fn a_cache_hit_is_held_to_the_roots_lock_file() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.remove(".terraform");
    let other_hash = format!("h1:{}=", "A".repeat(43));
    let lock = format!(
        "provider \"{HOST}/acme/alpha\" {{\n  version = \"1.0.0\"\n  hashes = [\"{other_hash}\"]\n}}\n"
    );
    repo.write(LOCK_FILE, &lock);
    repo.run("init").fails("does not match the lock file");
    assert_eq!(repo.read(LOCK_FILE), lock);
    assert!(!repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
}

#[test]
fn a_cache_hit_is_held_to_the_allowed_sources() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    fs::create_dir(repo.outside("empty")).unwrap();
    let mirror = format!("filesystem_mirror {{ path = {:?} }}", repo.outside("empty"));
    for methods in [
        mirror,
        format!("direct {{ exclude = [\"{HOST}/acme/*\"] }}"),
    ] {
        repo.remove(".terraform");
        repo.configure(&installation(&methods));
        repo.run("init").fails("acme/alpha").asks_nothing();
        assert!(!repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
    }
}

#[test]
fn control_characters_from_afar_do_not_reach_the_terminal() {
    const NOISE: &str = "before\u{1b}[2J\u{7}\u{9b}31mafter";
    let repo = Sandbox::pinned();
    repo.publish_provider_with(
        "alpha",
        "1.0.0",
        &ProviderOptions {
            warning: Some(NOISE.into()),
            ..Default::default()
        },
    );
    let warned = repo.ok("init -explain");
    let url = repo
        .registry
        .publish_archive(
            "m.zip",
            &[("main.tf", format!("locals {{ = \"{NOISE}\"\n"))],
        )
        .unwrap();
    repo.call_module(&url);
    for run in [warned, repo.run("init").fails("Invalid syntax")] {
        run.says("before")
            .says("after")
            .never_says("\u{1b}")
            .never_says("\u{7}")
            .never_says("\u{9b}");
    }
}
