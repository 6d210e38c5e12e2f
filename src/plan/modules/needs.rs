//! Which files of each call's package the engine can reach. When in doubt, it can reach more.

use std::collections::BTreeMap;

use crate::config::deep_listing::DeepListing;
use crate::config::file_uses::FileUses;
use crate::format::sparse_marker::FileNeeds;
use crate::model::slash_path;

/// One module of a root's tree.
pub(super) struct Reacher<'a> {
    /// The key of the call whose package holds the module, and its folder in there. `None` in the repository.
    pub within: Option<(&'a str, &'a str)>,
    pub uses: &'a FileUses,
    /// Whether its folder is the root's, or one above that.
    pub holds_root: bool,
    /// Whether a test runs it, which makes its folder `path.root`.
    pub is_run_by_test: bool,
}

impl<'a> Reacher<'a> {
    /// For text that belongs to no package.
    pub fn in_repository(uses: &'a FileUses) -> Self {
        Self {
            within: None,
            uses,
            holds_root: false,
            is_run_by_test: false,
        }
    }

    fn reaches_modules_folder(&self, data_folders: &[&str]) -> bool {
        let lists_it = match self.uses.deep_listing {
            None => false,
            Some(DeepListing::InOwnFolder) => self.holds_root,
            // In a package, it is a read like any other.
            Some(DeepListing::AboveOwnFolder) => self.within.is_none(),
            Some(DeepListing::InRoot) => true,
        };
        lists_it || data_folders.iter().any(|name| self.uses.spells_out(name))
    }
}

/// By the key of each call that has a package. `data_folders` are the last parts of the paths to the data folder.
pub(super) fn by_package(
    modules: &[Reacher<'_>],
    data_folders: &[&str],
) -> BTreeMap<String, FileNeeds> {
    // A value can travel from any module to any other.
    let may_climb = modules.iter().any(|module| module.uses.has_climbing_text);
    let mut reaches_all = modules
        .iter()
        .any(|module| module.reaches_modules_folder(data_folders));
    let mut needs: BTreeMap<String, FileNeeds> = BTreeMap::new();
    for module in modules {
        let uses = module.uses;
        let Some((key, folder)) = module.within else {
            continue;
        };
        let needs = needs.entry(key.to_owned()).or_default();
        needs.modules.insert(folder.to_owned());
        if module.is_run_by_test || uses.gives_path_away || (uses.has_computed_read && may_climb) {
            needs.add(&FileNeeds::everything());
        }
        for read in &uses.reads {
            let parts = [folder, read.as_str()].into_iter();
            let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
            let path = parts.join("/");
            // The other calls' packages lie just outside.
            reaches_all |= slash_path::escapes(&slash_path::join(".", &path));
            needs.paths.insert(path);
        }
    }
    if reaches_all {
        for needs in needs.values_mut() {
            needs.add(&FileNeeds::everything());
        }
    }
    needs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(path: &str) -> FileUses {
        let mut uses = FileUses::default();
        uses.reads.insert(path.to_owned());
        uses
    }

    /// The keys that get their whole package, where `a` and `b` each hold one module.
    fn whole(root: &FileUses, in_a: &FileUses) -> Vec<String> {
        let plain = FileUses::default();
        let modules = [
            (None, root),
            (Some(("a", "m/net")), in_a),
            (Some(("b", "")), &plain),
        ];
        let modules = modules.map(|(within, uses)| Reacher {
            within,
            ..Reacher::in_repository(uses)
        });
        let needs = by_package(&modules, &[".terraform"]).into_iter();
        let whole = needs.filter(|(_, needs)| needs.includes(&FileNeeds::everything()));
        whole.map(|(key, _)| key).collect()
    }

    #[test]
    fn a_path_that_is_given_away_reaches_its_own_package_only() {
        let mut giving = FileUses::default();
        giving.gives_path_away = true;
        assert_eq!(whole(&FileUses::default(), &giving), ["a"]);
        assert_eq!(whole(&giving, &reading("../../t")), [""; 0]);
    }

    #[test]
    fn a_read_outside_a_package_and_a_spelled_folder_reach_all() {
        let plain = FileUses::default();
        assert_eq!(whole(&plain, &reading("../../../b/f")), ["a", "b"]);
        let mut spelling = FileUses::default();
        spelling.add_text(b".terraform/modules/b");
        assert_eq!(whole(&spelling, &plain), ["a", "b"]);
    }

    #[test]
    fn a_computed_read_may_take_up_a_climb_from_anywhere() {
        let mut computed = reading("");
        computed.has_computed_read = true;
        let mut root = FileUses::default();
        assert_eq!(whole(&root, &computed), [""; 0]);
        root.add_text(b"../shared/a");
        assert_eq!(whole(&root, &computed), ["a"]);
    }
}
