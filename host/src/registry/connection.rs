//! Requests to one repository of a registry, with its login, timeouts and retries.
//!
//! oci-client's own client cannot log in unless `/v2/` asks for it, and hides the status of a
//! token service's answer. So only its types are used.

use std::time::Duration;

use http_auth::ChallengeParser;
use reqwest::header::{CONTENT_LENGTH, RETRY_AFTER, WWW_AUTHENTICATE};
use reqwest::{Client, Method, Request, RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use tokio::time::{sleep, timeout};
use url::Url;

use super::error::{self, Cause};
use super::{Login, Reference};
use crate::files::MIB;

/// How long a registry may stay silent. An upload gets this much more for each MiB.
pub(super) const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// The pause before each retry, unless the registry names one.
const RETRY_PAUSES: [Duration; 3] = [
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
];

/// The most that is read of a manifest, a token or an error.
const MAX_DOCUMENT_BYTES: usize = 4 * MIB;

#[derive(Clone, Copy)]
pub(super) enum Access {
    Pull,
    Push,
}

pub(super) struct Connection<'a> {
    client: Client,
    /// `SCHEME://REGISTRY/v2/REPOSITORY/`.
    repository: Url,
    scope: String,
    allows_plain_http: bool,
    login: &'a Login,
    authorization: Authorization,
}

enum Authorization {
    None,
    Basic,
    Bearer(String),
}

/// Where a registry sends its clients for a token.
struct TokenService {
    realm: String,
    service: Option<String>,
}

#[derive(Deserialize)]
struct TokenAnswer {
    token: Option<String>,
    access_token: Option<String>,
}

impl<'a> Connection<'a> {
    pub async fn open(
        reference: &Reference,
        login: &'a Login,
        access: Access,
        plain_http: bool,
    ) -> Result<Self, Cause> {
        let image = reference.image();
        let (registry, name) = (image.resolve_registry(), image.repository());
        let url =
            |scheme: &str, path: &str| Url::parse(&format!("{scheme}://{registry}/v2/{path}"));
        let actions = match access {
            Access::Pull => "pull",
            Access::Push => "pull,push",
        };
        let allows_plain_http = plain_http || reference.is_loopback();
        let client = client_for(reference)?;
        let (scheme, greeting) =
            match send_with_retries(&client, client.get(url("https", "")?)).await {
                Err(Cause::NoTls) if allows_plain_http => {
                    let request = client.get(url("http", "")?);
                    ("http", send_with_retries(&client, request).await?)
                }
                greeting => ("https", greeting?),
            };
        let mut connection = Self {
            client,
            repository: url(scheme, &format!("{name}/"))?,
            scope: format!("repository:{name}:{actions}"),
            allows_plain_http,
            login,
            authorization: Authorization::None,
        };
        if greeting.headers().contains_key(WWW_AUTHENTICATE) {
            connection.log_in(&greeting).await?;
        }
        Ok(connection)
    }

    /// `path` is relative to the repository.
    pub fn url(&self, path: &str) -> Result<Url, Cause> {
        Ok(self.repository.join(path)?)
    }

    pub fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// A request without a body. Some registries insist on being told so.
    pub fn empty_request(&self, method: Method, url: Url) -> RequestBuilder {
        self.request(method, url).header(CONTENT_LENGTH, 0)
    }

    /// Gives a successful answer. Any request may be the first that needs a login, or find that
    /// the token has expired.
    pub async fn send(&mut self, request: RequestBuilder) -> Result<Response, Cause> {
        let request = request.build()?;
        let mut response = self.send_authorized(&request).await?;
        let is_anonymous = matches!(self.authorization, Authorization::None);
        let wants_login = response.status() == StatusCode::UNAUTHORIZED
            || response.status() == StatusCode::FORBIDDEN && is_anonymous;
        if wants_login && self.is_registry(response.url()) {
            self.log_in(&response).await?;
            response = self.send_authorized(&request).await?;
        }
        successful(response).await
    }

    /// The login goes to the registry alone, and not to storage that it points to.
    async fn send_authorized(&self, request: &Request) -> Result<Response, Cause> {
        let builder = RequestBuilder::from_parts(self.client.clone(), copy_of(request));
        let builder = match &self.authorization {
            _ if !self.is_registry(request.url()) => builder,
            Authorization::None => builder,
            Authorization::Basic => self.with_password(builder),
            Authorization::Bearer(token) => builder.bearer_auth(token),
        };
        send_with_retries(&self.client, builder).await
    }

    fn is_registry(&self, url: &Url) -> bool {
        url.origin() == self.repository.origin()
    }

    fn with_password(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login.credentials {
            Some(login) => request.basic_auth(&login.user, Some(&login.password)),
            None => request,
        }
    }

    async fn log_in(&mut self, refusal: &Response) -> Result<(), Cause> {
        self.authorization = match TokenService::named_by(refusal) {
            Some(service) => Authorization::Bearer(self.token_from(service).await?),
            None => Authorization::Basic,
        };
        Ok(())
    }

    async fn token_from(
        &self,
        TokenService { realm, service }: TokenService,
    ) -> Result<String, Cause> {
        let mut url = Url::parse(&realm)?;
        if url.scheme() != "https" && !self.allows_plain_http {
            return Err(Cause::NoTls);
        }
        url.query_pairs_mut()
            .append_pair("scope", &self.scope)
            .extend_pairs(service.map(|service| ("service", service)));
        let request = self.with_password(self.client.get(url));
        let response = successful(send_with_retries(&self.client, request).await?).await?;
        let answer = serde_json::from_slice::<TokenAnswer>(&read_document(response).await?).ok();
        answer
            .and_then(|answer| answer.token.or(answer.access_token))
            .ok_or_else(|| Cause::Other("the registry's token service gave no token".into()))
    }
}

impl TokenService {
    fn named_by(response: &Response) -> Option<Self> {
        let headers = response.headers().get_all(WWW_AUTHENTICATE);
        let challenge = headers
            .iter()
            .filter_map(|header| header.to_str().ok())
            .flat_map(ChallengeParser::new)
            .flatten()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("Bearer"))?;
        let parameter = |wanted: &str| {
            let mut parameters = challenge.params.iter();
            let (_, value) = parameters.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        Some(Self {
            realm: parameter("realm")?,
            service: parameter("service"),
        })
    }
}

fn client_for(reference: &Reference) -> reqwest::Result<Client> {
    // An error means that a provider is there already.
    #[allow(
        deprecated,
        reason = "the other provider needs a large C library to be built"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder().user_agent(concat!("hookbox/", env!("CARGO_PKG_VERSION")));
    if reference.is_loopback() {
        builder = builder.no_proxy();
    }
    builder.build()
}

async fn send_with_retries(client: &Client, request: RequestBuilder) -> Result<Response, Cause> {
    let request = request.build()?;
    let body = request.body().and_then(reqwest::Body::as_bytes);
    let patience = IDLE_TIMEOUT * (1 + (body.unwrap_or_default().len() / MIB) as u32);
    let mut pauses = RETRY_PAUSES.into_iter();
    loop {
        let response = timeout(patience, client.execute(copy_of(&request))).await??;
        let pause = pauses
            .next()
            .filter(|_| error::is_temporary(response.status()))
            .map(|pause| retry_after(&response).unwrap_or(pause));
        match pause {
            Some(pause) if pause <= IDLE_TIMEOUT => sleep(pause).await,
            _ => return Ok(response),
        }
    }
}

fn copy_of(request: &Request) -> Request {
    request.try_clone().expect("every body is in memory")
}

fn retry_after(response: &Response) -> Option<Duration> {
    let seconds = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    seconds.parse().ok().map(Duration::from_secs)
}

async fn successful(response: Response) -> Result<Response, Cause> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    // The status is the error, whether or not its explanation can be read.
    let explanation = read_document(response).await.unwrap_or_default();
    Err(Cause::of_status(status, &explanation))
}

pub(super) async fn read_document(response: Response) -> Result<Vec<u8>, Cause> {
    read_body(response, MAX_DOCUMENT_BYTES, |_| {}).await
}

/// `progress` is told how many bytes have arrived.
pub(super) async fn read_body(
    mut response: Response,
    limit: usize,
    progress: impl Fn(usize),
) -> Result<Vec<u8>, Cause> {
    if response
        .content_length()
        .is_some_and(|size| size > limit as u64)
    {
        return Err(Cause::TooLarge(limit));
    }
    let mut bytes = Vec::new();
    while let Some(piece) = timeout(IDLE_TIMEOUT, response.chunk())
        .await?
        .map_err(|_| Cause::Cut(bytes.len()))?
    {
        if bytes.len() + piece.len() > limit {
            return Err(Cause::TooLarge(limit));
        }
        bytes.extend_from_slice(&piece);
        progress(bytes.len());
    }
    Ok(bytes)
}
