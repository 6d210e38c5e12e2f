//! Rules that came with a later release, and engines outside the known range. Scripts stand in for the engines.

use serde_json::{Value, json};

use crate::support::hcl::*;
use crate::support::scripted::{Scripted, reply};
use crate::support::*;

const TOFU_REGISTRY: &str = "registry.opentofu.org";

/// An engine that fails if it is given any work.
fn use_tofu(repo: &Sandbox, version: &str) {
    repo.install_engine("tofu", &format!("OpenTofu v{version}"), "exit 1");
}

fn use_terraform(repo: &Sandbox, version: &str) {
    repo.install_engine("terraform", &format!("Terraform v{version}"), "exit 1");
}

fn inits_of_engine(repo: &Sandbox) -> Vec<String> {
    let calls = repo.engine_calls().into_iter();
    calls.filter(|call| call.starts_with("init")).collect()
}

fn serve_json(repo: &Sandbox, path: &str, body: &Value) {
    let headers = [("Content-Type", "application/json")];
    repo.registry.serve(path, 200, &headers, body.to_string());
}

#[test]
fn opentofu_1_12_takes_its_constraint_from_its_own_files_and_the_language_block() {
    let repo = Sandbox::new();
    repo.write(
        "main.tf",
        "terraform {\n required_version = \">= 1.14\"\n experiments = [any]\n}\n",
    );
    use_tofu(&repo, "1.11.5");
    repo.run("init").fails("Unsupported engine version");
    use_tofu(&repo, "1.12.6");
    repo.ok("init").never_says("newer than tfinit");

    repo.write(
        "own.tofu.json",
        r#"{"terraform": {"required_version": "< 1.12"}}"#,
    );
    repo.write(
        "override.tofu",
        "terraform {\n required_version = \">= 1\"\n}\n",
    );
    repo.run("init").fails("own.tofu.json");
    repo.remove("own.tofu.json");

    repo.write("language.tf", "language {\n edition = tofu2030\n compatible_with {\n opentofu = \">= 1.14\"\n other = 1\n }\n}\n");
    repo.run("init")
        .fails("language.tf:4")
        .never_says("only edition");
    repo.replace("language.tf", "1.14", "1.12");
    repo.run("init").fails("The only edition is tofu2024");
    repo.replace("language.tf", "tofu2030", "tofu2024");
    repo.ok("init");
    repo.write("override.tofu", "language {}\n");
    repo.run("init").fails("cannot stand in an override file");
}

#[test]
fn opentofu_1_12_holds_variables_to_const() {
    let repo = Sandbox::new();
    use_tofu(&repo, "1.12.0");
    repo.write("m/main.tf", "");
    repo.write("main.tf", "variable \"at\" {\n const = true\n}\n");
    repo.run("init").fails("var.at has no value");
    repo.append("main.tf", &module("m", "./${var.at}"));
    repo.ok("init -var at=m");
    repo.replace("main.tf", "true", "false");
    repo.run("init -var at=m")
        .fails("var.at is not known during init");
}

#[test]
fn a_run_blocks_variables_reach_sources_from_opentofu_1_11_6() {
    let repo = Sandbox::stocked();
    repo.release("2.0.0");
    use_tofu(&repo, "1.11.6");
    repo.write("main.tf", "locals {\n wanted = \"2.0.0\"\n}\n");
    repo.write(
        "m/main.tf",
        registry_module("net", "${var.v}") + "variable \"v\" {\n default = \"1.0.0\"\n}\n",
    );
    let call = "module {\n source = \"./m\"\n }\n";
    repo.write("a.tftest.hcl", format!("run \"given\" {{\n variables {{\n v = local.wanted\n }}\n {call}}}\nrun \"bare\" {{\n {call}}}\n"));
    repo.ok("init");
    assert_eq!(repo.mark(".", "test.a.given.net"), "net 2.0.0");
    assert_eq!(repo.mark(".", "test.a.bare.net"), "net 1.0.0");
}

#[test]
fn functions_follow_the_release() {
    let repo = Sandbox::new();
    repo.write("false/main.tf", "");
    repo.write(
        "main.tf",
        module("m", "./${convert(contains([1], null), string)}"),
    );
    use_tofu(&repo, "1.12.6");
    repo.run("init").fails("does not implement convert");
    use_tofu(&repo, "1.13.0");
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], "false");

    repo.write("b/main.tf", "");
    for expression in [
        r#"assumeequal(assumenotnull("b"), assumestringprefix("b", ""))"#,
        r#"join("", assumesetlength(["b", "b"], 1, 1))"#,
        r#"assumemaplengthmax({ k = "b" }, 1).k"#,
        r#"try(assumelistlengthmin(["a"], 2)[0], assumenotnull(null), assumeequal(1, 2), "b")"#,
    ] {
        let call = format!("module \"m\" {{\n source = \"./${{{expression}}}\"\n}}\n");
        repo.write("main.tf", call);
        repo.ok("init");
        assert_eq!(repo.modules(".")["m"]["Dir"], "b", "{expression}");
    }
}

#[test]
fn terraforms_checks_of_a_call_follow_the_patch_release() {
    let repo = Sandbox::new();
    repo.call_module("./m");
    repo.write(
        "m/main.tf",
        "variable \"v\" {}\nimport {\n to = terraform_data.a\n id = \"a\"\n}\n",
    );
    for (version, error) in [
        ("1.15.6", Some("Missing required argument")),
        ("1.15.7", None),
        ("1.15.9", Some("Invalid import")),
        ("1.16.0-rc2", None),
    ] {
        use_terraform(&repo, version);
        match error {
            Some(error) => repo.run("init").fails(error),
            None => repo.ok("init"),
        };
    }
    repo.write("store.tf", "terraform {\n state_store \"a\" {}\n}\n");
    repo.run("init").fails("knows no block \"state_store\"");
}

#[test]
fn terraform_1_16_allows_an_underscore_in_a_namespace_and_keeps_an_overridden_entry() {
    let repo = Sandbox::new();
    repo.registry
        .publish_provider_with("acme_corp/alpha", "1.0.0", &Default::default())
        .unwrap();
    repo.write(
        "main.tf",
        provider("alpha", "1.0.0").replace("acme", "acme_corp"),
    );
    use_terraform(&repo, "1.15.5");
    repo.run("init")
        .fails("only Terraform 1.16 and later")
        .says("main.tf:3");
    use_terraform(&repo, "1.16.0");
    repo.configure(&installation(&format!(
        "direct {{\n include = [\"{HOST}/acme_corp/*\"]\n}}"
    )));
    repo.ok("init");
    let locked = repo.read(LOCK_FILE);
    assert!(locked.contains("acme_corp/alpha"));

    repo.configure(&installation(&format!(
        "dev_overrides {{\n \"{HOST}/acme_corp/alpha\" = \"dev\"\n}}"
    )));
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
    assert_eq!(repo.read(LOCK_FILE), locked);
}

#[test]
fn terraform_before_1_15_reads_no_variables() {
    let repo = Sandbox::new();
    repo.write(
        "main.tf",
        "module \"m\" {\n source = \"./m\"\n extra = 1\n}\n",
    );
    repo.write("m/main.tf", "variable \"needed\" {}\n");
    repo.write("secret.auto.tfvars", b"\0GITCRYPT\0\xff");
    let init = "init -var undeclared=1 -var-file=missing.tfvars";
    use_terraform(&repo, "1.14.9");
    repo.ok(init);
    use_terraform(&repo, "1.15.0");
    repo.run(init).fails("secret.auto.tfvars");
}

#[test]
fn terraform_before_1_15_locks_a_provider_under_dev_overrides() {
    for (version, is_locked) in [("1.14.9", true), ("1.15.0", false)] {
        let repo = Sandbox::pinned();
        use_terraform(&repo, version);
        repo.configure(&installation(&format!(
            "dev_overrides {{\n \"{HOST}/acme/alpha\" = \"dev\"\n}}\ndirect {{}}"
        )));
        repo.ok("init");
        assert_eq!(repo.exists(LOCK_FILE), is_locked);
    }
}

#[test]
fn why_and_outdated_follow_the_release_but_need_no_fitting_engine() {
    let repo = Sandbox::stocked();
    let language = "language {\n compatible_with {\n opentofu = \">= 2\"\n }\n}\n";
    repo.write("main.tf", pinned_root() + language);
    use_tofu(&repo, "1.12.6");
    let why = format!("why {HOST}/acme/net/any");
    assert!(repo.ok(&why).stdout.contains("1.0.0"));
    repo.ok("outdated").never_says("language");

    repo.write("main.tf", pinned_root());
    files::write_script(&repo.outside("bin/tofu"), "exit 1");
    assert!(repo.ok(&why).stdout.contains("1.0.0"));
}

#[test]
fn opentofu_1_13_reads_no_state_without_a_backend() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", "locals {}\n");
    let named = format!("provider[\"{HOST}/acme/alpha\"]");
    let resource = json!({ "mode": "managed", "type": "alpha_a", "name": "a", "provider": named, "instances": [{}] });
    repo.write(
        "terraform.tfstate",
        json!({ "version": 4, "resources": [resource] }).to_string(),
    );
    for (version, entries) in [("1.12.6", 1), ("1.13.0", 0)] {
        use_tofu(&repo, version);
        repo.ok("init -backend=false");
        assert_eq!(repo.locked(".").len(), entries);
    }
}

#[test]
fn json_into_writes_the_lines_beside_the_text() {
    let repo = Sandbox::pinned();
    repo.write("lines", "x".repeat(100_000));
    let run = repo
        .ok("init -json-into=lines")
        .says("successfully initialized");
    assert_eq!(run.stdout, "");
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let text = repo.read("lines");
    let lines: Vec<_> = text.lines().map(parse).collect();
    assert_eq!(lines[0]["type"], "version");
    assert_eq!(
        lines.last().unwrap()["message_code"],
        "output_init_success_message"
    );
    repo.run("init -json-into=no/folder").fails("no/folder");
    assert!(
        repo.run("init -json -json-into=lines")
            .stdout
            .contains("mutually exclusive")
    );
}

#[test]
fn a_direct_download_gets_the_token_only_if_the_registry_says_so() {
    let repo = Sandbox::new();
    let zip = std::fs::read(repo.publish_provider("any", "1.0.0").file).unwrap();
    let files = Scripted::start(move |_, client| reply(client, 200, &[], &zip));
    repo.configure(&format!(
        "credentials \"{HOST}\" {{\n token = \"secret\"\n}}\n"
    ));
    use_tofu(&repo, "1.12.6");
    for (version, takes_token) in [("1.0.0", true), ("2.0.0", false)] {
        repo.publish_module("net", version);
        let location = format!("{}/a//b?archive=tgz", files.url);
        let body = json!({ "location": location, "use_registry_credentials": takes_token });
        serve_json(
            &repo,
            &format!("v1/modules/acme/net/any/{version}/download"),
            &body,
        );
        repo.write("main.tf", registry_module("net", version));
        repo.ok("init");
        let asked = files.take().remove(0);
        assert_eq!(asked.target, "/a//b?archive=tgz");
        assert_eq!(asked.headers.contains_key("authorization"), takes_token);
        assert_eq!(repo.modules(".")["net"]["Dir"], ".terraform/modules/net");
    }
    repo.ok("modules lock");
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();

    // What was remembered for 1.12 does not answer for a release that reads the location as a source address.
    repo.remove(".terraform");
    repo.remove(".tfinit.lock.hcl");
    use_tofu(&repo, "1.11.5");
    assert_eq!(repo.run("init").code, Some(1));
}

/// Makes the sandbox's registry stand for OpenTofu's own too.
fn as_default_registry(repo: &Sandbox, more: &str) {
    repo.configure(&(repo.registry.cli_config().replace(HOST, TOFU_REGISTRY) + more));
    repo.write(
        "main.tf",
        provider("alpha", "1.0.0").replace(HOST, TOFU_REGISTRY),
    );
}

fn has_foreign_hash(repo: &Sandbox, init: Call) -> bool {
    init.ok();
    let has_it = repo.read(LOCK_FILE).contains("h1:foreign");
    repo.remove(LOCK_FILE);
    has_it
}

#[test]
fn a_registrys_packages_are_checked_and_locked_from_opentofu_1_12() {
    let repo = Sandbox::new();
    let package = repo.publish_provider("alpha", "1.0.0");
    let zh = format!("zh:{}", package.sha256);
    let size = package.file.metadata().unwrap().len();
    let endpoint = format!(
        "v1/providers/acme/alpha/1.0.0/download/{}",
        package.platform.replace('_', "/")
    );
    let usual = ureq::get(repo.registry.url(&endpoint))
        .config()
        .proxy(None)
        .build()
        .call();
    let usual: Value = serde_json::from_reader(usual.unwrap().body_mut().as_reader()).unwrap();
    let list_with = |size: u64| {
        let mut body = usual.clone();
        body["packages"] = json!({
            &package.platform: { "hashes": [zh, "h1:own"], "package_size": size },
            "plan9_386": { "hashes": ["h1:foreign"], "package_size": 1 },
        });
        serve_json(&repo, &endpoint, &body);
    };
    as_default_registry(&repo, "");
    list_with(size + 1);
    use_tofu(&repo, "1.11.5");
    assert!(!has_foreign_hash(&repo, repo.tfinit("init")));
    use_tofu(&repo, "1.12.6");
    repo.run("init").fails("but the registry lists it with");

    list_with(size);
    assert!(has_foreign_hash(&repo, repo.tfinit("init")));
    let enforced = repo
        .tfinit("init")
        .env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true");
    assert!(!has_foreign_hash(&repo, enforced));
    repo.write("main.tf", provider("alpha", "1.0.0"));
    assert!(!has_foreign_hash(&repo, repo.tfinit("init")));

    repo.ok("providers mirror mirror");
    let index: Value =
        serde_json::from_str(&repo.read(&format!("mirror/{HOST}/acme/alpha/1.0.0.json"))).unwrap();
    assert_eq!(
        index["archives"][&package.platform]["hashes"],
        json!(["h1:own", zh])
    );
}

#[test]
fn a_trusted_mirrors_hashes_are_pooled_from_opentofu_1_12() {
    let repo = Sandbox::new();
    let package = repo.publish_provider("alpha", "1.0.0");
    let url = repo
        .registry
        .url(&format!("files/providers/acme/alpha/{}", package.filename));
    let folder = format!("mirror/{TOFU_REGISTRY}/acme/alpha");
    serve_json(
        &repo,
        &format!("{folder}/index.json"),
        &json!({ "versions": { "1.0.0": {} } }),
    );
    let archives = json!({
        &package.platform: { "url": url, "hashes": [format!("zh:{}", package.sha256)] },
        "plan9_386": { "url": "other.zip", "hashes": ["h1:foreign"] },
    });
    serve_json(
        &repo,
        &format!("{folder}/1.0.0.json"),
        &json!({ "archives": archives }),
    );
    for (version, trusts, is_pooled) in [
        ("1.11.5", true, false),
        ("1.12.6", true, true),
        ("1.12.6", false, false),
    ] {
        let mirror = repo.registry.url("mirror/");
        let method =
            format!("network_mirror {{\n url = \"{mirror}\"\n trust_all_hashes = {trusts}\n}}");
        as_default_registry(&repo, &installation(&method));
        use_tofu(&repo, version);
        assert_eq!(has_foreign_hash(&repo, repo.tfinit("init")), is_pooled);
    }
}

#[test]
fn an_older_engine_finishes_every_root() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v1.3.9", "exit 0");
    repo.write("backend.tf", "terraform {\n backend \"etcdv3\" {}\n}\n");
    repo.ok("init");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
    assert_eq!(repo.locked(".").len(), 1);
    repo.ok("init -upgrade");
    repo.write(
        "backend.tf",
        "terraform {\n experiments = [module_variable_optional_attrs]\n}\n",
    );
    repo.ok("init");
    assert_eq!(
        inits_of_engine(&repo),
        [
            "init -no-color",
            "init -get=false -upgrade -no-color",
            "init -no-color"
        ]
    );

    repo.run("init -offline").fails("Only the engine can");
    repo.write(
        "backend.tf",
        "terraform {\n required_version = \">= 1.5\"\n}\n",
    );
    repo.run("init").fails("Unsupported engine version");
}

#[test]
fn nothing_is_installed_for_an_engine_that_keeps_sources_as_written() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v0.13.7", "exit 0");
    repo.ok("init -upgrade").asks_nothing();
    assert_eq!(inits_of_engine(&repo), ["init -upgrade -no-color"]);
    repo.run("get").fails("too old for this command");
    assert!(!repo.exists(LOCK_FILE) && !repo.exists(".terraform/modules"));
    repo.write(".tfinit.lock.hcl", "");
    repo.run("init").fails("would not follow the module lock");
}

#[test]
fn a_newer_engine_is_named_once_and_judges_only_what_is_unknown() {
    let repo = Sandbox::stocked();
    repo.install_engine("terraform", "Terraform v1.99.0", "exit 0");
    repo.write("a/main.tf", pinned_root());
    repo.write("b/main.tf", pinned_root());
    let first = repo.ok("init -recursive");
    assert_eq!(first.stderr.matches("newer than tfinit").count(), 1);
    repo.ok("init -recursive").never_says("newer than tfinit");
    assert_eq!(inits_of_engine(&repo), [""; 0]);

    repo.write("empty/main.tf", "");
    let unknown = [
        "novel \"a\" {}\n".to_owned(),
        "terraform {\n backend \"novel\" {}\n}\n".to_owned(),
        module("m", "./${novel()}"),
        module("m", "novel::https://example.test/m"),
        module("m", "oci://example.test/m"),
        module("m", "a novel address"),
        module("m", "./${novel.value}"),
        "locals {\n a = b ?? c\n}\n".to_owned(),
        "module \"m\" {\n source = \"../empty\"\n enabled = true\n}\n".to_owned(),
        "module \"m\" {\n source = \"git::https://example.test/m\"\n version = \"1\"\n}\n"
            .to_owned(),
        "terraform {\n required_version = \"^1\"\n}\n".to_owned(),
        "moved \"labelled\" {}\n".to_owned(),
    ];
    for (earlier, text) in unknown.iter().enumerate() {
        repo.write("a/more.tf", text);
        repo.ok("init a").says("judge what tfinit does not know");
        assert_eq!(inits_of_engine(&repo).len(), earlier + 1, "{text}");
    }
    repo.ok("check a").says("its own init decides");
    repo.run("init a -offline")
        .fails("Only the engine can")
        .says("more.tf");
    use_terraform(&repo, "1.99.0");
    repo.run("init a").fails("The engine's init failed");
    repo.write("a/more.tf", module("m", "./missing"));
    repo.run("init a")
        .fails("missing")
        .never_says("init failed");
}

#[test]
fn a_newer_engine_gets_a_root_whose_lock_file_or_installation_method_is_unknown() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v1.99.0", "exit 0");
    repo.configure(&installation("novel_mirror {}\ndirect {}"));
    repo.ok("init");
    assert!(!repo.exists(LOCK_FILE));
    repo.configure("");
    repo.write(LOCK_FILE, "provider ?? {}");
    repo.ok("init");
    assert_eq!(inits_of_engine(&repo).len(), 2);
}

#[test]
fn a_method_that_the_release_cannot_read_is_dropped_with_a_warning() {
    let repo = Sandbox::pinned();
    use_terraform(&repo, "1.15.5");
    repo.configure(&installation(&format!(
        "filesystem_mirror {{\n path = \"none\"\n include = [\"{HOST}/acme/*\", \"a_b/*\"]\n}}\ndirect {{}}"
    )));
    repo.ok("init").says("is ignored").says("a_b");
    use_terraform(&repo, "1.16.0");
    repo.run("init").fails("none").never_says("is ignored");

    let repo = Sandbox::pinned();
    use_tofu(&repo, "1.9.1");
    repo.configure(&oci::mirror("127.0.0.1:1", "direct {}"));
    repo.ok("init").says("oci_mirror needs OpenTofu 1.10");
    repo.call_module("oci://127.0.0.1:1/net");
    repo.run("init").fails("OpenTofu 1.10");
}

#[test]
fn clean_keeps_what_the_roots_own_release_uses() {
    let repo = Sandbox::stocked();
    repo.install_engine("tofu", "OpenTofu v1.7.3", "exit 0");
    repo.write("main.tf", registry_module("net", "1.0.0"));
    // From 1.8 it hides main.tf.
    repo.write("main.tofu", "");
    repo.ok("init");
    repo.ok("clean").says("Nothing to remove");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");

    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.write("main.tf", "locals {}\n");
    use_terraform(&repo, "0.13.7");
    repo.ok("clean").says("too old");
    repo.write("main.tf", "novel \"net\" {}\n");
    use_terraform(&repo, "1.99.0");
    repo.ok("clean").says("can tell what it uses");
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn json_into_gets_an_error_that_comes_before_any_root() {
    let repo = Sandbox::pinned();
    repo.write("tfinit.toml", "[");
    for command in ["init", "get", "init -shard=0/0"] {
        repo.write("lines", "stale");
        let run = repo.run(&format!("{command} -json-into=lines"));
        run.fails("error");
        let line: Value = serde_json::from_str(&repo.read("lines")).unwrap();
        assert_eq!(line["@level"], "error", "{command}");
    }
}
