//! The credentials that `docker login` stored.

use std::env;
use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError as Unavailable, DockerCredential};
use serde_json::{Map, Value};

use super::Reference;
use crate::files::{self, MIB};
use crate::text;

pub(super) struct Login {
    pub credentials: Option<Credentials>,
    /// What was tried, for when the registry refuses it. A public repository needs no login, so
    /// the lack of one is no error by itself.
    pub tried: String,
}

pub(super) struct Credentials {
    pub user: String,
    pub password: String,
}

impl Login {
    pub fn stored_for(reference: &Reference) -> Self {
        let server = match reference.registry() {
            // Docker's own name for Docker Hub.
            "docker.io" => "https://index.docker.io/v1/",
            registry => registry,
        };
        let anonymous = |tried: &str| Self {
            credentials: None,
            tried: tried.into(),
        };
        let Some(config) = docker_config() else {
            return anonymous("Docker's config.json is missing or unreadable");
        };
        match look_up(&config, server) {
            Ok(DockerCredential::UsernamePassword(user, password)) => Self {
                tried: format!("Docker's stored login is for `{user}`"),
                credentials: Some(Credentials { user, password }),
            },
            Ok(DockerCredential::IdentityToken(_)) => {
                anonymous("Docker has an identity token, but hookbox needs a name and a password")
            }
            Err(Unavailable::NoCredentialConfigured) => anonymous("Docker has no login for it"),
            // The helper's output stays unprinted, as it may hold a secret.
            Err(Unavailable::HelperFailure { helper, .. }) => {
                anonymous(&format!("Docker's helper `{helper}` gave no login"))
            }
            Err(error) => anonymous(&format!("Docker's login cannot be read: {error}")),
        }
    }
}

fn docker_config() -> Option<Map<String, Value>> {
    let dir = match env::var_os("DOCKER_CONFIG").filter(|dir| !dir.is_empty()) {
        Some(dir) => PathBuf::from(dir),
        None => env::home_dir()?.join(".docker"),
    };
    let bytes = files::read(&dir.join("config.json"), MIB).ok()?;
    serde_json::from_str(&text::decode(bytes).ok()?).ok()
}

/// Asks the helpers first, as Docker does. The crate would prefer an old entry in `auths`.
fn look_up(config: &Map<String, Value>, server: &str) -> Result<DockerCredential, Unavailable> {
    let using = |keys: &[&str]| {
        let mut part = config.clone();
        part.retain(|key, value| keys.contains(&key.as_str()) && value != "");
        let json = Value::Object(part).to_string();
        docker_credential::get_credential_from_reader(json.as_bytes(), server)
    };
    match using(&["credHelpers", "credsStore"]) {
        Err(Unavailable::NoCredentialConfigured) => using(&["auths"]),
        Err(helper_failed) => using(&["auths"]).or(Err(helper_failed)),
        login => login,
    }
}
