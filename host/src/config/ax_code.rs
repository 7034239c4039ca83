//! AX Code's `.ax-code/hooks.json`.

use std::env;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{
    AxCommand, ComponentSource, ConfigError, Handler, Hook, Matcher, Mode, Origin, Owner, Source,
    Trust, WasmHandler, calls_hookbox,
};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::document::{Document, Format};
use crate::protocol::ax_code::EntryRules;
use crate::protocol::{EventKind, Grants, JsonObject, Limits, OnFailure};
use crate::text;
use crate::text::excerpt;

const FILE: &str = ".ax-code/hooks.json";
const TRUST_SWITCH: &str = "AX_CODE_TRUST_PROJECT_CONFIG";
const MAX_ITEMS: usize = 100;

/// A pack of AX Code's, and how ours of the same name comes to its outcomes.
struct Pack {
    name: &'static str,
    event: EventKind,
    matcher: Option<&'static str>,
    settings: &'static str,
    on_failure: OnFailure,
}

const fn pack(name: &'static str, event: EventKind, matcher: Option<&'static str>) -> Pack {
    Pack {
        name,
        event,
        matcher,
        settings: "{}",
        on_failure: OnFailure::Continue,
    }
}

const PACKS: [Pack; 5] = [
    pack(
        "format-after-edit",
        EventKind::PostToolUse,
        Some("edit|write|multiedit|apply_patch"),
    ),
    Pack {
        settings: r#"{"block_force_with_lease":true}"#,
        on_failure: OnFailure::Block,
        ..pack(
            "block-force-push",
            EventKind::PreToolUse,
            Some("bash|monitor"),
        )
    },
    pack("require-tests-on-stop", EventKind::Stop, None),
    Pack {
        settings: r#"{"action":"warn"}"#,
        ..pack(
            "protect-env-files",
            EventKind::PreToolUse,
            Some("read|edit|write|bash"),
        )
    },
    pack("log-bash-commands", EventKind::PreToolUse, Some("bash")),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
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

/// The file's hooks in the order in which they run, and why any will not.
#[derive(Debug, Default)]
pub(crate) struct File {
    pub hooks: Vec<Hook>,
    pub diagnostics: Vec<Diagnostic>,
    /// The lines that call hookbox itself, which never run from here.
    pub own_entries: Vec<Hook>,
}

/// How long AX Code lets an entry run.
pub(crate) fn timeout() -> Duration {
    let millis = env::var("AX_CODE_HOOK_TIMEOUT_MS").ok();
    let millis = millis.and_then(|text| text.trim().parse::<f64>().ok());
    let usable = millis.filter(|millis| *millis > 0.0 && *millis < f64::from(1_u32 << 31));
    Duration::from_secs_f64(usable.unwrap_or(30_000.0) / 1e3)
}

/// Reads the file in `dir`. AX Code looks nowhere else.
pub(crate) fn load(dir: &Path, bypass_trust: bool) -> File {
    let path = dir.join(FILE);
    let mut file = read(&path).unwrap_or_else(|error| File {
        diagnostics: vec![Diagnostic::new(
            DiagnosticCode::Invalid,
            Effect::HooksSkipped,
            format!("{error}; as in AX Code, none of the file's hooks run until that is mended"),
        )],
        ..File::default()
    });
    let trusted = bypass_trust || env::var_os(TRUST_SWITCH).is_some_and(|value| value == "1");
    if !trusted {
        let all = file.hooks.iter_mut().chain(&mut file.own_entries);
        all.for_each(|hook| hook.trust = Trust::Untrusted);
    }
    if !trusted && !file.hooks.is_empty() {
        file.diagnostics.push(Diagnostic::new(
            DiagnosticCode::ProjectNotTrusted,
            Effect::HooksSkipped,
            format!(
                "{}: its hooks do not run: review them, then set {TRUST_SWITCH}=1",
                path.display()
            ),
        ));
    }
    file
}

fn read(path: &Path) -> Result<File, ConfigError> {
    let Some(Document { origin: whole, .. }) = Document::read(path, Format::Json)? else {
        return Ok(File::default());
    };
    let top = JsonObject::index(whole.text().into())
        .map_err(|error| ConfigError::new(path, Some(error.line()), error))?;

    let mut file = File::default();
    for (place, (item, origin)) in items(&top, "packs", &whole)?.into_iter().enumerate() {
        let name = item
            .as_str()
            .ok_or_else(|| origin.error("a pack is named by a string"))?;
        match PACKS.iter().find(|pack| pack.name == name) {
            Some(pack) => file.hooks.push(pack.hook(place, origin)),
            None => file.diagnostics.push(Diagnostic::new(
                DiagnosticCode::Invalid,
                Effect::HooksSkipped,
                format!(
                    "{origin}: AX Code has no pack {:?}, so it is skipped: the nearest is {:?}",
                    excerpt(name, 40),
                    text::nearest(name, PACKS.iter().map(|pack| pack.name)).unwrap_or_default()
                ),
            )),
        }
    }
    for (place, (item, origin)) in items(&top, "hooks", &whole)?.into_iter().enumerate() {
        let entry = Entry::deserialize(item).map_err(|error| origin.error(error))?;
        let event = entry.check().map_err(|error| origin.error(error))?;
        let list = match calls_hookbox(&entry.command) {
            true => &mut file.own_entries,
            false => &mut file.hooks,
        };
        list.push(entry.hook(event, place, origin));
    }
    Ok(file)
}

/// The items of a top-level array, each with its place in the file.
fn items(top: &JsonObject, key: &str, whole: &Origin) -> Result<Vec<(Value, Origin)>, ConfigError> {
    let Some((_, json)) = top.fields().rfind(|(name, _)| *name == key) else {
        return Ok(Vec::new());
    };
    let at = |json: &str| whole.at(top.offset_of(json));
    let items = serde_json::from_str::<Vec<&RawValue>>(json).ok();
    let items = (items.filter(|items| items.len() <= MAX_ITEMS)).ok_or_else(|| {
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

impl Entry {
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
        let events = || EventKind::OF_AX_CODE.into_iter();
        events()
            .find(|kind| kind.name() == self.event)
            .ok_or_else(|| {
                format!(
                    "AX Code has no event {:?}: the nearest is {:?}",
                    excerpt(&self.event, 40),
                    text::nearest(&self.event, events().map(EventKind::name)).unwrap_or_default()
                )
            })
    }

    fn hook(self, event: EventKind, place: usize, origin: Origin) -> Hook {
        let handler = Handler::AxCommand(AxCommand {
            command: self.command,
            rules: EntryRules {
                block_on_failure: self.block_on_failure,
                protocol: self.protocol.is_some(),
            },
            pack: self.pack,
        });
        hook(
            &format!("hooks:{place}"),
            event,
            self.matcher.as_deref(),
            handler,
            origin,
        )
    }
}

impl Pack {
    fn hook(&self, place: usize, origin: Origin) -> Hook {
        let handler = Handler::Wasm(WasmHandler {
            source: ComponentSource::Pack(self.name.into()),
            policy: None,
            sha256: None,
            settings: self.settings.into(),
            limits: Limits::default(),
            grants: Grants::default(),
            mode: Mode::Enforce,
            approved: None,
            unsupported: None,
        });
        let key = format!("packs:{place}:{}", self.name);
        Hook {
            on_failure: self.on_failure,
            ..hook(&key, self.event, self.matcher, handler, origin)
        }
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
        matcher: Matcher::ax_code(matcher),
        handler,
        timeout: timeout(),
        on_failure: OnFailure::Continue,
        status_message: None,
        // AX Code's own caps apply instead.
        context_limit: Some(0),
        origin,
        source: Source::Project,
        owner: Owner::AxCode,
        definition: None,
        enabled: true,
        disabled_until: None,
        trust: Trust::Trusted,
    }
}

fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}
