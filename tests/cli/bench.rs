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
