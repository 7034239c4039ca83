//! The methods `v1/hooks.*`, with which an agent can show and manage hooks.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::rpc::{Code, Error, Request};
use crate::host::Host;
use crate::manage::hooks::TrustError;
use crate::manage::hooks::list::listing;
use crate::session::Hooks;

pub(super) struct HookMethods {
    pub host: Host,
    /// Used when a request has no `dir`.
    pub start_dir: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListParams {
    dir: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TrustParams {
    dir: Option<PathBuf>,
    key: String,
    fingerprint: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DisableParams {
    dir: Option<PathBuf>,
    key: String,
    seconds: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EnableParams {
    dir: Option<PathBuf>,
    key: String,
}

impl From<TrustError> for Error {
    fn from(error: TrustError) -> Self {
        let data = json!({"kind": error.kind()});
        Code::CannotManageHook.error(error).with_data(data)
    }
}

impl HookMethods {
    pub fn list(&self, request: &Request) -> Result<Value, Error> {
        let ListParams { dir } = request.params()?;
        let hooks = self.load(dir)?;
        serde_json::to_value(listing(&hooks)).map_err(|error| Code::Internal.error(error))
    }

    pub fn pending(&self, request: &Request) -> Result<Value, Error> {
        let ListParams { dir } = request.params()?;
        let pending = self.host.pending(self.dir_or_default(dir))?;
        Ok(json!({"hooks": pending}))
    }

    pub async fn trust(&self, request: &Request) -> Result<Value, Error> {
        let params: TrustParams = request.params()?;
        let dir = self.dir_or_default(params.dir);
        self.host
            .trust(dir, &params.key, &params.fingerprint)
            .await?;
        Ok(json!({}))
    }

    pub fn disable(&self, request: &Request) -> Result<Value, Error> {
        let DisableParams { dir, key, seconds } = request.params()?;
        let period = seconds.map(|seconds| Duration::from_secs(seconds.get().into()));
        let keys = self.host.disable(self.dir_or_default(dir), &key, period)?;
        Ok(json!({"keys": keys}))
    }

    pub fn enable(&self, request: &Request) -> Result<Value, Error> {
        let EnableParams { dir, key } = request.params()?;
        let keys = self.host.enable(self.dir_or_default(dir), &key)?;
        Ok(json!({"keys": keys}))
    }

    /// Reads the configuration and the trust store as they are now.
    pub fn load(&self, dir: Option<PathBuf>) -> Result<Hooks, Error> {
        let loaded = self.host.load(self.dir_or_default(dir));
        loaded.map_err(|error| Code::Configuration.error(error))
    }

    fn dir_or_default(&self, dir: Option<PathBuf>) -> PathBuf {
        dir.unwrap_or_else(|| self.start_dir.clone())
    }
}
