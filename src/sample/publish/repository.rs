//! Publishes git commits, at the cost of one `git fast-import` each.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::archive::mode_of;
use crate::model::sync::lock;
use crate::sample::files::{self, AtPath};
use crate::sample::git;
use crate::sample::registry::Registry;

const DEFAULT_BRANCH: &str = "main";
/// With a fixed date, the same history always has the same commit ids.
const IDENTITY: &str = "tfinit sample <sample@example.test> 1700000000 +0000";
const CONFIG: &str =
    "[core]\nbare = true\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n";

#[derive(Clone, Copy, Debug)]
pub struct CommitOptions<'a> {
    /// The default is `main`, the repository's `HEAD`. A new branch forks from there.
    pub branch: &'a str,
    /// Lightweight tags. One that exists already is moved.
    pub tags: &'a [&'a str],
    pub annotated_tags: &'a [&'a str],
    /// Paths with their targets.
    pub symlinks: &'a [(&'a str, &'a str)],
    /// Paths with their commit ids. The `.gitmodules` file is the caller's to add.
    pub submodules: &'a [(&'a str, &'a str)],
}

impl Default for CommitOptions<'_> {
    fn default() -> Self {
        CommitOptions {
            branch: DEFAULT_BRANCH,
            tags: &[],
            annotated_tags: &[],
            symlinks: &[],
            submodules: &[],
        }
    }
}

impl Registry {
    /// Adds a commit that holds exactly `files` to `main` in `/git/NAME.git`, and returns its id.
    pub fn commit(
        &self,
        name: &str,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
        tags: &[&str],
    ) -> io::Result<String> {
        self.commit_with(
            name,
            files,
            &CommitOptions {
                tags,
                ..CommitOptions::default()
            },
        )
    }

    pub fn commit_with(
        &self,
        name: &str,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
        options: &CommitOptions<'_>,
    ) -> io::Result<String> {
        let _one_writer = lock(&self.catalog);
        let repository = self.server.state.site.repository(name);
        if !repository.exists() {
            create_bare(&repository)?;
        }
        // Nothing ever packs these refs, so a branch exists if its file does.
        let heads = repository.join("refs/heads");
        let parent = [options.branch, DEFAULT_BRANCH]
            .into_iter()
            .find(|branch| heads.join(branch).is_file());
        let script = import_script(files, options, parent)?;
        let mut import = git::command(&repository);
        let id = git::run(
            import.args(["--git-dir=.", "fast-import", "--quiet", "--force"]),
            &script,
        )?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }
}

/// Does what `git init --bare` would, without a process.
fn create_bare(repository: &Path) -> io::Result<()> {
    for folder in ["objects", "refs"].map(|name| repository.join(name)) {
        fs::create_dir_all(&folder).at(&folder)?;
    }
    files::write(&repository.join("config"), CONFIG)?;
    files::write(
        &repository.join("HEAD"),
        format!("ref: refs/heads/{DEFAULT_BRANCH}\n"),
    )
}

fn import_script(
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    options: &CommitOptions<'_>,
    parent: Option<&str>,
) -> io::Result<Vec<u8>> {
    let mut script = Vec::new();
    writeln!(
        script,
        "commit refs/heads/{}\nmark :1\ncommitter {IDENTITY}",
        options.branch
    )?;
    write_data(&mut script, b"Publish\n")?;
    if let Some(parent) = parent {
        writeln!(script, "from refs/heads/{parent}^0")?;
    }
    writeln!(script, "deleteall")?;
    for (path, content) in files {
        writeln!(
            script,
            "M 100{:o} inline {}",
            mode_of(content.as_ref()),
            quoted(path.as_ref())
        )?;
        write_data(&mut script, content.as_ref())?;
    }
    for (path, target) in options.symlinks {
        writeln!(script, "M 120000 inline {}", quoted(path))?;
        write_data(&mut script, target.as_bytes())?;
    }
    for (path, commit) in options.submodules {
        writeln!(script, "M 160000 {commit} {}", quoted(path))?;
    }
    writeln!(script)?;
    for tag in options.tags {
        writeln!(script, "reset refs/tags/{tag}\nfrom :1\n")?;
    }
    for tag in options.annotated_tags {
        writeln!(script, "tag {tag}\nfrom :1\ntagger {IDENTITY}")?;
        write_data(&mut script, b"Release\n")?;
    }
    writeln!(script, "get-mark :1")?;
    Ok(script)
}

fn write_data(script: &mut Vec<u8>, data: &[u8]) -> io::Result<()> {
    writeln!(script, "data {}", data.len())?;
    script.write_all(data)?;
    writeln!(script)
}

fn quoted(path: &str) -> String {
    format!(
        "\"{}\"",
        path.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}
