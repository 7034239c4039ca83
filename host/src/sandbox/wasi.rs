//! What an instance can reach: only what its entry grants.

use std::path::{Component, Path, PathBuf};
use std::{env, io};

use rand::SeedableRng as _;
use rand::rngs::Xoshiro256PlusPlus;
use wasmtime::component::ResourceTable;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

use super::clock::{FrozenWallClock, VirtualClock};
use super::granted_file::GrantedFile;
use super::limiter::{Limiter, MAX_HANDLES};
use super::output::Output;
use super::questions::Questions;
use super::{Call, Failure};
use crate::document::is_absent;
use crate::platform;
use crate::protocol::{Grants, Limits};

/// The host's work costs no fuel and cannot be interrupted, so one request must be short.
const MAX_RANDOM_BYTES: u64 = 64 * 1024;

/// Where a plain WASI command finds its entry's `settings`, if there are any.
const SETTINGS_VARIABLE: &str = "HOOKBOX_SETTINGS";

/// The host's side of one instance.
pub(super) struct State {
    pub wasi: WasiCtx,
    pub table: ResourceTable,
    pub limiter: Limiter,
    /// `None` under the `clock` grant.
    pub clock: Option<VirtualClock>,
    pub granted_files: Vec<GrantedFile>,
    pub questions: Questions,
    pub stdout: Output,
    pub stderr: Output,
    /// The guest has called WASI for something other than random numbers.
    pub used_wasi: bool,
}

/// What an instance will be able to reach. It becomes a [`State`].
pub(super) struct World {
    builder: WasiCtxBuilder,
    real_time: bool,
    granted_files: Vec<GrantedFile>,
    pub questions: Questions,
}

impl World {
    /// No files, variables, arguments, input or network, and the same random numbers every time.
    pub fn empty() -> Self {
        let mut builder = WasiCtxBuilder::new();
        builder
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .secure_random(Xoshiro256PlusPlus::seed_from_u64(1))
            .insecure_random(Xoshiro256PlusPlus::seed_from_u64(2))
            .insecure_random_seed(3)
            .max_random_size(MAX_RANDOM_BYTES);
        Self {
            builder,
            real_time: false,
            granted_files: Vec::new(),
            questions: Questions::default(),
        }
    }

    pub fn granted_to(call: &Call<'_>) -> Result<Self, Failure> {
        let mut world = Self::empty();
        world.grant(call.grants, call.project, call.home)?;
        Ok(world)
    }

    fn grant(
        &mut self,
        grants: &Grants,
        project: &Path,
        home: Option<&Path>,
    ) -> Result<(), Failure> {
        // Every field is named, so that a new grant does not compile until it is handled here.
        let Grants {
            // These three limit the verdict, which `protocol::component::enforce` checks.
            approve: _,
            rewrite: _,
            state: _,
            clock,
            read,
            env: variables,
            // `questions` checks this one.
            facts: _,
        } = grants;
        self.real_time = *clock;
        for name in variables {
            if let Some(value) = env::var_os(name) {
                self.builder.env(name, value.to_string_lossy());
            }
        }
        for path in read {
            self.grant_read(Path::new(path), project, home)
                .map_err(|error| {
                    Failure(format!(
                        "its `read` grant {path:?} cannot be given: {error}"
                    ))
                })?;
        }
        Ok(())
    }

    /// A plain WASI command gets the event on stdin, and its settings in a variable.
    pub fn set_command_input(&mut self, payload: &str, settings: &str) {
        let stdin = MemoryInputPipe::new(payload.to_owned());
        self.builder.arg("hook").stdin(stdin);
        if settings != "{}" {
            self.builder.env(SETTINGS_VARIABLE, settings);
        }
    }

    pub fn into_state(mut self, limits: Limits) -> State {
        let clock = (!self.real_time).then(VirtualClock::new);
        if let Some(clock) = &clock {
            self.builder
                .wall_clock(FrozenWallClock)
                .monotonic_clock(clock.clone());
        }
        let (stdout, stderr) = (Output::new("stdout"), Output::new("stderr"));
        self.builder.stdout(stdout.clone()).stderr(stderr.clone());
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        State {
            wasi: self.builder.build(),
            table,
            limiter: Limiter::new(limits.memory_mib()),
            clock,
            granted_files: self.granted_files,
            questions: self.questions,
            stdout,
            stderr,
            used_wasi: false,
        }
    }

    /// The file or directory appears both under its full path, as events name files, and as it is
    /// written.
    fn grant_read(
        &mut self,
        written: &Path,
        project: &Path,
        home: Option<&Path>,
    ) -> io::Result<()> {
        let in_home = written.strip_prefix("~").ok();
        let full = match (in_home, home) {
            (Some(rest), Some(home)) => home.join(rest),
            (Some(_), None) => return Err(io::Error::other("there is no home directory")),
            (None, _) => project.join(written),
        };
        let real = match dunce::canonicalize(&full) {
            // A user's policy serves many projects, and not all of them have the path.
            Err(error) if is_absent(&error) => return Ok(()),
            real => real?,
        };
        let only_descends = written
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        // A repository could otherwise turn an approved `docs` into a link to `~/.ssh`.
        if only_descends && in_home.is_none() && !real.starts_with(dunce::canonicalize(project)?) {
            let message = format!("it is a link to {}, outside the project", real.display());
            return Err(io::Error::other(message));
        }
        let as_written = only_descends.then(|| Path::new("/").join(written));
        for name in [full].into_iter().chain(as_written) {
            let name = normalise(&name)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            self.expose(&real, name)?;
        }
        Ok(())
    }

    fn expose(&mut self, real: &Path, name: String) -> io::Result<()> {
        if real.is_dir() {
            self.builder
                .preopened_dir(real, name, FsPerms::ReadOnly)
                .map_err(|error| io::Error::other(error.to_string()))?;
        } else if real.is_file() {
            let file = platform::open_without_waiting(real)?;
            self.granted_files.push(GrantedFile::new(name, &file)?);
        } else {
            return Err(io::Error::other("it is neither a file nor a directory"));
        }
        Ok(())
    }
}

/// Fails if a call would fail because one of `grants` cannot be given in `project`.
#[cfg(feature = "cli")]
pub(crate) fn check_grants(
    grants: &Grants,
    project: &Path,
    home: Option<&Path>,
) -> Result<(), Failure> {
    World::empty().grant(grants, project, home)
}

/// Resolves `.` and `..` without looking at the disk.
fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        self.used_wasi = true;
        WasiCtxView {
            ctx: &mut self.wasi,
            table: &mut self.table,
        }
    }
}
