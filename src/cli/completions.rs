//! Shell completion scripts, made from the table of commands.

use std::collections::BTreeMap;

use super::commands::{COMMANDS, CommandSpec};
use super::flag_groups::Flag;
use crate::model::diagnostic::{Diagnostic, Result};

pub fn script(shell: &str) -> Result<String> {
    match shell {
        "bash" => Ok(bash()),
        "zsh" => Ok(format!(
            "autoload -U +X bashcompinit && bashcompinit\n{}",
            bash()
        )),
        "fish" => Ok(fish()),
        _ => Err(Diagnostic::error(
            "Unknown shell",
            format!("There are no completions for {shell:?}."),
        )
        .hint("name bash, zsh or fish")),
    }
}

fn shown_flags(spec: &CommandSpec) -> impl Iterator<Item = &'static Flag> {
    spec.flags().filter(|flag| flag.has_effect())
}

/// The words that may follow each beginning of a command's name.
fn next_words() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut next: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for spec in COMMANDS {
        let words: Vec<_> = spec.words().collect();
        next.entry("").or_default().push(words[0]);
        if let [first, second] = words[..] {
            next.entry(first).or_default().push(second);
        }
    }
    next.values_mut().for_each(Vec::dedup);
    next
}

fn bash() -> String {
    let flags = COMMANDS.iter().map(|spec| {
        let names: Vec<_> = shown_flags(spec)
            .map(|flag| format!("-{}", flag.name))
            .collect();
        format!(
            "    \"{} \"*) [[ $current == -* ]] && choices=\"{} -help\" ;;\n",
            spec.name,
            names.join(" ")
        )
    });
    let words = next_words().into_iter().map(|(typed, next)| {
        format!(
            "    \"{}\") choices=\"{}\" ;;\n",
            format!("{typed} ").trim_start(),
            next.join(" ")
        )
    });
    format!(
        r#"_tfinit() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} typed= previous= choices= word
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    [[ $word == -* || $word == = || $previous == = ]] || typed+="$word "
    previous=$word
  done
  case $typed in
{}  esac
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}}
complete -o default -F _tfinit tfinit
"#,
        flags.chain(words).collect::<String>()
    )
}

fn fish() -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "\\'"));
    let mut script = String::new();
    for (typed, next) in next_words() {
        let condition = if typed.is_empty() {
            "__fish_use_subcommand".to_owned()
        } else {
            format!(
                "__fish_seen_subcommand_from {typed}; and not __fish_seen_subcommand_from {}",
                next.join(" ")
            )
        };
        script += &format!(
            "complete -c tfinit -f -n {} -a {}\n",
            quoted(&condition),
            quoted(&next.join(" "))
        );
    }
    for spec in COMMANDS {
        let condition = spec
            .words()
            .map(|word| format!("__fish_seen_subcommand_from {word}"))
            .collect::<Vec<_>>()
            .join("; and ");
        script.extend(shown_flags(spec).map(|flag| {
            format!(
                "complete -c tfinit -n {} -o {} -d {}\n",
                quoted(&condition),
                flag.name,
                quoted(flag.about)
            )
        }));
    }
    script
}
