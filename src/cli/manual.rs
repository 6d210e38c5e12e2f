//! The manual page, in roff, made from the table of commands.

use super::commands::{COMMANDS, CommandSpec};
use super::flag_groups::{EVERYWHERE, Flag, GLOBAL};
use super::help;

const INTRODUCTION: &str = "\
    tfinit initialises the roots of a repository in parallel, fetches and hashes each package once, \
    and leaves in each root what Terraform or OpenTofu would have left. \
    A root is a folder where one runs plan. The default DIR is the current folder.";

const GRAMMAR: &str = "\
    Flags follow Go's grammar: -flag, --flag, -flag=value, -flag value and -flag=false. \
    They may also follow arguments.";

const EXIT_STATUSES: [(&str, &str); 3] = [
    ("0", "Success"),
    ("1", "An error, a failed root, or a finding of check"),
    ("2", "init -dry-run -detailed-exitcode has steps"),
];

const FURTHER_READING: &str = "\
    docs/reference.md, in tfinit's source, describes tfinit.toml, the environment variables and the JSON output.";

pub fn page() -> String {
    let version = env!("CARGO_PKG_VERSION");
    // The version stands in for a date. Without hyphenation, flags stay whole.
    let mut page = format!(".TH TFINIT 1 \"{version}\" tfinit \"User Commands\"\n.nh\n.ad l\n");
    page += ".SH NAME\n";
    page += &line(&format!("tfinit - {}", env!("CARGO_PKG_DESCRIPTION")));
    page += ".SH SYNOPSIS\n";
    page += &line(help::SYNOPSIS);
    page += ".SH DESCRIPTION\n";
    page += &line(INTRODUCTION);
    page += ".PP\n";
    page += &line(GRAMMAR);
    page.extend(GLOBAL.iter().chain(EVERYWHERE).map(flag_entry));
    page += ".SH COMMANDS\n";
    page.extend(COMMANDS.iter().map(command_section));
    page += ".SH EXIT STATUS\n";
    page.extend(EXIT_STATUSES.map(|(status, meaning)| entry(status, meaning)));
    page += ".SH SEE ALSO\n";
    page + &line(FURTHER_READING)
}

fn command_section(spec: &CommandSpec) -> String {
    let heading = format!("tfinit {} {}", spec.name, spec.operands);
    let mut section = format!(".SS {}", line(heading.trim_end()));
    section += &line(&format!("{}.", spec.about));
    let own_flags = spec.groups.iter().copied().flatten();
    let (shown, ignored): (Vec<_>, Vec<_>) = own_flags.partition(|flag| !flag.about.is_empty());
    section.extend(shown.into_iter().map(flag_entry));
    if !ignored.is_empty() {
        section += ".PP\n";
        section += &line(&help::ignored_flags(&ignored));
    }
    section
}

fn flag_entry(flag: &Flag) -> String {
    entry(&help::usage(flag), flag.about)
}

fn entry(term: &str, meaning: &str) -> String {
    format!(".TP\n.B {}{}", line(term), line(meaning))
}

/// One line that roff takes as text, and prints with the very characters that a user would type.
fn line(text: &str) -> String {
    let mut line = String::from(if text.starts_with('.') { "\\&" } else { "" });
    for character in text.chars() {
        match character {
            '\\' => line += "\\e",
            '-' => line += "\\-",
            '\'' => line += "\\(aq",
            '"' => line += "\\(dq",
            '`' => line += "\\(ga",
            other => line.push(other),
        }
    }
    line + "\n"
}

#[cfg(test)]
mod tests {
    use super::line;

    #[test]
    fn text_is_never_a_request_or_an_escape() {
        assert_eq!(line(".terraform"), "\\&.terraform\n");
        assert_eq!(line("'a' \\b"), "\\(aqa\\(aq \\eb\n");
        assert_eq!(line("-var=\"`x`\""), "\\-var=\\(dq\\(gax\\(ga\\(dq\n");
    }
}
