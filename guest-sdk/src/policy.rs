//! The trait that a policy's author implements.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Description, Event, SettingsError, Verdict, settings};

/// A rule for a coding agent. The type is its own settings: hookbox deserialises it from the
/// `settings` table of its entry, afresh for each event.
///
/// A setting of the wrong type, or one that the type has no field for, is an error that names it.
/// (Serde hides unknown keys behind `#[serde(flatten)]`, so there add `deny_unknown_fields`.)
/// A policy without settings is a unit struct.
///
/// ```
/// use hookbox_sdk::{Description, Event, EventKind, Policy, Verdict};
///
/// #[derive(serde::Deserialize)]
/// struct Welcome;
///
/// impl Policy for Welcome {
///     const DESCRIPTION: Description =
///         Description::new("welcome", "Points to the guide").events(&[EventKind::SessionStart]);
///
///     fn judge(&self, event: &Event) -> Verdict {
///         Verdict::pass().context(format!("Read {}/GUIDE.md first.", event.project()))
///     }
/// }
///
/// let verdict = Welcome.judge(&Event::new(EventKind::SessionStart));
/// assert_eq!(verdict.context.as_deref(), Some("Read /repo/GUIDE.md first."));
/// ```
pub trait Policy: DeserializeOwned {
    /// What `hookbox add` registers the policy with.
    const DESCRIPTION: Description;

    /// For hookbox's own component: the policy can be called by its name, but is not listed.
    #[doc(hidden)]
    const IS_INTERNAL: bool = false;

    /// Judges one event. A configuration may send events that the description does not list.
    ///
    /// A panic fails the run with its message, and on the guarding events a failure blocks.
    fn judge(&self, event: &Event) -> Verdict;

    /// Whether the verdict on this event, or the new state, may depend on content that the audit
    /// log leaves out. If not, `hookbox replay` can judge the event from the log.
    ///
    /// The log leaves out prompts, the agent's last words, a tool's result or error, and the
    /// strings in a tool's arguments other than shell text, paths and a patch's file names. What
    /// reaches the verdict only through [`Event::logged`] or [`Event::exit_code`] does not count.
    fn reads_content(&self, _event: &Event) -> bool {
        true
    }

    /// For hookbox's own component: checks what is too costly to check for each event. It is
    /// called before a person approves the policy.
    #[doc(hidden)]
    fn check_settings(&self) -> Result<(), String> {
        Ok(())
    }

    /// Builds costly state, such as the regular expressions in a [`std::sync::LazyLock`].
    ///
    /// `hookbox build` calls this once and snapshots the memory, so that every call starts with
    /// the state in place. It must not print, or read files, variables or the clock.
    fn warm_up() {}

    /// Reads the policy from a `settings` table exactly as hookbox does, for tests.
    ///
    /// # Errors
    ///
    /// A setting is missing, unknown or of the wrong type.
    fn from_settings(settings: Value) -> Result<Self, SettingsError> {
        settings::parse(&settings.to_string())
    }
}
