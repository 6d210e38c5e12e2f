//! What the object stores have in common.

use super::error::{ObjectStoreError, Service};
use crate::model::file_name;
use crate::os;
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::{Http, Request};

pub trait Bucket {
    fn service(&self) -> Service;

    /// The key or prefix that the source names.
    fn key(&self) -> &str;

    /// The request for one object. `http` serves to obtain credentials for it.
    fn object(&self, http: &Http, key: &str) -> Result<Request, ObjectStoreError>;

    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page_token: Option<&str>,
    ) -> Result<Page, ObjectStoreError>;
}

/// One page of a listing.
pub struct Page {
    pub keys: Vec<String>,
    pub next_token: Option<String>,
}

pub(super) fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

/// What a cloud's own command prints, if it is installed and logged in.
pub(super) fn ask_program(
    logins: &Logins,
    children: &Children,
    program: &str,
    arguments: &[&str],
) -> Option<String> {
    let mut command = os::command(program);
    command.args(arguments);
    if let Some(path) = logins.environment().get("PATH") {
        command.env("PATH", file_name::to_path(path).as_os_str());
    }
    let output = children
        .run(&mut command, Some(logins.helper_silence()))
        .ok()?;
    if !output.succeeded {
        return None;
    }
    String::from_utf8(output.stdout).ok()
}
