//! Keeps what a job prints in a file without a name, by a way that does not depend on tfinit staying alive.
//!
//! A pipe to tfinit would end the job with SIGPIPE once tfinit is killed. A job that had the file itself would empty
//! it with `> /dev/stderr`, which opens it anew. So the job gets a pipe to a `cat` that has the file.

use std::fs::File;
use std::io::{self, Read};
use std::process::{Child, Stdio};

use super::error::ChildError;
use crate::model::file_error::IoContext;
use crate::os;

/// What errors call the process that copies.
const COPIER: &str = "/bin/sh";

pub(super) struct Capture {
    /// It has an offset of its own.
    reader: File,
    /// `None` where there is no shell, and the job has the file itself.
    copier: Option<Child>,
}

/// What a job has printed.
pub struct Captured {
    /// It ends where the output did when the job ended, although a daemon may write on.
    pub bytes: io::Take<File>,
    /// False if some of it could not be written.
    pub is_whole: bool,
}

/// The end that the job writes to.
pub(super) enum Inlet {
    Pipe(io::PipeWriter),
    File(File),
}

impl Inlet {
    pub fn to_stdio(&self) -> Result<Stdio, ChildError> {
        let copy = match self {
            Self::Pipe(pipe) => pipe.try_clone().map(Stdio::from),
            Self::File(file) => file.try_clone().map(Stdio::from),
        };
        copy.map_err(|cause| ChildError::new(COPIER, cause))
    }
}

impl Capture {
    pub fn start() -> Result<(Self, Inlet), ChildError> {
        let folder = std::env::temp_dir();
        let named =
            tempfile::NamedTempFile::new_in(&folder).context("create a file in", &folder)?;
        let reader = named.reopen().context("open", named.path())?;
        let file = named.into_file();
        let (copier, inlet) = match os::start_copier(&file) {
            Ok(Some((copier, pipe))) => (Some(copier), Inlet::Pipe(pipe)),
            Ok(None) => (None, Inlet::File(file)),
            Err(cause) => return Err(ChildError::new(COPIER, cause)),
        };
        Ok((Self { reader, copier }, inlet))
    }

    /// Whether every process has closed the stream, and all of it is in the file.
    pub fn is_closed(&mut self) -> bool {
        let copier = self.copier.as_mut();
        copier.is_none_or(|copier| !matches!(copier.try_wait(), Ok(None)))
    }

    pub fn finish(mut self) -> Captured {
        let status = self
            .copier
            .as_mut()
            .and_then(|copier| copier.try_wait().ok()?);
        let length = self.reader.metadata().map(|metadata| metadata.len());
        Captured {
            is_whole: length.is_ok() && status.is_none_or(|status| status.success()),
            bytes: self.reader.take(length.unwrap_or(0)),
        }
    }
}
