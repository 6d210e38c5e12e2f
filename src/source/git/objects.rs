//! Reads a commit's files straight from the objects of a shallow fetch, so that they are written only once.
//!
//! That is right only where git would write each file as it was committed. Everything else is left to a checkout.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use memchr::memmem;

use super::repository::Repository;
use crate::model::file_error::IoContext;
use crate::model::limits;
use crate::source::child::Children;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;
use crate::store::{Cache, Scratch, disk};

/// The attributes that can change a file on its way out of git, where line ends are not converted by default.
const SHAPING_ATTRIBUTES: [&str; 4] = ["crlf", "filter", "ident", "working-tree-encoding"];

/// Every object of a repository, in a file as `git cat-file --batch` prints them.
pub(super) struct Objects {
    file: Scratch,
    by_id: HashMap<Vec<u8>, Object>,
}

#[derive(Clone, Copy)]
struct Object {
    kind: ObjectKind,
    offset: u64,
    size: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum ObjectKind {
    Commit,
    Tree,
    Blob,
    Other,
}

/// What a checkout of one commit would hold.
pub(super) struct PlainTree<'a> {
    objects: &'a Objects,
    file: File,
    /// Each with its path.
    leaves: Vec<(Vec<u8>, Leaf)>,
}

enum Leaf {
    File { mode: u32, blob: Object },
    Link(Vec<u8>),
}

impl Objects {
    /// `None` on any failure, as a checkout can still be tried.
    pub fn read(children: &Children, cache: &Cache, repository: &Repository) -> Option<Self> {
        let file = cache.scratch().ok()?;
        let arguments = [
            "cat-file",
            "--batch",
            "--batch-all-objects",
            "--unordered",
            "--buffer",
        ];
        let output = disk::create_file(file.path(), 0o600).ok()?;
        let ended = children.run_into(&mut repository.command(&arguments), output);
        if !ended.ok()?.succeeded {
            return None;
        }

        let mut reader = BufReader::with_capacity(128, File::open(file.path()).ok()?);
        let mut by_id = HashMap::new();
        let mut offset = 0;
        let mut header = String::new();
        while reader.read_line(&mut header).ok()? > 0 {
            offset += header.len() as u64;
            let (id, object) = parse_header(&header, offset)?;
            by_id.insert(id, object);
            // A line break follows the content.
            offset = offset.checked_add(object.size)?.checked_add(1)?;
            reader.seek(SeekFrom::Start(offset)).ok()?;
            header.clear();
        }
        Some(Self { file, by_id })
    }

    /// `None` if the commit has anything that git treats specially, or refuses.
    pub fn plain_tree(&self, commit: &str) -> Option<PlainTree<'_>> {
        let mut tree = PlainTree {
            objects: self,
            file: File::open(self.file.path()).ok()?,
            leaves: Vec::new(),
        };
        let commit = tree.content(&hex::decode(commit).ok()?, ObjectKind::Commit)?;
        let top = commit
            .strip_prefix(b"tree ")?
            .split(|&byte| byte == b'\n')
            .next()?;
        let mut folders = vec![(Vec::new(), hex::decode(top).ok()?)];
        let mut folder_count = 0;
        while let Some((prefix, id)) = folders.pop() {
            folder_count += 1;
            // Trees that name each other twice over can spell more entries than memory holds.
            let count = folder_count + folders.len() + tree.leaves.len();
            if count as u64 > limits::ENTRIES.most || prefix.len() > 4096 {
                return None;
            }
            tree.add_folder(&prefix, &id, &mut folders)?;
        }
        Some(tree)
    }
}

impl PlainTree<'_> {
    pub fn copy_to(mut self, builder: &mut PackageBuilder) -> Result<(), PackageError> {
        for (path, leaf) in &self.leaves {
            match leaf {
                Leaf::Link(target) => builder.add_link(path, target)?,
                Leaf::File { mode, blob } => {
                    builder.check_declared_size(blob.size)?;
                    self.file
                        .seek(SeekFrom::Start(blob.offset))
                        .context("read", self.objects.file.path())?;
                    builder.add_file(path, *mode, &mut (&self.file).take(blob.size))?;
                }
            }
        }
        builder.order_as_checkout();
        Ok(())
    }

    /// A tree holds `MODE NAME\0ID` for each entry. `folders` gets the path and id of each tree in it.
    fn add_folder(
        &mut self,
        prefix: &[u8],
        id: &[u8],
        folders: &mut Vec<(Vec<u8>, Vec<u8>)>,
    ) -> Option<()> {
        let listing = self.content(id, ObjectKind::Tree)?;
        let mut rest = &listing[..];
        let mut names = HashSet::new();
        while !rest.is_empty() {
            let (head, tail) = rest.split_at(memchr::memchr(0, rest)?);
            let (mode, name) = head.split_at(memchr::memchr(b' ', head)?);
            let name = &name[1..];
            let (entry_id, tail) = tail[1..].split_at_checked(id.len())?;
            rest = tail;

            if !is_ordinary_name(name) || !names.insert(name) {
                return None;
            }
            if name.eq_ignore_ascii_case(b".gitattributes") {
                let attributes = self.content(entry_id, ObjectKind::Blob)?;
                let is_set = |word: &&str| memmem::find(&attributes, word.as_bytes()).is_some();
                if SHAPING_ATTRIBUTES.iter().any(is_set) {
                    return None;
                }
            }
            let path = [prefix, name].concat();
            let file = |mode| {
                let blob = self.find(entry_id, ObjectKind::Blob)?;
                Some(Leaf::File { mode, blob })
            };
            let leaf = match mode {
                b"40000" => {
                    folders.push(([&path[..], b"/"].concat(), entry_id.to_vec()));
                    continue;
                }
                b"100644" => file(0o644)?,
                b"100755" => file(0o755)?,
                b"120000" => Leaf::Link(self.content(entry_id, ObjectKind::Blob)?),
                _ => return None,
            };
            if matches!(&leaf, Leaf::Link(target) if !(1..1024).contains(&target.len()) || target.contains(&0))
            {
                return None;
            }
            self.leaves.push((path, leaf));
        }
        Some(())
    }

    fn find(&self, id: &[u8], kind: ObjectKind) -> Option<Object> {
        let object = self.objects.by_id.get(id).copied();
        object.filter(|object| object.kind == kind)
    }

    fn content(&mut self, id: &[u8], kind: ObjectKind) -> Option<Vec<u8>> {
        let object = self.find(id, kind)?;
        limits::CONFIG_FILE.check(object.size, "An object").ok()?;
        let mut bytes = vec![0; object.size as usize];
        self.file.seek(SeekFrom::Start(object.offset)).ok()?;
        self.file.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// `ID TYPE SIZE`, for the content at `offset`.
fn parse_header(line: &str, offset: u64) -> Option<(Vec<u8>, Object)> {
    let mut fields = line.trim_end().split(' ');
    let id = hex::decode(fields.next()?).ok()?;
    let kind = match fields.next()? {
        "commit" => ObjectKind::Commit,
        "tree" => ObjectKind::Tree,
        "blob" => ObjectKind::Blob,
        _ => ObjectKind::Other,
    };
    let size = fields.next()?.parse().ok()?;
    Some((id, Object { kind, offset, size }))
}

/// False for `.gitmodules`, and for all that some filesystem could take for `.git` or for another folder.
fn is_ordinary_name(name: &[u8]) -> bool {
    let mut plain: Vec<u8> = name
        .iter()
        .filter(|byte| byte.is_ascii())
        .copied()
        .collect();
    plain.make_ascii_lowercase();
    while plain.pop_if(|byte| b". ".contains(byte)).is_some() {}
    let is_only_dots = plain.is_empty() && name.is_ascii();
    let is_gits = matches!(&plain[..], b".git" | b".gitmodules");
    name.len() < 256
        && !is_only_dots
        && !is_gits
        && !name.iter().any(|byte| b"/\\:~".contains(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_git_guards_are_left_to_git() {
        for name in ["main.tf", ".github", ".gitignore", "größe", "日本", "a b"] {
            assert!(is_ordinary_name(name.as_bytes()), "{name}");
        }
        for name in [
            "",
            ".",
            "..",
            ".git",
            ".GIT. ",
            ".g\u{200c}it",
            "git~1",
            ".git:x",
            "a/b",
            "a\\b",
            ".gitmodules",
        ] {
            assert!(!is_ordinary_name(name.as_bytes()), "{name}");
        }
    }
}
