//! The HTTP client. Redirects, proxies and retries are handled here, by the rules of Go's client.

mod agents;
mod client;
mod download;
mod error;
mod first_byte;
mod forward_proxy;
mod http_url;
mod json;
mod proxy;
mod reply;
mod request;
mod resolver;
mod retry_after;
#[cfg(test)]
mod tests;
mod throttle;
mod tls;
mod transfer;
mod wait;

pub use self::client::Http;
pub use self::download::Download;
pub use self::error::{HttpError, invalid_reply};
pub use self::http_url::{HttpUrl, parse_url};
pub use self::reply::Reply;
pub use self::request::{Request, RequestSigner};
pub use self::tls::CaBundle;
pub use self::transfer::Progress;
pub use self::wait::Wait;
