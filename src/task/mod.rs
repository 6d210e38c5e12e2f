//! The tasks of a run. Those with a key are shared by all roots; steps belong to one root.

pub mod backend;
pub mod event;
pub mod modules;
pub mod parse;
pub mod providers;
mod registry;
pub mod root;
pub mod settings;
pub mod write_lock;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use self::event::{Event, Transfer};
use self::settings::Settings;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::scheduler::action_cache::{Action, ActionCache};
use crate::scheduler::{self, World};
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::git::Git;
use crate::source::http::Http;
use crate::source::remote_cache::RemoteCache;
use crate::source::retry::RetryPolicy;
use crate::source::slots::Slots;
use crate::store::Cache;
use crate::store::package::Verification;
use crate::store::placement::ProviderPlacer;

/// The names of task kinds, as `-explain`, `-trace` and `graph -tasks` show them.
pub mod kind {
    pub const RUN: &str = "run";
    pub const ROOT: &str = "root";
    pub const PARSE: &str = "parse";
    pub const FETCH_VERSIONS: &str = "fetch versions";
    pub const SELECT: &str = "select";
    pub const DOWNLOAD: &str = "download";
    pub const VERIFY: &str = "verify";
    pub const UNPACK: &str = "unpack";
    pub const PLACE: &str = "place";
    pub const WRITE_MANIFEST: &str = "write manifest";
    pub const WRITE_LOCK: &str = "write lock";
    pub const BACKEND: &str = "backend";
}

pub type Context = scheduler::Context<Arc<Runtime>>;
pub type Handle<T> = scheduler::Handle<T, Diagnostic>;

/// What all tasks share.
pub struct Runtime {
    pub settings: Arc<Settings>,
    pub cache: Arc<Cache>,
    pub http: Http,
    pub remote: Option<RemoteCache>,
    /// The `-upgrade=ADDRESS` values that some root had a use for.
    pub upgrades_matched: Mutex<BTreeSet<String>>,
    logins: Logins,
    actions: ActionCache,
    patience: RetryPolicy,
    children: Arc<Children>,
    child_slots: Slots,
    git: Git,
    placer: ProviderPlacer,
}

impl World for Arc<Runtime> {
    type Error = Diagnostic;
    type Event = Event;

    fn crashed(reason: String) -> Diagnostic {
        Diagnostic::error(
            "Internal error",
            format!("tfinit could not go on: {reason}."),
        )
        .hint("please report this as a bug")
    }
}

impl Runtime {
    pub fn new(settings: Arc<Settings>, cache: Arc<Cache>) -> Result<Self> {
        let (environment, engine) = (&settings.environment, &settings.engine);
        let patience = RetryPolicy::new(environment, settings.options.is_offline);
        let extra = environment.get("TF_APPEND_USER_AGENT").unwrap_or_default();
        let agent = format!(
            "{}/{} tfinit/{} {extra}",
            engine.dialect().product,
            engine.release(),
            env!("CARGO_PKG_VERSION")
        );
        let headers = vec![
            ("User-Agent", agent.trim().to_owned()),
            ("X-Terraform-Version", engine.release().to_string()),
        ];
        let http = Http::new(environment, patience);
        http.identify(headers);
        let children = Arc::<Children>::default();
        Ok(Self {
            http,
            logins: Logins::new(environment),
            remote: RemoteCache::from_environment(environment)?.filter(|_| !patience.is_offline),
            upgrades_matched: Mutex::default(),
            actions: ActionCache(cache.clone()),
            patience,
            git: Git::new(children.clone(), cache.clone(), environment, patience),
            children,
            child_slots: Slots::default(),
            placer: ProviderPlacer::default(),
            settings,
            cache,
        })
    }

    /// Stops what abandoned tasks have started.
    pub fn end(&self) {
        self.children.dismiss();
    }

    /// A remembered answer, unless `-refresh` wants everything asked again.
    fn recall<A: Action>(&self, action: &A) -> Option<A::Answer> {
        if self.settings.options.refreshes {
            None
        } else {
            self.actions.load(action)
        }
    }

    /// Notes that these `-upgrade=ADDRESS` values had a use, and tells whether there were any.
    fn note_upgrades<'a>(&self, addresses: impl Iterator<Item = &'a String>) -> bool {
        let addresses: Vec<_> = addresses.cloned().collect();
        self.upgrades_matched
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(addresses.iter().cloned());
        !addresses.is_empty()
    }

    fn remote_for_reading(&self) -> Option<&RemoteCache> {
        self.remote
            .as_ref()
            .filter(|_| !self.settings.options.refreshes)
    }

    fn scrutiny(&self) -> Verification {
        if self.settings.options.refreshes {
            Verification::Content
        } else {
            Verification::Seals
        }
    }
}

fn announce_transfer(cx: &Context, label: &str) -> Transfer {
    let transfer = Transfer::default();
    cx.emit(Event::Downloading {
        label: crate::model::redact::clean(label),
        progress: Arc::downgrade(&transfer),
    });
    transfer
}

/// Runs `work` on this thread, and records it as a task of its own.
fn stage<T>(cx: &Context, kind: &'static str, label: &str, work: impl FnOnce() -> T) -> T {
    let start = std::time::Instant::now();
    let value = work();
    cx.record_stage(
        kind,
        crate::model::redact::clean(label),
        start..std::time::Instant::now(),
    );
    value
}
