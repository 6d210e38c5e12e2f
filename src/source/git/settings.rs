//! The user's git configuration, as one clone would have it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config::{Entry, Section, real_path};
use super::fingerprint::CheckoutSettings;
use super::relative_paths;
use crate::config::environment::Environment;
use crate::model::digest::Digest;
use crate::model::secret_url::SecretUrl;
use crate::os::RealPath;

/// Two are equal if git would do the same under both, whichever roots they were made for.
#[derive(Clone)]
pub struct GitSettings(Arc<Inner>);

struct Inner {
    sections: Vec<Section>,
    /// There is none if the settings hold in every folder.
    place: Option<ClonePlace>,
    checkout: Arc<CheckoutSettings>,
    /// It covers secrets, so it must never leave this process.
    identity: Digest,
    fingerprint: Digest,
}

pub(super) struct ClonePlace {
    /// git is run here, as the engine runs it.
    pub root: PathBuf,
    /// git must be handed the entries, since it would find others for a repository in the cache.
    pub has_own_config: bool,
}

/// `url.BASE.insteadOf = PREFIX`.
struct Rewrite<'a> {
    prefix: &'a str,
    base: String,
}

impl GitSettings {
    pub(super) fn new(
        sections: Vec<Section>,
        checkout: Arc<CheckoutSettings>,
        place: Option<ClonePlace>,
        environment: &Environment,
    ) -> Self {
        let root = place.as_ref().map(|place| place.root.as_path());
        // Roots that reach the same files by their relative paths can share a fetch.
        let mut reached = Vec::new();
        for path in relative_paths::find(&sections, environment) {
            let real = root.and_then(|root| root.join(path).real_path().ok());
            reached.push(real.map(|real| real.into_os_string().into_encoded_bytes()));
        }
        let mut masked_rewrites = Vec::new();
        for section in &sections {
            let pattern = section.url_pattern.as_ref();
            let pattern = pattern.map(|pattern| SecretUrl::new(pattern.text()));
            for Rewrite { prefix, base } in rewrites(&section.entries, root) {
                masked_rewrites.push((
                    pattern.clone(),
                    SecretUrl::new(prefix),
                    SecretUrl::new(base),
                ));
            }
        }
        let fingerprint = Digest::of_value(&(&checkout, masked_rewrites));
        Self(Arc::new(Inner {
            identity: Digest::of_value(&(&sections, reached, fingerprint)),
            fingerprint,
            sections,
            place,
            checkout,
        }))
    }

    /// Covers all that can shape a checkout's bytes, or decide where an address leads. It holds no
    /// secret, and is the same on like machines.
    pub fn fingerprint(&self) -> Digest {
        self.0.fingerprint
    }

    pub(super) fn sections(&self) -> &[Section] {
        &self.0.sections
    }

    pub(super) fn root(&self) -> Option<&Path> {
        Some(&self.0.place.as_ref()?.root)
    }

    pub(super) fn has_own_config(&self) -> bool {
        self.0
            .place
            .as_ref()
            .is_some_and(|place| place.has_own_config)
    }

    pub(super) fn checkout(&self) -> &CheckoutSettings {
        &self.0.checkout
    }

    /// The last value of `key` in a clone of `url`.
    pub(super) fn value(&self, url: &SecretUrl, key: &str) -> Option<&str> {
        let mut entries = self.entries_for(url).into_iter();
        entries.rfind(|entry| entry.key == key).map(Entry::text)
    }

    /// Where `url` leads. The longest `insteadOf` that fits wins, and the first of equally long ones.
    pub(super) fn rewrite(&self, url: &SecretUrl) -> SecretUrl {
        let written = url.expose();
        let best = rewrites(self.entries_for(url), self.root())
            .into_iter()
            .filter(|rewrite| written.starts_with(rewrite.prefix))
            .min_by_key(|rewrite| std::cmp::Reverse(rewrite.prefix.len()));
        match best {
            Some(Rewrite { prefix, base }) => SecretUrl::new(base + &written[prefix.len()..]),
            None => url.clone(),
        }
    }

    fn entries_for(&self, url: &SecretUrl) -> Vec<&Entry> {
        let sections = self.sections().iter();
        let applying = sections.filter(|section| section.applies_to(url.expose()));
        applying.flat_map(|section| &section.entries).collect()
    }
}

/// A base that is a relative path is made absolute, since it leads elsewhere from another root.
fn rewrites<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
    root: Option<&Path>,
) -> Vec<Rewrite<'a>> {
    let mut rewrites = Vec::new();
    for entry in entries {
        let ("url", Some(base), "insteadof") = entry.parts() else {
            continue;
        };
        let base = match root.filter(|_| relative_paths::is_relative(base)) {
            Some(root) => {
                let end = if base.ends_with('/') { "/" } else { "" };
                format!("{}{end}", real_path(&root.join(base)).display())
            }
            None => base.to_owned(),
        };
        let prefix = entry.text();
        rewrites.push(Rewrite { prefix, base });
    }
    rewrites
}

impl PartialEq for GitSettings {
    fn eq(&self, other: &Self) -> bool {
        self.0.identity == other.0.identity
    }
}

impl Eq for GitSettings {}

impl Hash for GitSettings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.identity.hash(state);
    }
}

impl fmt::Debug for GitSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GitSettings({:.12})", self.fingerprint())
    }
}
