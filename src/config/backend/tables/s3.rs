//! The tables of the `s3` backend, which has the most attributes and has changed the most.

use crate::config::backend::schema::{Group, Schema, SettingType};

const fn s3(groups: &'static [Group]) -> Schema {
    Schema {
        groups,
        required: &["bucket", "key"],
    }
}

pub(super) static TERRAFORM_1_5: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    FLAT_ROLE_STRINGS,
    FLAT_ROLE_DURATION,
    FLAT_ROLE_SETS,
    FLAT_ROLE_TAGS,
]);
pub(super) static TERRAFORM_1_7: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    FLAT_ROLE_STRINGS,
    FLAT_ROLE_DURATION,
    FLAT_ROLE_SETS,
    FLAT_ROLE_TAGS,
    NEWER_STRINGS,
    NEWER_SWITCHES,
    NEWER_SETS,
    ENDPOINTS,
    ROLE,
    WEB_IDENTITY,
    (SettingType::Bool, &["use_legacy_workflow"]),
]);
pub(super) static TERRAFORM_1_8: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    FLAT_ROLE_STRINGS,
    FLAT_ROLE_DURATION,
    FLAT_ROLE_SETS,
    FLAT_ROLE_TAGS,
    NEWER_STRINGS,
    NEWER_SWITCHES,
    NEWER_SETS,
    ENDPOINTS,
    ROLE,
    WEB_IDENTITY,
]);
pub(super) static TERRAFORM_1_10: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    NEWER_STRINGS,
    NEWER_SWITCHES,
    NEWER_SETS,
    ENDPOINTS,
    ROLE,
    WEB_IDENTITY,
    LOCK_FILE,
]);
pub(super) static TOFU_1_9: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    FLAT_ROLE_STRINGS,
    FLAT_ROLE_DURATION,
    FLAT_ROLE_SETS,
    FLAT_ROLE_TAGS,
    NEWER_STRINGS,
    NEWER_SWITCHES,
    NEWER_SETS,
    TOFU_ENDPOINTS,
    TOFU_ROLE,
    TOFU_WEB_IDENTITY,
]);
pub(super) static TOFU_1_11: Schema = s3(&[
    STRINGS,
    SWITCHES,
    RETRIES,
    FLAT_ROLE_STRINGS,
    FLAT_ROLE_DURATION,
    FLAT_ROLE_SETS,
    FLAT_ROLE_TAGS,
    NEWER_STRINGS,
    NEWER_SWITCHES,
    NEWER_SETS,
    TOFU_ENDPOINTS,
    TOFU_ROLE,
    TOFU_WEB_IDENTITY,
    LOCK_FILE,
    (SettingType::StringMap, &["lock_tags", "state_tags"]),
]);

const STRINGS: Group = (
    SettingType::String,
    &[
        "access_key",
        "acl",
        "bucket",
        "dynamodb_endpoint",
        "dynamodb_table",
        "endpoint",
        "iam_endpoint",
        "key",
        "kms_key_id",
        "profile",
        "region",
        "secret_key",
        "shared_credentials_file",
        "sse_customer_key",
        "sts_endpoint",
        "token",
        "workspace_key_prefix",
    ],
);
const SWITCHES: Group = (
    SettingType::Bool,
    &[
        "encrypt",
        "force_path_style",
        "skip_credentials_validation",
        "skip_metadata_api_check",
        "skip_region_validation",
    ],
);
const RETRIES: Group = (SettingType::Number, &["max_retries"]);
const LOCK_FILE: Group = (SettingType::Bool, &["use_lockfile"]);

// What the `assume_role` object replaced.
const FLAT_ROLE_STRINGS: Group = (
    SettingType::String,
    &[
        "assume_role_policy",
        "external_id",
        "role_arn",
        "session_name",
    ],
);
const FLAT_ROLE_DURATION: Group = (SettingType::Number, &["assume_role_duration_seconds"]);
const FLAT_ROLE_SETS: Group = (
    SettingType::StringSet,
    &["assume_role_policy_arns", "assume_role_transitive_tag_keys"],
);
const FLAT_ROLE_TAGS: Group = (SettingType::StringMap, &["assume_role_tags"]);

const NEWER_STRINGS: Group = (
    SettingType::String,
    &[
        "custom_ca_bundle",
        "ec2_metadata_service_endpoint",
        "ec2_metadata_service_endpoint_mode",
        "http_proxy",
        "https_proxy",
        "no_proxy",
        "retry_mode",
        "sts_region",
    ],
);
const NEWER_SWITCHES: Group = (
    SettingType::Bool,
    &[
        "insecure",
        "skip_requesting_account_id",
        "skip_s3_checksum",
        "use_dualstack_endpoint",
        "use_fips_endpoint",
        "use_path_style",
    ],
);
const NEWER_SETS: Group = (
    SettingType::StringSet,
    &[
        "allowed_account_ids",
        "forbidden_account_ids",
        "shared_config_files",
        "shared_credentials_files",
    ],
);

const SERVICES: Group = (SettingType::String, &["dynamodb", "iam", "s3", "sts"]);
const ENDPOINTS: Group = (
    SettingType::Object(&Schema {
        groups: &[SERVICES, (SettingType::String, &["sso"])],
        required: &[],
    }),
    &["endpoints"],
);
const TOFU_ENDPOINTS: Group = (
    SettingType::Object(&Schema {
        groups: &[SERVICES],
        required: &[],
    }),
    &["endpoints"],
);

const SESSION: Group = (
    SettingType::String,
    &["duration", "policy", "role_arn", "session_name"],
);
const ROLE_SETS: Group = (
    SettingType::StringSet,
    &["policy_arns", "transitive_tag_keys"],
);
const ROLE_TAGS: Group = (SettingType::StringMap, &["tags"]);
const ROLE: Group = (
    SettingType::Object(&Schema {
        groups: &[
            SESSION,
            ROLE_SETS,
            ROLE_TAGS,
            (SettingType::String, &["external_id", "source_identity"]),
        ],
        required: &["role_arn"],
    }),
    &["assume_role"],
);
const TOFU_ROLE: Group = (
    SettingType::Object(&Schema {
        groups: &[
            SESSION,
            ROLE_SETS,
            ROLE_TAGS,
            (SettingType::String, &["external_id"]),
        ],
        required: &["role_arn"],
    }),
    &["assume_role"],
);

const WEB_IDENTITY_MEMBERS: &[Group] = &[
    SESSION,
    (SettingType::StringSet, &["policy_arns"]),
    (
        SettingType::String,
        &["web_identity_token", "web_identity_token_file"],
    ),
];
const WEB_IDENTITY: Group = (
    SettingType::Object(&Schema {
        groups: WEB_IDENTITY_MEMBERS,
        required: &["role_arn"],
    }),
    &["assume_role_with_web_identity"],
);
const TOFU_WEB_IDENTITY: Group = (
    SettingType::Object(&Schema {
        groups: WEB_IDENTITY_MEMBERS,
        required: &[],
    }),
    &["assume_role_with_web_identity"],
);
