//! An event in Codex's shape, while it is being put together.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{EXIT_CODE, first_of, resolve, set_workdir_to_cwd};
use crate::protocol::{
    Agent, Event, EventError, EventErrorKind, EventKind, FURTHER_TARGETS, NativeEvent,
    ToNativeInput,
};

/// Each of them runs the hooks once more.
const MAX_TARGETS: usize = 64;

#[derive(Debug)]
pub(in crate::agents) struct Draft {
    fields: Value,
    /// Where the agent's session is.
    dir: PathBuf,
    /// Where the session began, which decides whose hooks apply.
    start_dir: PathBuf,
    /// An argument's name, and the values beyond the first with which the call is judged.
    further_targets: (&'static str, Vec<String>),
    may_be_continuation: bool,
}

impl Draft {
    /// `cwd` is the directory that the payload names, and `dir` stands in for it.
    pub fn new(name: &str, session: &Value, cwd: &Value, dir: &Path) -> Self {
        let dir = cwd.as_str().map_or_else(|| dir.into(), |cwd| dir.join(cwd));
        let fields = json!({
            "session_id": session.as_str().unwrap_or_default(),
            "transcript_path": null,
            "cwd": dir.to_string_lossy(),
            "hook_event_name": name,
        });
        Self {
            fields,
            start_dir: dir.clone(),
            dir,
            further_targets: ("", Vec::new()),
            may_be_continuation: false,
        }
    }

    /// The name for an event of `agent` that Codex has nothing like. No hook runs for it.
    pub fn foreign_name(agent: Agent, name: &str) -> String {
        format!("{agent}:{name}")
    }

    pub fn kind(&self) -> Option<EventKind> {
        EventKind::from_name(self.fields["hook_event_name"].as_str()?)
    }

    /// Where the agent's session is.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Says that the session began in `dir`, and has moved since.
    pub fn set_start_dir(&mut self, dir: impl Into<PathBuf>) {
        self.start_dir = dir.into();
    }

    /// Sets `field`, unless `value` is null.
    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() {
            self.fields[field] = value;
        }
    }

    /// Copies fields from `payload`. Each is given by its name here, and its other name there.
    pub fn copy(&mut self, payload: &Value, fields: &[(&str, &str)]) {
        for &(field, other_name) in fields {
            self.set(field, first_of(payload, &[other_name, field]).clone());
        }
    }

    pub fn set_call(&mut self, tool: &str, input: Value) {
        self.fields["tool_name"] = tool.into();
        self.fields["tool_input"] = input;
    }

    /// Says that the call's command runs in `dir`, as seen from the session's directory.
    pub fn run_in(&mut self, dir: impl AsRef<Path>) {
        self.set("cwd", resolve(&self.dir, dir).to_string_lossy());
    }

    /// For a call that reaches several files or pages, where hookbox's tool takes one in
    /// `argument`: the call is judged once with each of `targets` there.
    pub fn set_targets(&mut self, argument: &'static str, targets: Vec<String>) {
        let mut targets = targets.into_iter();
        if let Some(input) = self.fields["tool_input"].as_object_mut()
            && let Some(first) = targets.next()
        {
            input.insert(argument.into(), first.into());
            self.further_targets = (argument, targets.collect());
        }
    }

    pub fn set_result(&mut self, text: &str, exit_code: Option<i64>) {
        self.set("tool_response", text);
        self.set(EXIT_CODE, exit_code);
    }

    /// Says that this may be a hook's reason to go on, which the agent sends as a prompt.
    pub fn mark_possible_continuation(&mut self) {
        self.may_be_continuation = true;
    }

    pub(super) fn finish(
        mut self,
        stdin: String,
        to_native_input: ToNativeInput,
    ) -> Result<Event, EventError> {
        set_workdir_to_cwd(&mut self.fields);
        self.list_further_targets()?;
        let event = to_event(&self.fields)?;
        let native = NativeEvent {
            stdin,
            batch: event.calls_for_further_targets(),
            start_dir: Some(self.start_dir),
            may_be_continuation: self.may_be_continuation,
            to_native_input: Some(to_native_input),
            ..NativeEvent::default()
        };
        Ok(event.with_native(native))
    }

    /// Adds the further targets to the event, so that the log and an exception cover the whole call.
    fn list_further_targets(&mut self) -> Result<(), EventError> {
        let (argument, targets) = &self.further_targets;
        if targets.is_empty() || self.kind() != Some(EventKind::PreToolUse) {
            return Ok(());
        }
        if targets.len() >= MAX_TARGETS {
            let problem = format!("has more than {MAX_TARGETS} paths or URLs: split the call");
            return Err(EventError::new(EventErrorKind::TooLarge, problem));
        }
        self.fields[FURTHER_TARGETS] = json!({*argument: targets});
        Ok(())
    }
}

/// The event that has these `fields`, which are in Codex's shape.
pub(in crate::agents) fn to_event(fields: &Value) -> Result<Event, EventError> {
    let fields = fields.as_object().into_iter().flatten();
    Event::from_object(fields.map(|(name, it)| (name, it.to_string())).collect())
}
