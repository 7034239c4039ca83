//! Reading the `hooks` table of any layer: events, their matcher groups, and their handlers.

use super::claude_code;
use super::handler::{self, holds_wasm};
use super::matcher_check::quick_error;
use super::resolve::{Resolved, resolve};
use crate::config::{Definition, Matcher, Owner, ParsedHooks, Source};
use crate::diagnostic::DiagnosticCode;
use crate::document::decode::{lenient, mismatch};
use crate::document::{Document, Field, Format, Node, Shape, SpannedError, UnknownKey};
use crate::protocol::EventKind;

pub(crate) const GROUP_KEYS: [&str; 2] = ["matcher", "hooks"];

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

/// Reads one file's hooks.
pub(crate) struct HooksReader<'a> {
    pub document: &'a Document,
    pub strictness: Strictness,
    pub source: Source,
    pub owner: Owner,
    /// What the keys of its command and MCP hooks start with.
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
        self.read_into(ParsedHooks::default(), root)
    }

    /// As [`read`](Self::read), and adds to `parsed`.
    pub fn read_into(&self, mut parsed: ParsedHooks, root: &Node<'_>) -> ParsedHooks {
        let Some(table) = root.get("hooks") else {
            return parsed;
        };
        if !matches!(table.value, Shape::Table(_)) {
            let error = mismatch("hooks", table, "a table of events");
            self.fail(&mut parsed, None, error);
        }
        let mut events = Vec::new();
        for field in table.fields() {
            match self.events().find(|event| event.name() == field.name) {
                Some(event) if parsed.events.contains(&event) => {
                    self.fail(&mut parsed, Some(event), field.repeated());
                }
                Some(event) => {
                    parsed.events.push(event);
                    events.push((event, &field.node));
                }
                None => self.unknown_event(&mut parsed, field),
            }
        }
        events.sort_by_key(|(event, _)| *event);
        for (event, groups) in events {
            if !matches!(groups.value, Shape::List(_)) {
                let error = mismatch(event.name(), groups, "a list of matcher groups");
                self.fail(&mut parsed, Some(event), self.with_example(error, event));
            }
            for (index, node) in groups.items().iter().enumerate() {
                parsed.has_group = true;
                if let Err(error) = self.group(&mut parsed, event, index, node) {
                    self.fail(&mut parsed, Some(event), error);
                }
            }
        }
        parsed
    }

    pub(super) fn events(&self) -> impl Iterator<Item = EventKind> {
        // Codex does not know `PostToolUseFailure`.
        let all = self.strictness != Strictness::Lenient;
        EventKind::ALL
            .into_iter()
            .filter(move |event| all || *event != EventKind::PostToolUseFailure)
    }

    pub(super) fn is_strict(&self, node: &Node<'_>) -> bool {
        match self.strictness {
            Strictness::Lenient => false,
            Strictness::StrictForWasm => holds_wasm(node),
            Strictness::Strict => true,
        }
    }

    fn group(
        &self,
        parsed: &mut ParsedHooks,
        event: EventKind,
        index: usize,
        node: &Node<'_>,
    ) -> Result<(), SpannedError> {
        if !matches!(node.value, Shape::Table(_)) {
            let error = mismatch(event.name(), node, "a list of matcher groups");
            return Err(self.with_example(error, event));
        }
        let strict = self.is_strict(node);
        for key in GROUP_KEYS {
            let mut given = node.fields().iter().filter(|field| field.name == key);
            if let Some(second) = given.nth(1) {
                return Err(second.repeated());
            }
        }
        let text: Option<String> = match node.get("matcher") {
            Some(matcher) => lenient("matcher", matcher)?,
            None => None,
        };
        let is_handler =
            |field: &Field<'_>| matches!(&*field.name, "type" | "command" | "pack" | "component");
        if node.get("hooks").is_none() && node.fields().iter().any(is_handler) {
            let message =
                "this handler will not run, because it is written where a matcher group belongs";
            let error = self.with_example(SpannedError::new(node.at, message), event);
            if strict {
                return Err(error);
            }
            parsed.notes.push(self.will_not_run(
                DiagnosticCode::Misplaced,
                node.at,
                &error.message,
            ));
            return Ok(());
        }
        let unknown_keys = node
            .fields()
            .iter()
            .filter(|field| !GROUP_KEYS.contains(&&*field.name));
        let valid = &GROUP_KEYS;
        self.check_unknown_keys(
            parsed,
            strict,
            unknown_keys.map(|field| UnknownKey { field, valid }),
        )?;
        let handlers = match node.get("hooks") {
            Some(list) if !matches!(list.value, Shape::List(_)) => {
                let error = mismatch("hooks", list, "a list of handlers");
                return Err(self.with_example(error, event));
            }
            Some(list) => list.items(),
            None => {
                // In TOML, a handler under the wrong event's header joins that event's last group.
                if strict {
                    let idle = SpannedError::new(node.at, "this group has no handlers");
                    let message = self.with_example(idle, event).message;
                    let warning = self.advise(DiagnosticCode::Misplaced, node.at, &message);
                    parsed.notes.push(warning);
                }
                &[]
            }
        };

        let matcher_at = node.get("matcher").unwrap_or(node).at;
        let (matcher, warning) = matcher_for(parsed, event, text.as_deref(), strict);
        let is_translated = self.strictness == Strictness::Strict
            && claude_code::is_dialect_of(node)
            && matcher
                .text()
                .and_then(claude_code::translate_matcher)
                .is_some();
        if let Some(message) = warning.filter(|_| !is_translated) {
            parsed
                .notes
                .push(self.advise(DiagnosticCode::SuspiciousMatcher, matcher_at, &message));
        }
        let invalid = quick_error(parsed, &matcher);
        if let Some(cause) = &invalid {
            self.skip(parsed, strict, matcher_at, "this group", cause)?;
        }
        let group = Group {
            event,
            index,
            matcher,
        };
        for (position, node) in handlers.iter().enumerate() {
            // The handlers of a skipped group still have to be well formed.
            let group = Some(&group).filter(|_| invalid.is_none());
            if let Err(error) = self.handler(parsed, group, position, node) {
                self.fail(parsed, Some(event), error);
            }
        }
        Ok(())
    }

    fn handler(
        &self,
        parsed: &mut ParsedHooks,
        group: Option<&Group>,
        position: usize,
        node: &Node<'_>,
    ) -> Result<(), SpannedError> {
        if parsed.too_many_errors() {
            return Ok(());
        }
        let is_wasm = node.get("type").and_then(Node::text) == Some("wasm");
        let strict = self.strictness == Strictness::Strict || is_wasm;
        let mut unknown_keys = Vec::new();
        let entry = handler::read(node, self.strictness, &mut unknown_keys);
        self.check_unknown_keys(parsed, strict, unknown_keys)?;
        let (entry, Some(group)) = (entry?, group) else {
            return Ok(());
        };
        let Some(handler) = entry else {
            let cause = "`prompt` and `agent` handlers are not supported: use a command";
            return self.skip(parsed, strict, node.at, "this hook", cause);
        };
        if strict
            && self.document.format == Format::Json
            && let Some(error) = node.find(&Node::repeated_key)
        {
            return Err(error);
        }
        if !parsed.count_matcher(group.matcher.text().unwrap_or_default()) {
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
                    Some(key) => parsed.unique_key(key),
                    None => {
                        let (origin, event) = (&self.key_origin, group.event.rules().snake_name);
                        format!("{origin}:{event}:{}:{position}", group.index)
                    }
                };
                for note in notes {
                    let warning = self.advise(DiagnosticCode::SettingAdjusted, node.at, &note);
                    parsed.notes.push(warning.for_hook(&hook.key));
                }
                parsed.hooks.push(hook);
                Ok(())
            }
            Err(cause) => self.skip(parsed, strict, node.at, "this hook", &cause),
        }
    }
}

/// The matcher that applies, and a warning if it may not do what its author meant.
fn matcher_for(
    parsed: &mut ParsedHooks,
    event: EventKind,
    text: Option<&str>,
    strict: bool,
) -> (Matcher, Option<String>) {
    if event.rules().matcher_field.is_none() {
        let narrows = strict && !matches!(text, None | Some("" | "*"));
        let warning =
            narrows.then(|| format!("{event} ignores matchers, so these hooks always run"));
        return (Matcher::default(), warning);
    }
    let matcher = Matcher::new(text);
    let is_checked = parsed.count_spelling_check(text.unwrap_or_default());
    let warning = is_checked.then(|| matcher.warning(event)).flatten();
    (matcher, warning)
}
