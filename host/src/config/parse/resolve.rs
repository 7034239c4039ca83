//! From a definition to a hook: defaults, limits, and what an event does not allow.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{claude_code, pack_settings};
use crate::config::model::definition::{CommandEntry, McpEntry, OCI_SCHEME, WasmEntry};
use crate::config::model::packs;
use crate::config::{
    Action, CommandHandler, ComponentSource, Definition, Handler, HandlerEntry, Hook, Matcher,
    McpHandler, Owner, PackMatcher, PermissionRule, RULE_AS_COMPONENT, RULES_POLICY, RuleEntry,
    RuleHandler, RuleSettings, Source, Trust, WasmHandler,
};
use crate::diagnostic::Origin;
use crate::digest::Digest;
use crate::protocol::{Dialect, EventKind, Grants, Limits, OnFailure};

const NATIVE_TIMEOUT: u64 = 600;
const WASM_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_MCP_CONTEXT: usize = 10_000;
const MAX_POLICY_BYTES: usize = 256;
const MAX_PATH_BYTES: usize = 4096;

/// A hook without its key, and the adjustments that its author should be told about.
pub(crate) struct Resolved {
    pub hook: Hook,
    pub notes: Vec<String>,
}

/// An error says why the hook cannot run.
pub(crate) fn resolve(
    definition: Definition,
    matcher: Matcher,
    origin: Origin,
    source: Source,
    owner: Owner,
) -> Result<Resolved, String> {
    let event = definition.event;
    let mut notes = Vec::new();
    let (handler, timeout, on_failure, status_message, mut context_limit) =
        match &definition.handler {
            HandlerEntry::Command(entry) => (
                command(entry, event, &owner, &mut notes)?,
                command_timeout(entry, event),
                entry.on_failure,
                &entry.status_message,
                entry.additional_context_limit,
            ),
            HandlerEntry::McpTool(entry) => (
                mcp(entry, event)?,
                native_timeout(entry.timeout, event),
                entry.on_failure,
                &entry.status_message,
                entry.additional_context_limit,
            ),
            HandlerEntry::Wasm(entry) => (
                wasm(entry, origin.file().parent().unwrap_or(Path::new("")))?,
                wasm_timeout(entry.timeout, event)?,
                entry
                    .on_failure
                    .or(event.rules().guards.then_some(OnFailure::Block)),
                &entry.status_message,
                entry.additional_context_limit,
            ),
            HandlerEntry::Rule(entry) => (
                rule(entry),
                WASM_TIMEOUT,
                entry.action.guards().then_some(OnFailure::Block),
                &None,
                None,
            ),
        };

    if let HandlerEntry::Wasm(entry) = &definition.handler {
        notes.extend(pack_settings::warning(entry));
    }
    let cannot_block = matches!(
        event,
        EventKind::SessionEnd | EventKind::PreModelRequest | EventKind::PostModelRequest
    );
    if cannot_block && on_failure == Some(OnFailure::Block) {
        return Err(format!(
            "nothing can be blocked on {event}: remove `onFailure`"
        ));
    }
    let cap = event.max_timeout().filter(|cap| timeout > *cap);
    if let Some(cap) = cap {
        let seconds = cap.as_secs();
        notes.push(format!(
            "`timeout` is lowered to {seconds} seconds, the most that {event} allows"
        ));
    }
    if !event.rules().takes_context && context_limit.take().is_some() {
        notes.push(format!(
            "`additionalContextLimit` is ignored, because {event} takes no context: remove it"
        ));
    }
    if let (Handler::Mcp(_), Some(limit)) = (&handler, &mut context_limit)
        && !(1..=MAX_MCP_CONTEXT).contains(limit)
    {
        *limit = MAX_MCP_CONTEXT;
        notes.push(format!(
            "`additionalContextLimit` is set to {MAX_MCP_CONTEXT}, the most that an MCP hook may have"
        ));
    }

    let translated = match (&definition.handler, matcher.text()) {
        (HandlerEntry::Command(entry), Some(text)) if entry.dialect == Dialect::ClaudeCode => {
            claude_code::translate_matcher(text)
        }
        _ => None,
    };
    let matcher = translated.map_or(matcher, |text| Matcher::new(Some(&text)));

    let hook = Hook {
        key: String::new(),
        event,
        matcher: PackMatcher::of(&definition).map_or(matcher, PackMatcher::in_force),
        handler,
        timeout: cap.unwrap_or(timeout),
        on_failure: on_failure.unwrap_or(OnFailure::Continue),
        status_message: status_message.clone(),
        context_limit,
        origin,
        source,
        owner,
        definition: Some(definition),
        enabled: true,
        disabled_until: None,
        is_approved_copy: false,
        trust: match source {
            Source::System | Source::Managed => Trust::Managed,
            Source::Supplied => Trust::Trusted,
            Source::User | Source::Project | Source::Plugin => Trust::Untrusted,
        },
    };
    Ok(Resolved { hook, notes })
}

fn command_timeout(entry: &CommandEntry, event: EventKind) -> Duration {
    match (entry.dialect, entry.timeout, event) {
        (Dialect::ClaudeCode, None, EventKind::UserPromptSubmit) => Duration::from_secs(30),
        (Dialect::ClaudeCode, None, EventKind::SessionEnd) => Duration::from_millis(1_500),
        _ => native_timeout(entry.timeout, event),
    }
}

fn native_timeout(seconds: Option<u64>, event: EventKind) -> Duration {
    let default = if event.rules().short_timeout {
        1
    } else {
        NATIVE_TIMEOUT
    };
    Duration::from_secs(seconds.unwrap_or(default).max(1))
}

fn wasm_timeout(seconds: Option<f64>, event: EventKind) -> Result<Duration, String> {
    let Some(seconds) = seconds else {
        return Ok(WASM_TIMEOUT.min(event.max_timeout().unwrap_or(WASM_TIMEOUT)));
    };
    let timeout = Duration::try_from_secs_f64(seconds).ok();
    timeout
        .filter(|timeout| !timeout.is_zero())
        .ok_or_else(|| format!("`timeout` must be a number of seconds above 0, not {seconds:?}"))
}

fn command(
    entry: &CommandEntry,
    event: EventKind,
    owner: &Owner,
    notes: &mut Vec<String>,
) -> Result<Handler, String> {
    let mut command = entry.for_this_platform().to_owned();
    if command.trim().is_empty() {
        return Err("`command` is empty".into());
    }
    check_dialect_keys(entry)?;
    let condition = entry.condition.as_deref().filter(|text| !text.is_empty());
    let condition = condition.map(PermissionRule::parse).transpose()?;
    if condition.is_some() && !event.is_tool_event() {
        notes.push(format!(
            "this hook never runs, because `if` tests a tool call and {event} has none: remove it"
        ));
    }
    if entry.view && !event.is_tool_event() {
        notes.push(format!(
            "this hook's view is always empty, because {event} has no tool call: remove `view`"
        ));
    }
    if cfg!(unix) && command.contains("\r\n") {
        notes.push("`command` has CRLF line ends, which a shell misreads: save it with LF".into());
    }
    let background = entry.background && event != EventKind::SessionEnd;
    if background != entry.background {
        notes.push("`async` is ignored, because a SessionEnd hook runs in the foreground".into());
    }
    if background && entry.on_failure == Some(OnFailure::Block) {
        return Err("an `async` hook cannot block: remove `async` or `onFailure`".into());
    }
    let env = match owner {
        Owner::Plugin(plugin) => plugin.variables(),
        _ => Vec::new(),
    };
    for (name, path) in &env {
        command = command.replace(&format!("${{{name}}}"), &path.to_string_lossy());
    }
    Ok(Handler::Command(CommandHandler {
        command,
        background,
        env,
        dialect: entry.dialect,
        args: entry.args.clone(),
        condition,
        shell: entry.shell,
        view: entry.view,
        mode: entry.mode,
    }))
}

/// The dialects disagree about `allow`, so a key that only one of them has does not select it.
fn check_dialect_keys(entry: &CommandEntry) -> Result<(), String> {
    let keys = [
        ("args", entry.args.is_some()),
        ("if", entry.condition.is_some()),
        ("shell", entry.shell.is_some()),
    ];
    match keys.iter().find(|(_, is_given)| *is_given) {
        Some((key, _)) if entry.dialect != Dialect::ClaudeCode => Err(format!(
            "`{key}` is a key of Claude Code's hooks: add `dialect = \"claude-code\"` to this one"
        )),
        _ => Ok(()),
    }
}

fn mcp(entry: &McpEntry, event: EventKind) -> Result<Handler, String> {
    if event == EventKind::SessionEnd {
        return Err("SessionEnd takes no MCP hook: use a command".into());
    }
    for (key, name) in [("server", &entry.server), ("tool", &entry.tool)] {
        if name.trim().is_empty() {
            return Err(format!("`{key}` is empty"));
        }
    }
    Ok(Handler::Mcp(McpHandler {
        server_key: entry.server.clone(),
        server: entry.server.clone(),
        tool: entry.tool.clone(),
        input: entry.input.clone(),
    }))
}

fn wasm(entry: &WasmEntry, dir: &Path) -> Result<Handler, String> {
    for (key, text, limit) in [
        ("policy", &entry.policy, MAX_POLICY_BYTES),
        ("component", &entry.component, MAX_PATH_BYTES),
    ] {
        if text.as_ref().is_some_and(|text| text.len() > limit) {
            return Err(format!("`{key}` is over the limit of {limit} bytes"));
        }
    }
    let source = match (&entry.component, &entry.pack) {
        (None, None) => return Err("a `wasm` handler needs `component` or `pack`".into()),
        (Some(_), Some(_)) => return Err("give `component` or `pack`, not both".into()),
        (None, Some(_)) if entry.policy.is_some() => {
            return Err("`policy` goes with `component`: a pack is one policy".into());
        }
        (None, Some(name)) => packs::check(name).map(|()| ComponentSource::Pack(name.clone()))?,
        (Some(text), None) if text.trim().is_empty() => return Err("`component` is empty".into()),
        (Some(text), None) if text == RULE_AS_COMPONENT => {
            return Err("this `component` is no file: write a rule under `[[rule]]`".into());
        }
        (Some(text), None) if text.starts_with(OCI_SCHEME) => {
            check_pinned(text, entry.sha256)?;
            ComponentSource::Oci(text.clone())
        }
        (Some(text), None) if text.contains("://") => {
            return Err(format!(
                "`component` is a file or an {OCI_SCHEME} reference, and {text:?} is neither"
            ));
        }
        // Collecting the parts drops each `./`.
        (Some(text), None) => ComponentSource::File(dir.join(text).components().collect()),
    };
    for (key, limit) in [("fuel", entry.fuel), ("memory", entry.memory)] {
        if limit == Some(0) {
            return Err(format!("`{key}` must be above 0"));
        }
    }
    Ok(Handler::Wasm(WasmHandler {
        source,
        policy: entry.policy.clone(),
        sha256: entry.sha256,
        settings: serde_json::to_string(&entry.settings).map_err(|error| error.to_string())?,
        limits: Limits {
            fuel: entry.fuel,
            memory: entry.memory,
        },
        grants: entry.grants.clone(),
        mode: entry.mode,
        approved: None,
        unsupported: None,
        rule: None,
    }))
}

fn rule(entry: &Arc<RuleEntry>) -> Handler {
    let rule = RuleHandler {
        entry: Arc::clone(entry),
        is_awaited: false,
        uses_state: false,
    };
    Handler::Wasm(WasmHandler {
        source: ComponentSource::Pack(RULES_POLICY.into()),
        policy: None,
        sha256: None,
        settings: RuleSettings::new([&rule]).to_json(),
        limits: Limits::default(),
        grants: Grants {
            approve: entry.action == Action::Allow,
            ..Grants::default()
        },
        mode: entry.mode,
        approved: None,
        unsupported: None,
        rule: Some(rule),
    })
}

/// A tag can be moved, so the entry has to say which bytes it means.
fn check_pinned(reference: &str, sha256: Option<Digest>) -> Result<(), String> {
    match (reference.split_once('@'), sha256) {
        (Some((_, digest)), _) => digest
            .parse::<Digest>()
            .map(drop)
            .map_err(|cause| format!("the digest in {reference} is not valid: {cause}")),
        (None, Some(_)) => Ok(()),
        (None, None) => Err(format!(
            "{reference} is not pinned: give it an `@sha256:` digest or a `sha256`, as \
             `hookbox add` does"
        )),
    }
}
