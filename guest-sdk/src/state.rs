//! The value that a policy keeps for a session.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Event, Verdict};

impl Event {
    /// Judges with the session's state, and stores what `judge` leaves in it. This needs the
    /// `state` grant: see [`Description::needs_state`](crate::Description::needs_state).
    ///
    /// A session starts with `T::default()`. All of the policy's events share the value, and
    /// hookbox runs them one at a time. As JSON it may take up to 16 KiB. A run that fails stores
    /// nothing.
    ///
    /// The run fails if the grant is missing, or if the stored value is no `T`. Use
    /// `#[serde(default)]`, so that you can add a field while sessions are open.
    ///
    /// ```
    /// use hookbox_sdk::{Event, Verdict, json};
    ///
    /// let event = Event::bash("ls").with_state(json!(2));
    /// let verdict = event.update_state(|calls: &mut u32| {
    ///     *calls += 1;
    ///     Verdict::pass()
    /// });
    /// assert_eq!(verdict.state, Some(json!(3)));
    /// ```
    pub fn update_state<T>(&self, judge: impl FnOnce(&mut T) -> Verdict) -> Verdict
    where
        T: Default + Serialize + DeserializeOwned,
    {
        self.try_update_state(judge).unwrap_or_else(Verdict::fail)
    }

    fn try_update_state<T>(&self, judge: impl FnOnce(&mut T) -> Verdict) -> Result<Verdict, String>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let mut state = match self.input.state.as_deref() {
            None => return Err("the policy needs `state = true` in its entry's `grants`".into()),
            Some("null") => T::default(),
            // Serde's message would quote the value, which must stay out of the log.
            Some(json) => serde_json::from_str(json).map_err(|_| {
                "the session's state does not fit the policy's type for it. If the policy has \
                 changed, start a new session"
            })?,
        };
        let before = to_json(&state)?;
        let mut verdict = judge(&mut state);
        let after = to_json(&state)?;
        verdict.state = (after != before).then_some(after);
        Ok(verdict)
    }
}

fn to_json(state: &impl Serialize) -> Result<Value, String> {
    serde_json::to_value(state).map_err(|error| format!("the state is not JSON: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Decision;

    #[test]
    fn an_unchanged_state_is_not_stored() {
        for event in [Event::bash("ls"), Event::bash("ls").with_state(json!(1))] {
            let verdict = event.update_state(|_: &mut u32| Verdict::pass());
            assert_eq!(verdict, Verdict::pass());
        }
    }

    #[test]
    fn a_state_of_another_type_fails_without_being_quoted() {
        let event = Event::bash("ls").with_state(json!("private"));
        let verdict = event.update_state(|_: &mut u32| Verdict::pass());
        assert!(matches!(verdict.decision, Decision::Fail(error) if !error.contains("private")));
    }
}
