//! Every command and flag, once. Parsing, help and completions all read this table.

pub struct CommandSpec {
    pub name: &'static str,
    pub operands: &'static str,
    pub about: &'static str,
    pub groups: &'static [&'static [Flag]],
}

pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    /// Empty for a flag that is accepted for the engines' sake and changes nothing.
    pub about: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    /// `-flag`, or `-flag=false`.
    Switch,
    /// As a switch, but on unless it is turned off.
    SwitchOff,
    Value(&'static str),
    /// A switch, or a value after `=`.
    SwitchOrValue(&'static str),
}

impl CommandSpec {
    pub fn words(&self) -> impl Iterator<Item = &'static str> {
        self.name.split(' ')
    }

    pub fn flags(&self) -> impl Iterator<Item = &'static Flag> {
        self.groups.iter().copied().flatten().chain(EVERYWHERE)
    }

    /// Whether what follows `--` is another program's command line.
    pub fn takes_command_line(&self) -> bool {
        self.operands.ends_with("-- CMD...")
    }

    pub fn most_operands(&self) -> usize {
        if self.operands.contains("...") {
            usize::MAX
        } else {
            usize::from(!self.operands.is_empty())
        }
    }
}

const fn switch(name: &'static str, about: &'static str) -> Flag {
    Flag {
        name,
        takes: Takes::Switch,
        about,
    }
}

const fn switch_off(name: &'static str, about: &'static str) -> Flag {
    Flag {
        name,
        takes: Takes::SwitchOff,
        about,
    }
}

const fn value(name: &'static str, placeholder: &'static str, about: &'static str) -> Flag {
    Flag {
        name,
        takes: Takes::Value(placeholder),
        about,
    }
}

const EVERYWHERE: &[Flag] = &[
    switch("quiet", "Print only errors and the summary, beside data"),
    switch("no-color", "Print without colour"),
];
const RECURSIVE: &[Flag] = &[switch("recursive", "Take every root below each DIR")];

const NARROWING: &[Flag] = &[
    value(
        "exclude",
        "GLOB",
        "Leave out the roots at or below matching paths; repeatable",
    ),
    value(
        "changed-since",
        "REF",
        "Take only roots that a change since the merge base with REF reaches",
    ),
    value(
        "shard",
        "I/N",
        "Take the Ith of N equal shares of the roots",
    ),
    value(
        "config",
        "FILE",
        "Read this project file instead of the nearest tfinit.toml; -config= reads none",
    ),
];

const RESOLVING: &[Flag] = &[
    value(
        "var",
        "NAME=VALUE",
        "Set a variable that a source or backend uses; repeatable",
    ),
    value(
        "var-file",
        "FILE",
        "Read variables from a file in each root; repeatable",
    ),
    value(
        "test-directory",
        "DIR",
        "Where test files are, instead of tests",
    ),
    switch("offline", "Never use the network, and name what is lacking"),
    switch(
        "refresh",
        "Ask and check again all that the cache would have answered",
    ),
    value(
        "jobs",
        "N",
        "Workers for CPU and disk; the default is one per core",
    ),
];

const REPORTING: &[Flag] = &[
    switch(
        "json",
        "Print the engines' JSON lines on stdout, each with its root",
    ),
    switch(
        "explain",
        "Say why each task ran, and show the critical path",
    ),
    value("trace", "FILE", "Write a Chrome trace of the run"),
    switch("compact-warnings", ""),
    switch("consolidate-warnings", ""),
    switch("consolidate-errors", ""),
    switch("concise", ""),
    switch("show-sensitive", ""),
    value("deprecation", "LEVEL", ""),
];

const JSON: &[Flag] = &[switch("json", "Print JSON")];

const JSON_INTO: &[Flag] = &[value(
    "json-into",
    "FILE",
    "Write the lines of -json to FILE, and print the usual text",
)];

const LINK: &[Flag] = &[
    value(
        "link",
        "copy|hardlink",
        "How module files are placed; with hardlink, a write shows in every root",
    ),
    switch(
        "sparse",
        "Place only those files of a module's package that the engine can reach",
    ),
];
const PLATFORM: &[Flag] = &[value(
    "platform",
    "OS_ARCH",
    "A platform to fetch for, instead of this one; repeatable",
)];

const INIT: &[Flag] = &[
    Flag {
        name: "upgrade",
        takes: Takes::SwitchOrValue("ADDRESS"),
        about: "Choose versions afresh: all, or that provider or module package; repeatable",
    },
    switch_off("get", "Install no module, and use those that are there"),
    value("lockfile", "readonly", "Never change the lock file"),
    value(
        "plugin-dir",
        "DIR",
        "Take providers from this mirror and nowhere else; repeatable",
    ),
    switch_off("backend", "Leave the backend as it is"),
    switch_off("cloud", "The same as -backend=false"),
    value(
        "backend-config",
        "NAME=VALUE|FILE",
        "Add to the backend block; repeatable",
    ),
    switch(
        "reconfigure",
        "Forget the saved backend, and migrate nothing",
    ),
    switch(
        "migrate-state",
        "Have the engine copy the state to a changed backend",
    ),
    switch("force-copy", "As -migrate-state, without being asked"),
    switch(
        "check-backend",
        "Have the engine prove each backend's credentials and read its state",
    ),
    switch_off("input", "Never let the engine ask a question"),
    switch_off("lock", "Do not lock the state while migrating it"),
    value(
        "lock-timeout",
        "DURATION",
        "How long a migration waits for the state's lock",
    ),
    switch(
        "ignore-remote-version",
        "Migrate even if a cloud workspace has another engine version",
    ),
];

/// They make no sense for the init that `run` begins with.
const INIT_ALONE: &[Flag] = &[
    switch("dry-run", "Print each root's steps, and change no root"),
    switch(
        "detailed-exitcode",
        "With -dry-run, exit with 2 if there are steps",
    ),
    value(
        "from-module",
        "SOURCE",
        "First copy a module into the empty root",
    ),
];

const LOCK: &[Flag] = &[
    value(
        "fs-mirror",
        "DIR",
        "Take packages from this mirror on disk, not from their registry",
    ),
    value(
        "net-mirror",
        "URL",
        "Take packages from this network mirror, not from their registry",
    ),
    value(
        "oci-mirror",
        "TEMPLATE",
        "Take packages from this OCI mirror, as in HOST/{namespace}/{type}",
    ),
    switch("enable-plugin-cache", ""),
];

const MODULES_LOCK: &[Flag] = &[
    Flag {
        name: "upgrade",
        takes: Takes::SwitchOrValue("ADDRESS"),
        about: "Choose afresh: all, or that module package; repeatable",
    },
    switch_off("recursive", "Take each DIR as one root"),
];

const BENCH: &[Flag] = &[
    value("runs", "N", "Repeats of each scenario (3)"),
    value(
        "peers",
        "LIST",
        "Engines to run beside tfinit, by name or path, or none; the default is those on PATH",
    ),
    switch("sparse", "Run tfinit with -sparse"),
    value("jobs", "N", "Processes that a peer runs at once (8)"),
    value("roots", "N", "Without DIR: roots to generate (20)"),
    value(
        "provider-mb",
        "N",
        "Without DIR: unpacked size of the largest provider (100)",
    ),
    value(
        "module-files",
        "N",
        "Without DIR: files in each module package (100)",
    ),
    switch(
        "library",
        "Without DIR: roots call folders of one git repository of 30 times as many files",
    ),
    value("rtt", "MS", "Without DIR: the registry's round trip (30)"),
    value(
        "mbit",
        "N",
        "Without DIR: the link's speed, or 0 for no limit (1000)",
    ),
    switch("json", "Print JSON instead of a table"),
    value("html", "FILE", "Also write a self-contained report"),
];

const GRAPH: &[Flag] = &[
    value("format", "dot|mermaid|json", "The default is dot"),
    switch("json", "The same as -format=json"),
    switch("tasks", "Show init's tasks and steps instead"),
    switch_off("recursive", "Take each DIR as one root"),
];

/// For the commands that take every root below each DIR unless they are told otherwise.
const ACROSS_ROOTS: &[Flag] = &[
    switch_off("recursive", "Take each DIR as one root"),
    switch("json", "Print one JSON document on stdout"),
];

const CHECK: &[Flag] = &[
    value(
        "platform",
        "OS_ARCH",
        "A platform that must be locked, beside the project file's; repeatable",
    ),
    value(
        "backend-config",
        "NAME=VALUE|FILE",
        "Add to the backend block, as for init; repeatable",
    ),
    switch_off("backend", "Check no backend, and no state address"),
    value(
        "plugin-dir",
        "DIR",
        "Take providers from this mirror and nowhere else; repeatable",
    ),
];

const CLEAN: &[Flag] = &[
    switch("all", "Remove every module and provider, used or not"),
    switch("dry-run", "List what would be removed, and remove nothing"),
];

const PRUNE: &[Flag] = &[
    switch(
        "dry-run",
        "Say how much would be removed, and remove nothing",
    ),
    value(
        "max-age",
        "AGE",
        "Remove what has been unused this long, such as 12h or 30d (30d if neither flag is given)",
    ),
    value(
        "max-size",
        "SIZE",
        "Then remove the least recently used until the rest fits, such as 500MB or 10GB",
    ),
];

const fn command(
    name: &'static str,
    operands: &'static str,
    about: &'static str,
    groups: &'static [&'static [Flag]],
) -> CommandSpec {
    CommandSpec {
        name,
        operands,
        about,
        groups,
    }
}

pub const GLOBAL: CommandSpec = command(
    "tfinit",
    "",
    "",
    &[&[value("chdir", "DIR", "Change into DIR first")]],
);

pub const COMMANDS: &[CommandSpec] = &[
    command(
        "init",
        "[DIR...]",
        "Install modules and providers, and set up backends",
        &[
            RECURSIVE, NARROWING, INIT_ALONE, INIT, LINK, RESOLVING, REPORTING, JSON_INTO,
        ],
    ),
    command(
        "run",
        "[DIR...] -- CMD...",
        "Initialise where needed, then run CMD in each root, -jobs at a time",
        &[
            &[switch_off("recursive", "Take each DIR as one root")],
            NARROWING,
            INIT,
            LINK,
            RESOLVING,
            REPORTING,
        ],
    ),
    command(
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
        "modules lock",
        "[DIR...]",
        "Pin every remote module in .tfinit.lock.hcl",
        &[MODULES_LOCK, NARROWING, RESOLVING, REPORTING],
    ),
    command(
        "providers lock",
        "[ADDRESS...] [DIR...]",
        "Record hashes for several platforms; DIR needs -recursive",
        &[
            RECURSIVE, NARROWING, PLATFORM, LOCK, RESOLVING, REPORTING, JSON_INTO,
        ],
    ),
    command(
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
        "graph",
        "[DIR...]",
        "Draw roots, modules and providers",
        &[GRAPH, NARROWING, RESOLVING],
    ),
    command(
        "check",
        "[DIR...]",
        "Fail if init would fail or change a lock file, or if roots share a state",
        &[CHECK, ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        "outdated",
        "[ADDRESS...] [DIR...]",
        "List the versions in use, beside the newest that are allowed and that there are",
        &[ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        "why",
        "ADDRESS [DIR...]",
        "Show the calls by which roots use a provider, a module package or a folder",
        &[ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command(
        "clean",
        "[DIR...]",
        "Remove the provider versions and module folders that roots no longer use",
        &[CLEAN, ACROSS_ROOTS, NARROWING, RESOLVING],
    ),
    command("cache dir", "", "Print the cache's folder", &[]),
    command("cache info", "", "Print how much the cache holds", &[JSON]),
    command(
        "cache key",
        "[DIR...]",
        "Print a key for a CI system's cache",
        &[NARROWING, JSON, &[switch("recursive", "")]],
    ),
    command(
        "cache export",
        "FILE [DIR...]",
        "Write one archive with all that the roots need",
        &[
            &[switch_off("recursive", "Take each DIR as one root")],
            NARROWING,
            PLATFORM,
            RESOLVING,
            REPORTING,
        ],
    ),
    command(
        "cache import",
        "FILE",
        "Verify such an archive, and add it to the cache for -offline",
        &[JSON],
    ),
    command(
        "cache verify",
        "",
        "Hash everything again, and remove what is damaged",
        &[],
    ),
    command(
        "cache prune",
        "",
        "Remove what is old, or beyond a size",
        &[PRUNE, JSON],
    ),
    command(
        "cache clean",
        "",
        "Remove everything that tfinit has stored",
        &[],
    ),
    command(
        "bench",
        "[DIR]",
        "Time cold, warm, no-op and edit runs beside the engines",
        &[BENCH],
    ),
    command(
        "demo",
        "[DIR]",
        "Write a sample monorepo and initialise it, without network",
        &[],
    ),
    command(
        "completions",
        "bash|zsh|fish",
        "Print a shell's completion script",
        &[],
    ),
    command("version", "", "Print tfinit's version", &[]),
];
