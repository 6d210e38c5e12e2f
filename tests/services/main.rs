//! tfinit against real servers on loopback: SeaweedFS for S3, nginx as a remote cache, Docker's registry,
//! OpenSSL and Mercurial. Also on a FUSE file system that ignores case.
//!
//! `.ci/install-services` installs them, and the tests find `weed`, `nginx`, `docker-registry`, `openssl` and `hg`
//! on `PATH`.

#![cfg(unix)]

#[cfg(target_os = "linux")]
mod ignored_case;
mod mercurial;
mod oci;
mod remote_cache;
mod s3;
mod service;
#[allow(
    dead_code,
    unused_imports,
    reason = "it is written for the larger suite"
)]
#[path = "../cli/support/mod.rs"]
mod support;
mod tls;
