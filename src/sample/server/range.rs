//! Narrows a reply to the one byte range that a request asks for.

use std::ops::Range;

use super::incoming::Incoming;
use super::reply::Reply;

pub fn narrow(mut reply: Reply, request: &Incoming) -> Reply {
    let total = reply.body.length;
    let is_unchanged = request
        .header("if-range")
        .is_none_or(|etag| Some(etag) == reply.etag());
    let wanted = request
        .header("range")
        .and_then(|header| parse(header, total));
    let Some(range) = wanted.filter(|_| reply.status == 200 && is_unchanged) else {
        return reply;
    };
    if range.is_empty() {
        return Reply::empty(416).header("Content-Range", format!("bytes */{total}"));
    }
    reply.status = 206;
    reply.body.offset = range.start;
    reply.body.length = range.end - range.start;
    reply.header(
        "Content-Range",
        format!("bytes {}-{}/{total}", range.start, range.end - 1),
    )
}

/// `None` for a header that HTTP lets a server ignore; an empty range for one that cannot be met.
fn parse(header: &str, total: u64) -> Option<Range<u64>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", count) => Some(total.saturating_sub(count.parse().ok()?)..total),
        (first, "") => Some(first.parse().ok()?..total),
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then(|| first..last.saturating_add(1).min(total))
        }
    }
}
