//! Packs lists of files into archives. Equal lists give equal bytes.

use std::io::{self, Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use crate::sample::files::{self, invalid};
use crate::sample::registry::Registry;
use crate::sample::server::reply::Reply;

/// Scripts are published as executable, and nothing else is.
pub(super) fn mode_of(content: &[u8]) -> u32 {
    if content.starts_with(b"#!") {
        0o755
    } else {
        0o644
    }
}

pub(super) fn zip_entry(mode: u32) -> SimpleFileOptions {
    SimpleFileOptions::default()
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::default())
        .unix_permissions(mode)
}

/// A zip of `(path, content)` pairs. Files that start with `#!` are executable.
pub fn zip_of(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        zip.start_file(path.as_ref(), zip_entry(mode_of(content.as_ref())))?;
        zip.write_all(content.as_ref())?;
    }
    Ok(zip.finish()?.into_inner())
}

/// As [`zip_of`], but a gzipped tar.
pub fn tar_gz_of(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        header.set_mode(mode_of(content.as_ref()));
        header.set_mtime(0);
        header.set_uid(0);
        header.set_gid(0);
        tar.append_data(&mut header, path.as_ref(), content.as_ref())?;
    }
    tar.into_inner()?.finish()
}

impl Registry {
    /// Serves `files` as the kind of archive that `path` ends in, and returns its URL.
    pub fn publish_archive(
        &self,
        path: &str,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    ) -> io::Result<String> {
        let bytes = if path.ends_with(".zip") {
            zip_of(files)?
        } else if path.ends_with(".tar.gz") || path.ends_with(".tgz") {
            tar_gz_of(files)?
        } else {
            return Err(invalid(format!(
                "{path}: an archive's name must end in .zip, .tar.gz or .tgz"
            )));
        };
        let file = self.server.state.site.new_path("archive");
        files::write(&file, bytes)?;
        self.route(path, Reply::file(file)?);
        Ok(self.url(path))
    }
}
