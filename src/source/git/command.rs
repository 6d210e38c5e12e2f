//! The start of every git command.

use std::path::Path;
use std::process::Command;

/// A hook that calls tfinit exports these, and they would aim our git at the caller's repository.
const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_REPLACE_REF_BASE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_QUARANTINE_PATH",
    "GIT_CONFIG",
];

/// git, blind to whatever repository the environment points at.
pub fn local_command() -> Command {
    let mut command = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C");
    command
}

/// Whether a shell command starts `ssh` itself, and not a wrapper.
pub(super) fn is_openssh(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let program = words.first().and_then(|word| Path::new(word).file_stem());
    program.is_some_and(|name| name == "ssh")
}
