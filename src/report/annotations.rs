//! Errors as annotations of GitHub Actions, which shows them beside the lines of a pull request.

use std::path::Path;

use super::causes::Cause;
use super::output::{annotated_checkout, print_workflow_command};
use crate::model::{redact, slash_path};
use crate::os::RealPath;

/// Does nothing outside GitHub Actions.
pub(super) fn print(causes: &[Cause]) {
    let Some(checkout) = annotated_checkout() else {
        return;
    };
    for cause in causes.iter().filter(|cause| cause.first.is_error()) {
        let mut properties = Vec::new();
        if let Some((file, place)) = cause.place() {
            let file = from_checkout(&file, &checkout);
            properties.push(format!("file={}", escape_property(&file)));
            if place.line > 0 {
                properties.push(format!("line={}", place.line));
            }
        }
        properties.push(format!("title={}", escape_property(&cause.first.summary)));
        let message = escape_message(&cause.lines().join("\n"));
        print_workflow_command(&format!("::error {}::{message}\n", properties.join(",")));
    }
}

/// GitHub takes paths from the top of the checkout, whatever the current folder is.
fn from_checkout(file: &str, checkout: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let real = |path: &Path| path.real_path().unwrap_or_else(|_| path.to_owned());
    match real(&here.join(file)).strip_prefix(real(checkout)) {
        Ok(inside) => redact::printable(&slash_path::from_native(inside)),
        Err(_) => file.to_owned(),
    }
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}
