//! The two engines, and the one table of how their `init` differs.

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::module_version::ModuleVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Flavor {
    Terraform,
    OpenTofu,
}

/// Major, minor and patch.
pub type Release = (u64, u64, u64);

/// Where a release stands among those that tfinit knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// The engine's own `init` has the last word on every root.
    Older,
    Known,
    /// The engine's own `init` judges whatever tfinit does not know.
    Newer,
}

/// One row of the table. Code asks for a rule here, never for the flavor or the version.
#[derive(Debug)]
pub struct Dialect {
    pub product: &'static str,
    pub command: &'static str,
    /// The first release that this row describes. It holds until the next row's.
    pub since: Release,
    /// The first and the last series, by major and minor version, that tfinit installs for by itself.
    known_series: [(u64, u64); 2],
    /// The release whose behaviour stands in when the engine is not installed.
    assumed_version: Release,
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
    /// `oci://` sources, `oci_mirror` and the blocks for OCI credentials.
    pub has_oci: bool,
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
    /// Otherwise the manifest holds sources as they were written, and only the engine can install for it.
    pub normalises_sources: bool,
    pub has_const_variables: bool,
    /// Otherwise a call may leave out any argument that is not for a `const` variable.
    pub demands_every_argument: bool,
    /// A top-level `language` block replaces the `terraform` block's `language` and `experiments`, which are ignored.
    pub has_language_block: bool,
    /// If set, `required_version` counts only in files with this ending, and no override replaces it.
    pub required_version_extension: Option<&'static str>,
    /// A `run` block's `variables` reach the sources in the module that it calls.
    pub passes_run_variables: bool,
    pub contains_takes_null: bool,
    pub has_convert_function: bool,
    pub has_assume_functions: bool,
    pub allows_underscore_in_namespace: bool,
    /// A needed provider under `dev_overrides` keeps its lock entry, although it is not installed.
    pub keeps_overridden_entries: bool,
    /// A registry's `packages` are checked, and enter a mirror's index and, from the default registry, the lock file.
    pub reads_registry_packages: bool,
    /// `trust_all_hashes` in a `network_mirror` block has an effect.
    pub can_trust_mirrors: bool,
    /// A registry may name a plain URL for a module's package, and have its token sent there.
    pub downloads_modules_directly: bool,
    /// Otherwise `-backend=false` opens neither the saved backend nor any state.
    pub reads_state_without_backend: bool,
}

const TERRAFORM: Dialect = Dialect {
    product: "Terraform",
    command: "terraform",
    since: (1, 15, 0),
    known_series: [(1, 5), (1, 16)],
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
    has_oci: false,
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
    normalises_sources: true,
    has_const_variables: true,
    demands_every_argument: true,
    has_language_block: false,
    required_version_extension: None,
    passes_run_variables: false,
    contains_takes_null: false,
    has_convert_function: false,
    has_assume_functions: false,
    allows_underscore_in_namespace: false,
    keeps_overridden_entries: false,
    reads_registry_packages: false,
    can_trust_mirrors: false,
    downloads_modules_directly: false,
    reads_state_without_backend: true,
};

const TERRAFORM_1_6: Dialect = Dialect {
    since: (1, 6, 0),
    checks_variable_names: false,
    has_const_variables: false,
    installs_dev_overrides: true,
    upgrades_state_providers: true,
    ..TERRAFORM
};

const TERRAFORM_1_1: Dialect = Dialect {
    since: (1, 1, 0),
    test_extensions: &[],
    ..TERRAFORM_1_6
};

const TERRAFORM_0: Dialect = Dialect {
    since: (0, 0, 0),
    normalises_sources: false,
    ..TERRAFORM_1_1
};

const TERRAFORM_1_15_7: Dialect = Dialect {
    since: (1, 15, 7),
    demands_every_argument: false,
    ..TERRAFORM
};

const TERRAFORM_1_15_9: Dialect = Dialect {
    since: (1, 15, 9),
    imports_in_children: false,
    ..TERRAFORM_1_15_7
};

const TERRAFORM_1_16: Dialect = Dialect {
    since: (1, 16, 0),
    imports_in_children: true,
    contains_takes_null: true,
    allows_underscore_in_namespace: true,
    keeps_overridden_entries: true,
    ..TERRAFORM_1_15_9
};

const OPENTOFU: Dialect = Dialect {
    product: "OpenTofu",
    command: "tofu",
    since: (1, 10, 0),
    known_series: [(1, 9), (1, 12)],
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
    has_oci: true,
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
    normalises_sources: true,
    has_const_variables: false,
    demands_every_argument: true,
    has_language_block: false,
    required_version_extension: None,
    passes_run_variables: false,
    contains_takes_null: false,
    has_convert_function: false,
    has_assume_functions: false,
    allows_underscore_in_namespace: false,
    keeps_overridden_entries: false,
    reads_registry_packages: false,
    can_trust_mirrors: false,
    downloads_modules_directly: false,
    reads_state_without_backend: true,
};

const OPENTOFU_1_8: Dialect = Dialect {
    since: (1, 8, 0),
    takes_over_from: None,
    has_oci: false,
    renews_kept_constraints: false,
    ..OPENTOFU
};

const OPENTOFU_1_6: Dialect = Dialect {
    since: (0, 0, 0),
    config_extensions: &[".tf"],
    test_extensions: &[".tftest"],
    ..OPENTOFU_1_8
};

const OPENTOFU_1_11_6: Dialect = Dialect {
    since: (1, 11, 6),
    passes_run_variables: true,
    ..OPENTOFU
};

const OPENTOFU_1_12: Dialect = Dialect {
    since: (1, 12, 0),
    has_const_variables: true,
    has_language_block: true,
    required_version_extension: Some(".tofu"),
    reads_registry_packages: true,
    can_trust_mirrors: true,
    downloads_modules_directly: true,
    ..OPENTOFU_1_11_6
};

const OPENTOFU_1_13: Dialect = Dialect {
    since: (1, 13, 0),
    contains_takes_null: true,
    has_convert_function: true,
    has_assume_functions: true,
    reads_state_without_backend: false,
    ..OPENTOFU_1_12
};

impl Flavor {
    pub const ALL: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    /// The reference release's row. It serves for rules that all releases share.
    pub fn dialect(self) -> &'static Dialect {
        match self {
            Self::Terraform => &TERRAFORM,
            Self::OpenTofu => &OPENTOFU,
        }
    }

    pub fn dialect_of(self, release: Release) -> &'static Dialect {
        let newest_first: &[&'static Dialect] = match self {
            Self::Terraform => &[
                &TERRAFORM_1_16,
                &TERRAFORM_1_15_9,
                &TERRAFORM_1_15_7,
                &TERRAFORM,
                &TERRAFORM_1_6,
                &TERRAFORM_1_1,
                &TERRAFORM_0,
            ],
            Self::OpenTofu => &[
                &OPENTOFU_1_13,
                &OPENTOFU_1_12,
                &OPENTOFU_1_11_6,
                &OPENTOFU,
                &OPENTOFU_1_8,
                &OPENTOFU_1_6,
            ],
        };
        let row = newest_first.iter().find(|row| row.since <= release);
        row.copied().unwrap_or(self.dialect())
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

    /// Where no variable can shape anything, `init` opens no file of values.
    pub fn reads_variables(&self) -> bool {
        self.evaluates_early || self.has_const_variables
    }

    pub fn age_of(&self, series: (u64, u64)) -> Age {
        match self.known_series {
            [first, _] if series < first => Age::Older,
            [_, last] if series > last => Age::Newer,
            _ => Age::Known,
        }
    }

    /// As in "Terraform 1.5 to 1.16".
    pub fn known_range(&self) -> String {
        let [first, last] = self
            .known_series
            .map(|(major, minor)| format!("{major}.{minor}"));
        format!("{} {first} to {last}", self.product)
    }

    pub fn assumed_version(&self) -> ModuleVersion {
        let (major, minor, patch) = self.assumed_version;
        ModuleVersion::new(major, minor, patch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_holds_until_the_next_one() {
        let allows_imports = |release| Flavor::Terraform.dialect_of(release).imports_in_children;
        let releases = [(1, 15, 8), (1, 15, 9), (1, 15, 20), (1, 16, 0), (2, 0, 0)];
        assert_eq!(
            releases.map(allows_imports),
            [true, false, false, true, true]
        );
    }

    /// Otherwise a root's folder would be parsed twice: before and after its engine is asked.
    #[test]
    fn the_assumed_release_has_the_references_row() {
        for flavor in Flavor::ALL {
            let reference = flavor.dialect();
            assert_eq!(
                flavor.dialect_of(reference.assumed_version).since,
                reference.since
            );
        }
    }
}
