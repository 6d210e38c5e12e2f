//! The two engines, and the one table of how their `init` differs.

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::module_version::ModuleVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flavor {
    Terraform,
    OpenTofu,
}

/// Code asks for a rule here, never for the flavor.
#[derive(Debug)]
pub struct Dialect {
    pub product: &'static str,
    pub command: &'static str,
    /// The release whose behaviour stands in when the engine is not installed.
    assumed_version: (u64, u64, u64),
    registry: &'static str,
    /// The registry whose `hashicorp/*` lock entries pass their version on to this engine's.
    pub takes_over_from: Option<&'static str>,
    /// File name endings before `.json`. A later one hides the same name with an earlier one.
    pub config_extensions: &'static [&'static str],
    pub test_extensions: &'static [&'static str],
    /// CLI configuration files in the home folder, by preference.
    pub cli_config_names: &'static [&'static str],
    /// The folder below `XDG_CONFIG_HOME` and `XDG_DATA_HOME`, for an engine that looks there.
    pub xdg_folder: Option<&'static str>,
    /// Any variable and the workspace may shape sources and backends. Otherwise only `const` variables, in sources.
    pub evaluates_early: bool,
    /// A call's arguments and `-var` names must be declared, and given values must parse even if nothing needs them.
    pub checks_variable_names: bool,
    /// Otherwise a nested block in a module call is left for `validate` to refuse.
    pub checks_blocks_in_calls: bool,
    /// `ignore_nested_deprecations` in a call is for the engine, not for a variable.
    pub can_ignore_deprecations: bool,
    pub has_actions: bool,
    pub has_encryption: bool,
    pub has_provider_for_each: bool,
    pub imports_in_children: bool,
    /// Otherwise an import needs a provider only if its target would be generated in its own module.
    pub every_import_needs_provider: bool,
    pub merges_ephemeral_overrides: bool,
    pub tests_alone_are_configuration: bool,
    /// Otherwise the module that a test runs must be local or from a registry.
    pub tests_run_remote_modules: bool,
    pub skips_hidden_tests: bool,
    pub test_providers_are_required: bool,
    pub v_may_name_prerelease: bool,
    pub reads_location_from_body: bool,
    pub unpacks_tbz2: bool,
    /// A release without keys is accepted from the default registry.
    pub accepts_unsigned_default: bool,
    pub labels_signers: bool,
    pub records_mirror_hashes: bool,
    /// When the lock file is written, entries of providers that were already installed get current constraints too.
    pub renews_kept_constraints: bool,
    pub installs_dev_overrides: bool,
    pub upgrades_state_providers: bool,
    /// Under the may-break setting, a plugin cache entry that matches no locked hash is passed over, not an error.
    pub skips_mismatched_cache: bool,
    pub checks_unused_backend_type: bool,
    pub refuses_migration_under_json: bool,
    /// A saved backend that has only the `remote` entry of Terraform 0.8 is an error.
    pub refuses_legacy_remote: bool,
    /// The release from which a registry's hashes for other platforms enter the lock file.
    pub records_all_platforms_since: Option<(u64, u64)>,
}

const TERRAFORM: Dialect = Dialect {
    product: "Terraform",
    command: "terraform",
    assumed_version: (1, 15, 0),
    registry: "registry.terraform.io",
    takes_over_from: None,
    config_extensions: &[".tf"],
    test_extensions: &[".tftest"],
    cli_config_names: &["terraform"],
    xdg_folder: None,
    evaluates_early: false,
    checks_variable_names: true,
    checks_blocks_in_calls: true,
    can_ignore_deprecations: true,
    has_actions: true,
    has_encryption: false,
    has_provider_for_each: false,
    imports_in_children: true,
    every_import_needs_provider: false,
    merges_ephemeral_overrides: false,
    tests_alone_are_configuration: true,
    tests_run_remote_modules: false,
    skips_hidden_tests: false,
    test_providers_are_required: false,
    v_may_name_prerelease: false,
    reads_location_from_body: false,
    unpacks_tbz2: true,
    accepts_unsigned_default: false,
    labels_signers: true,
    records_mirror_hashes: false,
    renews_kept_constraints: false,
    installs_dev_overrides: false,
    upgrades_state_providers: false,
    skips_mismatched_cache: false,
    checks_unused_backend_type: true,
    refuses_migration_under_json: true,
    refuses_legacy_remote: true,
    records_all_platforms_since: None,
};

const OPENTOFU: Dialect = Dialect {
    product: "OpenTofu",
    command: "tofu",
    assumed_version: (1, 11, 0),
    registry: "registry.opentofu.org",
    takes_over_from: Some("registry.terraform.io"),
    config_extensions: &[".tf", ".tofu"],
    test_extensions: &[".tftest", ".tofutest"],
    cli_config_names: &["tofu", "terraform"],
    xdg_folder: Some("opentofu"),
    evaluates_early: true,
    checks_variable_names: false,
    checks_blocks_in_calls: false,
    can_ignore_deprecations: false,
    has_actions: false,
    has_encryption: true,
    has_provider_for_each: true,
    imports_in_children: false,
    every_import_needs_provider: true,
    merges_ephemeral_overrides: true,
    tests_alone_are_configuration: false,
    tests_run_remote_modules: true,
    skips_hidden_tests: true,
    test_providers_are_required: true,
    v_may_name_prerelease: true,
    reads_location_from_body: true,
    unpacks_tbz2: false,
    accepts_unsigned_default: true,
    labels_signers: false,
    records_mirror_hashes: true,
    renews_kept_constraints: true,
    installs_dev_overrides: true,
    upgrades_state_providers: true,
    skips_mismatched_cache: true,
    checks_unused_backend_type: false,
    refuses_migration_under_json: false,
    refuses_legacy_remote: false,
    records_all_platforms_since: Some((1, 12)),
};

impl Flavor {
    pub const ALL: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Terraform => &TERRAFORM,
            Self::OpenTofu => &OPENTOFU,
        }
    }

    pub fn of_command(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|flavor| flavor.dialect().command == name)
    }
}

impl Dialect {
    pub fn registry(&self) -> Host {
        Host::known(self.registry)
    }

    pub fn assumed_version(&self) -> ModuleVersion {
        let (major, minor, patch) = self.assumed_version;
        ModuleVersion::new(major, minor, patch)
    }
}
