//! The packed and unpacked layouts of a provider mirror on disk.

use crate::model::file_error::FileError;
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::provider_version::ProviderVersion;
use crate::model::slash_path;

pub struct Mirrored {
    pub version: ProviderVersion,
    pub platform: Platform,
    pub path: String,
    pub is_zip: bool,
}

/// Gives a folder's names, or `None` if it is not a folder.
pub type List<'a> = &'a dyn Fn(&str) -> Result<Option<Vec<String>>, FileError>;

pub fn zip_name(
    address: &ProviderAddress,
    version: &ProviderVersion,
    platform: &Platform,
) -> String {
    format!(
        "terraform-provider-{}_{version}_{platform}.zip",
        address.name
    )
}

/// The version and platform in a zip's name.
pub fn parse_zip_name(provider: &str, name: &str) -> Option<(ProviderVersion, Platform)> {
    let prefix = format!("terraform-provider-{provider}_");
    let (start, rest) = name.split_at_checked(prefix.len())?;
    let (version, platform) = rest
        .strip_suffix(".zip")
        .filter(|_| start.to_lowercase() == prefix)?
        .split_once('_')?;
    ProviderVersion::parse(version).zip(Platform::parse(platform))
}

/// All that the mirror has of a provider, unpacked packages first. Folder names count in any case.
pub fn find(
    mirror: &str,
    address: &ProviderAddress,
    list: List<'_>,
) -> Result<Vec<Mirrored>, FileError> {
    let mut folders = vec![mirror.to_owned()];
    for part in [&address.host.to_string(), &address.namespace, &address.name] {
        for parent in std::mem::take(&mut folders) {
            let names = list(&parent)?.unwrap_or_default();
            folders.extend(
                names
                    .iter()
                    .filter(|name| name.to_lowercase() == *part)
                    .map(|name| slash_path::join(&parent, name)),
            );
        }
    }
    let mut found = Vec::new();
    for folder in folders {
        for name in list(&folder)?.unwrap_or_default() {
            let path = slash_path::join(&folder, &name);
            if let Some((version, platform)) = parse_zip_name(&address.name, &name) {
                found.push(Mirrored {
                    version,
                    platform,
                    path,
                    is_zip: true,
                });
            } else if let Some(version) = ProviderVersion::parse(&name) {
                let platforms = list(&path)?
                    .into_iter()
                    .flatten()
                    .filter_map(|name| Platform::parse(&name));
                found.extend(platforms.map(|platform| Mirrored {
                    version: version.clone(),
                    path: format!("{path}/{platform}"),
                    platform,
                    is_zip: false,
                }));
            }
        }
    }
    found.sort_by_key(|package| package.is_zip);
    Ok(found)
}
