//! What the command line asks of a benchmark.

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Options {
    /// The repository to time. Without one, a repository is generated from the next six options.
    pub dir: Option<PathBuf>,
    pub roots: usize,
    /// The unpacked size of the largest provider.
    pub provider_mb: u64,
    pub module_files: usize,
    /// Whether roots call folders of one large git repository.
    pub has_library: bool,
    pub rtt_ms: u64,
    /// Zero means no limit.
    pub mbit: u64,
    pub runs: usize,
    /// Whether tfinit runs with `-sparse`.
    pub is_sparse: bool,
    /// Names or paths of engines. `None` takes `terraform` and `tofu`, as far as they are on `PATH`.
    pub peers: Option<Vec<String>>,
    /// How many processes a peer runs at once.
    pub jobs: usize,
    /// Prints JSON in place of the table.
    pub json: bool,
    pub html: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            dir: None,
            roots: 20,
            provider_mb: 100,
            module_files: 100,
            rtt_ms: 30,
            mbit: 1000,
            runs: 3,
            has_library: false,
            is_sparse: false,
            peers: None,
            jobs: 8,
            json: false,
            html: None,
        }
    }
}
