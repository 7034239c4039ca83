//! Links the WASI interfaces that a component imports. Linking all of them would take a tenth of a
//! one-shot process's time. An import gives no authority: that is decided in `wasi`.

use wasmtime::component::{Component, HasData, InstancePre, Linker, Resource, ResourceTable};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::cli::{WasiCli, WasiCliView as _};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksView as _};
use wasmtime_wasi::filesystem::{WasiFilesystem, WasiFilesystemView as _};
use wasmtime_wasi::p2::bindings::clocks::monotonic_clock::Host as _;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorType, ErrorCode, HostDescriptor as _, OpenFlags,
    PathFlags,
};
use wasmtime_wasi::p2::bindings::{cli, clocks, filesystem, io, random, sockets};
use wasmtime_wasi::p2::{DynPollable, subscribe};
use wasmtime_wasi::random::WasiRandom;
use wasmtime_wasi::sockets::{WasiSockets, WasiSocketsView as _};
use wasmtime_wasi::{HostMonotonicClock as _, WasiView as _};

use super::wasi::State;
use super::{Failure, contract, granted_file};

/// The version under which wasmtime-wasi defines its interfaces. It serves every 0.2 import.
const WASI_VERSION: &str = "0.2.12";

struct WasiIo;

impl HasData for WasiIo {
    type Data<'a> = &'a mut ResourceTable;
}

pub(super) fn link(component: &Component) -> Result<InstancePre<State>, Failure> {
    let engine = component.engine();
    let mut linker = Linker::new(engine);
    // A component may import two versions of an interface, and some functions are replaced.
    linker.allow_shadowing(true);
    let linked = component
        .component_type()
        .imports(engine)
        .try_for_each(|(name, _)| match wasi_interface(name) {
            Some(interface) => add(&mut linker, interface),
            None => contract::link(&mut linker, name),
        });
    linked
        .and_then(|()| linker.instantiate_pre(component))
        .map_err(|error| {
            let what = "it needs more than the sandbox offers, which is WASI 0.2 without HTTP";
            let failure = Failure::because(what, &error);
            if imports_http(component) {
                let fix = "With `jco componentize`, leave HTTP out with `-d http -d fetch-event`";
                return Failure(format!("{failure}. {fix}"));
            }
            failure
        })
}

fn wasi_interface(import: &str) -> Option<&str> {
    import.strip_prefix("wasi:")?.split('@').next()
}

/// JavaScript's toolchain adds these imports whether or not the script uses them.
fn imports_http(component: &Component) -> bool {
    let ty = component.component_type();
    let mut imports = ty.imports(component.engine());
    imports.any(|(name, _)| name.starts_with("wasi:http/"))
}

fn add(linker: &mut Linker<State>, interface: &str) -> Result<()> {
    macro_rules! add {
        (io::$name:ident) => {
            io::$name::add_to_linker::<_, WasiIo>(linker, |state| state.ctx().table)
        };
        (random::$name:ident) => {
            random::$name::add_to_linker::<_, WasiRandom>(linker, |state| state.wasi.random())
        };
        ($package:ident::$name:ident, $data:ty) => {
            $package::$name::add_to_linker::<_, $data>(linker, State::$package)
        };
    }
    match interface {
        "io/error" => add!(io::error),
        "io/poll" => add!(io::poll),
        "io/streams" => add!(io::streams),
        "random/random" => add!(random::random),
        "random/insecure" => add!(random::insecure),
        "random/insecure-seed" => add!(random::insecure_seed),
        "cli/environment" => add!(cli::environment, WasiCli),
        "cli/exit" => add!(cli::exit, WasiCli),
        "cli/stdin" => add!(cli::stdin, WasiCli),
        "cli/stdout" => add!(cli::stdout, WasiCli),
        "cli/stderr" => add!(cli::stderr, WasiCli),
        "cli/terminal-input" => add!(cli::terminal_input, WasiCli),
        "cli/terminal-output" => add!(cli::terminal_output, WasiCli),
        "cli/terminal-stdin" => add!(cli::terminal_stdin, WasiCli),
        "cli/terminal-stdout" => add!(cli::terminal_stdout, WasiCli),
        "cli/terminal-stderr" => add!(cli::terminal_stderr, WasiCli),
        "clocks/wall-clock" => add!(clocks::wall_clock, WasiClocks),
        "clocks/monotonic-clock" => {
            add!(clocks::monotonic_clock, WasiClocks)?;
            replace_timers(linker)
        }
        "filesystem/preopens" => granted_file::replace_listing(linker, WASI_VERSION),
        "filesystem/types" => {
            add!(filesystem::types, WasiFilesystem)?;
            replace_open(linker)
        }
        "sockets/instance-network" => add!(sockets::instance_network, WasiSockets),
        "sockets/ip-name-lookup" => add!(sockets::ip_name_lookup, WasiSockets),
        "sockets/tcp" => add!(sockets::tcp, WasiSockets),
        "sockets/tcp-create-socket" => add!(sockets::tcp_create_socket, WasiSockets),
        "sockets/udp" => add!(sockets::udp, WasiSockets),
        "sockets/udp-create-socket" => add!(sockets::udp_create_socket, WasiSockets),
        "sockets/network" => {
            let options = Default::default();
            sockets::network::add_to_linker::<_, WasiSockets>(linker, &options, State::sockets)
        }
        // Linking reports it, with its version.
        _ => Ok(()),
    }
}

/// Puts timers on the virtual clock, where the guest has one.
fn replace_timers(linker: &mut Linker<State>) -> Result<()> {
    fn timer(state: &mut State, nanos: u64) -> Result<(Resource<DynPollable>,)> {
        let Some(clock) = &state.clock else {
            return Ok((state.clocks().subscribe_duration(nanos)?,));
        };
        let timer = clock.timer(clock.now().saturating_add(nanos));
        let table = state.ctx().table;
        let timer = table.push(timer)?;
        Ok((subscribe(table, timer)?,))
    }
    let mut clock = linker.instance(&format!("wasi:clocks/monotonic-clock@{WASI_VERSION}"))?;
    clock.func_wrap("subscribe-duration", |mut store, (nanos,): (u64,)| {
        timer(store.data_mut(), nanos)
    })?;
    clock.func_wrap("subscribe-instant", |mut store, (due,): (u64,)| {
        let now = store.data_mut().clocks().now()?;
        timer(store.data_mut(), due.saturating_sub(now))
    })
}

/// Refuses to open anything but a file or a directory. Opening a FIFO waits for a writer, on a
/// thread that cannot be stopped at the deadline.
fn replace_open(linker: &mut Linker<State>) -> Result<()> {
    type Arguments = (
        Resource<Descriptor>,
        PathFlags,
        String,
        OpenFlags,
        DescriptorFlags,
    );
    async fn open(
        mut store: StoreContextMut<'_, State>,
        (dir, follow, path, how, access): Arguments,
    ) -> Result<(Result<Resource<Descriptor>, ErrorCode>,)> {
        use DescriptorType::{Directory, RegularFile, SymbolicLink};
        if let Some(answer) = granted_file::open(store.data_mut(), &dir, &path, how, access)? {
            return Ok((answer,));
        }
        let mut files = store.data_mut().filesystem();
        let same_dir = Resource::new_borrow(dir.rep());
        if let Ok(stat) = files.stat_at(same_dir, follow, path.clone()).await
            && !matches!(stat.type_, RegularFile | Directory | SymbolicLink)
        {
            return Ok((Err(ErrorCode::NotPermitted),));
        }
        match files.open_at(dir, follow, path, how, access).await {
            Ok(opened) => Ok((Ok(opened),)),
            Err(error) => Ok((Err(error.downcast()?),)),
        }
    }
    let mut types = linker.instance(&format!("wasi:filesystem/types@{WASI_VERSION}"))?;
    granted_file::replace_metadata(&mut types)?;
    types.func_wrap_async("[method]descriptor.open-at", |store, arguments| {
        Box::new(open(store, arguments))
    })
}
