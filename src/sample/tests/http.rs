//! HTTP itself: connections, ranges, uploads, credentials and faults.

use std::io::{Read, Write};
use std::time::Duration;

use super::{connect, exchange, get, start};
use crate::sample::Fault;

#[test]
fn one_connection_carries_several_requests() {
    let (_scratch, registry) = start();
    registry.serve("a", 200, &[("X-Note", "first")], "alpha");
    let mut stream = connect(&registry);
    let requests = "HEAD /a HTTP/1.1\r\n\r\nGET /a?x=1 HTTP/1.1\r\n\r\nGET /b HTTP/1.1\r\nConnection: close\r\n\r\n";
    stream.write_all(requests.as_bytes()).unwrap();
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();

    assert_eq!(
        (
            text.matches("X-Note: first").count(),
            text.matches("alpha").count()
        ),
        (2, 1)
    );
    let log: Vec<_> = registry
        .requests()
        .iter()
        .map(|r| format!("{} {} {}", r.method, r.path, r.status))
        .collect();
    assert_eq!(log, ["HEAD /a 200", "GET /a?x=1 200", "GET /b 404"]);
    assert_eq!((registry.bytes_sent(), registry.peak_concurrency()), (5, 1));
    registry.clear_requests();
    assert_eq!((registry.requests().len(), registry.bytes_sent()), (0, 0));
}

#[test]
fn uploads_are_served_back_in_ranges() {
    let (_scratch, registry) = start();
    let chunks = b"4\r\n0123\r\n6;note\r\n456789\r\n0\r\n\r\n";
    assert_eq!(
        exchange(
            &registry,
            "PUT /cache/a",
            "Transfer-Encoding: chunked\r\n",
            chunks
        )
        .status,
        201
    );
    let fetch = |headers: String| exchange(&registry, "GET /cache/a", &headers, b"");
    for (range, status, body) in [
        ("2-4", 206, "234"),
        ("7-", 206, "789"),
        ("-2", 206, "89"),
        ("8-99", 206, "89"),
        ("10-", 416, ""),
    ] {
        let answer = fetch(format!("Range: bytes={range}\r\n"));
        assert_eq!(
            (answer.status, &answer.body[..]),
            (status, body.as_bytes()),
            "{range}"
        );
    }

    let resume = format!(
        "Range: bytes=2-\r\nIf-Range: {}\r\n",
        fetch(String::new()).headers["etag"]
    );
    assert_eq!(
        fetch(resume.clone()).headers["content-range"],
        "bytes 2-9/10"
    );
    exchange(&registry, "PUT /cache/a", "Content-Length: 3\r\n", b"new");
    assert_eq!(fetch(resume).body, b"new");
}

#[test]
fn protected_paths_need_their_token() {
    let (_scratch, registry) = start();
    registry.serve("private/a", 200, &[], "a");
    registry.require_token("private", "right");
    let status = |headers| exchange(&registry, "GET /private/a", headers, b"").status;
    assert_eq!(
        [
            "",
            "Authorization: Bearer wrong\r\n",
            "Authorization: Bearer right\r\n"
        ]
        .map(status),
        [401, 401, 200]
    );
    assert_eq!(
        registry.requests()[1].authorization.as_deref(),
        Some("Bearer wrong")
    );
    assert_eq!(get(&registry, "/.well-known/terraform.json").status, 200);
}

#[test]
fn faults_apply_in_order_until_used_up() {
    let (_scratch, registry) = start();
    registry.serve("file", 200, &[], "0000");
    registry.fault(
        "file",
        Fault::RetryAfter {
            status: 429,
            seconds: 7,
        },
        Some(1),
    );
    registry.fault("file", Fault::Truncate, Some(1));
    registry.fault("file", Fault::Corrupt, None);

    let limited = get(&registry, "/file");
    assert_eq!(
        (limited.status, limited.headers["retry-after"].as_str()),
        (429, "7")
    );
    let cut = get(&registry, "/file");
    assert_eq!(
        (cut.headers["content-length"].as_str(), &cut.body[..]),
        ("4", &b"00"[..])
    );
    assert_eq!(
        [get(&registry, "/file").body, get(&registry, "/file").body],
        [b"0010", b"0010"]
    );
    registry.clear_faults();
    assert_eq!(get(&registry, "/file").body, b"0000");
}

#[test]
fn dropping_the_registry_ends_stalled_and_delayed_replies() {
    let (_scratch, registry) = start();
    registry.serve("stalled", 200, &[], "firstlater");
    registry.fault("stalled", Fault::Stall, None);
    registry.fault("delayed", Fault::Delay(Duration::from_secs(3600)), None);
    let mut delayed = connect(&registry);
    let mut stalled = connect(&registry);
    delayed.write_all(b"GET /delayed HTTP/1.1\r\n\r\n").unwrap();
    stalled.write_all(b"GET /stalled HTTP/1.1\r\n\r\n").unwrap();
    stalled.read_exact(&mut [0]).unwrap();

    drop(registry);
    let mut rest = String::new();
    stalled.read_to_string(&mut rest).unwrap();
    assert!(rest.ends_with("\r\n\r\nfirst"), "{rest}");
}

#[test]
fn a_malformed_request_only_loses_its_connection() {
    let (_scratch, registry) = start();
    for request in [
        "nonsense\r\n",
        "PUT /a HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
    ] {
        let mut stream = connect(&registry);
        stream.write_all(request.as_bytes()).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap_or(0), 0);
    }
    assert_eq!(get(&registry, "/a").status, 404);
}
