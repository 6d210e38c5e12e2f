//! A cache that machines share: HTTP GET and PUT in the `ac/` and `cas/` layout of Bazel's.
//!
//! It can only cost time. Every failure is a miss, and a server that fails is left alone for the rest of the run.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use url::Url;

use super::archive::save;
use super::http::{Download, Http, Progress, Request, parse_url};
use crate::config::environment::Environment;
use crate::format::bazel;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::store::observation::hash_file;
use crate::store::{Cache, Scratch, disk};

const RECORD: &str = "record";
const PACKAGE: &str = "package";

pub struct RemoteCache {
    base: Url,
    token: Option<String>,
    is_down: AtomicBool,
    is_writable: AtomicBool,
    problem: OnceLock<Diagnostic>,
    /// Blobs that this run has stored, with their sizes.
    stored: Mutex<HashMap<Digest, u64>>,
}

impl RemoteCache {
    pub fn from_environment(environment: &Environment) -> Result<Option<Self>> {
        let Some(url) = environment.get("TFINIT_REMOTE_CACHE") else {
            return Ok(None);
        };
        Ok(Some(Self {
            base: parse_url(&format!("{}/", url.trim_end_matches('/')), None)
                .map_err(|error| error.about("TFINIT_REMOTE_CACHE"))?,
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
        let warning = |error: &Diagnostic| {
            Diagnostic::warning("The remote cache was passed over", &error.detail)
        };
        self.problem.get().map(|error| {
            warning(error).hint("results are unaffected; check TFINIT_REMOTE_CACHE and its token")
        })
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Ordering::Relaxed) && !self.is_down.load(Ordering::Relaxed)
    }

    /// The record stored under `key`, and the digest of the package that goes with it.
    pub fn record(&self, http: &Http, key: Digest) -> Option<(Vec<u8>, Option<Digest>)> {
        let message = self.get(http, "ac", key)?;
        let digest = bazel::blob(&message, RECORD)?;
        Some((
            self.get(http, "cas", digest)
                .filter(|record| Digest::of(record) == digest)?,
            bazel::blob(&message, PACKAGE),
        ))
    }

    /// The caller must check the stream against `digest`.
    pub fn open<'a>(
        &self,
        http: &'a Http,
        digest: Digest,
        progress: Arc<Progress>,
    ) -> Option<Download<'a>> {
        let request = self.request("cas", digest)?;
        let is_there = self.unless_failed(http.head(&request))?.status.is_success();
        is_there.then(|| self.unless_failed(http.download(request, progress)))?
    }

    pub fn download(&self, http: &Http, cache: &Cache, digest: Digest) -> Option<Scratch> {
        let (file, mut stream) = (
            cache.scratch().ok()?,
            http.download(self.request("cas", digest)?, Arc::default())
                .ok()?,
        );
        (self.unless_failed(save(&mut stream, file.path(), drop))? == digest).then_some(file)
    }

    /// Always overwrites, which is what mends a damaged entry.
    pub fn store_blob(&self, http: &Http, path: &Path) -> Option<(Digest, u64)> {
        let digest = self.is_writable().then(|| hash_file(path).ok())??;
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
        let in_file = |bytes: &[u8]| {
            cache
                .scratch()
                .and_then(|file| disk::write(file.path(), bytes, 0o666).map(|()| file))
                .ok()
        };
        let record = self.is_writable().then(|| in_file(record))??;
        let blobs = [(RECORD, record.path())]
            .into_iter()
            .chain(package.map(|path| (PACKAGE, path)));
        let stored = blobs.map(|(name, path)| {
            self.store_blob(http, path)
                .map(|(digest, size)| (name, digest, size))
        });
        self.put(
            http,
            "ac",
            key,
            in_file(&bazel::encode(&stored.collect::<Option<Vec<_>>>()?))?.path(),
        )
        .map(drop)
    }

    fn request(&self, area: &str, key: Digest) -> Option<Request> {
        let url = self
            .base
            .join(&format!("{area}/{key}"))
            .ok()
            .filter(|_| !self.is_down.load(Ordering::Relaxed))?;
        Some(
            Request::new(url)
                .bearer(self.token.as_deref())
                .with_retries(0),
        )
    }

    fn get(&self, http: &Http, area: &str, key: Digest) -> Option<Vec<u8>> {
        let reply = self
            .unless_failed(http.fetch(&self.request(area, key)?))
            .filter(|reply| reply.status != 404)?;
        self.unless_failed(reply.successful())
            .map(|reply| reply.body)
    }

    fn put(&self, http: &Http, area: &str, key: Digest, path: &Path) -> Option<u64> {
        let (request, file) = (
            self.request(area, key)?,
            File::open(path).context("read", path).ok()?,
        );
        match self.unless_failed(http.put(&request, &file))?.successful() {
            Ok(_) => file.metadata().ok().map(|metadata| metadata.len()),
            Err(refusal) => {
                // A token that may only read is no reason to stop reading.
                self.is_writable.store(false, Ordering::Relaxed);
                let _ = self.problem.set(refusal);
                None
            }
        }
    }

    fn unless_failed<T>(&self, outcome: Result<T>) -> Option<T> {
        let give_up = |error| {
            self.is_down.store(true, Ordering::Relaxed);
            let _ = self.problem.set(error);
        };
        outcome.map_err(give_up).ok()
    }
}
