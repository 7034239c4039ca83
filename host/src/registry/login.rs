//! The credentials that `docker login` stored.

use docker_credential::{CredentialRetrievalError as Unavailable, DockerCredential};
use oci_client::secrets::RegistryAuth;

use super::Reference;

pub(super) struct Login {
    pub auth: RegistryAuth,
    /// What was tried, for when the registry refuses it. A public repository needs no login, so
    /// the lack of one is no error by itself.
    pub tried: String,
}

impl Login {
    pub fn stored_for(reference: &Reference) -> Self {
        let server = match reference.registry() {
            // Docker's own name for Docker Hub.
            "docker.io" => "https://index.docker.io/v1/",
            registry => registry,
        };
        let anonymous = |tried: &str| Self {
            auth: RegistryAuth::Anonymous,
            tried: tried.into(),
        };
        match docker_credential::get_credential(server) {
            Ok(DockerCredential::UsernamePassword(user, password)) => Self {
                tried: format!("Docker's stored login is for `{user}`"),
                auth: RegistryAuth::Basic(user, password),
            },
            Ok(DockerCredential::IdentityToken(_)) => {
                anonymous("Docker has an identity token, but hookbox needs a name and a password")
            }
            Err(Unavailable::NoCredentialConfigured | Unavailable::ConfigNotFound) => {
                anonymous("Docker has no login for it")
            }
            Err(Unavailable::ConfigReadError) => {
                anonymous("Docker's config.json is missing or unreadable")
            }
            // The helper's output stays unprinted, as it may hold a secret.
            Err(Unavailable::HelperFailure { helper, .. }) => {
                anonymous(&format!("Docker's helper `{helper}` gave no login"))
            }
            Err(error) => anonymous(&format!("Docker's login cannot be read: {error}")),
        }
    }
}
