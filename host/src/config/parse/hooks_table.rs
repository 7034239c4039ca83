//! Reading the `hooks` table of any layer: events, their matcher groups, and their handlers.

use super::handler::{self, holds_wasm};
use super::resolve::{Resolved, resolve};
use crate::config::{Definition, Matcher, Owner, ParsedHooks, Source};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::document::decode::{lenient, mismatch};
use crate::document::{Document, Field, Format, Node, Shape, SpannedError, UnknownKey};
use crate::protocol::EventKind;
use crate::text::{self, excerpt};

pub(crate) const GROUP_KEYS: [&str; 2] = ["matcher", "hooks"];

/// Keys of Codex's `hooks` table that are not events.
const CODEX_SETTINGS: [&str; 3] = ["state", "managed_dir", "windows_managed_dir"];

/// How the mistakes in a file are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// As in Codex: unknown keys are ignored, and a hook that cannot run is skipped.
    Lenient,
    /// Lenient, except that `wasm` handlers are allowed. They, and the group and event around them,
    /// are checked strictly.
    StrictForWasm,
    /// Every mistake is an error, because a typo must not turn a guard off.
    Strict,
}

/// How to read one file's hooks.
pub(crate) struct HooksReader<'a> {
    pub document: &'a Document,
    pub strictness: Strictness,
    pub source: Source,
    pub owner: Owner,
    /// What the keys of its native hooks start with.
    pub key_origin: String,
}

/// The group being read.
struct Group {
    event: EventKind,
    index: usize,
    matcher: Matcher,
}

impl HooksReader<'_> {
    /// Reads the `hooks` of the table `root`.
    pub fn read(&self, root: &Node<'_>) -> ParsedHooks {
        let mut found = ParsedHooks::default();
        let Some(table) = root.get("hooks") else {
            return found;
        };
        if !matches!(table.value, Shape::Table(_)) {
            let fault = mismatch("hooks", table, "a table of events");
            self.fail(&mut found, None, fault);
        }
        let mut events = Vec::new();
        for field in table.fields() {
            match self.events().find(|event| event.name() == field.name) {
                Some(event) if found.events.contains(&event) => {
                    self.fail(&mut found, Some(event), field.repeated());
                }
                Some(event) => {
                    found.events.push(event);
                    events.push((event, &field.node));
                }
                None => self.unknown_event(&mut found, field),
            }
        }
        events.sort_by_key(|(event, _)| *event);
        for (event, groups) in events {
            if !matches!(groups.value, Shape::List(_)) {
                let fault = mismatch(event.name(), groups, "a list of matcher groups");
                self.fail(&mut found, Some(event), self.with_shape(fault, event));
            }
            for (index, node) in groups.items().iter().enumerate() {
                found.has_group = true;
                if let Err(fault) = self.group(&mut found, event, index, node) {
                    self.fail(&mut found, Some(event), fault);
                }
            }
        }
        found
    }

    fn events(&self) -> impl Iterator<Item = EventKind> {
        let all = self.strictness != Strictness::Lenient;
        (EventKind::ALL.into_iter()).filter(move |it| all || *it != EventKind::PostToolUseFailure)
    }

    fn is_strict(&self, node: &Node<'_>) -> bool {
        self.strictness == Strictness::Strict
            || self.strictness == Strictness::StrictForWasm && holds_wasm(node)
    }

    fn unknown_event(&self, found: &mut ParsedHooks, field: &Field<'_>) {
        let name = &*field.name;
        let is_codex_setting = CODEX_SETTINGS.contains(&name);
        let events: Vec<_> = self.events().map(EventKind::name).collect();
        if self.is_strict(&field.node) {
            if found.too_many_errors() {
                return;
            }
            let message = if is_codex_setting {
                format!(
                    "`hooks.{name}` is a setting of Codex's: here, use `hookbox trust` and `hookbox disable`"
                )
            } else {
                text::unknown_name("event", name, &events)
            };
            self.fail(found, None, SpannedError::new(field.at, message));
        } else if !is_codex_setting && found.count_unknown_name() {
            let warning = if holds_wasm(&field.node) {
                self.will_not_run(DiagnosticCode::Misplaced, field.at, handler::WASM_BELONGS)
            } else {
                let message = format!(
                    "unknown event `{}`, so its hooks will not run",
                    excerpt(name, 64)
                );
                self.will_not_run(DiagnosticCode::UnknownEvent, field.at, &message)
                    .with_fix(text::suggest(name, &events))
            };
            found.notes.push(warning);
        }
    }

    fn group(
        &self,
        found: &mut ParsedHooks,
        event: EventKind,
        index: usize,
        node: &Node<'_>,
    ) -> Result<(), SpannedError> {
        if !matches!(node.value, Shape::Table(_)) {
            let fault = mismatch(event.name(), node, "a list of matcher groups");
            return Err(self.with_shape(fault, event));
        }
        let strict = self.is_strict(node);
        for key in GROUP_KEYS {
            let mut given = node.fields().iter().filter(|field| field.name == key);
            given.nth(1).map_or(Ok(()), |again| Err(again.repeated()))?;
        }
        let text = (node.get("matcher")).map_or(Ok(None), |node| lenient("matcher", node))?;
        let text: Option<String> = text;
        let is_handler =
            |field: &Field<'_>| matches!(&*field.name, "type" | "command" | "pack" | "component");
        if node.get("hooks").is_none() && node.fields().iter().any(is_handler) {
            let message = "this handler will not run, as it stands where a matcher group belongs";
            let fault = self.with_shape(SpannedError::new(node.at, message), event);
            if strict {
                return Err(fault);
            }
            found
                .notes
                .push(self.will_not_run(DiagnosticCode::Misplaced, node.at, &fault.message));
            return Ok(());
        }
        let strays = (node.fields().iter()).filter(|field| !GROUP_KEYS.contains(&&*field.name));
        let valid = &GROUP_KEYS;
        self.check_unknown_keys(
            found,
            strict,
            strays.map(|field| UnknownKey { field, valid }),
        )?;
        let handlers = match node.get("hooks") {
            Some(list) if !matches!(list.value, Shape::List(_)) => {
                let fault = mismatch("hooks", list, "a list of handlers");
                return Err(self.with_shape(fault, event));
            }
            list => list.map_or(&[][..], Node::items),
        };

        let matcher_at = node.get("matcher").unwrap_or(node).at;
        let (matcher, doubt) = matcher_for(event, text.as_deref(), strict);
        if let Some(message) = doubt {
            found
                .notes
                .push(self.advise(DiagnosticCode::SuspiciousMatcher, matcher_at, &message));
        }
        let invalid = matcher.error();
        if let Some(cause) = &invalid {
            self.skip(found, strict, matcher_at, "this group", cause)?;
        }
        let group = Group {
            event,
            index,
            matcher,
        };
        for (position, node) in handlers.iter().enumerate() {
            // The handlers of a skipped group still have to be well formed.
            let group = Some(&group).filter(|_| invalid.is_none());
            if let Err(fault) = self.handler(found, group, position, node) {
                self.fail(found, Some(event), fault);
            }
        }
        Ok(())
    }

    fn handler(
        &self,
        found: &mut ParsedHooks,
        group: Option<&Group>,
        position: usize,
        node: &Node<'_>,
    ) -> Result<(), SpannedError> {
        if found.too_many_errors() {
            return Ok(());
        }
        let is_wasm = node.get("type").and_then(Node::text) == Some("wasm");
        let strict = self.strictness == Strictness::Strict || is_wasm;
        let mut strays = Vec::new();
        let entry = handler::read(node, self.strictness != Strictness::Lenient, &mut strays);
        self.check_unknown_keys(found, strict, strays)?;
        let (entry, Some(group)) = (entry?, group) else {
            return Ok(());
        };
        let Some(handler) = entry else {
            let cause = "`prompt` and `agent` handlers are not supported: use a command";
            return self.skip(found, strict, node.at, "this hook", cause);
        };
        if strict && self.document.format == Format::Json {
            node.find(&Node::repeated_key).map_or(Ok(()), Err)?;
        }
        if !found.count_matcher(group.matcher.text().unwrap_or_default()) {
            let message =
                "the matchers, counted once for each handler, are over the limit of 4 MiB";
            return Err(SpannedError::new(node.at, message));
        }
        let definition = Definition {
            event: group.event,
            matcher: group.matcher.text().map(str::to_owned),
            handler,
        };
        let origin = self.document.origin.at(node.at);
        let (matcher, owner) = (group.matcher.clone(), self.owner.clone());
        match resolve(definition, matcher, origin, self.source, owner) {
            Ok(Resolved { mut hook, notes }) => {
                hook.key = match hook.component_key() {
                    Some(key) => found.unique_key(key),
                    None => {
                        let (origin, event) = (&self.key_origin, group.event.rules().snake_name);
                        format!("{origin}:{event}:{}:{position}", group.index)
                    }
                };
                for note in notes {
                    let warning = self.advise(DiagnosticCode::SettingAdjusted, node.at, &note);
                    found.notes.push(warning.for_hook(&hook.key));
                }
                found.hooks.push(hook);
                Ok(())
            }
            Err(cause) => self.skip(found, strict, node.at, "this hook", &cause),
        }
    }

    /// Refuses the first unknown key if `strict`. Otherwise warns of those that look misspelt.
    fn check_unknown_keys<'n>(
        &self,
        found: &mut ParsedHooks,
        strict: bool,
        keys: impl IntoIterator<Item = UnknownKey<'n>>,
    ) -> Result<(), SpannedError> {
        for key in keys {
            if strict {
                return Err(key.error());
            }
            if !found.count_unknown_name() {
                break;
            }
            if let Some(meant) = key.suggestion() {
                let message = format!("`{}` is ignored", excerpt(&key.field.name, 64));
                let warning = self.advise(DiagnosticCode::UnknownKey, key.field.at, &message);
                found
                    .notes
                    .push(warning.with_fix(format_args!("did you mean `{meant}`?")));
            }
        }
        Ok(())
    }

    fn will_not_run(&self, code: DiagnosticCode, at: usize, message: &str) -> Diagnostic {
        Diagnostic::new(code, Effect::HooksSkipped, message).at(&self.document.origin.at(at))
    }

    fn advise(&self, code: DiagnosticCode, at: usize, message: &str) -> Diagnostic {
        Diagnostic::new(code, Effect::Advisory, message).at(&self.document.origin.at(at))
    }

    /// Refuses a group or hook that cannot run if `strict`. Otherwise skips it with a warning.
    fn skip(
        &self,
        found: &mut ParsedHooks,
        strict: bool,
        at: usize,
        what: &str,
        cause: &str,
    ) -> Result<(), SpannedError> {
        if strict {
            return Err(SpannedError::new(at, cause));
        }
        let message = format!("{what} will not run: {cause}");
        found
            .skipped
            .push(self.will_not_run(DiagnosticCode::Invalid, at, &message));
        Ok(())
    }

    fn fail(&self, found: &mut ParsedHooks, event: Option<EventKind>, fault: SpannedError) {
        if !found.too_many_errors() {
            found.errors.push((event, self.document.error(fault)));
        }
    }

    fn with_shape(&self, mut fault: SpannedError, event: EventKind) -> SpannedError {
        fault.message += &match self.document.format {
            Format::Json => {
                format!(r#": write "{event}": [{{"hooks": [{{"type": "command", ...}}]}}]"#)
            }
            Format::Toml => format!(
                ": write [[hooks.{event}]], and then each handler under [[hooks.{event}.hooks]]"
            ),
        };
        fault
    }
}

/// The matcher in force, and why it may not do what its author thinks.
fn matcher_for(event: EventKind, text: Option<&str>, strict: bool) -> (Matcher, Option<String>) {
    if event.rules().matcher_field.is_none() {
        let narrows = strict && !matches!(text, None | Some("" | "*"));
        let doubt = narrows.then(|| format!("{event} ignores matchers, so these hooks always run"));
        return (Matcher::default(), doubt);
    }
    let matcher = Matcher::new(text);
    let doubt = matcher.doubt(event);
    (matcher, doubt)
}
