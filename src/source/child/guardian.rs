//! A shell that stops the children and removes the private folder when tfinit dies.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Reads lists of live children until its input ends, which it does however tfinit dies.
const SCRIPT: &str = r#"while read -r line; do live=$line; done
[ -z "$live" ] || kill -s TERM -- $live
[ ! -d "$1" ] || rm -rf -- "$1""#;

#[derive(Default)]
pub(super) struct Guardian {
    /// Children run without one where there is no `sh`, or no room for another process.
    shell: Option<Child>,
    was_started: bool,
    /// Each is an argument for `kill`: a process id, or a group's id negated.
    live: BTreeSet<i64>,
}

impl Guardian {
    /// Only the first call does anything.
    pub fn start(&mut self, private_folder: &Path) {
        if std::mem::replace(&mut self.was_started, true) || !cfg!(unix) {
            return;
        }
        let mut command = Command::new("sh");
        command
            .args(["-c", SCRIPT, "tfinit-guardian"])
            .arg(private_folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // In a group of its own it survives the Ctrl-C that ends tfinit.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        self.shell = command.spawn().ok();
    }

    pub fn watch(&mut self, target: i64) {
        self.live.insert(target);
        self.send_list();
    }

    pub fn forget(&mut self, target: i64) {
        self.live.remove(&target);
        self.send_list();
    }

    /// Waits while it stops what still runs.
    pub fn dismiss(&mut self) {
        if let Some(mut shell) = self.shell.take() {
            let _ = shell.wait();
        }
    }

    fn send_list(&mut self) {
        let Some(input) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) else {
            return;
        };
        let targets: Vec<String> = self.live.iter().map(i64::to_string).collect();
        let _ = input.write_all(format!("{}\n", targets.join(" ")).as_bytes());
    }
}
