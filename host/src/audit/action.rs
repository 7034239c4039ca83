//! What the log says about something that a person did, such as trusting a hook.

use std::fmt::Write as _;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::redact;
use crate::config::Hook;
use crate::digest::Digest;
use crate::signature::Signer;
use crate::trust::{Accepted, ChangedPolicy, PolicyChange, hash};

/// More hooks than this go on further lines, so that a collector never gets a huge one.
const HOOKS_PER_LINE: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Action {
    pub name: ActionName,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<AffectedHook>,
    /// When a pause or an exception runs out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exception: Option<AllowedCall>,
    /// The fingerprint of a signer's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ActionName {
    AcceptSignature,
    Add,
    Allow,
    Disable,
    Enable,
    Import,
    Remove,
    RemoveSigner,
    Sign,
    Trust,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AffectedHook {
    pub name: String,
    pub change: HookChange,
    /// An exception is for a guard on any event, so it has no key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Of its entry, as `list --json` gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
    /// Of the component that was approved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum HookChange {
    Approved,
    Removed,
    Disabled,
    Enabled,
    Overridden,
}

/// The call that `hookbox allow` lets through.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AllowedCall {
    /// The same as `overridden.id` in the runs that it passes.
    pub id: String,
    /// The tool, with its command or paths if the log always keeps those.
    pub call: String,
    /// Otherwise it passes any number of times.
    pub once: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Action {
    pub fn new(name: ActionName) -> Self {
        Self {
            name,
            hooks: Vec::new(),
            until: None,
            exception: None,
            signer: None,
        }
    }

    pub fn with_end(mut self, end: SystemTime) -> Self {
        // RFC 3339 has no year past 9999, and such a pause has no end worth logging.
        let mut text = String::new();
        let end = humantime::format_rfc3339_seconds(end.max(SystemTime::UNIX_EPOCH));
        self.until = write!(text, "{end}").ok().map(|()| text);
        self
    }

    pub fn with_signer(mut self, signer: &Signer) -> Self {
        self.signer = Some(signer.fingerprint().into());
        self
    }

    /// The parts of it that each get a line.
    pub fn into_parts(mut self) -> Vec<Self> {
        if self.hooks.len() <= HOOKS_PER_LINE {
            return vec![self];
        }
        let hooks = std::mem::take(&mut self.hooks);
        let part = |hooks: &[AffectedHook]| Self {
            hooks: hooks.to_vec(),
            ..self.clone()
        };
        hooks.chunks(HOOKS_PER_LINE).map(part).collect()
    }
}

impl From<&Accepted> for Action {
    fn from(accepted: &Accepted) -> Self {
        let affected = |policy: &ChangedPolicy| AffectedHook {
            name: redact::text(&policy.name),
            change: match policy.change {
                PolicyChange::Added | PolicyChange::Changed => HookChange::Approved,
                PolicyChange::Removed => HookChange::Removed,
            },
            key: Some(policy.key.clone()),
            hash: None,
            digest: policy.digest,
        };
        Self {
            hooks: accepted.changes.iter().map(affected).collect(),
            ..Self::new(ActionName::AcceptSignature).with_signer(&accepted.signer)
        }
    }
}

impl ActionName {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AcceptSignature => "accept-signature",
            Self::Add => "add",
            Self::Allow => "allow",
            Self::Disable => "disable",
            Self::Enable => "enable",
            Self::Import => "import",
            Self::Remove => "remove",
            Self::RemoveSigner => "remove-signer",
            Self::Sign => "sign",
            Self::Trust => "trust",
        }
    }
}

impl AffectedHook {
    pub fn new(hook: &Hook, change: HookChange) -> Self {
        Self {
            name: redact::text(&hook.name()),
            change,
            key: Some(hook.key.clone()),
            hash: hash::of(hook),
            digest: None,
        }
    }
}

#[cfg(feature = "cli")]
impl HookChange {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Removed => "removed",
            Self::Disabled => "disabled",
            Self::Enabled => "enabled",
            Self::Overridden => "overridden",
        }
    }
}
