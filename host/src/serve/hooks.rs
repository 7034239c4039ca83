//! The methods `v1/hooks.*`, with which an agent can show and manage hooks.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::rpc::{Code, Error, Request};
use crate::manage::hooks::list::listing;
use crate::session::{Hooks, Host};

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

impl HookMethods {
    pub fn list(&self, request: &Request) -> Result<Value, Error> {
        let ListParams { dir } = request.params()?;
        let hooks = self.load(dir)?;
        serde_json::to_value(listing(&hooks)).map_err(|error| Code::Internal.error(error))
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
