//! A person at a terminal can answer git, ssh and a credentials helper, one question at a time.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use crate::support::git_host::over_ssh;
use crate::support::*;

/// Like ssh, it asks on the terminal unless it is in batch mode. It notes a second asker.
const ASK_FOR_PASSPHRASE: &str = r#"
case "$*" in *BatchMode=yes*) echo 'Permission denied (publickey).' >&2; exit 255;; esac
mkdir "$HOME/asking" || echo > "$HOME/overlap"
printf 'Passphrase: ' > /dev/tty
read -r answer < /dev/tty
rm -r "$HOME/asking"
[ "$answer" = sesame ] || { echo 'Permission denied (publickey).' >&2; exit 255; }"#;

/// `tfinit init` in a terminal of its own.
struct Session {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Session {
    fn start(repo: &Sandbox) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let terminal = rustix::fs::open(name, flags, Mode::empty()).unwrap();

        let mut command = repo.command(&repo.program);
        command
            .arg("init")
            .env_remove("GIT_TERMINAL_PROMPT")
            .env("TERM", "xterm")
            .stdin(terminal.try_clone().unwrap())
            .stdout(terminal.try_clone().unwrap())
            .stderr(terminal.try_clone().unwrap());
        let take_terminal = move || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(&terminal)?)
        };
        // SAFETY: The closure makes two system calls, and neither allocates nor locks.
        let child = unsafe { command.pre_exec(take_terminal) }.spawn().unwrap();

        let keyboard = File::from(master);
        let mut output = keyboard.try_clone().unwrap();
        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let shown = screen.clone();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self {
            child,
            keyboard,
            screen,
        }
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    /// Answers each question as often as it is asked. Gives the exit status and the number of answers.
    fn answer(&mut self, replies: &[(&str, &str)]) -> (Option<i32>, usize) {
        let mut answered = vec![0; replies.len()];
        wait_until("tfinit ends", || {
            for ((question, reply), count) in replies.iter().zip(&mut answered) {
                if self.screen().matches(question).count() > *count {
                    writeln!(self.keyboard, "{reply}").unwrap();
                    *count += 1;
                }
            }
            self.child.try_wait().unwrap().is_some()
        });
        (self.child.wait().unwrap().code(), answered.iter().sum())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn each_remote_asks_for_its_passphrase_once_and_alone() {
    let repo = Sandbox::new();
    repo.install_ssh(ASK_FOR_PASSPHRASE);
    let mut calls = String::new();
    for name in ["a", "b", "c"] {
        let old = repo.serve_commit(name, "old");
        repo.git(&format!("-C ../served/{name} tag -a v1 -m v1"));
        repo.serve_commit(name, "new");
        calls += &hcl::module(&format!("{name}-head"), &over_ssh(name, ""));
        calls += &hcl::module(&format!("{name}-tag"), &over_ssh(name, "?ref=v1"));
        calls += &hcl::module(
            &format!("{name}-id"),
            &over_ssh(name, &format!("?ref={old}")),
        );
    }
    repo.write("main.tf", calls);

    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Passphrase: ", "sesame")]);
    assert_eq!(outcome, (Some(0), 3), "{}", session.screen());
    assert!(!repo.exists("../home/overlap"));
    let marks = ["a-head", "b-tag", "c-id"].map(|key| repo.mark(".", key));
    assert_eq!(marks, ["new", "old", "old"]);
}

/// The bars move ten times a second, so the pause would show them if they were there.
#[test]
fn nothing_is_drawn_over_a_question() {
    let repo = Sandbox::new();
    repo.install_ssh(ASK_FOR_PASSPHRASE);
    repo.serve_commit("m", "m");
    repo.call_module(&over_ssh("m", ""));
    let mut session = Session::start(&repo);
    wait_until("ssh asks", || session.screen().contains("Passphrase: "));
    std::thread::sleep(std::time::Duration::from_millis(500));
    let screen = session.screen();
    assert!(screen.ends_with("Passphrase: "), "{screen:?}");
    assert_eq!(session.answer(&[("Passphrase: ", "sesame")]), (Some(0), 1));
}

#[test]
fn a_wrong_answer_fails_without_asking_again() {
    let repo = Sandbox::new();
    repo.install_ssh(ASK_FOR_PASSPHRASE);
    repo.serve_commit("m", "m");
    repo.call_module(&over_ssh("m", ""));
    let outcome = Session::start(&repo).answer(&[("Passphrase: ", "barley")]);
    assert_eq!(outcome, (Some(1), 1));
}

#[test]
fn git_itself_may_ask_for_a_user_name_and_a_password() {
    let repo = Sandbox::new();
    repo.registry
        .commit("m", &hcl::marked("m"), &["v1"])
        .unwrap();
    repo.registry.require_password("/m.git", "bob", "sesame");
    repo.call_module(&repo.git_source("m", "?ref=v1"));
    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Username for", "bob"), ("Password for", "sesame")]);
    assert_eq!(outcome, (Some(0), 2), "{}", session.screen());
    assert!(files::containing(&repo.cache(), "sesame").is_empty());
}

#[test]
fn a_remote_that_needs_no_answer_never_takes_the_terminal() {
    let repo = Sandbox::new();
    repo.install_ssh(r#"(: > /dev/tty) 2>/dev/null && echo > "$HOME/had-terminal""#);
    repo.serve_commit("m", "m");
    repo.call_module(&over_ssh("m", ""));
    assert_eq!(Session::start(&repo).answer(&[]), (Some(0), 0));
    assert!(!repo.exists("../home/had-terminal"));
}

/// The root needs a token, which only a helper with this script can give.
fn with_credentials_helper(script: &str) -> Sandbox {
    let repo = Sandbox::pinned();
    repo.registry.require_token("v1/", "sesame");
    repo.configure("credentials_helper \"vault\" {}\n");
    let helper = repo.outside("home/.terraform.d/plugins/terraform-credentials-vault");
    files::write_script(&helper, script);
    repo
}

#[test]
fn a_credentials_helper_may_ask_to_be_unlocked() {
    let repo = with_credentials_helper(
        r#"printf 'Unlock: ' > /dev/tty && read -r token < /dev/tty && echo "{\"token\":\"$token\"}""#,
    );
    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Unlock: ", "sesame")]);
    assert_eq!(outcome, (Some(0), 1), "{}", session.screen());
}

#[test]
fn a_credentials_helper_that_hangs_is_stopped() {
    let repo = with_credentials_helper(&format!("exec {:?} 600", find_program("sleep")));
    let call = repo.tfinit("init").env("TF_REGISTRY_CLIENT_TIMEOUT", "1");
    call.run().fails("stopped after a long silence");
}

#[test]
fn submodules_take_one_more_login() {
    let repo = Sandbox::new();
    repo.install_ssh(ASK_FOR_PASSPHRASE);
    repo.serve_commit("outer/inner", "inner");
    let gitmodules = "[submodule \"inner\"]\npath = inner\nurl = ./inner\n";
    repo.write("../served/outer/.gitmodules", gitmodules);
    repo.serve_commit("outer", "outer");
    repo.call_module(&over_ssh("outer", "//inner"));
    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Passphrase: ", "sesame")]);
    assert_eq!(outcome, (Some(0), 2), "{}", session.screen());
    assert_eq!(repo.mark(".", "m"), "inner");
}

/// Like git-lfs, the filter logs in by itself while git writes the files.
#[test]
fn large_files_take_one_more_login() {
    const SMUDGE: &str = r#"
if [ "$GIT_TERMINAL_PROMPT" = 0 ]; then
  echo 'could not read Username: terminal prompts disabled' >&2; exit 2
fi
printf 'Storage password: ' > /dev/tty
read -r answer < /dev/tty
[ "$answer" = barley ] && sed s/pointer/content/"#;
    let repo = Sandbox::new();
    repo.install_ssh(ASK_FOR_PASSPHRASE);
    repo.write("../served/m/.gitattributes", "main.tf filter=lfs\n");
    repo.serve_commit("m", "pointer");
    files::write_script(&repo.outside("bin/git-lfs"), SMUDGE);
    repo.configure_git("[filter \"lfs\"]\nsmudge = git-lfs smudge -- %f\nrequired = true\n");
    repo.call_module(&over_ssh("m", ""));
    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Passphrase: ", "sesame"), ("Storage password: ", "barley")]);
    assert_eq!(outcome, (Some(0), 2), "{}", session.screen());
    assert_eq!(repo.mark(".", "m"), "content");
}

#[test]
fn the_engine_asks_for_a_missing_backend_setting() {
    let repo = Sandbox::new();
    let ask = r#"printf 'Bucket: '; read -r answer; [ "$answer" = states ]"#;
    repo.install_engine("terraform", "Terraform v1.15.0", ask);
    repo.write("main.tf", "terraform {\n  backend \"gcs\" {}\n}\n");
    repo.run("init").fails("Missing backend setting");
    let mut session = Session::start(&repo);
    let outcome = session.answer(&[("Bucket: ", "states")]);
    assert_eq!(outcome, (Some(0), 1), "{}", session.screen());
}
