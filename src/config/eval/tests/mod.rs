//! Scopes, types, errors and limits. `console` holds the comparisons with Terraform.

mod console;
mod large_values;

use proptest::prelude::*;

use super::error::Result;
use super::*;

/// `local.*` are expressions, `var.*` are unknown, and there are two files.
struct Module;

impl Scope for Module {
    fn lookup(&self, root: &str, name: &str) -> Result<Value> {
        match (root, name) {
            ("path", "cwd") => evaluate(r#""/repo/root""#, self),
            ("local", "tags") => evaluate(r#"{ env = ["prod"] }"#, self),
            ("local", "endless") => evaluate(r#"upper("a${local.endless}")"#, self),
            ("local", "endless_and_nested") => evaluate(
                &format!(
                    "{}local.endless_and_nested{}",
                    "upper(".repeat(60),
                    ")".repeat(60)
                ),
                self,
            ),
            _ => Err(EvalError::Unknown(format!("{root}.{name}"))),
        }
    }

    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(match path {
            "greeting" => Some(b"hi ${who.name}\n".to_vec()),
            "itself" => Some(br#"${templatefile("itself", {})}"#.to_vec()),
            _ => None,
        })
    }
}

fn json(text: &str) -> Value {
    Value::from_json(&serde_json::from_str(text).unwrap())
}

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (expression, expected) in cases {
        let value = evaluate(expression, &Module).map_err(|error| error.to_string());
        assert_eq!(value, Ok(json(expected)), "{expression}");
    }
}

#[track_caller]
fn assert_invalid(expressions: &[&str]) {
    for expression in expressions {
        let outcome = evaluate(expression, &Module);
        assert!(
            matches!(outcome, Err(EvalError::Invalid(_))),
            "{expression}: {outcome:?}"
        );
    }
}

#[test]
fn references_and_files_go_through_the_scope() {
    assert_values(&[
        (
            r#"[local.tags.env[0], local["tags"]["env"].0]"#,
            r#"["prod", "prod"]"#,
        ),
        ("[for local in [{ tags = 1 }] : local.tags]", "[1]"),
        (
            "[true ? 1 : var.x, try(1, var.x), false && var.x]",
            "[1, 1, false]",
        ),
        (r#"abspath("../x")"#, r#""/repo/x""#),
        (
            r#"[file("greeting"), fileexists("greeting"), fileexists("x")]"#,
            r#"["hi ${who.name}\n", true, false]"#,
        ),
        (
            r#"templatefile("greeting", { who = { name = "you" } })"#,
            r#""hi you\n""#,
        ),
    ]);
    assert_invalid(&[
        "local",
        r#"file("x")"#,
        r#"templatefile("greeting", {})"#,
        "1) + (2",
        "",
        "1 +",
    ]);
    assert!(matches!(
        evaluate("local.tags", &Constants),
        Err(EvalError::Invalid(_))
    ));
}

#[test]
fn try_and_can_do_not_hide_what_tfinit_cannot_tell() {
    for (expression, message) in [
        ("try(var.x, 1)", "var.x is not known during init"),
        ("can(timestamp())", "timestamp() is not known during init"),
        (
            "provider::aws::arn_parse(1)",
            "provider::aws::arn_parse() is not known during init",
        ),
        (
            r#"try(yamldecode("a"), 1)"#,
            "tfinit does not implement yamldecode",
        ),
        (
            r#"can(format("%e", 1))"#,
            "tfinit does not implement format with this use of %e",
        ),
        (
            "can(tostring(1 / 3))",
            "tfinit does not implement numbers of more than 15 digits",
        ),
        (
            "can(9007199254740993)",
            "tfinit does not implement numbers of more than 15 digits",
        ),
    ] {
        assert_eq!(
            evaluate(expression, &Module).unwrap_err().to_string(),
            message
        );
    }
}

#[test]
fn errors_do_not_quote_values() {
    for expression in [
        r#""hunter2" +"#,
        r#""hunter2" + 1"#,
        r#"jsondecode("hunter2")"#,
        r#"regex("x", "hunter2")"#,
    ] {
        let message = evaluate(expression, &Constants).unwrap_err().to_string();
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn json_strings_are_templates_without_escapes() {
    for (template, expected) in [
        ("", r#""""#),
        (r#"a\n"${1}$${"#, r#""a\\n\"1${""#),
        ("${local.tags.env}", r#"["prod"]"#),
    ] {
        assert_eq!(
            evaluate_template(template, &Module).unwrap(),
            json(expected),
            "{template}"
        );
    }
}

#[test]
fn runaway_expressions_are_stopped() {
    for expression in [
        "local.endless".to_owned(),
        "local.endless_and_nested".to_owned(),
        r#"templatefile("itself", {})"#.to_owned(),
        format!("{}1{}", "[".repeat(10_000), "]".repeat(10_000)),
        format!("1{}", " + 1".repeat(10_000)),
        format!("1{}", "[*]".repeat(10_000)),
        r#"format("%99999999999999999999999s", "")"#.to_owned(),
        r#"indent(9999999999, "\n")"#.to_owned(),
        r#"replace(format("%99999s", ""), " ", format("%99999s", ""))"#.to_owned(),
        r#"[for a in range(999) : [for b in range(999) : indent(999999, "\n")]]"#.to_owned(),
    ] {
        let outcome = evaluate(&format!("try({expression}, 1)"), &Module);
        assert!(
            matches!(outcome, Err(EvalError::Unsupported(_))),
            "{expression:.60}: {outcome:?}"
        );
    }
}

#[test]
fn values_convert_to_types() {
    for (constraint, given, expected) in [
        ("string", "12", Some(r#""12""#)),
        ("number", r#""a""#, None),
        ("bool", "null", Some("null")),
        ("list", r#"[1, "a"]"#, Some(r#"["1", "a"]"#)),
        ("map", r#"{"a": 1, "b": []}"#, None),
        ("set(number)", r#"["10", 9, 10]"#, Some("[9, 10]")),
        ("map(bool)", r#"{"a": "true"}"#, Some(r#"{"a": true}"#)),
        ("tuple([string, any])", "[1, 2]", Some(r#"["1", 2]"#)),
        ("tuple([string])", "[]", None),
        (
            "object({ a = string })",
            r#"{"a": 1, "extra": 2}"#,
            Some(r#"{"a": "1"}"#),
        ),
        ("object({ a = string })", "{}", None),
        (
            "object({ a = optional(string, 1), b = optional(bool) })",
            r#"{"a": null}"#,
            Some(r#"{"a": "1", "b": null}"#),
        ),
        (
            "object({ a = optional(object({ b = optional(number, 2) }), {}) })",
            "{}",
            Some(r#"{"a": {"b": 2}}"#),
        ),
    ] {
        let converted = Type::parse(constraint).unwrap().convert(json(given));
        assert_eq!(
            converted.ok(),
            expected.map(json),
            "{constraint} of {given}"
        );
    }
    for constraint in [
        r#""string""#,
        "set",
        "list(list)",
        "optional(string)",
        "object({ a = optional(number, []) })",
    ] {
        assert!(Type::parse(constraint).is_err(), "{constraint}");
    }
}

proptest! {
    #[test]
    fn any_pattern_or_format_gives_a_value_or_a_reason(text in r"[\[\]\\{}()%^:.*+|<é0-9adsvwx-]{0,12}") {
        let quoted = serde_json::Value::from(text.replace("%{", "%%{"));
        for expression in [format!("regexall({quoted}, \"aé1\")"), format!("format({quoted}, 1)"), text] {
            let outcome = evaluate(&expression, &Constants);
            prop_assert!(!matches!(outcome, Err(EvalError::Unknown(_))), "{expression}");
        }
    }
}
