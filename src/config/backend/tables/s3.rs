//! The tables of the `s3` backend, which has the most attributes and has changed the most.

use crate::config::backend::schema::{Group, Schema, Shape};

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
    (Shape::Bool, &["use_legacy_workflow"]),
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
    (Shape::StringMap, &["lock_tags", "state_tags"]),
]);

const STRINGS: Group = (
    Shape::String,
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
    Shape::Bool,
    &[
        "encrypt",
        "force_path_style",
        "skip_credentials_validation",
        "skip_metadata_api_check",
        "skip_region_validation",
    ],
);
const RETRIES: Group = (Shape::Number, &["max_retries"]);
const LOCK_FILE: Group = (Shape::Bool, &["use_lockfile"]);

// What the `assume_role` object replaced.
const FLAT_ROLE_STRINGS: Group = (
    Shape::String,
    &[
        "assume_role_policy",
        "external_id",
        "role_arn",
        "session_name",
    ],
);
const FLAT_ROLE_DURATION: Group = (Shape::Number, &["assume_role_duration_seconds"]);
const FLAT_ROLE_SETS: Group = (
    Shape::StringSet,
    &["assume_role_policy_arns", "assume_role_transitive_tag_keys"],
);
const FLAT_ROLE_TAGS: Group = (Shape::StringMap, &["assume_role_tags"]);

const NEWER_STRINGS: Group = (
    Shape::String,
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
    Shape::Bool,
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
    Shape::StringSet,
    &[
        "allowed_account_ids",
        "forbidden_account_ids",
        "shared_config_files",
        "shared_credentials_files",
    ],
);

const SERVICES: Group = (Shape::String, &["dynamodb", "iam", "s3", "sts"]);
const ENDPOINTS: Group = (
    Shape::Object(&Schema {
        groups: &[SERVICES, (Shape::String, &["sso"])],
        required: &[],
    }),
    &["endpoints"],
);
const TOFU_ENDPOINTS: Group = (
    Shape::Object(&Schema {
        groups: &[SERVICES],
        required: &[],
    }),
    &["endpoints"],
);

const SESSION: Group = (
    Shape::String,
    &["duration", "policy", "role_arn", "session_name"],
);
const ROLE_SETS: Group = (Shape::StringSet, &["policy_arns", "transitive_tag_keys"]);
const ROLE_TAGS: Group = (Shape::StringMap, &["tags"]);
const ROLE: Group = (
    Shape::Object(&Schema {
        groups: &[
            SESSION,
            ROLE_SETS,
            ROLE_TAGS,
            (Shape::String, &["external_id", "source_identity"]),
        ],
        required: &["role_arn"],
    }),
    &["assume_role"],
);
const TOFU_ROLE: Group = (
    Shape::Object(&Schema {
        groups: &[
            SESSION,
            ROLE_SETS,
            ROLE_TAGS,
            (Shape::String, &["external_id"]),
        ],
        required: &["role_arn"],
    }),
    &["assume_role"],
);

const WEB_IDENTITY_MEMBERS: &[Group] = &[
    SESSION,
    (Shape::StringSet, &["policy_arns"]),
    (
        Shape::String,
        &["web_identity_token", "web_identity_token_file"],
    ),
];
const WEB_IDENTITY: Group = (
    Shape::Object(&Schema {
        groups: WEB_IDENTITY_MEMBERS,
        required: &["role_arn"],
    }),
    &["assume_role_with_web_identity"],
);
const TOFU_WEB_IDENTITY: Group = (
    Shape::Object(&Schema {
        groups: WEB_IDENTITY_MEMBERS,
        required: &[],
    }),
    &["assume_role_with_web_identity"],
);
