//! The parts of a diagnostic that a program may rely on.

use serde::Serialize;

/// What kind of thing a [`Diagnostic`](crate::Diagnostic) reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DiagnosticCode {
    /// A file or directory cannot be read.
    Unreadable,
    /// A file cannot be written.
    Unwritable,
    /// A file is not valid TOML or JSON.
    Syntax,
    /// A value is missing, has the wrong type, or is not allowed where it is.
    Invalid,
    /// A key is ignored, and looks like a misspelling of a known one.
    UnknownKey,
    /// Hooks are listed under a name that is not an event.
    UnknownEvent,
    /// Hooks are written in a file or table where they do not belong.
    Misplaced,
    /// A matcher is valid, but probably does not match what its author meant.
    SuspiciousMatcher,
    /// A hook's setting is ignored, lowered to a limit, or likely to be misread.
    SettingAdjusted,
    /// A hook in hookbox's own configuration runs `hookbox hook`.
    CallsItself,
    /// An administrator does not allow this kind of hook.
    NotAllowed,
    /// One of the agent's settings switches hooks off.
    HooksSwitchedOff,
    /// The agent does not trust the project.
    ProjectNotTrusted,
    /// A plugin is enabled, but is missing or cannot be checked.
    PluginUnusable,
    /// The trust store cannot be used.
    TrustStore,
    /// A hook has never been approved.
    Untrusted,
    /// A hook has changed since it was approved.
    Modified,
    /// An approved hook is missing from the configuration.
    Removed,
    /// A hook's component cannot be read.
    ComponentMissing,
    /// A person has disabled a hook.
    Disabled,
    /// A hook crashed, timed out, or gave an answer that is not valid.
    HookFailed,
    /// A hook ran, but some of what it printed or started had no effect.
    HookOutput,
    /// Hooks rewrote one call in different ways.
    RewriteConflict,
    /// The agent would not send every event to hookbox, or would not act on its answer.
    Installation,
    /// `hookbox allow` has let this call past a guard, or cannot use its file.
    Exception,
    /// A project's signature does not approve its layer, or a signed component is not downloaded.
    Signature,
}

/// What a [`Diagnostic`](crate::Diagnostic) means for the hooks that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// Tool calls and prompts are blocked until it is fixed.
    CallsBlocked,
    /// No session can be opened until it is fixed.
    NoSession,
    /// One or more hooks will not run.
    HooksSkipped,
    /// The last approved copy of a policy runs, in place of what the configuration says.
    ApprovedCopyRuns,
    /// The hooks are loaded, but may not do what their author meant.
    Advisory,
}
