//! A checkout with its machine and its servers, to which changes happen.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use proptest::sample::Index;

use super::steps::{Change, Damage, Manner, Publication};
use crate::support::files::Tree;
use crate::support::hcl::{module, provider, registry_module};
use crate::support::*;

/// The checkout and the reference lie side by side in the sandbox's repository.
const REFERENCE: &str = "reference";
const CHECKOUTS: [&str; 2] = ["here", "there"];

pub struct World {
    sandbox: Sandbox,
    checkout: &'static str,
    flags: BTreeSet<&'static str>,
    variables: BTreeMap<&'static str, &'static str>,
    first_commit: String,
    /// The zips of `alpha`, by version.
    zips: BTreeMap<String, ProviderPackage>,
    /// Counts publications, so that each has a content of its own.
    edition: usize,
}

impl World {
    /// Both roots have been initialised once.
    pub fn new() -> Self {
        let mut world = Self {
            sandbox: Sandbox::new(),
            checkout: CHECKOUTS[0],
            flags: BTreeSet::new(),
            variables: BTreeMap::new(),
            first_commit: String::new(),
            zips: BTreeMap::new(),
            edition: 0,
        };
        world.stock_servers();
        world.set_up_machine();
        world.write_checkout();
        world.run("init -recursive").ok();
        world
    }

    fn stock_servers(&mut self) {
        self.sandbox.publish_provider("beta", "1.0.0");
        self.release();
        self.release();
        self.first_commit = self.commit("tools", &["v1"]);
        self.commit("tools", &[]);
        self.commit("fork", &["v1"]);
        self.publish_archive();
    }

    fn set_up_machine(&mut self) {
        let outside = |path| self.sandbox.outside(path);
        files::write(&outside("absolute/main.tf"), "");
        files::write(&outside("home/crlf.gitconfig"), "[core]\nautocrlf = true\n");
        // Like a version manager's shim, the wrapper follows a pin file.
        let shim = r#"test "$1" = version || exit 1
if test -f .terraform-version; then echo "Terraform v$(cat .terraform-version)"
else cat "$HOME/terraform.version"; fi"#;
        files::write_script(&outside("bin/terraform"), shim);
        let wrapper = r#"test "$1" = version && cat "$HOME/tofu.version""#;
        files::write_script(&outside("bin/tofu"), wrapper);
        self.change(&Change::Engine("terraform", "Terraform v1.15.5"));
        self.change(&Change::Engine("tofu", "OpenTofu v1.11.5"));
        self.change(&Change::ToggleMirrored("1.0.0"));
    }

    fn write_checkout(&self) {
        let write = |path: &str, text: &str| files::write(&self.path(path), self.fill_in(text));
        let side = "variable \"side\" {\n  default = \"east\"\n  const   = true\n}\n";
        let by_variable = side.to_owned() + &module("side", "../../modules/${var.side}");
        for root in ["envs/a", "envs/b"] {
            let outer = module("outer", "../../modules/outer");
            write(&format!("{root}/main.tf"), &outer);
            write(&format!("{root}/chosen.tfvars"), "side = \"west\"\n");
            let git = module("git", "git::{url}git/tools.git?ref=v1");
            write(&format!("{root}/git.tf"), &git);
        }
        write("envs/a/side.tf", &by_variable);
        write(
            "envs/a/side.tofu",
            &by_variable.replace("  const   = true\n", ""),
        );
        write("envs/b/app.tf", &registry_module("app", ">= 1.0.0"));
        let recent = "terraform {\n  required_version = \">= 1.11.0\"\n}\n";
        write("envs/b/version.tf", recent);
        let current = module("local", "../../modules/current");
        write("envs/b/local.tf", &current);
        write("modules/outer/main.tf", "");
        write("modules/outer/net.tf", &registry_module("net", "1.0.0"));
        write("modules/outer/providers.tf", &provider("alpha", ">= 1.0.0"));
        write("modules/east/main.tf", "");
        write(
            "modules/west/main.tf",
            &module("zip", "{url}latest.zip").replace("\"zip\"", "\"own\""),
        );
        write("shared/one.txt", &module("linked", "../../modules/east"));
        write("shared/two.txt", &module("linked", "../../modules/west"));
        link(&self.path("modules/current"), "east");
        link(&self.path("shared/current.txt"), "one.txt");
    }

    /// Publishes the next major version of `alpha`, `net` and `app`. Each `app` lies in another
    /// folder of its package, and has a local call, a remote call and a provider of its own.
    fn release(&mut self) {
        let major = self.zips.len() + 1;
        let version = format!("{major}.0.0");
        let zip = self.sandbox.publish_provider("alpha", &version);
        self.sandbox.publish_module("net", &version);

        let calls = module("part", "./part") + &registry_module("net", &version);
        let package = [
            (format!("v{major}/main.tf"), calls),
            (format!("v{major}/part/main.tf"), provider("beta", "1.0.0")),
        ];
        let registry = &self.sandbox.registry;
        let url = registry
            .publish_archive(&format!("app-{version}.tar.gz"), &package)
            .unwrap();
        registry.publish_module_location("acme/app/any", &version, &format!("{url}//v{major}"));
        self.zips.insert(version, zip);
    }

    fn next_edition(&mut self) -> [(&'static str, String); 3] {
        self.edition += 1;
        let mark = format!("# edition {}\n", self.edition);
        [
            ("main.tf", mark.clone() + &module("sub", "./sub")),
            ("sub/main.tf", mark),
            ("boot.sh", "#!/bin/sh\necho hello\n".to_owned()),
        ]
    }

    fn commit(&mut self, repository: &str, tags: &[&str]) -> String {
        let files = self.next_edition();
        let options = CommitOptions {
            tags,
            symlinks: &[("start.sh", "boot.sh")],
            ..CommitOptions::default()
        };
        let registry = &self.sandbox.registry;
        registry.commit_with(repository, &files, &options).unwrap()
    }

    fn publish_archive(&mut self) {
        let files = self.next_edition();
        let registry = &self.sandbox.registry;
        registry.publish_archive("latest.zip", &files).unwrap();
    }

    fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix("../../") {
            Some(path) => self.sandbox.outside(path),
            None => self.sandbox.path(self.checkout).join(path),
        }
    }

    fn fill_in(&self, text: &str) -> String {
        let machine = self.sandbox.outside("").display().to_string();
        text.replace("{url}", &self.sandbox.registry.url(""))
            .replace("{commit}", &self.first_commit)
            .replace("{machine}", machine.trim_end_matches('/'))
    }

    pub fn change(&mut self, change: &Change) {
        match change {
            Change::Write(path, text, manner) => {
                write(&self.path(path), &self.fill_in(text), *manner);
            }
            Change::Remove(path) => files::remove(&self.path(path)),
            Change::Link(path, target) => link(&self.path(path), target),
            Change::Move(from, to) => replace(&self.path(from), &self.path(to), rename),
            Change::Copy(from, to) => replace(&self.path(from), &self.path(to), files::copy),
            Change::MoveCheckout => {
                let from = self.sandbox.path(self.checkout);
                self.checkout = CHECKOUTS[usize::from(self.checkout == CHECKOUTS[0])];
                rename(&from, &self.sandbox.path(self.checkout));
            }
            Change::RestoreCheckoutAndCache => {
                let saved = self.sandbox.outside("saved");
                for folder in [self.sandbox.path(self.checkout), self.sandbox.cache()] {
                    files::copy(&folder, &saved);
                    replace(&saved, &folder, rename);
                }
            }
            Change::ToggleFlag(flag) => {
                if !self.flags.remove(flag) {
                    self.flags.insert(flag);
                }
            }
            Change::Variable(name, value) => {
                self.variables.remove(name);
                self.variables.extend(value.map(|value| (*name, value)));
            }
            Change::GitConfig(text) => {
                files::write(&self.sandbox.outside("home/.gitconfig"), self.fill_in(text));
            }
            Change::CliConfig(text) => self.sandbox.configure(&self.fill_in(text)),
            Change::ToggleMirrored(version) => {
                let zip = &self.zips[*version];
                let name = format!("mirror/{HOST}/acme/alpha/{}", zip.filename);
                let path = self.sandbox.outside(&name);
                if fs::remove_file(&path).is_err() {
                    files::write(&path, fs::read(&zip.file).unwrap());
                }
            }
            Change::Engine(name, version) => {
                let path = self.sandbox.outside(&format!("home/{name}.version"));
                files::write(&path, format!("{version}\n"));
            }
            Change::Publish(Publication::Release) => self.release(),
            Change::Publish(Publication::Commit) => drop(self.commit("tools", &[])),
            Change::Publish(Publication::Archive) => self.publish_archive(),
            Change::DamageCache(file, kind) => damage(&self.sandbox.cache(), file, *kind),
            Change::DamageBelow(path, file, kind) => damage(&self.path(path), file, *kind),
        }
    }

    fn start(&self, checkout: &str, cache: &Path, command: &str) -> Running {
        let mut arguments = format!("-chdir={checkout} {command}");
        if command.starts_with("init") {
            arguments += " -explain";
            for flag in &self.flags {
                arguments += &format!(" '{}'", self.fill_in(flag));
            }
        }
        let mut call = self.sandbox.tfinit(&arguments);
        for (name, value) in &self.variables {
            call = call.env(name, value);
        }
        call.env("TFINIT_CACHE_DIR", cache).spawn()
    }

    pub fn run(&self, command: &str) -> Run {
        self.start(self.checkout, &self.sandbox.cache(), command)
            .wait()
    }

    /// Also runs `command` in a copy of the checkout that has no stamps, with an empty cache.
    pub fn run_beside_reference(&self, command: &str) -> (Run, Run) {
        let reference = self.sandbox.path(REFERENCE);
        files::copy(&self.sandbox.path(self.checkout), &reference);
        for path in files::below(&reference) {
            if path.ends_with("tfinit.stamp") {
                files::remove(&path);
            }
        }
        let empty_cache = self.sandbox.outside("empty-cache");
        files::remove(&empty_cache);

        let expected = self.start(REFERENCE, &empty_cache, command);
        (self.run(command), expected.wait())
    }

    pub fn differences_from_reference(&self) -> String {
        let tree = |folder| Tree::of(&self.sandbox.path(folder));
        tree(self.checkout).differences(&tree(REFERENCE))
    }
}

fn write(path: &Path, text: &str, manner: Manner) {
    let earlier_time = path.metadata().and_then(|found| found.modified());
    match manner {
        Manner::InPlace => files::write(path, text),
        Manner::ByRename => {
            let draft = path.with_extension("draft");
            files::write(&draft, text);
            rename(&draft, path);
        }
        Manner::KeepingItsTime => {
            files::write(path, text);
            if let Ok(time) = earlier_time {
                set_modified(path, time);
            }
        }
    }
}

fn set_modified(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

fn rename(from: &Path, to: &Path) {
    fs::rename(from, to).unwrap();
}

fn link(path: &Path, target: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    files::remove(path);
    symlink(target, path).unwrap();
}

/// Does nothing if an earlier change has taken `from` away.
fn replace(from: &Path, to: &Path, transfer: fn(&Path, &Path)) {
    if from.exists() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        files::remove(to);
        transfer(from, to);
    }
}

fn damage(below: &Path, file: &Index, kind: Damage) {
    let candidates = files::below(below);
    if candidates.is_empty() {
        return;
    }
    let path = file.get(&candidates);
    println!("{kind:?}: {}", path.display());
    match kind {
        Damage::Remove => files::remove(path),
        Damage::Empty => fs::write(path, "").unwrap(),
        Damage::FlipBit => {
            let mut bytes = fs::read(path).unwrap();
            let middle = bytes.len() / 2;
            if let Some(byte) = bytes.get_mut(middle) {
                *byte ^= 1;
            }
            fs::write(path, bytes).unwrap();
        }
        Damage::DropMode => fs::set_permissions(path, fs::Permissions::from_mode(0o644)).unwrap(),
        Damage::Touch => set_modified(path, SystemTime::now()),
    }
}
