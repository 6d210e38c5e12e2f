//! Finds the paths in git's settings that start from the folder where the clone is run.

use std::path::Path;

use super::command::is_openssh;
use super::config::{Entry, Section};
use crate::config::environment::Environment;

/// These decide which configuration files are read.
const CONFIG_VARIABLES: [&str; 4] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "XDG_CONFIG_HOME",
    "HOME",
];
const PATH_VARIABLES: [&str; 10] = [
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_SSL_CERT",
    "GIT_SSL_KEY",
    "GIT_PROXY_SSL_CAINFO",
    "GIT_PROXY_SSL_CERT",
    "GIT_PROXY_SSL_KEY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "SSH_AUTH_SOCK",
];
const COMMAND_VARIABLES: [&str; 5] = [
    "GIT_SSH_COMMAND",
    "GIT_SSH",
    "GIT_ASKPASS",
    "SSH_ASKPASS",
    "GIT_PROXY_COMMAND",
];
const HTTP_PATHS: [&str; 8] = [
    "sslcainfo",
    "sslcapath",
    "sslcert",
    "sslkey",
    "proxysslcainfo",
    "proxysslcert",
    "proxysslkey",
    "cookiefile",
];

pub(super) fn are_config_files_relative(environment: &Environment) -> bool {
    let mut values = CONFIG_VARIABLES
        .iter()
        .filter_map(|name| environment.get(name));
    values.any(|path| !Path::new(path).has_root())
}

/// Whether it may matter where git is started. A program of the user's own can open any path.
pub(super) fn may_use_working_folder(sections: &[Section], environment: &Environment) -> bool {
    let mut variables = COMMAND_VARIABLES
        .iter()
        .filter_map(|name| environment.get(name));
    let entries = sections.iter().flat_map(|section| &section.entries);
    variables.any(|command| !is_openssh(command))
        || entries
            .filter_map(command_in)
            .any(|command| !is_openssh(command))
        || !find(sections, environment).is_empty()
}

/// Every word that may be a relative path. One too many only keeps two roots from sharing a fetch.
pub(super) fn find(sections: &[Section], environment: &Environment) -> Vec<String> {
    let mut paths = Vec::new();
    for name in PATH_VARIABLES {
        paths.extend(environment.get(name).map(str::to_owned));
    }
    for name in COMMAND_VARIABLES {
        paths.extend(paths_in_command(environment.get(name).unwrap_or_default()));
    }
    for entry in sections.iter().flat_map(|section| &section.entries) {
        paths.extend(paths_in_entry(entry));
    }
    paths.retain(|path| is_relative(path));
    paths
}

/// The command that the entry has git run. A credential helper that is only named is none.
fn command_in(entry: &Entry) -> Option<&str> {
    let text = entry.text();
    match entry.parts() {
        ("core", None, "sshcommand" | "askpass" | "gitproxy") => Some(text),
        ("credential", _, "helper") if text.contains(['!', '/', ' ']) => {
            Some(text.trim_start_matches('!'))
        }
        ("url", Some(base), "insteadof") => base.strip_prefix("ext::"),
        _ => None,
    }
}

fn paths_in_entry(entry: &Entry) -> Vec<String> {
    if let Some(command) = command_in(entry) {
        return paths_in_command(command);
    }
    match entry.parts() {
        ("http", _, name) if HTTP_PATHS.contains(&name) => vec![entry.text().to_owned()],
        ("url", Some(base), "insteadof") => vec![base.to_owned()],
        _ => Vec::new(),
    }
}

fn paths_in_command(command: &str) -> Vec<String> {
    if ["$PWD", "${PWD", "$(pwd", "`pwd"]
        .iter()
        .any(|text| command.contains(text))
    {
        return vec![".".to_owned()];
    }
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    let mut paths = Vec::new();
    let mut previous = "";
    for word in &words {
        let (option, value) = match word.split_once(['=', ' ']) {
            _ if takes_file(previous) => (previous, word.as_str()),
            Some(pair) => pair,
            None if word.starts_with('-') => word.split_at_checked(2).unwrap_or((word, "")),
            None => ("", word.as_str()),
        };
        if takes_file(option) || value.contains(['/', '.']) {
            paths.push(value.to_owned());
        }
        previous = word;
    }
    paths
}

fn takes_file(option: &str) -> bool {
    let is_named_file =
        option.to_ascii_lowercase().ends_with("file") && !option.contains(['=', '/']);
    matches!(option, "-i" | "-F") || is_named_file
}

pub(super) fn is_relative(path: &str) -> bool {
    let is_expanded = path.starts_with(['~', '$', '%']);
    let is_address = path
        .split('/')
        .next()
        .is_some_and(|first| first.contains(':'));
    !path.is_empty() && !is_expanded && !is_address && !Path::new(path).has_root()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_ssh_command(command: &str) -> Vec<String> {
        find(&[], &Environment::from([("GIT_SSH_COMMAND", command)]))
    }

    #[test]
    fn each_way_to_name_a_relative_file_is_found() {
        for (command, path) in [
            ("ssh -i key", "key"),
            ("ssh -ikey", "key"),
            ("ssh -i 'my key'", "my key"),
            ("ssh -F ../config", "../config"),
            ("ssh -o IdentityFile=key", "key"),
            ("ssh -oIdentityFile=key", "key"),
            ("ssh -o 'UserKnownHostsFile hosts'", "hosts"),
            ("bin/ssh", "bin/ssh"),
            ("python3 ssh.py", "ssh.py"),
            ("ssh -i $PWD/key", "."),
        ] {
            assert_eq!(in_ssh_command(command), [path], "{command}");
        }
    }

    #[test]
    fn usual_commands_hold_in_every_folder() {
        for command in [
            "ssh -i ~/.ssh/id -o IdentitiesOnly=yes -p 22",
            "/usr/bin/ssh -i $HOME/key -o UserKnownHostsFile=/dev/null -v",
        ] {
            assert_eq!(in_ssh_command(command), [""; 0], "{command}");
        }
    }
}
