//! A server that speaks streamable HTTP.

use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::Path;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::{Host, Url};

use super::connection::{Connection, Handshake, root_cause};
use super::headers_helper;
use crate::config::HttpServer;
use crate::protocol::MAX_OUTPUT_BYTES;

const MAX_REDIRECTS: usize = 10;

/// Stays connected until `connection` is told to stop.
pub(super) async fn run(
    connection: &Connection,
    server: &HttpServer,
    dir: &Path,
    startup: Duration,
) -> Result<(), String> {
    let url = Url::parse(&server.url).map_err(|error| format!("has an invalid `url`: {error}"))?;
    let from_helper = match &server.headers_helper {
        Some(script) => match connection
            .unless_stopped(headers_helper::run(script, dir))
            .await
        {
            Some(headers) => headers?,
            None => return Ok(()),
        },
        None => BTreeMap::new(),
    };
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers(server, &from_helper)?)
        .max_json_response_size(MAX_OUTPUT_BYTES)
        .max_sse_event_size(MAX_OUTPUT_BYTES);
    if let Some(variable) = &server.bearer_token_env_var {
        let token = value_of(variable)
            .ok_or_else(|| format!("needs a token in the variable {variable}, which is not set"))?;
        config = config.auth_header(token);
    }
    let client =
        client(&url).map_err(|error| format!("cannot be reached: {}", root_cause(&error)))?;
    let transport = StreamableHttpClientTransport::with_client(client, config);
    connection
        .serve(transport, Handshake::Discover, startup)
        .await
}

/// As in Codex, a header whose variable is not set is left out, and the helper's headers replace
/// the configured ones, except for the bearer token.
fn headers(
    server: &HttpServer,
    from_helper: &BTreeMap<String, String>,
) -> Result<HashMap<HeaderName, HeaderValue>, String> {
    let literal = server
        .http_headers
        .iter()
        .map(|(name, value)| (name, value.clone()));
    let from_variables = server
        .env_http_headers
        .iter()
        .filter_map(|(name, variable)| Some((name, value_of(variable)?)));
    let header = |(name, value): (&String, String)| {
        let header = HeaderName::try_from(name)
            .ok()
            .zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| {
            format!("has a header, `{name}`, whose name or value HTTP does not allow")
        })
    };
    let from_helper = from_helper
        .iter()
        .filter(|(name, _)| server.bearer_token_env_var.is_none() || AUTHORIZATION != name.as_str())
        .map(|(name, value)| (name, value.clone()));
    literal
        .chain(from_variables)
        .chain(from_helper)
        .map(header)
        .collect()
}

fn value_of(variable: &str) -> Option<String> {
    let value = env::var(variable).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    // This does nothing if an embedder has already installed a provider.
    #[allow(
        deprecated,
        reason = "its successor, aws-lc, needs more than a C compiler on some platforms"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Another origin must not be sent this one's headers, or the event.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| {
        let keeps_body = matches!(attempt.status().as_u16(), 307 | 308);
        let within_limit = attempt.previous().len() <= MAX_REDIRECTS;
        if keeps_body && within_limit && attempt.url().origin() == origin {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    // rmcp leaves response streams unfinished, and reusing their connections stalls.
    let mut builder = reqwest::Client::builder()
        .redirect(redirects)
        .pool_max_idle_per_host(0);
    if url.scheme() == "http" {
        // The machine's certificates take time to load, and a container may have none.
        builder = builder.tls_certs_only([]);
    }
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if is_local {
        builder = builder.no_proxy();
    }
    builder.build()
}
