//! Runs a component's warm-up ahead of time, so that no call pays for it.

use std::time::Duration;

use wasmtime::component::{ComponentExportIndex, Instance, Lift};
use wasmtime::{Result, Store, format_err};
use wasmtime_wizer::{ComponentInstanceState, Wizer};

use super::call::{Budget, invoke};
use super::guest::Exports;
use super::wasi::{State, World};
use super::{Code, Failure, Sandbox, Usage};

/// A call's fuel and memory. The time also covers reading the state out.
const BUDGET: Budget = Budget {
    timeout: Duration::from_secs(30),
    ..Budget::DEFAULT
};

/// Runs a component's warm-up once, and gives a component that starts from the resulting state. A
/// plain WASI command comes back as it is.
pub(crate) async fn snapshot(component: &[u8]) -> Result<Vec<u8>, Failure> {
    let component = Code::from_bytes(component).read()?.into_owned();
    let (_, instrumented) = wizer()
        .instrument_component(&component)
        .map_err(|error| Failure::because("the component cannot be snapshotted", &error))?;
    let sandbox = Sandbox::new(None, Usage::OneShot);
    let guest = sandbox.load(&Code::from_bytes(instrumented)).await?;
    let Exports::Policies(policies) = guest.exports else {
        return Ok(component);
    };
    let warm_up = policies.warm_up();
    let report = guest
        .callee
        .call(World::empty(), BUDGET, move |store, instance| {
            Box::pin(warm_up_and_save(store, instance, warm_up, component))
        });
    report
        .await
        .answer
        .map_err(|failure| Failure(format!("its warm-up failed: {failure}")))
}

fn wizer() -> Wizer {
    let mut wizer = Wizer::new();
    // The contract has the export, so it must stay.
    wizer.keep_init_func(true);
    wizer
}

async fn warm_up_and_save(
    store: &mut Store<State>,
    instance: Instance,
    warm_up: ComponentExportIndex,
    component: Vec<u8>,
) -> Result<Vec<u8>> {
    invoke::<(), ()>(store, instance, warm_up, ()).await?;
    // The snapshot would keep handles that no longer exist, and ignore the grants of later calls.
    if store.data().used_wasi {
        let message = "it used WASI, which a snapshot cannot keep: do not print, or read files, \
                       variables or the time, while warming up";
        return Err(Failure(message.into()).into());
    }
    store.set_fuel(u64::MAX)?;
    store.set_hostcall_fuel(usize::MAX);
    let wizer = wizer();
    let (context, _) = wizer.instrument_component(&component)?;
    let mut reader = Reader {
        store,
        instance,
        error: None,
    };
    let saved = wizer.snapshot_component(&context, &mut reader).await;
    reader.error.map_or(saved, Err)
}

/// Calls the accessors that instrumenting added. Wizer's trait cannot return an error, so the
/// first one is kept in `error`.
struct Reader<'a> {
    store: &'a mut Store<State>,
    instance: Instance,
    error: Option<wasmtime::Error>,
}

impl Reader<'_> {
    async fn read<T: Lift + Default + 'static>(&mut self, interface: &str, name: &str) -> T {
        let (store, instance) = (&mut *self.store, self.instance);
        let interface = instance.get_export_index(&mut *store, None, interface);
        let value = match instance.get_export_index(&mut *store, interface.as_ref(), name) {
            Some(accessor) => invoke::<(), (T,)>(store, instance, accessor, ()).await,
            None => Err(format_err!("the accessor {name} is missing")),
        };
        value.map(|(value,)| value).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            T::default()
        })
    }
}

impl ComponentInstanceState for Reader<'_> {
    async fn call_func_ret_list_u8(
        &mut self,
        interface: &str,
        name: &str,
        contents: impl FnOnce(&[u8]) + Send,
    ) {
        contents(&self.read::<Vec<u8>>(interface, name).await);
    }

    async fn call_func_ret_s32(&mut self, interface: &str, name: &str) -> i32 {
        self.read(interface, name).await
    }

    async fn call_func_ret_s64(&mut self, interface: &str, name: &str) -> i64 {
        self.read(interface, name).await
    }

    async fn call_func_ret_f32(&mut self, interface: &str, name: &str) -> u32 {
        self.read::<f32>(interface, name).await.to_bits()
    }

    async fn call_func_ret_f64(&mut self, interface: &str, name: &str) -> u64 {
        self.read::<f64>(interface, name).await.to_bits()
    }
}
