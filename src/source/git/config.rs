//! The user's git configuration, with its conditional includes read but not yet decided.
//!
//! git decides `includeIf "gitdir:..."` only for a repository that exists, and the engine's clone
//! never does. So git reads the files, and the conditions are decided here.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::command::local_command;
use super::error::GitError;
use super::pattern::Pattern;
use crate::config::environment::Environment;
use crate::model::slash_path;
use crate::os::RealPath;
use crate::source::child::{ChildError, Children, time_limits};

/// git stops at the same depth.
const DEEPEST_INCLUDE: usize = 10;

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Entry {
    /// `SECTION.[SUBSECTION.]NAME`, in lower case but for the subsection.
    pub key: String,
    /// A key without a value means true.
    pub value: Option<String>,
}

/// Entries that count always, or only for a remote whose address matches.
#[derive(Clone, Serialize)]
pub(super) struct Section {
    pub url_pattern: Option<Pattern>,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub(super) struct Config(Vec<Item>);

enum Item {
    Entry(Entry),
    /// A broken file matters only where the condition holds.
    Include(Condition, Result<Config, GitError>),
}

enum Condition {
    GitDir(Pattern),
    RemoteUrl(Pattern),
    /// It never holds, because a clone is on no branch until it has all been fetched.
    OnBranch,
}

pub(super) struct ConfigReader<'a> {
    pub children: &'a Children,
    pub environment: &'a Environment,
    /// Where relative names of configuration files start.
    pub folder: &'a Path,
}

impl Entry {
    /// The section, the subsection if there is one, and the name.
    pub fn parts(&self) -> (&str, Option<&str>, &str) {
        let (section, rest) = self.key.split_once('.').unwrap_or((&self.key, ""));
        match rest.rsplit_once('.') {
            Some((subsection, name)) => (section, Some(subsection), name),
            None => (section, None, rest),
        }
    }

    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or("true")
    }

    /// The entry as lines of a configuration file.
    pub fn render(&self) -> String {
        let quote = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let (section, subsection, name) = self.parts();
        let header = match subsection {
            Some(subsection) => format!("[{section} {}]", quote(subsection)),
            None => format!("[{section}]"),
        };
        match &self.value {
            Some(value) => format!("{header}\n{name} = {}\n", quote(value).replace('\n', "\\n")),
            None => format!("{header}\n{name}\n"),
        }
    }
}

impl Section {
    pub fn applies_to(&self, url: &str) -> bool {
        let pattern = self.url_pattern.as_ref();
        pattern.is_none_or(|pattern| pattern.matches(url))
    }
}

impl ConfigReader<'_> {
    /// Without git there is no configuration. Its absence shows when something is fetched.
    pub fn read(&self) -> Result<Config, GitError> {
        match self.list(None, 0) {
            Err(GitError::Child(ChildError::NotInstalled { .. })) => Ok(Config::default()),
            outcome => outcome,
        }
    }

    fn list(&self, file: Option<&Path>, depth: usize) -> Result<Config, GitError> {
        let mut command = local_command();
        command
            .args(["config", "--list", "--includes", "--show-origin", "-z"])
            .current_dir(self.folder)
            // A clone does not read the configuration of a repository around it.
            .env("GIT_DIR", "/dev/null");
        if let Some(file) = file {
            command.arg("--file").arg(file);
        }
        let output = self
            .children
            .run(&mut command, Some(time_limits::GIT_CONFIG))?;
        if !output.succeeded {
            let stderr = output.stderr;
            return Err(GitError::InvalidConfig { stderr });
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut fields = listing.split('\0');
        let mut items = Vec::new();
        while let (Some(origin), Some(pair)) = (fields.next(), fields.next()) {
            let mut halves = pair.splitn(2, '\n').map(str::to_owned);
            let entry = Entry {
                key: halves.next().unwrap_or_default(),
                value: halves.next(),
            };
            let origin = self.folder.join(origin.trim_start_matches("file:"));
            match entry.parts() {
                // git has already put the file's entries in the list.
                ("include", ..) => {}
                ("includeif", Some(condition), "path") if depth < DEEPEST_INCLUDE => {
                    items.extend(self.include(condition, entry.text(), &origin, depth));
                }
                ("includeif", ..) => {}
                _ => items.push(Item::Entry(entry)),
            }
        }
        Ok(Config(items))
    }

    /// `origin` is the file that holds the include. git ignores an include of a missing file.
    fn include(&self, condition: &str, path: &str, origin: &Path, depth: usize) -> Option<Item> {
        let file = origin.parent()?.join(expand_home(path, self.environment));
        if !file.exists() {
            return None;
        }
        let condition = match condition.split_once(':')? {
            ("gitdir", pattern) => {
                Condition::GitDir(Pattern::new(&self.full_pattern(pattern, origin)?))
            }
            ("gitdir/i", pattern) => {
                Condition::GitDir(Pattern::ignoring_case(&self.full_pattern(pattern, origin)?))
            }
            ("hasconfig", rest) => {
                Condition::RemoteUrl(Pattern::new(rest.strip_prefix("remote.*.url:")?))
            }
            ("onbranch", _) => {
                return Some(Item::Include(Condition::OnBranch, Ok(Config::default())));
            }
            _ => return None,
        };
        Some(Item::Include(condition, self.list(Some(&file), depth + 1)))
    }

    /// Completes a `gitdir` pattern by the rules in git-config(1).
    fn full_pattern(&self, pattern: &str, origin: &Path) -> Option<String> {
        let literal = |folder: &Path| globset::escape(&slash_path::from_native(folder));
        let mut full = if let Some(rest) = pattern.strip_prefix("~/") {
            let home = real_path(&self.environment.home()?);
            format!("{}/{rest}", literal(&home).trim_end_matches('/'))
        } else if let Some(rest) = pattern.strip_prefix("./") {
            let folder = literal(real_path(origin).parent()?);
            format!("{}/{rest}", folder.trim_end_matches('/'))
        } else if Path::new(pattern).has_root() {
            pattern.to_owned()
        } else {
            format!("**/{pattern}")
        };
        if full.ends_with('/') {
            full += "**";
        }
        Some(full)
    }
}

impl Config {
    /// Whether two clones in different folders may see different entries.
    pub fn depends_on_folder(&self) -> bool {
        self.0.iter().any(|item| match item {
            Item::Entry(_) => false,
            Item::Include(Condition::RemoteUrl(_), included) => {
                included.as_ref().is_ok_and(Self::depends_on_folder)
            }
            Item::Include(..) => true,
        })
    }

    /// The entries that a clone in `clone_folder` would see, in order.
    pub fn sections(&self, clone_folder: Option<&Path>) -> Result<Vec<Section>, GitError> {
        let git_dir = clone_folder.map(|folder| {
            // The engine clears the clone's own place first, so a link there is not followed.
            let parent = real_path(folder.parent().unwrap_or(folder));
            let name = folder.file_name().unwrap_or_default();
            slash_path::from_native(&parent.join(name).join(".git"))
        });
        let mut sections = Vec::new();
        self.add_sections(git_dir.as_deref(), None, &mut sections)?;
        Ok(sections)
    }

    fn add_sections(
        &self,
        git_dir: Option<&str>,
        url_pattern: Option<&Pattern>,
        sections: &mut Vec<Section>,
    ) -> Result<(), GitError> {
        for item in &self.0 {
            let (included, url_pattern) = match item {
                Item::Entry(entry) => {
                    add_entry(sections, url_pattern, entry.clone());
                    continue;
                }
                Item::Include(Condition::RemoteUrl(pattern), included) => (included, Some(pattern)),
                Item::Include(Condition::GitDir(pattern), included)
                    if git_dir.is_some_and(|path| pattern.matches(path)) =>
                {
                    (included, url_pattern)
                }
                Item::Include(..) => continue,
            };
            let included = included.as_ref().map_err(Clone::clone)?;
            included.add_sections(git_dir, url_pattern, sections)?;
        }
        Ok(())
    }
}

fn add_entry(sections: &mut Vec<Section>, url_pattern: Option<&Pattern>, entry: Entry) {
    match sections.last_mut() {
        Some(last) if last.url_pattern.as_ref() == url_pattern => last.entries.push(entry),
        _ => sections.push(Section {
            url_pattern: url_pattern.cloned(),
            entries: vec![entry],
        }),
    }
}

pub(super) fn expand_home(path: &str, environment: &Environment) -> PathBuf {
    match (path.strip_prefix("~/"), environment.home()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(path),
    }
}

/// The path with its links resolved, as far as it exists.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for ancestor in path.ancestors() {
        let (Ok(mut real), Ok(rest)) = (ancestor.real_path(), path.strip_prefix(ancestor)) else {
            continue;
        };
        real.extend(rest);
        return real;
    }
    path
}
