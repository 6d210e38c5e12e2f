//! Runs the user's `git` on the registry's own repositories, without the user's settings.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, thread};

use super::files::{self, AtPath};

/// A `git` command that starts in `dir`.
pub fn command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    // Inside a git hook, `GIT_DIR` and its kin would redirect every write to the user's repository.
    for (name, _) in env::vars_os() {
        if name.to_string_lossy().starts_with("GIT_") && name != "GIT_EXEC_PATH" {
            git.env_remove(name);
        }
    }
    // Git for Windows understands `/dev/null` too.
    git.current_dir(dir)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_CONFIG_GLOBAL", "/dev/null");
    git
}

/// Feeds `input` to `git` and returns what it prints.
pub fn run(git: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let program = Path::new("git");
    let mut child = git
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .at(program)?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // Writing here would deadlock once both pipes are full. If git stops reading, its status says why.
        thread::Builder::new()
            .spawn_scoped(scope, move || stdin.map(|mut stdin| stdin.write_all(input)))
            .map_err(files::thread_refused)?;
        child.wait_with_output()
    })
    .at(program)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let message = format!(
        "git failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Err(io::Error::other(message)).at(git.get_current_dir().unwrap_or(program))
}
