//! Go's flag grammar: `-flag`, `--flag`, `-flag=value`, `-flag value` and `-flag=false`.

use std::slice::Iter;

use super::commands::CommandSpec;
use super::flag_groups::{EVERYWHERE, Flag, GLOBAL, Takes};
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

pub fn conflict(flags: &str) -> Diagnostic {
    Diagnostic::error(
        "Conflicting flags",
        format!("{flags} are mutually exclusive."),
    )
    .hint("drop one of them; TF_CLI_ARGS may have added it")
}

fn truth(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

impl Arguments {
    pub fn parse(spec: &CommandSpec, words: &[String]) -> Result<Self> {
        let known: Vec<_> = spec.flags().collect();
        Self::read(spec.name, &known, words)?.with_most_operands(spec.name, spec.most_operands())
    }

    /// For the words ahead of the command's name.
    pub fn parse_global(words: &[String]) -> Result<Self> {
        let known: Vec<_> = GLOBAL.iter().chain(EVERYWHERE).collect();
        Self::read("tfinit", &known, words)?.with_most_operands("tfinit", 0)
    }

    /// Unlike in Go, flags may also follow operands. `--` ends them.
    fn read(command: &str, known: &[&Flag], words: &[String]) -> Result<Self> {
        let mut flags = Vec::new();
        let mut operands = Vec::new();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            match word.strip_prefix("--").or(word.strip_prefix('-')) {
                Some("") if word == "--" => operands.extend(words.by_ref().cloned()),
                Some("") | None => operands.push(word.clone()),
                Some(written) => {
                    let (name, attached) = match written.split_once('=') {
                        Some((name, value)) => (name, Some(value)),
                        None => (written, None),
                    };
                    let flag = known.iter().find(|flag| flag.name == name);
                    let flag = flag.ok_or_else(|| unknown(command, known, name))?;
                    flags.push((flag.name, value_of(flag, attached, &mut words)?));
                }
            }
        }
        Ok(Self { flags, operands })
    }

    fn with_most_operands(self, command: &str, most: usize) -> Result<Self> {
        let Some(extra) = self.operands.get(most) else {
            return Ok(self);
        };
        let detail = format!("`{command}` has no use for {extra:?}.");
        Err(Diagnostic::error("Too many arguments", detail)
            .hint("`-help` after the command shows its form"))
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

/// `attached` followed the flag's `=`. Without it, a flag that needs a value takes the next of `words`.
fn value_of(flag: &Flag, attached: Option<&str>, words: &mut Iter<'_, String>) -> Result<String> {
    match (flag.takes, attached) {
        (Takes::Value(_), Some(value)) => Ok(value.to_owned()),
        (Takes::Value(placeholder), None) => {
            let missing = || invalid(flag.name, format_args!("it needs a value, {placeholder}"));
            words.next().cloned().ok_or_else(missing)
        }
        (_, None) => Ok(true.to_string()),
        (_, Some(value)) if let Some(is_on) = truth(value) => Ok(is_on.to_string()),
        (Takes::SwitchOrValue(_), Some(value)) => Ok(value.to_owned()),
        (Takes::Switch | Takes::SwitchOff, Some(_)) => {
            Err(invalid(flag.name, "it is true or false"))
        }
    }
}

fn unknown(command: &str, known: &[&Flag], name: &str) -> Diagnostic {
    let error = Diagnostic::error("Unknown flag", format!("`{command}` has no flag -{name}."));
    let offered = known.iter().filter(|flag| flag.has_effect());
    match closest(name, offered.map(|flag| flag.name)) {
        _ if name == "chdir" => {
            error.hint("-chdir goes before the command: tfinit -chdir=DIR init")
        }
        Some(known) => error.hint(format!("did you mean -{known}?")),
        None => error.hint("`-help` after the command lists its flags"),
    }
}
