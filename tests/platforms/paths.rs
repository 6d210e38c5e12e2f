//! Paths as each system spells them, in arguments, sources and output.

use tfinit::internals::sample::zip_of;

use crate::hcl;
use crate::machine::{Machine, with_slashes};

#[test]
fn roots_are_named_with_forward_slashes_however_they_were_given() {
    let machine = Machine::new();
    machine.write("repo/shared/main.tf", "");
    for root in ["envs/a", "envs/b"] {
        let text = hcl::pinned_root() + &hcl::module("shared", "../../shared");
        machine.write(&format!("repo/{root}/main.tf"), text);
    }
    assert_eq!(machine.ok(&["roots"]).lines(), ["envs/a", "envs/b"]);
    let native = format!("envs{}a", std::path::MAIN_SEPARATOR);
    assert_eq!(machine.ok(&["roots", &native]).lines(), ["envs/a"]);

    let absolute = machine.path("repo/envs");
    let run = machine.ok(&["init", "-recursive", "-json", absolute.to_str().unwrap()]);
    run.never_says(r"\\?\").never_says("//?/");
    assert_eq!(
        machine.module_folders("repo/envs/b")["shared"],
        "../../shared"
    );
    machine.ok(&["init", "-recursive"]).does_nothing();
}

#[test]
fn an_error_names_its_file_as_the_user_would() {
    let machine = Machine::new();
    machine.write("repo/envs/a/main.tf", hcl::module("m", "../../broken"));
    machine.write("repo/broken/main.tf", "module {");
    let run = machine.start(&["init", "envs/a"]).wait();
    run.fails("broken/main.tf:1").never_says(r"\\?\");
}

#[test]
fn an_archive_on_disk_is_found_by_its_absolute_path() {
    let machine = Machine::new();
    machine.write("m.zip", zip_of(&hcl::marked("zipped")).unwrap());
    let path = machine.path("m.zip");
    let native = path.to_str().unwrap().replace('\\', r"\\");
    let url = format!("file:///{}", with_slashes(&path).trim_start_matches('/'));
    machine.write(
        "repo/main.tf",
        hcl::module("native", &native) + &hcl::module("url", &url),
    );
    machine.ok(&["init"]);
    for name in ["native", "url"] {
        let text = machine.read(&format!("repo/.terraform/modules/{name}/main.tf"));
        assert_eq!(text, "# zipped\n");
    }
}

#[test]
fn an_absolute_module_is_linked_and_the_manifest_names_where_it_lies() {
    let machine = Machine::new();
    machine.write("elsewhere/main.tf", hcl::module("sub", "./sub"));
    machine.write("elsewhere/sub/main.tf", "# sub\n");
    let source = with_slashes(&machine.path("elsewhere"));
    machine.write("repo/main.tf", hcl::module("m", &source));
    let run = machine.start(&["init"]).wait();

    #[cfg(windows)]
    if junction::create(machine.path("elsewhere"), machine.path("probe")).is_err() {
        // Wine 8 has no links of any kind. No empty folder may then pass for the module.
        run.fails("Cannot link");
        assert!(!machine.path("repo/.terraform/modules/m").exists());
        return;
    }
    run.ok();
    assert_eq!(
        machine.read("repo/.terraform/modules/m/sub/main.tf"),
        "# sub\n"
    );
    let folder = &machine.module_folders("repo")["m.sub"];
    assert!(
        folder.ends_with("/elsewhere/sub") && !folder.contains(['\\', '?']),
        "{folder}"
    );
    assert!(std::path::Path::new(folder).is_absolute(), "{folder}");
    machine.ok(&["init"]).does_nothing();
}

#[test]
fn the_data_folder_may_be_absolute() {
    let machine = Machine::new();
    machine.write("repo/main.tf", hcl::pinned_root());
    let init = || {
        let mut command = machine.command(crate::machine::TFINIT, &["init"]);
        command.env("TF_DATA_DIR", machine.path("data/.terraform"));
        machine.spawn(command).wait().ok()
    };
    init();
    let folder = &machine.module_folders("data")["net.inner"];
    assert!(!folder.contains(['\\', '?']), "{folder}");
    let text = std::fs::read_to_string(format!("{folder}/main.tf"));
    assert_eq!(text.unwrap(), "# net 1.0.0\n");
    assert!(
        machine
            .path(&format!("data/{}", Machine::provider_program("1.0.0")))
            .exists()
    );
    init().does_nothing();
}

#[test]
fn the_null_device_is_an_empty_file_of_settings() {
    let machine = Machine::new();
    machine.write("repo/main.tf", "terraform {\n  backend \"local\" {}\n}\n");
    let device = if cfg!(windows) { "NUL" } else { "/dev/null" };
    machine.ok(&["init", &format!("-backend-config={device}")]);
    let saved = machine.read("repo/.terraform/terraform.tfstate");
    assert!(saved.contains(r#""type": "local""#), "{saved}");
}

#[test]
fn a_project_file_above_the_root_is_found() {
    let machine = Machine::new();
    machine.write("repo/tfinit.toml", "no such = setting");
    machine.write("repo/envs/a/main.tf", "");
    let run = machine.start(&["-chdir=envs/a", "init"]).wait();
    run.fails("../../tfinit.toml:1");
}
