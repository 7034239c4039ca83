//! Running a file of test cases against a policy, in the sandbox.

mod cases;
mod expected;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;

pub(crate) use self::cases::{Case, CaseFile};
use super::inspect::InspectedComponent;
use crate::config::Matcher;
use crate::facts::{FactSource, Machine};
use crate::handlers::wasm;
use crate::protocol::{Decision, EventKind, Grants, Limits, Verdict};
use crate::sandbox::{Call, Contents, Description};

/// The timeout of a component whose entry sets none.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum CaseResult {
    Passed {
        fuel: Option<u64>,
    },
    /// The policy is not registered for the case's event or tool, and the case expects `pass`.
    PassedWithoutRunning,
    Failed {
        /// What differs from the expectation, followed by hints about the cause.
        messages: Vec<String>,
    },
}

/// Runs the cases of one file against the policy that the file is about.
pub(crate) struct TestRunner<'a> {
    component: &'a InspectedComponent,
    /// `None` for a plain WASI command, which does not describe itself.
    policy: Option<&'a Description>,
    file: &'a CaseFile,
}

impl<'a> TestRunner<'a> {
    pub fn new(component: &'a InspectedComponent, file: &'a CaseFile) -> anyhow::Result<Self> {
        let policy = component.contents.description(file.policy.as_deref());
        if let (None, Contents::Policies(policies)) = (policy, &component.contents) {
            let names: Vec<_> = policies.iter().map(|policy| &*policy.name).collect();
            bail!(
                "{}: set `policy`, above the first case, to one of: {}",
                file.path.display(),
                names.join(", ")
            );
        }
        Ok(Self {
            component,
            policy,
            file,
        })
    }

    pub async fn run(&self, case: &Case) -> anyhow::Result<CaseResult> {
        if let Some(reason) = self.reason_not_to_run(case)? {
            let mut messages = case.expected.mismatches(&Verdict::pass(), Some(0));
            if messages.is_empty() {
                return Ok(CaseResult::PassedWithoutRunning);
            }
            messages.push(format!("the policy was not run: {reason}"));
            return Ok(CaseResult::Failed { messages });
        }
        let (verdict, fuel) = self.judge(case).await;
        let mut messages = case.expected.mismatches(&verdict, fuel);
        messages.extend(self.missing_grant(&verdict));
        if messages.is_empty() {
            return Ok(CaseResult::Passed { fuel });
        }
        if let Some(warning) = verdict.host_warning {
            messages.push(format!("the policy {warning}"));
        }
        messages.extend(self.hint_about_withheld_grants());
        Ok(CaseResult::Failed { messages })
    }

    /// `hookbox add` registers a policy for the events and the matcher in its description. A case
    /// outside those would never reach the policy in real use, so it must not reach it here.
    fn reason_not_to_run(&self, case: &Case) -> anyhow::Result<Option<String>> {
        let Some(policy) = self.policy else {
            return Ok(None);
        };
        let runs_on_case =
            |name: &String| EventKind::from_name(name).is_some_and(|it| it.runs_on(case.kind));
        if !policy.events.iter().any(runs_on_case) {
            let (events, kind) = (policy.events.join(", "), case.kind);
            return Ok(Some(format!("it asks for {events}, and this is {kind}")));
        }
        match Matcher::new(policy.matcher.as_deref()).matches(&case.event) {
            Ok(true) => Ok(None),
            Ok(false) => Ok(Some(format!(
                "its matcher {:?} does not match {:?}",
                policy.matcher.as_deref().unwrap_or_default(),
                case.event.subject().unwrap_or_default()
            ))),
            Err(error) => bail!("the description of {}: {error}", policy.name),
        }
    }

    async fn judge(&self, case: &Case) -> (Verdict, Option<u64>) {
        let policy = self.policy.map(|policy| policy.name.as_str());
        let facts: Arc<dyn FactSource> =
            Arc::new(Machine::new(case.event.clone(), case.agent.adapter()));
        let call = Call {
            event: &case.event,
            agent: case.agent,
            project: &self.file.project,
            home: Some(Path::new(cases::HOME)),
            policy,
            settings: &case.settings,
            // These two are harmless in a test, and `missing_grant` gives an author better advice
            // than the sandbox would.
            grants: &Grants {
                approve: true,
                rewrite: true,
                ..self.file.grants.clone()
            },
            facts: &facts,
            state: self.file.grants.state.then_some("null"),
            limits: Limits::default(),
            timeout: case.kind.max_timeout().unwrap_or(DEFAULT_TIMEOUT),
        };
        let name = policy.unwrap_or(&self.component.name);
        wasm::run(&self.component.guest, name, case.kind, call).await
    }

    /// Says so if the verdict needs a grant that neither the policy nor the file asks for.
    fn missing_grant(&self, verdict: &Verdict) -> Option<String> {
        let (grant, is_in): (_, fn(&Grants) -> bool) = match verdict.decision {
            Ok(Decision::Allow { .. }) => ("approve", |grants| grants.approve),
            Ok(Decision::Rewrite { .. }) => ("rewrite", |grants| grants.rewrite),
            _ => return None,
        };
        if is_in(&self.file.grants) || self.policy.is_some_and(|policy| is_in(&policy.needs)) {
            return None;
        }
        let fix = match self.policy {
            Some(_) => format!("ask for it in the policy's description, with `needs_{grant}()`"),
            None => format!("put `grants = {{ {grant} = true }}` above the first case"),
        };
        Some(format!("this verdict needs the `{grant}` grant: {fix}"))
    }

    /// The component may be a stranger's, so it does not get files or variables just by asking.
    fn hint_about_withheld_grants(&self) -> Option<String> {
        let is_withheld = !self.policy?.needs.repeatable() && self.file.grants.repeatable();
        let hint = "the policy asks for `read`, `env` or `clock`, which only `grants` in this \
                    file can give";
        is_withheld.then(|| hint.into())
    }
}
