//! Finding a sandboxed guard whose entry leaves it too little fuel or memory for any call.

use serde_json::json;

use crate::config::{Handler, Hook, Matcher};
use crate::protocol::{EntryKind, Event, Limits};
use crate::session::{Hooks, Replayer};

/// The failure, if `hook` cannot judge a tiny event within its own limits, but can within the
/// default ones.
pub(super) async fn too_low(hook: &Hook, own: &Hooks) -> Option<String> {
    if !hook.event.rules().guards || hook.wasm()?.limits == Limits::default() {
        return None;
    }
    let error = failure_on_trial(hook.clone(), own).await?;
    let mut with_defaults = hook.clone();
    if let Handler::Wasm(wasm) = &mut with_defaults.handler {
        wasm.limits = Limits::default();
    }
    failure_on_trial(with_defaults, own)
        .await
        .is_none()
        .then_some(error)
}

/// The trial runs as a replay does, so it changes nothing and is not logged.
async fn failure_on_trial(mut hook: Hook, own: &Hooks) -> Option<String> {
    let payload = json!({
        "hook_event_name": hook.event, "cwd": own.dir.to_string_lossy(), "prompt": "hello",
        "tool_name": "Bash", "tool_input": {"command": "true"},
    });
    let event = Event::parse(payload.to_string()).ok()?;
    hook.matcher = Matcher::default();
    let replayer = Replayer::new(own.clone(), |hooks| *hooks = vec![hook]);
    let outcome = replayer.try_out(&event).await;
    let mut entries = outcome.runs.into_iter().flat_map(|run| run.entries);
    entries
        .find(|entry| entry.kind == EntryKind::Error)
        .map(|entry| entry.text)
}
