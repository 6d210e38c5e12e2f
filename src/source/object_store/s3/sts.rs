//! Assumes a role, by AWS's Security Token Service.

use std::sync::Arc;

use super::endpoint::Endpoint;
use super::signer::{Keys, Signer, canonical_query};
use super::xml;
use crate::source::http::{Http, Request, parse_url};
use crate::source::object_store::error::{AwsError, ObjectStoreError};

pub(super) struct Role {
    pub sts: Endpoint,
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub duration_seconds: Option<String>,
}

impl Role {
    pub fn assume_with_keys(&self, http: &Http, keys: Keys) -> Result<Keys, ObjectStoreError> {
        let external_id = ("ExternalId", self.external_id.as_deref());
        let form = self.form("AssumeRole", external_id);
        let signer = Signer::new(keys, "sts", &self.sts.region, &form);
        self.ask(http, &self.request()?.signed_by(Arc::new(signer)), &form)
    }

    pub fn assume_with_token(&self, http: &Http, token: &str) -> Result<Keys, ObjectStoreError> {
        let token = ("WebIdentityToken", Some(token));
        let form = self.form("AssumeRoleWithWebIdentity", token);
        self.ask(http, &self.request()?, &form)
    }

    fn form(&self, action: &str, own_field: (&str, Option<&str>)) -> String {
        let fields = [
            ("Action", Some(action)),
            ("Version", Some("2011-06-15")),
            ("RoleArn", Some(self.arn.as_str())),
            (
                "RoleSessionName",
                self.session_name.as_deref().or(Some("tfinit")),
            ),
            ("DurationSeconds", self.duration_seconds.as_deref()),
            own_field,
        ];
        let present = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        canonical_query(&Vec::from_iter(present))
    }

    fn request(&self) -> Result<Request, ObjectStoreError> {
        let url = parse_url(&format!("{}/", self.sts.url), None)?;
        Ok(Request::new(url).trusting(self.sts.ca_bundle.clone()))
    }

    fn ask(&self, http: &Http, request: &Request, form: &str) -> Result<Keys, ObjectStoreError> {
        let reply = http.post_form(request, form)?;
        let keys = xml::session_keys(&reply.body).filter(|_| reply.status.is_success());
        Ok(keys.ok_or_else(|| AwsError::RoleRefused {
            arn: self.arn.clone(),
            url: reply.url.secret(),
            answer: xml::error_code(&reply.body).unwrap_or_else(|| reply.status.to_string()),
        })?)
    }
}
