//! One archive from the release script, for all tests.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::files;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Packed {
    pub name: String,
    pub archive: Vec<u8>,
    pub checksum_file: String,
}

pub static PACKED: LazyLock<Packed> = LazyLock::new(|| {
    let out = tempfile::tempdir().unwrap();
    let program = Path::new(env!("CARGO_BIN_EXE_tfinit"));
    let path = files::execute(&mut release_script(program, out.path()));
    Packed {
        name: path.rsplit('/').next().unwrap().to_owned(),
        archive: fs::read(&path).unwrap(),
        checksum_file: fs::read_to_string(path + ".sha256").unwrap(),
    }
});

/// Cargo may have to download the crates that only the static program links, to read their licences.
pub fn release_script(program: &Path, out: &Path) -> Command {
    let mut script = Command::new("python3");
    script
        .arg("-B")
        .arg(Path::new(CHECKOUT).join("release/build.py"))
        .args([Path::new("--program"), program, Path::new("--out"), out]);
    script
}

/// What the script builds for, unless it is told otherwise.
pub fn target() -> String {
    format!("{}-unknown-linux-musl", std::env::consts::ARCH)
}

pub fn project_file(path: &str) -> String {
    fs::read_to_string(Path::new(CHECKOUT).join(path)).unwrap()
}
