//! What the client tells its listener, against the sample registry.

use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::*;
use crate::config::environment::Environment;
use crate::sample::{Fault, Registry};
use crate::source::retry::RetryPolicy;

/// Downloads a file whose first two requests meet `fault`, and gives the waits that were announced.
fn waits_under(fault: Fault) -> Vec<Wait> {
    let folder = tempfile::tempdir().unwrap();
    let registry = Registry::start(folder.path()).unwrap();
    registry.serve("file", 200, &[], "content");
    registry.fault("file", fault, Some(2));

    let environment = Environment::from([("TF_REGISTRY_CLIENT_TIMEOUT", "1")]);
    let http = Http::new(&environment, RetryPolicy::new(&environment, false));
    let waits = Arc::<Mutex<Vec<Wait>>>::default();
    let heard = waits.clone();
    http.on_wait(move |wait| heard.lock().unwrap().push(wait.clone()));

    let request = Request::new(parse_url(&registry.url("file"), None).unwrap());
    let mut download = http.download(request, Arc::default()).unwrap();
    let mut content = String::new();
    download.read_to_string(&mut content).unwrap();
    assert_eq!(content, "content");
    waits.lock().unwrap().clone()
}

#[test]
fn a_long_silence_is_announced_once() {
    let host = "127.0.0.1".to_owned();
    let waits = waits_under(Fault::Delay(Duration::from_millis(3000)));
    assert_eq!(waits, [Wait::FirstByte { host }]);
}

#[test]
fn a_rate_limit_is_announced_once() {
    let host = "127.0.0.1".to_owned();
    let mut waits = waits_under(Fault::Status(429));
    // A busy machine may also be slow to answer.
    waits.retain(|wait| !matches!(wait, Wait::FirstByte { .. }));
    assert_eq!(waits, [Wait::RateLimit { host }]);
}
