//! The HTTP client. Redirects, proxies and retries are handled here, by the rules of Go's client.

mod agents;
mod client;
mod download;
mod error;
mod forward_proxy;
mod http_url;
mod proxy;
mod reply;
mod request;

pub use self::client::Http;
pub use self::download::{Download, Progress};
pub use self::error::{HttpError, invalid_reply};
pub use self::http_url::{HttpUrl, parse_url};
pub use self::reply::Reply;
pub use self::request::Request;
