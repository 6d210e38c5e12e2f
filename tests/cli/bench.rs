//! What `tfinit bench` tells of an engine that fails.

use crate::support::*;

/// An engine wraps its lines anywhere, so no part of what it prints can be known to be harmless.
#[test]
fn nothing_that_an_engine_prints_is_shown() {
    let repo = Sandbox::new();
    repo.write("prod/main.tf", "");
    let script = r#"message="Error: cannot clone https://deploy:hun'ter
SECRET @git.test/net"
echo "$message"; echo "$message" >&2; exit 1"#;
    repo.install_engine("terraform", "Terraform v1.15.5 via SECRET", script);

    for format in ["", "-json"] {
        repo.run(&format!("bench -runs=1 -html=../report.html {format} ."))
            .fails("Terraform v1.15.5 failed in the cold run")
            .says("`terraform init -backend=false` in prod")
            .never_says("hun'ter")
            .never_says("SECRET");
        let page = repo.read("../report.html");
        assert!(page.contains("failed in the cold run") && !page.contains("SECRET"));
    }
}

/// The stand-in engine installs whole copies, and then perhaps changes one of their files.
#[test]
fn a_sparse_run_of_the_library_is_held_to_what_it_must_have() {
    let repo = Sandbox::new();
    let install = format!(
        "unset TF_PLUGIN_CACHE_DIR; TFINIT_ENGINE=terraform {:?} init -backend=false",
        env!("CARGO_BIN_EXE_tfinit")
    );
    let bench = "bench -library -sparse -runs=1 -roots=1 -provider-mb=0 -module-files=10 -rtt=0";
    let module = ".terraform/modules/part_0";
    for (afterwards, is_equal) in [
        (format!(": >{module}/examples/extra.tf"), true),
        (format!(": >{module}/modules/m0/extra.tf"), false),
    ] {
        repo.install_engine(
            "terraform",
            "Terraform v1.15.5",
            &format!("{install} && {afterwards}"),
        );
        let run = repo.run(bench);
        assert!(run.stdout.contains("module library"), "{}", run.stderr);
        assert_eq!(run.code, Some(i32::from(!is_equal)), "{}", run.stdout);
        assert_eq!(run.stdout.contains("m0/extra.tf"), !is_equal);
    }
}
