//! Collecting finished runs, with their context and warnings, into an outcome.

use super::runner::{FinishedRun, Runner};
use super::spill;
use crate::config::Hook;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::protocol::{
    DEFAULT_CONTEXT_LIMIT, Decision, Entry, EntryKind, Event, EventKind, Outcome, Run, Status,
    tool_result,
};

/// An outcome that is being put together.
pub(crate) struct Report<'a> {
    pub outcome: Outcome,
    event: &'a Event,
    /// How many tokens of text a hook may give the model, unless it sets a limit of its own.
    default_limit: usize,
}

impl<'a> Report<'a> {
    pub fn new(runner: &Runner, event: &'a Event) -> Self {
        // An agent that hookbox runs in applies its own limit.
        let default_limit = if runner.hooks.inside_agent() {
            spill::NO_LIMIT
        } else {
            DEFAULT_CONTEXT_LIMIT
        };
        Self {
            outcome: Outcome::new(event.name()),
            event,
            default_limit,
        }
    }

    pub fn add(&mut self, finished: FinishedRun<'_>) {
        let FinishedRun { hook, run, .. } = finished;
        for entry in &run.entries {
            if !self.repeats_first_pass(&run, entry) {
                self.add_entry(hook, &run, entry);
            }
        }
        if let Some(problem) = &finished.host_warning
            && !run.rejudged
        {
            self.warn_about(hook, DiagnosticCode::HookOutput, problem);
        }
        if hook.runs_in_background()
            && !run.observed
            && run.status != Status::Failed
            && run.decision != Decision::None
        {
            let answer = run.decision.name();
            let problem = format!("answered `{answer}`, but an `async` hook cannot decide");
            self.warn_about(hook, DiagnosticCode::HookOutput, &problem);
        }
        self.outcome.runs.push(run);
    }

    /// A hook that judges a rewritten input mostly says the same again.
    fn repeats_first_pass(&self, run: &Run, entry: &Entry) -> bool {
        let mut earlier = self
            .outcome
            .runs
            .iter()
            .filter(|first| first.key == run.key);
        run.rejudged && earlier.any(|first| first.entries.contains(entry))
    }

    fn add_entry(&mut self, hook: &Hook, run: &Run, entry: &Entry) {
        match entry.kind {
            // A failure that blocks needs no warning, as the block's reason describes it.
            EntryKind::Error if run.observed || run.decision == Decision::None => {
                let problem = format!("failed: {}", entry.text);
                self.warn_about(hook, DiagnosticCode::HookFailed, &problem);
            }
            EntryKind::Warning if !run.observed => self.outcome.warnings.push(entry.text.clone()),
            EntryKind::Context if !run.observed => {
                let limit = hook.context_limit.unwrap_or(self.default_limit);
                let text = self.fit(entry.text.clone(), limit);
                self.outcome.context.push(text);
            }
            _ => {}
        }
    }

    fn warn_about(&mut self, hook: &Hook, code: DiagnosticCode, problem: &str) {
        let message = format!("the hook `{}` {problem}", hook.name());
        let diagnostic = Diagnostic::new(code, Effect::Advisory, message);
        self.outcome
            .warn(diagnostic.at(&hook.origin).for_hook(&hook.key));
    }

    fn fit(&mut self, text: String, limit: usize) -> String {
        let session = self.event.text("session_id").unwrap_or_default();
        spill::fit(text, limit, &session, &mut self.outcome)
    }

    pub(super) fn finish(mut self, kind: EventKind, mut decision: Decision) -> Outcome {
        if let Some(output) = tool_result::replacement(&self.outcome.runs).cloned() {
            // The reason is the new result, so what other hooks said goes beside it.
            for reason in tool_result::reasons(kind, &self.outcome.runs) {
                let reason = self.fit(reason, self.default_limit);
                self.outcome.context.push(reason);
            }
            return Outcome {
                decision,
                updated_output: Some(output),
                ..self.outcome
            };
        }
        // A reason that becomes a tool's result or a prompt is shortened like context. The reason
        // for refusing a call never is.
        let becomes_model_input = kind.rules().takes_block && !kind.rules().guards;
        let reason = match &mut decision {
            Decision::Block { reason } => Some(reason),
            Decision::Stop { reason } if kind.is_tool_event() => reason.as_mut(),
            _ => None,
        };
        if becomes_model_input && let Some(reason) = reason {
            *reason = self.fit(std::mem::take(reason), self.default_limit);
        }
        Outcome {
            decision,
            ..self.outcome
        }
    }
}
