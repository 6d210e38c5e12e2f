//! Credentials go to their own host, and never into the cache, a stamp, a trace, JSON or a message.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::servers::Proxy;
use crate::support::*;

const SECRET: &str = "s3cr3t-0f-th3-t3st";
const TOKEN_VARIABLE: &str = "TF_TOKEN_registry_example_test";

/// Runs `init` as text and as JSON, each from nothing, and looks for `secret` wherever it must not be.
#[track_caller]
fn keeps(repo: &Sandbox, secret: &str, status: i32, call: impl Fn(&str) -> Run) {
    for command in ["init -json", "init -explain"] {
        repo.remove(".terraform");
        files::remove(&repo.cache());
        let run = call(command).never_says(secret);
        assert_eq!(run.code, Some(status), "{}{}", run.stdout, run.stderr);
        for place in [
            repo.cache(),
            repo.path(STAMP),
            repo.path(LOCK_FILE),
            repo.outside("tmp"),
        ] {
            let found = files::containing(&place, secret);
            assert!(found.is_empty(), "the secret is in {found:?}");
        }
    }
}

#[test]
fn a_registry_token_goes_to_the_registry_alone() {
    let repo = Sandbox::pinned();
    repo.registry.require_token("/v1/", SECRET);
    repo.run("init").fails("TF_TOKEN_");
    keeps(&repo, SECRET, 0, |command| {
        repo.tfinit(command).env(TOKEN_VARIABLE, SECRET).run()
    });
    let requests = repo.registry.requests();
    let downloads: Vec<_> = requests
        .iter()
        .filter(|request| request.path.starts_with("/files/"))
        .collect();
    assert!(
        !downloads.is_empty()
            && downloads
                .iter()
                .all(|request| request.authorization.is_none()),
        "{downloads:?}"
    );
}

#[test]
fn a_refused_token_is_not_shown() {
    let repo = Sandbox::pinned();
    repo.registry.require_token("/v1/", "another");
    keeps(&repo, SECRET, 1, |command| {
        repo.tfinit(command).env(TOKEN_VARIABLE, SECRET).run()
    });
}

#[test]
fn a_token_in_the_cli_configuration_is_used_and_kept() {
    let repo = Sandbox::pinned();
    repo.registry.require_token("/v1/", SECRET);
    repo.configure(&format!(
        "credentials \"{HOST}\" {{\n  token = \"{SECRET}\"\n}}\n"
    ));
    keeps(&repo, SECRET, 0, |command| repo.run(command));
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_host() {
    let repo = Sandbox::pinned();
    let proxy = Proxy::to(&repo.registry);
    let elsewhere = [("Location", "http://other.example.test/moved")];
    repo.registry
        .serve("v1/modules/acme/net/any/versions", 302, &elsewhere, "");
    repo.registry.serve(
        "moved",
        200,
        &[],
        r#"{"modules":[{"versions":[{"version":"1.0.0"}]}]}"#,
    );
    repo.write("main.tf", hcl::registry_module("net", ">= 1.0.0"));
    let run = repo
        .tfinit("init")
        .env(TOKEN_VARIABLE, SECRET)
        .env("HTTP_PROXY", &proxy.url)
        .ok();
    let has_token = |end| {
        run.requests
            .iter()
            .find(|request| request.path.ends_with(end))
            .unwrap()
            .authorization
            .is_some()
    };
    assert_eq!((has_token("/versions"), has_token("/moved")), (true, false));
}

#[test]
fn a_password_in_a_source_is_used_and_kept() {
    let repo = Sandbox::new();
    repo.registry
        .commit("m", &hcl::marked("git"), &["v1"])
        .unwrap();
    let archive = repo
        .registry
        .publish_archive("m.zip", &hcl::marked("zip"))
        .unwrap();
    for source in [archive, repo.git_source("m", "?ref=v1")] {
        repo.call_module(&source.replace("http://", &format!("http://user:{SECRET}@")));
        for (demanded, status) in [(SECRET, 0), ("another", 1)] {
            repo.registry.require_password("/m.", "user", demanded);
            keeps(&repo, SECRET, status, |command| repo.run(command));
        }
        repo.run("graph -format=json").never_says(SECRET);
        repo.ok("cache key").never_says(SECRET);
    }
}

#[test]
fn a_password_is_kept_whatever_characters_it_holds() {
    let repo = Sandbox::new();
    repo.registry
        .commit("m", &hcl::marked("git"), &["v1"])
        .unwrap();
    let archive = repo.registry.publish_archive("m.zip", &hcl::marked("zip"));
    for source in [archive.unwrap(), repo.git_source("m", "?ref=v1")] {
        for mark in ["'", "(", ";", "%40", " ", "`", "\\\""] {
            let login = format!("http://user:{SECRET}{mark}{SECRET}@");
            repo.call_module(&source.replace("http://", &login));
            for command in ["init -explain", "init -json -upgrade", "graph -format=json"] {
                repo.run(command).never_says(SECRET);
            }
            for place in [repo.cache(), repo.path(STAMP), repo.outside("tmp")] {
                assert!(files::containing(&place, SECRET).is_empty(), "{mark}");
            }
        }
    }
}

#[test]
fn a_signature_in_a_download_address_is_kept() {
    let repo = Sandbox::new();
    let url = repo
        .registry
        .publish_archive("m.zip", &hcl::marked("zip"))
        .unwrap();
    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    for (url, status) in [(url, 0), (repo.registry.url("missing.zip"), 1)] {
        repo.registry.publish_module_location(
            "acme/net/any",
            "1.0.0",
            &format!("{url}?X-Amz-Signature={SECRET}"),
        );
        keeps(&repo, SECRET, status, |command| repo.run(command));
    }
}

#[test]
fn an_ssh_key_reaches_ssh_in_a_private_file_and_nothing_else() {
    let repo = Sandbox::new();
    repo.write("../served/main.tf", "# over ssh\n");
    for command in ["init --quiet", "add .", "commit --quiet -m one"] {
        repo.git(&format!("-C ../served {command}"));
    }
    // Stands in for ssh: keeps a copy of the key, and runs the remote command here.
    let ssh = r#"for word; do [ "$last" = -i ] && cp -p "$word" "$HOME/key"; last=$word; done
exec sh -c "git ${last#git-}""#;
    files::write_script(&repo.outside("bin/ssh"), ssh);
    let key = BASE64_STANDARD.encode(SECRET);
    for (folder, status) in [("served", 0), ("missing", 1)] {
        repo.call_module(&format!(
            "git::ssh://git@127.0.0.1{}?sshkey={key}",
            repo.outside(folder).display()
        ));
        keeps(&repo, SECRET, status, |command| {
            repo.run(command).never_says(&key)
        });
        assert!(
            files::containing(&repo.cache(), &key).is_empty()
                && files::containing(&repo.path(STAMP), &key).is_empty()
        );
    }
    assert_eq!(repo.read("../home/key"), SECRET);
    let mode = std::os::unix::fs::MetadataExt::mode(&repo.outside("home/key").metadata().unwrap());
    assert_eq!(mode & 0o077, 0);
}

#[test]
fn backend_values_reach_only_the_saved_backend() {
    let repo = Sandbox::new();
    let address = repo.registry.url("state");
    let block = |body: &str| {
        format!(
            "terraform {{\n  backend \"http\" {{\n    address = \"{address}\"\n{body}\n  }}\n}}\n"
        )
    };
    repo.write("main.tf", block(&format!("password = \"{SECRET}\"")));
    keeps(&repo, SECRET, 0, |command| repo.run(command));
    assert!(repo.read(".terraform/terraform.tfstate").contains(SECRET));

    repo.write("main.tf", block(""));
    keeps(&repo, SECRET, 0, |command| {
        repo.run(&format!("{command} -backend-config=password={SECRET}"))
    });
    keeps(&repo, SECRET, 1, |command| {
        repo.run(&format!("{command} -backend-config=pasword={SECRET}"))
    });
    repo.write("main.tf", block(&format!("pasword = \"{SECRET}\"")));
    keeps(&repo, SECRET, 1, |command| repo.run(command));
}

#[test]
fn the_values_of_variables_are_not_remembered() {
    let repo = Sandbox::pinned();
    repo.write(
        "variables.tf",
        "variable \"a\" {}\nvariable \"b\" {}\nvariable \"c\" {}\n",
    );
    repo.write("terraform.tfvars", format!("c = \"{SECRET}\"\n"));
    keeps(&repo, SECRET, 0, |command| {
        repo.tfinit(&format!("{command} -var a={SECRET}"))
            .env("TF_VAR_b", SECRET)
            .run()
    });
}

#[test]
fn a_faulty_line_that_may_hold_a_secret_is_not_quoted() {
    let line = format!("password = \"{SECRET}\" oops\n");
    let in_backend = format!("terraform {{\nbackend \"http\" {{\n{line}}}\n}}\n");
    for (file, text, flag) in [
        ("main.tf", &in_backend, ""),
        ("login.hcl", &line, "-backend-config=login.hcl"),
        ("../cli.tfrc", &line, ""),
    ] {
        let repo = Sandbox::new();
        repo.write("main.tf", "terraform {\nbackend \"http\" {}\n}\n");
        repo.write(file, text);
        let run = repo.run(&format!("init {flag}"));
        run.says(file.trim_start_matches("../")).never_says(SECRET);
    }
}
