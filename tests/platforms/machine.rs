//! A repository, a cache, a home and a registry of one test's own.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tfinit::internals::sample::{Delivery, HOST, ProviderPackage, Registry, this_platform};
use walkdir::WalkDir;

use crate::hcl;
use crate::run::Run;

pub const TFINIT: &str = env!("CARGO_BIN_EXE_tfinit");

/// Turns a hang into a failure. No passing test comes near it.
const DEADLINE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn with_slashes(path: &Path) -> String {
    path.to_str().unwrap().replace('\\', "/")
}

/// Paths in its methods start from a folder that holds `repo`, where tfinit starts, `home` and `bin`.
pub struct Machine {
    pub registry: Registry,
    calls: AtomicUsize,
    /// Its name has a space and a letter beyond ASCII. On macOS, the way to it has a link.
    folder: TempDir,
}

impl Machine {
    /// Its registry has version 1.0.0 of the provider `alpha` and of the module `net`.
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("tfinit tést ").unwrap();
        for name in ["repo", "home", "tmp", "bin", "logs"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        let machine = Self {
            registry: Registry::start(&folder.path().join("registry")).unwrap(),
            calls: AtomicUsize::new(0),
            folder,
        };
        // The guardian of tfinit's children is a shell.
        #[cfg(unix)]
        std::os::unix::fs::symlink("/bin/sh", machine.path("bin/sh")).unwrap();
        machine.configure("");
        machine.release("1.0.0");
        machine
    }

    /// Sets what the CLI configuration holds beside the registry's `host` block. It lies where the engines look for it.
    pub fn configure(&self, text: &str) {
        let file = match cfg!(windows) {
            true => "home/Roaming/terraform.rc",
            false => "home/.terraformrc",
        };
        self.write(file, self.registry.cli_config() + text);
    }

    /// Publishes this version of both `alpha` and `net`, and gives the package for this platform.
    pub fn release(&self, version: &str) -> ProviderPackage {
        let files = [
            ("main.tf", hcl::module("inner", "./modules/inner")),
            ("modules/inner/main.tf", format!("# net {version}\n")),
        ];
        self.registry
            .publish_module("acme/net/any", version, Delivery::Zip, &files)
            .unwrap();
        let packages = self.registry.publish_provider("acme/alpha", version);
        let mut packages = packages.unwrap().into_iter();
        packages
            .find(|package| package.platform == this_platform())
            .unwrap()
    }

    /// Puts a program on `PATH`: a batch file on Windows, and a shell script elsewhere.
    pub fn install(&self, name: &str, batch: &str, script: &str) {
        if cfg!(windows) {
            let text = format!("@echo off\n{batch}\n").replace('\n', "\r\n");
            return self.write(&format!("bin/{name}.cmd"), text);
        }
        // A file that this process had open for writing might be busy when it is run.
        let written = Command::new("sh")
            .args([
                "-c",
                r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#,
            ])
            .arg(self.path(&format!("bin/{name}")))
            .arg(script)
            .status();
        assert!(written.unwrap().success());
    }

    pub fn path(&self, path: &str) -> PathBuf {
        let mut whole = self.folder.path().to_owned();
        whole.extend(path.split('/'));
        whole
    }

    /// The default one of this system.
    pub fn cache(&self) -> PathBuf {
        self.path(match std::env::consts::OS {
            "windows" => "home/Local/tfinit",
            "macos" => "home/Library/Caches/tfinit",
            _ => "home/.cache/tfinit",
        })
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.path(path));
        assert!(bytes.is_ok(), "{path}: {bytes:?}");
        String::from_utf8_lossy(&bytes.unwrap()).into_owned()
    }

    /// The `Dir` of each record in a root's manifest, by key.
    pub fn module_folders(&self, root: &str) -> BTreeMap<String, String> {
        let text = self.read(&format!("{root}/.terraform/modules/modules.json"));
        let manifest: serde_json::Value = serde_json::from_str(&text).unwrap();
        let field = |record: &serde_json::Value, name| record[name].as_str().unwrap().to_owned();
        let records = manifest["Modules"].as_array().unwrap().iter();
        records
            .map(|record| (field(record, "Key"), field(record, "Dir")))
            .collect()
    }

    /// The content of each file in a root, but for tfinit's own records, which hold times.
    pub fn files(&self, root: &str) -> BTreeMap<String, String> {
        let top = self.path(root);
        let entries = WalkDir::new(&top).into_iter().map(Result::unwrap);
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|entry| with_slashes(entry.path().strip_prefix(&top).unwrap()))
            .filter(|name| !name.ends_with("/tfinit.stamp") && !name.ends_with("/tfinit.modules"))
            .map(|name| (name.clone(), self.read(&format!("{root}/{name}"))))
            .collect()
    }

    /// Where the program of `alpha` is installed, relative to its root.
    pub fn provider_program(version: &str) -> String {
        let folder = format!("{HOST}/acme/alpha/{version}/{}", this_platform());
        format!(".terraform/providers/{folder}/terraform-provider-alpha_v{version}{EXE_SUFFIX}")
    }

    /// A program in this machine's environment, and no other.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().current_dir(self.path("repo"));
        let places: &[_] = match cfg!(windows) {
            true => &[
                ("USERPROFILE", "home"),
                ("APPDATA", "home/Roaming"),
                ("LOCALAPPDATA", "home/Local"),
                ("TMP", "tmp"),
                ("Path", "bin"),
            ],
            false => &[("HOME", "home"), ("TMPDIR", "tmp"), ("PATH", "bin")],
        };
        for (name, path) in places {
            command.env(name, self.path(path));
        }
        if cfg!(windows) {
            let needed = ["SystemRoot", "ComSpec"].into_iter();
            command.envs(needed.filter_map(|name| Some((name, std::env::var_os(name)?))));
        }
        // Should an address ever stray from loopback, its request ends at the registry.
        command
            .env("HTTPS_PROXY", self.registry.url(""))
            .env("HTTP_PROXY", self.registry.url(""))
            .args(arguments);
        command
    }

    /// An `init` is given `-trace`.
    pub fn spawn(&self, mut command: Command) -> Running<'_> {
        let number = self.calls.fetch_add(1, Ordering::Relaxed);
        let log = self.path(&format!("logs/{number}"));
        if command.get_args().next().is_some_and(|word| word == "init") {
            command.arg(format!("-trace={}", log.with_extension("trace").display()));
        }
        let [stdout, stderr] =
            ["out", "err"].map(|stream| File::create(log.with_extension(stream)).unwrap());
        let earlier_requests = self.registry.requests().len();
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        Running {
            child: command.spawn().unwrap(),
            log,
            registry: &self.registry,
            earlier_requests,
        }
    }

    pub fn start(&self, arguments: &[&str]) -> Running<'_> {
        self.spawn(self.command(TFINIT, arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> Run {
        self.start(arguments).wait().ok()
    }
}

/// A live tfinit, which is killed if the test ends first.
pub struct Running<'a> {
    child: Child,
    log: PathBuf,
    registry: &'a Registry,
    earlier_requests: usize,
}

impl Running<'_> {
    fn read(&self, extension: &str) -> String {
        let bytes = fs::read(self.log.with_extension(extension)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        wait_until(what, || self.has_ended() || condition(self));
        let said = self.read("err");
        assert!(condition(self), "tfinit ended before {what}:\n{said}");
    }

    #[track_caller]
    pub fn wait_for_message(&mut self, text: &str) {
        self.wait_for(text, |run| run.read("err").contains(text));
    }

    #[track_caller]
    pub fn wait_for_request(&mut self, pattern: &str) {
        self.wait_for(pattern, |run| {
            let requests = run.registry.requests().split_off(run.earlier_requests);
            requests
                .iter()
                .any(|request| request.path.contains(pattern))
        });
    }

    /// Of tfinit alone, and so that it can do nothing more.
    pub fn kill(mut self) {
        assert!(!self.has_ended(), "{}", self.read("err"));
        self.child.kill().unwrap();
    }

    #[track_caller]
    pub fn wait(mut self) -> Run {
        wait_until("tfinit ends", || self.has_ended());
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: self.read("out"),
            stderr: self.read("err"),
            trace: self.read("trace"),
            requests: self.registry.requests().split_off(self.earlier_requests),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
