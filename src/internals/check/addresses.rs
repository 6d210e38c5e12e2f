//! Module sources, provider addresses, hosts, queries and paths: each normal form is a fixed point.

use super::rendering::renders;
use crate::model::diagnostic::Diagnostic;
use crate::model::host::Host;
use crate::model::module_source::ModuleSource;
use crate::model::provider::{Platform, ProviderAddress, ProviderPattern};
use crate::model::slash_path;
use crate::model::url_query::UrlQuery;
use crate::os;

/// Tells whether the input is an address of any kind.
pub fn addresses(input: &[u8]) -> bool {
    let (text, registry) = (
        &*String::from_utf8_lossy(input),
        Host::known("registry.example.test"),
    );
    path(text);
    query(text);
    assert!(Platform::parse(text).is_none_or(|platform| platform.to_string() == text));
    let outcomes = [
        module_source(text, &registry),
        provider(text, &registry),
        host(text),
    ];
    let reasons = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    reasons.for_each(|reason| renders(&Diagnostic::error("Invalid address", reason)));
    outcomes.iter().any(Result::is_ok)
}

fn module_source(text: &str, registry: &Host) -> Result<(), String> {
    let source = ModuleSource::parse(text, registry).map_err(|error| error.to_string())?;
    // Otherwise the manifest would never match the call, and each run would install the module again.
    assert_eq!(
        ModuleSource::parse(source.normal_form().expose(), registry).as_ref(),
        Ok(&source),
        "{text:?}"
    );
    let subdir = match &source {
        ModuleSource::Local(_) => "",
        ModuleSource::Registry { subdir, .. } => subdir,
        ModuleSource::Remote(remote) => &remote.subdir,
    };
    assert!(!subdir.split('/').any(|part| part == ".."), "{text:?}");
    Ok(())
}

fn provider(text: &str, registry: &Host) -> Result<(), String> {
    let pattern = ProviderPattern::parse(text, registry);
    let address = ProviderAddress::parse(text, registry).map_err(|error| error.to_string())?;
    assert_eq!(
        ProviderAddress::parse(&address.to_string(), registry).as_ref(),
        Ok(&address),
        "{text:?}"
    );
    assert!(
        !text.contains('/') || pattern.is_ok_and(|pattern| pattern.matches(&address)),
        "{text:?}"
    );
    // Each part becomes a folder's name.
    assert!(
        address
            .to_string()
            .split('/')
            .map(slash_path::is_plain_name)
            .eq([true; 3])
            || os::IS_WINDOWS,
        "{text:?}"
    );
    Ok(())
}

fn host(text: &str) -> Result<(), String> {
    if let Ok(host) = Host::parse_any_form(text) {
        assert!(
            host.ascii()
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b':'))
        );
        assert_eq!(
            Host::parse_any_form(host.ascii()).as_ref(),
            Ok(&host),
            "{text:?}"
        );
    }
    let host = Host::parse(text).map_err(|error| error.to_string())?;
    assert_eq!(Host::parse(&host.to_string()), Ok(host), "{text:?}");
    Ok(())
}

fn query(text: &str) {
    let normal = |address: &str| {
        let (location, query) = UrlQuery::split(address);
        query.attach(location)
    };
    assert_eq!(normal(&normal(text)), normal(text));
    let mut query = UrlQuery::default();
    query.add("name", text);
    assert_eq!(
        UrlQuery::split(&query.attach("place"))
            .1
            .take("name")
            .unwrap_or_default(),
        text
    );
}

fn path(text: &str) {
    let clean = slash_path::clean(text);
    assert_eq!(slash_path::clean(&clean), clean);
    assert_eq!(
        slash_path::escapes(&clean),
        clean.split('/').any(|part| part == ".."),
        "{text:?}"
    );
    assert!(
        slash_path::escapes(&clean)
            || slash_path::below(&slash_path::join("base", &clean), "base").is_some()
    );
}
