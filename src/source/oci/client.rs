//! Requests to one repository, with the answers to its challenges.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Deserialize;
use ureq::http::StatusCode;

use super::challenge::Challenge;
use super::error::{OciError, ReplyFault};
use super::session::{Authorization, OciSessions, Session};
use crate::config::cli_config::{OciCredentials, OciLogin};
use crate::model::engine::Flavor;
use crate::model::oci_address::OciRepository;
use crate::model::secret_url::SecretUrl;
use crate::model::sync::lock;
use crate::source::child::Children;
use crate::source::credentials::Logins;
use crate::source::http::{Http, HttpError, HttpUrl, Reply, Request, parse_url};

pub struct OciClient<'a> {
    pub http: &'a Http,
    pub children: &'a Children,
    pub logins: &'a Logins,
    pub sessions: &'a OciSessions,
    pub config: &'a OciCredentials,
    pub flavor: Flavor,
    pub repository: &'a OciRepository,
}

/// [`Http::fetch`] or [`Http::head`].
type Verb = fn(&Http, &Request) -> Result<Reply, HttpError>;

impl OciClient<'_> {
    /// `path` starts below the repository.
    pub(super) fn url(&self, path: &str) -> Result<HttpUrl, HttpError> {
        let host = match self.repository.host() {
            "docker.io" => "registry-1.docker.io",
            host => host,
        };
        let name = self.repository.name();
        parse_url(&format!("https://{host}/v2/{name}/{path}"), None)
    }

    /// Answers one challenge. The reply may have any status.
    pub(super) fn send(&self, verb: Verb, request: &Request) -> Result<Reply, OciError> {
        let session = self.session()?;
        let sent = lock(&session.authorization).clone();
        let reply = verb(self.http, &self.authorised(request, &sent))?;
        // Another origin that a redirect has led to must not choose where the password goes.
        let is_own = reply.status == StatusCode::UNAUTHORIZED && self.is_home(&reply.url);
        let header = reply.header("WWW-Authenticate").filter(|_| is_own);
        let Some(challenge) = header.and_then(Challenge::parse) else {
            return Ok(reply);
        };
        let mut current = lock(&session.authorization);
        if *current == sent {
            *current = self.answer(challenge, &session)?;
        }
        let answer = current.clone();
        drop(current);
        match answer == sent {
            true => Ok(reply),
            false => Ok(verb(self.http, &self.authorised(request, &answer))?),
        }
    }

    /// `request` with the answer to the latest challenge.
    pub(super) fn as_last_authorised(&self, request: &Request) -> Result<Request, OciError> {
        let session = self.session()?;
        let authorization = lock(&session.authorization).clone();
        Ok(self.authorised(request, &authorization))
    }

    pub(super) fn successful(&self, reply: Reply) -> Result<Reply, OciError> {
        reply.successful().map_err(|error| self.explain(error))
    }

    /// The usual hint for a refusal names tokens that play no part here.
    pub(super) fn explain(&self, error: HttpError) -> OciError {
        match error {
            HttpError::Refused { url, status } if matches!(status.as_u16(), 401 | 403) => {
                let is_used = |open: &Arc<Session>| open.has_used_candidate.load(Ordering::Relaxed);
                let session = self.session().ok().filter(is_used);
                let candidate = session.as_ref().and_then(|open| open.candidate.as_ref());
                OciError::NotAuthorised {
                    repository: self.repository.clone(),
                    login: candidate.map(|candidate| candidate.found_in.clone()),
                    url,
                    status,
                }
            }
            other => other.into(),
        }
    }

    fn session(&self) -> Result<Arc<Session>, OciError> {
        self.sessions
            .open(self.repository, self.flavor, self.config, self.logins)
    }

    fn is_home(&self, url: &HttpUrl) -> bool {
        self.url("").is_ok_and(|home| home.origin() == url.origin())
    }

    fn authorised(&self, request: &Request, authorization: &Authorization) -> Request {
        let request = request.clone().within_origin();
        match authorization {
            // The next page of a list may lie anywhere.
            _ if !self.is_home(&request.url) => request,
            Authorization::Nothing => request,
            Authorization::Basic(login) => request.basic(Some(login.clone())),
            Authorization::Bearer(token) => request.bearer(Some(token)),
        }
    }

    fn answer(&self, challenge: Challenge, session: &Session) -> Result<Authorization, OciError> {
        let note_use = || session.has_used_candidate.store(true, Ordering::Relaxed);
        let login = match session.candidate.as_ref().map(|chosen| &chosen.login) {
            None => None,
            Some(OciLogin::Password { user, password }) => Some((user.clone(), password.clone())),
            Some(OciLogin::AccessToken(_)) if challenge == Challenge::Basic => None,
            Some(OciLogin::AccessToken(token)) => {
                note_use();
                return Ok(Authorization::Bearer(token.clone()));
            }
            Some(OciLogin::Helper(name)) => {
                let host = self.repository.host();
                self.sessions
                    .ask_helper(name, host, self.children, self.logins)?
            }
        };
        if login.is_some() {
            note_use();
        }
        match challenge {
            Challenge::Basic => Ok(login.map_or(Authorization::Nothing, Authorization::Basic)),
            Challenge::Bearer {
                realm,
                service,
                scope,
            } => {
                let url = self.token_url(&realm, service.as_deref(), scope.as_deref())?;
                self.fetch_token(url, login).map(Authorization::Bearer)
            }
        }
    }

    fn token_url(
        &self,
        realm: &str,
        service: Option<&str>,
        scope: Option<&str>,
    ) -> Result<HttpUrl, HttpError> {
        let pull = format!("repository:{}:pull", self.repository.name());
        let demanded = scope.unwrap_or_default().split_whitespace();
        let scopes = demanded.filter(|scope| *scope != pull).chain([&*pull]);
        let mut url = (*parse_url(realm, None)?).clone();
        url.query_pairs_mut()
            .extend_pairs(scopes.map(|scope| ("scope", scope)))
            .extend_pairs(service.map(|service| ("service", service)));
        parse_url(url.as_str(), None)
    }

    fn fetch_token(
        &self,
        url: HttpUrl,
        login: Option<(String, String)>,
    ) -> Result<String, OciError> {
        #[derive(Deserialize)]
        struct Issued {
            access_token: Option<String>,
            token: Option<String>,
        }

        if login.is_some() && url.scheme() != "https" {
            return Err(OciError::InsecureRealm(url.secret()));
        }
        let request = Request::new(url).basic(login).within_origin();
        let reply = self.successful(self.http.fetch(&request)?)?;
        // The parser's message is dropped, as it may quote the token.
        let issued = reply.json::<Issued>().ok();
        let tokens = issued.map(|issued| [issued.access_token, issued.token]);
        let mut tokens = tokens.into_iter().flatten().flatten();
        tokens
            .find(|token| !token.is_empty())
            .ok_or_else(|| invalid(reply.url.secret(), ReplyFault::NoToken))
    }
}

pub(super) fn invalid(url: SecretUrl, fault: ReplyFault) -> OciError {
    OciError::InvalidReply { url, fault }
}
