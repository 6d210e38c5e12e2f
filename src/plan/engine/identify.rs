//! Asks a chosen program which engine it is.

use super::choice::{Choice, EngineChooser};
use crate::plan::root::Root;
use crate::query::engine::{EngineFile, WrappedEngine};
use crate::query::{Context, QueryError};
use crate::scheduler::Unkeyed;
use crate::source::engine::{Engine, EngineError};

#[derive(Clone, Copy, PartialEq)]
pub enum Inquiry {
    Version,
    /// For questions about dependencies, which a root has even if its engine is too old for it or cannot run.
    VersionIfKnown,
    /// For listings, which must work where the engine cannot run.
    FlavorOnly,
}

/// `required_versions` are the root module's, by which a version manager may choose.
pub async fn identify(
    cx: &Context,
    engines: &EngineChooser,
    root: &Root,
    choice: &Choice,
    required_versions: &[String],
) -> Result<Engine, QueryError> {
    if let Some(name) = &choice.missing {
        return Err(EngineError::NotOnPath(name.clone()).into());
    }
    let Some(binary) = choice.binary.clone() else {
        return Ok(Engine::assumed(choice.flavor, None));
    };
    let own = cx.ask(EngineFile(binary.clone())).await?;
    let is_wrapped = own.is_none();
    let (flavor, version) = match own {
        Some(identity) => identity,
        None => {
            let behind = WrappedEngine {
                wrapper: binary.clone(),
                pins: engines.pins(&root.path).digests(),
                required_versions: required_versions.to_vec(),
                root: Unkeyed(root.path.clone()),
                root_label: Unkeyed(root.label(".")),
            };
            cx.ask(behind).await?
        }
    };
    Ok(Engine {
        flavor,
        version: Some(version),
        binary: Some(binary),
        is_wrapped,
    })
}
