//! A session for a policy's own tests.

use serde_json::Value;

use crate::{Decision, Event, Policy, Verdict};

const MAX_STATE_BYTES: usize = 16 * 1024;

/// For tests: gives a policy a sequence of events, and keeps its state between them as hookbox
/// does.
///
/// The policy gets the `facts` and `state` grants if its description asks for them. It is shown
/// only the kinds of event that its description lists. The matcher is not applied.
///
/// ```
/// use hookbox_sdk::{Description, Event, Policy, Session, Verdict, json};
///
/// #[derive(serde::Deserialize)]
/// struct OneCall;
///
/// impl Policy for OneCall {
///     const DESCRIPTION: Description = Description::new("one-call", "Allows one").needs_state();
///
///     fn judge(&self, event: &Event) -> Verdict {
///         event.update_state(|calls: &mut u32| {
///             *calls += 1;
///             if *calls > 1 { Verdict::block("That is enough.") } else { Verdict::pass() }
///         })
///     }
/// }
///
/// let mut session = Session::new(OneCall);
/// session.judge(Event::bash("ls")).assert_pass();
/// session.judge(Event::bash("ls")).assert_block("enough");
/// assert_eq!(session.state(), &json!(2));
/// ```
#[derive(Clone, Debug)]
pub struct Session<P> {
    policy: P,
    state: Value,
}

impl<P: Policy> Session<P> {
    /// A session in which nothing has happened.
    pub fn new(policy: P) -> Self {
        Self {
            policy,
            state: Value::Null,
        }
    }

    /// Judges the session's next event.
    pub fn judge(&mut self, mut event: Event) -> Verdict {
        let description = P::DESCRIPTION;
        if !description.events.contains(&event.kind()) {
            return Verdict::pass();
        }
        if !description.facts {
            event = event.without_facts_grant();
        }
        event.input.state = description.state.then(|| self.state.to_string());
        let verdict = self.policy.judge(&event);
        let has_failed = matches!(verdict.decision, Decision::Fail(_));
        if let Some(state) = verdict.state.as_ref().filter(|_| !has_failed) {
            if state.to_string().len() > MAX_STATE_BYTES {
                return Verdict::fail("the state is larger than 16 KiB");
            }
            self.state = state.clone();
        }
        verdict
    }

    /// What the policy last stored, or `null`.
    pub fn state(&self) -> &Value {
        &self.state
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Description, EventKind};

    /// Appends each prompt to its state.
    #[derive(serde::Deserialize)]
    struct Appender<const ASKS_FOR_STATE: bool>;

    impl<const ASKS_FOR_STATE: bool> Policy for Appender<ASKS_FOR_STATE> {
        const DESCRIPTION: Description = {
            let plain = Description::new("appender", "").events(&[EventKind::UserPromptSubmit]);
            if ASKS_FOR_STATE {
                plain.needs_state()
            } else {
                plain
            }
        };

        fn judge(&self, event: &Event) -> Verdict {
            event.update_state(|text: &mut String| {
                let prompt = event.user_prompt().unwrap();
                text.push_str(prompt);
                match prompt {
                    "fail" => Verdict::fail("as asked"),
                    _ => Verdict::block("no"),
                }
            })
        }
    }

    fn has_failed(verdict: &Verdict, part: &str) -> bool {
        matches!(&verdict.decision, Decision::Fail(error) if error.contains(part))
    }

    #[test]
    fn a_block_stores_the_state_and_a_failure_does_not() {
        let mut session = Session::new(Appender::<true>);
        session.judge(Event::prompt("a")).assert_block("no");
        assert!(has_failed(&session.judge(Event::prompt("fail")), "asked"));
        let too_large = Event::prompt("b".repeat(MAX_STATE_BYTES));
        assert!(has_failed(&session.judge(too_large), "16 KiB"));
        session.judge(Event::bash("ls")).assert_pass();
        assert_eq!(session.state(), &json!("a"));
    }

    #[test]
    fn a_missing_grant_is_not_taken_for_a_new_session() {
        let verdict = Session::new(Appender::<false>).judge(Event::prompt("a"));
        assert!(has_failed(&verdict, "`state = true`"));
    }
}
