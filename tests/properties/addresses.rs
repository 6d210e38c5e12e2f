//! Module sources, provider addresses and hosts.

use proptest::prelude::*;
use tfinit::internals::check;

use crate::support::{mutated, one_of, run_of, seeded};

const TOKENS: &[&str] = &[
    "", "/", "//", "..", ".", ":", "::", "?", "@", "\\", "%", "-", "*", "É", "ß", "。", "\u{ad}",
];

fn address() -> impl Strategy<Value = String> {
    let remote = one_of(&[
        "github.com/o/r",
        "bitbucket.org/o/r",
        "git@h.test:o/r.git",
        "git::https://h.test/r",
        "b.s3.eu-west-2.amazonaws.com/k",
        "www.googleapis.com/storage/v1/b/k",
    ]);
    let host = one_of(&["", "Reg.Test/", "reg.test:443/", "Bücher.test:8443/"]);
    let subdir = one_of(&["", "//", "//a", "//a/./b/", "//a/../b"]);
    prop_oneof![
        (
            remote,
            subdir.clone(),
            one_of(&["", "?ref=a/b", "?ref=v&depth=1"])
        )
            .prop_map(|(a, b, c)| a + &b + &c),
        (host.clone(), subdir).prop_map(|(host, subdir)| format!("{host}Acme/net_1/aws{subdir}")),
        (host, one_of(&["Acme/AWS", "ä/ß", "a-b/1"])).prop_map(|(host, name)| host + &name),
        (
            one_of(&["./", "../", ".\\"]),
            run_of(&["a", "/", "..", "\\"], 5)
        )
            .prop_map(|(start, path)| start + &path),
    ]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn every_kind_of_address_has_a_stable_normal_form(text in address()) {
        prop_assert!(check::addresses(text.as_bytes()));
    }

    #[test]
    fn a_mutated_address_is_stable_or_refused(text in mutated(address(), TOKENS)) {
        check::addresses(text.as_bytes());
    }
}

#[test]
fn a_name_that_folds_to_two_dashes_is_refused() {
    for text in ["a/b\u{ff0d}\u{ff0d}c", "a/b-\u{ad}-c"] {
        assert!(!check::addresses(text.as_bytes()), "{text}");
    }
}
