//! Decides how much of its package each call's folder gets, once the whole module tree is known.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::error::ModuleError;
use super::needs::{self, Reacher};
use super::planned::{CopyTally, ModuleInstallation, PlannedModule};
use super::resolve::Resolver;
use super::sparse_copy::SparseCopy;
use crate::config::Files;
use crate::config::file_names;
use crate::config::file_uses::FileUses;
use crate::config::root_values::ValueSource;
use crate::config::test_file::TestFile;
use crate::format::sparse_marker::{FileNeeds, SparseMarker};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::Variable;
use crate::query::modules::{self, ModuleContent};
use crate::store::package::Package;
use crate::store::placement::Placement;
use crate::store::portion::{self, Portion};

pub(super) struct Apportioner<'a> {
    inputs: &'a Inputs,
    is_sparse: bool,
    /// By key: what the engine can reach.
    needs: BTreeMap<String, FileNeeds>,
    kept: BTreeMap<String, Arc<SparseCopy>>,
}

impl<'a> Apportioner<'a> {
    pub fn new(
        resolver: &Resolver<'a>,
        modules: &[PlannedModule],
        tests: &[TestFile],
        sharing_folders: &BTreeSet<String>,
    ) -> Self {
        let inputs = resolver.inputs;
        let is_sparse = inputs.flags().sparse == Some(true);
        let given = match is_sparse {
            true => uses_of_values(inputs, tests),
            false => FileUses::default(),
        };
        let reachers = modules.iter().map(|module| Reacher {
            within: resolver.package_around(&module.dir),
            uses: &module.module.file_uses,
            holds_root: module.dir.split('/').all(|part| matches!(part, "." | "..")),
            is_run_by_test: module.test_place.is_some(),
        });
        let reachers: Vec<_> = reachers.chain([Reacher::in_repository(&given)]).collect();
        // The data folder may be a link to one of another name.
        let modules_dir = inputs.data_dir().modules();
        let data_folders = [&modules_dir, &resolver.real_modules_dir]
            .map(|path| path.rsplit('/').nth(1).unwrap_or_default());
        let mut needs = needs::by_package(&reachers, &data_folders);
        for key in sharing_folders {
            needs.insert(key.clone(), FileNeeds::everything());
        }
        Self {
            inputs,
            is_sparse,
            needs,
            kept: resolver.kept_sparse_copies(),
        }
    }

    /// For a run that installs no module.
    pub fn require_no_new_needs(&self) -> Result<(), Problems> {
        let lacks = |(key, copy): &(&String, &Arc<SparseCopy>)| {
            let needs = self.needs.get(*key);
            needs.is_some_and(|needs| !copy.marker.needs.includes(needs))
        };
        match self.kept.iter().find(lacks) {
            Some((key, _)) => Err(ModuleError::SparseCopyLacksFiles(key.clone()).into()),
            None => Ok(()),
        }
    }

    pub async fn apportion(&self, installation: &mut ModuleInstallation) -> Result<(), Problems> {
        for (key, content) in &installation.packages {
            let (Some(package), Some(record)) =
                (content.package(), installation.manifest.0.get(key))
            else {
                continue;
            };
            if self.inputs.flags().sparse.is_none() {
                installation.copied += self.tally(key, package);
            }
            let commit = content.commit();
            let marker = SparseMarker::new(record, package.id, commit, self.wanted_by(key));
            let portion = self.portion(package, &marker).await?;
            installation.portions.insert(key.clone(), portion);
        }
        for (key, copy) in &self.kept {
            let wanted = self.wanted_by(key);
            if copy.marker.needs.includes(&wanted) {
                continue;
            }
            if let ModuleContent::Stored { package, .. } = copy.package(self.inputs).await? {
                let mut marker = copy.marker.clone();
                marker.needs.add(&wanted);
                let portion = self.portion(&package, &marker).await?;
                installation.fillings.insert(key.clone(), portion);
            }
        }
        Ok(())
    }

    fn wanted_by(&self, key: &str) -> FileNeeds {
        let needs = self.needs.get(key).filter(|_| self.is_sparse);
        needs.cloned().unwrap_or_else(FileNeeds::everything)
    }

    async fn portion(
        &self,
        package: &Arc<Package>,
        marker: &SparseMarker,
    ) -> Result<Portion, Problems> {
        let mut package = self.inputs.as_placed(package).await?;
        if self.inputs.flags().placement == Placement::Hardlink {
            let loose = modules::unpack(&self.inputs.cx, &package).await?;
            package = loose.looked_up_by(self.inputs.case());
        }
        Ok(Portion::sparse(package, &marker.needs, marker.encode()))
    }

    fn tally(&self, key: &str, package: &Package) -> CopyTally {
        let all = package.entries.len();
        let needed = self
            .needs
            .get(key)
            .and_then(|needs| portion::select(package, needs));
        CopyTally {
            all,
            needed: needed.map_or(all, |positions| positions.len()),
        }
    }
}

/// A value from outside the modules may spell a path too. A file that cannot be read has been reported already.
fn uses_of_values(inputs: &Inputs, tests: &[TestFile]) -> FileUses {
    let reader = &inputs.reader;
    let mut uses = FileUses::default();
    for (_, text) in reader.variables(Variable::Prefixed("TF_VAR_".to_owned())) {
        uses.add_text(text.as_bytes());
    }
    let listing = reader.folder(".", inputs.dialect());
    let names: Vec<_> = listing.names.iter().map(String::as_str).collect();
    let mut files = file_names::variable_files(&names);
    for source in &inputs.flags().values {
        match source {
            ValueSource::File(path) => files.push(path),
            ValueSource::Flag { text, .. } | ValueSource::Environment { text, .. } => {
                uses.add_text(text.as_bytes());
            }
        }
    }
    for path in files
        .into_iter()
        .chain(tests.iter().map(|test| test.path.as_str()))
    {
        if let Ok(Some(bytes)) = reader.read(path) {
            uses.add_text(&bytes);
        }
    }
    uses
}
