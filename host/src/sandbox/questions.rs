//! The questions of one run: which of them its grants allow, and what it has been told.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Call, Failure};
use crate::facts::FactSource;
use crate::protocol::component::RunDetails;
use crate::protocol::fact::{Answer, Fact, Question};

/// A lookup costs the guest no fuel, and adds to the audit log.
const MAX_QUESTIONS: usize = 1_000;
/// Longer paths name nothing on Linux or macOS.
const MAX_PATH_BYTES: usize = 4_096;
const MAX_LOGGED_BYTES: usize = 64;

/// The default has no source and no grant, for the calls that judge no event.
#[derive(Default)]
pub(super) struct Questions {
    source: Option<Arc<dyn FactSource>>,
    has_grant: bool,
    /// In the order in which they were first asked.
    facts: Vec<Fact>,
    index_of: HashMap<Question, usize>,
    missing: Option<Question>,
}

impl Questions {
    pub fn of(call: &Call<'_>) -> Self {
        Self {
            source: Some(call.facts.clone()),
            has_grant: call.grants.facts,
            ..Self::default()
        }
    }

    /// `None` if the question needs the grant, and the policy lacks it. An error ends the run.
    pub fn ask(&mut self, question: Question) -> Result<Option<Answer>, Failure> {
        let is_allowed = |source: &Arc<dyn FactSource>| {
            self.has_grant || (question == Question::ExitCode && !source.exit_code_needs_grant())
        };
        let Some(source) = self.source.clone().filter(is_allowed) else {
            return Ok(None);
        };
        if question.path().is_some_and(|path| !is_usable(path)) {
            return Ok(Some(Answer::Undetermined));
        }
        self.remember(question, |question| source.answer(question))
            .map(Some)
    }

    /// Records a value that the policy derived from the event's content. Where that content is
    /// missing, this gives the value that was recorded when it was there.
    pub fn log(&mut self, name: String, value: String) -> Result<String, Failure> {
        if name.len().max(value.len()) > MAX_LOGGED_BYTES {
            return Err(Failure(format!(
                "it logged a name or a value that is over the limit of {MAX_LOGGED_BYTES} bytes"
            )));
        }
        let without_content = self.source.clone().filter(|source| !source.has_content());
        let answer = self.remember(Question::Logged(name), |question| match without_content {
            Some(source) => source.answer(question),
            None => Some(Answer::Text(value)),
        })?;
        match answer {
            Answer::Text(value) => Ok(value),
            _ => Err(Failure("the value that was logged is not text".into())),
        }
    }

    pub fn into_details(self) -> RunDetails {
        RunDetails {
            facts: self.facts,
            missing_fact: self.missing,
            ..RunDetails::default()
        }
    }

    /// Within a run a question keeps its first answer, so that one logged answer replays it.
    fn remember(
        &mut self,
        question: Question,
        look_up: impl FnOnce(&Question) -> Option<Answer>,
    ) -> Result<Answer, Failure> {
        if let Some(&index) = self.index_of.get(&question) {
            return Ok(self.facts[index].answer.clone());
        }
        if self.facts.len() >= MAX_QUESTIONS {
            return Err(Failure(format!(
                "it asked for more than the limit of {MAX_QUESTIONS} facts about one event"
            )));
        }
        let Some(answer) = look_up(&question) else {
            let failure = Failure(format!("it asked for {question}, which is not recorded"));
            self.missing = Some(question);
            return Err(failure);
        };
        self.index_of.insert(question.clone(), self.facts.len());
        self.facts.push(Fact {
            question,
            answer: answer.clone(),
        });
        Ok(answer)
    }
}

/// A relative path would depend on where hookbox happens to run.
fn is_usable(path: &str) -> bool {
    path.len() <= MAX_PATH_BYTES && Path::new(path).has_root()
}
