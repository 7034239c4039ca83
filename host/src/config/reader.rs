//! Reading the `hooks` table of any layer: events, their matcher groups, and their handlers.

use super::decode::{Stray, lenient, mismatch, unknown};
use super::document::Document;
use super::found::Found;
use super::handler_entry::{self, holds_wasm};
use super::resolve::{Resolved, resolve};
use super::tree::{Fault, Field, Format, Node, Shape};
use super::{Definition, Matcher, Owner, Source};
use crate::protocol::EventKind;
use crate::text::excerpt;

pub(super) const GROUP_KEYS: [&str; 2] = ["matcher", "hooks"];

/// Keys of Codex's `hooks` table that are not events.
const CODEX_SETTINGS: [&str; 3] = ["state", "managed_dir", "windows_managed_dir"];

/// How the slips in a file are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rules {
    /// What is unknown is passed over, and a hook that cannot run is skipped.
    Codex,
    /// Codex's, except that a `wasm` handler is allowed, and strictly checked with what holds it.
    Supplied,
    /// Every slip is an error, as a typo must not turn a guard off.
    Strict,
}

/// How to read one file's hooks.
pub(super) struct Reader<'a> {
    pub document: &'a Document,
    pub rules: Rules,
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

impl Reader<'_> {
    /// Reads the `hooks` of the table `root`.
    pub fn read(&self, root: &Node<'_>) -> Found {
        let mut found = Found::default();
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
        let all = self.rules != Rules::Codex;
        (EventKind::ALL.into_iter()).filter(move |it| all || *it != EventKind::PostToolUseFailure)
    }

    fn is_strict(&self, node: &Node<'_>) -> bool {
        self.rules == Rules::Strict || self.rules == Rules::Supplied && holds_wasm(node)
    }

    fn unknown_event(&self, found: &mut Found, field: &Field<'_>) {
        let strict = self.is_strict(&field.node);
        let is_setting = CODEX_SETTINGS.contains(&&*field.name);
        if is_setting && !strict || !found.may_complain(strict) {
            return;
        }
        let mut message = unknown("event", &field.name, self.events().map(EventKind::name));
        if is_setting {
            message = format!(
                "`hooks.{}` is a setting of Codex's: here, use `hookbox trust` and `hookbox disable`",
                field.name
            );
        } else if self.rules == Rules::Codex && holds_wasm(&field.node) {
            message = handler_entry::WASM_BELONGS.into();
        } else if !strict {
            message += " Its hooks will not run";
        }
        match Fault::new(field.at, message) {
            fault if strict => self.fail(found, None, fault),
            fault => found.notes.push(self.document.error(fault)),
        }
    }

    fn group(
        &self,
        found: &mut Found,
        event: EventKind,
        index: usize,
        node: &Node<'_>,
    ) -> Result<(), Fault> {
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
            let fault = self.with_shape(Fault::new(node.at, message), event);
            if strict {
                return Err(fault);
            }
            found.notes.push(self.document.error(fault));
            return Ok(());
        }
        let strays = (node.fields().iter()).filter(|field| !GROUP_KEYS.contains(&&*field.name));
        let valid = &GROUP_KEYS;
        self.weigh(found, strict, strays.map(|field| Stray { field, valid }))?;
        let handlers = match node.get("hooks") {
            Some(list) if !matches!(list.value, Shape::List(_)) => {
                let fault = mismatch("hooks", list, "a list of handlers");
                return Err(self.with_shape(fault, event));
            }
            list => list.map_or(&[][..], Node::items),
        };

        let matcher_at = node.get("matcher").unwrap_or(node).at;
        let (matcher, doubt) = matcher_for(event, text.as_deref(), strict);
        (found.notes).extend(doubt.map(|doubt| self.document.origin.at(matcher_at).error(doubt)));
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
        found: &mut Found,
        group: Option<&Group>,
        position: usize,
        node: &Node<'_>,
    ) -> Result<(), Fault> {
        if found.is_hopeless() {
            return Ok(());
        }
        let is_wasm = node.get("type").and_then(Node::text) == Some("wasm");
        let strict = self.rules == Rules::Strict || is_wasm;
        let mut strays = Vec::new();
        let entry = handler_entry::read(node, self.rules != Rules::Codex, &mut strays);
        self.weigh(found, strict, strays)?;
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
            return Err(Fault::new(node.at, message));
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
                (found.notes).extend(notes.iter().map(|note| hook.origin.error(note)));
                hook.key = match hook.component_key() {
                    Some(key) => found.numbered(key),
                    None => {
                        let (origin, event) = (&self.key_origin, group.event.rules().snake_name);
                        format!("{origin}:{event}:{}:{position}", group.index)
                    }
                };
                found.hooks.push(hook);
                Ok(())
            }
            Err(cause) => self.skip(found, strict, node.at, "this hook", &cause),
        }
    }

    /// Refuses an unknown key, or where that is allowed, remarks on one that looks like a slip.
    fn weigh<'n>(
        &self,
        found: &mut Found,
        strict: bool,
        strays: impl IntoIterator<Item = Stray<'n>>,
    ) -> Result<(), Fault> {
        for stray in strays {
            if strict {
                return Err(stray.fault());
            }
            if !found.may_complain(false) {
                break;
            }
            let (name, nearest) = (excerpt(&stray.field.name, 64), stray.nearest());
            if crate::text::is_near(&name, nearest) {
                let message = format!("`{name}` is ignored: did you mean `{nearest}`?");
                let fault = Fault::new(stray.field.at, message);
                found.notes.push(self.document.error(fault));
            }
        }
        Ok(())
    }

    fn skip(
        &self,
        found: &mut Found,
        strict: bool,
        at: usize,
        what: &str,
        cause: &str,
    ) -> Result<(), Fault> {
        if strict {
            return Err(Fault::new(at, cause));
        }
        let fault = Fault::new(at, format!("{what} will not run: {cause}"));
        found.skipped.push(self.document.error(fault));
        Ok(())
    }

    fn fail(&self, found: &mut Found, event: Option<EventKind>, fault: Fault) {
        if !found.is_hopeless() {
            found.errors.push((event, self.document.error(fault)));
        }
    }

    fn with_shape(&self, mut fault: Fault, event: EventKind) -> Fault {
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
