//! Finds programs, starts them, and sees that they end.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::ptr;

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use crate::os::types::StopSignal;

/// What can be started without an interpreter of the user's choosing, in the usual order of `PATHEXT`.
const STARTABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library keeps the handle of a child's first thread to itself, which `ResumeThread` would need.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

pub fn program_files(name: impl AsRef<OsStr>) -> Vec<OsString> {
    with_extensions(name.as_ref(), &env::var("PATHEXT").unwrap_or_default())
}

fn with_extensions(name: &OsStr, listed: &str) -> Vec<OsString> {
    let lower_case = name.to_string_lossy().to_ascii_lowercase();
    if STARTABLE.iter().any(|known| lower_case.ends_with(known)) {
        return vec![name.to_owned()];
    }
    let listed = listed.to_ascii_lowercase();
    let mut extensions: Vec<&str> = listed.split(';').collect();
    extensions.retain(|extension| STARTABLE.contains(extension));
    if extensions.is_empty() {
        extensions.extend(STARTABLE);
    }
    let with = |extension: &str| OsString::from_iter([name, extension.as_ref()]);
    extensions.into_iter().map(with).collect()
}

/// The standard library finds only an `.exe`, and `gcloud` is `gcloud.cmd`. The current folder, which may be a
/// checkout, is never searched.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let program = Path::new(program.as_ref());
    let files = program_files(program);
    let search_path = env::var_os("PATH").unwrap_or_default();
    let found = match program.components().count() {
        1 => env::split_paths(&search_path)
            .filter(|folder| folder.is_absolute())
            .flat_map(|folder| files.iter().map(move |file| folder.join(file)))
            .find(|path| path.is_file()),
        _ => files.iter().map(PathBuf::from).find(|path| path.is_file()),
    };
    Command::new(found.as_deref().unwrap_or(program))
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    command.raw_arg(format!("/D /S /C \"{line}\""));
    command
}

/// A group of its own would make the child deaf to Ctrl-C, which cannot be sent to it.
pub fn give_own_group(_: &mut Command, _has_terminal: bool) {}

/// The console has sent the event to the child too.
pub fn signal_group(_: &Child, _: StopSignal) {}

/// A child cannot open its output anew by a name here, so it can be given the file itself.
pub fn start_copier(_: &File) -> io::Result<Option<(Child, io::PipeWriter)>> {
    Ok(None)
}

/// Here each ward lies in a job object, whose processes the system ends when tfinit's handle to it closes. Nothing
/// removes the private folder of a killed run before the next run does.
#[derive(Default)]
pub struct Guardian(());

pub struct Ward {
    pub child: Child,
    /// `None` if the job that tfinit itself runs in allows no other.
    job: Option<Job>,
}

impl Guardian {
    pub fn start(&self, _private_folder: &Path) {}

    pub fn spawn(&self, command: &mut Command, is_detached: bool) -> io::Result<Ward> {
        // Otherwise `cmd.exe`, which also runs batch files, looks for programs in the checkout first.
        command.env("NoDefaultCurrentDirectoryInExePath", "1");
        // A detached child gets a hidden console of its own.
        let console = if is_detached { CREATE_NO_WINDOW } else { 0 };
        // It waits until it is in the job, or what it starts first would escape.
        let child = command.creation_flags(console | CREATE_SUSPENDED).spawn()?;
        let job = Job::around(&child);
        let ward = Ward { child, job };
        // SAFETY: The handle is that of a process, and is open for as long as `ward` lives.
        match unsafe { NtResumeProcess(ward.child.as_raw_handle()) } {
            0.. => Ok(ward),
            status => Err(io::Error::other(format!(
                "it could not be resumed (status {status:#x})"
            ))),
        }
    }

    pub fn dismiss(&self) {}
}

impl Drop for Ward {
    fn drop(&mut self) {
        let job = self.job.take();
        if matches!(self.child.try_wait(), Ok(Some(_))) {
            // What it has left behind, such as a browser or a cache of credentials, lives on.
            job.inspect(|job| drop(job.set_limits(0)));
            return;
        }
        drop(job);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Job(OwnedHandle);

impl Job {
    fn around(child: &Child) -> Option<Self> {
        // SAFETY: Both arguments may be null, and the result is null or a new handle that nobody else owns.
        let handle =
            unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = Self(handle.try_into().ok()?);
        job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE).ok()?;
        // SAFETY: Both handles are open.
        let succeeded =
            unsafe { AssignProcessToJobObject(job.0.as_raw_handle(), child.as_raw_handle()) };
        (succeeded != 0).then_some(job)
    }

    fn set_limits(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: The handle is open, and the buffer has the type and size that this class of information needs.
        let succeeded = unsafe {
            SetInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        };
        match succeeded {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_each_listed_extension_that_can_be_started() {
        let files = |name: &str, listed| with_extensions(name.as_ref(), listed);
        assert_eq!(
            files("gcloud", ".CMD;.JS;.EXE"),
            ["gcloud.cmd", "gcloud.exe"]
        );
        assert_eq!(files("tofu1.9", ".EXE"), ["tofu1.9.exe"]);
        assert_eq!(files("tofu.EXE", ".CMD"), ["tofu.EXE"]);
        assert_eq!(files("a", ""), ["a.com", "a.exe", "a.bat", "a.cmd"]);
    }
}
