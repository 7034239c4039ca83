//! What went wrong with a transfer, in words that a person can act on.

use std::error::Error;
use std::{io, iter};

use oci_client::errors::{OciEnvelope, OciErrorCode as Code};
use reqwest::StatusCode;
use tokio::time::error::Elapsed;

use super::connection::IDLE_TIMEOUT;
use super::{Login, Reference};
use crate::digest::Digest;
use crate::files::MIB;
use crate::text::excerpt;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct RegistryError(String);

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("the registry refused access")]
    Refused,
    #[error("the registry does not have it: check the name, the tag and any pinned `sha256`")]
    NotFound,
    #[error("the registry has no TLS: pass --plain-http if your login may travel unencrypted")]
    NoTls,
    #[error("the registry sent nothing for {} seconds: try again", IDLE_TIMEOUT.as_secs())]
    Stalled,
    #[error("the transfer was cut after {0} bytes: try again")]
    Cut(usize),
    #[error("the registry sent bytes with the wrong digest: {got} instead of {wanted}")]
    WrongDigest { wanted: Digest, got: Digest },
    #[error("it is over the limit of {} MiB", .0 / MIB)]
    TooLarge(usize),
    #[error("the registry is busy or down, and answered {0}: try again later")]
    Unavailable(StatusCode),
    #[error("it is an index of several components: name one of its manifests with `@sha256:...`")]
    SeveralComponents,
    #[error("the registry gave an address that is not valid: {0}")]
    InvalidAddress(#[from] url::ParseError),
    #[error("it is not a Wasm artifact: publish the component with `hookbox push`")]
    NotWasm,
    #[error("the file is not a component: {0:#}")]
    NotComponent(anyhow::Error),
    #[error("a digest cannot be chosen, because it is computed from the bytes: give a tag instead")]
    PushToDigest,
    #[error("{0}")]
    Other(String),
}

impl RegistryError {
    pub(super) fn new(verb: &str, reference: &Reference, login: &Login, cause: Cause) -> Self {
        let advice = match cause {
            Cause::Refused => format!(
                " ({}): run `docker login {}`",
                login.tried,
                reference.registry()
            ),
            _ => String::new(),
        };
        Self(format!("cannot {verb} {reference}: {cause}{advice}"))
    }
}

impl Cause {
    /// `body` is what came with a status that is no success.
    pub fn of_status(status: StatusCode, body: &[u8]) -> Self {
        let envelope = serde_json::from_slice::<OciEnvelope>(body).ok();
        let code = envelope
            .as_ref()
            .and_then(|it| it.errors.first())
            .map(|it| &it.code);
        match (status.as_u16(), code) {
            _ if is_temporary(status) => Self::Unavailable(status),
            (401 | 403, _) | (_, Some(Code::Unauthorized | Code::Denied)) => Self::Refused,
            (404, _) | (_, Some(Code::ManifestUnknown | Code::NameUnknown)) => Self::NotFound,
            (status, _) => {
                let body = excerpt(&String::from_utf8_lossy(body), 200);
                let answer = format!("the registry answered {status} {body}");
                Self::Other(answer.trim_end().into())
            }
        }
    }
}

impl From<reqwest::Error> for Cause {
    fn from(error: reqwest::Error) -> Self {
        // The server answered a TLS greeting with something else. A bad certificate is not that.
        if matches!(find(&error), Some(rustls::Error::InvalidMessage(_))) {
            return Self::NoTls;
        }
        let root = causes(&error).last().unwrap_or(&error);
        Self::Other(format!("the connection failed: {root}"))
    }
}

impl From<Elapsed> for Cause {
    fn from(_: Elapsed) -> Self {
        Self::Stalled
    }
}

/// Whether the same request may well succeed in a moment.
pub(super) fn is_temporary(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500 | 502 | 503 | 504)
}

fn find<'a, E: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a E> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // The `source` of an I/O error skips the error that it wraps.
    iter::successors(Some(error), |&error| {
        match error.downcast_ref().and_then(io::Error::get_ref) {
            Some(inner) => Some(inner as &(dyn Error + 'static)),
            None => error.source(),
        }
    })
}
