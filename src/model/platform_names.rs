//! The platforms that providers are built for, and which of them a mistyped name means.

/// Go's names, as providers are Go programs.
pub const SYSTEMS: [&str; 10] = [
    "linux",
    "darwin",
    "windows",
    "freebsd",
    "openbsd",
    "netbsd",
    "dragonfly",
    "solaris",
    "illumos",
    "aix",
];
pub const PROCESSORS: [&str; 13] = [
    "amd64", "arm64", "386", "arm", "ppc64", "ppc64le", "s390x", "riscv64", "loong64", "mips",
    "mipsle", "mips64", "mips64le",
];
/// What other tools call them.
const ALIASES: [(&str, &str); 9] = [
    ("macos", "darwin"),
    ("mac", "darwin"),
    ("osx", "darwin"),
    ("win", "windows"),
    ("x86_64", "amd64"),
    ("x64", "amd64"),
    ("aarch64", "arm64"),
    ("x86", "386"),
    ("i386", "386"),
];
const MOST_EDITS: usize = 2;

/// `None` if `typed` is a well-known platform as it stands, or is like none.
pub fn meant_by(typed: &str) -> Option<String> {
    let folded = typed.to_lowercase().replace(['-', '/', ' '], "_");
    let (system, processor) = folded.split_once('_')?;
    let meant = format!(
        "{}_{}",
        closest(system, &SYSTEMS)?,
        closest(processor, &PROCESSORS)?
    );
    (meant != typed).then_some(meant)
}

fn closest(typed: &str, known: &[&'static str]) -> Option<&'static str> {
    let alias = ALIASES.iter().find(|(alias, _)| *alias == typed);
    let typed = alias.map_or(typed, |(_, name)| name);
    let edits = |name: &&str| strsim::damerau_levenshtein(typed, name);
    known
        .iter()
        .copied()
        .min_by_key(edits)
        .filter(|name| edits(name) <= MOST_EDITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_and_other_tools_names_lead_to_the_platform() {
        for typed in ["linux-amd64", "linux/amd64", "Linux_x86_64", "linx_amd46"] {
            assert_eq!(meant_by(typed).as_deref(), Some("linux_amd64"), "{typed}");
        }
        assert_eq!(meant_by("macos_aarch64").as_deref(), Some("darwin_arm64"));
        for typed in ["linux_arm64", "plan9_sparc", "linux"] {
            assert_eq!(meant_by(typed), None, "{typed}");
        }
    }
}
