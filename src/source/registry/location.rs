//! A module source that a server names.

use super::error::ReplyFault;
use crate::model::module_source::{Getter, RemoteSource, scheme};

/// Refuses a source on this machine. The engines follow one, which lets a server have any folder or
/// repository of the user's installed as a module.
pub fn require_remote(source: RemoteSource) -> Result<RemoteSource, ReplyFault> {
    let package = &source.package;
    let scheme = scheme(package.url.expose())
        .unwrap_or("file")
        .to_ascii_lowercase();
    let is_local = match package.getter {
        Getter::File => true,
        // Mercurial has several schemes for local repositories, and reads an unknown one as a path.
        Getter::Mercurial => !["http", "https", "ssh", "static-http"].contains(&&*scheme),
        _ => scheme == "file",
    };
    if is_local {
        return Err(ReplyFault::OnThisMachine(package.normal_form()));
    }
    Ok(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_followed(text: &str) -> bool {
        require_remote(RemoteSource::parse(text).unwrap()).is_ok()
    }

    #[test]
    fn no_spelling_of_a_local_source_is_followed() {
        for text in [
            "file:///srv/m",
            "FILE:///srv/m.zip",
            "file::https://a.test/m",
            "git::file:///srv/m",
            "git::File:/srv/m",
            "hg::file:///srv/m",
            "hg::bundle:/srv/m.hg",
        ] {
            assert!(!is_followed(text), "{text}");
        }
        for text in [
            "https://a.test/file:m.zip",
            "git@a.test:m",
            "git::codecommit::eu-west-1://m",
            "hg::https://a.test/m",
        ] {
            assert!(is_followed(text), "{text}");
        }
    }
}
