//! Paths that a module's text spells out, and that climb out of its folder.
//!
//! The text is searched and not parsed, so that a path counts in either syntax, in a template and inside a command.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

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
    let names = observation::list(folder, Names::Configuration)
        .ok()
        .and_then(|listed| listed.names);
    let read = |name: String| {
        disk::read(&folder.join(file_name::to_path(&name)), limits::CONFIG_FILE)
            .ok()
            .flatten()
    };
    let files = names.into_iter().flatten().filter_map(read);
    files
        .flat_map(|(bytes, _)| in_text(&String::from_utf8_lossy(&bytes), sources))
        .collect()
}

/// The parts are `source =`, a path with `..`, and a closing quote.
static CLIMBING_PATH: LazyLock<Regex> = LazyLock::new(|| {
    const PART: &str = r#"[^\s"'\\(){}\[\],;:=|&<>$%*?]*"#;
    let pattern = format!(r#"(source"?\s*[=:]\s*")?(?:%[sv])?({PART}\.\.{PART})(\\?["'])?"#);
    Regex::new(&pattern).expect("the pattern is valid")
});

static PARENT_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:(?:dirname|abspath)\(\s*)+path\.").expect("the pattern is valid")
});

fn in_text(text: &str, sources: &[String]) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for line in text
        .lines()
        .filter(|line| line.contains("..") && !is_comment(line))
    {
        for found in CLIMBING_PATH.captures_iter(&line.replace("\\/", "/").replace("\\\\", "/")) {
            let written = &found[2];
            if found.get(1).is_none() || !sources.iter().any(|source| source.ends_with(written)) {
                mentions.extend(mention(
                    written.trim_start_matches('/'),
                    found.get(3).is_some(),
                ));
            }
        }
    }
    for found in PARENT_FOLDER
        .find_iter(text)
        .filter(|_| text.contains("dirname"))
    {
        mentions.extend(mention(
            &"../".repeat(found.as_str().matches("dirname").count()),
            true,
        ));
    }
    mentions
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
            (r#"a = file("files/../../a.json")"#, "files/../../a.json"),
            (r#"a = "${dirname(abspath(path.module))}/a.json""#, "../"),
            (r#"source = "../index.html""#, "../index.html"),
        ] {
            assert_eq!(found(text), [expected], "{text}");
        }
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
