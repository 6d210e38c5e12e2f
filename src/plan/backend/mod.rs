//! Plans a root's backend without contacting it, and finds the providers that its state names.
//!
//! What only the remote side knows is asked of the engine in a scratch folder. Migrations, and whatever tfinit does
//! not fully understand, are left to the engine's own `init`.

mod active;
mod address;
mod alias;
mod compare;
mod configure;
mod error;
mod known_state;
mod local_state;
mod planned;
mod request;
mod saved_address;
mod scratch;
mod stage;
mod workspaces;

pub use self::active::has_remote_workspaces;
pub use self::address::{SharedState, StateAddress, shared_states};
pub(super) use self::alias::host_behind_alias;
pub use self::error::BackendError;
pub use self::known_state::KnownState;
pub(super) use self::known_state::known_state;
pub use self::planned::{BackendPlan, HandOver};
pub(super) use self::request::BackendRequest;
pub use self::saved_address::saved_address;
pub(super) use self::stage::{plan, require_engine};
