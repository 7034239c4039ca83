//! Reporting a problem that affects several events.

use super::report::Level;
use crate::protocol::EventKind;
use crate::session::Hooks;

/// Groups events by their cause, in order of first appearance, so that one cause makes one finding.
pub(super) fn group_by_cause<C: PartialEq>(
    problems: impl IntoIterator<Item = (C, EventKind)>,
) -> Vec<(C, Vec<EventKind>)> {
    let mut groups: Vec<(C, Vec<EventKind>)> = Vec::new();
    for (cause, event) in problems {
        match groups.iter_mut().find(|(known, _)| *known == cause) {
            Some((_, events)) if events.contains(&event) => {}
            Some((_, events)) => events.push(event),
            None => groups.push((cause, vec![event])),
        }
    }
    groups
}

/// How bad it is if `events` do not reach hookbox. It is a problem if a guard could run on one of
/// them, or if a hook is registered for one.
pub(super) fn level_if_lost(events: &[EventKind], own: &Hooks) -> Level {
    let has_hook = |event| own.iter().any(|hook| hook.event.runs_on(event));
    Level::problem_if(events.iter().any(|&it| it.rules().guards || has_hook(it)))
}

/// The events' names. A long list is cut short.
pub(super) fn list(events: &[EventKind]) -> String {
    if let [first, second, rest @ ..] = events
        && rest.len() > 2
    {
        return format!("{first}, {second} and {} more events", rest.len());
    }
    let names: Vec<_> = events.iter().map(|event| event.name()).collect();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::EventKind::{PreToolUse, Stop};

    #[test]
    fn each_cause_is_reported_once_with_each_of_its_events_once() {
        let problems = [("b", Stop), ("a", Stop), ("b", PreToolUse), ("b", Stop)];
        assert_eq!(
            group_by_cause(problems),
            [("b", vec![Stop, PreToolUse]), ("a", vec![Stop])]
        );
    }
}
