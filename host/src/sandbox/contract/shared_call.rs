//! The built-in component's own interface, from `packs/src/shared_call.rs`. It splits the contract's
//! `judge` in two, so that the first half is done once for several policies.

use wasmtime::component::{Component, ComponentExportIndex};

use super::v0_2;
use crate::sandbox::call::{Budget, Callee, Cost, Running, invoke};
use crate::sandbox::questions::Questions;
use crate::sandbox::wasi::World;
use crate::sandbox::{Call, Failure, GuestReply, Report};

const INTERFACE: &str = "hookbox:built-in/shared-call";

#[derive(Clone, Copy)]
pub(in crate::sandbox) struct SharedCall {
    read: ComponentExportIndex,
    judge: ComponentExportIndex,
}

impl SharedCall {
    pub fn of(component: &Component) -> Result<Self, Failure> {
        let interface = component.get_export_index(None, INTERFACE);
        let function = |name: &str| {
            interface
                .and_then(|interface| component.get_export_index(Some(&interface), name))
                .ok_or_else(|| Failure::missing_function(INTERFACE, name))
        };
        Ok(Self {
            read: function("read")?,
            judge: function("judge")?,
        })
    }

    /// Starts an instance, which parses the tool call.
    pub async fn read(self, callee: &Callee, call: &Call<'_>) -> Report<Running> {
        let world = match World::granted_to(call) {
            Ok(world) => world,
            Err(failure) => return failure.into(),
        };
        let mut input = v0_2::input(call);
        input.state = None;
        let report = callee.start(world, Budget::of(call), move |store, instance| {
            Box::pin(invoke(store, instance, self.read, (input,)))
        });
        report.await.map(|((), running)| running)
    }

    /// Runs one policy in an instance that has read the call, which took `reading`.
    pub async fn judge(
        self,
        callee: &Callee,
        mut running: Running,
        reading: Cost,
        call: &Call<'_>,
    ) -> Report<(GuestReply, Running)> {
        running.store.data_mut().questions = Questions::of(call);
        let arguments = (
            call.policy.map(str::to_owned),
            call.settings.to_owned(),
            call.state.map(str::to_owned),
        );
        let report = callee.resume(
            running,
            Budget::of(call),
            reading,
            move |store, instance| {
                Box::pin(async move {
                    let (answer,) = invoke(store, instance, self.judge, arguments).await?;
                    Ok(GuestReply::Typed(Box::new(v0_2::output(answer)?)))
                })
            },
        );
        report.await
    }
}
