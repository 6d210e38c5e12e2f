//! HCL 1 against its JSON form.

use proptest::collection::vec;
use proptest::prelude::*;
use tfinit::internals::check;

use crate::support::{mutated, one_of, run_of, seeded};

const TOKENS: &[&str] = &[
    "", "\"", "{", "}", "[", "]", ",", "=", "\n", "${", "\\", "\\x", "<<", "/*", "-", "é",
];

/// The members of one object: natively, and as JSON.
fn members() -> impl Strategy<Value = (String, String)> {
    let scalar = prop_oneof![
        one_of(&["true", "false", "1", "-2.5", "[]", "[1, \"a\"]"])
            .prop_map(|text| (text.clone(), text)),
        run_of(
            &["a", "é", "\\n", "\\\"", "\\\\", "\\u0041", "${x}", "#"],
            4
        )
        .prop_map(|text| (format!("\"{text}\""), format!("\"{text}\""))),
        Just(("<<E\nx\nE\n".to_owned(), "\"x\\n\"".to_owned())),
    ];
    let attribute = (one_of(&["a", "b.c", "d-e"]), scalar).prop_map(|(key, (native, json))| {
        (format!("{key} = {native}"), format!("\"{key}\": {json}"))
    });
    attribute.prop_recursive(3, 12, 3, |inner| {
        let gap = one_of(&[" ", ",", "\n", " # c\n", " /* c */ "]);
        prop_oneof![
            (vec(inner.clone(), 1..4), gap).prop_map(|(members, gap)| {
                let (native, json): (Vec<_>, Vec<_>) = members.into_iter().unzip();
                (native.join(&gap), json.join(","))
            }),
            inner.clone().prop_map(|(native, json)| (
                format!("o = {{ {native} }}"),
                format!("\"o\": {{{json}}}")
            )),
            inner.prop_map(|(native, json)| {
                (
                    format!("b \"l\" {{ {native} }}"),
                    format!("\"b\": {{\"l\": {{{json}}}}}"),
                )
            }),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_file_reads_as_its_json_form((native, json) in members()) {
        check::hcl1_as_json(&native, &format!("{{{json}}}"));
        prop_assert!(check::hcl1(native.as_bytes()));
    }

    #[test]
    fn a_mutated_file_round_trips_or_is_explained(text in mutated(members().prop_map(|(native, _)| native), TOKENS)) {
        check::hcl1(text.as_bytes());
    }
}
