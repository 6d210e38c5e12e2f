//! A server whose every reply is written by the test, and which keeps what it was asked.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct Asked {
    pub method: String,
    pub target: String,
    /// The names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Scripted {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Scripted {
    /// It answers one request on each connection, until the tests end.
    pub fn start(
        answer: impl Fn(&Asked, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let asked = Arc::<Mutex<Vec<Asked>>>::default();
        let log = asked.clone();
        let serve = Arc::new(move |mut client: TcpStream| {
            let request = read_request(&client)?;
            log.lock().unwrap().push(request.clone());
            answer(&request, &mut client)
        });
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(client));
            }
        });
        Self { url, asked }
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

pub(super) fn read_request(client: impl Read) -> io::Result<Asked> {
    let mut reader = BufReader::new(client);
    let mut lines = (&mut reader).lines().map_while(Result::ok);
    let first = lines.next().unwrap_or_default();
    let header = |line: String| {
        let (name, value) = line.split_once(": ")?;
        Some((name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let length = headers
        .get("content-length")
        .map_or(0, |text| text.parse().unwrap());
    Ok(Asked {
        method: first.split(' ').next().unwrap_or_default().to_owned(),
        target: first.split(' ').nth(1).unwrap_or_default().to_owned(),
        headers,
        body: io::read_to_string(reader.take(length))?,
    })
}

pub fn head(status: u16, headers: &[(&str, &str)], length: usize) -> String {
    let lines = headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"));
    let lines = String::from_iter(lines);
    format!("HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n{lines}\r\n")
}

pub fn reply(
    client: &mut TcpStream,
    status: u16,
    headers: &[(&str, &str)],
    body: impl AsRef<[u8]>,
) -> io::Result<()> {
    let body = body.as_ref();
    client.write_all(&[head(status, headers, body.len()).as_bytes(), body].concat())
}
