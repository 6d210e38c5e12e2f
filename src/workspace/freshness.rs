//! Checks a root's stamp. It takes no graph, no parsing and no process.

use std::path::Path;

use super::command::StampUse;
use crate::apply::stamp::{Decoded, FolderFacts, Stamp, Unsynced};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::{file_name, slash_path};
use crate::plan::Root;
use crate::plan::modules::Integrity;
use crate::plan::settings::Settings;
use crate::source::engine::Engine;
use crate::store::observation::{Base, Observation, Recheck, Seen};

#[derive(Clone)]
pub(super) enum Verdict {
    Fresh(Fresh),
    /// It may still need no work, but a task must find that out.
    InDoubt(Box<Doubt>),
    Stale(Stale),
}

#[derive(Clone)]
pub(super) struct Fresh {
    pub engine: Engine,
    pub warnings: Vec<Diagnostic>,
    /// Of each module folder, by its path from the root.
    pub facts: Vec<(String, FolderFacts)>,
}

#[derive(Clone)]
pub(super) struct Doubt {
    /// What holds if the doubt is cleared. The engine must be asked again if it is wrapped.
    pub presumed: Fresh,
    pub stamp: Stamp,
    /// The positions in the stamp of module folders whose files differ, although their meaning may not.
    pub edited: Vec<usize>,
    /// The first of those differences.
    pub edit: Option<String>,
}

#[derive(Clone)]
pub(super) struct Stale {
    pub reason: String,
    pub integrity: Integrity,
    pub unsynced: Unsynced,
}

impl Stale {
    pub fn new(reason: impl Into<String>, unsynced: Unsynced) -> Self {
        Self {
            reason: reason.into(),
            integrity: unsynced.integrity(),
            unsynced,
        }
    }
}

impl Verdict {
    /// What the stamp still knows of module folders.
    pub fn facts(&self) -> &[(String, FolderFacts)] {
        match self {
            Self::Fresh(fresh) => &fresh.facts,
            Self::InDoubt(doubt) => &doubt.presumed.facts,
            Self::Stale(_) => &[],
        }
    }
}

pub(super) fn check(root: &Root, settings: &Settings, usage: StampUse) -> Verdict {
    // The name is the shorter way to the root.
    let near = file_name::to_path(&root.name);
    match read(&near, settings, usage)
        .and_then(|stamp| check_settings(stamp, root, settings, usage))
    {
        Ok((stamp, fresh)) => check_files(*stamp, fresh, &near, settings, usage),
        Err(stale) => Verdict::Stale(stale),
    }
}

fn read(root: &Path, settings: &Settings, usage: StampUse) -> Result<Box<Stamp>, Stale> {
    if usage == StampUse::Ignore {
        return Err(Stale::new(
            "this command uses no stamps",
            Unsynced::default(),
        ));
    }
    let Ok(bytes) = std::fs::read(root.join(file_name::to_path(&settings.data_dir.stamp()))) else {
        return Err(Stale::new("it has no stamp", Unsynced::default()));
    };
    match Stamp::decode(&bytes) {
        Decoded::Current(stamp) => Ok(stamp),
        Decoded::OtherVersion(unsynced) => {
            Err(Stale::new("its stamp is of another format", unsynced))
        }
        // A stamp is written last, so if it did not survive, what was written just before may not have either.
        Decoded::Damaged => Err(Stale {
            integrity: Integrity::Unknown,
            ..Stale::new("its stamp is damaged", Unsynced::default())
        }),
    }
}

fn check_settings(
    stamp: Box<Stamp>,
    root: &Root,
    settings: &Settings,
    usage: StampUse,
) -> Result<(Box<Stamp>, Fresh), Stale> {
    let stale = |reason: &str| Stale::new(reason, stamp.unsynced.clone());
    if stamp.unsynced.is_from_earlier_boot() {
        return Err(stale(
            "the machine has restarted since its modules were copied",
        ));
    }
    if usage == StampUse::ForIntegrity {
        return Err(stale("a flag asks for it"));
    }
    let choice = settings.engines.choose(&root.path, stamp.engine.evidence);
    let engine = stamp
        .engine
        .engine_for(&choice)
        .ok_or_else(|| stale("the engine changed"))?;
    if let Some(part) = stamp.settings.first_change(settings, root, engine.flavor) {
        return Err(stale(&format!("{part} changed")));
    }
    if stamp.root != root.path.as_os_str().as_encoded_bytes() {
        return Err(stale("it has moved"));
    }
    let of_choice = choice.warning.as_ref().map(Diagnose::diagnostic);
    let warnings = stamp.warnings.iter().cloned().chain(of_choice).collect();
    Ok((
        stamp,
        Fresh {
            engine,
            warnings,
            facts: Vec::new(),
        },
    ))
}

fn check_files(
    mut stamp: Stamp,
    mut fresh: Fresh,
    root: &Path,
    settings: &Settings,
    usage: StampUse,
) -> Verdict {
    let mut checker = FileChecker {
        base: Base::open(root),
        is_touched: false,
    };
    if let Some(reason) = checker.first_change("", &mut stamp.observations) {
        return Verdict::Stale(Stale::new(reason, stamp.unsynced));
    }
    let mut edited = Vec::new();
    let mut edit = None;
    for (position, folder) in stamp.folders.iter_mut().enumerate() {
        match checker.first_change(&folder.dir, &mut folder.observations) {
            None => fresh.facts.push((folder.dir.clone(), folder.facts.clone())),
            Some(reason) => {
                edited.push(position);
                edit.get_or_insert(reason);
            }
        }
    }
    if edited.is_empty() && checker.is_touched && usage == StampUse::TrustAndRenew {
        stamp.renew(root, &settings.data_dir);
    }
    if edited.is_empty() && !fresh.engine.is_wrapped {
        return Verdict::Fresh(fresh);
    }
    Verdict::InDoubt(Box::new(Doubt {
        presumed: fresh,
        stamp,
        edited,
        edit,
    }))
}

struct FileChecker<'a> {
    base: Base<'a>,
    /// Some observation has got new times for the same content.
    is_touched: bool,
}

impl FileChecker<'_> {
    fn first_change(&mut self, dir: &str, observations: &mut [Observation]) -> Option<String> {
        for Observation { path, seen } in observations {
            match seen.recheck(&self.base, dir, path) {
                Recheck::Same => {}
                Recheck::Touched(now) => {
                    *seen = now;
                    self.is_touched = true;
                }
                Recheck::Changed => {
                    return Some(describe_change(&slash_path::join(dir, path), seen));
                }
            }
        }
        None
    }
}

fn describe_change(path: &str, seen: &Seen) -> String {
    match seen {
        Seen::Absent | Seen::NoFolder => format!("{path} appeared"),
        Seen::Listing(..) => format!("the list of files in {path} changed"),
        _ => format!("{path} changed"),
    }
}
