//! Sorts a failed git command by what it printed. No other code reads those words.

use crate::source::child::Output;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The client could not log in or trust the host. A person might be able to help.
    Login,
    /// The transport ended before the server said anything, for no reason that is known here.
    NoAnswer,
    /// The host cannot be reached now, or has stalled.
    Unreachable,
    /// The host's certificate is not trusted.
    Untrusted,
    RateLimited,
    /// The server has failed, or the transfer broke off.
    Interrupted,
    /// The server has said no.
    Refused,
    /// The remote names its objects by another hash than the repository that was to take them.
    OtherHash,
    /// git could not start a process or a thread.
    ProcessLimit,
    Unknown,
}

/// The first match counts. Only the client's own lines are searched, since a server's words may be
/// anything.
const PHRASES: [(Fault, &[&str]); 9] = [
    (
        Fault::ProcessLimit,
        &[
            "cannot fork",
            "can't fork",
            "unable to fork",
            "fork: ",
            "create thread",
            "create async thread",
            "thread failed to start",
            "fork off",
        ],
    ),
    (
        Fault::OtherHash,
        &["mismatched algorithms", "object format"],
    ),
    (
        Fault::Login,
        &[
            "authentication failed",
            "permission denied (",
            "could not read username",
            "could not read password",
            "terminal prompts disabled",
            "host key verification failed",
            "too many authentication failures",
        ],
    ),
    (Fault::RateLimited, &["error: 429", "http 429"]),
    (
        Fault::Untrusted,
        &[
            "ssl certificate",
            "certificate verif",
            "certificate subject",
            "ca cert",
        ],
    ),
    (
        Fault::Unreachable,
        &[
            "could not resolve",
            "failed to connect",
            "connect to host",
            "unable to connect",
            "unable to look up",
            "timed out",
            "too slow",
            "_exchange_identification",
        ],
    ),
    (
        Fault::Interrupted,
        &[
            "error: 5",
            "error: 408",
            "http 5",
            "early eof",
            "connection reset",
            "empty reply",
            "failed; curl",
            "unexpected disconnect",
        ],
    ),
    (
        Fault::Refused,
        &[
            "error: 4",
            "http 4",
            "not found",
            "find remote ref",
            "not our ref",
            "unadvertised object",
            "does not appear to be a git repository",
            "does not support",
            "not allowed",
            "unable to find remote helper",
        ],
    ),
    (Fault::NoAnswer, &["could not read from remote repository"]),
];

impl Fault {
    /// `host` is left out of the search, as is every address and whatever git quotes.
    pub(super) fn of(output: &Output, host: &str) -> Self {
        if output.timed_out {
            return Self::Unreachable;
        }
        let mut own_words = String::new();
        let mut has_server_error = false;
        for line in output.stderr.to_lowercase().lines() {
            if line.starts_with("fatal: remote error:") {
                has_server_error = true;
            } else if !line.starts_with("remote:") {
                own_words += &without_names(line, &host.to_lowercase());
                own_words.push('\n');
            }
        }
        if has_server_error {
            return Self::Refused;
        }
        let is_said = |phrases: &[&str]| phrases.iter().any(|phrase| own_words.contains(phrase));
        let found = PHRASES.iter().find(|(_, phrases)| is_said(phrases));
        found.map_or(Self::Unknown, |(fault, _)| *fault)
    }

    /// Whether the same request may succeed in a moment.
    pub(super) fn may_pass(self) -> bool {
        !matches!(
            self,
            Self::Login | Self::Untrusted | Self::Refused | Self::OtherHash
        )
    }

    /// Whether the server may have objected to what was asked for, in whatever way it has.
    pub(super) fn may_be_refusal(self) -> bool {
        matches!(
            self,
            Self::NoAnswer | Self::Interrupted | Self::Refused | Self::Unknown
        )
    }
}

fn without_names(line: &str, host: &str) -> String {
    let unquoted = match (line.find(" '"), line.rfind('\'')) {
        (Some(start), Some(end)) if end > start + 1 => [&line[..start], &line[end + 1..]].concat(),
        _ => line.to_owned(),
    };
    let is_name = |word: &&str| word.contains('/') || word.trim_end_matches(':') == host;
    let words: Vec<&str> = unquoted.split(' ').filter(|word| !is_name(word)).collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(stderr: &str) -> Fault {
        let output = Output {
            succeeded: false,
            timed_out: false,
            stdout: Vec::new(),
            stderr: stderr.to_owned(),
        };
        Fault::of(&output, "h.test")
    }

    #[test]
    fn the_name_of_a_repository_decides_nothing() {
        for name in [
            "certificate",
            "ssl certificate",
            "it's not found",
            "timed out",
        ] {
            let stderr = format!(
                "fatal: unable to access 'https://h.test/{name}/': The requested URL returned error: 503"
            );
            assert_eq!(fault(&stderr), Fault::Interrupted, "{name}");
        }
    }

    #[test]
    fn any_words_of_a_server_may_be_a_refusal() {
        for stderr in [
            "fatal: remote error: want 12ab not valid",
            "fatal: remote error: authentication failed for hidden objects",
            "remote: timed out looking for it\nfatal: the remote end hung up unexpectedly",
            "error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403",
            "nein",
        ] {
            assert!(fault(stderr).may_be_refusal(), "{stderr}");
        }
        let denied = fault("git@h.test: Permission denied (publickey).");
        assert_eq!(denied, Fault::Login);
    }
}
