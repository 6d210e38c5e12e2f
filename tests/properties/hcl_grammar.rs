//! Valid files in HCL's native syntax, which steer clear of what hcl-edit wrongly refuses.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{one_of, run_of};

fn name() -> impl Strategy<Value = String> + Clone {
    one_of(&["a", "b_1", "c-d", "été", "module", "source"])
}

fn text() -> impl Strategy<Value = String> + Clone {
    run_of(
        &[
            "x", " ", "é", "\\n", "\\\"", "\\\\", "\\u00e9", "$${", "%%{", "#", "}", "/*",
        ],
        4,
    )
}

fn expression() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        one_of(&[
            "1", "2.5", "1e3", "true", "null", "[]", "{}", "a.b[0]", "a[*].b", "a.*.b", "-1", "!a"
        ]),
        name(),
        text().prop_map(|text| format!("\"{text}\"")),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let (pair, list) = ((inner.clone(), inner.clone()), vec(inner.clone(), 1..3));
        let operator = one_of(&["+", "-", "*", "/", "%", "==", "!=", "<", ">=", "&&", "||"]);
        let comma = one_of(&[", ", ",\n", " /* c */ ,", ", # c\n"]);
        prop_oneof![
            (pair.clone(), operator).prop_map(|((a, b), operator)| format!("{a} {operator} {b}")),
            pair.clone().prop_map(|(a, b)| format!("(a ? {a} : {b})")),
            pair.clone().prop_map(|(a, b)| format!("(\n{a}\n)[{b}].c")),
            (list.clone(), comma).prop_map(|(items, comma)| format!("[{}]", items.join(&comma))),
            (
                one_of(&["f", "provider::p::f"]),
                list,
                one_of(&["", ",", " ..."])
            )
                .prop_map(|(function, items, end)| format!(
                    "{function}({}{end})",
                    items.join(", ")
                )),
            (pair.clone(), one_of(&[", ", "\n"]))
                .prop_map(|((a, b), gap)| format!("{{ k = {a}{gap}\"l\" : {b} }}")),
            pair.clone()
                .prop_map(|(a, b)| format!("[for v in {a} : v if {b}]")),
            pair.clone()
                .prop_map(|(a, b)| format!("{{ for k, v in {a} : k => {b} ... }}")),
            (text(), inner.clone()).prop_map(|(text, a)| format!("\"{text}${{{a}}}\"")),
            pair.prop_map(|(a, b)| format!(
                "\"%{{ if {a} ~}}x%{{ else }}${{~ {b} }}%{{ endif }}\""
            )),
            inner.prop_map(|a| format!(
                "(<<-END\n  \"%{{ for v in {a} }}\\\n  %{{ endfor }}\n  END\n)"
            )),
        ]
    })
}

pub fn file() -> impl Strategy<Value = String> {
    let attributes = vec(
        (
            name(),
            expression(),
            one_of(&["\n", "\r\n", " # c\n", "\n\n// c\n"]),
        ),
        0..3,
    )
    .prop_map(|all| {
        let numbered = all.iter().enumerate();
        numbered
            .map(|(index, (name, value, end))| format!("{name}{index} = {value}{end}"))
            .collect::<String>()
    })
    .boxed();
    attributes.clone().prop_recursive(2, 6, 2, move |body| {
        let block = (name(), run_of(&[" l", " \"m\"", " \"\\u00e9 n\""], 2), body)
            .prop_map(|(kind, labels, body)| format!("{kind}{labels} {{\n{body}}}\n"));
        (
            attributes.clone(),
            vec(block, 1..3),
            one_of(&["", "b {}\n", "b { a = 1 }\n"]),
        )
            .prop_map(|(attributes, blocks, last)| attributes + &blocks.concat() + &last)
    })
}
