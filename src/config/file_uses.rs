//! Which files a module's expressions can reach, beyond its own configuration. Sparse placement goes by this.
//!
//! Only forms that are certain count as reads. Anything else that involves `path.module` may reach every file.

use std::collections::BTreeSet;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::deep_listing::DeepListing;
use super::path_read::PathRead;
use crate::format::json::Json;
use crate::format::outline::{self, Attribute, Body, Expression, References};

const PATH_MODULE: [&str; 2] = ["path", "module"];
const USUAL_DATA_FOLDER: &str = ".terraform";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileUses {
    /// Files, and folders with all below them, from the module's own folder. That one is the empty path.
    pub reads: BTreeSet<String>,
    /// Whether a part of some path that is read is computed.
    pub has_computed_read: bool,
    /// Whether `path.module` goes anywhere but straight into a function that reads.
    pub gives_path_away: bool,
    /// Whether some other text holds a `..`, which a computed part might take up.
    pub has_climbing_text: bool,
    pub deep_listing: Option<DeepListing>,
    /// Whether a computed part stands right before `/modules`.
    has_computed_data_folder: bool,
    /// For each folder that text spells before `/modules`, a checksum too short to give the text away.
    data_folders: BTreeSet<u16>,
}

impl FileUses {
    /// Most files have none of the words that matter, and are passed over quickly. JSON may escape any word.
    pub fn may_be_in(name: &str, source: &[u8]) -> bool {
        name.ends_with(".json")
            || ["path", "..", "modules", USUAL_DATA_FOLDER, "fileset"]
                .iter()
                .any(|word| contains(source, word))
    }

    pub fn add_file(&mut self, body: &Body<'_>) {
        // In JSON, a block that only a newer engine knows looks like an attribute.
        for attribute in &body.attributes {
            self.add_expression(&attribute.value);
        }
        for block in &body.blocks {
            for Attribute { name, value, .. } in &block.body.attributes {
                match (&*block.kind, &**name) {
                    ("variable" | "output", "description") => {}
                    // The module tree follows it.
                    ("module", "source") => {
                        let had_climbing_text = self.has_climbing_text;
                        self.add_expression(value);
                        self.has_climbing_text = had_climbing_text;
                    }
                    _ => self.add_expression(value),
                }
            }
            for inner in &block.body.blocks {
                self.add_nested(&inner.body);
            }
        }
    }

    /// For the text of a value that is given to a root.
    pub fn add_text(&mut self, text: &[u8]) {
        self.note_data_folders(text);
        self.has_climbing_text |= climbs(text).next().is_some();
    }

    /// Whether the text may name the modules' folder in a data folder of this name.
    pub fn spells_out(&self, data_folder: &str) -> bool {
        // The usual name is noted wherever it stands, so a computed part cannot hide it.
        let may_be_computed = self.has_computed_data_folder && data_folder != USUAL_DATA_FOLDER;
        let last_word = words(data_folder.as_bytes()).last().unwrap_or_default();
        may_be_computed || self.data_folders.contains(&short_checksum(last_word))
    }

    /// A provider may call its blocks anything, `variable` and `output` too, so no argument is passed over.
    fn add_nested(&mut self, body: &Body<'_>) {
        for attribute in &body.attributes {
            self.add_expression(&attribute.value);
        }
        for inner in &body.blocks {
            self.add_nested(&inner.body);
        }
    }

    fn add_expression(&mut self, expression: &Expression<'_>) {
        match expression {
            Expression::Native(text) => self.add_code(text, |text| {
                outline::references_in_expression(&[text, b"\n"].concat(), PATH_MODULE)
            }),
            Expression::Json(json) => self.add_json(json),
        }
    }

    fn add_json(&mut self, json: &Json<'_>) {
        match json {
            Json::String(text) => self.add_template(text),
            Json::Array(items) => items.iter().for_each(|item| self.add_json(item)),
            Json::Object(members) => {
                for (key, value) in members {
                    self.add_template(key);
                    self.add_json(value);
                }
            }
            Json::Null | Json::Bool(_) | Json::Number(_) => {}
        }
    }

    fn add_template(&mut self, text: &str) {
        self.add_code(text.as_bytes(), |text| {
            outline::references_in_template(text, PATH_MODULE)
        });
    }

    fn add_code(&mut self, text: &[u8], find: impl Fn(&[u8]) -> Option<References>) {
        self.note_data_folders(text);
        self.deep_listing = self.deep_listing.max(DeepListing::in_code(text));
        let may_refer = PATH_MODULE.iter().all(|word| contains(text, word));
        let references = if may_refer {
            find(text)
        } else {
            Some(References::default())
        };
        self.gives_path_away |= references.is_none();

        let mut climbing: BTreeSet<usize> = climbs(text).collect();
        let References { spans, names } = references.unwrap_or_default();
        for reference in spans {
            let Some(read) = PathRead::at(text, reference, &names) else {
                self.gives_path_away = true;
                continue;
            };
            self.reads.extend(read.paths);
            self.has_computed_read |= read.is_computed;
            for at in read.literal {
                climbing.remove(&at);
            }
        }
        self.has_climbing_text |= !climbing.is_empty();
    }

    fn note_data_folders(&mut self, text: &[u8]) {
        if !contains(text, "modules") && !contains(text, USUAL_DATA_FOLDER) {
            return;
        }
        self.has_computed_data_folder |= memmem::find_iter(text, "}/modules").any(|at| {
            let known = ["path.module", "path.root", "path.cwd"];
            !known
                .iter()
                .any(|path| text[..at].ends_with(path.as_bytes()))
        });
        let mut previous: &[u8] = b"";
        for word in words(text) {
            // The usual data folder counts by itself, as the rest of the path may be joined to it elsewhere.
            if word == USUAL_DATA_FOLDER.as_bytes() {
                self.data_folders.insert(short_checksum(word));
            } else if word == b"modules" {
                self.data_folders.insert(short_checksum(previous));
            }
            previous = word;
        }
    }
}

/// Where `..` stands as a part of a path, as opposed to an ellipsis.
fn climbs(text: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(text, "..").filter(|&at| {
        let before = at.checked_sub(1).map(|at| text[at]);
        before != Some(b'.') && text.get(at + 2) != Some(&b'.')
    })
}

/// The names in a text, among them each part of a path.
fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii_whitespace() || b"\"'/\\${}()=,;:".contains(byte))
        .filter(|word| !matches!(*word, b"" | b"."))
}

fn contains(text: &[u8], word: &str) -> bool {
    memmem::find(text, word.as_bytes()).is_some()
}

fn short_checksum(name: &[u8]) -> u16 {
    crc32fast::hash(name) as u16
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::grammar::block_labels;

    fn uses_in(name: &str, source: &str) -> FileUses {
        let body = outline::parse_file(name, source.as_bytes(), block_labels).unwrap();
        let mut uses = FileUses::default();
        if FileUses::may_be_in(name, source.as_bytes()) {
            uses.add_file(&body);
        }
        uses
    }

    fn uses(expression: &str) -> FileUses {
        uses_in("main.tf", &format!("locals {{\n  a = {expression}\n}}\n"))
    }

    fn reads(expression: &str) -> Vec<String> {
        let uses = uses(expression);
        assert!(!uses.gives_path_away, "{expression}");
        uses.reads.into_iter().collect()
    }

    #[test]
    fn a_literal_path_in_a_reading_function_is_read_alone() {
        assert_eq!(reads(r#"file("${path.module}/a/b.txt")"#), ["a/b.txt"]);
        assert_eq!(
            reads("templatefile (\r\n \"${ path.module }/../t\" ,\r\n {})"),
            ["../t"]
        );
        assert_eq!(reads(r#"fileset(path.module, "*.txt")"#), [""]);
        assert_eq!(reads(r#"fileset("${path.module}/p", "**")"#), ["p"]);
        assert_eq!(reads("<<E\n${filemd5(\"${path.module}/a\")}\nE"), ["a"]);
        assert_eq!(reads(r#"x ? y :file("${path.module}/a")"#), ["a"]);
    }

    #[test]
    fn a_computed_part_brings_its_folder_and_the_modules_own() {
        assert_eq!(
            reads(r#"file("${path.module}/../t/a-${var.b}/c")"#),
            ["", "../t"]
        );
        assert_eq!(
            reads(r#"file("${path.module}/t/%{if a}b%{endif}")"#),
            ["", "t"]
        );
        assert_eq!(reads(r#"file("${path.module}/t/\u0061")"#), ["", "t"]);
        assert_eq!(
            reads(r#"fileset("${path.module}/../t", var.p)"#),
            ["", "../t"]
        );
    }

    #[test]
    fn a_climb_counts_unless_it_is_in_the_literal_part_of_a_read() {
        for (expression, expected) in [
            (r#"file("${path.module}/../${var.a}")"#, false),
            (r#"file("${path.module}/..${var.a}")"#, true),
            (r#"merge(var.a...)"#, false),
            (r#""and so on...""#, false),
            (r#"file("${path.module}/${var.a}/../../b")"#, true),
            (r#"fileset(path.module, "../t/*")"#, true),
            (r#""../t""#, true),
            (r#"["..", "t"]"#, true),
        ] {
            assert_eq!(uses(expression).has_climbing_text, expected, "{expression}");
        }
        assert!(uses(r#"fileset(path.module, "../t/*")"#).has_computed_read);
        let call = uses_in("main.tf", "module \"a\" {\n source = \"../a\"\n}\n");
        assert!(!call.has_climbing_text);
    }

    #[test]
    fn any_other_use_gives_the_path_away() {
        for expression in [
            "path.module",
            "(path /* */ .\n module)",
            r#""${path.module}/a""#,
            r#"file(format("%s/a", path.module))"#,
            r#"file(coalesce(var.a, "${path.module}/a"))"#,
            r#"file("${path.module}-other/a")"#,
            r#"file("${path.module}${var.a}")"#,
            r#"file("a/${path.module}/a")"#,
            r#"file(path.module == "" ? "a" : "b")"#,
            r#"myfile("${path.module}/a")"#,
            r#"provider::p::file("${path.module}/a")"#,
            r#"templatefile("${path.module}/a", { here = path.module })"#,
            "<<E\ncd ${path.module}\nE",
            "<<E\nfile(\"${path.module}/a\")\nE",
            r#"[# file(
                "${path.module}/a", 1]"#,
        ] {
            assert!(uses(expression).gives_path_away, "{expression}");
        }
    }

    #[test]
    fn words_in_text_and_comments_are_no_use() {
        for expression in [
            r#""path.module and $${path.module}""#,
            "[ # path.module\n var.path.module, path.modules, { path = 1, module = 2 } ]",
            "<<E\npath.module\nE",
        ] {
            assert_eq!(reads(expression), [""; 0]);
        }
    }

    #[test]
    fn json_is_read_as_templates() {
        let read = r#"{"locals": {"a": [{"b": "${file(\"${path.module}\/a\")}"}]}}"#;
        let uses = uses_in("main.tf.json", read);
        assert_eq!((uses.gives_path_away, uses.reads.len()), (false, 1));
        let in_key = r#"{"resource": {"a": {"b": {"c": {"${\u0070ath.module}": 1}}}}}"#;
        assert!(uses_in("main.tf.json", in_key).gives_path_away);
    }

    #[test]
    fn the_modules_folder_is_known_however_it_is_spelled() {
        for (expression, expected) in [
            (r#""${path.root}/.terraform/modules/a""#, true),
            (r#"".terraform\\modules""#, true),
            (r#"join("/", [".terraform", "x"])"#, true),
            (r#""app.terraform.io/modules .terraform.lock.hcl""#, false),
            ("aws_iam_role.terraform.id", false),
        ] {
            assert_eq!(
                uses(expression).spells_out(".terraform"),
                expected,
                "{expression}"
            );
        }
        assert!(uses(r#""/tmp/data/modules/a""#).spells_out("data"));
        assert!(uses(r#""/tmp/my data/modules/a""#).spells_out("my data"));
        let computed = uses(r#""data-${var.stage}/modules/a""#);
        assert!(computed.spells_out("data-prod") && !computed.spells_out(".terraform"));
        assert!(!uses(r#""${path.root}/modules/a""#).spells_out("data"));
    }

    #[test]
    fn a_providers_block_is_not_taken_for_one_of_the_language() {
        let inner = "output {\n description = file(\"${path.module}/a\")\n}";
        let uses = uses_in(
            "main.tf",
            &format!("resource \"a\" \"b\" {{\n{inner}\n}}\n"),
        );
        assert!(uses.reads.contains("a"));
        let unknown = r#"{"future": {"a": {"b": "${path.module}"}}}"#;
        assert!(uses_in("main.tf.json", unknown).gives_path_away);
    }
}
