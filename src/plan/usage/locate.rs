//! Finds the file and line of a call, a requirement or a lock entry.

use std::collections::HashMap;
use std::fmt;
use std::sync::Mutex;

use super::calls::{Call, CallTree};
use crate::config::Files;
use crate::config::lines::FileLines;
use crate::config::module::{Call as CallBlock, Requirement, Setting, Site};
use crate::model::package_name::PackageName;
use crate::model::slash_path;
use crate::model::sync::lock;
use crate::plan::inputs::Inputs;
use crate::plan::modules::PlannedModule;

/// All roots that share a module, local or not, get the same location for its lines.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    /// The package and its version, if the file lies in one.
    pub package: Option<String>,
    /// From the top of the package, or else from the current folder.
    pub file: String,
    pub line: Option<usize>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        match &self.package {
            Some(package) => write!(f, " of {package}"),
            None => Ok(()),
        }
    }
}

pub(super) struct Locator<'p> {
    inputs: &'p Inputs,
    tree: &'p CallTree<'p>,
    /// Each file is read once, and only if a line in it is shown.
    files: Mutex<HashMap<String, FileLines>>,
}

impl<'p> Locator<'p> {
    pub fn new(inputs: &'p Inputs, tree: &'p CallTree<'p>) -> Self {
        Self {
            inputs,
            tree,
            files: Mutex::default(),
        }
    }

    pub fn source(&self, call: &Call<'p>) -> Location {
        self.argument(call, "source", |block| &block.source)
    }

    pub fn version(&self, call: &Call<'p>) -> Location {
        self.argument(call, "version", |block| &block.version)
    }

    fn argument(
        &self,
        call: &Call<'p>,
        name: &str,
        setting_of: fn(&CallBlock) -> &Option<Setting>,
    ) -> Location {
        if let Some(block) = call.caller.module.calls.get(call.name) {
            let setting = setting_of(block);
            let site = setting.as_ref().map_or(block.site, |setting| setting.site);
            return self.site(call.caller, site, &[name]);
        }
        let place = call.called.and_then(|called| called.test_place.as_ref());
        let path = place.map_or(".", |place| &place.file);
        self.in_root(path, place.map(|place| place.line))
    }

    pub fn requirement(&self, module: &'p PlannedModule, required: &Requirement) -> Location {
        self.site(module, required.site, &[&required.local_name, "version"])
    }

    /// `None` if the lock file `name` has no block with that label.
    pub fn lock_entry(&self, name: &str, label: &str) -> Option<Location> {
        let line = self.line(name, |lines| lines.of_lock_entry(label))?;
        Some(self.in_root(name, Some(line)))
    }

    fn site(&self, module: &'p PlannedModule, site: Site, arguments: &[&str]) -> Location {
        let path = module.module.file_path(&module.dir, site);
        let line = self.line(&path, |lines| lines.in_block(site.block, arguments));
        match self.in_package(module, &path) {
            Some((package, file)) => Location {
                package: Some(package),
                file,
                line,
            },
            None => self.in_root(&path, line),
        }
    }

    fn in_root(&self, path: &str, line: Option<usize>) -> Location {
        Location {
            package: None,
            file: self.inputs.reader.root.label(path),
            line,
        }
    }

    /// The package that holds the file of `module` at `path`, and the path within it.
    fn in_package(&self, module: &'p PlannedModule, path: &str) -> Option<(String, String)> {
        let mut above = self.tree.calls_above(module);
        let (name, call) = above.find_map(|call| Some((PackageName::of(&call.source)?, call)))?;
        let top = self.inputs.data_dir().module(&call.called?.key);
        let file = slash_path::below(path, &top)?.to_owned();
        match call.version() {
            Some(version) => Some((format!("{} {version}", name.short()), file)),
            None => Some((name.short().to_owned(), file)),
        }
    }

    fn line(&self, path: &str, find: impl FnOnce(&FileLines) -> Option<usize>) -> Option<usize> {
        let mut files = lock(&self.files);
        let lines = files.entry(path.to_owned()).or_insert_with(|| {
            let source = self.inputs.reader.read(path).ok().flatten();
            FileLines::parse(path, &source.unwrap_or_default())
        });
        find(lines)
    }
}
