//! The events and matchers that a policy's entries get.

use anyhow::ensure;

use super::EntryOptions;
use crate::protocol::EventKind;
use crate::sandbox::Description;

/// Each event to run on, with its matcher. `policy` is `None` for a plain WASI command.
pub(crate) fn triggers(
    policy: Option<&Description>,
    options: &EntryOptions,
) -> anyhow::Result<Vec<(EventKind, Option<String>)>> {
    let names = policy.map_or(&[][..], |policy| &policy.events);
    let known_events: Vec<_> = names
        .iter()
        .filter_map(|name| EventKind::from_name(name))
        .collect();
    // An entry for `PostToolUse` also runs when the tool fails, and a second would run again.
    let is_covered = |event: EventKind| {
        known_events
            .iter()
            .any(|other| *other != event && other.runs_on(event))
    };
    let policy_events: Vec<_> = known_events
        .iter()
        .copied()
        .filter(|event| !is_covered(*event))
        .collect();
    let events = if options.events.is_empty() {
        ensure!(
            known_events.len() == names.len(),
            "it is for the events {names:?}, and this hookbox does not know them all: upgrade \
             hookbox, or choose events with --event"
        );
        &policy_events
    } else {
        &options.events
    };
    ensure!(
        !events.is_empty(),
        "it does not say which events it is for (a plain WASI command never does): name one, such \
         as `--event PreToolUse --matcher Bash`"
    );

    let (matcher, matcher_events) = match &options.matcher {
        Some(matcher) => (Some(matcher), events),
        None => (
            policy.and_then(|policy| policy.matcher.as_ref()),
            &known_events,
        ),
    };
    // If any of its events is about a tool, a matcher names tools, and would match no other event.
    let names_tools = matcher_events.iter().any(|event| event.is_tool_event());
    let takes_matcher = |event: &EventKind| {
        if names_tools {
            event.is_tool_event()
        } else {
            event.rules().matcher_field.is_some() && matcher_events.contains(event)
        }
    };
    ensure!(
        options.matcher.is_none() || events.iter().any(takes_matcher),
        "its events take no matcher: leave out --matcher"
    );
    let trigger = |event: &EventKind| (*event, matcher.filter(|_| takes_matcher(event)).cloned());
    Ok(events.iter().map(trigger).collect())
}
