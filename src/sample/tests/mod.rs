//! Tests of the registry through real sockets and a real `git`.

mod git;
mod http;
mod publishing;

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;

use tempfile::TempDir;

use super::Registry;

/// The folder comes first in the pair so that, bound by `let`, it outlives the registry.
fn start() -> (TempDir, Registry) {
    let scratch = TempDir::new().unwrap();
    let registry = Registry::start(&scratch.path().join("registry")).unwrap();
    (scratch, registry)
}

struct Answer {
    status: u16,
    /// By lower-case name.
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

impl Answer {
    fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

fn connect(registry: &Registry) -> TcpStream {
    TcpStream::connect(registry.server.address).unwrap()
}

/// Sends one request on a connection of its own. Each of `headers` ends in CRLF.
fn exchange(registry: &Registry, method_and_path: &str, headers: &str, body: &[u8]) -> Answer {
    let mut stream = connect(registry);
    let head = format!("{method_and_path} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n");
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let end = bytes
        .windows(4)
        .position(|window| window == b"\r\n\r\n")
        .unwrap();
    let head = str::from_utf8(&bytes[..end]).unwrap();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    Answer {
        status: head[9..12].parse().unwrap(),
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .collect(),
        body: bytes[end + 4..].to_vec(),
    }
}

/// Takes a path or one of the registry's URLs.
fn get(registry: &Registry, location: &str) -> Answer {
    exchange(
        registry,
        &format!("GET {}", location.replace(&registry.url(""), "/")),
        "",
        b"",
    )
}
