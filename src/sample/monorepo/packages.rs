//! The providers and remote modules that the generated repository depends on.

use std::io;

use super::blocks::{NAME_VARIABLE, call, registry_call, requirements};
use super::options::MonorepoOptions;
use crate::sample::publish::module::Delivery;
use crate::sample::publish::payload::Noise;
use crate::sample::publish::release::ProviderOptions;
use crate::sample::registry::Registry;

/// Roots use the first two. The last is kept for [`super::Monorepo::edit`].
pub const NETWORK_VERSIONS: [&str; 3] = ["5.1.0", "5.2.0", "5.3.0"];
pub const PLATFORM_TAG: &str = "v1.4.0";

pub const LIBRARY_TAG: &str = "v30.0.0";
pub const LIBRARY_MODULES: usize = 90;
/// The library has as many files as this many large packages.
const LIBRARY_SIZE: usize = 30;

/// A git repository that holds several modules.
pub struct PlatformRepository {
    pub url: String,
    /// One commit past [`PLATFORM_TAG`].
    pub head: String,
}

pub fn publish(registry: &Registry, options: &MonorepoOptions) -> io::Result<PlatformRepository> {
    for (address, older, newest, share) in [
        ("acme/cloud", "5.9.0", "6.4.0", 1),
        ("acme/dns", "3.1.0", "3.2.1", 10),
        ("acme/random", "3.6.0", "3.7.2", 20),
    ] {
        registry.publish_provider(address, older)?;
        let sized = ProviderOptions {
            payload_bytes: options.provider_bytes / share,
            ..ProviderOptions::default()
        };
        registry.publish_provider_with(address, newest, &sized)?;
    }

    let large = options.module_files;
    let small = options.module_files / 10;
    let labels = registry_call("labels", "labels", "0.25.0");
    let publish = |name: &str, version: &str, delivery, file_count, modules: &[(&str, &str)]| {
        let files = package(name, version, modules, file_count);
        registry.publish_module(&format!("acme/{name}/cloud"), version, delivery, &files)
    };
    publish("labels", "0.25.0", Delivery::TarGz, small, &[("", "")])?;
    publish("keys", "2.1.0", Delivery::TarGz, small, &[("", &labels)])?;
    for version in ["4.0.0", "4.1.2"] {
        publish("bucket", version, Delivery::Zip, small, &[("", "")])?;
    }
    publish("database", "6.10.0", Delivery::Zip, large, &[("", &labels)])?;
    let network = call("subnets", "./modules/subnets") + &labels;
    for version in NETWORK_VERSIONS {
        publish(
            "network",
            version,
            Delivery::Git,
            large,
            &[("", &network), ("modules/subnets/", "")],
        )?;
    }
    let cluster = call("nodes", "./modules/nodes") + &registry_call("keys", "keys", "~> 2.0");
    publish(
        "cluster",
        "20.8.0",
        Delivery::Git,
        large,
        &[("", &cluster), ("modules/nodes/", "")],
    )?;

    let monitoring = call("alerts", "../alerts");
    let modules = [
        ("monitoring/", monitoring.as_str()),
        ("alerts/", ""),
        ("access/", ""),
    ];
    registry.commit(
        "platform",
        &package("platform", PLATFORM_TAG, &modules, large),
        &[PLATFORM_TAG],
    )?;
    let head = registry.commit(
        "platform",
        &package("platform", "unreleased", &modules, large),
        &[],
    )?;
    Ok(PlatformRepository {
        url: registry.url("git/platform.git"),
        head,
    })
}

/// Gives the address of a git repository with the modules `modules/m0` and so on. One in three calls its neighbour.
pub fn publish_library(registry: &Registry, options: &MonorepoOptions) -> io::Result<String> {
    let module = |number: usize| {
        let calls = match number % 3 {
            1 => call("neighbour", &format!("../m{}", number - 1)),
            _ => String::new(),
        };
        (format!("modules/m{number}/"), calls)
    };
    let modules: Vec<_> = (0..LIBRARY_MODULES).map(module).collect();
    let modules: Vec<_> = modules
        .iter()
        .map(|(folder, calls)| (&**folder, &**calls))
        .collect();
    let file_count = options.module_files * LIBRARY_SIZE;
    let files = package("library", LIBRARY_TAG, &modules, file_count);
    registry.commit("library", &files, &[LIBRARY_TAG])?;
    Ok(registry.url("git/library.git"))
}

/// A package of `modules`, each a folder prefix and the calls made there, padded to `file_count` files.
fn package(
    name: &str,
    version: &str,
    modules: &[(&str, &str)],
    file_count: usize,
) -> Vec<(String, String)> {
    let mut noise = Noise::seeded(name);
    let mut files = vec![(
        "README.md".to_owned(),
        format!("# {name}\n\nVersion {version} of a sample package.\n"),
    )];
    for (folder, calls) in modules {
        files.push((
            format!("{folder}main.tf"),
            resources(&mut noise, 24) + calls,
        ));
        files.push((format!("{folder}variables.tf"), variables(40)));
        files.push((
            format!("{folder}versions.tf"),
            requirements("", &[("cloud", ">= 5.0")]),
        ));
    }
    // Most of a published module is examples, which are installed but never read.
    for index in files.len()..file_count {
        let count = 4 + noise.draw() % 40;
        files.push((
            format!("examples/case-{}/part-{}.tf", index / 5, index % 5),
            resources(&mut noise, count),
        ));
    }
    files
}

fn resources(noise: &mut Noise, count: u64) -> String {
    const KINDS: [&str; 5] = ["instance", "route", "policy", "volume", "firewall_rule"];
    let resource = |index| {
        let draw = noise.draw();
        let kind = KINDS[draw as usize % KINDS.len()];
        let id = draw >> 32;
        let setting = index % 40;
        format!(
            r#"
resource "cloud_{kind}" "part_{id:x}" {{
  count = var.setting_{setting} == null ? 0 : 1
  name  = "${{var.name}}-{kind}-{index}"
  tags  = {{ for key, value in coalesce(var.setting_{setting}, {{}}) : lower(key) => value }}
}}
"#
        )
    };
    (0..count).map(resource).collect()
}

fn variables(count: u64) -> String {
    let setting = |index| {
        format!(
            r#"
variable "setting_{index}" {{
  description = "Tags for part {index}, or null to leave that part out."
  type        = map(string)
  default     = null
}}
"#
        )
    };
    NAME_VARIABLE.to_owned() + &(0..count).map(setting).collect::<String>()
}
