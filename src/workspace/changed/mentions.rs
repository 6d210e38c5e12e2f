//! Paths that a module's text spells out, and that climb out of its folder.
//!
//! The text is searched and not parsed, so that a path counts in either syntax, in a template and inside a command.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::model::{file_name, limits, slash_path};
use crate::store::disk;
use crate::store::observation::{self, Names};

#[derive(Debug, PartialEq)]
pub(super) struct Mention {
    /// Relative.
    pub path: String,
    /// Where the text goes on in a way that is not known, `path` is a folder and this starts a name in it.
    pub start_of_name: Option<String>,
}

/// `sources` are those of the module's calls. They have been followed already, and mean nothing from the root.
pub(super) fn in_folder(folder: &Path, sources: &[String]) -> Vec<Mention> {
    let own = observation::list(folder, Names::Configuration)
        .ok()
        .and_then(|listed| listed.names);
    let own = own
        .into_iter()
        .flatten()
        .map(|name| folder.join(file_name::to_path(&name)));
    let read = |path: PathBuf| disk::read(&path, limits::CONFIG_FILE).ok().flatten();
    let files = own.chain(tests_and_templates(folder)).filter_map(read);
    files
        .flat_map(|(bytes, _)| in_text(&String::from_utf8_lossy(&bytes), sources))
        .collect()
}

/// Wherever they lie below the folder, their paths start from the module or the root.
fn tests_and_templates(folder: &Path) -> impl Iterator<Item = PathBuf> {
    const MARKS: [&str; 5] = [".tftest.", ".tofutest.", ".tftpl", ".tpl", ".tmpl"];
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let visible = WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(move |entry| !name(entry).starts_with('.'));
    let wanted = visible
        .flatten()
        .filter(move |entry| MARKS.iter().any(|mark| name(entry).contains(mark)));
    wanted.map(DirEntry::into_path)
}

static CLIMBING_PATH: LazyLock<Regex> = LazyLock::new(|| {
    const PART: &str = r#"[^\s"'`\\(){}\[\],;:=|&<>$%*?]*"#;
    let before = r#"(?<source>source"?\s*[=:]\s*")|\$\{path\.\w+\}|(?<computed>\}|%[sv])"#;
    let pattern = format!(r#"(?:{before})?(?<path>{PART}\.\.{PART})(?<quote>\\?["'])?"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

static PARENT_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:(?:dirname|abspath)\(\s*(?:\\?"\$\{)?)+(?:path|local)\."#)
        .expect("the pattern is valid")
});

fn in_text(text: &str, sources: &[String]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for line in text
        .lines()
        .filter(|line| line.contains("..") && !is_comment(line))
    {
        for found in CLIMBING_PATH.captures_iter(&without_escapes(line)) {
            let written = &found["path"];
            if found.name("source").is_some()
                && sources.iter().any(|source| source.ends_with(written))
            {
                continue;
            }
            let mut path = without_glued_start(written).trim_start_matches('/');
            let is_whole = found.name("quote").is_some();
            mentions.extend(mention(path, is_whole));
            // A computed part may have gone down any number of folders first.
            while let Some(lower) = path
                .strip_prefix("../")
                .filter(|_| found.name("computed").is_some())
            {
                path = lower;
                mentions.extend(mention(path, is_whole));
            }
        }
    }
    if text.contains("dirname") {
        for found in PARENT_FOLDER.find_iter(text) {
            mentions.extend(mention(
                &"../".repeat(found.as_str().matches("dirname").count()),
                true,
            ));
        }
    }
    mentions
}

fn without_escapes(line: &str) -> String {
    const MEANINGS: [(&str, &str); 5] = [
        ("\\\\", "/"),
        ("\\/", "/"),
        ("\\n", " "),
        ("\\r", " "),
        ("\\t", " "),
    ];
    MEANINGS
        .iter()
        .fold(line.to_owned(), |line, (escape, meaning)| {
            line.replace(escape, meaning)
        })
}

/// In a command, a path may follow an option or a sign directly, as in `-f../a` and `@../a`.
fn without_glued_start(written: &str) -> &str {
    match written.find("..") {
        Some(at) if !written[..at].ends_with('/') => &written[at..],
        _ => written,
    }
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('#') || line.starts_with("//")
}

fn mention(written: &str, is_whole: bool) -> Option<Mention> {
    let (path, start_of_name) = match written.rsplit_once('/') {
        Some((folder, start)) if !is_whole && start != ".." => (folder, Some(start.to_owned())),
        _ => (written, None),
    };
    let climbs = slash_path::escapes(&slash_path::clean(path));
    climbs.then(|| Mention {
        path: path.to_owned(),
        start_of_name,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        let show = |mention: Mention| match mention.start_of_name {
            Some(start) => format!("{}/{start}*", mention.path),
            None => mention.path,
        };
        in_text(text, &["../called".to_owned()])
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn a_path_counts_wherever_it_is_written() {
        for (text, expected) in [
            (r#"a = file("../shared/a.json")"#, "../shared/a.json"),
            (r#"a = file("${path.module}/../a.json")"#, "../a.json"),
            (
                r#"{"value": "${file(\"../shared/a.json\")}"}"#,
                "../shared/a.json",
            ),
            (r#"{"value": "..\/shared\/a.json"}"#, "../shared/a.json"),
            (r#"a = format("%s/../a.json", path.module)"#, "../a.json"),
            (r#"command = "sh ../bin/run.sh --now""#, "../bin/run.sh*"),
            (
                r#"a = file("../envs/prod-${var.name}.yaml")"#,
                "../envs/prod-*",
            ),
            (r#"a = "set -e\n../a.sh\n""#, "../a.sh*"),
            (r#"a = "curl -d @../a.json""#, "../a.json"),
            (r#"a = "`cat -f../a.json`""#, "../a.json*"),
            (r#"a = dirname("${path.cwd}")"#, "../"),
            (r#"a = dirname(local.here)"#, "../"),
            (r#"a = file("files/../../a.json")"#, "files/../../a.json"),
            (r#"a = "${dirname(abspath(path.module))}/a.json""#, "../"),
            (r#"source = "../index.html""#, "../index.html"),
        ] {
            assert_eq!(found(text), [expected], "{text}");
        }
    }

    #[test]
    fn after_a_computed_part_a_climb_may_end_at_any_height() {
        assert_eq!(
            found(r#"a = "${path.module}/${var.env}/../../a.json""#),
            ["../../a.json", "../a.json"]
        );
        assert_eq!(
            found(r#"a = "${path.module}/../../a.json""#),
            ["../../a.json"]
        );
    }

    #[test]
    fn calls_comments_and_ellipses_do_not() {
        for text in [
            r#"source = "../called""#,
            "# see ../other",
            "a = merge(list...)",
            r#"a = "wait...""#,
            "a = abspath(path.module)",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
