//! A small HTTP/1.1 server: one thread accepts, and each connection gets a thread of its own.

mod connection;
pub mod fault;
mod incoming;
mod link;
mod range;
pub mod reply;
mod site;
mod state;
pub mod traffic;
mod upload_pack;

use std::fs;
use std::io;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::state::State;
use super::files::{self, AtPath};

pub struct Server {
    pub address: SocketAddr,
    pub state: Arc<State>,
    acceptor: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(scratch: PathBuf) -> io::Result<Server> {
        fs::create_dir_all(&scratch).at(&scratch)?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on 127.0.0.1: {error}"))
        })?;
        let address = listener.local_addr()?;
        let state = Arc::new(State::new(scratch));
        let shared = Arc::clone(&state);
        let acceptor = thread::Builder::new()
            .name("registry".into())
            .spawn(move || accept(&listener, &shared))
            .map_err(files::thread_refused)?;
        Ok(Server {
            address,
            state,
            acceptor: Some(acceptor),
        })
    }
}

impl Drop for Server {
    /// Returns once every thread has ended, so that the scratch folder can be removed.
    fn drop(&mut self) {
        self.state.stop();
        // Only a connection wakes a blocked `accept`.
        if let Ok(_waker) = TcpStream::connect(self.address)
            && let Some(acceptor) = self.acceptor.take()
        {
            let _ = acceptor.join();
        }
    }
}

fn accept(listener: &TcpListener, state: &State) {
    thread::scope(|scope| {
        let mut open: Vec<Weak<TcpStream>> = Vec::new();
        for stream in listener.incoming() {
            if state.is_stopping() {
                break;
            }
            let Ok(stream) = stream.map(Arc::new) else {
                // The process is most likely out of descriptors, and some will come free.
                state.pause(Duration::from_millis(10));
                continue;
            };
            open.retain(|stream| stream.strong_count() > 0);
            open.push(Arc::downgrade(&stream));
            // A failure on either side closes the connection, which is how the client learns of it.
            let _ = thread::Builder::new()
                .spawn_scoped(scope, move || connection::serve(&stream, state));
        }
        for stream in open.iter().filter_map(Weak::upgrade) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    });
}
