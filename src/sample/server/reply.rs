//! A reply: its status, its headers, and where its body comes from.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::Arc;

use crate::sample::files::AtPath;

#[derive(Clone)]
enum Source {
    Memory(Arc<[u8]>),
    File(PathBuf),
}

/// `length` bytes of a source, starting at `offset`.
#[derive(Clone)]
pub struct Body {
    source: Source,
    pub offset: u64,
    pub length: u64,
}

impl Body {
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        match &self.source {
            Source::Memory(bytes) => {
                let mut cursor = Cursor::new(Arc::clone(bytes));
                cursor.set_position(self.offset);
                Ok(Box::new(cursor))
            }
            Source::File(path) => {
                let mut file = File::open(path).at(path)?;
                file.seek(SeekFrom::Start(self.offset)).at(path)?;
                Ok(Box::new(file))
            }
        }
    }
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    pub body: Body,
    headers: Vec<(String, String)>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Reply {
        let bytes = body.into();
        let body = Body {
            offset: 0,
            length: bytes.len() as u64,
            source: Source::Memory(bytes.into()),
        };
        Reply {
            status,
            body,
            headers: Vec::new(),
        }
    }

    pub fn empty(status: u16) -> Reply {
        Reply::new(status, [])
    }

    pub fn json(value: &serde_json::Value) -> Reply {
        Reply::new(200, value.to_string()).header("Content-Type", "application/json")
    }

    /// Serves a file, which must not change afterwards.
    pub fn file(path: PathBuf) -> io::Result<Reply> {
        let body = Body {
            offset: 0,
            length: fs::metadata(&path).at(&path)?.len(),
            source: Source::File(path),
        };
        Ok(Reply {
            status: 200,
            body,
            headers: Vec::new(),
        })
    }

    pub fn header(mut self, name: &str, value: impl Display) -> Reply {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn etag(&self) -> Option<&str> {
        self.headers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case("etag"))
            .map(|(_, value)| value.as_str())
    }

    pub fn has_body(&self) -> bool {
        !matches!(self.status, 204 | 304)
    }

    /// The status line, the headers and the blank line after them.
    pub fn head(&self) -> String {
        let mut head = format!("HTTP/1.1 {} {}\r\n", self.status, reason(self.status));
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        if self.has_body() {
            head += &format!("Content-Length: {}\r\n", self.body.length);
        }
        head + "\r\n"
    }
}

fn reason(status: u16) -> &'static str {
    ureq::http::StatusCode::from_u16(status)
        .ok()
        .and_then(|code| code.canonical_reason())
        .unwrap_or("Unknown")
}
