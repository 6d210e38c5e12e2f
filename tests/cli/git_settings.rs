//! git has the settings of a clone made from the root, and a checkout is reused only under like ones.

use crate::support::git_host::{SERVE, over_ssh};
use crate::support::hcl::marked;
use crate::support::*;

const TEXT: &str = ".terraform/modules/m/a.txt";
const TOKEN: &str = "t0k3n-0f-th3-t3st";

/// The root calls a commit that holds a text file, which asks for the filter `shout`, and a link.
fn pinned_commit() -> Sandbox {
    let repo = Sandbox::new();
    let content = [
        ("main.tf", "# m\n"),
        ("a.txt", "hello\n"),
        (".gitattributes", "a.txt filter=shout text\n"),
    ];
    let options = CommitOptions {
        symlinks: &[("link", "a.txt")],
        ..Default::default()
    };
    let commit = repo.registry.commit_with("m", &content, &options).unwrap();
    repo.call_module(&repo.git_source("m", &format!("?ref={commit}")));
    repo
}

#[track_caller]
fn init_afresh(repo: &Sandbox) -> Run {
    repo.remove(".terraform");
    repo.ok("init")
}

fn rewrite(from: &str, to: &str) -> String {
    format!("[url \"{to}\"]\ninsteadOf = {from}\n")
}

fn include_if(condition: &str, path: &str) -> String {
    format!("[includeIf \"{condition}\"]\npath = {path}\n")
}

/// The roots `work/a` and `play/a` call `m` at `git.example.test`, which is no host. The files
/// `work` and `play` in the home folder each rewrite it to a repository with that mark.
fn two_roots() -> Sandbox {
    let repo = Sandbox::new();
    for name in ["work", "play"] {
        let commit = repo.registry.commit(name, &marked(name), &["v1"]);
        commit.unwrap();
        let target = repo.registry.url(&format!("git/{name}.git"));
        let source = "https://git.example.test/m.git";
        repo.write(&format!("../home/{name}"), rewrite(source, &target));
        let call = hcl::module("m", &format!("git::{source}?ref=v1"));
        repo.write(&format!("{name}/a/main.tf"), call);
    }
    repo
}

fn marks(repo: &Sandbox) -> [String; 2] {
    [repo.mark("work/a", "m"), repo.mark("play/a", "m")]
}

#[test]
fn a_setting_that_shapes_files_gets_a_checkout_of_its_own() {
    let repo = pinned_commit();
    repo.write("../home/attributes", "*.txt eol=crlf\n");
    let cases = [
        ("[core]\nautocrlf = true\n", "hello\r\n"),
        ("[core]\neol = crlf\n", "hello\r\n"),
        ("[core]\nattributesFile = ~/attributes\n", "hello\r\n"),
        (
            "[filter \"shout\"]\nsmudge = sed s/hello/HELLO/\n",
            "HELLO\n",
        ),
        ("", "hello\n"),
    ];
    for (settings, expected) in cases {
        repo.configure_git(settings);
        init_afresh(&repo);
        assert_eq!(repo.read(TEXT), expected, "{settings}");
    }
    for (settings, expected) in cases {
        repo.configure_git(settings);
        init_afresh(&repo).asks_nothing();
        assert_eq!(repo.read(TEXT), expected, "{settings}");
    }

    repo.write("../home/.config/git/attributes", "*.txt eol=crlf\n");
    init_afresh(&repo);
    assert_eq!(repo.read(TEXT), "hello\r\n");

    let link = repo.path(".terraform/modules/m/link");
    assert!(link.is_symlink());
    repo.configure_git("[core]\nsymlinks = false\n");
    init_afresh(&repo);
    assert!(!link.is_symlink());
}

#[test]
fn settings_from_variables_count_too() {
    let repo = pinned_commit();
    repo.tfinit("init")
        .env("GIT_CONFIG_COUNT", "1")
        .env("GIT_CONFIG_KEY_0", "core.autocrlf")
        .env("GIT_CONFIG_VALUE_0", "true")
        .ok();
    assert_eq!(repo.read(TEXT), "hello\r\n");
    init_afresh(&repo);
    assert_eq!(repo.read(TEXT), "hello\n");
}

#[test]
fn a_filter_that_is_installed_or_edited_later_takes_effect() {
    let repo = pinned_commit();
    repo.configure_git("[filter \"shout\"]\nsmudge = shout\n");
    init_afresh(&repo);
    assert_eq!(repo.read(TEXT), "hello\n");
    for word in ["HELLO", "HI"] {
        files::write_script(&repo.outside("bin/shout"), &format!("sed s/hello/{word}/"));
        init_afresh(&repo);
        assert_eq!(repo.read(TEXT).trim(), word);
    }
}

#[test]
fn a_registry_version_from_git_follows_the_settings_too() {
    let repo = Sandbox::new();
    let published =
        (repo.registry).publish_module("acme/net/any", "1.0.0", Delivery::Git, &marked("net"));
    published.unwrap();
    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    for (settings, expected) in [("[core]\nautocrlf = true\n", "# net\r\n"), ("", "# net\n")] {
        repo.configure_git(settings);
        init_afresh(&repo);
        assert_eq!(repo.read(".terraform/modules/net/main.tf"), expected);
    }
}

#[test]
fn the_remote_cache_serves_only_like_machines() {
    let repo = pinned_commit();
    let on_new_machine = |settings: &str| {
        let machine = repo.twin();
        machine.configure_git(settings);
        let remote_cache = repo.registry.url("remote");
        let run = machine
            .tfinit("init")
            .env("TFINIT_REMOTE_CACHE", remote_cache)
            .ok();
        (machine.read(TEXT), run.requests_for("/git/") > 0)
    };
    let converting = "[core]\nautocrlf = true\n";
    assert_eq!(on_new_machine(converting), ("hello\r\n".into(), true));
    assert_eq!(on_new_machine(""), ("hello\n".into(), true));
    let alike = "[core]\nautocrlf = yes\n[user]\nname = Another\n";
    assert_eq!(on_new_machine(alike), ("hello\r\n".into(), false));
}

#[test]
fn a_token_in_a_rewrite_is_kept_and_may_change() {
    let repo = pinned_commit();
    repo.registry.require_password("/m.git", "ci", TOKEN);
    let base = repo.registry.url("");
    let with_token = |token: &str| {
        let login = format!("http://ci:{token}@");
        repo.configure_git(rewrite(&base, &base.replace("http://", &login)));
    };
    with_token(&format!("{TOKEN}-expired"));
    repo.run("init -explain")
        .fails("git failed")
        .never_says(TOKEN);
    with_token(TOKEN);
    repo.ok("init -explain").never_says(TOKEN);
    for place in [repo.cache(), repo.path(""), repo.outside("tmp")] {
        assert!(files::containing(&place, TOKEN).is_empty());
    }
    with_token("the-next-token");
    init_afresh(&repo).asks_nothing();
}

#[test]
fn each_root_gets_what_its_folder_includes() {
    let repo = two_roots();
    let work = format!("gitdir:{}/", repo.path("work").display());
    let cases = [
        [work.as_str(), "gitdir:play/"],
        [
            "gitdir/i:WORK/",
            "gitdir:**/play/a/.terraform/modules/m/.git",
        ],
    ];
    for [work, play] in cases {
        repo.configure_git(include_if(work, "work") + &include_if(play, "~/play"));
        repo.ok("init -recursive -upgrade");
        assert_eq!(marks(&repo), ["work", "play"], "{work}");
    }
    repo.configure_git(include_if("gitdir:work/", "play") + &include_if("gitdir:play/", "work"));
    repo.ok("init -recursive -upgrade");
    assert_eq!(marks(&repo), ["play", "work"]);
}

#[test]
fn one_folders_login_is_not_used_for_another() {
    let repo = Sandbox::new();
    repo.registry.commit("m", &marked("m"), &["v1"]).unwrap();
    repo.registry.require_token("/m.git", TOKEN);
    let header = format!("[http]\nextraHeader = Authorization: Bearer {TOKEN}\n");
    repo.write("../home/work", header);
    repo.configure_git(include_if("gitdir:work/", "work"));
    for root in ["work", "play"] {
        let call = hcl::module("m", &repo.git_source("m", "?ref=v1"));
        repo.write(&format!("{root}/main.tf"), call);
    }
    repo.run("init -recursive")
        .fails("root: play")
        .never_says(TOKEN);
    assert_eq!(repo.mark("work", "m"), "m");
    for place in [repo.cache(), repo.outside("tmp")] {
        assert!(files::containing(&place, TOKEN).is_empty());
    }
}

#[test]
fn an_include_may_depend_on_the_address() {
    let repo = pinned_commit();
    repo.write("../home/crlf", "[core]\nautocrlf = true\n");
    let by_folder = include_if("gitdir:elsewhere/", "crlf");
    for other_settings in ["", &by_folder] {
        for (pattern, expected) in [("http://*/git/m.git", "hello\r\n"), ("ssh://**", "hello\n")] {
            let condition = format!("hasconfig:remote.*.url:{pattern}");
            repo.configure_git(include_if(&condition, "crlf") + other_settings);
            files::remove(&repo.cache());
            init_afresh(&repo);
            assert_eq!(repo.read(TEXT), expected, "{pattern} {other_settings}");
        }
    }
}

#[test]
fn a_relative_configuration_file_is_each_roots_own() {
    let repo = two_roots();
    for name in ["work", "play"] {
        let settings = repo.read(&format!("../home/{name}"));
        repo.write(&format!("{name}/a/gitconfig"), settings);
    }
    let call = repo.tfinit("init -recursive");
    call.env("GIT_CONFIG_GLOBAL", "gitconfig").ok();
    assert_eq!(marks(&repo), ["work", "play"]);
}

#[test]
fn a_relative_key_starts_from_each_root() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "m");
    repo.install_ssh(r#"[ -r "$2" ] || { echo 'Permission denied (publickey).' >&2; exit 255; }"#);
    for root in ["with", "without"] {
        repo.write(
            &format!("{root}/main.tf"),
            hcl::module("m", &over_ssh("m", "")),
        );
    }
    repo.write("with/key", "");
    let call = repo.tfinit("init -recursive");
    call.env("GIT_SSH_COMMAND", "ssh -i key")
        .run()
        .fails("root: without");
    assert_eq!(repo.mark("with", "m"), "m");

    repo.configure_git("[core]\nsshCommand = ssh -i ../with/key\n");
    repo.ok("init without");
}

#[test]
fn a_wrapper_around_ssh_is_started_in_the_root() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "m");
    let wrapper = repo.outside("bin/wrapper");
    files::write_script(&wrapper, &format!("[ -r key ] || exit 255\n{SERVE}"));
    repo.write("root/main.tf", hcl::module("m", &over_ssh("m", "")));
    repo.write("root/key", "");
    let call = repo.tfinit("init root").env("GIT_SSH_VARIANT", "ssh");
    call.env("GIT_SSH", wrapper).ok();
}

#[test]
fn the_repository_around_the_root_has_no_say() {
    let repo = pinned_commit();
    repo.git("init --quiet");
    repo.git("config core.autocrlf true");
    repo.write(".gitattributes", "* eol=crlf\n");
    repo.write(".gitmodules", "[broken");
    repo.ok("init");
    assert_eq!(repo.read(TEXT), "hello\n");
}

#[test]
fn a_broken_configuration_fails_only_what_needs_git() {
    let repo = Sandbox::pinned();
    repo.configure_git("[broken");
    repo.ok("init");
    repo.call_module(&repo.git_source("m", ""));
    repo.run("init").fails("git config --list");
}

#[test]
fn certificates_are_left_to_the_user() {
    let repo = Sandbox::new();
    let script = format!(
        "export -p >> \"$HOME/variables\"\nexec {:?} \"$@\"",
        find_program("git")
    );
    files::write_script(&repo.outside("bin/git"), &script);
    let address = repo.registry.url("git/m.git").replace("http:", "https:");
    repo.registry.commit("m", &marked("m"), &[]).unwrap();
    repo.configure_git(rewrite(&address, &repo.registry.url("git/m.git")));
    repo.call_module(&format!("git::{address}"));
    repo.ok("init");
    assert!(!repo.read("../home/variables").contains("SSL"));
}

#[test]
fn the_users_hooks_do_not_run() {
    for (setting, folder) in [
        ("[core]\nhooksPath", "template/hooks"),
        ("[init]\ntemplateDir", "template"),
    ] {
        let repo = pinned_commit();
        let hook = repo.outside("template/hooks/post-checkout");
        files::write_script(&hook, r#"echo > "$HOME/hooked""#);
        repo.configure_git(format!("{setting} = {:?}\n", repo.outside(folder)));
        repo.ok("init");
        repo.tfinit("init -refresh -upgrade")
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", "core.hooksPath")
            .env("GIT_CONFIG_VALUE_0", repo.outside("template/hooks"))
            .ok();
        assert!(!repo.exists("../home/hooked"), "{setting}");
    }
}
