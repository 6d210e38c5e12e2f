//! The lock file and the manifest.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::subsequence;
use tfinit::internals::check;

use crate::support::{mutated, one_of, run_of, seeded};

const HEADER: &str = "# This file is maintained automatically by \"terraform init\".\n# Manual edits may be lost in future updates.\n";
const TOKENS: &[&str] = &[
    "", "\"", "{", "}", "[", ",", "\n", "$", "%", "${1}", "\\", "\\u0000", "/", ".", "0", "É",
];

/// As Terraform writes one.
fn lock_file() -> impl Strategy<Value = String> {
    let version = one_of(&[
        "version = \"1.0.0-rc1\"",
        "version     = \"2.1.0\"\n  constraints = \"~> 2.0, < 3.0.0\"",
    ]);
    let hash = (
        one_of(&["h1:", "zh:", "new:"]),
        run_of(&["a", "+/=", "é", "\\\"", "\\\\", "$${", "%%{"], 4),
    )
        .prop_map(|(scheme, value)| format!("    \"{scheme}{value}\",\n"));
    let addresses = subsequence(
        &[
            "a.test/b/c",
            "a.test/b/d",
            "b.test:8443/a/a",
            "bücher.test/ä/ß",
        ][..],
        0..=4,
    );
    (addresses, vec((version, vec(hash, 1..4)), 4)).prop_map(|(addresses, entries)| {
        addresses.iter().zip(entries).fold(
            HEADER.to_owned(),
            |text, (address, (version, hashes))| {
                format!(
                    "{text}\nprovider \"{address}\" {{\n  {version}\n  hashes = [\n{}  ]\n}}\n",
                    hashes.concat()
                )
            },
        )
    })
}

/// As Terraform writes one.
fn manifest() -> impl Strategy<Value = String> {
    let source = one_of(&[
        r#""./a""#,
        r#""r.test/a/b/c//d","Version":"1.0.0""#,
        r#""git::https://h.test/r?a\u0026b""#,
    ]);
    (
        subsequence(&["", "a", "a-b", "a.b", "a.b.c", "é"][..], 0..=6),
        vec(source, 6),
    )
        .prop_map(|(keys, sources)| {
            let record =
                |(key, source)| format!(r#"{{"Key":"{key}","Source":{source},"Dir":"d"}}"#);
            format!(
                r#"{{"Modules":[{}]}}"#,
                keys.into_iter()
                    .zip(sources)
                    .map(record)
                    .collect::<Vec<_>>()
                    .join(",")
            )
        })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_file_is_written_back_byte_for_byte(text in prop_oneof![lock_file(), manifest()]) {
        prop_assert_eq!(check::lock_file(text.as_bytes()), Some(text));
    }

    #[test]
    fn a_mutated_file_settles_or_is_refused(text in mutated(prop_oneof![lock_file(), manifest()], TOKENS)) {
        if let Some(written) = check::lock_file(text.as_bytes()) {
            prop_assert_eq!(check::lock_file(written.as_bytes()), Some(written));
        }
    }
}
