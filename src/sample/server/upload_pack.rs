//! The reading half of git's smart HTTP protocol, answered by `git upload-pack`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;

use super::incoming::Incoming;
use super::reply::Reply;
use crate::sample::files::AtPath;
use crate::sample::git;

/// `action` is the part of the path after the repository's name.
pub fn answer(repository: &Path, action: &str, request: &Incoming) -> io::Result<Reply> {
    let protocol = request.header("git-protocol").unwrap_or_default();
    let mut upload_pack = git::command(repository);
    upload_pack
        .env("GIT_PROTOCOL", protocol)
        .args(["upload-pack", "--stateless-rpc", "--strict"]);
    let (kind, body) = match (request.method.as_str(), action) {
        ("GET", "info/refs") if request.target.ends_with("service=git-upload-pack") => {
            // Only the protocols before version 2 open with the service's name.
            let opening: &[u8] = if protocol.contains("version=2") {
                b""
            } else {
                b"001e# service=git-upload-pack\n0000"
            };
            let refs = git::run(upload_pack.args(["--advertise-refs", "."]), b"")?;
            ("advertisement", [opening, &refs].concat())
        }
        ("POST", "git-upload-pack") => {
            let wants = decoded_body(request)?;
            ("result", git::run(upload_pack.arg("."), &wants)?)
        }
        _ => return Ok(Reply::empty(404)),
    };
    Ok(Reply::new(200, body)
        .header(
            "Content-Type",
            format!("application/x-git-upload-pack-{kind}"),
        )
        .header("Cache-Control", "no-cache"))
}

fn decoded_body(request: &Incoming) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(path) = request.body.as_ref().map(|body| body.path()) {
        let mut file = File::open(path).at(path)?;
        if request.header_is("content-encoding", "gzip") {
            GzDecoder::new(file).read_to_end(&mut bytes).at(path)?;
        } else {
            file.read_to_end(&mut bytes).at(path)?;
        }
    }
    Ok(bytes)
}
