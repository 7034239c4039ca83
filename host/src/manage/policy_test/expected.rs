//! Comparing a policy's verdict with what a case expects.

use serde::Deserialize;
use serde_json::Value;

use crate::protocol::{Decision, Verdict};

#[derive(Debug)]
pub(crate) struct Expected {
    pub verdict: VerdictKind,
    /// Text that the reason must contain.
    pub reason: Option<String>,
    /// Text that the context must contain.
    pub context: Option<String>,
    /// Text that the warning must contain.
    pub warning: Option<String>,
    pub updated_input: Option<Value>,
    /// The whole state after the event.
    pub state: Option<Value>,
    pub max_fuel: Option<u64>,
}

/// The values of a case's `expect` key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum VerdictKind {
    #[serde(alias = "none")]
    Pass,
    Allow,
    Rewrite,
    Ask,
    Block,
    Stop,
    Error,
}

impl VerdictKind {
    fn of(decision: &Decision) -> Self {
        match decision {
            Decision::None => Self::Pass,
            Decision::Allow { .. } => Self::Allow,
            Decision::Rewrite { .. } => Self::Rewrite,
            Decision::Ask { .. } => Self::Ask,
            Decision::Block { .. } => Self::Block,
            Decision::Stop { .. } => Self::Stop,
        }
    }

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Expected {
    /// Describes each way in which `verdict` differs from this.
    pub fn mismatches(&self, verdict: &Verdict, fuel: Option<u64>) -> Vec<String> {
        let (kind, reason, input) = match &verdict.decision {
            Ok(decision) => (
                VerdictKind::of(decision),
                decision.reason(),
                decision.updated_input(),
            ),
            Err(error) => (VerdictKind::Error, Some(error.as_str()), None),
        };
        // The details of a wrong verdict are not worth comparing.
        if kind != self.verdict {
            let mut mismatch = format!("expected {}, got {}", self.verdict.name(), kind.name());
            if let Some(detail) = reason.map(str::to_owned).or(input.map(Value::to_string)) {
                mismatch += &format!(": {detail}");
            }
            return vec![mismatch];
        }

        let mut mismatches = Vec::new();
        for (what, expected, actual) in [
            ("reason", &self.reason, reason),
            ("context", &self.context, verdict.context.as_deref()),
            ("warning", &self.warning, verdict.warning.as_deref()),
        ] {
            if let Some(expected) = expected
                && !actual.is_some_and(|text| text.contains(expected))
            {
                let actual = actual.map_or("none".into(), |text| format!("{text:?}"));
                mismatches.push(format!("expected a {what} with {expected:?}, got {actual}"));
            }
        }
        if let Some(expected) = &self.updated_input
            && input != Some(expected)
        {
            let actual = input.map_or("no rewrite".into(), Value::to_string);
            mismatches.push(format!("expected the input {expected}, got {actual}"));
        }
        if let (Some(limit), Some(used)) = (self.max_fuel, fuel)
            && used > limit
        {
            mismatches.push(format!("expected at most {limit} fuel, but it used {used}"));
        }
        mismatches
    }

    /// `state` is the JSON that the policy has after the event.
    pub fn state_mismatch(&self, state: &str) -> Option<String> {
        let expected = self.state.as_ref()?;
        let is_same = serde_json::from_str::<Value>(state).is_ok_and(|it| it == *expected);
        (!is_same).then(|| format!("expected the state {expected}, got {state}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block_mentioning_prod() -> Expected {
        Expected {
            verdict: VerdictKind::Block,
            reason: Some("prod".into()),
            context: None,
            warning: None,
            updated_input: None,
            state: None,
            max_fuel: Some(100),
        }
    }

    #[test]
    fn a_reason_must_contain_the_text_and_fuel_may_reach_the_limit() {
        let mismatches = |reason: &str, fuel| {
            let verdict = Verdict::new(Ok(Decision::block(reason)));
            block_mentioning_prod().mismatches(&verdict, Some(fuel))
        };
        assert_eq!(mismatches("not in prod, please", 100), [""; 0]);
        assert_eq!(
            mismatches("no", 101),
            [
                r#"expected a reason with "prod", got "no""#,
                "expected at most 100 fuel, but it used 101",
            ]
        );
    }

    #[test]
    fn a_crash_does_not_count_as_a_block() {
        assert_eq!(
            block_mentioning_prod().mismatches(&Verdict::failed("prod panicked"), None),
            ["expected block, got error: prod panicked"]
        );
    }
}
