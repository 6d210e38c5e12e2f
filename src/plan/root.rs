//! A root's name and place.

use std::path::{Path, PathBuf};

use crate::model::{file_name, redact, slash_path};

#[derive(Clone)]
pub struct Root {
    /// As the user would name it.
    pub name: String,
    /// Absolute, with links resolved.
    pub path: PathBuf,
}

impl Root {
    /// How a path of this root is shown in messages that are not about it alone.
    pub fn label(&self, path: &str) -> String {
        if Path::new(path).is_absolute() {
            return redact::printable(path);
        }
        redact::printable(&slash_path::join(&self.name, path))
    }

    /// Leading `..` parts of the clean `path` are folded, so that all roots name a shared folder alike.
    pub fn on_disk(&self, mut path: &str) -> PathBuf {
        let mut base = self.path.as_path();
        while let Some(rest) = slash_path::below(path, "..") {
            base = base.parent().unwrap_or(base);
            path = rest;
        }
        match path {
            "" | "." => base.to_owned(),
            _ => base.join(file_name::to_path(path)),
        }
    }
}
