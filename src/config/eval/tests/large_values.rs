//! Large objects are parsed in parts, and large collections are shared.

use super::*;
use crate::config::eval::large_objects;
use crate::format::outline::objects_in_expression;

/// `k0 = 0`, `k1 = 1` and so on, each followed by `separator`.
fn entries(count: usize, separator: &str) -> String {
    (0..count)
        .map(|index| format!("k{index} = {index}{separator}"))
        .collect()
}

#[test]
fn no_part_of_a_split_object_is_large() {
    let inner = format!("{{{}}}", entries(500, ","));
    let text = format!("upper(\"${{{{a = {inner}\n{}}}.a}}\")", entries(500, "\n"));
    let split = large_objects::split(&text, objects_in_expression);

    let parts = objects_in_expression(&split);
    let sizes = || parts.iter().map(|part| part.keys.len());
    assert_eq!(sizes().sum::<usize>(), 1001);
    assert_eq!(sizes().max(), Some(32));
}

#[test]
fn a_large_object_means_what_a_small_one_does() {
    for separator in [",", "\n", " # }\r\n", ", /* { */ ", "\n// note\n"] {
        let object = format!("{{{}}}", entries(100, separator));
        assert_values(&[
            (&format!("length({object})"), "100"),
            (&format!("{object}.k64"), "64"),
            (&format!("[for v in{object}: v if v > 98]"), "[99]"),
            (&format!("(false ? null:{object}).k32"), "32"),
            (&format!("<<-E\n  a${{{object}.k99}}\n  E"), r#""a99\n""#),
        ]);
        let template = format!("$${{ \"${{{object}.k33}}");
        let value = evaluate_template(&template, &Module).unwrap();
        assert_eq!(value, json(r#""${ \"33""#));
    }
}

#[test]
fn any_key_or_value_may_stand_where_an_object_is_split() {
    let large = format!("{{{}}}", entries(40, ","));
    for count in 30..35 {
        let before = entries(count, "\n");
        let after = |rest: &str| format!("{{\n{before}{rest}\nlast = 1\n}}");
        assert_values(&[
            (&(after("for = 7") + ".for"), "7"),
            (&(after("k0 = 7") + ".k0"), "7"),
            (&(after("text = <<E\nx\nE") + ".text"), r#""x\n""#),
            (&(after(&format!("({large}.k3) = 7")) + "[3]"), "7"),
            (&(after(&format!("{large}.k3 + 1 = 7")) + "[4]"), "7"),
        ]);
    }
}

#[test]
fn an_object_type_may_be_large() {
    let attributes: String = (0..100)
        .map(|index| format!("k{index} = optional(string, {index})\n"))
        .collect();
    let wanted = Type::parse(&format!("object({{{attributes}}})")).unwrap();
    let converted = wanted.convert(json("{}")).unwrap().to_json();
    assert_eq!(converted["k99"], "99");
}

/// Copying the map for each key would pass the budget several times over.
#[test]
fn picking_from_a_large_collection_costs_little_work() {
    let map = format!("{{{}}}", entries(5000, ","));
    for pick in ["map[key]", "lookup(map, key)", "try(map, {})[key]"] {
        let picks = format!("[for map in [{map}] : [for key in keys(map) : {pick}]]");
        let count = evaluate(&format!("length({picks}[0])"), &Module);
        assert_eq!(count.unwrap(), json("5000"), "{pick}");
    }
}

#[test]
fn sharing_does_not_hide_the_size_of_a_value() {
    let doubled = (0..25).fold("[1]".to_owned(), |inner, _| {
        format!("[for half in {inner} : [half, half]]")
    });
    let outcome = evaluate(&doubled, &Module).map(drop);
    assert!(matches!(outcome, Err(EvalError::Unsupported(what)) if what == "values this large"));
}

#[test]
fn a_conversion_leaves_other_copies_alone() {
    assert_values(&[(
        r#"[for list in [[1, "a"]] : [true ? list : ["b", "c"], list]]"#,
        r#"[[["1", "a"], [1, "a"]]]"#,
    )]);
}
