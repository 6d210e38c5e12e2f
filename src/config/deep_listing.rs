//! Finds a `fileset` whose wildcards can descend into a root's data folder without naming it.

use memchr::memmem;
use serde::{Deserialize, Serialize};

/// Where such a listing starts. A later variant reaches the data folder from more modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DeepListing {
    InOwnFolder,
    AboveOwnFolder,
    /// In the root's folder, or above it.
    InRoot,
}

impl DeepListing {
    /// The one in `code` that reaches furthest.
    pub fn in_code(code: &[u8]) -> Option<Self> {
        const FUNCTION: &str = "fileset";
        memmem::find_iter(code, FUNCTION)
            .filter_map(|at| Self::of_arguments(&code[at + FUNCTION.len()..]))
            .max()
    }

    fn of_arguments(rest: &[u8]) -> Option<Self> {
        let rest = rest.trim_ascii_start().strip_prefix(b"(")?;
        let rest = skip(rest.trim_ascii_start(), b"\"${ ");
        let in_module = rest.strip_prefix(b"path.module");
        let start = in_module
            .or(rest.strip_prefix(b"path.root"))
            .or(rest.strip_prefix(b"path.cwd"))
            .unwrap_or(rest);

        // Only `.` and `..` may lie between the start and the first wildcard.
        let pattern = skip(start, b"}\"./, \t\r\n");
        let between = &start[..start.len() - pattern.len()];
        let pattern = pattern.split(|&byte| byte == b'"').next()?;
        // A module's files lie at least three folders below the root.
        let is_deep = memmem::find(pattern, b"**").is_some()
            || memchr::memchr_iter(b'/', pattern).count() >= 3;
        if !pattern.starts_with(b"*") || !is_deep {
            return None;
        }
        Some(match in_module {
            None => Self::InRoot,
            Some(_) if memmem::find(between, b"..").is_some() => Self::AboveOwnFolder,
            Some(_) => Self::InOwnFolder,
        })
    }
}

fn skip<'a>(text: &'a [u8], bytes: &[u8]) -> &'a [u8] {
    &text[text.iter().take_while(|byte| bytes.contains(byte)).count()..]
}

#[cfg(test)]
mod tests {
    use super::DeepListing::{self, *};

    #[test]
    fn only_a_wildcard_that_can_pass_the_data_folder_counts() {
        for (code, expected) in [
            (r#"fileset(path.module, "**/*.yaml")"#, Some(InOwnFolder)),
            (
                r#"fileset("${path.module}/..", "*/**")"#,
                Some(AboveOwnFolder),
            ),
            (r#"fileset(path.module, "../**")"#, Some(AboveOwnFolder)),
            ("fileset (\r\n path.root,\r\n \"*/*/*/*\")", Some(InRoot)),
            (r#"fileset(".", "**")"#, Some(InRoot)),
            (r#"fileset(path.root, "*/*.yaml")"#, None),
            (r#"fileset(path.root, "data/**")"#, None),
            (r#"fileset("${path.root}/data", "**")"#, None),
            (r#"fileset(var.folder, "**")"#, None),
            ("fileset(", None),
        ] {
            assert_eq!(DeepListing::in_code(code.as_bytes()), expected, "{code}");
        }
    }
}
