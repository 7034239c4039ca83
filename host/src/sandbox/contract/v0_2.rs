//! Version 0.2.0 of the guest contract, `wit/0.2.0/hook.wit`. It adds facts, state, and replacing a
//! tool's result.

use wasmtime::Result;
use wasmtime::component::{ComponentExportIndex, HasSelf, Linker};

use self::bindings::Input;
use self::bindings::hookbox::hook::facts::{self, FactError};
pub(super) use self::bindings::hookbox::hook::types as wit;
use super::v0_1;
use crate::protocol::component::ComponentReply;
use crate::protocol::fact::{Answer, PathKind, Question};
use crate::protocol::{Decision, parse_lossy};
use crate::sandbox::call::{Budget, Callee, invoke};
use crate::sandbox::questions::Questions;
use crate::sandbox::wasi::{State, World};
use crate::sandbox::{Call, Failure, GuestReply, Report};
#[cfg(feature = "cli")]
use crate::{protocol::Grants, sandbox::Description};

pub(super) const FACTS: &str = "hookbox:hook/facts@0.2.0";

#[allow(unsafe_code, reason = "generated")]
mod bindings {
    use wasmtime::component::{ComponentType, Lower};

    use super::v0_1;

    wasmtime::component::bindgen!({
        path: "assets/hook-0.2.0.wit",
        interfaces: "import hookbox:hook/types@0.2.0; import hookbox:hook/facts@0.2.0;",
        imports: { default: trappable },
    });

    /// Stands in for the generated `input`. Events are the same as in 0.1.0, so with that version's
    /// types they need only one conversion.
    #[derive(ComponentType, Lower)]
    #[component(record)]
    pub struct Input {
        pub agent: String,
        pub project: String,
        pub home: Option<String>,
        #[component(name = "session-id")]
        pub session_id: String,
        pub cwd: String,
        #[component(name = "transcript-path")]
        pub transcript_path: Option<String>,
        #[component(name = "turn-id")]
        pub turn_id: Option<String>,
        pub model: Option<String>,
        #[component(name = "permission-mode")]
        pub permission_mode: Option<String>,
        pub subagent: Option<v0_1::wit::Subagent>,
        pub event: v0_1::wit::Event,
        pub extra: String,
        pub state: Option<String>,
    }
}

#[cfg(feature = "cli")]
pub(super) async fn describe(
    callee: &Callee,
    function: ComponentExportIndex,
) -> Result<Vec<Description>, Failure> {
    let (policies,): (Vec<wit::Description>,) = callee.call_without_grants(function, ()).await?;
    Ok(policies.into_iter().map(description).collect())
}

pub(super) async fn judge(
    callee: &Callee,
    function: ComponentExportIndex,
    world: World,
    budget: Budget,
    call: &Call<'_>,
) -> Report {
    let policy = call.policy.map(str::to_owned);
    let arguments = (policy, call.settings.to_owned(), input(call));
    let report = callee.call(world, budget, move |store, instance| {
        Box::pin(async move {
            let (answer,) = invoke(store, instance, function, arguments).await?;
            Ok(GuestReply::Typed(Box::new(output(answer)?)))
        })
    });
    report.await
}

pub(super) fn input(call: &Call<'_>) -> Input {
    let input = v0_1::input(call);
    Input {
        agent: input.agent,
        project: input.project,
        home: input.home,
        session_id: input.session_id,
        cwd: input.cwd,
        transcript_path: input.transcript_path,
        turn_id: input.turn_id,
        model: input.model,
        permission_mode: input.permission_mode,
        subagent: input.subagent,
        event: input.event,
        extra: input.extra,
        state: call.state.map(str::to_owned),
    }
}

pub(super) fn output(answer: Result<wit::Output, String>) -> Result<ComponentReply, Failure> {
    let output = answer.map_err(|error| Failure::reported(&error))?;
    let mut updated_output = None;
    let decision = match output.decision {
        wit::Decision::Pass => Decision::None,
        wit::Decision::Allow => Decision::ALLOW,
        wit::Decision::Rewrite(json) => v0_1::rewrite(&json)?,
        wit::Decision::Ask(reason) => Decision::ask(reason),
        wit::Decision::Block(reason) => Decision::block(reason),
        wit::Decision::Stop(reason) => Decision::Stop {
            reason: Some(reason),
        },
        wit::Decision::ReplaceOutput(replacement) => {
            let response = parse_lossy(&replacement.response)
                .map_err(|error| Failure(format!("its new result is not JSON: {error}")))?;
            updated_output = Some(response);
            Decision::block(replacement.text)
        }
    };
    Ok(ComponentReply {
        decision,
        updated_output,
        rule: output.rule,
        context: output.context,
        warning: output.warning,
        note: output.note,
        state: output.state,
        ignores_content: output.ignores_content,
    })
}

#[cfg(feature = "cli")]
fn description(policy: wit::Description) -> Description {
    Description {
        name: policy.name,
        summary: policy.summary,
        events: policy.events,
        matcher: policy.matcher,
        needs: Grants {
            approve: policy.needs.approve,
            rewrite: policy.needs.rewrite,
            clock: policy.needs.clock,
            read: policy.needs.read,
            env: policy.needs.env,
            facts: policy.needs.facts,
            state: policy.needs.state,
        },
    }
}

pub(super) fn link_facts(linker: &mut Linker<State>) -> Result<()> {
    facts::add_to_linker::<_, HasSelf<Questions>>(linker, |state| &mut state.questions)
}

impl facts::Host for Questions {
    fn git_checkout(&mut self, path: String) -> Result<Result<Option<facts::Checkout>, FactError>> {
        Ok(match self.ask(Question::GitCheckout(path))? {
            Some(Answer::Checkout(checkout)) => Ok(checkout.map(|checkout| facts::Checkout {
                root: checkout.root,
                repository: checkout.repository,
                branch: checkout.branch,
            })),
            other => Err(fact_error(other.as_ref())),
        })
    }

    fn kind_of(&mut self, path: String) -> Result<Result<facts::PathKind, FactError>> {
        Ok(match self.ask(Question::KindOf(path))? {
            Some(Answer::Kind(kind)) => Ok(match kind {
                PathKind::Missing => facts::PathKind::Missing,
                PathKind::File => facts::PathKind::File,
                PathKind::Directory => facts::PathKind::Directory,
                PathKind::Symlink => facts::PathKind::Symlink,
                PathKind::Other => facts::PathKind::Other,
            }),
            other => Err(fact_error(other.as_ref())),
        })
    }

    fn real_path(&mut self, path: String) -> Result<Result<String, FactError>> {
        Ok(match self.ask(Question::RealPath(path))? {
            Some(Answer::Text(path)) => Ok(path),
            other => Err(fact_error(other.as_ref())),
        })
    }

    fn exit_code(&mut self) -> Result<Result<i32, FactError>> {
        Ok(match self.ask(Question::ExitCode)? {
            Some(Answer::ExitCode(code)) => Ok(code),
            other => Err(fact_error(other.as_ref())),
        })
    }

    fn logged(&mut self, name: String, value: String) -> Result<String> {
        Ok(self.log(name, value)?)
    }
}

fn fact_error(answer: Option<&Answer>) -> FactError {
    match answer {
        None => FactError::NotGranted,
        Some(_) => FactError::Undetermined,
    }
}
