//! Reads JSON into structs as Go does: names match in any letter case, and `null` is an absent member.
//!
//! The keys of a map keep their case, since they are data.

use std::collections::BTreeMap;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Error;
use serde_json::value::RawValue;

/// Reads the first value, and ignores what follows.
pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let text = String::from_utf8_lossy(bytes);
    let mut parser = serde_json::Deserializer::from_str(&text);
    T::deserialize(AnyCase(Deserialize::deserialize(&mut parser)?))
}

/// A value that is still text, so the members that no field wants cost no memory.
#[derive(Clone, Copy)]
struct AnyCase<'de>(&'de RawValue);

impl<'de> AnyCase<'de> {
    fn is_null(self) -> bool {
        self.0.get() == "null"
    }

    fn members(self) -> Result<impl Iterator<Item = (String, Self)>, Error> {
        let members = Option::<BTreeMap<String, &RawValue>>::deserialize(self.0)?;
        let members = members.unwrap_or_default().into_iter();
        Ok(members.map(|(name, value)| (name, Self(value))))
    }
}

impl<'de> Deserializer<'de> for AnyCase<'de> {
    type Error = Error;

    /// What has no fixed shape is left to serde_json, which bounds its depth.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() {
            return visitor.visit_none();
        }
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = Vec::<&RawValue>::deserialize(self.0)?;
        visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(Self)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.members()?))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut by_field = BTreeMap::new();
        for (name, value) in self.members()?.filter(|(_, value)| !value.is_null()) {
            if let Some(field) = fields
                .iter()
                .find(|field| field.eq_ignore_ascii_case(&name))
            {
                by_field.insert(*field, value);
            }
        }
        visitor.visit_map(MapDeserializer::new(by_field.into_iter()))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct tuple tuple_struct enum identifier
    }
}

impl<'de> IntoDeserializer<'de, Error> for AnyCase<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Release {
        download_url: String,
        parts: Option<Vec<Release>>,
        by_platform: BTreeMap<String, Release>,
    }

    fn read(text: &[u8]) -> Release {
        from_slice(text).unwrap()
    }

    #[test]
    fn names_match_in_any_case_at_any_depth() {
        assert_eq!(
            read(br#"{"PARTS": [{"By_Platform": {"x": {"Download_URL": "a"}}}]}"#),
            read(br#"{"parts": [{"by_platform": {"x": {"download_url": "a"}}}]}"#)
        );
        assert_eq!(read(br#"{"Download_Url": "a"}"#).download_url, "a");
        assert_eq!(read(br#"{"DownloadUrl": "a"}"#).download_url, "");
    }

    #[test]
    fn keys_of_a_map_keep_their_case() {
        let release = read(br#"{"by_platform": {"Parts": {}, "parts": {}}}"#);
        assert_eq!(
            Vec::from_iter(release.by_platform.keys()),
            ["Parts", "parts"]
        );
    }

    #[test]
    fn what_go_passes_over_is_no_error() {
        let text = b"{\"download_url\": null, \"note\": \"\xe9\", \"parts\": [null]} trailing";
        assert_eq!(read(text).parts, Some(vec![Release::default()]));
        let twice = br#"{"Download_url": "a", "download_url": "b", "download_url": "c"}"#;
        assert_eq!(read(twice).download_url, "c");
    }

    #[test]
    fn deep_nesting_overflows_no_stack() {
        let text = format!(
            "{{\"note\": {}{}}}",
            "[".repeat(100_000),
            "]".repeat(100_000)
        );
        assert_eq!(read(text.as_bytes()), Release::default());
        assert!(from_slice::<BTreeMap<String, serde_json::Value>>(text.as_bytes()).is_err());
    }

    #[test]
    fn a_value_of_the_wrong_type_is_an_error() {
        for text in [r#"["a"]"#, r#"{"Download_url": 1}"#, "<html>", ""] {
            assert!(from_slice::<Release>(text.as_bytes()).is_err(), "{text}");
        }
    }
}
