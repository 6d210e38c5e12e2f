//! The kinds of task, as `-explain`, `-trace` and `graph -tasks` name them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Run,
    Root,
    Parse,
    FetchVersions,
    Select,
    Download,
    Verify,
    Unpack,
    Engine,
    Credentials,
    Settings,
    State,
    Copy,
    Place,
    WriteManifest,
    WriteLock,
    Backend,
    WriteStamp,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Root => "root",
            Self::Parse => "parse",
            Self::FetchVersions => "fetch versions",
            Self::Select => "select",
            Self::Download => "download",
            Self::Verify => "verify",
            Self::Unpack => "unpack",
            Self::Engine => "engine",
            Self::Credentials => "credentials",
            Self::Settings => "settings",
            Self::State => "state",
            Self::Copy => "copy",
            Self::Place => "place",
            Self::WriteManifest => "write manifest",
            Self::WriteLock => "write lock",
            Self::Backend => "backend",
            Self::WriteStamp => "write stamp",
        }
    }
}
