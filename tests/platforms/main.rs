//! End-to-end tests of what systems do differently. They need no git and no right to make links, so
//! they run on Linux, macOS and Windows alike, and under Wine through `.ci/test-under-wine`.

mod children;
#[allow(dead_code, reason = "tests/cli uses the rest")]
#[path = "../cli/support/hcl.rs"]
mod hcl;
mod installs;
mod machine;
mod paths;
#[allow(dead_code, reason = "tests/cli uses the rest")]
#[path = "../cli/support/run.rs"]
mod run;
mod sharing;

use tfinit::internals::sample::{HOST, Request};
