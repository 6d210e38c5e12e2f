//! Which certificates are trusted. A file and folders count side by side, as in Go.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};

use super::certificate;
use crate::config::environment::Environment;
use crate::os;

/// macOS and Windows keep their authorities in a store, which only their own verifier reads.
const HAS_SYSTEM_STORE: bool = !matches!(os::SYSTEM, os::System::Linux);

/// Where distributions keep their bundle. The first that can be read counts.
const SYSTEM_FILES: [&str; 7] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/tls/cacert.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/usr/local/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS: [&str; 2] = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/// Certificates that one service trusts in place of all others, as `AWS_CA_BUNDLE` names them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CaBundle(Arc<[CertificateDer<'static>]>);

impl CaBundle {
    /// It is `None` if the text has no certificate.
    pub fn from_pem(text: &[u8]) -> Option<Self> {
        let certificates = certificates_in(text);
        (!certificates.is_empty()).then(|| Self(certificates.into()))
    }
}

#[derive(Debug)]
pub struct Trust {
    /// Each is read when the ones before it do not vouch for a server, so most runs read one file.
    sources: Vec<(Source, OnceLock<Trusted>)>,
    pub(super) includes_system_store: bool,
}

#[derive(Debug, PartialEq)]
enum Source {
    FirstFile(Vec<PathBuf>),
    Folders(Vec<PathBuf>),
    Bundle(CaBundle),
}

#[derive(Debug)]
pub(super) struct Trusted {
    pub certificates: Vec<CertificateDer<'static>>,
    /// Those of the certificates that may vouch for others.
    pub authorities: RootCertStore,
}

impl Trust {
    /// `SSL_CERT_FILE` replaces only the system's bundle, and `SSL_CERT_DIR` only its folders.
    pub fn of_machine(environment: &Environment) -> Self {
        let system = |paths: &[&str]| {
            let paths = paths.iter().filter(|_| !HAS_SYSTEM_STORE);
            paths.map(PathBuf::from).collect()
        };
        let files = match environment.get("SSL_CERT_FILE") {
            Some(file) => vec![file.into()],
            None => system(&SYSTEM_FILES),
        };
        let folders = match environment.get("SSL_CERT_DIR") {
            Some(list) => std::env::split_paths(list).collect(),
            None => system(&SYSTEM_FOLDERS),
        };
        Self {
            sources: vec![
                (Source::FirstFile(files), OnceLock::new()),
                (Source::Folders(folders), OnceLock::new()),
            ],
            includes_system_store: HAS_SYSTEM_STORE,
        }
    }

    pub fn only(bundle: CaBundle) -> Self {
        Self {
            sources: vec![(Source::Bundle(bundle), OnceLock::new())],
            includes_system_store: false,
        }
    }

    pub(super) fn sets(&self, now: UnixTime) -> impl Iterator<Item = &Trusted> {
        self.sources
            .iter()
            .map(move |(source, set)| set.get_or_init(|| Trusted::new(source.read(), now)))
    }
}

impl Trusted {
    fn new(certificates: Vec<CertificateDer<'static>>, now: UnixTime) -> Self {
        let issuers = certificates
            .iter()
            .filter(|trusted| certificate::may_issue(trusted, now))
            .map(|issuer| CertificateDer::from(&issuer[..]));
        let mut authorities = RootCertStore::empty();
        authorities.add_parsable_certificates(issuers);
        Self {
            certificates,
            authorities,
        }
    }
}

impl Source {
    /// What cannot be read is passed over, as in Go.
    fn read(&self) -> Vec<CertificateDer<'static>> {
        match self {
            Self::FirstFile(files) => {
                let text = files.iter().find_map(|file| fs::read(file).ok());
                certificates_in(&text.unwrap_or_default())
            }
            Self::Folders(folders) => folders.iter().flat_map(|path| in_folder(path)).collect(),
            Self::Bundle(bundle) => bundle.0.to_vec(),
        }
    }
}

fn in_folder(folder: &Path) -> impl Iterator<Item = CertificateDer<'static>> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .filter_map(|path| fs::read(path).ok())
        .flat_map(|text| certificates_in(&text))
}

/// Each block is parsed by itself, so that a broken one hides no other.
fn certificates_in(text: &[u8]) -> Vec<CertificateDer<'static>> {
    let mut bounds: Vec<_> = memchr::memmem::find_iter(text, "-----BEGIN ").collect();
    bounds.push(text.len());
    bounds
        .windows(2)
        .filter_map(|block| CertificateDer::from_pem_slice(&text[block[0]..block[1]]).ok())
        .collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn sources(variable: &str, value: &str) -> Vec<Source> {
        let trust = Trust::of_machine(&Environment::from([(variable, value)]));
        let sources = trust.sources.into_iter();
        sources.map(|(source, _)| source).collect()
    }

    fn paths(texts: &[&str]) -> Vec<PathBuf> {
        texts.iter().map(PathBuf::from).collect()
    }

    #[test]
    fn each_variable_replaces_only_its_own_half_of_the_system() {
        assert_eq!(
            sources("SSL_CERT_FILE", "company.pem"),
            [
                Source::FirstFile(paths(&["company.pem"])),
                Source::Folders(paths(&SYSTEM_FOLDERS))
            ]
        );
        assert_eq!(
            sources("SSL_CERT_DIR", "one:two"),
            [
                Source::FirstFile(paths(&SYSTEM_FILES)),
                Source::Folders(paths(&["one", "two"]))
            ]
        );
    }

    #[test]
    fn a_broken_block_hides_no_other() {
        let text = "note\n-----BEGIN CERTIFICATE-----\n!!!\n\
                    -----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n\
                    -----BEGIN CERTIFICATE-----\r\nAQID\r\n-----END CERTIFICATE-----";
        assert_eq!(certificates_in(text.as_bytes()), [vec![1, 2, 3].into()]);
    }
}
