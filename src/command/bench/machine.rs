//! Describes the hardware, without which no figure means much.

use std::fs;
use std::path::Path;

use crate::os::RealPath;
use crate::report::counted;

/// The processor's name and the filesystem are known on Linux only.
pub fn describe(scratch: &Path) -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let parts = [
        Some(crate::sample::this_platform()),
        processor(),
        Some(counted(cores, "core")),
        has_sha_instructions()
            .map(|has| format!("{} SHA instructions", if has { "with" } else { "no" })),
        filesystem(scratch).map(|kind| format!("filesystem {kind}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn processor() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = info
        .lines()
        .find(|line| line.starts_with("model name"))?
        .split_once(':')?;
    Some(name.trim().to_owned())
}

fn filesystem(path: &Path) -> Option<String> {
    let path = path.real_path().ok()?;
    let mounts = fs::read_to_string("/proc/mounts").ok()?;
    let mounts = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        fields.next().zip(fields.next())
    });
    let (_, kind) = mounts
        .filter(|(point, _)| path.starts_with(point))
        .max_by_key(|(point, _)| point.len())?;
    Some(kind.to_owned())
}

fn has_sha_instructions() -> Option<bool> {
    cfg_select! {
        target_arch = "x86_64" => Some(std::arch::is_x86_feature_detected!("sha")),
        target_arch = "aarch64" => Some(std::arch::is_aarch64_feature_detected!("sha2")),
        _ => None,
    }
}
