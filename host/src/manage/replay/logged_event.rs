//! One record of the log, as the event and the facts that a policy can be given again.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::replayers::ran_agent_hooks_first;
use crate::audit::{HookRun, Loss, Record};
use crate::config::Hook;
use crate::facts::FactSource;
use crate::protocol::fact::{Answer, Question};
use crate::protocol::{Event, HandlerKind, Run};
use crate::session::{MemoryStates, Replayer, Simulation};

/// Why a policy cannot judge a logged event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CannotReplay {
    /// The line is damaged, or does not show which input the policy saw.
    Unusable,
    CallCut,
    ContentOmitted,
    FactMissing(Question),
    /// Its state depends on events that are not in the log.
    EventsMissing,
    /// Its state depends on an earlier event that it could not judge.
    StateUnknown,
}

pub(super) struct LoggedEvent {
    pub event: Event,
    /// What counts as lost. With `--incomplete`, nothing does.
    loss: Loss,
    facts: Arc<LoggedFacts>,
}

#[derive(Debug)]
struct LoggedFacts {
    answers: HashMap<Question, Answer>,
    exit_code_needs_grant: bool,
    has_content: bool,
}

impl LoggedEvent {
    /// `None` if the record is [unusable](CannotReplay::Unusable).
    pub fn restore(record: &Record, judge_incomplete: bool) -> Option<Self> {
        let event = record.restore()?;
        let is_native_rewrite =
            |run: &HookRun| run.kind != HandlerKind::Wasm && run.updated_input.is_some();
        // Such hooks rewrite before components judge, and the log does not show which input each
        // component saw.
        if ran_agent_hooks_first(record) && record.runs.iter().any(is_native_rewrite) {
            return None;
        }
        Some(Self {
            loss: if judge_incomplete {
                Loss::Nothing
            } else {
                record.loss(&event)
            },
            facts: Arc::new(LoggedFacts::new(record, &event)),
            event,
        })
    }

    pub fn simulation(&self, states: HashMap<String, String>) -> Simulation {
        Simulation {
            facts: Some(self.facts.clone()),
            states: MemoryStates::from(states),
        }
    }

    /// Why a policy's run on this event does not show what it would have done at the time.
    pub fn why_not_replayable(&self, run: &Run) -> Option<CannotReplay> {
        match (self.loss, &run.details.missing_fact) {
            (Loss::Call, _) => Some(CannotReplay::CallCut),
            (_, Some(question)) => Some(CannotReplay::FactMissing(question.clone())),
            (Loss::Content, None) if !run.details.ignores_content => {
                Some(CannotReplay::ContentOmitted)
            }
            (Loss::Content | Loss::Nothing, None) => None,
        }
    }
}

impl LoggedFacts {
    /// The answers that any policy got, so that a candidate can use what another one asked.
    fn new(record: &Record, event: &Event) -> Self {
        let agent = record.agent.adapter();
        let facts = || record.runs.iter().flat_map(|run| &run.facts);
        let mut answers = HashMap::new();
        for fact in facts() {
            answers.insert(fact.question.clone(), fact.answer.clone());
        }
        // Where two runs got different answers, either could be the wrong one to serve.
        for fact in facts() {
            if answers.get(&fact.question) != Some(&fact.answer) {
                answers.remove(&fact.question);
            }
        }
        let exit_code = match record.exit_code {
            Some(Some(code)) => Some(Answer::ExitCode(code)),
            _ if !event.reports_end_of_command() => Some(Answer::Undetermined),
            _ if agent.uses_transcript() => None,
            Some(None) => Some(Answer::Undetermined),
            // An older hookbox wrote the line, so only the event itself can tell.
            None if record.incomplete => None,
            None => Some(match agent.exit_code_in_event(event) {
                Some(code) => Answer::ExitCode(code),
                None => Answer::Undetermined,
            }),
        };
        if let Some(answer) = exit_code {
            answers.entry(Question::ExitCode).or_insert(answer);
        }
        Self {
            answers,
            exit_code_needs_grant: agent.uses_transcript(),
            has_content: !record.incomplete,
        }
    }
}

impl FactSource for LoggedFacts {
    fn answer(&self, question: &Question) -> Option<Answer> {
        self.answers.get(question).cloned()
    }

    fn exit_code_needs_grant(&self) -> bool {
        self.exit_code_needs_grant
    }

    fn has_content(&self) -> bool {
        self.has_content
    }
}

/// The runs in `record` that were made by `hook`, or by an older entry of the same name.
pub(super) fn runs_of<'a>(
    hook: &'a Hook,
    record: &'a Record,
    replayer: &'a Replayer,
) -> impl Iterator<Item = &'a HookRun> {
    let name = hook.name();
    let is_gone = |run: &HookRun| replayer.hooks().all(|hook| hook.key != run.key);
    record.runs.iter().filter(move |run| {
        run.kind == HandlerKind::Wasm && (run.key == hook.key || run.name == name && is_gone(run))
    })
}

impl fmt::Display for CannotReplay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unusable => "the log does not show which input it saw",
            Self::CallCut => "shell text or a path was masked or cut",
            Self::ContentOmitted => "it may read content that was not logged",
            Self::FactMissing(question) => {
                return write!(f, "it asks for {question}, which was not logged");
            }
            Self::EventsMissing => "earlier events of the session are not in the log",
            Self::StateUnknown => "it could not judge an earlier event of the session",
        })
    }
}
