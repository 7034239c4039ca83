//! Running a file of test cases against a policy, in the sandbox, or against a project's whole layer.

mod cases;
mod expected;
mod facts;
mod layer_runner;
mod project_layer;
mod raw_case;

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::bail;
use serde_json::{Value, json};

pub(crate) use self::cases::{Case, CaseFile};
pub(crate) use self::layer_runner::LayerRunner;
pub(crate) use self::project_layer::{
    ProjectLayer, dir_of_layer_with_cases, is_among_a_policys_cases,
};
use super::inspect::InspectedComponent;
use crate::config::Matcher;
use crate::handlers::wasm;
use crate::protocol::{Decision, EventKind, Grants, Limits, ToolOutput, Verdict};
use crate::sandbox::{Call, Contents, Description};
use crate::session::NO_STATE;
use crate::view::View;

/// The file that `hookbox test` looks for, in a crate or in a layer.
pub(crate) const CASES_FILE: &str = "cases.toml";

/// The timeout of a component whose entry sets none.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(crate) struct CaseReport {
    pub result: CaseResult,
    /// What the policy printed. It is not safe for a terminal.
    pub prints: String,
}

#[derive(Debug)]
pub(crate) enum CaseResult {
    Passed {
        fuel: Option<u64>,
    },
    /// The policy is not registered for the case's event or tool, and the case expects `pass`.
    PassedWithoutRunning,
    Failed {
        /// What differs from the expectation, followed by hints about the cause.
        messages: Vec<String>,
        /// How the call was parsed, if the policy ran on one.
        view: Option<View>,
    },
}

/// Runs the cases of one file against the policy that the file is about.
pub(crate) struct TestRunner<'a> {
    component: &'a InspectedComponent,
    /// `None` for a plain WASI command, which does not describe itself.
    policy: Option<&'a Description>,
    file: &'a CaseFile,
    grants: Grants,
    /// The state of each named session so far, as JSON.
    sessions: HashMap<String, String>,
    /// The built-in component, which is loaded when a case first fails.
    packs: Option<InspectedComponent>,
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
        let needs = policy.map(|policy| &policy.needs);
        let grants = Grants {
            // These two are harmless in a test, and `missing_grant` gives an author better advice
            // than the sandbox would.
            approve: true,
            rewrite: true,
            // So are these, as the facts are made up and the state is not stored.
            facts: file.grants.facts || needs.is_some_and(|needs| needs.facts),
            state: file.grants.state || needs.is_some_and(|needs| needs.state),
            ..file.grants.clone()
        };
        Ok(Self {
            component,
            policy,
            file,
            grants,
            sessions: HashMap::new(),
            packs: None,
        })
    }

    /// Runs the file's next case. Call it for each case in order, as a session goes on from the last.
    pub async fn run(&mut self, case: &Case) -> anyhow::Result<CaseReport> {
        let earlier = case.session.as_ref().and_then(|it| self.sessions.get(it));
        let before = case.state.as_ref().or(earlier);
        let before = before.map_or(NO_STATE, String::as_str);
        let reason_not_to_run = self.reason_not_to_run(case)?;
        let (verdict, fuel) = match reason_not_to_run {
            Some(_) => (Verdict::pass(), Some(0)),
            None => self.judge(case, before).await,
        };
        let after = verdict.details.new_state.as_deref().unwrap_or(before);

        let mut messages = case.expected.mismatches(&verdict, fuel);
        messages.extend(case.expected.state_mismatch(after));
        messages.extend(self.missing_grant(case, &verdict));
        if self.grants.state && !messages.is_empty() {
            messages.push(format!("its state before the event was {before}"));
        }
        if let Some(session) = &case.session {
            self.sessions.insert(session.clone(), after.to_owned());
        }

        let result = match reason_not_to_run {
            None if messages.is_empty() => CaseResult::Passed { fuel },
            Some(_) if messages.is_empty() => CaseResult::PassedWithoutRunning,
            Some(reason) => {
                messages.push(format!("the policy was not run: {reason}"));
                let view = None;
                CaseResult::Failed { messages, view }
            }
            None => {
                messages.extend(verdict.host_warning.map(|it| format!("the policy {it}")));
                messages.extend(self.hint_about_withheld_grants());
                let view = self.view(case).await?;
                CaseResult::Failed { messages, view }
            }
        };
        let prints = verdict.details.prints;
        Ok(CaseReport { result, prints })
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

    async fn judge(&self, case: &Case, state: &str) -> (Verdict, Option<u64>) {
        let call = Call {
            state: self.grants.state.then_some(state),
            ..self.call(case)
        };
        let name = call.policy.unwrap_or(&self.component.name);
        wasm::run(&self.component.guest, name, case.kind, call).await
    }

    async fn view(&mut self, case: &Case) -> anyhow::Result<Option<View>> {
        if !case.kind.is_tool_event() {
            return Ok(None);
        }
        let packs = match self.packs.take() {
            Some(packs) => packs,
            None => InspectedComponent::packs().await?,
        };
        // A pack's `wrappers` setting changes how it parses a call.
        let settings: Value = serde_json::from_str(&case.settings)?;
        let wrappers = serde_json::from_value::<Vec<String>>(settings["wrappers"].clone());
        let settings = json!({"wrappers": wrappers.unwrap_or_default()}).to_string();
        let call = Call {
            settings: &settings,
            ..self.call(case)
        };
        let view = View::of(&packs.guest, call).await;
        self.packs = Some(packs);
        Ok(Some(view.unwrap_or_else(View::missing)))
    }

    fn call<'c>(&'c self, case: &'c Case) -> Call<'c> {
        Call {
            event: &case.event,
            agent: case.agent,
            project: &self.file.project,
            home: Some(Path::new(cases::HOME)),
            policy: self.policy.map(|policy| policy.name.as_str()),
            settings: &case.settings,
            grants: &self.grants,
            facts: &case.facts,
            state: None,
            limits: Limits::default(),
            timeout: case.kind.max_timeout().unwrap_or(DEFAULT_TIMEOUT),
            shared: None,
        }
    }

    /// Says so if the case or its verdict needs a grant that neither the policy nor the file asks
    /// for.
    fn missing_grant(&self, case: &Case, verdict: &Verdict) -> Option<String> {
        if case.state.is_some() && !self.grants.state {
            let problem = "the case sets `state`, but the policy does not ask for that grant with \
                           `needs_state()`";
            return Some(problem.into());
        }
        let replaces_output = matches!(verdict.effects.output, ToolOutput::Replaced(_));
        let (grant, is_in): (_, fn(&Grants) -> bool) = match verdict.decision {
            Ok(Decision::Allow { .. }) => ("approve", |grants| grants.approve),
            Ok(Decision::Rewrite { .. }) => ("rewrite", |grants| grants.rewrite),
            _ if replaces_output => ("rewrite", |grants| grants.rewrite),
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
