//! A SOCKS5 proxy that demands a login, and to which every host is the registry.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};

use super::Registry;

/// It takes only host names, so a client must leave them to the proxy.
pub fn start(registry: &Registry, user: &'static str, password: &'static str) -> SocketAddr {
    let upstream = registry.url("").replace("http://", "").replace('/', "");
    let upstream: SocketAddr = upstream.parse().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            std::thread::spawn(move || match admits(&client, [user, password]) {
                Ok(true) => relay(&client, &TcpStream::connect(upstream)?),
                refused => refused.map(drop),
            });
        }
    });
    address
}

fn admits(mut client: &TcpStream, login: [&str; 2]) -> io::Result<bool> {
    const WITH_PASSWORD: u8 = 2;
    const CONNECT_BY_NAME: [u8; 4] = [5, 1, 0, 3];

    take(client, 1)?;
    if !take_counted(client)?.contains(&WITH_PASSWORD) {
        return client.write_all(&[5, 0xff]).map(|()| false);
    }
    client.write_all(&[5, WITH_PASSWORD])?;

    take(client, 1)?;
    if [take_counted(client)?, take_counted(client)?] != login.map(str::as_bytes) {
        return client.write_all(&[1, 1]).map(|()| false);
    }
    client.write_all(&[1, 0])?;

    if take(client, 4)? != CONNECT_BY_NAME {
        return Ok(false);
    }
    take_counted(client)?;
    take(client, 2)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(true)
}

fn take(mut client: &TcpStream, count: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count.into()];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn take_counted(client: &TcpStream) -> io::Result<Vec<u8>> {
    take(client, take(client, 1)?[0])
}

fn relay(near: &TcpStream, far: &TcpStream) -> io::Result<()> {
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        let copied = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write).and(copied).map(drop)
    };
    std::thread::scope(|scope| {
        scope.spawn(|| pump(near, far));
        pump(far, near)
    })
}
