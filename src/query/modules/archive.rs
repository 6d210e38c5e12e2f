//! An archive over HTTP, in a bucket or on disk, with the checksum that its address may give.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::package::{PackageSource, host_of};
use super::pin::Pin;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::limits;
use crate::model::module_source::scheme;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::os;
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::archive::{self, Format};
use crate::source::checksums::{Checksum, ChecksumFile};
use crate::source::http::parse_url;
use crate::source::object_store::{self, Service};
use crate::store::builder::PackageBuilder;
use crate::store::disk;

#[derive(Clone, Copy, Hash)]
pub(super) enum Transport {
    Http,
    Bucket(Service),
    File,
}

#[derive(Hash)]
pub(super) struct Archive {
    pub transport: Transport,
    /// Without `archive` and `checksum`, which are not for the server.
    pub url: SecretUrl,
    pub format: Format,
    pub checksum: Option<Checksum>,
}

impl Archive {
    pub fn pin(&self) -> Option<Pin> {
        let checksum = Digest::of_value(&(self.checksum.as_ref()?, self.format));
        Some(Pin::Checksum {
            url: self.url.to_string(),
            checksum,
        })
    }

    fn unpack(
        &self,
        cx: &Context,
        file: &Path,
        builder: &mut PackageBuilder,
    ) -> Result<(), QueryError> {
        if let Some(checksum) = &self.checksum {
            cx.stage(Kind::Verify, self.label(), || checksum.check(file))?;
        }
        Ok(cx.stage(Kind::Unpack, self.label(), || {
            self.format.unpack(file, builder)
        })?)
    }
}

impl PackageSource for Archive {
    fn label(&self) -> String {
        self.url.to_string()
    }

    fn host(&self) -> Option<String> {
        host_of(self.url.expose())
    }

    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        transfer: Transfer,
    ) -> Result<(), QueryError> {
        let means = cx.means();
        let mut download = match self.transport {
            Transport::File => return self.unpack(cx, &local_path(self.url.expose()), builder),
            Transport::Http => {
                let request = means.download_request(parse_url(self.url.expose(), None)?);
                means.http.download(request, transfer)?
            }
            Transport::Bucket(service) => {
                let bucket =
                    object_store::open(service, &self.url, &means.logins, &means.children)?;
                object_store::download(&*bucket, &means.http, transfer)?
            }
        };
        let file = means.cache.scratch()?;
        archive::save(&mut download, file.path(), drop)?;
        // This frees the host's slot for another request.
        drop(download);
        self.unpack(cx, file.path(), builder)
    }
}

/// The file or folder that a `file:` address names.
pub(super) fn local_path(url: &str) -> PathBuf {
    let location = url.split('?').next().unwrap_or(url);
    let encoded = location.strip_prefix("file://").unwrap_or(location);
    let path = percent_encoding::percent_decode_str(encoded).decode_utf8_lossy();
    // On Windows a drive letter may follow a third slash.
    let on_drive = path
        .strip_prefix('/')
        .filter(|rest| os::IS_WINDOWS && rest.contains(':'));
    PathBuf::from(on_drive.unwrap_or(&path))
}

/// `written` is the value of `?checksum=`, for the archive at `path`.
pub(super) async fn resolve_checksum(
    cx: &Context,
    written: &str,
    path: &str,
) -> Result<Checksum, QueryError> {
    let Some(list) = written.strip_prefix("file:") else {
        return Ok(Checksum::parse(written).ok_or(ModuleFetchError::MalformedChecksum)?);
    };
    let list = cx.ask(ChecksumList(SecretUrl::new(list))).await?;
    let name = path.rsplit('/').next().unwrap_or(path);
    Ok(list
        .checksum_for(name)
        .ok_or_else(|| ModuleFetchError::ChecksumNotListed(name.to_owned()))?)
}

#[derive(Hash)]
struct ChecksumList(SecretUrl);

impl Query<Means> for ChecksumList {
    type Answer = Arc<ChecksumFile>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.0.to_string()
    }

    fn host(&self) -> Option<String> {
        host_of(self.0.expose())
    }

    async fn run(&self, cx: &Context) -> Result<Arc<ChecksumFile>, QueryError> {
        let address = self.0.expose();
        let text = if scheme(address).is_some_and(|scheme| scheme != "file") {
            let request = cx.means().download_request(parse_url(address, None)?);
            cx.means().http.fetch(&request)?.successful()?.body
        } else {
            let path = local_path(address);
            let missing = || FileError::new("read", &path, std::io::ErrorKind::NotFound.into());
            disk::read(&path, limits::REPLY)?.ok_or_else(missing)?.0
        };
        Ok(Arc::new(ChecksumFile::parse(&text)))
    }
}
