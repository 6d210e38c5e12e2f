//! What an archive holds, and that `cargo binstall` is told the same.

use std::fs;

use crate::packed::*;
use crate::support::*;

/// A sandbox with the archive, its checksum and its contents.
fn unpacked() -> Sandbox {
    let repo = Sandbox::new();
    repo.write(&PACKED.name, &PACKED.archive);
    repo.write("checksum", &PACKED.checksum_file);
    tool(&repo, "tar", &format!("-xzf {}", PACKED.name)).ok();
    repo
}

fn tool(repo: &Sandbox, name: &str, arguments: &str) -> Call {
    repo.call(&find_program(name), arguments)
        .env("PATH", std::env::var_os("PATH").unwrap())
}

fn inside(path: &str) -> String {
    format!("tfinit-{VERSION}-{}/{path}", target())
}

#[test]
fn the_archive_holds_one_folder_and_matches_its_checksum() {
    let repo = unpacked();
    tool(&repo, "sha256sum", "--check --strict checksum").ok();
    let listing = tool(&repo, "tar", &format!("-tzf {}", PACKED.name)).ok();
    let expected = [
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "README.md",
        "THIRD-PARTY-LICENSES",
        "completions/tfinit.bash",
        "completions/tfinit.fish",
        "completions/tfinit.zsh",
        "man/tfinit.1",
        "tfinit",
    ];
    assert_eq!(listing.lines(), expected.map(inside));
    assert_eq!(
        repo.read(&inside("completions/tfinit.fish")),
        repo.ok("completions fish").stdout
    );
    repo.call(&repo.path(&inside("tfinit")), "demo")
        .ok()
        .says("12 done");
}

#[test]
fn the_notices_cover_what_is_linked_and_not_what_tests_use() {
    let notices = unpacked().read(&inside("THIRD-PARTY-LICENSES"));
    for linked in ["\n  ring ", "\n  libmimalloc-sys ", "Daan Leijen", "musl"] {
        assert!(notices.contains(linked), "{linked:?} is missing");
    }
    assert!(!notices.contains("proptest"));
}

#[test]
fn the_manual_page_renders_without_warnings_and_has_all_of_the_help() {
    let repo = unpacked();
    let page = inside("man/tfinit.1");
    let rendered = tool(&repo, "groff", &format!("-man -ww -Tutf8 -P-cbou {page}")).ok();
    assert_eq!(rendered.stderr, "");

    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let manual = words(&rendered.stdout);
    let overview = repo.ok("-help").stdout;
    let commands: Vec<_> = overview
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split_once("  "))
        .collect();
    assert!(commands.len() > 20, "{overview}");
    for (command, about) in commands {
        assert!(manual.contains(&format!("tfinit {command} ")), "{command}");
        assert!(manual.contains(&words(about)), "{about}");
        let help = repo.ok(&format!("{command} -help")).stdout;
        for flag in help.lines().filter(|line| line.starts_with("  -")) {
            assert!(manual.contains(&words(flag)), "{flag}");
        }
    }
}

#[test]
fn binstall_is_told_the_archives_name_and_layout() {
    let manifest: toml::Table = project_file("Cargo.toml").parse().unwrap();
    let binstall = &manifest["package"]["metadata"]["binstall"];
    let filled = |key: &str| {
        let template = binstall[key].as_str().unwrap();
        template
            .replace("{ name }", "tfinit")
            .replace("{ bin }", "tfinit")
            .replace("{ binary-ext }", "")
            .replace("{ version }", VERSION)
            .replace("{ target }", &target())
    };
    assert_eq!(filled("pkg-fmt"), "tgz");
    assert_eq!(
        filled("pkg-url"),
        format!("{{ repo }}/releases/download/v{VERSION}/{}", PACKED.name)
    );
    let repo = unpacked();
    let program = repo.call(&repo.path(&filled("bin-dir")), "version");
    assert_eq!(program.ok().stdout, format!("tfinit {VERSION}\n"));
}

#[test]
fn a_program_of_another_version_is_not_packed() {
    let repo = Sandbox::new();
    files::write_script(&repo.path("old"), "echo tfinit 0.0.1");
    let mut script = release_script(&repo.path("old"), &repo.outside("tmp"));
    let output = script.output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("'tfinit 0.0.1'"));
    assert_eq!(fs::read_dir(repo.outside("tmp")).unwrap().count(), 0);
}
