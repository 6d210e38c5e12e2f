//! Starts and stops a server.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::support::wait_until;

/// A server that is stopped when the test ends.
pub struct Service {
    child: Child,
    log: PathBuf,
}

impl Service {
    pub fn start(command: &mut Command, log: PathBuf, port: u16) -> Self {
        let mut service = Self::spawn(command, log);
        service.wait_until("the server listens", || {
            TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        service
    }

    pub fn spawn(command: &mut Command, log: PathBuf) -> Self {
        let file = File::create(&log).unwrap();
        let child = command
            .stdin(Stdio::null())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn()
            .unwrap();
        Self { child, log }
    }

    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut() -> bool) {
        wait_until(what, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            assert!(
                !has_ended,
                "the server ended:\n{}",
                fs::read_to_string(&self.log).unwrap()
            );
            condition()
        });
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

pub fn free_ports<const N: usize>() -> [u16; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .each_ref()
        .map(|held| held.local_addr().unwrap().port())
}
