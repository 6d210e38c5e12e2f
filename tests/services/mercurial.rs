//! Modules from Mercurial's own server.

use crate::service::{Service, free_ports};
use crate::support::*;

#[test]
fn mercurial_gives_the_tip_or_a_revision() {
    let repo = Sandbox::new();
    let hg = repo.outside("bin/hg");
    std::os::unix::fs::symlink(find_program("hg"), &hg).unwrap();
    let command = |arguments: &str| {
        let mut command = repo.command(&hg);
        command
            .env("HGUSER", "test")
            .current_dir(repo.outside("served"))
            .args(arguments.split(' '));
        command
    };
    repo.write("../served/main.tf", "# first\n");
    for arguments in ["init", "commit -A -m first", "tag v1"] {
        files::execute(&mut command(arguments));
    }
    repo.write("../served/main.tf", "# the second\n");
    files::execute(&mut command("commit -m second"));
    let [port] = free_ports();
    let _service = Service::start(
        &mut command(&format!("serve -a 127.0.0.1 -p {port}")),
        repo.outside("logs/hg"),
        port,
    );

    for (query, mark) in [("", "the second"), ("?rev=v1", "first")] {
        repo.call_module(&format!("hg::http://127.0.0.1:{port}/{query}"));
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), mark);
        assert!(!repo.exists(".terraform/modules/m/.hg"));
    }
    // As an option, this would print hg's version and succeed.
    repo.call_module(&format!("hg::http://127.0.0.1:{port}/?rev=--version"));
    repo.run("init").fails("hg failed");
    repo.run("init -offline").fails("Not available offline");
}
