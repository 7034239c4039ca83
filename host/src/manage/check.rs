//! Showing what the hooks would say about a call, without making it.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::protocol::{Event, Outcome};
use crate::session::{Hooks, Preview, Simulation};
use crate::view::View;

/// The id of the session, its turn and its call. A command hook can tell a check by it.
const ID: &str = "hookbox-check";

/// What an agent might ask to do.
#[derive(Debug)]
pub(crate) enum ToolCall {
    Run { command: String },
    Read { path: PathBuf },
    Write { path: PathBuf, content: String },
}

#[derive(Debug)]
pub(crate) struct Checked {
    pub event: Event,
    pub outcome: Outcome,
    pub view: View,
}

/// Judges `call` as the first of a new session.
pub(crate) async fn check(hooks: &Hooks, call: &ToolCall) -> anyhow::Result<Checked> {
    if let Some(refusal) = &hooks.config.refusal {
        return Err(refusal.clone().into());
    }
    let event = call.event(&hooks.dir, hooks.host.search().dirs.home.as_deref())?;
    let preview = Preview::new(hooks.clone(), Simulation::default());
    let mut outcome = preview.judge(&event).await;
    hooks.explain(&mut outcome, hooks.diagnostics().cloned().collect());
    let view = preview.view(&event).await;
    preview.end().await;
    Ok(Checked {
        event,
        outcome,
        view,
    })
}

impl ToolCall {
    /// The event before this call, from an agent that works in `dir`.
    fn event(&self, dir: &Path, home: Option<&Path>) -> anyhow::Result<Event> {
        // Agents give their file tools absolute paths.
        let absolute = |path: &Path| {
            let path = match (path.strip_prefix("~"), home) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => dir.join(path),
            };
            let path: PathBuf = path.components().collect();
            path.to_string_lossy().into_owned()
        };
        let (tool, input) = match self {
            Self::Run { command } => ("Bash", json!({"command": command})),
            Self::Read { path } => ("Read", json!({"file_path": absolute(path)})),
            Self::Write { path, content } => (
                "Write",
                json!({"file_path": absolute(path), "content": content}),
            ),
        };
        let event = json!({
            "session_id": ID,
            "turn_id": ID,
            "transcript_path": null,
            "cwd": dir.to_string_lossy(),
            "hook_event_name": "PreToolUse",
            "model": "none",
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": input,
            "tool_use_id": ID,
        });
        Ok(Event::parse(event.to_string())?)
    }
}
