//! A Mercurial source.

use super::package::{PackageSource, host_of};
use crate::model::secret_url::SecretUrl;
use crate::query::error::QueryError;
use crate::query::means::{Context, Transfer};
use crate::source::mercurial;
use crate::store::builder::PackageBuilder;

#[derive(Hash)]
pub(super) struct MercurialClone(pub SecretUrl);

impl PackageSource for MercurialClone {
    fn label(&self) -> String {
        self.0.to_string()
    }

    fn host(&self) -> Option<String> {
        host_of(self.0.expose())
    }

    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        _transfer: Transfer,
    ) -> Result<(), QueryError> {
        let means = cx.means();
        Ok(mercurial::check_out(
            &means.children,
            means.retry,
            &self.0,
            builder,
        )?)
    }
}
