//! Files of `name = value` lines, or their JSON form: variable files and `-backend-config` files.
//!
//! They hold secrets, so no error quotes a line.

use super::error::{ConfigError, ConfigFault};
use super::expression::Deferred;
use super::files::Files;
use crate::format::outline::{self, Body, no_blocks};
use crate::format::syntax_error::InvalidFile;
use crate::model::diagnostic::Place;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Variables,
    /// Such a file may also hold a block, such as `workspaces`.
    Backend,
}

impl Purpose {
    fn name(self) -> &'static str {
        match self {
            Self::Variables => "variables",
            Self::Backend => "backend configuration",
        }
    }
}

/// The file's names and values. A block is given as an object.
pub fn read(
    path: &str,
    files: &dyn Files,
    purpose: Purpose,
) -> Result<Vec<(String, Deferred)>, ConfigError> {
    let Some(source) = files.read(path)? else {
        return Err(ConfigFault::MissingFile {
            purpose: purpose.name(),
            path: path.to_owned(),
        }
        .into());
    };
    let body =
        outline::parse_file(path, &source, no_blocks).map_err(InvalidFile::without_snippet)?;

    let mut settings = arguments(&body);
    for block in &body.blocks {
        if purpose != Purpose::Backend {
            let place = Place::span(path, &source, block.span.clone()).without_snippet();
            return Err(ConfigFault::UnexpectedBlock {
                purpose: purpose.name(),
            }
            .at(place));
        }
        settings.push((
            block.kind.to_string(),
            Deferred::Block(arguments(&block.body)),
        ));
    }
    Ok(settings)
}

fn arguments(body: &Body<'_>) -> Vec<(String, Deferred)> {
    body.attributes
        .iter()
        .map(|attribute| (attribute.name.to_string(), Deferred::new(&attribute.value)))
        .collect()
}
