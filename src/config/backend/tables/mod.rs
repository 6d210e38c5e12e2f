//! The attributes of each backend, by engine and version.
//!
//! A range covers releases whose own hashes the tests pin, and those between two that agree. To extend one,
//! run `TF_LOG=trace ENGINE state list` beside an empty and a full block, and add the logged hashes to the tests.
//! Terraform from 1.16 and OpenTofu from 1.12 were not run: their tables follow their source.

mod s3;

use super::schema::{Group, Schema, SettingType};

impl Schema {
    /// None for an unknown type, or an engine version (major, minor) whose table is not known to be exact.
    pub fn find(kind: &str, tofu: bool, version: (u64, u64)) -> Option<&'static Schema> {
        let (1, minor) = version else { return None };
        if tofu {
            for_tofu(kind, minor)
        } else {
            for_terraform(kind, minor)
        }
    }
}

fn for_terraform(kind: &str, minor: u64) -> Option<&'static Schema> {
    Some(match (kind, minor) {
        ("local", 5..=17) => &LOCAL,
        ("http", 5..=17) => &HTTP,
        ("gcs", 5..=17) => &GCS,
        // The gaps, azurerm 1.11 and s3 1.6, are series that may differ from one patch release to the next.
        ("azurerm", 5..=10) => &AZURE_1_5,
        ("azurerm", 12..=17) => &AZURE_1_12,
        ("s3", 5) => &s3::TERRAFORM_1_5,
        ("s3", 7) => &s3::TERRAFORM_1_7,
        ("s3", 8..=9) => &s3::TERRAFORM_1_8,
        ("s3", 10..=17) => &s3::TERRAFORM_1_10,
        ("cloud", 5) => &CLOUD_1_5,
        ("cloud", 7..=9) => &CLOUD_1_7,
        ("cloud", 10..=17) => &CLOUD_1_10,
        _ => return None,
    })
}

fn for_tofu(kind: &str, minor: u64) -> Option<&'static Schema> {
    Some(match (kind, minor) {
        ("local", 9..=13) => &LOCAL,
        ("http", 9..=13) => &TOFU_HTTP,
        ("gcs", 9) => &GCS,
        ("gcs", 11..=13) => &TOFU_GCS_1_11,
        ("azurerm", 9) => &TOFU_AZURE_1_9,
        ("azurerm", 11) => &TOFU_AZURE_1_11,
        ("azurerm", 12..=13) => &TOFU_AZURE_1_12,
        ("s3", 9) => &s3::TOFU_1_9,
        ("s3", 11..=13) => &s3::TOFU_1_11,
        ("cloud", 9..=13) => &CLOUD_1_7,
        _ => return None,
    })
}

const fn optional(groups: &'static [Group]) -> Schema {
    Schema {
        groups,
        required: &[],
    }
}

static LOCAL: Schema = optional(&[(SettingType::String, &["path", "workspace_dir"])]);

// http

const HTTP_STRINGS: Group = (
    SettingType::String,
    &[
        "address",
        "client_ca_certificate_pem",
        "client_certificate_pem",
        "client_private_key_pem",
        "lock_address",
        "lock_method",
        "password",
        "unlock_address",
        "unlock_method",
        "update_method",
        "username",
    ],
);
const HTTP_RETRIES: Group = (
    SettingType::Number,
    &["retry_max", "retry_wait_max", "retry_wait_min"],
);
const HTTP_SWITCHES: Group = (SettingType::Bool, &["skip_cert_verification"]);

static HTTP: Schema = optional(&[HTTP_STRINGS, HTTP_RETRIES, HTTP_SWITCHES]);
static TOFU_HTTP: Schema = optional(&[
    HTTP_STRINGS,
    HTTP_RETRIES,
    HTTP_SWITCHES,
    (SettingType::StringMap, &["headers"]),
]);

// gcs

const GCS_STRINGS: Group = (
    SettingType::String,
    &[
        "access_token",
        "bucket",
        "credentials",
        "encryption_key",
        "impersonate_service_account",
        "kms_encryption_key",
        "prefix",
        "storage_custom_endpoint",
    ],
);
const GCS_DELEGATES: Group = (
    SettingType::StringList,
    &["impersonate_service_account_delegates"],
);

static GCS: Schema = Schema {
    groups: &[GCS_STRINGS, GCS_DELEGATES],
    required: &["bucket"],
};
static TOFU_GCS_1_11: Schema = Schema {
    groups: &[
        GCS_STRINGS,
        GCS_DELEGATES,
        (SettingType::String, &["universe_domain"]),
    ],
    required: &["bucket"],
};

// azurerm

const fn azure(groups: &'static [Group]) -> Schema {
    Schema {
        groups,
        required: &["container_name", "key", "storage_account_name"],
    }
}

const AZURE_STRINGS: Group = (
    SettingType::String,
    &[
        "access_key",
        "client_certificate_password",
        "client_certificate_path",
        "client_id",
        "client_secret",
        "container_name",
        "endpoint",
        "environment",
        "key",
        "metadata_host",
        "msi_endpoint",
        "oidc_request_token",
        "oidc_request_url",
        "oidc_token",
        "oidc_token_file_path",
        "resource_group_name",
        "sas_token",
        "storage_account_name",
        "subscription_id",
        "tenant_id",
    ],
);
const AZURE_SWITCHES: Group = (
    SettingType::Bool,
    &["snapshot", "use_azuread_auth", "use_msi", "use_oidc"],
);
const AZURE_NEWER_STRINGS: Group = (
    SettingType::String,
    &[
        "client_certificate",
        "client_id_file_path",
        "client_secret_file_path",
    ],
);
const AZURE_NEWER_SWITCHES: Group = (SettingType::Bool, &["use_aks_workload_identity", "use_cli"]);
const AZURE_TIMEOUT: Group = (SettingType::Number, &["timeout_seconds"]);

static AZURE_1_5: Schema = azure(&[AZURE_STRINGS, AZURE_SWITCHES]);
static AZURE_1_12: Schema = azure(&[
    AZURE_STRINGS,
    AZURE_SWITCHES,
    AZURE_NEWER_STRINGS,
    AZURE_NEWER_SWITCHES,
    (SettingType::String, &["ado_pipeline_service_connection_id"]),
    (SettingType::Bool, &["lookup_blob_endpoint"]),
]);
static TOFU_AZURE_1_9: Schema = azure(&[AZURE_STRINGS, AZURE_SWITCHES, AZURE_TIMEOUT]);
static TOFU_AZURE_1_11: Schema = azure(&[
    AZURE_STRINGS,
    AZURE_SWITCHES,
    AZURE_TIMEOUT,
    AZURE_NEWER_STRINGS,
    AZURE_NEWER_SWITCHES,
]);
static TOFU_AZURE_1_12: Schema = azure(&[
    AZURE_STRINGS,
    AZURE_SWITCHES,
    AZURE_TIMEOUT,
    AZURE_NEWER_STRINGS,
    AZURE_NEWER_SWITCHES,
    (
        SettingType::String,
        &[
            "ado_service_connection_id",
            "customer_provided_key",
            "encryption_scope",
        ],
    ),
]);

// cloud

const CLOUD_STRINGS: Group = (SettingType::String, &["hostname", "organization", "token"]);

static CLOUD_1_5: Schema = optional(&[
    CLOUD_STRINGS,
    (SettingType::Block(&WORKSPACES_1_5), &["workspaces"]),
]);
static CLOUD_1_7: Schema = optional(&[
    CLOUD_STRINGS,
    (SettingType::Block(&WORKSPACES_1_7), &["workspaces"]),
]);
static CLOUD_1_10: Schema = optional(&[
    CLOUD_STRINGS,
    (SettingType::Block(&WORKSPACES_1_10), &["workspaces"]),
]);

static WORKSPACES_1_5: Schema = optional(&[
    (SettingType::String, &["name"]),
    (SettingType::StringSet, &["tags"]),
]);
static WORKSPACES_1_7: Schema = optional(&[
    (SettingType::String, &["name", "project"]),
    (SettingType::StringSet, &["tags"]),
]);
static WORKSPACES_1_10: Schema = optional(&[
    (SettingType::String, &["name", "project"]),
    (SettingType::Any, &["tags"]),
]);
