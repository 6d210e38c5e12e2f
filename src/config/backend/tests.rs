//! Every hash here was logged by a real engine.

use serde_json::json;

use super::schema::{SettingType, Settings};
use super::*;
use crate::config::eval::{Constants, evaluate};
use crate::model::value::Value;

const TERRAFORM: bool = false;
const TOFU: bool = true;

/// Type, engine, minor versions, and the hashes of an empty block and of `every_attribute`.
///
/// From Terraform 1.5.7, 1.7.5, 1.8.5, 1.9.8, 1.10.0, 1.11.2, 1.13.5, 1.14.9 and 1.15.5, and OpenTofu 1.9.1 and 1.11.5.
const HASHES: &[(&str, bool, &[u64], u32, u32)] = &[
    (
        "local",
        TERRAFORM,
        &[5, 7, 8, 9, 10, 11, 13, 14, 15],
        666019178,
        1978484342,
    ),
    ("local", TOFU, &[9, 11], 666019178, 1978484342),
    (
        "http",
        TERRAFORM,
        &[5, 7, 8, 9, 10, 11, 13, 14, 15],
        3307601501,
        3137431977,
    ),
    ("http", TOFU, &[9, 11], 2984870146, 2012122422),
    (
        "gcs",
        TERRAFORM,
        &[5, 7, 8, 9, 10, 11, 13, 14, 15],
        1543364987,
        3838649425,
    ),
    ("gcs", TOFU, &[9], 1543364987, 3838649425),
    ("gcs", TOFU, &[11], 4282355979, 1518559355),
    (
        "azurerm",
        TERRAFORM,
        &[5, 7, 8, 9, 10],
        3206449086,
        3587677326,
    ),
    ("azurerm", TERRAFORM, &[13, 14, 15], 750355294, 2696714333),
    ("azurerm", TOFU, &[9], 3982725774, 1256108870),
    ("azurerm", TOFU, &[11], 3089283595, 2671938858),
    ("s3", TERRAFORM, &[5], 893988343, 294109848),
    ("s3", TERRAFORM, &[7], 3782632685, 1166729445),
    ("s3", TERRAFORM, &[8, 9], 3997513948, 1390616123),
    (
        "s3",
        TERRAFORM,
        &[10, 11, 13, 14, 15],
        1410938009,
        2369534392,
    ),
    ("s3", TOFU, &[9], 3997513948, 1028252778),
    ("s3", TOFU, &[11], 202588418, 438275800),
    ("cloud", TERRAFORM, &[5], 4043299675, 4169717138),
    ("cloud", TERRAFORM, &[7, 8, 9], 4043299675, 1537994546),
    (
        "cloud",
        TERRAFORM,
        &[10, 11, 13, 14, 15],
        4043299675,
        2786510009,
    ),
    ("cloud", TOFU, &[9, 11], 4043299675, 1537994546),
];

/// Each string holds its own name, so that a misspelt name changes the hash.
fn every_attribute(schema: &Schema) -> Settings {
    let sample = |name: &str, kind| match kind {
        SettingType::String => Value::String(name.to_owned()),
        SettingType::Number => Value::Number(3.0),
        SettingType::Bool => Value::Bool(true),
        SettingType::StringList | SettingType::StringSet | SettingType::Any => {
            Value::from_json(&json!(["b", "a", "b"]))
        }
        SettingType::StringMap => Value::from_json(&json!({ "b": "1", "a": "2" })),
        SettingType::Object(nested) | SettingType::Block(nested) => {
            Value::object(every_attribute(nested))
        }
    };
    schema
        .attributes()
        .map(|(name, kind)| (name.to_owned(), sample(name, kind)))
        .collect()
}

fn newest(kind: &str, tofu: bool) -> &'static Schema {
    Schema::find(kind, tofu, if tofu { (1, 11) } else { (1, 15) }).unwrap()
}

fn convert(schema: &Schema, body: &str) -> Result<Settings, SettingError> {
    let Ok(Value::Object(settings)) = evaluate(&format!("{{ {body} }}"), &Constants) else {
        panic!("{body}")
    };
    schema.convert(settings.into_owned())
}

#[test]
fn tables_hash_as_the_engines_do_and_survive_saving() {
    for &(kind, tofu, minors, empty, full) in HASHES {
        for &minor in minors {
            let schema = Schema::find(kind, tofu, (1, minor)).unwrap();
            let block = schema.convert(every_attribute(schema)).unwrap();
            let hashes = (
                schema.hash(kind, &Settings::new()),
                schema.hash(kind, &block),
            );
            assert_eq!(hashes, (empty, full), "{kind} 1.{minor}, tofu: {tofu}");
            assert_eq!(schema.read_saved(&schema.to_saved(&block)).unwrap(), block);
        }
    }
}

#[test]
fn awkward_values_hash_as_the_engines_do() {
    let escapes = concat!(
        r#"path = "a\"\\\n\t\r\u0007\u0008\u000b\u000c\u0000\u007f\u0080\u00a0\u00ad "#,
        r#"e\u0301q\u0301\u200b\u2028\ue000\U0001F600\U000E0001'""#
    );
    let scalars = r#"retry_max = "1.23456789012", username = 12, skip_cert_verification = "0", password = null"#;
    let numbers =
        "retry_max = 12345678901234, retry_wait_min = 0.00001234, retry_wait_max = -1234567890";
    for (kind, tofu, body, expected) in [
        ("local", TERRAFORM, escapes, 3208817433),
        ("http", TERRAFORM, scalars, 3826200030),
        ("http", TERRAFORM, numbers, 3622940102),
        (
            "http",
            TERRAFORM,
            "retry_max = 1e10, retry_wait_min = 0.0001, retry_wait_max = 0",
            2902621186,
        ),
        ("http", TOFU, "headers = { b = null, a = 1 }", 121060135),
        ("s3", TERRAFORM, "endpoints = {}", 2864494104),
        (
            "s3",
            TERRAFORM,
            r#"endpoints = { s3 = "x", other = 1 }, allowed_account_ids = [2, null, 10]"#,
            1792681662,
        ),
        ("cloud", TERRAFORM, "workspaces = {}", 4047068936),
        (
            "cloud",
            TERRAFORM,
            r#"workspaces = { tags = { b = "1", a = 2 } }"#,
            1855913736,
        ),
    ] {
        let schema = newest(kind, tofu);
        assert_eq!(
            schema.hash(kind, &convert(schema, body).unwrap()),
            expected,
            "{body}"
        );
    }
}

#[test]
fn uncertain_versions_and_other_types_have_no_table() {
    for (kind, tofu, version) in [
        ("s3", TERRAFORM, (1, 6)),
        ("s3", TOFU, (1, 10)),
        ("azurerm", TERRAFORM, (1, 11)),
        ("local", TERRAFORM, (1, 18)),
        ("local", TERRAFORM, (2, 10)),
        ("pg", TERRAFORM, (1, 15)),
    ] {
        assert!(
            Schema::find(kind, tofu, version).is_none(),
            "{kind} {version:?}"
        );
    }
    assert!(is_known_type("pg", TOFU) && is_known_type("oci", TERRAFORM));
    assert!(!is_known_type("oci", TOFU) && !is_known_type("etcdv3", TERRAFORM));
}

#[test]
fn errors_name_the_attribute_and_hide_the_value() {
    for (kind, body, name) in [
        ("s3", r#"bukket = "hunter2""#, "bukket"),
        ("s3", "bukket = null", "bukket"),
        ("s3", r#"encrypt = "hunter2""#, "encrypt"),
        ("s3", r#"endpoints = "hunter2""#, "endpoints"),
        ("s3", r#"endpoints = { s3 = ["hunter2"] }"#, "endpoints.s3"),
        ("s3", r#"assume_role = { policy = "hunter2" }"#, "role_arn"),
        (
            "cloud",
            r#"workspaces = { prefix = "hunter2" }"#,
            "workspaces.prefix",
        ),
    ] {
        let message = convert(newest(kind, TERRAFORM), body)
            .unwrap_err()
            .to_string();
        assert!(
            message.contains(name) && !message.contains("hunter2"),
            "{message}"
        );
    }
}

#[test]
fn flags_and_required_attributes_follow_the_table() {
    let s3 = newest("s3", TERRAFORM);
    let raw = ["key", "max_retries", "endpoints", "other"].map(|name| s3.takes_raw_text(name));
    assert_eq!(raw, [Some(true), Some(true), Some(false), None]);
    assert_eq!(
        s3.missing(&convert(s3, r#"bucket = "b", key = null"#).unwrap()),
        ["key"]
    );
}

#[test]
fn only_terraform_saves_cloud_tags_with_their_type() {
    let typed = json!({ "value": ["b", "a"], "type": ["tuple", ["string", "string"]] });
    for (tofu, tags) in [(TERRAFORM, typed), (TOFU, json!(["a", "b"]))] {
        let cloud = newest("cloud", tofu);
        let settings = convert(cloud, r#"workspaces = { tags = ["b", "a"] }"#).unwrap();
        assert_eq!(
            cloud.to_saved(&settings),
            json!({ "workspaces": { "tags": tags } })
        );

        let from_engine =
            json!({ "token": null, "workspaces": { "name": null, "project": null, "tags": tags } });
        assert_eq!(cloud.read_saved(&from_engine).unwrap(), settings);
    }
}
