//! The shape of the source tree: imports point down a list of layers, and no files import each other in a circle.
//! What differs by operating system lies in the lowest layer.
//!
//! A file imports the file that defines what it names, wherever that name is re-exported. A `mod`
//! line alone imports nothing, but a `use` of a child does. Unit tests are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::tarjan_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

/// From the top down. A layer may import only those after it.
const LAYERS: [&str; 16] = [
    "lib.rs",
    "internals",
    "cli",
    "command",
    "report",
    "workspace",
    "apply",
    "plan",
    "query",
    "scheduler",
    "source",
    "store",
    "config",
    "format",
    "model",
    "os",
];
/// It tests the other layers' reading of protocols, so it shares no code with them.
const SELF_CONTAINED: &str = "sample";
/// It knows no protocol, so `SELF_CONTAINED` may import it too.
const OPEN_TO_ALL: &str = "model/sync.rs";

/// Above `os`, only these files may choose code by system. The copier for Linux works on a package's handles.
const KNOW_THE_SYSTEM: [&str; 2] = ["store/placement/mod.rs", "store/placement/linux.rs"];

/// The names between `::`.
type Names = Vec<String>;

/// What one file declares and names.
#[derive(Default)]
struct Outline {
    /// Each `mod NAME;`, with the files that its attributes give it.
    children: Vec<(String, Vec<String>)>,
    /// What each `use` calls its target.
    aliases: BTreeMap<String, Names>,
    mentions: BTreeSet<Names>,
    /// Each `cfg` that names a system, and each call that gives a verbatim path on Windows.
    unportable: Vec<String>,
}

impl Outline {
    fn of(text: &str) -> Self {
        let mut outline = Self::default();
        outline.visit_file(&syn::parse_file(text).unwrap());
        outline
    }

    /// Within such a module, `super` is this file.
    fn add_inline_module(&mut self, item: &syn::ItemMod) {
        let mut inner = Self::default();
        visit::visit_item_mod(&mut inner, item);
        self.unportable.extend(inner.unportable);
        for mut names in inner.mentions {
            if names[0] == "super" {
                names[0] = "self".to_owned();
            }
            self.mentions.insert(names);
        }
    }

    fn add_condition(&mut self, name: &syn::Path, condition: String) {
        let is_cfg = ["cfg", "cfg_attr", "cfg_select"]
            .iter()
            .any(|cfg| name.is_ident(cfg));
        let names_system = ["unix", "windows", "target_os", "target_family"]
            .iter()
            .any(|word| condition.contains(word));
        if is_cfg && names_system {
            self.unportable.push(condition);
        }
    }

    fn add_use(&mut self, mut names: Names, tree: &syn::UseTree) {
        let (name, alias) = match tree {
            syn::UseTree::Path(path) => {
                names.push(path.ident.to_string());
                return self.add_use(names, &path.tree);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_use(names.clone(), item);
                }
                return;
            }
            syn::UseTree::Glob(_) => {
                self.mentions.insert(names);
                return;
            }
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(rename) => (&rename.ident, &rename.rename),
        };
        if name != "self" {
            names.push(name.to_string());
        }
        let alias = match names.last() {
            Some(last) if alias == "self" => last.clone(),
            _ => alias.to_string(),
        };
        self.aliases.insert(alias, names.clone());
        self.mentions.insert(names);
    }
}

fn text_of(attribute: &syn::Attribute) -> String {
    match &attribute.meta {
        syn::Meta::List(list) => list.tokens.to_string(),
        _ => String::new(),
    }
}

impl Visit<'_> for Outline {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let attributes: Vec<_> = item.attrs.iter().map(text_of).collect();
        let is_for_tests = |text: &String| text == "test" || text.starts_with("all (test ,");
        if attributes.iter().any(is_for_tests) {
            return;
        }
        item.attrs
            .iter()
            .for_each(|attribute| self.visit_attribute(attribute));
        if item.content.is_some() {
            return self.add_inline_module(item);
        }
        let quoted = attributes.iter().flat_map(|text| text.split('"'));
        let files = quoted.filter(|text| text.ends_with(".rs"));
        self.children
            .push((item.ident.to_string(), files.map(str::to_owned).collect()));
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.add_condition(attribute.path(), text_of(attribute));
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if call.method == "canonicalize" {
            self.unportable.push(call.method.to_string());
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(Names::new(), &item.tree);
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let names = path.segments.iter().map(|part| part.ident.to_string());
            self.mentions.insert(names.collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.add_condition(&call.path, call.tokens.to_string());
        let list = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(list).iter().flatten() {
            self.visit_expr(argument);
        }
    }
}

struct File {
    path: String,
    module: Names,
    outline: Outline,
}

/// The files of a library. One module has several if platforms differ.
struct Library(Vec<File>);

impl Library {
    /// `read` is given paths below `src`.
    fn load(read: impl Fn(&str) -> Option<String>) -> Self {
        let mut files = Vec::new();
        let mut unread = vec![("lib.rs".to_owned(), Names::new())];
        while let Some((path, module)) = unread.pop() {
            let Some(text) = read(&path) else { continue };
            let outline = Outline::of(&text);
            let folder: String = module.iter().map(|name| format!("{name}/")).collect();
            for (name, given_files) in &outline.children {
                let child = [&module[..], std::slice::from_ref(name)].concat();
                let usual_files = [format!("{name}.rs"), format!("{name}/mod.rs")];
                for file in given_files.iter().chain(&usual_files) {
                    unread.push((format!("{folder}{file}"), child.clone()));
                }
            }
            files.push(File {
                path,
                module,
                outline,
            });
        }
        Self(files)
    }

    fn file_of(&self, module: &[String]) -> Option<&File> {
        self.0.iter().find(|file| file.module == module)
    }

    /// The module that `names` is, or that defines it, as seen from `from`. `None` for another crate's.
    fn resolve(&self, from: &File, names: &[String]) -> Option<Names> {
        let mut module = from.module.clone();
        for (index, name) in names.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "self" => {}
                "super" => drop(module.pop()),
                _ => {
                    let child = [&module[..], std::slice::from_ref(name)].concat();
                    if self.file_of(&child).is_some() {
                        module = child;
                        continue;
                    }
                    let file = self.file_of(&module)?;
                    return match file.outline.aliases.get(name) {
                        // `use toml::toml` names a crate, and not itself.
                        Some(target) if target[0] == *name => None,
                        Some(target) => {
                            self.resolve(file, &[&target[..], &names[index + 1..]].concat())
                        }
                        None => (index > 0).then_some(module),
                    };
                }
            }
        }
        Some(module)
    }

    /// Pairs of an importing file and an imported one.
    fn imports(&self) -> BTreeSet<(&str, &str)> {
        let mut imports = BTreeSet::new();
        for from in &self.0 {
            let mentions = from.outline.mentions.iter();
            let modules: BTreeSet<_> = mentions
                .filter_map(|names| self.resolve(from, names))
                .filter(|module| *module != from.module)
                .collect();
            for to in self.0.iter().filter(|to| modules.contains(&to.module)) {
                imports.insert((from.path.as_str(), to.path.as_str()));
            }
        }
        imports
    }

    /// For each group of files that reach each other, the imports within it.
    fn circles(&self) -> Vec<Vec<String>> {
        let imports = self.imports();
        let mut graph = DiGraph::new();
        let paths = self.0.iter().map(|file| file.path.as_str());
        let nodes: BTreeMap<_, _> = paths.map(|path| (path, graph.add_node(()))).collect();
        for (from, to) in &imports {
            graph.add_edge(nodes[from], nodes[to], ());
        }
        let describe = |group: Vec<NodeIndex>| {
            imports
                .iter()
                .filter(|(from, to)| group.contains(&nodes[from]) && group.contains(&nodes[to]))
                .map(|(from, to)| format!("{from} -> {to}"))
                .collect()
        };
        let groups = tarjan_scc(&graph).into_iter();
        groups
            .filter(|group| group.len() > 1)
            .map(describe)
            .collect()
    }

    /// What belongs behind a function of `os`, but lies elsewhere.
    fn unportable(&self) -> Vec<String> {
        let mut found = Vec::new();
        for File { path, outline, .. } in &self.0 {
            if path.starts_with("os/") || KNOW_THE_SYSTEM.contains(&path.as_str()) {
                continue;
            }
            let mentions = outline.mentions.iter().map(|names| names.join("::"));
            let of_a_system = mentions.filter(|name| {
                ["std::os::", "rustix::", "libc::", "windows_sys::"]
                    .iter()
                    .any(|start| name.starts_with(start))
                    || name.ends_with("fs::canonicalize")
            });
            let all = of_a_system.chain(outline.unportable.iter().cloned());
            found.extend(all.map(|text| format!("{path}: {text}")));
        }
        found
    }

    fn upward_imports(&self) -> Vec<String> {
        let imports = self.imports().into_iter();
        imports
            .filter(|(from, to)| rank(from) > rank(to) && *to != OPEN_TO_ALL)
            .map(|(from, to)| format!("{from} -> {to}"))
            .collect()
    }
}

fn rank(path: &str) -> usize {
    let layer = path.split('/').next().unwrap();
    let mut layers = LAYERS.into_iter().chain([SELF_CONTAINED]);
    layers
        .position(|listed| listed == layer)
        .unwrap_or_else(|| panic!("{layer} needs a place in LAYERS"))
}

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn tfinit() -> Library {
    Library::load(|path| fs::read_to_string(sources().join(path)).ok())
}

fn library_of(files: &[(&str, &str)]) -> Library {
    Library::load(|path| {
        let (_, text) = files.iter().find(|(name, _)| *name == path)?;
        Some((*text).to_owned())
    })
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = tfinit().circles();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn imports_point_down() {
    let upward = tfinit().upward_imports();
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn what_differs_by_system_lies_in_os() {
    let unportable = tfinit().unportable();
    assert!(
        unportable.is_empty(),
        "use src/os/, such as `os::IS_WINDOWS` or `RealPath`, for {unportable:#?}"
    );
}

#[test]
fn code_for_one_system_is_found_in_any_form_but_not_in_tests() {
    let library = library_of(&[
        ("lib.rs", "mod os; mod store;"),
        ("os/mod.rs", "#[cfg(unix)] fn f() {}"),
        (
            "store/mod.rs",
            "use std::os::fd; #[cfg(not(unix))] fn f() { g(cfg!(windows)).canonicalize() }
             #[cfg(all(test, unix))] mod tests { use std::os::unix; }",
        ),
    ]);
    let expected = ["std::os::fd", "not (unix)", "canonicalize", "windows"];
    assert_eq!(
        library.unportable(),
        expected.map(|text| format!("store/mod.rs: {text}"))
    );
}

#[test]
fn no_file_escapes_these_checks() {
    let library = tfinit();
    for entry in walkdir::WalkDir::new(sources()) {
        let path = entry.unwrap().into_path();
        let is_seen = library.0.iter().any(|file| path.ends_with(&file.path));
        let below = path.strip_prefix(sources()).unwrap();
        let is_test = below
            .iter()
            .any(|part| part == "tests" || part == "tests.rs");
        let is_exempt = is_test || below == Path::new("main.rs");
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        assert!(is_seen || is_exempt || !is_rust, "{}", path.display());
    }
}

#[test]
fn a_parent_and_its_child_can_be_a_circle() {
    let library = library_of(&[
        ("lib.rs", "mod store;"),
        ("store/mod.rs", "mod a; struct S; fn f() { a::g() }"),
        ("store/a.rs", "fn g() { println!(\"{}\", super::S) }"),
    ]);
    assert_eq!(
        library.circles(),
        [["store/a.rs -> store/mod.rs", "store/mod.rs -> store/a.rs"]]
    );
}

#[test]
fn a_re_export_leads_to_the_file_that_defines_the_name() {
    let library = library_of(&[
        ("lib.rs", "mod model; mod store;"),
        (
            "model/mod.rs",
            "use crate::store::{self}; fn f(_: store::B) {}",
        ),
        (
            "store/mod.rs",
            "mod a; mod b; pub use self::{a::A, b::Inner as B};",
        ),
        ("store/a.rs", "use super::B; pub(super) struct A(B);"),
        (
            "store/b.rs",
            "pub struct Inner; mod c { use super::Inner; } #[cfg(test)] mod tests { use crate::store::A; }",
        ),
    ]);
    assert!(library.imports().contains(&("store/a.rs", "store/b.rs")));
    assert!(library.circles().is_empty());
    assert_eq!(
        library.upward_imports(),
        ["model/mod.rs -> store/b.rs", "model/mod.rs -> store/mod.rs"]
    );
}
