//! git servers and transports as they are: choosy, silent, limited, or behind a remote helper.

use std::os::unix::fs::symlink;

use crate::support::git_host::over_ssh;
use crate::support::*;

/// Has `script` run before every git that tfinit starts.
fn wrap_git(repo: &Sandbox, script: &str) {
    let body = format!("{script}\nexec {:?} \"$@\"", find_program("git"));
    files::write_script(&repo.outside("bin/git"), &body);
}

fn allow_sleep(repo: &Sandbox) {
    symlink(find_program("sleep"), repo.outside("bin/sleep")).unwrap();
}

#[test]
fn a_server_may_refuse_a_commit_id_in_any_words() {
    let repo = Sandbox::new();
    let old = repo.serve_commit("certificate", "old");
    repo.serve_commit("certificate", "new");
    repo.call_module(&over_ssh("certificate", &format!("?ref={old}")));
    wrap_git(&repo, r#"case "$*" in *--depth*) export WANTS_ID=1;; esac"#);
    repo.install_ssh(r#"[ -z "$WANTS_ID" ] || { echo "$WORDS" >&2; exit 1; }"#);
    for words in [
        "",
        "want not valid",
        "Permission denied (hidden object)",
        "could not resolve that object",
        "SSL certificate",
    ] {
        repo.remove(".terraform");
        files::remove(&repo.cache());
        repo.tfinit("init").env("WORDS", words).ok();
        assert_eq!(repo.mark(".", "m"), "old", "{words}");
    }
}

#[test]
fn a_server_with_the_old_protocol_gives_commits_from_its_history() {
    let repo = Sandbox::new();
    let marks = ["first", "second", "third"];
    for mark in marks {
        let commit = repo.serve_commit("m", mark);
        let call = hcl::module("m", &over_ssh("m", &format!("?ref={commit}")));
        repo.write(&format!("{mark}/main.tf"), call);
    }
    repo.install_ssh("unset GIT_PROTOCOL");
    repo.ok("init -recursive");
    assert_eq!(marks.map(|root| repo.mark(root, "m")), marks);
}

#[test]
fn a_remote_helper_is_used() {
    let repo = Sandbox::new();
    let old = repo.serve_commit("m", "old");
    repo.serve_commit("m", "new");
    let helper = r#"read -r capabilities; printf 'connect\n\n'; read -r connect; echo
unset GIT_DIR
exec git upload-pack "$HOME/../served/${2##*/}""#;
    files::write_script(&repo.outside("bin/git-remote-vault"), helper);
    repo.configure_git("[url \"vault::eu://\"]\ninsteadOf = https://git.example.test/\n");
    for (source, mark) in [
        ("git::vault://team/m".to_owned(), "new"),
        ("git::vault::eu://m?ref=main".to_owned(), "new"),
        (format!("git::vault::eu://m?ref={old}"), "old"),
        ("git::https://git.example.test/m".to_owned(), "new"),
    ] {
        repo.call_module(&source);
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), mark, "{source}");
    }
}

#[test]
fn a_remote_helper_that_converts_a_history_is_used() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "converted");
    let helper = r#"while read -r command name; do
  case $command in
    capabilities) printf 'import\nrefspec refs/heads/*:refs/other/*\n\n';;
    list) printf '? refs/heads/main\n@refs/heads/main HEAD\n\n';;
    import) while read -r more && [ -n "$more" ]; do :; done
      echo 'feature done'
      git --git-dir="$HOME/../served/m/.git" fast-export --refspec 'refs/heads/*:refs/other/*' main
      echo done;;
    *) exit;;
  esac
done"#;
    files::write_script(&repo.outside("bin/git-remote-other"), helper);
    for query in ["", "?ref=main"] {
        repo.call_module(&format!("git::other://team/m{query}"));
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), "converted");
    }
}

#[test]
fn a_repository_may_name_its_objects_by_sha256() {
    let repo = Sandbox::new();
    repo.git("init --quiet --object-format=sha256 --initial-branch=main ../served/m");
    let old = repo.serve_commit("m", "old");
    repo.serve_commit("m", "new");
    repo.install_ssh("");
    for (reference, mark) in [("main", "new"), (&old, "old"), (&old[..10], "old")] {
        repo.call_module(&over_ssh("m", &format!("?ref={reference}")));
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), mark, "{reference}");
    }
}

#[test]
fn the_id_of_an_annotated_tag_leads_to_its_commit() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "tagged");
    repo.git("-C ../served/m tag -a v1 -m v1");
    let tag = repo.git("-C ../served/m rev-parse v1");
    repo.install_ssh("");
    repo.call_module(&over_ssh("m", &format!("?ref={tag}")));
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "tagged");
}

#[test]
fn a_space_in_an_address_is_encoded_as_the_engines_do() {
    let repo = Sandbox::new();
    repo.serve_commit("a b", "space");
    repo.serve_commit("a%20b", "percent");
    repo.install_ssh("");
    for (written, recorded, mark) in [
        (
            "git@127.0.0.1:a b",
            "git::ssh://git@127.0.0.1/a%20b",
            "space",
        ),
        (
            "git@127.0.0.1:a%20b",
            "git::ssh://git@127.0.0.1/a%2520b",
            "percent",
        ),
        (
            "git::ssh://git@127.0.0.1/a b",
            "git::ssh://git@127.0.0.1/a b",
            "space",
        ),
        (
            "git::ssh://git@127.0.0.1/a%20b",
            "git::ssh://git@127.0.0.1/a%20b",
            "space",
        ),
    ] {
        repo.call_module(written);
        repo.ok("init");
        assert_eq!(repo.modules(".")["m"]["Source"], recorded);
        assert_eq!(repo.mark(".", "m"), mark, "{written}");
    }
}

#[test]
fn an_address_that_is_rewritten_to_ssh_gets_the_limit_of_ssh() {
    let repo = Sandbox::new();
    allow_sleep(&repo);
    let commit = repo.serve_commit("m", "m");
    let mut calls = String::new();
    for number in 0..14 {
        symlink("m", repo.outside(&format!("served/{number}"))).unwrap();
        let source = format!("git::https://git.example.test/{number}?ref={commit}");
        calls += &hcl::module(&format!("m{number}"), &source);
    }
    repo.write("main.tf", calls);
    repo.configure_git("[url \"git@127.0.0.1:/\"]\ninsteadOf = https://git.example.test/\n");
    repo.install_ssh(r#"echo in >> "$HOME/logins"; sleep 1; echo out >> "$HOME/logins""#);
    repo.ok("init");

    let mut logging_in = 0;
    for line in repo.read("../home/logins").lines() {
        logging_in += if line == "in" { 1 } else { -1 };
        assert!(logging_in <= 8);
    }
}

#[test]
fn a_server_that_stays_silent_is_left_and_tried_again() {
    let repo = Sandbox::new();
    allow_sleep(&repo);
    repo.serve_commit("m", "m");
    repo.install_ssh(r#"mkdir "$HOME/first" 2>/dev/null && exec sleep 600"#);
    repo.call_module(&over_ssh("m", ""));
    repo.tfinit("init")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "1")
        .ok();
    assert_eq!(repo.mark(".", "m"), "m");
}

#[test]
fn a_git_that_finds_no_room_for_its_processes_runs_again_or_names_the_limit() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "m");
    repo.install_ssh("");
    repo.call_module(&over_ssh("m", ""));
    let refuse = "{ echo 'error: cannot fork() for ssh' >&2; exit 128; }";
    let once = r#"mkdir "$HOME/first" 2>/dev/null"#;
    wrap_git(
        &repo,
        &format!(r#"case "$*" in *checkout*) {once} && {refuse};; esac"#),
    );
    repo.ok("init");
    wrap_git(
        &repo,
        &format!(r#"case "$*" in *ls-remote*) {refuse};; esac"#),
    );
    repo.run("init -upgrade").fails("ulimit -u");
}

#[test]
fn without_git_the_message_says_to_install_it() {
    let repo = Sandbox::pinned();
    files::remove(&repo.outside("bin/git"));
    repo.ok("init");
    repo.call_module(&repo.git_source("m", ""));
    repo.run("init").fails("install git");
}

#[test]
fn an_address_is_not_on_the_command_line_and_cannot_name_a_command() {
    let repo = Sandbox::new();
    repo.serve_commit("private-name", "m");
    repo.install_ssh("");
    wrap_git(&repo, r#"echo "$*" >> "$HOME/arguments""#);
    repo.call_module(&over_ssh("private-name", "?ref=main"));
    repo.ok("init");
    let arguments = repo.read("../home/arguments");
    assert!(arguments.contains("fetch") && !arguments.contains("127.0.0.1"));

    repo.configure_git("[protocol]\nallow = always\n");
    for source in ["git::ext::true", "git::fd::0"] {
        repo.call_module(source);
        repo.run("init").fails("Invalid git source");
    }
}

#[test]
fn the_secrets_of_a_run_that_died_with_its_guardian_are_removed_by_the_next() {
    let repo = Sandbox::stocked();
    repo.registry.commit("m", &hcl::marked("m"), &[]).unwrap();
    let source = repo.git_source("m", "");
    repo.call_module(&source.replace("http://", "http://user:hunter2@"));
    repo.write("idle/main.tf", hcl::pinned_root());
    repo.ok("init idle");
    let temporary = repo.outside("tmp");
    let is_empty = || temporary.read_dir().unwrap().next().is_none();

    // Without a shell there is no guardian.
    files::remove(&repo.outside("bin/sh"));
    repo.registry.fault("info/refs", Fault::Stall, Some(1));
    let call = repo.tfinit("init").env("TF_REGISTRY_CLIENT_TIMEOUT", "1");
    let mut running = call.spawn();
    running.wait_for_request("info/refs");
    running.kill();
    assert!(!is_empty());

    repo.ok("init idle").does_nothing();
    assert!(is_empty());
}

#[test]
fn a_commit_is_asked_for_by_its_id_even_if_no_ref_reaches_it() {
    let repo = Sandbox::new();
    repo.serve_commit("m", "kept");
    let dropped = repo.serve_commit("m", "dropped");
    repo.git("-C ../served/m reset --quiet --hard HEAD~");
    repo.git("-C ../served/m config uploadpack.allowAnySHA1InWant true");
    repo.install_ssh("");
    wrap_git(&repo, r#"echo "$*" >> "$HOME/arguments""#);
    repo.call_module(&over_ssh("m", &format!("?ref={dropped}")));
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "dropped");
    let arguments = repo.read("../home/arguments");
    let fetches = Vec::from_iter(arguments.lines().filter(|line| line.contains(" fetch ")));
    assert!(
        matches!(fetches[..], [only] if only.contains("--depth=1")),
        "{arguments}"
    );
}

#[test]
fn a_transfer_over_http_gets_a_limit_on_stalls_unless_the_user_has_one() {
    let repo = Sandbox::new();
    repo.registry.commit("m", &hcl::marked("m"), &[]).unwrap();
    repo.call_module(&repo.git_source("m", ""));
    wrap_git(
        &repo,
        r#"case "$*" in *ls-remote*) echo "$GIT_HTTP_LOW_SPEED_TIME" > "$HOME/limit";; esac"#,
    );
    repo.ok("init");
    assert_eq!(repo.read("../home/limit"), "30\n");
    repo.configure_git("[http]\nlowSpeedTime = 900\n");
    repo.ok("init -upgrade");
    assert_eq!(repo.read("../home/limit"), "\n");
}

#[test]
fn one_host_sees_a_bounded_number_of_gits_over_http() {
    let repo = Sandbox::new();
    allow_sleep(&repo);
    let refuse = r#"echo in >> "$HOME/logins"; sleep 2; echo out >> "$HOME/logins"
echo 'fatal: Authentication failed' >&2; exit 128"#;
    wrap_git(
        &repo,
        &format!(r#"case "$*" in *ls-remote*) {refuse};; esac"#),
    );
    for number in 0..40 {
        let call = hcl::module("m", &repo.git_source(&number.to_string(), ""));
        repo.write(&format!("{number}/main.tf"), call);
    }
    repo.run("init -recursive").fails("40 failed");

    let mut at_once = 0;
    for line in repo.read("../home/logins").lines() {
        at_once += if line == "in" { 1 } else { -1 };
        assert!(at_once <= 32);
    }
}

#[test]
fn a_short_id_that_was_fetched_stays_a_commit_until_a_refresh() {
    let repo = Sandbox::new();
    let short_id = repo.serve_commit("m", "commit")[..10].to_owned();
    repo.install_ssh("");
    repo.call_module(&over_ssh("m", &format!("?ref={short_id}")));
    repo.ok("init");
    repo.serve_commit("m", "tag");
    repo.git(&format!("-C ../served/m tag {short_id}"));
    repo.ok("init -upgrade");
    assert_eq!(repo.mark(".", "m"), "commit");
    repo.ok("init -refresh -upgrade");
    assert_eq!(repo.mark(".", "m"), "tag");
}
