//! Bounds on untrusted input, far above real use. `docs/security.md` lists them for users.

use super::diagnostic::{Diagnose, Diagnostic};

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: u64,
    what: &'static str,
}

pub const CONFIG_FILE: Limit = Limit {
    most: 64 << 20,
    what: "bytes in a configuration file",
};
pub const STATE_FILE: Limit = Limit {
    most: 2 << 30,
    what: "bytes in a state file",
};
pub const NESTING: Limit = Limit {
    most: 512,
    what: "levels of nesting",
};
pub const REFERENCE_DEPTH: Limit = Limit {
    most: 128,
    what: "locals and variables in one chain of references",
};
pub const MODULE_DEPTH: Limit = Limit {
    most: 64,
    what: "levels of module calls",
};
pub const MODULE_COUNT: Limit = Limit {
    most: 50_000,
    what: "module calls in one root",
};
pub const REPLY: Limit = Limit {
    most: 64 << 20,
    what: "bytes in a registry's reply",
};
pub const OCI_MANIFEST: Limit = Limit {
    most: 5 << 20,
    what: "bytes in an OCI manifest",
};
pub const PAGES: Limit = Limit {
    most: 2_000,
    what: "pages",
};
pub const DOWNLOAD: Limit = Limit {
    most: 4 << 30,
    what: "bytes in a download",
};
pub const UNPACKED_PROVIDER: Limit = Limit {
    most: 8 << 30,
    what: "bytes in an unpacked provider",
};
pub const UNPACKED_MODULE: Limit = Limit {
    most: 2 << 30,
    what: "bytes in an unpacked module package",
};
pub const ENTRIES: Limit = Limit {
    most: 200_000,
    what: "files and folders in a package",
};
pub const REDIRECTS: Limit = Limit {
    most: 10,
    what: "redirects",
};
pub const LINKS: Limit = Limit {
    most: 255,
    what: "links in one path",
};

impl Limit {
    pub fn check(self, amount: u64, subject: impl std::fmt::Display) -> Result<(), LimitExceeded> {
        if amount > self.most {
            Err(self.exceeded(subject))
        } else {
            Ok(())
        }
    }

    pub fn exceeded(self, subject: impl std::fmt::Display) -> LimitExceeded {
        LimitExceeded {
            subject: subject.to_string(),
            limit: self,
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{subject} is past the limit of {limit}.")]
pub struct LimitExceeded {
    subject: String,
    limit: Limit,
}

impl Diagnose for LimitExceeded {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Limit exceeded", self).hint(
            "the limits are far above real use: look for a mistake in that input, or split it",
        )
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.most, self.what)
    }
}
