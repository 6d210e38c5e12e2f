//! A cache that machines share: HTTP GET and PUT in the `ac/` and `cas/` layout of Bazel's.
//!
//! It can only cost time. Every failure is a miss, and a server that fails is left alone for the rest of the run.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use super::archive::save;
use super::http::{Download, Http, HttpError, HttpUrl, Progress, Request, parse_url};
use crate::config::environment::Environment;
use crate::format::bazel;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::Digest;
use crate::store::disk::hash_file;
use crate::store::{Cache, Scratch, disk};

const RECORD: &str = "record";
const PACKAGE: &str = "package";

#[derive(Clone, Debug, thiserror::Error)]
#[error("TFINIT_REMOTE_CACHE: {0}")]
pub struct InvalidRemoteCache(HttpError);

impl Diagnose for InvalidRemoteCache {
    fn diagnostic(&self) -> Diagnostic {
        self.0.diagnostic().about("TFINIT_REMOTE_CACHE")
    }
}

pub struct RemoteCache {
    base: HttpUrl,
    token: Option<String>,
    is_down: AtomicBool,
    is_writable: AtomicBool,
    problem: OnceLock<Box<dyn Diagnose + Send + Sync>>,
    /// Blobs that this run has stored, with their sizes.
    stored: Mutex<HashMap<Digest, u64>>,
}

impl RemoteCache {
    pub fn from_environment(environment: &Environment) -> Result<Option<Self>, InvalidRemoteCache> {
        let Some(url) = environment.get("TFINIT_REMOTE_CACHE") else {
            return Ok(None);
        };
        Ok(Some(Self {
            base: parse_url(&format!("{}/", url.trim_end_matches('/')), None)
                .map_err(InvalidRemoteCache)?,
            token: environment
                .get("TFINIT_REMOTE_CACHE_TOKEN")
                .map(str::to_owned),
            is_down: AtomicBool::new(false),
            is_writable: AtomicBool::new(!environment.is_on("TFINIT_REMOTE_CACHE_READ_ONLY")),
            problem: OnceLock::new(),
            stored: Mutex::default(),
        }))
    }

    /// The first thing that went wrong, as a warning.
    pub fn problem(&self) -> Option<Diagnostic> {
        let warning = Diagnostic::warning("The remote cache was passed over", self.problem.get()?);
        Some(warning.hint("results are unaffected; check TFINIT_REMOTE_CACHE and its token"))
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Ordering::Relaxed) && !self.is_down.load(Ordering::Relaxed)
    }

    /// The record stored under `key`, and the digest of the package that goes with it.
    pub fn record(&self, http: &Http, key: Digest) -> Option<(Vec<u8>, Option<Digest>)> {
        let entry = self.get(http, "ac", key)?;
        let digest = bazel::blob(&entry, RECORD)?;
        let record = self.get(http, "cas", digest)?;
        if Digest::of(&record) != digest {
            return None;
        }
        Some((record, bazel::blob(&entry, PACKAGE)))
    }

    /// The caller must check the stream against `digest`.
    pub fn open<'a>(
        &self,
        http: &'a Http,
        digest: Digest,
        progress: Arc<Progress>,
    ) -> Option<Download<'a>> {
        let request = self.request("cas", digest)?;
        let probe = self.unless_failed(http.head(&request))?;
        if !probe.status.is_success() {
            return None;
        }
        self.unless_failed(http.download(request, progress))
    }

    pub fn download(&self, http: &Http, cache: &Cache, digest: Digest) -> Option<Scratch> {
        let file = cache.scratch().ok()?;
        let request = self.request("cas", digest)?;
        let mut stream = http.download(request, Arc::default()).ok()?;
        let found = self.unless_failed(save(&mut stream, file.path(), drop))?;
        (found == digest).then_some(file)
    }

    /// It always overwrites, which is what mends a damaged entry.
    pub fn store_blob(&self, http: &Http, path: &Path) -> Option<(Digest, u64)> {
        if !self.is_writable() {
            return None;
        }
        let digest = hash_file(path).ok()?;
        let earlier = self.stored.lock().ok()?.get(&digest).copied();
        let size = earlier.or_else(|| self.put(http, "cas", digest, path))?;
        self.stored.lock().ok()?.insert(digest, size);
        Some((digest, size))
    }

    /// Blobs go first, so that an entry never names one that is not there yet.
    pub fn store_record(
        &self,
        http: &Http,
        cache: &Cache,
        key: Digest,
        record: &[u8],
        package: Option<&Path>,
    ) -> Option<()> {
        if !self.is_writable() {
            return None;
        }
        let record = in_scratch_file(cache, record)?;
        let (digest, size) = self.store_blob(http, record.path())?;
        let mut blobs = vec![(RECORD, digest, size)];
        if let Some(package) = package {
            let (digest, size) = self.store_blob(http, package)?;
            blobs.push((PACKAGE, digest, size));
        }
        let entry = in_scratch_file(cache, &bazel::encode(&blobs))?;
        self.put(http, "ac", key, entry.path())?;
        Some(())
    }

    fn request(&self, area: &str, key: Digest) -> Option<Request> {
        if self.is_down.load(Ordering::Relaxed) {
            return None;
        }
        let url = parse_url(&format!("{area}/{key}"), Some(&self.base)).ok()?;
        Some(Request::new(url).bearer(self.token.as_deref()).optional())
    }

    fn get(&self, http: &Http, area: &str, key: Digest) -> Option<Vec<u8>> {
        let reply = self.unless_failed(http.fetch(&self.request(area, key)?))?;
        if reply.status == 404 {
            return None;
        }
        Some(self.unless_failed(reply.successful())?.body)
    }

    /// Gives the size of what was stored.
    fn put(&self, http: &Http, area: &str, key: Digest, path: &Path) -> Option<u64> {
        let request = self.request(area, key)?;
        let file = File::open(path).ok()?;
        let reply = self.unless_failed(http.put(&request, &file))?;
        if let Err(refusal) = reply.successful() {
            // A token that may only read is no reason to stop reading.
            self.is_writable.store(false, Ordering::Relaxed);
            self.problem.get_or_init(|| Box::new(refusal));
            return None;
        }
        Some(file.metadata().ok()?.len())
    }

    /// A failure turns the cache off for the rest of the run.
    fn unless_failed<T, E: Diagnose + Send + Sync>(&self, outcome: Result<T, E>) -> Option<T> {
        let give_up = |error| {
            self.is_down.store(true, Ordering::Relaxed);
            self.problem.get_or_init(|| Box::new(error));
        };
        outcome.map_err(give_up).ok()
    }
}

fn in_scratch_file(cache: &Cache, bytes: &[u8]) -> Option<Scratch> {
    let file = cache.scratch().ok()?;
    disk::write(file.path(), bytes, 0o666).ok()?;
    Some(file)
}
