//! Reads one TOML table, and refuses keys and types that do not belong in it.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::{Advice, Located, ProjectFault};
use crate::model::spelling::closest;

/// The keys that a table may have.
pub(super) struct Layout {
    /// Completes "There is no such key ...".
    pub place: &'static str,
    pub keys: &'static [&'static str],
}

pub(super) const TOP: Layout = Layout {
    place: "at the top of the file, ahead of any table",
    keys: &[
        "exclude",
        "platforms",
        "lock-modules",
        "sparse",
        "engine",
        "changes",
        "check",
        "roots",
    ],
};

pub(super) const CHANGES: Layout = Layout {
    place: "in [changes]",
    keys: &["all", "ignore"],
};

pub(super) const CHECK: Layout = Layout {
    place: "in [check]",
    keys: &["allow-shared-state"],
};

pub(super) const ROOTS: Layout = Layout {
    place: "in [[roots]]",
    keys: &["match", "engine", "backend-config", "var-file"],
};

impl Layout {
    fn advice(&self, key: &str) -> Advice {
        let home = [TOP, CHANGES, CHECK, ROOTS]
            .into_iter()
            .find(|layout| layout.keys.contains(&key));
        match (home, closest(key, self.keys.iter().copied())) {
            (Some(home), _) => Advice::Move(home.place),
            (None, Some(known)) => Advice::Spelling(known),
            (None, None) => Advice::Keys(self.keys),
        }
    }
}

type Value<'a> = Spanned<DeValue<'a>>;

#[derive(Clone, Copy, Default)]
pub(super) struct Table<'a> {
    /// `None` for a table that the file leaves out.
    entries: Option<&'a DeTable<'a>>,
    pub offset: usize,
}

impl<'a> Table<'a> {
    pub fn new(entries: &'a DeTable<'a>, offset: usize, layout: &Layout) -> Result<Self, Located> {
        let unknown = entries
            .keys()
            .filter(|key| !layout.keys.contains(&&**key.get_ref()))
            .min_by_key(|key| key.span().start);
        if let Some(key) = unknown {
            let fault = ProjectFault::UnknownKey {
                key: key.get_ref().to_string(),
                table: layout.place,
                advice: layout.advice(key.get_ref()),
            };
            return Err(fault.at(key.span().start));
        }
        Ok(Self {
            entries: Some(entries),
            offset,
        })
    }

    fn get(self, key: &str) -> Option<&'a Value<'a>> {
        self.entries?.get(key)
    }

    /// It is off unless it is set.
    pub fn switch(self, key: &'static str) -> Result<bool, Located> {
        Ok(self.optional_switch(key)?.unwrap_or(false))
    }

    pub fn optional_switch(self, key: &'static str) -> Result<Option<bool>, Located> {
        let is_on = self.get(key).map(|value| {
            let is_on = value.get_ref().as_bool();
            is_on.ok_or_else(|| wrong_type(key, "true or false", value))
        });
        is_on.transpose()
    }

    pub fn text<T>(
        self,
        key: &'static str,
        parse: fn(&str) -> Result<T, ProjectFault>,
    ) -> Result<Option<T>, Located> {
        let read = |value| text_of(key, "a string", value, parse);
        self.get(key).map(read).transpose()
    }

    pub fn list<T>(
        self,
        key: &'static str,
        parse: fn(&str) -> Result<T, ProjectFault>,
    ) -> Result<Option<Vec<T>>, Located> {
        const EXPECTED: &str = "a list of strings, in brackets";
        self.items(key, EXPECTED, |item| text_of(key, EXPECTED, item, parse))
    }

    pub fn table(self, key: &'static str, layout: &Layout) -> Result<Self, Located> {
        self.get(key).map_or(Ok(Self::default()), |value| {
            table_of(key, "a table, with single brackets", value, layout)
        })
    }

    pub fn tables(self, key: &'static str, layout: &Layout) -> Result<Vec<Self>, Located> {
        const EXPECTED: &str = "a list of tables, each with double brackets";
        let tables = self.items(key, EXPECTED, |item| table_of(key, EXPECTED, item, layout))?;
        Ok(tables.unwrap_or_default())
    }

    fn items<T>(
        self,
        key: &'static str,
        expected: &'static str,
        read: impl Fn(&'a Value<'a>) -> Result<T, Located>,
    ) -> Result<Option<Vec<T>>, Located> {
        let Some(value) = self.get(key) else {
            return Ok(None);
        };
        let items = value.get_ref().as_array();
        let items = items.ok_or_else(|| wrong_type(key, expected, value))?;
        items.iter().map(read).collect::<Result<_, _>>().map(Some)
    }
}

fn text_of<T>(
    key: &'static str,
    expected: &'static str,
    value: &Value<'_>,
    parse: fn(&str) -> Result<T, ProjectFault>,
) -> Result<T, Located> {
    let text = value.get_ref().as_str();
    let text = text.ok_or_else(|| wrong_type(key, expected, value))?;
    parse(text).map_err(|fault| fault.at(value.span().start))
}

fn table_of<'a>(
    key: &'static str,
    expected: &'static str,
    value: &'a Value<'a>,
    layout: &Layout,
) -> Result<Table<'a>, Located> {
    let entries = value.get_ref().as_table();
    let entries = entries.ok_or_else(|| wrong_type(key, expected, value))?;
    Table::new(entries, value.span().start, layout)
}

fn wrong_type(key: &'static str, expected: &'static str, value: &Value<'_>) -> Located {
    ProjectFault::WrongType { key, expected }.at(value.span().start)
}
