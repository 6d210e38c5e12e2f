//! `tfinit cache`: looks after the cache.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use super::Invocation;
use crate::init::selection::Selection;
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::provider::Platform;
use crate::report::{counted, print_data, print_message};
use crate::store::Cache;
use crate::store::maintenance::{PruneRule, Tally};
use crate::task::settings::{Goal, Options};

pub enum Action {
    Dir,
    Info { is_json: bool },
    Key(Selection),
    Verify,
    Prune(PruneRule),
    Clean,
}

pub fn run(invocation: &Invocation, action: Action) -> Result<bool> {
    let (location, cache) = (
        Cache::location(&invocation.environment, &invocation.started_in)?,
        invocation.cache()?,
    );
    let prune = |rule| {
        cache
            .prune(rule)
            .map(|removed| print_message(&format!("Removed {}\n", describe(removed))))
    };
    match action {
        Action::Dir => print_data(&format!("{}\n", location.display())),
        Action::Info { is_json } => print_data(&info(&location, cache.measure(), is_json)),
        Action::Key(selection) => print_data(&format!("{}\n", key(invocation, selection)?)),
        Action::Prune(rule) => prune(rule)?,
        Action::Clean => prune(PruneRule {
            max_age: Some(Duration::ZERO),
            max_bytes: None,
        })?,
        Action::Verify => {
            let (checked, damaged) = cache.verify()?;
            print_message(&format!("Checked {}\n", describe(checked)));
            if damaged.packages + damaged.results > 0 {
                print_message(&format!(
                    "Removed as damaged: {}\nRun `tfinit init -refresh` in roots that may share those files.\n",
                    describe(damaged)
                ));
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn describe(
    Tally {
        packages,
        results,
        bytes,
    }: Tally,
) -> String {
    format!(
        "{} and {}, {:.1} MB",
        counted(packages as usize, "package"),
        counted(results as usize, "result"),
        bytes as f64 / 1e6
    )
}

fn info(location: &Path, tally: Tally, is_json: bool) -> String {
    let Tally {
        packages,
        results,
        bytes,
    } = tally;
    match is_json {
        true => format!(
            "{}\n",
            serde_json::json!({ "dir": location.to_string_lossy(), "packages": packages, "results": results, "bytes": bytes })
        ),
        false => format!("{}\n{}\n", location.display(), describe(tally)),
    }
}

/// Changes when the set of things to download does: sources, constraints and, where there are lock files, versions.
fn key(invocation: &Invocation, selection: Selection) -> Result<String> {
    let options = Options {
        goal: Goal::ListDependencies,
        ..Options::default()
    };
    let (run, (), settings) = invocation.run(
        options,
        Selection {
            is_recursive: true,
            ..selection
        },
        |_| (),
        |(), _| (),
    )?;
    let dependencies: BTreeSet<_> = run
        .roots
        .iter()
        .flat_map(|root| &root.contents.dependencies)
        .collect();
    Ok(format!(
        "tfinit-v1-{}-{}-{:.32}",
        settings.dialect().command,
        Platform::current(),
        Digest::of_value(&dependencies)
    ))
}
