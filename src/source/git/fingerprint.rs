//! Picks out the settings that shape a checkout's bytes.
//!
//! They key a cache that machines share, so they hold no secret and no path of this machine, and a
//! setting at its default counts as unset.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::config::{Entry, Section, expand_home};
use super::pattern::Pattern;
use crate::config::environment::Environment;
use crate::model::digest::Digest;
use crate::model::redact;
use crate::model::secret_url::SecretUrl;
use crate::os::{self, RealPath};
use crate::store::case::Case;

const SWITCH_VARIABLES: [&str; 2] = ["GIT_LFS_SKIP_SMUDGE", "GIT_LFS_SKIP_DOWNLOAD_ERRORS"];
const DEFAULTS: [(&str, &str); 3] = [
    ("core.autocrlf", "false"),
    ("core.eol", if os::IS_WINDOWS { "crlf" } else { "lf" }),
    ("core.symlinks", "true"),
];

#[derive(Serialize)]
pub(super) struct CheckoutSettings {
    /// Windows has other line ends, links and modes.
    is_windows: bool,
    /// git's checkout loses names on such a disk. The keys of other disks do not mention it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignores_case: bool,
    values: BTreeMap<String, String>,
    system_attributes: Vec<Digest>,
    /// The settings under each `hasconfig:remote.*.url` pattern. A submodule may match any of them.
    by_url: Vec<UrlSettings>,
}

#[derive(Serialize)]
struct UrlSettings {
    #[serde(skip)]
    pattern: Pattern,
    masked_pattern: SecretUrl,
    values: BTreeMap<String, String>,
}

impl CheckoutSettings {
    /// `case` is that of the disk on which git checks out.
    pub fn new(sections: &[Section], environment: &Environment, case: Case) -> Self {
        let mut values = BTreeMap::new();
        let mut by_url: Vec<UrlSettings> = Vec::new();
        let default_attributes = environment.xdg("XDG_CONFIG_HOME", ".config");
        if let Some(folder) = default_attributes {
            let content = describe_file(&folder.join("git/attributes"));
            values.insert("core.attributesfile".to_owned(), content);
        }
        for section in sections {
            let entries = section.entries.iter();
            let shaping: BTreeMap<_, _> = entries
                .filter_map(|entry| Some((entry.key.clone(), shaping_value(entry, environment)?)))
                .collect();
            if let Some(pattern) = &section.url_pattern {
                by_url.push(UrlSettings {
                    pattern: pattern.clone(),
                    masked_pattern: SecretUrl::new(pattern.text()),
                    values: shaping,
                });
                continue;
            }
            // The last value of a key wins, also over an earlier one under a pattern.
            for earlier in &mut by_url {
                earlier.values.retain(|key, _| !shaping.contains_key(key));
            }
            values.extend(shaping);
        }
        by_url.retain(|settings| !settings.values.is_empty());
        for name in SWITCH_VARIABLES
            .into_iter()
            .filter(|name| environment.is_on(name))
        {
            values.insert(name.to_owned(), "true".to_owned());
        }
        if let Some(tree) = environment.get("GIT_ATTR_SOURCE") {
            values.insert("attr.tree".to_owned(), tree.to_owned());
        }
        values.retain(|key, value| !value.is_empty() && !DEFAULTS.contains(&(key, value)));
        Self {
            is_windows: os::IS_WINDOWS,
            ignores_case: case == Case::Ignored,
            values,
            system_attributes: system_attributes(environment),
            by_url,
        }
    }

    /// Whether git writes files as they were committed, unless the commit's own attributes say otherwise.
    pub fn are_plain(&self) -> bool {
        // A filter acts only where an attribute names it.
        let needs_attribute = |key: &str| {
            ["filter.", "lfs.", "GIT_LFS_", "submodule."]
                .iter()
                .any(|start| key.starts_with(start))
        };
        let is_harmless = |(key, value): (&String, &String)| {
            needs_attribute(key) || (key == "core.autocrlf" && value == "input")
        };
        let by_url = self.by_url.iter().flat_map(|settings| &settings.values);
        !self.is_windows
            && self.system_attributes.is_empty()
            && self.values.iter().chain(by_url).all(is_harmless)
    }

    /// For each pattern under which a setting shapes bytes, whether `url` matches it.
    pub fn patterns_that_match(&self, url: &SecretUrl) -> Vec<bool> {
        let matches = |settings: &UrlSettings| settings.pattern.matches(url.expose());
        self.by_url.iter().map(matches).collect()
    }
}

/// The value in one spelling, if the entry can shape a checkout.
fn shaping_value(entry: &Entry, environment: &Environment) -> Option<String> {
    let text = entry.text();
    Some(match entry.parts() {
        // `input` changes what is committed. It leaves a checkout alone, but it overrules core.eol.
        ("core", None, "autocrlf" | "symlinks")
        | ("filter", Some(_), "required")
        | ("lfs", None, "skipdownloaderrors") => one_spelling(text),
        ("core", None, "eol") if text == "native" => DEFAULTS[1].1.to_owned(),
        ("core", None, "eol") => text.to_ascii_lowercase(),
        ("core", None, "attributesfile") => {
            let path = expand_home(text, environment);
            // A relative path starts from the checkout, which the commit already fixes.
            if path.has_root() {
                describe_file(&path)
            } else {
                text.to_owned()
            }
        }
        ("filter", Some(_), "smudge" | "process") => describe_filter(text, environment),
        ("lfs", None, "fetchinclude" | "fetchexclude")
        | ("attr", None, "tree")
        | ("submodule", _, "active") => text.to_owned(),
        ("submodule", Some(_), "update" | "url") => describe_command(text),
        _ => return None,
    })
}

fn one_spelling(boolean: &str) -> String {
    match boolean.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => "true".to_owned(),
        "false" | "no" | "off" | "0" | "" => "false".to_owned(),
        other => other.to_owned(),
    }
}

/// A digest of the content, or nothing for a file that is missing or empty.
fn describe_file(path: &Path) -> String {
    digest_of_file(path).map_or_else(String::new, |digest| digest.to_string())
}

fn digest_of_file(path: &Path) -> Option<Digest> {
    let found = path.metadata().ok()?;
    if !found.is_file() || found.len() == 0 {
        return None;
    }
    Digest::of_reader(File::open(path).ok()?).ok()
}

/// A filter that cannot be started leaves files as they were committed, and a script may be
/// edited, so the programs count as well as the command.
fn describe_filter(command: &str, environment: &Environment) -> String {
    let mut description = describe_command(command);
    let words = shlex::split(command).unwrap_or_default();
    let words = match &words[..] {
        [git, name, ..] if git == "git" && name == "lfs" => vec!["git-lfs".to_owned()],
        _ => words,
    };
    for (position, word) in words.iter().enumerate() {
        let path = expand_home(word, environment);
        let file = match position {
            _ if path.has_root() => Some(path).filter(|path| path.is_file()),
            0 => find_program(word, environment),
            _ => None,
        };
        if let Some(file) = file {
            description += &format!("\0{}", describe_script(&file));
        }
    }
    description
}

/// A digest of a script. Anything else is only noted as present, since machines have different
/// builds of a program, and a key must not be digested.
fn describe_script(path: &Path) -> String {
    let mut start = [0; 2];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    if read.is_ok() && start == *b"#!" {
        describe_file(path)
    } else {
        "present".to_owned()
    }
}

fn find_program(name: &str, environment: &Environment) -> Option<PathBuf> {
    std::env::split_paths(environment.get("PATH")?)
        .flat_map(|folder| os::program_files(folder.join(name)))
        .map(PathBuf::from)
        .find(|program| program.is_file())
}

/// The command without what looks like a secret, and without the folder that git-lfs is in.
fn describe_command(command: &str) -> String {
    let names_secret = |name: &str| {
        let name = name.to_ascii_lowercase();
        name == "-k"
            || ["pass", "key", "token", "secret"]
                .iter()
                .any(|word| name.contains(word))
    };
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    let mut described = Vec::new();
    let mut previous = "";
    for word in &words {
        described.push(match word.split_once('=') {
            _ if previous.starts_with('-') && names_secret(previous) => "***".to_owned(),
            Some((name, _)) if names_secret(name) => format!("{name}=***"),
            _ if word.ends_with("/git-lfs") => "git-lfs".to_owned(),
            _ if word.contains("://") => redact::urls(&SecretUrl::new(word).to_string()),
            _ => word.clone(),
        });
        previous = word;
    }
    described.join("\0")
}

/// Asking git for the place would cost a process, so this looks wherever its builds have it.
fn system_attributes(environment: &Environment) -> Vec<Digest> {
    if environment.is_on("GIT_ATTR_NOSYSTEM") {
        return Vec::new();
    }
    let mut prefixes = vec![PathBuf::from("/")];
    if let Some(git) = find_program("git", environment) {
        let real = git.real_path().unwrap_or_else(|_| git.clone());
        for path in [git, real] {
            prefixes.extend(path.ancestors().nth(2).map(Path::to_owned));
        }
    }
    let files = prefixes
        .iter()
        .map(|prefix| prefix.join("etc/gitattributes"));
    let mut digests: Vec<_> = files.filter_map(|file| digest_of_file(&file)).collect();
    digests.dedup();
    digests
}
