//! The template that gives each provider its repository in an OCI mirror.

use serde::Serialize;

use crate::config::eval::{self, EvalError};
use crate::format::outline::references_in_template;
use crate::model::host::Host;
use crate::model::oci_address::{OciAddressError, OciRepository};
use crate::model::provider::{ProviderAddress, ProviderPattern};
use crate::model::value::Value;

/// In the order of an address's parts.
const NAMES: [&str; 3] = ["hostname", "namespace", "type"];

/// In HCL's template syntax.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RepositoryTemplate(String);

#[derive(Clone, Debug, thiserror::Error)]
pub enum TemplateError {
    #[error("the template fails: {0}")]
    Evaluation(#[from] EvalError),
    #[error("the template gives no string")]
    NoString,
    #[error("the template gives no HOST/REPOSITORY: {0}")]
    Address(#[from] OciAddressError),
    #[error("the template must use {0}, unless include names exactly one")]
    Ambiguous(&'static str),
    #[error("only {{hostname}}, {{namespace}} and {{type}} can stand in braces")]
    UnknownPlaceholder,
}

impl RepositoryTemplate {
    /// `repository_template`, in a block with these `include` patterns.
    pub(super) fn of_block(text: &str, include: &[ProviderPattern]) -> Result<Self, TemplateError> {
        let template = Self::tried(text.to_owned())?;
        let used = references_in_template(text.as_bytes(), ["", ""]).unwrap_or_default();
        for (part, name) in NAMES.into_iter().enumerate() {
            let is_used = used.names.iter().any(|&at| text[at..].starts_with(name));
            let mut values = include.iter().filter_map(|pattern| pattern.parts()[part]);
            let is_fixed = values
                .next()
                .is_some_and(|first| values.all(|value| value == first));
            if !is_used && !is_fixed {
                return Err(TemplateError::Ambiguous(name));
            }
        }
        Ok(template)
    }

    /// The value of `-oci-mirror`, where the names stand in plain braces.
    pub fn of_flag(text: &str) -> Result<Self, TemplateError> {
        let (mut template, mut rest) = (text.to_owned(), text.to_owned());
        for name in NAMES {
            let placeholder = format!("{{{name}}}");
            template = template.replace(&placeholder, &format!("${placeholder}"));
            rest = rest.replace(&placeholder, "");
        }
        match rest.contains(['{', '}']) {
            true => Err(TemplateError::UnknownPlaceholder),
            false => Self::tried(template),
        }
    }

    /// OpenTofu tries it on this made-up provider, so a template that serves only real ones is refused.
    fn tried(text: String) -> Result<Self, TemplateError> {
        let template = Self(text);
        template.repository_of(&ProviderAddress {
            host: Host::known("example.com"),
            namespace: "example".to_owned(),
            name: "example".to_owned(),
        })?;
        Ok(template)
    }

    pub fn repository_of(&self, address: &ProviderAddress) -> Result<OciRepository, TemplateError> {
        let parts = [
            address.host.to_string(),
            address.namespace.clone(),
            address.name.clone(),
        ];
        let variables = NAMES.map(str::to_owned).into_iter();
        let variables = variables.zip(parts.map(Value::String)).collect();
        let value = eval::evaluate_template_with(&self.0, variables)?;
        let text = value.as_text().ok_or(TemplateError::NoString)?;
        Ok(OciRepository::parse(&text)?)
    }
}
