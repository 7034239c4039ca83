//! A policy's answer.

use serde_json::Value;

use crate::{Event, wit};

/// What should happen. A decision that the event cannot take fails the run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// See [`Verdict::pass`].
    #[default]
    Pass,
    /// See [`Verdict::allow`].
    Allow,
    /// See [`Verdict::rewrite`]. Holds the new arguments.
    Rewrite(Value),
    /// See [`Verdict::ask`]. Holds the reason.
    Ask(String),
    /// See [`Verdict::block`]. Holds the reason.
    Block(String),
    /// See [`Verdict::stop`]. Holds the reason.
    Stop(String),
    /// See [`Verdict::fail`]. Holds the error.
    Fail(String),
    /// See [`Verdict::replace_output`]. Holds the new result.
    ReplaceOutput(Value),
}

/// A decision, and what to say with it.
///
/// ```
/// use hookbox_sdk::Verdict;
///
/// let verdict = Verdict::block("That drops a table. Write a migration.").rule("drop-table");
/// verdict.assert_block("migration");
/// assert_eq!(verdict.rule.as_deref(), Some("drop-table"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct Verdict {
    /// What should happen.
    pub decision: Decision,
    /// The rule that decided.
    pub rule: Option<String>,
    /// Text for the model.
    pub context: Option<String>,
    /// Text for the user.
    pub warning: Option<String>,
    /// Text for the audit log.
    pub note: Option<String>,
    /// The session's new state, if it has changed. [`Event::update_state`] sets it.
    pub state: Option<Value>,
}

impl Verdict {
    /// No objection. This approves nothing.
    pub fn pass() -> Self {
        Self::default()
    }

    /// Refuses the call or the prompt, objects to a tool's result, or sends the agent back to work.
    /// The model reads the reason, so say what to do instead.
    pub fn block(reason: impl Into<String>) -> Self {
        Self::of(Decision::Block(reason.into()))
    }

    /// Asks the user to decide. Where nobody can be asked, this blocks.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::of(Decision::Ask(reason.into()))
    }

    /// Ends the turn. On an event that cannot end a turn, this blocks.
    pub fn stop(reason: impl Into<String>) -> Self {
        Self::of(Decision::Stop(reason.into()))
    }

    /// Skips the approval prompt. Needs the `approve` grant.
    pub fn allow() -> Self {
        Self::of(Decision::Allow)
    }

    /// Runs the tool with these arguments instead, which replace all of the old ones: see
    /// [`ToolCall::input_with`](crate::ToolCall::input_with). Needs the `rewrite` grant.
    pub fn rewrite(input: Value) -> Self {
        Self::of(Decision::Rewrite(input))
    }

    /// Shows the model this in place of the tool's result, on `PostToolUse`. Needs the `rewrite`
    /// grant.
    ///
    /// Give it text, or a result in the tool's own shape from [`Event::response_with`].
    ///
    /// ```
    /// use hookbox_sdk::{Decision, Verdict};
    ///
    /// let verdict = Verdict::replace_output("212 tests passed.");
    /// assert_eq!(verdict.decision, Decision::ReplaceOutput("212 tests passed.".into()));
    /// ```
    pub fn replace_output(output: impl Into<Value>) -> Self {
        Self::of(Decision::ReplaceOutput(output.into()))
    }

    /// Fails the run, because the policy cannot judge the event. hookbox treats it like any other
    /// failure of a hook: before a tool call or a prompt, that blocks unless the entry says
    /// otherwise.
    ///
    /// ```
    /// use hookbox_sdk::{Decision, Verdict};
    ///
    /// let verdict = Verdict::fail("`limit` is not a number");
    /// assert!(matches!(verdict.decision, Decision::Fail(_)));
    /// ```
    pub fn fail(error: impl Into<String>) -> Self {
        Self::of(Decision::Fail(error.into()))
    }

    /// Names the rule that decided. hookbox shows it, with the policy's name, after the reason.
    pub fn rule(mut self, rule: impl Into<String>) -> Self {
        self.rule = Some(rule.into());
        self
    }

    /// Sets text for the model, on the events that take context.
    pub fn context(mut self, text: impl Into<String>) -> Self {
        self.context = Some(text.into());
        self
    }

    /// Sets text for the user.
    pub fn warning(mut self, text: impl Into<String>) -> Self {
        self.warning = Some(text.into());
        self
    }

    /// Sets text for the audit log.
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.note = Some(text.into());
        self
    }

    /// Whether the decision is a pass.
    pub fn is_pass(&self) -> bool {
        matches!(self.decision, Decision::Pass)
    }

    /// Whether the decision is a block.
    pub fn is_block(&self) -> bool {
        matches!(self.decision, Decision::Block(_))
    }

    /// The reason for a block, an ask or a stop.
    pub fn reason(&self) -> Option<&str> {
        match &self.decision {
            Decision::Ask(reason) | Decision::Block(reason) | Decision::Stop(reason) => {
                Some(reason)
            }
            Decision::Pass
            | Decision::Allow
            | Decision::Rewrite(_)
            | Decision::Fail(_)
            | Decision::ReplaceOutput(_) => None,
        }
    }

    /// For tests: panics, showing the verdict, unless it is a pass.
    #[track_caller]
    pub fn assert_pass(&self) {
        assert!(self.is_pass(), "expected a pass, but got {self:#?}");
    }

    /// For tests: panics, showing the verdict, unless it is a block whose reason contains `part`.
    #[track_caller]
    pub fn assert_block(&self, part: &str) {
        assert!(
            matches!(&self.decision, Decision::Block(reason) if reason.contains(part)),
            "expected a block that says {part:?}, but got {self:#?}"
        );
    }

    fn of(decision: Decision) -> Self {
        Self {
            decision,
            ..Self::default()
        }
    }

    pub(crate) fn into_wit(
        self,
        event: &Event,
        reads_content: bool,
    ) -> Result<wit::Output, String> {
        Ok(wit::Output {
            decision: match self.decision {
                Decision::Pass => wit::Decision::Pass,
                Decision::Allow => wit::Decision::Allow,
                Decision::Rewrite(input) => wit::Decision::Rewrite(input.to_string()),
                Decision::Ask(reason) => wit::Decision::Ask(reason),
                Decision::Block(reason) => wit::Decision::Block(reason),
                Decision::Stop(reason) => wit::Decision::Stop(reason),
                Decision::Fail(error) => return Err(error),
                Decision::ReplaceOutput(output) => {
                    wit::Decision::ReplaceOutput(event.replacement(output))
                }
            },
            rule: self.rule,
            context: self.context,
            warning: self.warning,
            note: self.note,
            state: self.state.map(|state| state.to_string()),
            ignores_content: !reads_content,
        })
    }
}
