//! Repositories in folders, and a stand-in for ssh that serves them.

use super::{Sandbox, files};

/// The end of a stand-in for ssh. It runs the remote command below `../served`.
pub const SERVE: &str = r#"for word; do last=$word; done
cd "$HOME/../served" && exec sh -c "git upload-pack .${last#git-upload-pack }""#;

impl Sandbox {
    /// Commits a module with this mark to the repository `../served/NAME`, and gives the commit's id.
    pub fn serve_commit(&self, name: &str, mark: &str) -> String {
        self.write(&format!("../served/{name}/main.tf"), format!("# {mark}\n"));
        let git = |command: &str| self.git(&format!("-C '../served/{name}' {command}"));
        git("init --quiet --initial-branch=main");
        git("add .");
        git("commit --quiet -m next");
        git("rev-parse HEAD")
    }

    /// Puts an `ssh` on `PATH` that runs `script` and then serves the repositories.
    pub fn install_ssh(&self, script: &str) {
        files::write_script(&self.outside("bin/ssh"), &format!("{script}\n{SERVE}"));
    }

    /// Replaces the user's git configuration.
    pub fn configure_git(&self, text: impl AsRef<[u8]>) {
        files::write(&self.outside("home/.gitconfig"), text);
    }
}

pub fn over_ssh(name: &str, rest: &str) -> String {
    format!("git::ssh://git@127.0.0.1/{name}{rest}")
}
