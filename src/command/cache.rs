//! `tfinit cache`: looks after the cache.

use std::time::Duration;

use serde_json::json;

use super::exit::Exit;
use super::invocation::Invocation;
use crate::model::diagnostic::Result;
use crate::report::{counted, print_data, print_message};
use crate::store::maintenance::{PruneRule, Tally};

pub fn dir(invocation: &Invocation) -> Result<Exit> {
    print_data(format!("{}\n", invocation.cache_location()?.display()))?;
    Ok(Exit::Success)
}

pub fn info(invocation: &Invocation, is_json: bool) -> Result<Exit> {
    let location = invocation.cache_location()?;
    let tally = invocation.cache()?.measure();
    let text = match is_json {
        true => json!({
            "dir": location.to_string_lossy(),
            "packages": tally.packages,
            "results": tally.results,
            "bytes": tally.bytes,
        })
        .to_string(),
        false => format!("{}\n{}", location.display(), describe(tally)),
    };
    print_data(text + "\n")?;
    Ok(Exit::Success)
}

pub fn prune(
    invocation: &Invocation,
    rule: PruneRule,
    is_dry_run: bool,
    is_json: bool,
) -> Result<Exit> {
    let cache = invocation.cache()?;
    let tally = match is_dry_run {
        true => cache.measure_prunable(rule),
        false => cache.prune(rule)?,
    };
    if is_json {
        let document = json!({
            "dry_run": is_dry_run,
            "packages": tally.packages,
            "results": tally.results,
            "bytes": tally.bytes,
        });
        print_data(format!("{document}\n"))?;
    } else {
        let verb = if is_dry_run {
            "Would remove"
        } else {
            "Removed"
        };
        print_message(&format!("{verb} {}\n", describe(tally)));
    }
    Ok(Exit::Success)
}

pub fn clean(invocation: &Invocation) -> Result<Exit> {
    let everything = PruneRule {
        max_age: Some(Duration::ZERO),
        max_bytes: None,
    };
    let removed = invocation.cache()?.prune(everything)?;
    print_message(&format!("Removed {}\n", describe(removed)));
    Ok(Exit::Success)
}

pub fn verify(invocation: &Invocation) -> Result<Exit> {
    let (checked, damaged) = invocation.cache()?.verify()?;
    print_message(&format!("Checked {}\n", describe(checked)));
    if damaged.packages + damaged.results == 0 {
        return Ok(Exit::Success);
    }
    print_message(&format!("Removed as damaged: {}\n", describe(damaged)));
    print_message("Run `tfinit init -refresh` in roots that may share those files.\n");
    Ok(Exit::Failure)
}

fn describe(tally: Tally) -> String {
    let packages = counted(tally.packages as usize, "package");
    let results = counted(tally.results as usize, "result");
    format!(
        "{packages} and {results}, {:.1} MB",
        tally.bytes as f64 / 1e6
    )
}
