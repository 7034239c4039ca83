//! The result of loading every layer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::{Allowed, Hook, HookboxLayer, LogSettings, McpServer, Owner, ParsedHooks};
#[cfg(feature = "cli")]
use crate::config::{Source, layers::project::Project};
use crate::diagnostic::{ConfigError, Diagnostic, Effect, Origin};
use crate::signature::Signer;

/// Everything that the layers say.
#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub project: PathBuf,
    /// In configuration order, untrusted and disabled ones included.
    pub hooks: Vec<Hook>,
    /// What the user should know: what will not run, why, and how to fix it.
    pub diagnostics: Vec<Diagnostic>,
    /// Errors in hookbox's user and project layers. They make `list` fail, but the approved copies
    /// of those layers' components keep running.
    pub broken: Vec<ConfigError>,
    /// A managed file or the trust store is unreadable, so the guarding events are blocked.
    pub lockdown: Option<ConfigError>,
    /// A required hook was skipped, so no session starts.
    pub refusal: Option<ConfigError>,
    pub mcp_servers: BTreeMap<String, McpServer>,
    /// hookbox's own layers in configuration order, except those that an administrator rules out.
    /// Missing and broken layers are included, because their approved copies keep running.
    pub layers: Vec<Arc<HookboxLayer>>,
    pub allowed: Allowed,
    pub log: LogSettings,
    /// The lines that `install` wrote into the agent's layers. They are never run from here.
    pub calls_to_hookbox: Vec<Hook>,
    /// The files of hookbox's own layers, with the very texts that their hooks were read from.
    pub layer_files: Vec<Origin>,
    /// The managed layer's `trusted_signers`.
    pub trusted_signers: Vec<Signer>,
    /// Who signed each policy that runs because of a signature, by its hook's key.
    pub signed_by: BTreeMap<String, Signer>,
}

impl Config {
    /// The layer that `add` writes to: the managed one, the user's, or the one at the project's root.
    #[cfg(feature = "cli")]
    pub fn layer(&self, source: Source) -> Option<&Arc<HookboxLayer>> {
        let top = Project::layer_dir(&self.project);
        let mut layers = self.layers.iter().filter(|layer| layer.source == source);
        layers.find(|layer| source != Source::Project || layer.dir == top)
    }

    /// The project that `hook` guards. A repository inside that project does not change it.
    pub fn project_of<'a>(&'a self, hook: &'a Hook) -> &'a Path {
        match &hook.owner {
            Owner::Hookbox(layer) => layer.outer_project.as_deref().unwrap_or(&self.project),
            _ => &self.project,
        }
    }

    /// The files that were read from the layer in `dir`, except those that are blank.
    pub fn files_in(&self, dir: &Path) -> Vec<&Origin> {
        let files = self.layer_files.iter();
        files.filter(|it| it.file().parent() == Some(dir)).collect()
    }

    /// What is wrong with hookbox's own files and its store, the worst first.
    pub fn errors(&self) -> impl Iterator<Item = &ConfigError> {
        self.lockdown.iter().chain(&self.broken)
    }

    /// The errors that did not stop loading, as diagnostics, the worst first.
    pub fn error_diagnostics(&self) -> Vec<Diagnostic> {
        let lockdown = self
            .lockdown
            .iter()
            .map(|error| error.to_diagnostic(Effect::CallsBlocked));
        let broken = self
            .broken
            .iter()
            .map(|error| error.to_diagnostic(Effect::HooksSkipped));
        let refusal = self
            .refusal
            .iter()
            .map(|error| error.to_diagnostic(Effect::NoSession));
        lockdown.chain(broken).chain(refusal).collect()
    }

    /// Adds one file's hooks and its diagnostics.
    pub fn add(&mut self, parsed: ParsedHooks) {
        self.diagnostics.extend(parsed.skipped);
        self.diagnostics.extend(parsed.notes);
        self.hooks.extend(parsed.hooks);
    }
}
