//! The path of an address, percent-encoded as the engines encode it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

/// Takes every character literally, so `%20` becomes `%2520`.
pub fn encode(path: &str) -> String {
    percent_encode(path.as_bytes(), ESCAPED).to_string()
}

/// Decodes the path and encodes it afresh, so a space and `%20` both become `%20`.
pub fn recode(path: &str) -> String {
    let bytes: Vec<u8> = percent_decode_str(path).collect();
    percent_encode(&bytes, ESCAPED).to_string()
}

/// Leaves a path that is validly encoded as it was written, and recodes any other.
pub fn make_valid(path: &str) -> String {
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~$&+,/:;=@!'()*[]%".contains(&byte);
    if path.bytes().all(is_allowed) {
        path.to_owned()
    } else {
        recode(path)
    }
}
