//! Streaming a zip against unpacking it from disk.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use tfinit::internals::check;

use crate::support::{run_of, seeded};
use crate::zip_writer::{Entry, Sizes, zip_of};

const LAYOUTS: &[Sizes] = &[
    Sizes::InHeader,
    Sizes::Descriptor,
    Sizes::UnsignedDescriptor,
    Sizes::Zip64Descriptor,
];

fn entry(name: String) -> impl Strategy<Value = Entry> {
    // The signatures tempt a reader that searches for the next entry.
    let content = run_of(
        &["text ", "\0", "PK\x03\x04", "PK\x01\x02", "PK\x07\x08"],
        6 * usize::from(!name.ends_with('/')),
    );
    (
        content,
        prop::bool::weighted(0.7),
        select(LAYOUTS),
        select(&[0, 0o100644, 0o104755, 0o120777][..]),
    )
        .prop_map(move |(content, is_deflated, sizes, mode)| Entry {
            name: name.clone(),
            content: content.into(),
            is_deflated,
            sizes,
            mode,
        })
}

fn entries(names: impl Strategy<Value = Vec<String>>) -> impl Strategy<Value = Vec<Entry>> {
    names.prop_flat_map(|names| names.into_iter().map(entry).collect::<Vec<_>>())
}

fn sound_entries() -> impl Strategy<Value = Vec<Entry>> {
    let names = [
        "LICENSE",
        "docs/",
        "docs/a.md",
        "empty/",
        "x/y/z",
        "provider",
    ]
    .map(String::from)
    .to_vec();
    entries(subsequence(names, 1..5).prop_shuffle())
}

fn holds(files: &check::Files, entry: &Entry) -> bool {
    files.get(Path::new(&entry.name))
        == Some(&(!entry.name.ends_with('/')).then(|| entry.content.clone()))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_layout_gives_the_files_that_were_packed(entries in sound_entries()) {
        let files = check::zip_stream(&zip_of(&entries)).expect("a sound zip");
        prop_assert!(entries.iter().all(|entry| holds(&files, entry)), "{files:?}");
    }

    #[test]
    fn no_name_leads_outside(entries in entries(vec(run_of(&["a", "b", "/", "../", "./", "\\"], 4), 1..4))) {
        let climbs = entries.iter().any(|entry| entry.name.split('/').any(|part| part == ".."));
        prop_assert!(check::zip_stream(&zip_of(&entries)).is_none() || !climbs);
    }
}

#[test]
fn damage_to_any_byte_is_judged_alike_by_both_ways() {
    for (is_deflated, sizes) in [(true, Sizes::Descriptor), (false, Sizes::InHeader)] {
        let entry = Entry {
            name: "a".to_owned(),
            content: b"hello".to_vec(),
            is_deflated,
            sizes,
            mode: 0o100755,
        };
        let zip = zip_of(std::slice::from_ref(&entry));
        for (at, bit) in (0..zip.len()).flat_map(|at| [(at, 1), (at, 8)]) {
            let mut damaged = zip.clone();
            damaged[at] ^= bit;
            let files = check::zip_stream(&damaged).unwrap_or_default();
            assert!(
                files
                    .values()
                    .flatten()
                    .all(|content| *content == entry.content),
                "byte {at}"
            );
        }
    }
}
