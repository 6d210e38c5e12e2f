//! The two streams. Data goes to stdout and errors to stderr. Where the rest goes depends on the [`Style`].

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::Mutex;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::{FileError, IoContext};
use crate::model::sync::lock;
use crate::os;

/// How the streams are used. Like them, it belongs to the whole process.
pub struct Style {
    pub messages: Messages,
    /// Only errors and the summary are printed, beside data.
    pub is_quiet: bool,
    /// Under GitHub Actions, the top of the checkout.
    pub annotated_checkout: Option<PathBuf>,
}

/// Where progress, warnings and the summary go.
#[derive(Clone, Copy, PartialEq)]
pub enum Messages {
    Stderr,
    /// As with the engines. Terragrunt logs each line of stderr as an error.
    Stdout,
    /// For an engine's `-json`, which leaves room on neither stream.
    Nowhere,
}

static STYLE: Mutex<Style> = Mutex::new(Style {
    messages: Messages::Stderr,
    is_quiet: false,
    annotated_checkout: None,
});

pub fn set_style(style: Style) {
    *lock(&STYLE) = style;
}

pub(super) fn is_quiet() -> bool {
    lock(&STYLE).is_quiet
}

pub(super) fn annotated_checkout() -> Option<PathBuf> {
    lock(&STYLE).annotated_checkout.clone()
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("Cannot write to stdout: {0}.")]
    Stdout(#[from] io::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Diagnose for OutputError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("The output is incomplete", self)
            .hint("check the file or device that it goes to")
    }
}

/// A list that is cut short must not pass for a whole one. A reader that has gone away, as `head` does, is no error.
pub fn print_data(data: impl AsRef<[u8]>) -> Result<(), OutputError> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(data.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// A file that takes data in stdout's place. It may be a pipe or a device.
#[derive(Clone)]
pub struct DataFile {
    file: Arc<File>,
    path: PathBuf,
}

impl DataFile {
    /// An existing file is emptied, and a new one is its owner's alone.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        let mut options = os::options_with_mode(0o600);
        let file = options.write(true).create(true).truncate(true).open(path);
        Ok(Self {
            file: file.context("write", path)?.into(),
            path: path.to_owned(),
        })
    }

    pub(super) fn write(&mut self, data: &str) -> Result<(), OutputError> {
        Ok(self
            .file
            .write_all(data.as_bytes())
            .context("write", &self.path)?)
    }
}

pub fn print_message(text: &str) {
    let messages = lock(&STYLE).messages;
    match messages {
        Messages::Stderr => print_error(text),
        Messages::Stdout => drop(print_data(without_workflow_commands(text))),
        Messages::Nowhere => {}
    }
}

/// As `print_message`, for what `-quiet` leaves out.
pub fn print_progress(text: &str) {
    if !is_quiet() {
        print_message(text);
    }
}

pub(super) fn print_error(text: &str) {
    let _ = io::stderr().write_all(without_workflow_commands(text).as_bytes());
}

/// GitHub Actions reads both streams, and stdout may hold data.
pub(super) fn print_workflow_command(line: &str) {
    let _ = io::stderr().write_all(line.as_bytes());
}

pub fn announce_wait(subject: &str) {
    print_progress(&format!("Waiting for {subject}...\n"));
}

/// GitHub Actions obeys a line that starts with `::` or holds `##[`, and messages quote what users and servers wrote.
pub(super) fn without_workflow_commands(text: &str) -> String {
    if annotated_checkout().is_none() {
        return text.to_owned();
    }
    let defused = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    };
    String::from_iter(text.split_inclusive('\n').map(defused)).replace("##[", "## [")
}
