//! The parse task: a folder's summary, remembered by the content of its files.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;

use super::{Context, Runtime, kind};
use crate::config::file_names;
use crate::config::load::{self, Grammar};
use crate::config::module::Module;
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::digest::Digest;
use crate::model::{limits, slash_path};
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::store::disk;
use crate::store::observation::{self, Names, Observation, Seen, Stat};
use crate::store::package::Package;

#[derive(Serialize)]
pub struct Parse {
    folder: Vec<u8>,
    /// A root that another process has changed must not be answered by an earlier read.
    attempt: u32,
    #[serde(skip)]
    path: PathBuf,
    /// The stored package that the folder is part of, whose index spares reading and hashing.
    #[serde(skip)]
    package: Option<(Arc<Package>, String)>,
    #[serde(skip)]
    label: String,
}

pub struct Parsed {
    pub module: Arc<Module>,
    /// Of the summary. While it stays equal, nothing behind the parse needs to run.
    pub digest: Digest,
    /// All that an engine might read here, test and variable files included.
    pub names: Vec<String>,
    /// Relative to the folder.
    pub observations: Vec<Observation>,
}

#[derive(Serialize)]
struct Summarise<'a> {
    grammar: Grammar,
    files: &'a [(&'a str, Digest)],
}

impl Action for Summarise<'_> {
    type Answer = Module;
    const NAME: &'static str = "parse 1";
}

impl Parse {
    pub fn new(
        path: PathBuf,
        package: Option<(Arc<Package>, String)>,
        attempt: u32,
        label: String,
    ) -> Self {
        Self {
            folder: path.as_os_str().as_encoded_bytes().to_vec(),
            attempt,
            path,
            package,
            label,
        }
    }

    fn read(&self, name: &str) -> Result<(Vec<u8>, Option<Stat>)> {
        let now = SystemTime::now();
        let dangling = || {
            Diagnostic::error("Unreadable configuration file", "It is a link to nothing.")
                .hint("mend or remove the link")
        };
        let found = disk::read(&self.path.join(name), limits::CONFIG_FILE)
            .map_err(Diagnostic::from)
            .and_then(|found| found.ok_or_else(dangling));
        found
            .map(|(bytes, metadata)| (bytes, Stat::settled(&metadata, now)))
            .map_err(|error| error.at(Place::file(name)))
    }
}

impl Task<Arc<Runtime>> for Parse {
    type Output = Arc<Parsed>;
    const KIND: &'static str = kind::PARSE;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.label.clone()
    }

    async fn run(self, cx: Context) -> Result<Arc<Parsed>> {
        let (names, listing) = observation::list(&self.path, Names::Configuration)?;
        let missing = || {
            Diagnostic::error(
                "Folder not found",
                format!("{} does not exist.", self.label),
            )
            .hint("check the path")
        };
        let names = names.ok_or_else(missing)?;
        let mut observations = vec![Observation {
            path: ".".to_owned(),
            seen: listing,
        }];
        let (mut files, mut contents) = (Vec::new(), Vec::new());
        for name in file_names::module_files(
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
            cx.settings.dialect(),
        ) {
            let indexed = self
                .package
                .as_ref()
                .and_then(|(package, folder)| package.file(&slash_path::join(folder, name)));
            let (digest, stat, content) = match indexed {
                Some(facts) => (facts.digest, None, None),
                None => self
                    .read(name)
                    .map(|(bytes, stat)| (Digest::of(&bytes), stat, Some(bytes)))?,
            };
            observations.push(Observation {
                path: name.to_owned(),
                seen: Seen::File(stat, digest),
            });
            files.push((name, digest));
            contents.push(content);
        }
        let action = Summarise {
            grammar: cx.settings.engine.grammar(),
            files: &files,
        };
        let module = match cx.recall(&action) {
            Some(module) => {
                cx.answered_from_cache();
                module
            }
            None => {
                cx.because("no summary of these files is in the cache");
                let whole = |((name, _), content): (&(&str, _), Option<Vec<u8>>)| {
                    content.map_or_else(|| self.read(name).map(|(bytes, _)| bytes), Ok)
                };
                let contents = files
                    .iter()
                    .zip(contents)
                    .map(whole)
                    .collect::<Result<Vec<_>>>()?;
                let named: Vec<_> = files
                    .iter()
                    .zip(&contents)
                    .map(|((name, _), bytes)| (*name, &bytes[..]))
                    .collect();
                let module = load::load(&named, action.grammar);
                if !module.has_errors() {
                    cx.actions.save(&action, &module);
                }
                module
            }
        };
        Ok(Arc::new(Parsed {
            digest: Digest::of_value(&module),
            module: Arc::new(module),
            names,
            observations,
        }))
    }
}
