//! What went wrong with a transfer, in words that a person can act on.

use std::error::Error;
use std::{io, iter};

use oci_client::errors::{DigestError, OciDistributionError as Oci, OciErrorCode as Code};

use super::{IDLE_TIMEOUT, Login, Reference};
use crate::digest::{Digest, MAX_COMPONENT_BYTES};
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
    #[error("it is over the limit of {} MiB", MAX_COMPONENT_BYTES / MIB)]
    TooLarge,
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
    pub fn of_download(error: io::Error, received: &[u8], wanted: Digest) -> Self {
        if find::<DigestError>(&error).is_some() {
            let got = Digest::of(received);
            return Self::WrongDigest { wanted, got };
        }
        if find(&error).is_some_and(reqwest::Error::is_timeout) {
            return Self::Stalled;
        }
        Self::Cut(received.len())
    }

    fn of_status(status: u16, message: &str) -> Self {
        match status {
            401 | 403 => Self::Refused,
            404 => Self::NotFound,
            _ => {
                let answer = format!("the registry answered {status} {}", excerpt(message, 200));
                Self::Other(answer.trim_end().into())
            }
        }
    }
}

impl From<Oci> for Cause {
    fn from(error: Oci) -> Self {
        match error {
            Oci::AuthenticationFailure(_) | Oci::UnauthorizedError { .. } => Self::Refused,
            Oci::RegistryError { envelope, .. } => {
                match envelope.errors.first().map(|error| &error.code) {
                    Some(Code::Unauthorized | Code::Denied) => Self::Refused,
                    Some(Code::ManifestUnknown | Code::NameUnknown | Code::NotFound) => {
                        Self::NotFound
                    }
                    _ => Self::Other(excerpt(&envelope.to_string(), 200)),
                }
            }
            Oci::ServerError { code, message, .. } => Self::of_status(code, &message),
            Oci::RequestError(error) if error.is_timeout() => Self::Stalled,
            Oci::RequestError(error) => match (error.status(), causes(&error).last()) {
                (Some(status), _) => Self::of_status(status.as_u16(), ""),
                (None, Some(root)) => Self::Other(format!("the connection failed: {root}")),
                (None, None) => Self::Other(error.to_string()),
            },
            error => Self::Other(error.to_string()),
        }
    }
}

/// Whether a server answered a TLS greeting with something else. A bad certificate is not that.
pub(super) fn is_not_tls(error: &reqwest::Error) -> bool {
    matches!(find(error), Some(rustls::Error::InvalidMessage(_)))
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
