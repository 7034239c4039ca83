//! Finds a component in memory or in the cache, or compiles it.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::{fs, thread};

use futures_util::future::{FutureExt as _, Shared};
use tokio::sync::{Semaphore, oneshot};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::CacheEntry;
use super::engine::{Layout, Runtime};
use super::{Code, Failure, Guest, Usage};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::digest::Digest;

/// A resident host forgets its components past this many, and finds them in the cache again.
const MAX_LOADED: usize = 128;

type Loaded = Result<Arc<Guest>, Failure>;

/// The engine and the components that it has loaded. Making one costs nothing until a load.
pub(crate) struct Sandbox(Arc<Loader>);

struct Loader {
    cache: Option<PathBuf>,
    usage: Usage,
    layout: Layout,
    pooled: OnceLock<Option<Arc<Runtime>>>,
    on_demand: OnceLock<Result<Arc<Runtime>, Failure>>,
    /// Shared by both runtimes, so that it also bounds threads and memory.
    slots: Option<Arc<Semaphore>>,
    guests: Mutex<HashMap<Digest, Stage>>,
    cache_warning: OnceLock<Diagnostic>,
}

#[derive(Clone)]
enum Stage {
    Compiling(Shared<oneshot::Receiver<Loaded>>),
    Ready(Arc<Guest>),
}

/// Native code that [`Layout::compile`] made, and that nobody else can have changed.
#[derive(Clone, Copy)]
enum Compiled<'a> {
    Mapped(&'a Path),
    InMemory(&'a [u8]),
}

impl Sandbox {
    pub fn new(cache: Option<PathBuf>, usage: Usage) -> Self {
        let layout = Layout::of_this_process();
        Self(Arc::new(Loader {
            cache,
            usage,
            layout,
            pooled: OnceLock::new(),
            on_demand: OnceLock::new(),
            slots: (usage == Usage::Resident).then(|| Arc::new(Semaphore::new(layout.slots()))),
            guests: Mutex::default(),
            cache_warning: OnceLock::new(),
        }))
    }

    /// Loads from memory, from the compile cache, or by compiling. A compile has a thread of its
    /// own, which goes on if this future is dropped and does not keep the process from exiting.
    pub async fn load(&self, code: &Code) -> Loaded {
        let known = self.0.guests().get(&code.digest()).cloned();
        let stage = match known {
            Some(stage) => stage,
            None => match self.0.load_cached(code) {
                Some(loaded) => {
                    tracing::debug!(digest = %code.digest(), "found the component in the compile cache");
                    return self.0.remember(code, loaded);
                }
                None => {
                    tracing::debug!(digest = %code.digest(), "compiling a component that is not in the cache");
                    self.start_compiling(code)?
                }
            },
        };
        match stage {
            Stage::Ready(guest) => Ok(guest),
            Stage::Compiling(result) => result.await.unwrap_or_else(|_| Err(crashed())),
        }
    }

    /// Whether [`Self::load`] would find `code` in memory or in the compile cache.
    #[cfg(feature = "cli")]
    pub fn is_compiled(&self, code: &Code) -> bool {
        let in_memory = matches!(self.0.guests().get(&code.digest()), Some(Stage::Ready(_)));
        let cached = || self.0.load_cached(code);
        in_memory || cached().is_some_and(|loaded| self.0.remember(code, loaded).is_ok())
    }

    /// Why a component that this process compiled could not be kept in the cache, if one was not.
    pub fn cache_warning(&self) -> Option<&Diagnostic> {
        self.0.cache_warning.get()
    }

    fn start_compiling(&self, code: &Code) -> Result<Stage, Failure> {
        let (mut guests, digest) = (self.0.guests(), code.digest());
        if let Some(stage) = guests.get(&digest) {
            return Ok(stage.clone());
        }
        let (loader, code) = (self.0.clone(), code.clone());
        let (done, result) = oneshot::channel();
        let compile = move || {
            let loaded = catch_unwind(AssertUnwindSafe(|| loader.compile(&code)));
            let _ = done.send(loader.remember(&code, loaded.unwrap_or_else(|_| Err(crashed()))));
        };
        let builder = thread::Builder::new().name("hookbox-compile".into());
        builder
            .spawn(compile)
            .map_err(|error| Failure(format!("the compiler cannot start: {error}")))?;
        let stage = Stage::Compiling(result.shared());
        guests.insert(digest, stage.clone());
        Ok(stage)
    }
}

impl Loader {
    fn guests(&self) -> MutexGuard<'_, HashMap<Digest, Stage>> {
        self.guests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure is not remembered: the file may be fixed.
    fn remember(&self, code: &Code, loaded: Loaded) -> Loaded {
        let mut guests = self.guests();
        if guests.len() >= MAX_LOADED {
            guests.retain(|_, stage| matches!(stage, Stage::Compiling(_)));
        }
        match &loaded {
            Ok(guest) => guests.insert(code.digest(), Stage::Ready(guest.clone())),
            Err(_) => guests.remove(&code.digest()),
        };
        loaded
    }

    fn entry(&self, code: &Code) -> Option<CacheEntry<'_>> {
        let root = self.cache.as_deref()?;
        Some(CacheEntry::new(
            root,
            code.digest(),
            &self.layout.cache_key(),
        ))
    }

    /// `None` if the cache has no entry that loads.
    fn load_cached(&self, code: &Code) -> Option<Loaded> {
        let entry = self.entry(code)?;
        let path = entry.find()?;
        // Mapping is quickest. But it fails on a `noexec` mount, and a resident host would crash
        // if the file were cut short under it.
        let mapped =
            (self.usage == Usage::OneShot).then(|| self.deserialize(Compiled::Mapped(path)));
        let (runtime, component) = match mapped {
            Some(Ok(loaded)) => loaded,
            _ => self
                .deserialize(Compiled::InMemory(&fs::read(path).ok()?))
                .ok()?,
        };
        Some(Guest::new(code, runtime, &component, self.slots.clone()).map(Arc::new))
    }

    fn compile(&self, code: &Code) -> Loaded {
        let entry = self.entry(code);
        let _lock = entry.as_ref().and_then(CacheEntry::lock);
        if let Some(loaded) = self.load_cached(code) {
            return loaded;
        }
        let compiled = self.layout.compile(&code.read()?)?;
        // Without the entry the next process is slower, but still correct. That matters only where
        // each event is a new process.
        if let Err(warning) = store(entry.as_ref(), &compiled)
            && self.usage == Usage::OneShot
        {
            self.cache_warning.get_or_init(|| *warning);
        }
        let (runtime, component) = self.deserialize(Compiled::InMemory(&compiled))?;
        Guest::new(code, runtime, &component, self.slots.clone()).map(Arc::new)
    }

    /// Loads native code into the pool, or else, if there is none or the code does not fit it,
    /// into the on-demand runtime.
    fn deserialize(&self, compiled: Compiled<'_>) -> Result<(Arc<Runtime>, Component), Failure> {
        if self.usage == Usage::Resident
            && let Some(runtime) = self.pooled.get_or_init(|| self.layout.pooled())
            && let Ok(component) = compiled.load(&runtime.engine)
        {
            return Ok((runtime.clone(), component));
        }
        let runtime = self
            .on_demand
            .get_or_init(|| self.layout.on_demand())
            .clone()?;
        let component = compiled
            .load(&runtime.engine)
            .map_err(|error| Failure::because("its compiled code cannot be loaded", &error))?;
        Ok((runtime, component))
    }
}

impl Compiled<'_> {
    #[allow(unsafe_code)]
    fn load(self, engine: &Engine) -> wasmtime::Result<Component> {
        // SAFETY: the code is wasmtime's own output: fresh from the compiler, or from a file that
        // `CacheEntry::find` has checked. Such a file is only ever reloaded by renaming.
        unsafe {
            match self {
                Self::Mapped(path) => Component::deserialize_file(engine, path),
                Self::InMemory(bytes) => Component::deserialize(engine, bytes),
            }
        }
    }
}

fn store(entry: Option<&CacheEntry<'_>>, compiled: &[u8]) -> Result<(), Box<Diagnostic>> {
    let warning = |cause: &str| {
        let message = format!(
            "the cache cannot be written ({cause}), so each policy is compiled anew by every \
             process, which takes seconds"
        );
        Diagnostic::new(DiagnosticCode::Unwritable, Effect::Advisory, message)
    };
    let Some(entry) = entry else {
        return Err(warning("there is no home directory")
            .with_fix("set HOME or XDG_CACHE_HOME")
            .into());
    };
    entry.store(compiled).map_err(|error| {
        Box::new(match entry.writable_by_others() {
            Some(dir) => warning("other users can write to it")
                .in_file(dir)
                .with_fix("remove that directory"),
            None => warning(&error.to_string())
                .in_file(entry.root())
                .with_fix("make that directory writable, or set XDG_CACHE_HOME to another"),
        })
    })
}

fn crashed() -> Failure {
    Failure("the compiler crashed on this component".into())
}
