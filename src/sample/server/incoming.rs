//! Reads one HTTP/1.1 request.

use std::io::{self, BufRead, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::sample::files::AtPath;

const MAX_LINE_BYTES: u64 = 16 * 1024;
const MAX_HEADERS: usize = 128;

pub struct Incoming {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// On disk, because an upload to the cache can be a whole provider.
    pub body: Option<NamedTempFile>,
    headers: Vec<(String, String)>,
    is_http_1_0: bool,
}

impl Incoming {
    /// The next request, or `None` if the client has hung up.
    pub fn read(
        reader: &mut impl BufRead,
        mut writer: impl Write,
        scratch: &Path,
    ) -> io::Result<Option<Incoming>> {
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let first = read_line(reader)?;
        let [method, target, version] = first.split(' ').collect::<Vec<_>>()[..] else {
            return Err(malformed("request line"));
        };
        let mut request = Incoming {
            method: method.to_owned(),
            target: target.to_owned(),
            body: None,
            headers: read_headers(reader)?,
            is_http_1_0: version == "HTTP/1.0",
        };
        if request.header_is("expect", "100-continue") {
            writer.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let is_chunked = request.header_is("transfer-encoding", "chunked");
        let length = request
            .header("content-length")
            .map_or(Ok(0), str::parse)
            .map_err(|_| malformed("length"))?;
        if is_chunked || length > 0 {
            let mut body = NamedTempFile::new_in(scratch).at(scratch)?;
            if is_chunked {
                copy_chunks(reader, &mut body)?;
            } else {
                copy_exactly(reader, &mut body, length)?;
            }
            request.body = Some(body);
        }
        Ok(Some(request))
    }

    pub fn path(&self) -> &str {
        self.target
            .split_once('?')
            .map_or(&self.target, |(path, _)| path)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(given, _)| given.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn header_is(&self, name: &str, value: &str) -> bool {
        self.header(name)
            .is_some_and(|given| given.eq_ignore_ascii_case(value))
    }

    /// Whether the client expects the connection to close after the reply.
    pub fn is_last(&self) -> bool {
        self.is_http_1_0 || self.header_is("connection", "close")
    }
}

fn malformed(part: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("malformed {part} in an HTTP request"),
    )
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    reader.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Err(malformed("line"));
    }
    Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
}

fn read_headers(reader: &mut impl BufRead) -> io::Result<Vec<(String, String)>> {
    let mut headers = Vec::new();
    while headers.len() < MAX_HEADERS {
        let line = read_line(reader)?;
        if line.is_empty() {
            return Ok(headers);
        }
        let (name, value) = line.split_once(':').ok_or_else(|| malformed("header"))?;
        headers.push((name.to_owned(), value.trim().to_owned()));
    }
    Err(malformed("list of headers"))
}

fn copy_exactly(reader: &mut impl BufRead, body: &mut impl Write, length: u64) -> io::Result<()> {
    if io::copy(&mut reader.take(length), body)? == length {
        Ok(())
    } else {
        Err(malformed("body"))
    }
}

fn copy_chunks(reader: &mut impl BufRead, body: &mut impl Write) -> io::Result<()> {
    loop {
        let line = read_line(reader)?;
        let digits = line.split(';').next().unwrap_or_default().trim();
        let length = u64::from_str_radix(digits, 16).map_err(|_| malformed("chunk size"))?;
        if length == 0 {
            return read_headers(reader).map(drop);
        }
        copy_exactly(reader, body, length)?;
        read_line(reader)?;
    }
}
