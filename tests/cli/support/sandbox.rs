//! A repository, a cache, a home and a registry of one test's own.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use super::files::{self, Tree};
use super::process::Call;
use super::{Delivery, HOST, ProviderOptions, ProviderPackage, Registry, Run, hcl, this_platform};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const MANIFEST: &str = ".terraform/modules/modules.json";
pub const STAMP: &str = ".terraform/tfinit.stamp";

/// All that is on the sandbox's `PATH`. git's own scripts need most of them.
const PROGRAMS: [&str; 13] = [
    "git", "sh", "rm", "cat", "cp", "basename", "dirname", "sed", "uname", "expr", "grep", "mkdir",
    "wc",
];

pub fn find_program(name: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("this test needs {name} on PATH"))
}

/// Relative paths in its methods start from the repository, which is also where tfinit starts.
pub struct Sandbox {
    pub registry: Arc<Registry>,
    pub program: PathBuf,
    base: PathBuf,
    calls: AtomicUsize,
    _folder: TempDir,
}

impl Sandbox {
    /// Its registry is empty.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let registry = Registry::start(&folder.path().join("registry")).unwrap();
        Self::around(folder, Arc::new(registry))
    }

    /// Its registry has version 1.0.0 of the provider `alpha` and of the module `net`.
    pub fn stocked() -> Self {
        let sandbox = Self::new();
        sandbox.release("1.0.0");
        sandbox
    }

    /// As `stocked`, and the repository is one root that asks for exactly those.
    pub fn pinned() -> Self {
        let sandbox = Self::stocked();
        sandbox.write("main.tf", hcl::pinned_root());
        sandbox
    }

    /// Another machine with the same registry, a copy of the repository as it is now, and an empty cache.
    pub fn twin(&self) -> Self {
        let twin = Self::around(tempfile::tempdir().unwrap(), self.registry.clone());
        files::copy(&self.path(""), &twin.outside("repo"));
        twin
    }

    fn around(folder: TempDir, registry: Arc<Registry>) -> Self {
        let base = folder.path().canonicalize().unwrap();
        for name in ["repo", "home", "tmp", "bin", "logs"] {
            fs::create_dir(base.join(name)).unwrap();
        }
        for name in PROGRAMS {
            symlink(find_program(name), base.join("bin").join(name)).unwrap();
        }
        let program = env!("CARGO_BIN_EXE_tfinit").into();
        let sandbox = Self {
            registry,
            program,
            base,
            calls: AtomicUsize::new(0),
            _folder: folder,
        };
        sandbox.configure("");
        sandbox
    }

    /// Sets what the CLI configuration holds beside the registry's `host` block.
    pub fn configure(&self, text: &str) {
        files::write(&self.outside("cli.tfrc"), self.registry.cli_config() + text);
    }

    /// Publishes this version of both `alpha` and `net`.
    pub fn release(&self, version: &str) {
        self.publish_provider("alpha", version);
        self.publish_module("net", version);
    }

    /// Gives the package for this platform.
    pub fn publish_provider(&self, name: &str, version: &str) -> ProviderPackage {
        self.publish_provider_with(name, version, &ProviderOptions::default())
    }

    pub fn publish_provider_with(
        &self,
        name: &str,
        version: &str,
        options: &ProviderOptions,
    ) -> ProviderPackage {
        let packages = self
            .registry
            .publish_provider_with(&format!("acme/{name}"), version, options)
            .unwrap();
        packages
            .into_iter()
            .find(|package| package.platform == this_platform())
            .unwrap()
    }

    /// A zip whose mark is `NAME VERSION`.
    pub fn publish_module(&self, name: &str, version: &str) {
        let files = hcl::marked(&format!("{name} {version}"));
        self.registry
            .publish_module(&format!("acme/{name}/any"), version, Delivery::Zip, &files)
            .unwrap();
    }

    pub fn git_source(&self, repository: &str, rest: &str) -> String {
        format!(
            "git::{}{rest}",
            self.registry.url(&format!("git/{repository}.git"))
        )
    }

    /// Makes the repository one root that calls `source` as the module `m`.
    pub fn call_module(&self, source: &str) {
        self.write("main.tf", hcl::module("m", source));
    }

    /// Puts an engine on `PATH` that prints `version` when asked, and otherwise runs `script`.
    pub fn install_engine(&self, name: &str, version: &str, script: &str) {
        let log = r#"echo "$*" >> "$HOME/engine.log""#;
        let body =
            format!("{log}\nif [ \"$1\" = version ]; then echo '{version}'; exit; fi\n{script}");
        files::write_script(&self.outside("bin").join(name), &body);
    }

    /// The arguments of each time that an engine ran.
    pub fn engine_calls(&self) -> Vec<String> {
        fs::read_to_string(self.outside("home/engine.log"))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.base.join("repo").join(path)
    }

    /// A path in the sandbox but not in the repository.
    pub fn outside(&self, path: &str) -> PathBuf {
        self.base.join(path)
    }

    pub fn cache(&self) -> PathBuf {
        self.outside("cache")
    }

    /// A path within the cache's current layout.
    pub fn in_cache(&self, path: &str) -> PathBuf {
        self.cache().join("tfinit-v1").join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        files::write(&self.path(path), content);
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{old:?} is not in {path}");
        self.write(path, self.read(path).replace(old, new));
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.path(path));
        assert!(bytes.is_ok(), "{path}: {bytes:?}");
        String::from_utf8_lossy(&bytes.unwrap()).into_owned()
    }

    pub fn remove(&self, path: &str) {
        files::remove(&self.path(path));
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn tree(&self) -> Tree {
        Tree::of(&self.path(""))
    }

    /// The manifest's records by key, without the root's own.
    #[track_caller]
    pub fn modules(&self, root: &str) -> BTreeMap<String, serde_json::Value> {
        let manifest: serde_json::Value =
            serde_json::from_str(&self.read(&format!("{root}/{MANIFEST}"))).unwrap();
        let records = manifest["Modules"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|record| record["Key"] != "");
        records
            .map(|record| (record["Key"].as_str().unwrap().to_owned(), record.clone()))
            .collect()
    }

    /// The mark of the module that the manifest leads to. See [`hcl::marked`].
    #[track_caller]
    pub fn mark(&self, root: &str, key: &str) -> String {
        let text = self.read(&format!(
            "{root}/{}/main.tf",
            self.modules(root)[key]["Dir"].as_str().unwrap()
        ));
        text.lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("# ")
            .to_owned()
    }

    /// `NAME VERSION` for each entry of the lock file.
    #[track_caller]
    pub fn locked(&self, root: &str) -> Vec<String> {
        let text = self.read(&format!("{root}/{LOCK_FILE}"));
        let entry = |block: &str| {
            let quoted: Vec<_> = block.split('"').collect();
            format!("{} {}", quoted[1].rsplit('/').next().unwrap(), quoted[3])
        };
        text.split("\nprovider ").skip(1).map(entry).collect()
    }

    /// Where a provider's program is installed, relative to its root.
    pub fn provider_program(name: &str, version: &str) -> String {
        let platform = this_platform();
        format!(
            ".terraform/providers/{HOST}/acme/{name}/{version}/{platform}/terraform-provider-{name}_v{version}"
        )
    }

    /// A program in the sandbox's environment, and no other.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path(""));
        let places = [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("PATH", "bin"),
            ("XDG_DATA_DIRS", "home"),
        ];
        for (name, path) in places.into_iter().chain([
            ("TFINIT_CACHE_DIR", "cache"),
            ("TF_CLI_CONFIG_FILE", "cli.tfrc"),
        ]) {
            command.env(name, self.outside(path));
        }
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_TERMINAL_PROMPT", "0");
        // Should an address ever stray from loopback, its request ends at the registry.
        command
            .env("HTTPS_PROXY", self.registry.url(""))
            .env("HTTP_PROXY", self.registry.url(""));
        command
    }

    /// Runs git in the repository.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let mut git = self.command(&self.outside("bin/git"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"]);
        files::execute(git.args(shlex::split(arguments).unwrap()))
    }

    /// `arguments` are split as a shell would. An `init` is given `-trace`.
    pub fn call(&self, program: &Path, arguments: &str) -> Call {
        let log = self
            .outside("logs")
            .join(self.calls.fetch_add(1, Ordering::Relaxed).to_string());
        let mut words = shlex::split(arguments).unwrap();
        if let Some(at) = words.iter().position(|word| word == "init") {
            words.insert(
                at + 1,
                format!("-trace={}", log.with_extension("trace").display()),
            );
        }
        let mut command = self.command(program);
        command.args(words);
        Call {
            command,
            log,
            registry: self.registry.clone(),
            input: Stdio::null(),
        }
    }

    pub fn tfinit(&self, arguments: &str) -> Call {
        self.call(&self.program, arguments)
    }

    /// As `tfinit`, under the shell's `ulimit` with these options.
    pub fn limited(&self, limit: &str, arguments: &str) -> Call {
        let script = format!(
            r#"-c 'ulimit {limit} && exec "$0" "$@"' '{}' {arguments}"#,
            self.program.display()
        );
        self.call(&self.outside("bin/sh"), &script)
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Run {
        self.tfinit(arguments).run()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        self.run(arguments).ok()
    }
}
