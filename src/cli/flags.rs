//! Go's flag grammar: `-flag`, `--flag`, `-flag=value`, `-flag value` and `-flag=false`.

use super::commands::{CommandSpec, Takes};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::spelling::closest;

pub struct Arguments {
    /// In the order given. Switches hold `true` or `false`.
    pub flags: Vec<(&'static str, String)>,
    pub operands: Vec<String>,
}

/// The flags before the command's name, and the rest.
pub fn split_global(words: &[String]) -> (&[String], &[String]) {
    let mut count = 0;
    while let Some(word) = words.get(count).filter(|word| word.starts_with('-')) {
        count += if word.trim_start_matches('-') == "chdir" {
            2
        } else {
            1
        };
    }
    words.split_at(count.min(words.len()))
}

pub fn invalid(flag: &str, problem: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("Invalid flag", format!("-{flag}: {problem}."))
        .hint("`-help` after the command lists its flags")
}

fn truth(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

impl Arguments {
    /// Unlike in Go, flags may also follow operands. `--` ends them.
    pub fn parse(spec: &CommandSpec, words: &[String]) -> Result<Self> {
        let (mut parsed, mut words) = (
            Self {
                flags: Vec::new(),
                operands: Vec::new(),
            },
            words.iter(),
        );
        while let Some(word) = words.next() {
            let Some(flag) = word
                .strip_prefix("--")
                .or(word.strip_prefix('-'))
                .filter(|_| word != "-")
            else {
                parsed.operands.push(word.clone());
                continue;
            };
            if flag.is_empty() {
                parsed.operands.extend(words.by_ref().cloned());
                break;
            }
            let (name, given) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            let known = spec
                .flags()
                .find(|known| known.name == name)
                .ok_or_else(|| unknown(spec, name))?;
            let value = match (known.takes, given) {
                (Takes::Value(_), Some(value)) => value.to_owned(),
                (Takes::Value(placeholder), None) => words
                    .next()
                    .ok_or_else(|| invalid(name, format_args!("it needs a value, {placeholder}")))?
                    .clone(),
                (_, None) => true.to_string(),
                (Takes::SwitchOrValue(_), Some(value)) => {
                    truth(value).map_or_else(|| value.to_owned(), |on| on.to_string())
                }
                (_, Some(value)) => truth(value)
                    .ok_or_else(|| invalid(name, "it is true or false"))?
                    .to_string(),
            };
            parsed.flags.push((known.name, value));
        }
        if let Some(extra) = parsed.operands.get(spec.most_operands()) {
            let error = Diagnostic::error(
                "Too many arguments",
                format!("`{}` has no use for {extra:?}.", spec.name),
            );
            return Err(error.hint("`-help` after the command shows its form"));
        }
        Ok(parsed)
    }

    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags
            .iter()
            .filter(move |(flag, _)| *flag == name)
            .map(|(_, value)| value.as_str())
    }

    /// The last one wins.
    pub fn value<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.values(name).last()
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.value(name).and_then(truth)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub fn is_off(&self, name: &str) -> bool {
        self.switch(name) == Some(false)
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>> {
        self.value(name)
            .map(|text| parse(text).map_err(|problem| invalid(name, problem)))
            .transpose()
    }
}

fn unknown(spec: &CommandSpec, name: &str) -> Diagnostic {
    let error = Diagnostic::error(
        "Unknown flag",
        format!("`{}` has no flag -{name}.", spec.name),
    );
    match closest(
        name,
        spec.flags()
            .filter(|flag| !flag.about.is_empty())
            .map(|flag| flag.name),
    ) {
        _ if name == "chdir" => {
            error.hint("-chdir goes before the command: tfinit -chdir=DIR init")
        }
        Some(known) => error.hint(format!("did you mean -{known}?")),
        None => error.hint("`-help` after the command lists its flags"),
    }
}
