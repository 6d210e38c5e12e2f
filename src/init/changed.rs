//! `-changed-since`: the roots that any change since a merge base can reach. When in doubt, a root is in.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use futures_util::future::join_all;
use regex_lite::Regex;
use serde::Serialize;
use walkdir::WalkDir;

use super::discovery::Candidate;
use crate::config::{file_names, test_file};
use crate::format::lock_file;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::model::module_source::local_path;
use crate::model::{redact, slash_path};
use crate::scheduler::{Pool, Task};
use crate::source::git::local_command;
use crate::store::package::native_path;
use crate::task::parse::Parse;
use crate::task::{Context, Runtime, kind};

pub async fn reached_by_changes<'a>(
    cx: &Context,
    roots: Vec<&'a Candidate>,
    all: &[&Candidate],
    reference: &str,
) -> Result<Vec<&'a Candidate>> {
    let Some(first) = roots.first() else {
        return Ok(roots);
    };
    let changes = changed_paths(&first.path, reference)?;
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    // A nested root's own configuration is no concern of a root above it, unless that one calls it.
    let root_folders: HashSet<&Path> = all.iter().map(|root| root.path.as_path()).collect();
    let is_roots_own = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (name == lock_file::NAME || file_names::is_configuration(&name, cx.settings.dialect()))
            && path
                .parent()
                .is_some_and(|folder| root_folders.contains(folder))
    };
    let (own, others): (Vec<_>, Vec<_>) = changes.iter().partition(is_roots_own);
    let exact = own.iter().flat_map(|path| path.ancestors().take(2));
    let touched: HashSet<&Path> = exact
        .chain(others.iter().flat_map(|path| path.ancestors()))
        .collect();
    // A changed link or submodule changes everything below it.
    let is_touched = |path: &PathBuf| {
        touched.contains(path.as_path()) || path.ancestors().any(|above| changes.contains(above))
    };
    let reaches = join_all(roots.iter().map(|root| reach(cx, &root.path))).await;
    Ok(roots
        .into_iter()
        .zip(reaches)
        .filter(|(_, reach)| {
            reach
                .as_ref()
                .is_none_or(|paths| paths.iter().any(is_touched))
        })
        .map(|(root, _)| root)
        .collect())
}

/// Absolute paths. Renames count on both sides.
fn changed_paths(inside: &Path, reference: &str) -> Result<BTreeSet<PathBuf>> {
    let git = |folder: &Path, arguments: &[&str]| {
        let output = local_command()
            .arg("--no-optional-locks")
            .args(arguments)
            .current_dir(folder)
            .output()
            .context("run", Path::new("git"))?;
        let detail = || {
            format!(
                "`git {}` failed. {}",
                arguments.join(" "),
                String::from_utf8_lossy(&output.stderr).trim()
            )
        };
        let hint = "-changed-since needs a git checkout with the ref and enough history for a merge base; in CI, fetch with depth 0";
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(Diagnostic::error("Changes cannot be listed", detail()).hint(hint))
        }
    };
    let top =
        native_path(git(inside, &["rev-parse", "--show-toplevel"])?.trim_ascii_end()).into_owned();
    let top = top.canonicalize().context("open", &top)?;
    let base = String::from_utf8_lossy(&git(
        &top,
        &["merge-base", "--end-of-options", reference, "HEAD"],
    )?)
    .trim()
    .to_owned();
    let diff = [
        "diff",
        "--name-only",
        "--no-renames",
        "--ignore-submodules=none",
        "-z",
        &base,
    ];
    let lists = [
        git(&top, &[&diff[..], &["--"]].concat())?,
        git(&top, &[&diff[..], &["--cached", "--"]].concat())?,
        git(&top, &["ls-files", "--others", "--exclude-standard", "-z"])?,
    ];
    let names = lists
        .iter()
        .flat_map(|list| list.split(|&byte| byte == 0))
        .filter(|name| !name.is_empty())
        .map(native_path);
    Ok(names
        .filter(|name| name.iter().all(|part| part != ".terraform"))
        .map(|name| top.join(name))
        .collect())
}

/// Every path that the root may read, folders standing for all below them. `None` if that cannot be told.
async fn reach(cx: &Context, root: &Path) -> Option<BTreeSet<PathBuf>> {
    let (mut paths, mut entered, mut pending) =
        (BTreeSet::new(), HashSet::new(), vec![root.to_owned()]);
    pending.extend(test_modules(cx, root)?);
    while let Some(written) = pending.pop() {
        let real = written
            .canonicalize()
            .ok()
            .filter(|real| entered.insert(real.clone()));
        paths.insert(written);
        let Some(real) = real else { continue };
        let found = cx
            .spawn(Surroundings(real.as_os_str().as_encoded_bytes().to_vec()))
            .await
            .ok()??;
        pending.extend(found.calls.iter().cloned());
        // A path in a function call may start from the module or from the root.
        paths.extend(
            found
                .mentions
                .iter()
                .flat_map(|mention| [beside(&real, mention), beside(root, mention)]),
        );
        paths.extend(found.link_targets.iter().cloned().chain([real]));
    }
    Some(paths)
}

fn beside(folder: &Path, relative: &str) -> PathBuf {
    slash_path::join(&slash_path::from_native(folder), relative).into()
}

fn test_modules(cx: &Context, root: &Path) -> Option<Vec<PathBuf>> {
    let dialect = cx.settings.dialect();
    let mut modules = Vec::new();
    for folder in [
        root,
        &root.join(
            cx.settings
                .options
                .shape
                .test_directory
                .as_deref()
                .unwrap_or("tests"),
        ),
    ] {
        for name in folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
        {
            if !file_names::test_files(&[&name], dialect, true).is_empty() {
                let file =
                    test_file::parse(&name, &std::fs::read(folder.join(&name)).ok()?, dialect)
                        .ok()?;
                modules.extend(
                    file.modules
                        .iter()
                        .filter_map(|module| local_path(&module.source))
                        .map(|source| beside(root, &source)),
                );
            }
        }
    }
    Some(modules)
}

/// What one module folder leads to.
#[derive(Serialize)]
struct Surroundings(Vec<u8>);

struct Found {
    calls: Vec<PathBuf>,
    /// The fixed beginnings of strings that climb out of the folder, as in `file("../shared/${name}")`.
    mentions: Vec<String>,
    link_targets: Vec<PathBuf>,
}

static CLIMBING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(source"?\s*[=:]\s*)?"(?:\$\{path\.\w+\}/|\./)?(\.\.[^"$%*?\n]*)("?)"#).ok()
});

impl Task<Arc<Runtime>> for Surroundings {
    /// `None` for a folder with errors or computed sources.
    type Output = Option<Arc<Found>>;
    const KIND: &'static str = kind::SELECT;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!(
            "what {} reaches",
            redact::printable(&String::from_utf8_lossy(&self.0))
        )
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        let folder = native_path(&self.0).into_owned();
        let parsed = cx
            .spawn(Parse::new(
                folder.clone(),
                None,
                0,
                slash_path::from_native(&folder),
            ))
            .await?;
        let sources = parsed
            .module
            .calls
            .values()
            .map(|call| call.source.as_ref()?.literal.as_deref())
            .collect::<Option<Vec<_>>>();
        let (Some(sources), Some(climbing), false) =
            (sources, &*CLIMBING, parsed.module.has_errors())
        else {
            return Ok(None);
        };
        let absolute = sources
            .iter()
            .map(|source| source.trim_start_matches("file://"))
            .filter(|source| Path::new(source).is_absolute());
        let calls = parsed
            .module
            .local_sources()
            .iter()
            .map(|source| beside(&folder, source))
            .chain(absolute.map(PathBuf::from))
            .collect();

        let mut mentions = Vec::new();
        for name in &parsed.module.files {
            let text = std::fs::read(folder.join(name)).context("read", &folder.join(name))?;
            for found in climbing.captures_iter(&String::from_utf8_lossy(&text)) {
                let (path, is_whole) = (&found[2], !found[3].is_empty());
                // A module's source has been followed already, and means nothing from the root.
                if (found.get(1).is_none() || !sources.iter().any(|source| source.ends_with(path)))
                    && slash_path::escapes(path)
                {
                    mentions.push(
                        if is_whole {
                            path
                        } else {
                            path.rsplit_once('/').map_or(path, |(fixed, _)| fixed)
                        }
                        .to_owned(),
                    );
                }
            }
        }
        let entries = WalkDir::new(&folder).into_iter().filter_entry(|entry| {
            ![".terraform", ".git"]
                .iter()
                .any(|name| entry.file_name() == *name)
        });
        let targets =
            |link: walkdir::DirEntry| {
                let written = link.path().read_link().ok().zip(link.path().parent()).map(
                    |(target, parent)| {
                        slash_path::clean(&slash_path::from_native(&parent.join(target))).into()
                    },
                );
                [written, link.path().canonicalize().ok()]
            };
        let link_targets = entries
            .flatten()
            .filter(|entry| entry.path_is_symlink())
            .flat_map(targets)
            .flatten()
            .collect();
        Ok(Some(Arc::new(Found {
            calls,
            mentions,
            link_targets,
        })))
    }
}
