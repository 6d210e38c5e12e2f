//! Every flag, once, in the groups that commands take.

pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    /// Empty for a flag that is accepted for the engines' sake and changes nothing.
    pub about: &'static str,
}

#[derive(Clone, Copy)]
pub enum Takes {
    /// `-flag`, or `-flag=false`.
    Switch,
    /// As a switch, but on unless it is turned off.
    SwitchOff,
    Value(&'static str),
    /// A switch, or a value after `=`.
    SwitchOrValue(&'static str),
}

impl Flag {
    /// Help and completions offer only these.
    pub fn has_effect(&self) -> bool {
        !self.about.is_empty()
    }
}

pub const fn switch(name: &'static str, about: &'static str) -> Flag {
    Flag {
        name,
        takes: Takes::Switch,
        about,
    }
}

pub const fn switch_off(name: &'static str, about: &'static str) -> Flag {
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

pub const EVERYWHERE: &[Flag] = &[
    switch("quiet", "Print only errors and the summary, beside data"),
    switch("no-color", "Print without colour"),
];
pub const RECURSIVE: &[Flag] = &[switch("recursive", "Take every root below each DIR")];

/// For a command that searches each DIR unless it is told not to.
pub const NOT_RECURSIVE: Flag = switch_off("recursive", "Take each DIR as one root");

/// They go ahead of the command's name, as may those of [`EVERYWHERE`].
pub const GLOBAL: &[Flag] = &[value("chdir", "DIR", "Change into DIR first")];

pub const NARROWING: &[Flag] = &[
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

pub const RESOLVING: &[Flag] = &[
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

pub const REPORTING: &[Flag] = &[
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

pub const JSON: &[Flag] = &[switch("json", "Print JSON")];

pub const JSON_INTO: &[Flag] = &[value(
    "json-into",
    "FILE",
    "Write the lines of -json to FILE, and print the usual text",
)];

pub const LINK: &[Flag] = &[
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
pub const PLATFORM: &[Flag] = &[value(
    "platform",
    "OS_ARCH",
    "A platform to fetch for, instead of this one and beside the project file's; repeatable",
)];

pub const INIT: &[Flag] = &[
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

/// Flags of `init` that `run` does not take, although it begins with an init.
pub const INIT_ALONE: &[Flag] = &[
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

pub const LOCK: &[Flag] = &[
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

pub const MODULES_LOCK: &[Flag] = &[
    Flag {
        name: "upgrade",
        takes: Takes::SwitchOrValue("ADDRESS"),
        about: "Choose afresh: all, or that module package; repeatable",
    },
    NOT_RECURSIVE,
];

pub const BENCH: &[Flag] = &[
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

pub const GRAPH: &[Flag] = &[
    value("format", "dot|mermaid|json", "The default is dot"),
    switch("json", "The same as -format=json"),
    switch("tasks", "Show init's tasks and steps instead"),
    NOT_RECURSIVE,
];

/// For the commands that take every root below each DIR unless they are told otherwise.
pub const ACROSS_ROOTS: &[Flag] = &[
    NOT_RECURSIVE,
    switch("json", "Print one JSON document on stdout"),
];

pub const CHECK: &[Flag] = &[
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

pub const CLEAN: &[Flag] = &[
    switch("all", "Remove every module and provider, used or not"),
    switch("dry-run", "List what would be removed, and remove nothing"),
];

pub const PRUNE: &[Flag] = &[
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
