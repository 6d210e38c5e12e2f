//! Versions and constraints, in both dialects.

use proptest::collection::vec;
use proptest::prelude::*;
use tfinit::internals::check;

use crate::support::{mutated, one_of, seeded};

const TOKENS: &[&str] = &[
    "",
    "v",
    "0",
    ".",
    "-",
    "+",
    "~",
    "=",
    ",",
    " ",
    "/",
    "é",
    "18446744073709551616",
];

/// Few values, so that versions often meet bounds.
fn version() -> impl Strategy<Value = String> {
    (
        vec(one_of(&["0", "1", "2", "10"]), 1..4),
        one_of(&["", "", "", "-rc.1", "-beta", "+b"]),
    )
        .prop_map(|(numbers, suffix)| numbers.join(".") + &suffix)
}

fn constraints_and_versions() -> impl Strategy<Value = String> {
    let term = (
        one_of(&["", "=", "!= ", "> ", ">=", "< ", "<= ", "~> "]),
        version(),
    )
        .prop_map(|(a, b)| a + &b);
    (vec(term, 1..4), vec(version(), 0..6))
        .prop_map(|(terms, versions)| format!("{}\n{}", terms.join(", "), versions.join("\n")))
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn selection_obeys_its_laws(text in constraints_and_versions()) {
        prop_assert!(check::constraints(text.as_bytes()));
    }

    #[test]
    fn mutated_constraints_obey_them_or_are_refused(text in mutated(constraints_and_versions(), TOKENS)) {
        check::constraints(text.as_bytes());
    }
}
