//! The process's variables, read once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::model::file_name;
use crate::os;

#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn capture() -> Self {
        let text = |os: std::ffi::OsString| file_name::to_text(&os);
        Self(
            std::env::vars_os()
                .map(|(name, value)| (text(name), text(value)))
                .collect(),
        )
    }

    /// An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        let any_case = || {
            self.0
                .iter()
                .find(|(key, _)| os::IS_WINDOWS && key.eq_ignore_ascii_case(name))
                .map(|(_, value)| value)
        };
        self.0
            .get(name)
            .or_else(any_case)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| {
            !["0", "false", "no", "off"].contains(&value.to_ascii_lowercase().as_str())
        })
    }

    /// Each variable that starts with `prefix`, named without it.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.first(&["HOME", "USERPROFILE"])
            .map(|text| file_name::to_path(text).into_owned())
            .or_else(std::env::home_dir)
    }

    /// An XDG base folder, or its default below the home folder.
    pub fn xdg(&self, name: &str, default: &str) -> Option<PathBuf> {
        self.get(name)
            .map(|text| file_name::to_path(text).into_owned())
            .or_else(|| Some(self.home()?.join(default)))
    }

    /// Replaces `$NAME` and `${NAME}`.
    pub fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare = piece.split_at(
                piece
                    .find(|c: char| !c.is_alphanumeric() && c != '_')
                    .unwrap_or(piece.len()),
            );
            let (name, rest) = piece
                .strip_prefix('{')
                .and_then(|inner| inner.split_once('}'))
                .unwrap_or(bare);
            expanded += if name.is_empty() {
                "$"
            } else {
                self.get(name).unwrap_or_default()
            };
            expanded += rest;
        }
        expanded
    }
}

#[cfg(test)]
impl<const N: usize> From<[(&str, &str); N]> for Environment {
    fn from(pairs: [(&str, &str); N]) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        )
    }
}
