//! The size of a generated repository.

#[derive(Clone, Debug)]
pub struct MonorepoOptions {
    pub roots: usize,
    /// The unpacked size of the largest provider. The other two are a tenth and a twentieth of it.
    pub provider_bytes: u64,
    /// Files in each large module package. The small ones have a tenth as many.
    pub module_files: usize,
    /// Whether roots call folders of one large git repository, and hardly any other package.
    pub has_library: bool,
}

impl Default for MonorepoOptions {
    fn default() -> Self {
        MonorepoOptions {
            roots: 12,
            provider_bytes: 8_000_000,
            module_files: 40,
            has_library: false,
        }
    }
}
