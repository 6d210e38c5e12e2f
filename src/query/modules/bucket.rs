//! Every object below a prefix in S3 or Google Cloud Storage.

use super::package::{PackageSource, host_of};
use crate::model::secret_url::SecretUrl;
use crate::query::error::QueryError;
use crate::query::means::{Context, Transfer};
use crate::source::object_store::{self, Service};
use crate::store::builder::PackageBuilder;

#[derive(Hash)]
pub(super) struct BucketFolder {
    pub service: Service,
    pub url: SecretUrl,
}

impl PackageSource for BucketFolder {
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
        let bucket = object_store::open(self.service, &self.url, &means.logins, &means.children)?;
        Ok(object_store::copy_prefix(
            &*bucket,
            &means.http,
            &transfer,
            builder,
        )?)
    }
}
