//! Answers the requests on one connection, with the delays and faults in force.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::fault::Fault;
use super::incoming::Incoming;
use super::reply::Reply;
use super::state::State;
use super::traffic::InFlight;
use crate::model::sync::lock;

const CHUNK_BYTES: u64 = 128 * 1024;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// Ends when the server stops. On Windows, shutting a socket down does not wake a blocked read.
struct UntilStop<'a> {
    stream: &'a TcpStream,
    state: &'a State,
}

impl Read for UntilStop<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.state.is_stopping() {
            // A read that times out may lose bytes on Windows, and a peek cannot.
            match self.stream.peek(&mut [0]).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted) => {}
                _ => return self.stream.read(buffer),
            }
        }
        Ok(0)
    }
}

pub fn serve(stream: &TcpStream, state: &State) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(STOP_CHECK_INTERVAL))?;
    let mut reader = BufReader::new(UntilStop { stream, state });
    let handshakes = lock(&state.link).round_trip.saturating_mul(2);
    state.pause(handshakes);
    while let Some(request) = Incoming::read(&mut reader, stream, state.site.scratch())? {
        let in_flight = state.traffic.begin();
        let round_trip = lock(&state.link).round_trip;
        state.pause(round_trip);
        let fault = state.faults.take(&request.target);
        if let Some(Fault::Delay(delay)) = fault {
            state.pause(delay);
        }
        let reply = match fault {
            Some(Fault::Status(status)) => Reply::empty(status),
            Some(Fault::RetryAfter { status, seconds }) => {
                Reply::empty(status).header("Retry-After", seconds)
            }
            _ => state.site.answer(&request),
        };
        // The request is logged before the reply is sent, so that a client that has its answer finds it in the log.
        state.traffic.record(&request, reply.status);
        send(stream, state, &request, &reply, fault, in_flight)?;
        if fault == Some(Fault::Stall) {
            io::copy(&mut reader, &mut io::sink())?;
        }
        if matches!(fault, Some(Fault::Stall | Fault::Truncate)) || request.is_last() {
            break;
        }
    }
    Ok(())
}

fn send(
    mut stream: &TcpStream,
    state: &State,
    request: &Incoming,
    reply: &Reply,
    fault: Option<Fault>,
    in_flight: InFlight<'_>,
) -> io::Result<()> {
    let length = if request.method == "HEAD" || !reply.has_body() {
        0
    } else {
        reply.body.length
    };
    let middle = length / 2;
    let end = match fault {
        // With no body to cut short, the head is what goes missing.
        Some(Fault::Truncate | Fault::Stall) if length == 0 => return Ok(()),
        Some(Fault::Truncate | Fault::Stall) => middle,
        _ => length,
    };
    let mut body = reply.body.open()?;
    // The head travels with the first chunk, so a small reply is one packet.
    let mut buffer = reply.head().into_bytes();
    let mut sent = 0;
    loop {
        let start = buffer.len();
        let count = CHUNK_BYTES.min(end - sent);
        buffer.resize(start + count as usize, 0);
        body.read_exact(&mut buffer[start..])?;
        if fault == Some(Fault::Corrupt) && (sent..sent + count).contains(&middle) {
            buffer[start + (middle - sent) as usize] ^= 1;
        }
        let transit = lock(&state.link).reserve(count);
        state.pause(transit);
        state.traffic.add_bytes(count);
        sent += count;
        if sent == end {
            // Otherwise the client's next request could seem to overlap this one.
            drop(in_flight);
            return stream.write_all(&buffer);
        }
        stream.write_all(&buffer)?;
        buffer.clear();
    }
}
