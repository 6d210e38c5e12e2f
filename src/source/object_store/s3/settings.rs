//! AWS's variables and shared files. A variable wins over the profile's setting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::ini::{self, Section};
use crate::config::environment::Environment;
use crate::model::file_error::IoContext;
use crate::source::http::CaBundle;
use crate::source::object_store::error::AwsError;

pub(super) struct Settings<'a> {
    pub environment: &'a Environment,
    /// The profile that the source names. It wins over keys in variables.
    pub named_profile: Option<&'a str>,
    /// By their headings in the configuration file: `profile NAME` and `services NAME`.
    sections: BTreeMap<String, Section>,
}

impl<'a> Settings<'a> {
    /// A file that cannot be read counts as empty.
    pub fn read(environment: &'a Environment, named_profile: Option<&'a str>) -> Self {
        let text = |variable, default| {
            let named = environment.get(variable).map(PathBuf::from);
            let path = named.or_else(|| Some(environment.home()?.join(".aws").join(default)));
            let bytes = path.and_then(|path| std::fs::read(path).ok());
            String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
        };
        let config = text("AWS_CONFIG_FILE", "config");
        let credentials = text("AWS_SHARED_CREDENTIALS_FILE", "credentials");
        Self::from_text(environment, named_profile, &config, &credentials)
    }

    pub fn from_text(
        environment: &'a Environment,
        named_profile: Option<&'a str>,
        config: &str,
        credentials: &str,
    ) -> Self {
        let mut sections = ini::parse(config);
        if let Some(default) = sections.remove("default") {
            let heading = "profile default".to_owned();
            sections.entry(heading).or_insert(default);
        }
        for (name, section) in ini::parse(credentials) {
            let profile = sections.entry(format!("profile {name}")).or_default();
            profile.extend(section);
        }
        Self {
            environment,
            named_profile,
            sections,
        }
    }

    /// It is `None` if nothing chooses another profile than the default.
    pub fn chosen_profile(&self) -> Option<&'a str> {
        let variables = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"];
        self.named_profile.or(self.environment.first(&variables))
    }

    pub fn profile(&self, name: &str) -> Option<&Section> {
        self.sections.get(&format!("profile {name}"))
    }

    pub fn region(&self) -> Option<&str> {
        self.setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region")
    }

    pub fn uses_fips(&self) -> bool {
        self.is_on("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint")
    }

    pub fn uses_dual_stack(&self) -> bool {
        self.is_on("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")
    }

    pub fn endpoint_url(&self, service: &str) -> Option<&str> {
        if self.is_on(
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
            "ignore_configured_endpoint_urls",
        ) {
            return None;
        }
        let variable = format!("AWS_ENDPOINT_URL_{}", service.to_ascii_uppercase());
        let in_services = || {
            let heading = format!("services {}", self.in_profile("services")?);
            let services = self.sections.get(&heading)?;
            Some(services.get(&format!("{service}.endpoint_url"))?.as_str())
        };
        self.environment
            .first(&[&variable, "AWS_ENDPOINT_URL"])
            .or_else(in_services)
            .or_else(|| self.in_profile("endpoint_url"))
    }

    pub fn ca_bundle(&self) -> Result<Option<CaBundle>, AwsError> {
        let Some(path) = self.setting(&["AWS_CA_BUNDLE"], "ca_bundle") else {
            return Ok(None);
        };
        let text = std::fs::read(path).context("read", Path::new(path))?;
        match CaBundle::from_pem(&text) {
            Some(bundle) => Ok(Some(bundle)),
            None => Err(AwsError::EmptyCaBundle(path.to_owned())),
        }
    }

    fn in_profile(&self, name: &str) -> Option<&str> {
        let profile = self.profile(self.chosen_profile().unwrap_or("default"))?;
        profile.get(name).map(String::as_str)
    }

    fn setting(&self, variables: &[&str], name: &str) -> Option<&str> {
        self.environment.first(variables).or(self.in_profile(name))
    }

    fn is_on(&self, variable: &str, name: &str) -> bool {
        let value = self.setting(&[variable], name);
        value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }
}
