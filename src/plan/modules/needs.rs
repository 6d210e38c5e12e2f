//! Which files of each call's package the engine can reach. When in doubt, it can reach more.

use std::collections::BTreeMap;

use crate::config::file_uses::FileUses;
use crate::format::sparse_marker::FileNeeds;
use crate::model::slash_path;

/// One module of a root's tree.
pub(super) struct Reacher<'a> {
    /// The key of the call whose package holds the module, and its folder in there. `None` in the repository.
    pub within: Option<(&'a str, &'a str)>,
    pub uses: &'a FileUses,
}

/// By the key of each call that has a package. `data_folder` is the last part of the data folder's path.
pub(super) fn by_package(
    modules: &[Reacher<'_>],
    data_folder: &str,
) -> BTreeMap<String, FileNeeds> {
    // A value can travel from any module to any other.
    let may_climb = modules.iter().any(|module| module.uses.has_climbing_text);
    let mut reaches_all = modules
        .iter()
        .any(|module| module.uses.spells_out(data_folder));
    let mut needs: BTreeMap<String, FileNeeds> = BTreeMap::new();
    for Reacher { within, uses } in modules {
        let Some((key, folder)) = *within else {
            continue;
        };
        let needs = needs.entry(key.to_owned()).or_default();
        needs.modules.insert(folder.to_owned());
        if uses.gives_path_away || (uses.has_computed_read && may_climb) {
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
        let modules = modules.map(|(within, uses)| Reacher { within, uses });
        let needs = by_package(&modules, ".terraform").into_iter();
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
