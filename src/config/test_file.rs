//! What a test file adds to a root: the modules of its `run` blocks, and for OpenTofu its providers.

use super::expression::constant;
use crate::format::outline::{self, Block};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::Dialect;
use crate::model::provider_version::ProviderConstraints;

#[derive(Default)]
pub struct TestFile {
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
    pub place: Place,
}

fn block_labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "run" | "provider" | "mock_provider") => Some(1),
        ("run", "module") => Some(0),
        _ => None,
    }
}

/// `path` is relative to the root.
pub fn parse(path: &str, source: &[u8], dialect: &Dialect) -> Result<TestFile> {
    let place = |block: &Block<'_>| Place::span(path, source, block.span.clone());
    let invalid = |block: &Block<'_>, detail: String| {
        Diagnostic::error("Invalid test file", detail)
            .at(place(block))
            .hint("correct the test there")
    };
    let text = |block: &Block<'_>, name: &str| {
        let value = block
            .body
            .attribute(name)
            .map(|attribute| constant(&attribute.value).and_then(|value| value.as_text()));
        value
            .map(|text| {
                text.ok_or_else(|| invalid(block, format!("The {name} must be a constant string.")))
            })
            .transpose()
    };
    let stem = path
        .strip_suffix(".tftest.hcl")
        .unwrap_or(path)
        .replace('/', ".");
    let mut file = TestFile::default();
    for block in &outline::parse_file(path, source, block_labels)?.blocks {
        match (&*block.kind, &block.labels[..]) {
            ("run", [name]) if outline::is_identifier(name) => {
                for call in block.body.blocks_of("module") {
                    let source = text(call, "source")?.ok_or_else(|| {
                        invalid(call, "This module block needs a source.".to_owned())
                    })?;
                    let key = format!("test.{stem}.{name}");
                    if file.modules.iter().any(|module| module.key == key) {
                        return Err(invalid(
                            call,
                            format!("The run {name:?} has a second module."),
                        ));
                    }
                    file.modules.push(TestModule {
                        key,
                        source,
                        version: text(call, "version")?,
                        place: place(call),
                    });
                }
            }
            ("run", _) => {
                return Err(invalid(
                    block,
                    "A run block needs one label that is a valid name.".to_owned(),
                ));
            }
            ("provider", [name]) if dialect.test_providers_are_required => {
                let constraints = text(block, "version")?
                    .map(|text| ProviderConstraints::parse(&text))
                    .transpose();
                file.providers.push((
                    name.to_string(),
                    constraints
                        .map_err(|reason| invalid(block, format!("{reason}.")))?
                        .unwrap_or_default(),
                ));
            }
            ("provider" | "mock_provider", _) if block.body.attribute("version").is_some() => {
                return Err(invalid(
                    block,
                    "A provider's version cannot be set in a test file.".to_owned(),
                ));
            }
            ("mock_provider", _) => file
                .mock_folders
                .extend(text(block, "source")?.map(|folder| (folder, place(block)))),
            _ => {}
        }
    }
    Ok(file)
}
