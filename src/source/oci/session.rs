//! What a run has learnt of logins and tokens. None of it is ever saved.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};

use super::credentials::{self, Candidate};
use super::error::OciError;
use super::helper;
use crate::config::cli_config::OciCredentials;
use crate::model::engine::Flavor;
use crate::model::oci_address::OciRepository;
use crate::model::sync::lock;
use crate::source::child::Children;
use crate::source::credentials::Logins;

type HelperAndHost = (String, String);
type HelperAnswer = Result<Option<(String, String)>, OciError>;

#[derive(Default)]
pub struct OciSessions {
    /// Some registries issue a token only for one repository. Each engine has its own CLI configuration.
    sessions: Mutex<HashMap<(OciRepository, Flavor), Arc<Session>>>,
    /// They are kept so that a person is asked to unlock a store only once.
    helper_answers: Mutex<HashMap<HelperAndHost, Arc<OnceLock<HelperAnswer>>>>,
}

pub(super) struct Session {
    pub candidate: Option<Candidate>,
    /// A helper may have no login, and a token is of no use for a `Basic` challenge.
    pub has_used_candidate: AtomicBool,
    /// Whoever answers a challenge holds the lock meanwhile, so that the others use that answer.
    pub authorization: Mutex<Authorization>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Authorization {
    Nothing,
    Basic((String, String)),
    Bearer(String),
}

impl OciSessions {
    pub(super) fn open(
        &self,
        repository: &OciRepository,
        flavor: Flavor,
        config: &OciCredentials,
        logins: &Logins,
    ) -> Result<Arc<Session>, OciError> {
        let key = (repository.clone(), flavor);
        let mut sessions = lock(&self.sessions);
        if let Some(session) = sessions.get(&key) {
            return Ok(session.clone());
        }
        let session = Arc::new(Session {
            candidate: credentials::choose(repository, config, logins.environment())?,
            has_used_candidate: AtomicBool::new(false),
            authorization: Mutex::new(Authorization::Nothing),
        });
        sessions.insert(key, session.clone());
        Ok(session)
    }

    pub(super) fn ask_helper(
        &self,
        name: &str,
        host: &str,
        children: &Children,
        logins: &Logins,
    ) -> HelperAnswer {
        let key = (name.to_owned(), host.to_owned());
        let answer = lock(&self.helper_answers).entry(key).or_default().clone();
        let ask = || helper::ask(name, host, children, logins.helper_silence());
        answer.get_or_init(ask).clone()
    }
}
