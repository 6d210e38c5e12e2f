//! The replies of S3 and STS. Namespaces are ignored, since look-alikes leave them out.

use roxmltree::{Document, Node};

use super::signer::Keys;
use crate::source::object_store::bucket::Page;

pub(super) fn listing(body: &[u8]) -> Option<Page> {
    let document = parse(body)?;
    let root = document.root_element();
    if !root.has_tag_name("ListBucketResult") {
        return None;
    }
    let objects = root.children().filter(|node| node.has_tag_name("Contents"));
    let keys = objects.map(|object| text_of(object, "Key").map(str::to_owned));
    Some(Page {
        keys: keys.collect::<Option<_>>()?,
        next_token: text_of(root, "NextContinuationToken").map(str::to_owned),
    })
}

pub(super) fn session_keys(body: &[u8]) -> Option<Keys> {
    let document = parse(body)?;
    let text = |name| text_of(document.root(), name);
    Keys::of(
        text("AccessKeyId"),
        text("SecretAccessKey"),
        text("SessionToken"),
    )
}

/// Such as `AccessDenied`. The message beside it may quote the request, so it is left out.
pub(super) fn error_code(body: &[u8]) -> Option<String> {
    text_of(parse(body)?.root(), "Code").map(str::to_owned)
}

fn parse(body: &[u8]) -> Option<Document<'_>> {
    Document::parse(std::str::from_utf8(body).ok()?).ok()
}

fn text_of<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let mut nodes = parent.descendants();
    nodes.find(|node| node.has_tag_name(name))?.text()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_is_read_with_or_without_its_namespace() {
        for namespace in ["", " xmlns='http://s3.amazonaws.com/doc/2006-03-01/'"] {
            let text = format!(
                "<ListBucketResult{namespace}><Contents><Key>a&amp;b</Key></Contents>\
                 <NextContinuationToken>next</NextContinuationToken></ListBucketResult>"
            );
            let page = listing(text.as_bytes()).unwrap();
            assert_eq!(page.keys, ["a&b"]);
            assert_eq!(page.next_token.unwrap(), "next");
        }
    }

    #[test]
    fn other_pages_are_no_listing() {
        let deep = "<a>".repeat(100_000);
        for text in ["", "<html></html>", &deep] {
            assert!(listing(text.as_bytes()).is_none());
        }
    }
}
