//! Reading `.ax-code/hooks.json`.

use std::env;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::AxCode;
use super::packs::{PACKS, Pack};
use super::reply::EntryRules;
use crate::config::{
    AgentDiscovery, CommandHandler, ComponentSource, Config, Handler, Hook, Matcher, Mode, Owner,
    Search, Source, Trust, WasmHandler, is_installed_line, is_too_large_unapproved,
    too_large_unapproved,
};
use crate::diagnostic::{ConfigError, ConfigErrorKind, Diagnostic, DiagnosticCode, Effect, Origin};
use crate::document::{Document, Format};
use crate::protocol::{EventKind, Grants, JsonObject, Limits, OnFailure};
use crate::text::{excerpt, suggest};

pub(super) const FILE: &str = ".ax-code/hooks.json";
const TRUST_SWITCH: &str = "AX_CODE_TRUST_PROJECT_CONFIG";
pub(super) const MAX_ITEMS: usize = 100;

/// How many unknown packs get a warning.
const MAX_UNKNOWN_PACKS: usize = 3;

const EVENTS: [EventKind; 14] = [
    EventKind::PreToolUse,
    EventKind::PermissionRequest,
    EventKind::PostToolUse,
    EventKind::PostToolUseFailure,
    EventKind::PreCompact,
    EventKind::PostCompact,
    EventKind::SessionStart,
    EventKind::SessionEnd,
    EventKind::UserPromptSubmit,
    EventKind::SubagentStop,
    EventKind::Stop,
    EventKind::Interrupt,
    EventKind::StopFailure,
    EventKind::Notification,
];

/// An item of `hooks`, as it is written.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawEntry {
    event: String,
    command: String,
    #[serde(default, deserialize_with = "not_null")]
    matcher: Option<String>,
    #[serde(default)]
    block_on_failure: bool,
    #[serde(default, deserialize_with = "not_null")]
    protocol: Option<Protocol>,
    #[serde(default)]
    pack: String,
}

#[derive(Deserialize)]
enum Protocol {
    #[serde(rename = "claude-code")]
    ClaudeCode,
}

#[derive(Debug, Default)]
pub(super) struct HooksFile {
    /// In the order in which they run.
    pub entries: Vec<FileEntry>,
    /// The entries that call hookbox itself, which hookbox never runs.
    pub calls_to_hookbox: Vec<FileEntry>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(super) struct FileEntry {
    pub hook: Hook,
    /// `None` for a pack.
    pub command: Option<Command>,
}

#[derive(Debug)]
pub(super) struct Command {
    pub line: String,
    pub rules: EntryRules,
    /// The value of `HOOK_PACK`.
    pub pack: String,
}

impl AgentDiscovery for AxCode {
    fn load(&self, config: &mut Config, search: &Search, start: &Path) -> Result<(), ConfigError> {
        let file = load(start, search.bypass_trust);
        let hooks = |entries: Vec<FileEntry>| entries.into_iter().map(|entry| entry.hook);
        config.hooks.extend(hooks(file.entries));
        config.calls_to_hookbox.extend(hooks(file.calls_to_hookbox));
        config.diagnostics.extend(file.diagnostics);
        Ok(())
    }

    fn disable_setting(&self) -> Option<&'static str> {
        None
    }
}

/// How long AX Code lets an entry run.
pub(super) fn timeout() -> Duration {
    const DEFAULT_MILLIS: f64 = 30_000.0;
    // JavaScript's timers take 31 bits.
    const MAX_MILLIS: f64 = (1_u32 << 31) as f64;
    let millis = env::var("AX_CODE_HOOK_TIMEOUT_MS")
        .ok()
        .and_then(|text| text.trim().parse::<f64>().ok())
        .filter(|millis| *millis > 0.0 && *millis < MAX_MILLIS);
    Duration::from_secs_f64(millis.unwrap_or(DEFAULT_MILLIS) / 1e3)
}

/// Reads the file in `dir`. AX Code looks nowhere else.
pub(super) fn load(dir: &Path, bypass_trust: bool) -> HooksFile {
    let path = dir.join(FILE);
    let trusted = bypass_trust || env::var_os(TRUST_SWITCH).is_some_and(|value| value == "1");
    let mut file = read(&path, trusted).unwrap_or_else(|error| {
        let error = error.and("As in AX Code, none of the file's hooks run until that is fixed");
        HooksFile {
            diagnostics: vec![error.to_diagnostic(Effect::HooksSkipped)],
            ..HooksFile::default()
        }
    });
    tracing::debug!(
        ?path,
        entries = file.entries.len(),
        trusted,
        "read AX Code's hooks"
    );
    if trusted {
        return file;
    }
    for entry in file.entries.iter_mut().chain(&mut file.calls_to_hookbox) {
        entry.hook.trust = Trust::Untrusted;
    }
    if !file.entries.is_empty() {
        // One warning says all that matters about hooks that do not run.
        file.diagnostics.clear();
        let code = DiagnosticCode::ProjectNotTrusted;
        file.diagnostics.push(
            Diagnostic::new(code, Effect::HooksSkipped, "its hooks do not run")
                .in_file(&path)
                .with_fix(format_args!("review them, then set {TRUST_SWITCH}=1")),
        );
    }
    file
}

fn read(path: &Path, trusted: bool) -> Result<HooksFile, ConfigError> {
    let Some(Document { origin: whole, .. }) = Document::read(path, Format::Json)? else {
        return Ok(HooksFile::default());
    };
    if !trusted && is_too_large_unapproved(whole.text()) {
        let warning = too_large_unapproved(path, DiagnosticCode::ProjectNotTrusted);
        return Ok(HooksFile {
            diagnostics: vec![
                warning.with_fix(format_args!("review it, then set {TRUST_SWITCH}=1")),
            ],
            ..HooksFile::default()
        });
    }
    let top = JsonObject::index(whole.text().into()).map_err(|error| {
        ConfigError::new(path, Some(error.line()), error).with_kind(ConfigErrorKind::Syntax)
    })?;

    let mut file = HooksFile::default();
    for (index, (item, origin)) in items(&top, "packs", &whole)?.into_iter().enumerate() {
        let name = item
            .as_str()
            .ok_or_else(|| origin.error("a pack is named by a string"))?;
        match PACKS.iter().find(|pack| pack.name == name) {
            Some(pack) => file.entries.push(pack_entry(pack, index, origin)),
            None => file.diagnostics.push(unknown_pack(name, &origin)),
        }
    }
    for (index, (item, origin)) in items(&top, "hooks", &whole)?.into_iter().enumerate() {
        let entry = RawEntry::deserialize(item).map_err(|error| origin.error(error))?;
        let event = entry.check().map_err(|error| origin.error(error))?;
        let list = if is_installed_line(&entry.command) {
            &mut file.calls_to_hookbox
        } else {
            &mut file.entries
        };
        list.push(entry.resolve(event, index, origin));
    }
    file.diagnostics.truncate(MAX_UNKNOWN_PACKS);
    Ok(file)
}

fn unknown_pack(name: &str, origin: &Origin) -> Diagnostic {
    let message = format!(
        "AX Code has no pack {:?}, so it is skipped",
        excerpt(name, 40)
    );
    Diagnostic::new(DiagnosticCode::Invalid, Effect::HooksSkipped, message)
        .at(origin)
        .with_fix(suggest(name, &PACKS.map(|pack| pack.name)))
}

/// The items of a top-level array, each with its place in the file.
fn items(top: &JsonObject, key: &str, whole: &Origin) -> Result<Vec<(Value, Origin)>, ConfigError> {
    let Some((_, json)) = top.fields().rfind(|(name, _)| *name == key) else {
        return Ok(Vec::new());
    };
    let at = |json: &str| whole.at(top.offset_of(json));
    let items = serde_json::from_str::<Vec<&RawValue>>(json).ok();
    let items = items
        .filter(|items| items.len() <= MAX_ITEMS)
        .ok_or_else(|| {
            at(json).error(format!(
                "`{key}` must be an array of {MAX_ITEMS} items at most"
            ))
        })?;
    let parsed = items.into_iter().map(RawValue::get).map(|json| {
        let item = serde_json::from_str(json).map_err(|error| at(json).error(error))?;
        Ok((item, at(json)))
    });
    parsed.collect()
}

impl RawEntry {
    fn check(&self) -> Result<EventKind, String> {
        let length = |text: &str| text.encode_utf16().count();
        if !(1..=100_000).contains(&length(&self.command)) {
            return Err("`command` must have 1 to 100,000 characters".into());
        }
        if self
            .matcher
            .as_deref()
            .is_some_and(|matcher| length(matcher) > 500)
        {
            return Err("`matcher` must have 500 characters at most".into());
        }
        let event = EVENTS.into_iter().find(|kind| kind.name() == self.event);
        event.ok_or_else(|| {
            let advice = suggest(&self.event, &EVENTS.map(EventKind::name));
            format!(
                "AX Code has no event {:?}: {advice}",
                excerpt(&self.event, 40)
            )
        })
    }

    fn resolve(self, event: EventKind, index: usize, origin: Origin) -> FileEntry {
        let handler = Handler::Command(CommandHandler {
            command: self.command.clone(),
            ..CommandHandler::default()
        });
        let key = format!("hooks:{index}");
        FileEntry {
            hook: hook(&key, event, self.matcher.as_deref(), handler, origin),
            command: Some(Command {
                line: self.command,
                rules: EntryRules {
                    block_on_failure: self.block_on_failure,
                    protocol: self.protocol.is_some(),
                },
                pack: self.pack,
            }),
        }
    }
}

fn pack_entry(pack: &Pack, index: usize, origin: Origin) -> FileEntry {
    let handler = Handler::Wasm(WasmHandler {
        source: ComponentSource::Pack(pack.name.into()),
        policy: None,
        sha256: None,
        settings: pack.settings.into(),
        limits: Limits::default(),
        grants: Grants::default(),
        mode: Mode::Enforce,
        approved: None,
        unsupported: None,
        rule: None,
    });
    let key = format!("packs:{index}:{}", pack.name);
    let mut hook = hook(&key, pack.event, pack.matcher, handler, origin);
    hook.on_failure = pack.on_failure;
    FileEntry {
        hook,
        command: None,
    }
}

fn hook(
    key: &str,
    event: EventKind,
    matcher: Option<&str>,
    handler: Handler,
    origin: Origin,
) -> Hook {
    Hook {
        key: format!("{}:{key}", origin.file().display()),
        event,
        matcher: Matcher::new(matcher),
        handler,
        timeout: timeout(),
        on_failure: OnFailure::Continue,
        status_message: None,
        // AX Code's own limits apply instead.
        context_limit: Some(0),
        origin,
        source: Source::Project,
        owner: Owner::Adapter,
        definition: None,
        enabled: true,
        disabled_until: None,
        is_approved_copy: false,
        trust: Trust::Trusted,
    }
}

fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
