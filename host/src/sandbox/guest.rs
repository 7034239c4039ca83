//! A loaded component, and the calls that it takes.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, Instance, Lift, Lower,
};
use wasmtime::{Result, Store};
use wasmtime_wasi::I32Exit;

use super::call::{Budget, Callee};
use super::contract::{self, POLICIES, wit};
use super::engine::Runtime;
use super::failure::QUOTED_CHARS;
use super::wasi::{State, World};
use super::{Answer, Call, Code, Contents, Failure, Report, imports};
use crate::protocol::Limits;
use crate::protocol::process::{Exit, Finished};
use crate::text::excerpt;

/// Any 0.2 version matches.
const COMMAND: &str = "wasi:cli/run@0.2.0";

/// For the calls that no entry sets limits for.
pub(super) const DEFAULT_BUDGET: Budget = Budget {
    limits: Limits {
        fuel: None,
        memory: None,
    },
    event_bytes: 0,
    timeout: Duration::from_secs(5),
};

/// A compiled component.
pub(crate) struct Guest {
    pub(super) callee: Callee,
    pub(super) exports: Exports,
    /// Something for the user to mend, as a clause about the hook.
    pub remark: Option<String>,
}

/// The functions of a component, each looked up and type-checked only when it is called.
#[derive(Clone, Copy)]
pub(super) enum Exports {
    Policies {
        describe: ComponentExportIndex,
        warm_up: ComponentExportIndex,
        check: ComponentExportIndex,
        judge: ComponentExportIndex,
    },
    Command {
        run: ComponentExportIndex,
    },
}

impl Guest {
    pub(super) fn new(
        code: &Code,
        runtime: Arc<Runtime>,
        component: &Component,
        slots: Option<Arc<Semaphore>>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            exports: Exports::of(component)?,
            callee: Callee {
                runtime,
                pre: imports::link(component)?,
                slots,
                built_in: matches!(code, Code::Packs),
            },
            remark: None,
        })
    }

    /// What the component says that it holds.
    pub async fn describe(&self) -> Result<Contents, Failure> {
        let Exports::Policies { describe, .. } = self.exports else {
            return Ok(Contents::Command);
        };
        let (found,): (Vec<wit::Description>,) = self.ask(describe, ()).await?;
        let policies = found.into_iter().map(contract::description);
        Ok(Contents::Policies(policies.collect()))
    }

    /// Asks the component whether it takes this `policy` and these `settings` (a JSON object). Its
    /// objection comes back as it worded it. A plain WASI command takes any settings.
    pub async fn check(&self, policy: Option<&str>, settings: &str) -> Result<(), Failure> {
        let Exports::Policies { check, .. } = self.exports else {
            return Ok(());
        };
        let arguments = (policy.map(str::to_owned), settings.to_owned());
        let (checked,): (Result<(), String>,) = self.ask(check, arguments).await?;
        checked.map_err(|objection| Failure(excerpt(&objection, QUOTED_CHARS)))
    }

    /// Judges one event in a fresh instance.
    pub async fn judge(&self, call: Call<'_>) -> Report {
        let mut world = World::empty();
        if let Err(failure) = world.grant(call.grants, call.project) {
            return failure.into();
        }
        let budget = Budget {
            limits: call.limits,
            event_bytes: call.event.payload().len(),
            timeout: call.timeout,
        };
        match self.exports {
            Exports::Policies { judge, .. } => {
                let (policy, settings) = (call.policy.map(str::to_owned), call.settings.to_owned());
                let arguments = (policy, settings, contract::input(&call));
                let judged = self.callee.call(world, budget, move |store, instance| {
                    Box::pin(async move {
                        let (answer,) = invoke(store, instance, judge, arguments).await?;
                        Ok(Answer::Typed(contract::output(answer)?))
                    })
                });
                judged.await
            }
            Exports::Command { run } => {
                world.feed_command(call.event.payload(), call.settings);
                let ran = self.callee.call(world, budget, move |store, instance| {
                    Box::pin(run_command(store, instance, run))
                });
                ran.await
            }
        }
    }

    /// Calls a function with no grants and the default limits.
    pub(super) async fn ask<A, R>(
        &self,
        function: ComponentExportIndex,
        arguments: A,
    ) -> Result<R, Failure>
    where
        A: ComponentNamedList + Lower + 'static,
        R: ComponentNamedList + Lift + 'static,
    {
        let world = World::empty();
        let asked = (self.callee).call(world, DEFAULT_BUDGET, move |store, instance| {
            Box::pin(invoke(store, instance, function, arguments))
        });
        asked.await.answer
    }
}

impl Exports {
    fn of(component: &Component) -> Result<Self, Failure> {
        let function = |(name, interface): (&str, ComponentExportIndex), function: &str| {
            let found = component.get_export_index(Some(&interface), function);
            found.ok_or_else(|| Failure(format!("its export {name} has no function `{function}`")))
        };
        let interface = |name| Some((name, component.get_export_index(None, name)?));
        if let Some(policies) = interface(POLICIES) {
            Ok(Self::Policies {
                describe: function(policies, "describe")?,
                warm_up: function(policies, "warm-up")?,
                check: function(policies, "check")?,
                judge: function(policies, "judge")?,
            })
        } else if let Some(command) = interface(COMMAND) {
            let run = function(command, "run")?;
            Ok(Self::Command { run })
        } else {
            Err(not_a_hook(component))
        }
    }
}

fn not_a_hook(component: &Component) -> Failure {
    let shape = component.component_type();
    let exports = shape.exports(component.engine());
    let names: Vec<_> = exports.map(|(name, _)| excerpt(name, 80)).collect();
    if let Some(other) = names.iter().find(|name| name.starts_with("hookbox:hook/")) {
        return Failure(format!(
            "it was built for {other}, and this hookbox runs {POLICIES}: update hookbox, or \
             rebuild the component"
        ));
    }
    let exports = match names.is_empty() {
        true => "nothing".into(),
        false => excerpt(&names.join(", "), 200),
    };
    Failure(format!(
        "it is a component, but neither a policy ({POLICIES}) nor a WASI 0.2 command: it exports \
         {exports}"
    ))
}

pub(super) async fn invoke<A, R>(
    store: &mut Store<State>,
    instance: Instance,
    function: ComponentExportIndex,
    arguments: A,
) -> Result<R>
where
    A: ComponentNamedList + Lower,
    R: ComponentNamedList + Lift + 'static,
{
    let function = (instance.get_typed_func::<A, R>(&mut *store, function)).map_err(|error| {
        Failure::because(
            "it was built for another definition of its interface",
            &error,
        )
    })?;
    function.call_async(store, arguments).await
}

async fn run_command(
    store: &mut Store<State>,
    instance: Instance,
    run: ComponentExportIndex,
) -> Result<Answer> {
    let code = match invoke::<(), (Result<(), ()>,)>(store, instance, run, ()).await {
        Ok((ended,)) => i32::from(ended.is_err()),
        Err(error) => error.downcast::<I32Exit>()?.0,
    };
    if code == 1 {
        let message = "it exited with code 1, which is what WASI makes of any failing `exit`, 2 \
                       included: to block, print a JSON decision";
        return Err(Failure(message.into()).into());
    }
    Ok(Answer::Process(Finished {
        exit: Exit::Code(code),
        stdout: store.data().stdout.take(),
        stderr: store.data().stderr.take(),
    }))
}
