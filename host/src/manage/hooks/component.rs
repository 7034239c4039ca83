//! Getting a component ready to be approved: its bytes read, compiled and checked.

use std::path::Path;
use std::sync::Arc;

use super::error::{TrustError, TrustErrorKind};
use super::loaded::LoadedHooks;
use crate::config::WasmHandler;
use crate::digest::Digest;
use crate::host::Host;
use crate::manage::rule_examples;
use crate::sandbox::{Code, Guest};
use crate::trust::{ComponentBytes, ReviewedHook, TrustState};

/// A component that is known to load.
pub(in crate::manage) struct Component {
    /// `None` for the built-in packs.
    pub bytes: Option<ComponentBytes>,
    /// What it says about itself.
    #[cfg(feature = "cli")]
    pub contents: crate::sandbox::Contents,
    guest: Arc<Guest>,
}

impl Component {
    /// Compiles `bytes`, or else the built-in packs. This also fills the compile cache.
    pub async fn load(host: &Host, bytes: Option<ComponentBytes>) -> Result<Self, TrustError> {
        let code = match &bytes {
            Some(component) => Code::Bytes {
                bytes: Arc::clone(&component.bytes),
                digest: component.digest,
            },
            None => Code::Packs,
        };
        let does_not_load = |failure| error(format!("its component does not load: {failure}"));
        let guest = host.sandbox().load(&code).await.map_err(does_not_load)?;
        Ok(Self {
            #[cfg(feature = "cli")]
            contents: guest.describe().await.map_err(does_not_load)?,
            bytes,
            guest,
        })
    }

    pub fn digest(&self) -> Option<Digest> {
        Some(self.bytes.as_ref()?.digest)
    }

    /// Fails if `entry` could not run on this component. Such an entry could block every call.
    pub async fn check(&self, entry: &WasmHandler) -> Result<(), TrustError> {
        if let (Some(pinned), Some(digest)) = (entry.sha256, self.digest())
            && pinned != digest
        {
            return Err(error(format!(
                "its component is {digest}, but `sha256` allows only {pinned}"
            )));
        }
        self.guest
            .check(entry.policy(), &entry.settings)
            .await
            .map_err(error)
    }
}

impl LoadedHooks {
    /// Fails if `hook` is a rule that fails its own examples.
    pub(in crate::manage) async fn check_examples(
        &self,
        host: &Host,
        hook: &ReviewedHook,
    ) -> Result<(), TrustError> {
        let written = self.review.hooks.iter().filter(|it| it.is_written());
        let written: Vec<_> = written.map(|reviewed| &reviewed.hook).collect();
        let verified = rule_examples::verify(host.sandbox(), &hook.hook, &written).await;
        verified.map_err(|cause| TrustError::new(TrustErrorKind::Config, cause))
    }

    /// The digest that the component of an entry for a registry must have, if that is known.
    pub(in crate::manage) fn expected_digest(&self, hook: &ReviewedHook) -> Option<Digest> {
        let approved = self
            .review
            .approved_copy(hook)
            .filter(|_| hook.state == TrustState::Approved);
        hook.hook
            .wasm()?
            .sha256
            .or(approved.map(|copy| copy.digest))
    }

    /// The component with that digest, if the trust store has an intact copy.
    pub(in crate::manage) fn stored_component(&self, digest: Digest) -> Option<ComponentBytes> {
        let path = self.review.store.as_ref().ok()?.component_file(digest);
        // A copy that is missing or damaged is downloaded again.
        let mut component = ComponentBytes::read(&path).ok()?;
        component.stamp = None;
        (component.digest == digest).then_some(component)
    }
}

pub(in crate::manage) fn read(path: &Path) -> Result<ComponentBytes, TrustError> {
    ComponentBytes::read(path)
        .map_err(|cause| error(format!("cannot read {}: {cause}", path.display())))
}

pub(super) fn error(message: impl std::fmt::Display) -> TrustError {
    TrustError::new(TrustErrorKind::Component, message)
}
