//! Decides between the saved backend and the block with its flags, by the engines' rules.

use super::active::{Active, CLOUD};
use super::error::Difference;

/// A backend, with the hash of the block that it came from. Flags are not in the hash.
#[derive(Clone, Copy)]
pub(super) struct Hashed<'a> {
    pub backend: &'a Active,
    /// `None` where the engine has yet to add it.
    pub hash: Option<u64>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Comparison {
    /// The saved backend stays, with the values that earlier flags gave it.
    Keep,
    /// The state stays where it is, so the new settings are simply saved.
    Save,
    Changed(Difference),
}

pub(super) fn compare(saved: Hashed<'_>, wanted: Hashed<'_>, has_flags: bool) -> Comparison {
    if saved.backend.kind != wanted.backend.kind {
        return Comparison::Changed(Difference::Type {
            saved: saved.backend.kind.clone(),
            now: wanted.backend.kind.clone(),
        });
    }
    let has_same_values = saved.backend.has_values_of(wanted.backend);
    let is_same_block = saved.hash == wanted.hash && (wanted.hash.is_some() || has_same_values);
    if is_same_block && (!has_flags || has_same_values) {
        Comparison::Keep
    } else if has_same_values || wanted.backend.kind == CLOUD {
        Comparison::Save
    } else {
        Comparison::Changed(Difference::Settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::value::Value;

    fn backend(kind: &str, key: &str) -> Active {
        Active {
            kind: kind.to_owned(),
            settings: [("key".to_owned(), Value::String(key.to_owned()))].into(),
        }
    }

    fn hashed(backend: &Active, hash: u64) -> Hashed<'_> {
        Hashed {
            backend,
            hash: Some(hash),
        }
    }

    #[test]
    fn values_from_earlier_flags_outlast_a_run_without_flags() {
        let saved = backend("s3", "from a flag");
        let block = backend("s3", "");
        assert_eq!(
            compare(hashed(&saved, 1), hashed(&block, 1), false),
            Comparison::Keep
        );
        assert_eq!(
            compare(hashed(&saved, 1), hashed(&block, 1), true),
            Comparison::Changed(Difference::Settings)
        );
    }

    #[test]
    fn a_value_that_moves_from_a_flag_into_the_block_needs_no_migration() {
        let same = backend("s3", "app");
        assert_eq!(
            compare(hashed(&same, 1), hashed(&same, 2), false),
            Comparison::Save
        );
    }

    #[test]
    fn only_a_cloud_block_may_change_without_a_migration() {
        for (kind, expected) in [
            ("cloud", Comparison::Save),
            ("s3", Comparison::Changed(Difference::Settings)),
        ] {
            assert_eq!(
                compare(
                    hashed(&backend(kind, "a"), 1),
                    hashed(&backend(kind, "b"), 2),
                    false
                ),
                expected
            );
        }
        let moved = compare(
            hashed(&backend("s3", "a"), 1),
            hashed(&backend("cloud", "a"), 1),
            false,
        );
        assert!(matches!(
            moved,
            Comparison::Changed(Difference::Type { .. })
        ));
    }

    #[test]
    fn without_hashes_the_values_decide() {
        let unhashed = |backend| Hashed {
            backend,
            hash: None,
        };
        let one = backend("pg", "a");
        let other = backend("pg", "b");
        assert_eq!(
            compare(unhashed(&one), unhashed(&one), false),
            Comparison::Keep
        );
        assert_eq!(
            compare(unhashed(&one), unhashed(&other), false),
            Comparison::Changed(Difference::Settings)
        );
    }
}
