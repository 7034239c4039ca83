//! A loaded component, and the calls that it takes.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::component::{Component, ComponentExportIndex, Instance};
use wasmtime::{Result, Store};
use wasmtime_wasi::I32Exit;

#[cfg(feature = "cli")]
use super::Contents;
use super::call::{Budget, Callee, invoke};
use super::contract::{Policies, SharedCall, Version};
use super::engine::Runtime;
use super::questions::Questions;
use super::wasi::{State, World};
use super::{Call, Code, Failure, GuestReply, Report, imports, shared};
use crate::protocol::process::{Exit, Finished};
use crate::text::excerpt;

/// The interface of a plain WASI command. Any 0.2 version matches.
const COMMAND: &str = "wasi:cli/run@0.2.0";

/// A compiled component.
pub(crate) struct Guest {
    pub(super) callee: Callee,
    pub(super) exports: Exports,
    /// Only the built-in component is trusted to keep its policies apart.
    shared_call: Option<SharedCall>,
}

/// The two kinds of component that can be a hook.
#[derive(Clone, Copy)]
pub(super) enum Exports {
    Policies(Policies),
    Command { run: ComponentExportIndex },
}

impl Guest {
    pub(super) fn new(
        code: &Code,
        runtime: Arc<Runtime>,
        component: &Component,
        slots: Option<Arc<Semaphore>>,
    ) -> Result<Self, Failure> {
        let built_in = matches!(code, Code::Packs);
        Ok(Self {
            exports: Exports::of(component)?,
            shared_call: built_in.then(|| SharedCall::of(component)).transpose()?,
            callee: Callee {
                runtime,
                pre: imports::link(component)?,
                slots,
                built_in,
            },
        })
    }

    /// What the component says that it holds.
    #[cfg(feature = "cli")]
    pub async fn describe(&self) -> Result<Contents, Failure> {
        match self.exports {
            Exports::Policies(policies) => {
                Ok(Contents::Policies(policies.describe(&self.callee).await?))
            }
            Exports::Command { .. } => Ok(Contents::Command),
        }
    }

    /// Asks the component whether it accepts this `policy` and these `settings` (a JSON object).
    /// The error is in the component's own words. A plain WASI command accepts any settings.
    pub async fn check(&self, policy: Option<&str>, settings: &str) -> Result<(), Failure> {
        match self.exports {
            Exports::Policies(policies) => policies.check(&self.callee, policy, settings).await,
            Exports::Command { .. } => Ok(()),
        }
    }

    /// Judges one event, in an instance that has seen no other.
    pub async fn judge(&self, call: Call<'_>) -> Report {
        if let Some(functions) = self.shared_call
            && shared::is_before_tool_call(call.event)
        {
            return shared::judge(&self.callee, functions, call).await;
        }
        let mut world = match World::granted_to(&call) {
            Ok(world) => world,
            Err(failure) => return failure.into(),
        };
        world.questions = Questions::of(&call);
        let budget = Budget::of(&call);
        match self.exports {
            Exports::Policies(policies) => policies.judge(&self.callee, world, budget, &call).await,
            Exports::Command { run } => {
                world.set_command_input(call.event.payload(), call.settings);
                let report = self.callee.call(world, budget, move |store, instance| {
                    Box::pin(run_command(store, instance, run))
                });
                report.await
            }
        }
    }
}

impl Exports {
    fn of(component: &Component) -> Result<Self, Failure> {
        if let Some(policies) = Policies::find(component)? {
            return Ok(Self::Policies(policies));
        }
        let Some(command) = component.get_export_index(None, COMMAND) else {
            return Err(not_a_hook(component));
        };
        match component.get_export_index(Some(&command), "run") {
            Some(run) => Ok(Self::Command { run }),
            None => Err(Failure::missing_function(COMMAND, "run")),
        }
    }
}

fn not_a_hook(component: &Component) -> Failure {
    let supported = Version::ALL.map(Version::interface).join(" or ");
    let component_type = component.component_type();
    let names: Vec<_> = component_type
        .exports(component.engine())
        .map(|(name, _)| excerpt(name, 80))
        .collect();
    if let Some(other) = names.iter().find(|name| name.starts_with("hookbox:hook/")) {
        return Failure(format!(
            "it was built for {other}, and this hookbox runs {supported}: update hookbox, or \
             rebuild the component"
        ));
    }
    let exports = if names.is_empty() {
        "nothing".into()
    } else {
        excerpt(&names.join(", "), 200)
    };
    Failure(format!(
        "it is a component, but neither a policy ({supported}) nor a WASI 0.2 command: it exports \
         {exports}"
    ))
}

async fn run_command(
    store: &mut Store<State>,
    instance: Instance,
    run: ComponentExportIndex,
) -> Result<GuestReply> {
    let code = match invoke::<(), (Result<(), ()>,)>(store, instance, run, ()).await {
        Ok((Ok(()),)) => 0,
        Ok((Err(()),)) => 1,
        Err(error) => error.downcast::<I32Exit>()?.0,
    };
    if code == 1 {
        let message = "it exited with code 1. WASI turns every failing exit code into 1, so exit 2 \
                       cannot block: to block, print a JSON decision";
        return Err(Failure(message.into()).into());
    }
    Ok(GuestReply::Process(Finished {
        exit: Exit::Code(code),
        // stdout is the answer, and stderr also stays as what the command printed.
        stdout: store.data().stdout.take(),
        stderr: store.data().stderr.copy(),
    }))
}
