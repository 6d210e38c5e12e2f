//! What is published at which path, and who may have it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::incoming::Incoming;
use super::reply::Reply;
use super::{range, upload_pack};
use crate::model::sync::lock;
use crate::sample::files::AtPath;

pub struct Site {
    scratch: PathBuf,
    replies: Mutex<HashMap<String, Reply>>,
    /// Folders by repository name. No part of a request ever becomes a file name, so none can leave the scratch folder.
    repositories: Mutex<HashMap<String, PathBuf>>,
    /// Parts of paths, each with the `Authorization` header that it demands.
    protected: Mutex<Vec<(String, String)>>,
    serial: AtomicU64,
}

impl Site {
    pub fn new(scratch: PathBuf) -> Site {
        Site {
            scratch,
            replies: Mutex::default(),
            repositories: Mutex::default(),
            protected: Mutex::default(),
            serial: AtomicU64::new(0),
        }
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// A path in the scratch folder that this site has not used yet.
    pub fn new_path(&self, extension: &str) -> PathBuf {
        self.scratch.join(format!(
            "{}.{extension}",
            self.serial.fetch_add(1, Ordering::Relaxed)
        ))
    }

    pub fn insert(&self, path: &str, mut reply: Reply) {
        if reply.status == 200 && reply.etag().is_none() {
            let serial = self.serial.fetch_add(1, Ordering::Relaxed);
            reply = reply
                .header("ETag", format!("\"{serial}\""))
                .header("Accept-Ranges", "bytes");
        }
        lock(&self.replies).insert(format!("/{}", path.trim_start_matches('/')), reply);
    }

    /// The folder of the repository served at `/git/NAME.git`. The caller creates it.
    pub fn repository(&self, name: &str) -> PathBuf {
        lock(&self.repositories)
            .entry(name.to_owned())
            .or_insert_with(|| self.new_path("git"))
            .clone()
    }

    pub fn protect(&self, pattern: &str, authorization: String) {
        let mut protected = lock(&self.protected);
        protected.retain(|(earlier, _)| earlier != pattern);
        protected.push((pattern.to_owned(), authorization));
    }

    pub fn answer(&self, request: &Incoming) -> Reply {
        match self.challenge(request) {
            Some(challenge) => challenge,
            None => self
                .route(request)
                .unwrap_or_else(|error| Reply::new(500, error.to_string())),
        }
    }

    fn challenge(&self, request: &Incoming) -> Option<Reply> {
        let protected = lock(&self.protected);
        let (_, demanded) = protected.iter().find(|(pattern, demanded)| {
            request.target.contains(pattern) && request.header("authorization") != Some(demanded)
        })?;
        let (scheme, _) = demanded.split_once(' ')?;
        Some(Reply::empty(401).header("WWW-Authenticate", format!("{scheme} realm=\"sample\"")))
    }

    fn route(&self, request: &Incoming) -> io::Result<Reply> {
        let path = request.path();
        if let Some((name, action)) = path
            .strip_prefix("/git/")
            .and_then(|rest| rest.rsplit_once(".git/"))
        {
            let repository = lock(&self.repositories).get(name).cloned();
            if let Some(repository) = repository {
                return upload_pack::answer(&repository, action, request);
            }
        }
        match request.method.as_str() {
            "GET" | "HEAD" => {
                let reply = lock(&self.replies).get(path).cloned();
                Ok(reply.map_or_else(|| Reply::empty(404), |reply| range::narrow(reply, request)))
            }
            "PUT" => self.store(request),
            _ => Ok(Reply::empty(405).header("Allow", "GET, HEAD, PUT")),
        }
    }

    fn store(&self, request: &Incoming) -> io::Result<Reply> {
        let stored = match &request.body {
            Some(body) => {
                let file = self.new_path("upload");
                std::fs::copy(body.path(), &file).at(&file)?;
                Reply::file(file)?
            }
            None => Reply::empty(200),
        };
        self.insert(request.path(), stored);
        Ok(Reply::empty(201))
    }
}
