//! Answers to a policy's questions. Nothing is looked up until a policy asks, and no program is
//! started.

mod git;
mod paths;
mod reftable;
#[cfg(test)]
#[cfg(unix)]
mod tests;

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::path::Path;

use crate::protocol::Event;
use crate::protocol::fact::{Answer, Question};

/// Where a run's facts come from: this machine, the audit log or a test case.
pub(crate) trait FactSource: Debug + Send + Sync {
    /// `None` if the answer was not recorded. That ends the run, as any guess could be wrong.
    fn answer(&self, question: &Question) -> Option<Answer>;

    /// Whether only a policy with the `facts` grant may ask for the exit code.
    fn exit_code_needs_grant(&self) -> bool;

    /// Whether the event is whole. If not, a value that the policy derives from the event's content
    /// is replaced by the answer to [`Question::Logged`].
    fn has_content(&self) -> bool;
}

/// How an agent tells the exit code of a shell command that has ended.
pub(crate) trait ExitCodes: Debug + Sync + RefUnwindSafe {
    /// The code, if the event itself tells it.
    fn exit_code_in_event(&self, event: &Event) -> Option<i32>;

    /// Whether the agent writes codes to its transcript only.
    fn uses_transcript(&self) -> bool;

    /// The code, if the transcript has it. This reads a file.
    fn exit_code_in_transcript(&self, event: &Event) -> Option<i32>;
}

/// The facts of this machine, as they are when a policy asks.
#[derive(Debug)]
pub(crate) struct Machine {
    event: Event,
    exit_codes: &'static dyn ExitCodes,
}

impl Machine {
    pub fn new(event: Event, exit_codes: &'static dyn ExitCodes) -> Self {
        Self { event, exit_codes }
    }

    fn look_up(&self, question: &Question) -> Option<Answer> {
        match question {
            Question::GitCheckout(path) => {
                git::checkout(Path::new(path)).ok().map(Answer::Checkout)
            }
            Question::KindOf(path) => paths::kind(Path::new(path)).ok().map(Answer::Kind),
            Question::RealPath(path) => {
                let real = paths::real(Path::new(path)).ok()?;
                Some(Answer::Text(real.to_str()?.to_owned()))
            }
            Question::ExitCode => self
                .exit_codes
                .exit_code_in_event(&self.event)
                .or_else(|| self.exit_codes.exit_code_in_transcript(&self.event))
                .map(Answer::ExitCode),
            Question::Logged(_) => None,
        }
    }
}

impl FactSource for Machine {
    fn answer(&self, question: &Question) -> Option<Answer> {
        Some(self.look_up(question).unwrap_or(Answer::Undetermined))
    }

    fn exit_code_needs_grant(&self) -> bool {
        self.exit_codes.uses_transcript()
    }

    fn has_content(&self) -> bool {
        true
    }
}

/// For a run that must not depend on this machine.
#[derive(Debug)]
pub(crate) struct NoFacts;

impl FactSource for NoFacts {
    fn answer(&self, _question: &Question) -> Option<Answer> {
        Some(Answer::Undetermined)
    }

    fn exit_code_needs_grant(&self) -> bool {
        true
    }

    fn has_content(&self) -> bool {
        true
    }
}
