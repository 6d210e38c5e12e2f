//! What a test file adds to a root: the modules of its `run` blocks, and for OpenTofu its providers.

use std::collections::{BTreeMap, HashSet};

use super::error::{ConfigError, ConfigFault};
use super::expression::{Deferred, constant};
use crate::format::outline::{self, Block};
use crate::model::diagnostic::Place;
use crate::model::engine::Dialect;
use crate::model::provider_version::ProviderConstraints;

#[derive(Default)]
pub struct TestFile {
    pub path: String,
    pub modules: Vec<TestModule>,
    /// By local name in the root.
    pub providers: Vec<(String, ProviderConstraints)>,
    /// The `source` folders of `mock_provider` blocks, which must exist.
    pub mock_folders: Vec<(String, Place)>,
}

pub struct TestModule {
    pub key: String,
    pub source: String,
    pub version: Option<String>,
    /// The `run` block's, if the engine passes them on during init.
    pub variables: BTreeMap<String, Deferred>,
    pub place: Place,
}

fn block_labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "run" | "provider" | "mock_provider") => Some(1),
        ("run", "module" | "variables") => Some(0),
        _ => None,
    }
}

/// `path` is relative to the root.
pub fn parse(path: &str, source: &[u8], dialect: &Dialect) -> Result<TestFile, ConfigError> {
    let body = outline::parse_file(path, source, block_labels)?;
    let mut reader = Reader {
        path,
        source,
        file: TestFile {
            path: path.to_owned(),
            ..TestFile::default()
        },
        keys: HashSet::new(),
    };
    for block in &body.blocks {
        reader.block(block, dialect)?;
    }
    Ok(reader.file)
}

fn run_variables(run: &Block<'_>, dialect: &Dialect) -> BTreeMap<String, Deferred> {
    if !dialect.passes_run_variables {
        return BTreeMap::new();
    }
    let given = run
        .body
        .blocks_of("variables")
        .flat_map(|block| &block.body.attributes);
    given
        .map(|variable| (variable.name.to_string(), Deferred::new(&variable.value)))
        .collect()
}

struct Reader<'a> {
    path: &'a str,
    source: &'a [u8],
    file: TestFile,
    /// The keys of `file.modules`.
    keys: HashSet<String>,
}

impl Reader<'_> {
    fn block(&mut self, block: &Block<'_>, dialect: &Dialect) -> Result<(), ConfigError> {
        match (&*block.kind, &block.labels[..]) {
            ("run", [name]) if outline::is_identifier(name) => block
                .body
                .blocks_of("module")
                .try_for_each(|call| self.module(name, call, run_variables(block, dialect))),
            ("run", _) => Err(ConfigFault::InvalidRunName.at(self.place(block))),
            ("provider", [name]) if dialect.test_providers_are_required => {
                self.provider(name, block)
            }
            ("provider" | "mock_provider", _) if block.body.attribute("version").is_some() => {
                Err(ConfigFault::TestProviderVersion.at(self.place(block)))
            }
            ("mock_provider", _) => {
                if let Some(folder) = self.text(block, "source")? {
                    self.file.mock_folders.push((folder, self.place(block)));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn module(
        &mut self,
        run: &str,
        call: &Block<'_>,
        variables: BTreeMap<String, Deferred>,
    ) -> Result<(), ConfigError> {
        let place = self.place(call);
        let Some(source) = self.text(call, "source")? else {
            return Err(ConfigFault::TestModuleWithoutSource.at(place));
        };
        let version = self.text(call, "version")?;

        // The engines strip only this ending, so a JSON or `.tofutest` file keeps its own in the key.
        let stem = self.path.strip_suffix(".tftest.hcl").unwrap_or(self.path);
        let key = format!("test.{}.{run}", stem.replace('/', "."));
        if !self.keys.insert(key.clone()) {
            return Err(ConfigFault::SecondTestModule(run.to_owned()).at(place));
        }
        self.file.modules.push(TestModule {
            key,
            source,
            version,
            variables,
            place,
        });
        Ok(())
    }

    fn provider(&mut self, name: &str, block: &Block<'_>) -> Result<(), ConfigError> {
        let constraints = match self.text(block, "version")? {
            Some(text) => ProviderConstraints::parse(&text).map_err(|cause| {
                ConfigFault::TestProviderConstraint(cause).at(self.place(block))
            })?,
            None => ProviderConstraints::default(),
        };
        self.file.providers.push((name.to_owned(), constraints));
        Ok(())
    }

    /// `None` if the block lacks the argument.
    fn text(&self, block: &Block<'_>, name: &'static str) -> Result<Option<String>, ConfigError> {
        let Some(attribute) = block.body.attribute(name) else {
            return Ok(None);
        };
        match constant(&attribute.value).and_then(|value| value.as_text()) {
            Some(text) => Ok(Some(text)),
            None => Err(ConfigFault::TestArgumentNotConstant(name).at(self.place(block))),
        }
    }

    fn place(&self, block: &Block<'_>) -> Place {
        Place::span(self.path, self.source, block.span.clone())
    }
}
