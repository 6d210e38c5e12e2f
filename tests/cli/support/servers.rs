//! Loopback peers that the registry cannot play: a dead host, a proxy, and a server with one raw reply.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::Registry;

fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

/// A port that refuses connections. It is one end of a live connection, so nothing else can take it.
pub struct DeadHost {
    pub address: SocketAddr,
    _ends: [TcpStream; 2],
}

impl DeadHost {
    pub fn new() -> Self {
        let listener = listen();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self {
            address: client.local_addr().unwrap(),
            _ends: [client, listener.accept().unwrap().0],
        }
    }
}

/// Answers one request on each connection, until the tests end. `answer` gets the lines of the request's head.
fn serve(
    answer: impl Fn(Vec<String>, &mut TcpStream) -> io::Result<()> + Send + 'static,
) -> String {
    let listener = listen();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect();
            let _ = (answer(head, &mut client), client.shutdown(Shutdown::Write));
        }
    });
    url
}

/// The URL of a server that sends these bytes and hangs up, whatever it is asked.
pub fn replying(reply: String) -> String {
    serve(move |_, client| client.write_all(reply.as_bytes()))
}

/// A proxy for plain HTTP, to which every host is the registry.
pub struct Proxy {
    pub url: String,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    pub fn to(registry: &Registry) -> Self {
        let upstream = registry.url("").replace("http://", "").replace('/', "");
        let seen = Arc::<Mutex<Vec<String>>>::default();
        let log = seen.clone();
        let url = serve(move |head, client| {
            let target = head
                .first()
                .and_then(|line| line.split(' ').nth(1))
                .unwrap_or_default();
            log.lock().unwrap().push(target.to_owned());
            let target = url::Url::parse(target).map_err(io::Error::other)?;
            let mut server = TcpStream::connect(&upstream)?;
            write!(
                server,
                "GET {} HTTP/1.0\r\n{}\r\n\r\n",
                target.path(),
                head[1..].join("\r\n")
            )?;
            let (mut reply, mut status) = (BufReader::new(server), String::new());
            reply.read_line(&mut status)?;
            write!(client, "{status}Connection: close\r\n")?;
            io::copy(&mut reply, client).map(drop)
        });
        Self { url, seen }
    }

    /// The whole URLs that it was asked for.
    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}
