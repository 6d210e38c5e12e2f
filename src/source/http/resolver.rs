//! Looks up host names.

use ureq::Error;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// Leaves the time limit to the system. To keep one of its own, ureq starts a thread for each
/// look-up, and panics if the machine refuses it.
#[derive(Debug)]
pub(super) struct SystemResolver {
    /// Every host resolves to this one, if there is one.
    pub peer: Option<Uri>,
}

impl Resolver for SystemResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        let peer = self.peer.as_ref().unwrap_or(uri);
        DefaultResolver::default().resolve(peer, config, NextTimeout::default())
    }
}
