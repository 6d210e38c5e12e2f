//! Paths as text with forward slashes, the way manifests and source addresses hold them.

use std::path::Path;

use crate::os;

/// Parts the top of an absolute path, with its slash, from the rest. It is `/`, or on Windows also `C:/` or
/// `//server/share/`. A relative path has none.
pub fn split_root(path: &str) -> (&str, &str) {
    let on_windows = os::IS_WINDOWS.then(|| windows_root_length(path)).flatten();
    path.split_at(on_windows.unwrap_or(usize::from(path.starts_with('/'))))
}

fn windows_root_length(path: &str) -> Option<usize> {
    if let [letter, b':', b'/', ..] = path.as_bytes() {
        return letter.is_ascii_alphabetic().then_some(3);
    }
    let (server, rest) = path.strip_prefix("//")?.split_once('/')?;
    let share = rest.split_inclusive('/').next()?;
    (!server.is_empty() && share != "/").then(|| path.len() - rest.len() + share.len())
}

pub fn is_rooted(path: &str) -> bool {
    !split_root(path).0.is_empty()
}

/// Drops empty and `.` parts and folds `..` without looking at the disk. Nothing left is `.`.
pub fn clean(path: &str) -> String {
    let (root, path) = split_root(path);
    let rooted = !root.is_empty();
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            ".." if rooted => {}
            _ => parts.push(part),
        }
    }
    match (rooted, parts.is_empty()) {
        (true, _) => format!("{root}{}", parts.join("/")),
        (false, true) => ".".to_owned(),
        (false, false) => parts.join("/"),
    }
}

/// `path` goes below `base` even if it starts with a slash.
pub fn join(base: &str, path: &str) -> String {
    if base.is_empty() {
        clean(path)
    } else {
        // Two slashes at the start would name a server.
        let (base, path) = (base.trim_end_matches('/'), path.trim_start_matches('/'));
        clean(&format!("{base}/{path}"))
    }
}

/// The part of a clean `path` at or below `folder`: empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// Each folder on the way to a clean `path`, from the top down, and then the path itself.
pub fn with_parents(path: &str) -> impl Iterator<Item = &str> {
    let parents = path.match_indices('/').map(|(at, _)| &path[..at]);
    parents.chain([path])
}

/// Whether a clean relative path climbs out of where it starts.
pub fn escapes(path: &str) -> bool {
    below(path, "..").is_some()
}

/// Whether `name` can only ever be one entry of a folder on this platform.
pub fn is_plain_name(name: &str) -> bool {
    let special = |character| {
        character == '/' || character == '\0' || (os::IS_WINDOWS && "\\:".contains(character))
    };
    !matches!(name, "" | "." | "..") && !name.contains(special)
}

pub fn from_native(path: &Path) -> String {
    let text = super::file_name::to_text(path.as_os_str());
    if os::IS_WINDOWS {
        text.replace(r"\\?\UNC\", "//")
            .trim_start_matches(r"\\?\")
            .replace('\\', "/")
    } else {
        text
    }
}

/// The way from one absolute folder to an absolute path.
pub fn relative(path: &Path, from: &Path) -> String {
    let shared = path
        .components()
        .zip(from.components())
        .take_while(|(a, b)| a == b)
        .count();
    if shared == 0 {
        return from_native(path);
    }
    let rest: std::path::PathBuf = path.components().skip(shared).collect();
    clean(&format!(
        "./{}{}",
        "../".repeat(from.components().count() - shared),
        from_native(&rest)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_drive_or_a_share_is_the_top_of_a_path_on_windows() {
        for (path, root) in [
            ("C:/a", Some("C:/")),
            ("//server/share/a", Some("//server/share/")),
            ("//server/share", Some("//server/share")),
            ("//server//a", None),
            ("///a", None),
            ("C:a", None),
            ("/a", None),
        ] {
            assert_eq!(windows_root_length(path).map(|end| &path[..end]), root);
        }
        let expected = match os::IS_WINDOWS {
            true => ["C:/b", "//server/share/b"],
            false => ["b", "/server/b"],
        };
        assert_eq!(["C:/a/../../b", "//server/share/../b"].map(clean), expected);
        assert_eq!(join("/", "a/b"), "/a/b");
    }

    #[test]
    fn cleans_as_text() {
        for (path, expected) in [
            ("", "."),
            ("./a//b/../c/", "a/c"),
            ("../a/../../b", "../../b"),
            ("/../a", "/a"),
        ] {
            assert_eq!(clean(path), expected);
        }
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a/x")), "../b/c");
        assert_eq!(below("a/bc", "a/b"), None);
    }
}
