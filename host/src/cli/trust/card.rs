//! What a person sees before deciding on a hook: what it is, what it may do and what changed.

use std::fmt::Write as _;

use serde_json::{Map, Value};

use crate::cli::component::Component;
use crate::config::{Definition, Handler, Mode, Owner};
use crate::protocol::Grants;
use crate::text::excerpt;
use crate::trust::{Item, Review, Standing, Version};

pub(super) fn of(review: &Review, item: &Item, component: Option<&Component>) -> String {
    let hook = &item.hook;
    let status = match item.standing {
        Standing::New => "is new",
        Standing::Gone => "is gone from the configuration, and its approved copy still runs",
        Standing::Hidden => "is in a broken file, and its approved copy still runs",
        _ => "has changed",
    };
    let mut card = format!("\n{} {status}", one_line(&hook.name()));
    let mut row = |label: &str, text: &str| {
        let _ = write!(card, "\n  {:15} {}", format!("{label}:"), one_line(text));
    };
    row("key", &hook.key);
    row("from", &hook.origin.to_string());
    let description = component.and_then(|it| it.contents.description(hook.wasm()?.policy()));
    if let Some(description) = description {
        row("it says", &excerpt(&description.summary, 200));
    }
    let written = hook.definition.as_ref().map(fields).unwrap_or_default();
    for (key, value) in written.iter().filter(|(key, _)| *key != "grants") {
        row(key, &shown(value));
    }
    if let Some(digest) = component.and_then(Component::digest) {
        row("bytes", &digest.to_string());
    }
    match &hook.handler {
        Handler::Wasm(wasm) => {
            row(
                "may",
                match wasm.mode {
                    Mode::Enforce => {
                        "block, ask, stop, warn and add context, from inside the sandbox"
                    }
                    Mode::Observe => "only have its verdict recorded: it stops nothing",
                },
            );
            powers(&wasm.grants)
                .iter()
                .for_each(|it| row("may also", it));
        }
        Handler::Mcp(_) => row("may", "send the event to that server, which has no sandbox"),
        _ => row("may", "do anything that you can: a command has no sandbox"),
    }
    if let Some((needs, wasm)) = description.map(|it| &it.needs).zip(hook.wasm()) {
        let granted = powers(&wasm.grants);
        let lacking = powers(needs).into_iter().filter(|it| !granted.contains(it));
        lacking
            .take(10)
            .for_each(|it| row("not granted", &excerpt(&it, 100)));
    }
    if let Some(before) = review.version(item).filter(|_| item.is_written()) {
        let changes = changes(before, &written, item, component);
        changes.iter().for_each(|change| row("changed", change));
    }
    if item.pause.is_some() || !hook.enabled {
        row("disabled", "it stays off, trusted or not");
    }
    card
}

/// Each grant, as what it lets a component do.
pub(in crate::cli) fn powers(grants: &Grants) -> Vec<String> {
    let flags = [
        (grants.approve, "approve calls, so that you are not asked"),
        (grants.rewrite, "rewrite the input of calls"),
        (grants.clock, "read the real clock"),
    ];
    let flags = flags.into_iter().filter(|(granted, _)| *granted);
    (flags.map(|(_, power)| power.to_owned()))
        .chain(
            grants
                .read
                .iter()
                .map(|dir| format!("read the files in {dir:?}")),
        )
        .chain(
            grants
                .env
                .iter()
                .map(|name| format!("read the variable {name:?}")),
        )
        .collect()
}

fn changes(
    before: &Version,
    now: &Map<String, Value>,
    item: &Item,
    component: Option<&Component>,
) -> Vec<String> {
    let old = fields(&before.definition);
    let keys = now
        .keys()
        .chain(old.keys().filter(|key| !now.contains_key(*key)));
    let value = |value: Option<&Value>| value.map_or("(not set)".into(), Value::to_string);
    let mut changes: Vec<_> = (keys.filter(|key| old.get(*key) != now.get(*key)))
        .map(|key| format!("{key}: {} -> {}", value(old.get(key)), value(now.get(key))))
        .collect();
    let content = match &item.hook.owner {
        Owner::Plugin(plugin) => ("the plugin's files", plugin.content_hash.get().copied()),
        _ => (
            "the component's bytes",
            component.and_then(Component::digest),
        ),
    };
    if let (Some(old), (what, Some(new))) = (before.content, content)
        && old != new
    {
        changes.push(format!("{what}: {:.12} -> {:.12}", old.hex(), new.hex()));
    }
    changes
}

/// Everything that a definition says, so that a key added later cannot go unseen.
fn fields(definition: &Definition) -> Map<String, Value> {
    let mut fields = Map::new();
    fields.insert("event".into(), definition.event.name().into());
    fields.extend(
        definition
            .matcher
            .as_deref()
            .map(|it| ("matcher".into(), it.into())),
    );
    fields.extend(crate::config::handler_table(&definition.handler));
    fields
}

fn shown(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// A hook's own words must not pass for a row of ours.
fn one_line(text: &str) -> String {
    match text.contains('\n') {
        true => Value::from(text).to_string(),
        false => text.to_owned(),
    }
}
