//! The download task for a remote module package, whatever its getter.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::pinned::{Pin, fetch_unless_pinned};
use super::{Fetched, git, subdir};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::module_source::{scheme, split_getter};
use crate::model::secret_url::SecretUrl;
use crate::model::url_query::UrlQuery;
use crate::model::{limits, redact};
use crate::scheduler::{Pool, Task};
use crate::source::archive::{self, Format};
use crate::source::checksums::{Checksum, ChecksumFile};
use crate::source::http::{Request, parse_url};
use crate::source::{indirection, mercurial, object_store};
use crate::store::builder::{Links, PackageBuilder};
use crate::task::{Context, Runtime, kind, stage};

#[derive(Serialize)]
pub struct DownloadModule {
    /// `[GETTER::]URL`.
    pub address: String,
    /// The key of the registry version that led here, which makes even a plain URL's content lasting.
    pub location_of: Option<Digest>,
    /// How many replies have named another source on the way here.
    pub hops: u64,
}

impl Task<Arc<Runtime>> for DownloadModule {
    type Output = Fetched;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        redact::printable(&SecretUrl::new(&self.address).to_string())
    }

    async fn run(self, cx: Context) -> Result<Fetched> {
        let (getter, url) = split_getter(&self.address);
        let pin = self.location_of.map(Pin::LocationOf);
        match getter.or(scheme(url)).unwrap_or_default() {
            "git" => {
                // The tasks behind this one say whether anything was downloaded.
                cx.answered_from_cache();
                git::fetch(&cx, url).await.map(Fetched::Stored)
            }
            "hg" => {
                let check_out = |builder: &mut _, _transfer| {
                    let url = SecretUrl::new(url);
                    Ok(mercurial::check_out(
                        &cx.children,
                        cx.patience,
                        &url,
                        builder,
                    )?)
                };
                fetch_unless_pinned(&cx, pin, url, check_out)
                    .await
                    .map(Fetched::Stored)
            }
            getter @ ("http" | "https" | "file" | "s3" | "gcs") => {
                self.file_or_folder(&cx, getter, url, pin).await
            }
            "oci" => Err(Diagnostic::error(
                "Source not supported",
                "tfinit does not install modules from OCI registries.",
            )
            .hint("run `tofu init` in this root")),
            other => Err(Diagnostic::error(
                "Source not supported",
                format!("There is no way to fetch {other:?} addresses."),
            )
            .hint("use git, hg, http, https, s3, gcs, a registry or a path")),
        }
    }
}

impl DownloadModule {
    async fn file_or_folder(
        &self,
        cx: &Context,
        getter: &str,
        address: &str,
        pin: Option<Pin>,
    ) -> Result<Fetched> {
        let (location, mut query) = UrlQuery::split(address);
        let path = location.split('#').next().unwrap_or(location);
        let format = Format::detect(
            path,
            query.take("archive").as_deref(),
            cx.settings.dialect(),
        )?;
        let checksum = query.take("checksum");
        let url = query.attach(location);
        let Some(format) = format else {
            if checksum.is_some() {
                return Err(invalid_checksum("Only an archive can have a checksum."));
            }
            return self.folder(cx, getter, location, query, pin).await;
        };
        let checksum = match checksum {
            Some(text) => Some(resolve_checksum(cx, &text, path).await?),
            None => None,
        };
        let by_checksum = |checksum| Pin::Checksum {
            url: redact::urls(&url),
            checksum: Digest::of_value(&(checksum, format)),
        };
        let unpack = |file: &Path, builder: &mut PackageBuilder| {
            checksum.as_ref().map_or(Ok(()), |checksum| {
                stage(cx, kind::VERIFY, &url, || checksum.check(file))
            })?;
            stage(cx, kind::UNPACK, &url, || format.unpack(file, builder)).map_err(Diagnostic::from)
        };
        let fetch = |builder: &mut PackageBuilder, transfer| {
            let mut download = match getter {
                "file" => return unpack(&local_path(location), builder),
                "s3" | "gcs" => {
                    let bucket = open_bucket(cx, getter, &url)?;
                    object_store::download(&*bucket, &cx.http, transfer)?
                }
                _ => cx.http.download(with_login(cx, &url)?, transfer)?,
            };
            let file = cx.cache.scratch()?;
            archive::save(&mut download, file.path(), drop)?;
            drop(download);
            unpack(file.path(), builder)
        };
        fetch_unless_pinned(cx, checksum.as_ref().map(by_checksum).or(pin), &url, fetch)
            .await
            .map(Fetched::Stored)
    }

    async fn folder(
        &self,
        cx: &Context,
        getter: &str,
        location: &str,
        mut query: UrlQuery,
        pin: Option<Pin>,
    ) -> Result<Fetched> {
        if getter == "file" {
            let (folder, hint) = (local_path(location), "check the module's source");
            let missing = || {
                Diagnostic::error(
                    "Module not found",
                    format!("{} is no folder.", folder.display()),
                )
                .hint(hint)
            };
            return if folder.is_dir() {
                Ok(Fetched::Linked(folder))
            } else {
                Err(missing())
            };
        }
        if ["s3", "gcs"].contains(&getter) {
            let url = query.attach(location);
            let copy = |builder: &mut PackageBuilder, transfer| {
                let bucket = open_bucket(cx, getter, &url)?;
                Ok(object_store::copy_prefix(
                    &*bucket, &cx.http, &transfer, builder,
                )?)
            };
            return fetch_unless_pinned(cx, pin, &url, copy)
                .await
                .map(Fetched::Stored);
        }
        limits::REDIRECTS.check(self.hops, location)?;
        cx.move_to(Pool::Io).await;
        query.add("terraform-get", "1");
        let named = indirection::follow(&cx.http, &with_login(cx, &query.attach(location))?)?;
        let whole = cx
            .spawn(Self {
                address: named.package.normal_form().expose().to_owned(),
                location_of: self.location_of,
                hops: self.hops + 1,
            })
            .await?;
        if named.subdir.is_empty() {
            return Ok(whole);
        }
        // Unlike with a registry's location, only the named folder becomes the package.
        let part = subdir::confined(
            whole.folder(),
            &subdir::expand(whole.folder(), &named.subdir)?,
        )?;
        let mut builder = PackageBuilder::new(&cx.cache, limits::UNPACKED_MODULE)?;
        builder.add_tree(&part, Links::Keep)?;
        Ok(Fetched::Stored(Arc::new(builder.publish(&cx.cache)?)))
    }
}

fn local_path(url: &str) -> PathBuf {
    let path = percent_encoding::percent_decode_str(url.strip_prefix("file://").unwrap_or(url))
        .decode_utf8_lossy();
    // On Windows a drive letter may follow a third slash.
    PathBuf::from(
        path.strip_prefix('/')
            .filter(|rest| cfg!(windows) && rest.contains(':'))
            .unwrap_or(&path),
    )
}

fn with_login(cx: &Context, url: &str) -> Result<Request> {
    let url = parse_url(url, None)?;
    let login = cx.logins.netrc_login(&url);
    Ok(Request::new(url).basic(login))
}

fn open_bucket(cx: &Context, getter: &str, url: &str) -> Result<Box<dyn object_store::Bucket>> {
    let service = if getter == "s3" {
        object_store::Service::S3
    } else {
        object_store::Service::Gcs
    };
    let url = SecretUrl::new(url);
    Ok(object_store::open(service, &url, &cx.logins, &cx.children)?)
}

fn invalid_checksum(detail: &str) -> Diagnostic {
    Diagnostic::error("Invalid checksum", detail)
        .hint("write checksum=sha256:HEX, or file:URL for a list, on an archive's address")
}

async fn resolve_checksum(cx: &Context, text: &str, archive: &str) -> Result<Checksum> {
    let Some(list) = text.strip_prefix("file:") else {
        return Checksum::parse(text)
            .ok_or_else(|| invalid_checksum("It is none of md5, sha1, sha256 and sha512 in hex."));
    };
    cx.move_to(Pool::Io).await;
    let mut lines = Vec::new();
    if scheme(list).is_some_and(|scheme| scheme != "file") {
        lines = cx.http.fetch(&with_login(cx, list)?)?.successful()?.body;
    } else {
        let path = local_path(list);
        std::fs::File::open(&path)
            .and_then(|file| file.take(limits::REPLY.most).read_to_end(&mut lines))
            .context("read", &path)?;
    }
    let name = archive.rsplit('/').next().unwrap_or(archive);
    ChecksumFile::parse(&lines)
        .checksum_for(name)
        .ok_or_else(|| invalid_checksum(&format!("The list has no checksum for {name}.")))
}
