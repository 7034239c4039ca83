//! The hooks as the managing commands see them, and which of them a KEY means.

use std::collections::HashSet;
use std::path::{self, Path};

use super::error::{TrustError, TrustErrorKind, store_error};
use crate::audit::ActionName;
use crate::config::{self, Config, HookboxLayer, Search};
use crate::diagnostic::{ConfigError, Diagnostic, Effect};
use crate::host::Host;
use crate::text::{self, shell_word};
#[cfg(feature = "cli")]
use crate::trust::Signers;
use crate::trust::{Accepted, Change, Review, ReviewedHook, TrustState};

/// How many hooks are named when a KEY fits several.
const MAX_CHOICES: usize = 50;

/// The configuration and the trust store, as they were at one moment.
pub(crate) struct LoadedHooks {
    /// Without its hooks, which are in `review`.
    pub(in crate::manage) config: Config,
    pub review: Review,
    /// The error in the agent's own files, if its hooks were left out because of one.
    pub agent_error: Option<Diagnostic>,
    pub(super) host: Host,
    /// The signatures that took effect when this was loaded.
    pub accepted: Vec<Accepted>,
    /// Where it was loaded from, to load it again.
    #[cfg(feature = "cli")]
    source: (Search, path::PathBuf),
}

impl LoadedHooks {
    /// Loads every hook that `host` would run for an agent that started in `dir`.
    pub fn load(host: &Host, dir: &Path) -> Result<Self, TrustError> {
        let loaded = match Self::read(host, host.search().clone(), dir) {
            Ok(loaded) => loaded,
            // An error in the agent's files must not keep anybody from disabling a guard.
            Err(error) => Self {
                agent_error: Some(error.to_diagnostic(Effect::HooksSkipped)),
                ..Self::load_hookbox_layers(host, dir)?
            },
        };
        loaded.check_store()?;
        Ok(loaded)
    }

    /// Leaves out the agent's own files, and does not fail if the store cannot be read.
    pub fn load_hookbox_layers(host: &Host, dir: &Path) -> Result<Self, ConfigError> {
        let mut search = host.search().clone();
        search.agents_layers = false;
        Self::read(host, search, dir)
    }

    pub(super) fn read(host: &Host, search: Search, dir: &Path) -> Result<Self, ConfigError> {
        let mut loaded = Self::read_only(host, search.clone(), dir)?;
        loaded.accepted = loaded.review.save_signatures(&search);
        for accepted in &loaded.accepted {
            loaded.log(accepted.into());
        }
        Ok(loaded)
    }

    fn read_only(host: &Host, mut search: Search, dir: &Path) -> Result<Self, ConfigError> {
        search.for_review = true;
        let dir = path::absolute(dir).map_err(|error| ConfigError::unreadable(dir, error))?;
        let mut config = config::load(&search, &dir)?;
        Ok(Self {
            review: Review::new(&mut config, &search),
            config,
            host: host.clone(),
            #[cfg(feature = "cli")]
            source: (search, dir),
            agent_error: None,
            accepted: Vec::new(),
        })
    }

    /// The same hooks as they are now, for a caller that holds the store's lock.
    #[cfg(feature = "cli")]
    pub(super) fn reload(&self) -> Result<Self, ConfigError> {
        let (search, dir) = &self.source;
        Self::read_only(&self.host, search.clone(), dir)
    }

    /// As [`Self::reload`], but this may write to the store, to accept a signature.
    #[cfg(feature = "cli")]
    pub fn load_again(&self) -> Result<Self, ConfigError> {
        let (search, dir) = &self.source;
        Self::read(&self.host, search.clone(), dir)
    }

    #[cfg(feature = "cli")]
    pub(in crate::manage) fn search(&self) -> &Search {
        &self.source.0
    }

    #[cfg(feature = "cli")]
    pub(in crate::manage) fn signers(&self) -> Result<Signers, ConfigError> {
        let store = self.review.store.as_ref().ok();
        Signers::read(store, &self.config.trusted_signers)
    }

    /// Fails if a file of the trust store cannot be read.
    pub(in crate::manage) fn check_store(&self) -> Result<(), ConfigError> {
        match &self.review.store_error {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Fails if a file of `layer` has an error.
    pub(in crate::manage) fn check_layer(&self, layer: &HookboxLayer) -> Result<(), ConfigError> {
        match self
            .config
            .errors()
            .find(|error| error.file().starts_with(&layer.dir))
        {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Fails if a pending hook could not be approved or retired, whatever a person answered.
    pub(super) fn check_can_decide(&self, hook: &ReviewedHook) -> Result<(), TrustError> {
        if let Some(no_store) = self.review.no_store(hook) {
            return Err(store_error(no_store.clone()));
        }
        if hook
            .layer()
            .is_some_and(|layer| self.check_layer(layer).is_err())
        {
            let message = "a file of its layer has an error: fix what `hookbox list` shows";
            return Err(TrustError::new(TrustErrorKind::Config, message));
        }
        // Loading checks only what is quick to check.
        if let Some(error) = hook.hook.matcher.error().filter(|_| hook.is_written()) {
            return Err(TrustError::new(TrustErrorKind::Config, error));
        }
        if let TrustState::ComponentUnreadable(cause) = &hook.state {
            let key = shell_word(&hook.hook.key);
            let message = format!("{cause}: restore it, or run `hookbox remove {key}`");
            return Err(TrustError::new(TrustErrorKind::Component, message));
        }
        Ok(())
    }

    /// Stores `changes`, and logs them as `action`.
    pub(super) fn commit(
        &self,
        action: ActionName,
        changes: &[(&ReviewedHook, Change)],
    ) -> Result<(), TrustError> {
        if changes.is_empty() {
            return Ok(());
        }
        let lock = self.review.lock().map_err(store_error)?;
        self.review.commit(changes, &lock).map_err(store_error)?;
        self.log_changes(action, changes);
        Ok(())
    }

    /// The hooks that `key` means, of which there is at least one. It may be a whole key, a name,
    /// or any part of either that is unique.
    pub(super) fn select(&self, key: &str) -> Result<Vec<&ReviewedHook>, TrustError> {
        let find = |matches: &dyn Fn(&config::Hook) -> bool| -> Vec<_> {
            self.review
                .hooks
                .iter()
                .filter(|reviewed| matches(&reviewed.hook))
                .collect()
        };
        let mut found = find(&|hook| hook.key == key);
        if found.is_empty() {
            found = find(&|hook| hook.name() == key);
        }
        if found.is_empty() {
            found = find(&|hook| hook.key.contains(key) || hook.name().contains(key));
        }
        if found.is_empty() || key.is_empty() {
            return Err(self.no_such_hook(key));
        }
        let is_one_key = found
            .iter()
            .all(|other| other.hook.key == found[0].hook.key);
        if !is_one_key && !is_one_policy(&found) {
            let mut message = format!("`{key}` fits several hooks: name one of");
            for ReviewedHook { hook, .. } in found.iter().take(MAX_CHOICES) {
                message += &format!("\n  {}  ({})", hook.key, hook.origin);
            }
            if found.len() > MAX_CHOICES {
                message += &format!("\n  and {} more", found.len() - MAX_CHOICES);
            }
            return Err(TrustError::new(TrustErrorKind::Ambiguous, message));
        }
        Ok(found)
    }

    pub(super) fn no_such_hook(&self, key: &str) -> TrustError {
        let names: Vec<_> = self
            .review
            .hooks
            .iter()
            .map(|reviewed| reviewed.hook.name())
            .collect();
        let mut message = format!("no hook is called `{}`", text::excerpt(key, 300));
        if let Some(meant) = text::did_you_mean(key, names.iter().map(String::as_str)) {
            message += &format!(" (did you mean `{meant}`?)");
        }
        message += ": `hookbox list` shows them all";
        let own_errors = self.config.errors().map(ToString::to_string);
        for error in own_errors.chain(self.agent_error.as_ref().map(ToString::to_string)) {
            message += &format!("\nIt may be in a file that has an error: {error}");
        }
        TrustError::new(TrustErrorKind::NoSuchHook, message)
    }
}

/// One policy of one layer has one entry for each of its events, and may also have approved copies
/// of earlier entries.
fn is_one_policy(hooks: &[&ReviewedHook]) -> bool {
    let is_same_policy = |other: &&ReviewedHook| {
        other.hook.wasm().is_some()
            && other.hook.name() == hooks[0].hook.name()
            && other.hook.rule().is_some() == hooks[0].hook.rule().is_some()
            && other.layer() == hooks[0].layer()
    };
    let mut events = HashSet::new();
    let mut written = hooks.iter().filter(|hook| hook.is_written());
    hooks.iter().all(is_same_policy) && written.all(|reviewed| events.insert(reviewed.hook.event))
}
