//! Every command, once. Parsing, help and completions all read this table.

use super::flag_groups::{
    ACROSS_ROOTS, BENCH, CHECK, CLEAN, EVERYWHERE, Flag, GRAPH, INIT, INIT_ALONE, JSON, JSON_INTO,
    LINK, LOCK, MODULES_LOCK, NARROWING, NOT_RECURSIVE, PLATFORM, PRUNE, RECURSIVE, REPORTING,
    RESOLVING, switch, switch_off,
};

pub struct CommandSpec {
    pub id: CommandId,
    pub name: &'static str,
    /// As help shows them. With `...` there may be any number, and otherwise one at most.
    pub operands: &'static str,
    pub about: &'static str,
    pub groups: &'static [&'static [Flag]],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandId {
    Init,
    Run,
    Get,
    ModulesLock,
    ProvidersLock,
    ProvidersMirror,
    Roots,
    Graph,
    Check,
    Outdated,
    Why,
    Clean,
    CacheDir,
    CacheInfo,
    CacheKey,
    CacheExport,
    CacheImport,
    CacheVerify,
    CachePrune,
    CacheClean,
    Bench,
    Demo,
    Completions,
    Manual,
    Version,
}

impl CommandSpec {
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.name.split(' ')
    }

    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.groups.iter().copied().flatten().chain(EVERYWHERE)
    }

    pub fn most_operands(&self) -> usize {
        if self.operands.contains("...") {
            usize::MAX
        } else {
            usize::from(!self.operands.is_empty())
        }
    }

    /// Whether what follows `--` is another program's command line.
    pub fn takes_command_line(&self) -> bool {
        self.id == CommandId::Run
    }

    /// Whether tfinit keeps the command for itself when it is called by an engine's name.
    pub fn replaces_the_engines(&self) -> bool {
        use CommandId::{Get, Init, ProvidersLock, ProvidersMirror};
        matches!(self.id, Init | Get | ProvidersLock | ProvidersMirror)
    }

    /// Whether `-json` is one line for each event, so that a fatal error must be such a line too.
    pub fn prints_json_lines(&self) -> bool {
        use CommandId::{CacheExport, CacheImport, ModulesLock, Run};
        self.replaces_the_engines()
            || matches!(self.id, Run | ModulesLock | CacheExport | CacheImport)
    }
}

const fn command(
    id: CommandId,
    name: &'static str,
    operands: &'static str,
    about: &'static str,
    groups: &'static [&'static [Flag]],
) -> CommandSpec {
    CommandSpec {
        id,
        name,
        operands,
        about,
        groups,
    }
}

pub const COMMANDS: &[CommandSpec] = &[
    command(
        CommandId::Init,
        "init",
        "[DIR...]",
        "Install modules and providers, and set up backends",
        &[
            RECURSIVE, NARROWING, INIT_ALONE, INIT, LINK, RESOLVING, REPORTING, JSON_INTO,
        ],
    ),
    command(
        CommandId::Run,
        "run",
        "[DIR...] -- CMD...",
        "Initialise where needed, then run CMD in each root, -jobs at a time",
        &[
            &[NOT_RECURSIVE],
            NARROWING,
            INIT,
            LINK,
            RESOLVING,
            REPORTING,
        ],
    ),
    command(
        CommandId::Get,
        "get",
        "[DIR...]",
        "Install modules only",
        &[
            RECURSIVE,
            NARROWING,
            &[switch("update", "Choose versions afresh")],
            LINK,
            RESOLVING,
            REPORTING,
            JSON_INTO,
        ],
    ),
    command(
        CommandId::ModulesLock,
        "modules lock",
        "[DIR...]",
        "Pin every remote module in .tfinit.lock.hcl",
        &[MODULES_LOCK, NARROWING, RESOLVING, REPORTING],
    ),
    command(
        CommandId::ProvidersLock,
        "providers lock",
        "[ADDRESS...] [DIR...]",
        "Record hashes for several platforms; DIR needs -recursive",
        &[
            RECURSIVE, NARROWING, PLATFORM, LOCK, RESOLVING, REPORTING, JSON_INTO,
        ],
    ),
    command(
        CommandId::ProvidersMirror,
        "providers mirror",
        "MIRROR [DIR...]",
        "Save the providers' zips in the folder MIRROR",
        &[
            RECURSIVE,
            NARROWING,
            PLATFORM,
            &[switch_off(
                "lock-file",
                "Take the newest versions, not the locked ones",
            )],
            RESOLVING,
            REPORTING,
            JSON_INTO,
        ],
    ),
    command(
        CommandId::Roots,
        "roots",
        "[DIR...]",
        "List the roots that -recursive would take",
        &[
            NARROWING,
            &[
                switch("json", "Print one array, for a CI matrix"),
                switch(
                    "explain",
                    "Say why each is a root, and which change reaches it",
                ),
                switch("recursive", ""),
            ],
        ],
    ),
    command(
        CommandId::Graph,
        "graph",
        "[DIR...]",
        "Draw roots, modules and providers",
        &[GRAPH, NARROWING, RESOLVING],
    ),
    command(
        CommandId::Check,
        "check",
        "[DIR...]",
        "Fail if init would fail or change a lock file, or if roots share a state",
        &[CHECK, ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        CommandId::Outdated,
        "outdated",
        "[ADDRESS...] [DIR...]",
        "List the versions in use, beside the newest that are allowed and that there are",
        &[ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        CommandId::Why,
        "why",
        "ADDRESS [DIR...]",
        "Show the calls by which roots use a provider, a module package or a folder",
        &[ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        CommandId::Clean,
        "clean",
        "[DIR...]",
        "Remove the provider versions and module folders that roots no longer use",
        &[CLEAN, ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        CommandId::CacheDir,
        "cache dir",
        "",
        "Print the cache's folder",
        &[],
    ),
    command(
        CommandId::CacheInfo,
        "cache info",
        "",
        "Print how much the cache holds",
        &[JSON],
    ),
    command(
        CommandId::CacheKey,
        "cache key",
        "[DIR...]",
        "Print a key for a CI system's cache",
        &[NARROWING, JSON, &[switch("recursive", "")]],
    ),
    command(
        CommandId::CacheExport,
        "cache export",
        "FILE [DIR...]",
        "Write one archive with all that the roots need",
        &[&[NOT_RECURSIVE], NARROWING, PLATFORM, RESOLVING, REPORTING],
    ),
    command(
        CommandId::CacheImport,
        "cache import",
        "FILE",
        "Verify such an archive, and add it to the cache for -offline",
        &[JSON],
    ),
    command(
        CommandId::CacheVerify,
        "cache verify",
        "",
        "Hash everything again, and remove what is damaged",
        &[],
    ),
    command(
        CommandId::CachePrune,
        "cache prune",
        "",
        "Remove what is old, or beyond a size",
        &[PRUNE, JSON],
    ),
    command(
        CommandId::CacheClean,
        "cache clean",
        "",
        "Remove everything that tfinit has stored",
        &[],
    ),
    command(
        CommandId::Bench,
        "bench",
        "[DIR]",
        "Time cold, warm, no-op and edit runs beside the engines",
        &[BENCH],
    ),
    command(
        CommandId::Demo,
        "demo",
        "[DIR]",
        "Write a sample monorepo and initialise it, without network",
        &[],
    ),
    command(
        CommandId::Completions,
        "completions",
        "bash|zsh|fish",
        "Print a shell's completion script",
        &[],
    ),
    command(
        CommandId::Manual,
        "manual",
        "",
        "Print the manual page, for man",
        &[],
    ),
    command(
        CommandId::Version,
        "version",
        "",
        "Print tfinit's version",
        &[],
    ),
];
