//! The record that lists a stored package's entries.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::pack::PackLayout;
use crate::format::record::{self, Format};
use crate::model::digest::Digest;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    pub entries: Vec<Entry>,
    /// Positions of names that differ only in case, as they arrived. It is empty if they came sorted.
    pub order: Vec<usize>,
    /// `None` for loose files.
    pub layout: Option<PackLayout>,
}

impl Index {
    /// It is the same for loose files and a pack.
    pub fn id(&self) -> Digest {
        match self.order.is_empty() {
            true => Digest::of_value(&self.entries),
            false => Digest::of_value(&(&self.entries, &self.order)),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        match &self.layout {
            _ if !self.order.is_empty() => record::encode(Format::ORDERED_PACKAGE, self),
            Some(layout) => record::encode(Format::PACK, &(&self.entries, layout)),
            None => record::encode(Format::PACKAGE, &self.entries),
        }
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let unordered = |entries, layout| Self {
            entries,
            order: Vec::new(),
            layout,
        };
        let loose = || Some(unordered(record::decode(Format::PACKAGE, bytes)?, None));
        let packed = || {
            let (entries, layout) = record::decode(Format::PACK, bytes)?;
            Some(unordered(entries, Some(layout)))
        };
        let ordered = || record::decode(Format::ORDERED_PACKAGE, bytes);
        loose()
            .or_else(packed)
            .or_else(ordered)
            .filter(Self::is_sound)
    }

    fn is_sound(&self) -> bool {
        let count = self.entries.len();
        let has_all_offsets = |layout: &PackLayout| layout.offsets.len() == count;
        self.layout.as_ref().is_none_or(has_all_offsets)
            && self.order.iter().all(|&position| position < count)
    }
}
