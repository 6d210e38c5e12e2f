//! `tfinit.toml`: which one is read, and what it does to each root.

use crate::support::hcl::*;
use crate::support::*;

const HTTP_BACKEND: &str = "terraform {\n  backend \"http\" {}\n}\n";

fn saved(repo: &Sandbox, root: &str) -> serde_json::Value {
    let text = repo.read(&format!("{root}/.terraform/terraform.tfstate"));
    serde_json::from_str::<serde_json::Value>(&text).unwrap()["backend"]["config"].clone()
}

/// Two roots below `envs`, each with its own address from the project file.
fn two_environments() -> Sandbox {
    let repo = Sandbox::new();
    for root in ["envs/dev", "envs/prod"] {
        repo.write(&format!("{root}/main.tf"), HTTP_BACKEND);
    }
    repo.write(
        "tfinit.toml",
        "[[roots]]\nmatch = 'envs/*'\nbackend-config = ['address=https://states.test/{root}', 'username={name}']\n",
    );
    repo
}

#[test]
fn the_sample_with_every_key_initialises_a_repository() {
    let repo = Sandbox::new();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    repo.install_engine("terraform1.5.7", "Terraform v1.5.7", "exit 1");
    repo.install_engine("tofu", "OpenTofu v1.11.0", "exit 1");
    repo.write(
        "tfinit.toml",
        include_str!("../../testdata/project/tfinit.toml"),
    );
    for root in ["envs/new", "envs/old", "envs/new/examples/basic"] {
        repo.write(&format!("{root}/main.tf"), HTTP_BACKEND);
        repo.write(&format!("{root}/backend.hcl"), "username = \"ci\"\n");
    }
    repo.write(".terraform-version", "1.9.0\n");
    repo.write(
        "envs/new/net.tf",
        "variable \"folder\" {}\n".to_owned() + &module("net", "../../modules/${var.folder}"),
    );
    repo.write("envs/new/new.tfvars", "folder = \"net\"\n");
    repo.write("modules/net/main.tf", "");
    repo.ok("init -recursive")
        .says("2 roots")
        .says("Followed OpenTofu 1.11.0 in 1 root")
        .says("Followed Terraform 1.5.7 in 1 root");
    assert_eq!(repo.modules("envs/new")["net"]["Dir"], "../../modules/net");
    let old = saved(&repo, "envs/old");
    assert_eq!(old["address"], "https://states.example.test/envs/old");
    assert_eq!(old["username"], "ci");
}

#[test]
fn a_root_gets_the_same_settings_from_any_folder_and_flags_win() {
    let repo = two_environments();
    repo.ok("-chdir=envs/dev init");
    assert_eq!(
        saved(&repo, "envs/dev")["address"],
        "https://states.test/envs/dev"
    );
    repo.ok("init envs/dev").does_nothing();
    repo.ok("init envs/prod -backend-config=username=typed");
    assert_eq!(saved(&repo, "envs/dev")["username"], "dev");
    assert_eq!(saved(&repo, "envs/prod")["username"], "typed");
}

#[test]
fn only_what_the_file_means_for_a_root_makes_its_stamp_stale() {
    let repo = two_environments();
    repo.ok("init -recursive");
    let key = repo.ok("cache key").stdout;
    repo.append("tfinit.toml", "# reviewed\n");
    repo.ok("init -recursive").does_nothing();
    assert_eq!(repo.ok("cache key").stdout, key);

    repo.append(
        "tfinit.toml",
        "[[roots]]\nmatch = 'envs/prod'\nbackend-config = ['address=https://other.test/']\n",
    );
    repo.run("init -recursive")
        .fails("Backend configuration changed")
        .says("1 unchanged, 1 failed");
    assert_ne!(repo.ok("cache key").stdout, key);
}

#[test]
fn the_nearest_file_within_the_git_repository_is_read_unless_a_flag_names_another() {
    let repo = Sandbox::new();
    for root in ["a", "team/b", "team/c"] {
        repo.write(&format!("{root}/main.tf"), "");
    }
    files::write(&repo.outside("tfinit.toml"), "exclude = ['repo/a']");
    assert_eq!(repo.ok("roots").lines(), ["team/b", "team/c"]);
    repo.git("init --quiet");
    assert_eq!(repo.ok("roots").lines().len(), 3);

    repo.write("tfinit.toml", "exclude = ['team/b']");
    assert_eq!(repo.ok("-chdir=team roots").lines(), ["c"]);
    assert_eq!(repo.ok("roots -exclude=a").lines(), ["team/c"]);
    repo.write("team/tfinit.toml", "exclude = ['c']");
    assert_eq!(repo.ok("-chdir=team roots").lines(), ["b"]);
    assert_eq!(
        repo.ok("roots -config=team/tfinit.toml").lines(),
        ["a", "team/b"]
    );
    assert_eq!(repo.ok("roots -config=").lines().len(), 3);
    repo.run("roots -config=none.toml").fails("none.toml");
}

#[test]
fn a_root_that_is_named_is_initialised_although_a_search_leaves_it_out() {
    let repo = Sandbox::stocked();
    repo.write("tfinit.toml", "exclude = ['examples']");
    repo.write("examples/basic/main.tf", pinned_root());
    repo.ok("init -recursive").says("0 roots");
    repo.ok("-chdir=examples/basic init");
    assert_eq!(repo.locked("examples/basic"), ["alpha 1.0.0"]);
}

#[test]
fn a_fault_names_its_line_and_shows_no_value() {
    let repo = two_environments();
    repo.append("tfinit.toml", "backend_config = ['username=hunter2']\n");
    repo.run("-chdir=envs init -recursive")
        .fails("../tfinit.toml:4")
        .says("did you mean backend-config?")
        .never_says("hunter2");
    assert!(!repo.exists("envs/dev/.terraform"));
}

#[test]
fn the_variable_wins_over_the_files_engine_which_must_be_installed() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    repo.ok("init");
    repo.write("tfinit.toml", "engine = 'terraform1.5.7'");
    repo.run("init")
        .fails("terraform1.5.7, which is not on PATH");
    repo.ok("roots");
    repo.tfinit("init")
        .env("TFINIT_ENGINE", "terraform")
        .ok()
        .says("Followed Terraform 1.9.0");
}

#[test]
fn the_file_cannot_name_a_program_of_the_checkout() {
    let repo = Sandbox::pinned();
    files::write_script(&repo.path("terraform-own"), r#"echo > "$HOME/ran""#);
    repo.write("tfinit.toml", "engine = './terraform-own'");
    repo.run("init").fails("Invalid project file");
    repo.write("tfinit.toml", "engine = 'terraform-own'");
    let path = format!(".::{}", repo.outside("bin").display());
    repo.tfinit("init")
        .env("PATH", &path)
        .run()
        .fails("not on PATH");
    assert!(!repo.outside("home/ran").exists());
}

#[test]
fn the_engine_gets_the_files_arguments_ahead_of_the_typed_ones() {
    let repo = two_environments();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 0");
    repo.ok("init envs/dev");
    repo.append("tfinit.toml", "var-file = ['{name}.tfvars']\n");
    repo.write("envs/dev/dev.tfvars", "");
    repo.ok("init envs/dev -force-copy -backend-config=username=typed");
    assert_eq!(
        repo.engine_calls().last().unwrap(),
        "init -get=false -no-color -backend-config=address=https://states.test/envs/dev -backend-config=username=dev \
         -var-file=dev.tfvars -force-copy=true -backend-config=username=typed"
    );
}

#[test]
fn a_run_that_saves_one_state_address_for_two_roots_warns() {
    let repo = Sandbox::new();
    let root = |name: &str, address: &str| {
        let block = format!("{{\n    address = \"https://{address}\"\n  }}");
        repo.write(
            &format!("{name}/main.tf"),
            HTTP_BACKEND.replace("{}", &block),
        );
    };
    root("east", "me:hunter2@states.test/hunter3");
    root("north", "states.test/north");
    repo.ok("init -recursive").never_says("share one state");

    // The first root has a fresh stamp by now, and is not planned again.
    root("west", "states.test/hunter3");
    for command in ["init -recursive -dry-run", "init -recursive"] {
        repo.ok(command)
            .says("east and west have the same state address")
            .never_says("hunter");
    }
    repo.ok("init -recursive").never_says("share one state");

    repo.write("tfinit.toml", "[check]\nallow-shared-state = ['east']");
    repo.ok("init -recursive -reconfigure -backend-config=username=a")
        .says("share one state");
    repo.write("tfinit.toml", "[check]\nallow-shared-state = ['*st']");
    repo.ok("init -recursive -reconfigure -backend-config=username=b")
        .never_says("share one state");
}
