//! `hookbox install` and `hookbox uninstall`

use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use anyhow::{Context as _, anyhow, bail, ensure};

use super::options::{self, GlobalArgs};
use super::terminal::{self, say};
use super::{doctor, runtime};
use crate::agents::settings::{Change, Effect, Invocation, Scope, Settings, events};
use crate::handlers::wasm;
use crate::sandbox::Code;
use crate::{Agent, Hooks, platform};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The agent whose settings to edit
    #[arg(value_enum, default_value_t)]
    agent: Agent,
    /// For every user of this machine, in settings that a project cannot switch off
    #[arg(long)]
    managed: bool,
    /// Say what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn install(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let hooks = doctor::own_hooks(args.agent, global)?;
    let settings = options::settings(args.agent, &hooks);
    let scope = args.scope(&settings)?;
    let invocation = Invocation {
        program: utf8(program(args.agent)?)?,
        system_dir: (global.system_dir.as_ref().map(path::absolute).transpose()?)
            .map(utf8)
            .transpose()?,
    };

    let already_managed = || events(args.agent).all(|event| settings.is_managed(event));
    if scope == Scope::User && already_managed() {
        say!(
            "An administrator has installed hookbox in {} for everyone, so it needs no entries of \
             yours.",
            args.agent
        )?;
        args.carry_out(&settings, &settings.uninstall(scope).context(REFUSED)?)?;
    } else {
        let changes = settings.install(scope, &invocation).context(REFUSED)?;
        args.carry_out(&settings, &changes)?;
    }
    if scope == Scope::Managed {
        // The managed entries serve this user too. Others' stand back by themselves.
        let own = settings.uninstall(Scope::User).map_err(anyhow::Error::from);
        if let Err(error) = own.and_then(|changes| args.carry_out(&settings, &changes)) {
            terminal::complain("warning", format_args!("{error:#}"));
        }
        if !platform::is_for_everyone(Path::new(&invocation.program)) {
            let advice = "is not root's alone, or not every user can run it: copy it to \
                          /usr/local/bin, and run this command from there";
            terminal::complain("warning", format_args!("{} {advice}", invocation.program));
        }
    }

    if args.dry_run {
        if (args.agent, scope) == (Agent::Codex, Scope::User) {
            say!("Codex runs a new or changed entry only once you approve it, with /hooks.")?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    fill_cache(&hooks)?;
    doctor::print_steps_left(&hooks, args.agent, global)?;
    if hooks.iter().next().is_none() {
        let layer = if args.managed { " --managed" } else { "" };
        say!("No policy is set up here yet. To add one: hookbox add block-force-push{layer}")?;
    }
    say!("Start a new session of the agent. `hookbox doctor` checks the whole set-up.")?;
    Ok(ExitCode::SUCCESS)
}

pub(super) fn uninstall(args: &Args, global: &GlobalArgs) -> anyhow::Result<ExitCode> {
    let (agent, hooks) = (args.agent, doctor::own_hooks(args.agent, global)?);
    let settings = options::settings(agent, &hooks);
    let scope = args.scope(&settings)?;
    let changes = settings.uninstall(scope).context(REFUSED)?;
    args.carry_out(&settings, &changes)?;
    if changes.is_empty() {
        say!("hookbox is not in the {scope} settings of {agent}.")?;
    }
    if args.managed {
        say!("To keep it for yourself alone: hookbox install {agent}")?;
    } else if events(agent).any(|event| settings.is_managed(event)) {
        say!("It is still installed for everyone: sudo hookbox uninstall {agent} --managed")?;
    }
    Ok(ExitCode::SUCCESS)
}

const REFUSED: &str = "nothing was changed; mend this file and try again";

impl Args {
    fn scope(&self, settings: &Settings<'_>) -> anyhow::Result<Scope> {
        let scope = match self.managed {
            true => Scope::Managed,
            false => settings.usual_scope(),
        };
        match (settings.files(scope).is_empty(), scope) {
            (false, _) => Ok(scope),
            (true, Scope::Managed) => bail!(
                "{} reads hooks only from each project: leave out --managed",
                self.agent
            ),
            (true, _) => bail!("there is no home directory to hold the settings: set HOME"),
        }
    }

    fn carry_out(&self, settings: &Settings<'_>, changes: &[Change]) -> anyhow::Result<()> {
        for change in changes {
            let path = change.document.path.display();
            if !self.dry_run {
                change.apply().map_err(|error| {
                    let needs_root =
                        self.managed && error.kind() == io::ErrorKind::PermissionDenied;
                    let advice = if needs_root { ": use sudo" } else { "" };
                    anyhow!("cannot write {path}: {error}{advice}")
                })?;
            }
            let entries = settings.entries(&change.document);
            let count = entries.len();
            match (change.effect, self.dry_run) {
                (Effect::Added, false) => say!("Added hookbox to {path}, for {count} events.")?,
                (Effect::Added, true) => say!("Would add hookbox to {path}:")?,
                (Effect::Updated, false) => say!("Updated hookbox's entries in {path}.")?,
                (Effect::Updated, true) => say!("Would update hookbox's entries in {path}:")?,
                (Effect::Removed, false) => say!("Removed hookbox from {path}.")?,
                (Effect::Removed, true) => say!("Would remove hookbox from {path}.")?,
                (Effect::Unchanged, _) => say!("{path} needs no change.")?,
            }
            if self.dry_run && matches!(change.effect, Effect::Added | Effect::Updated) {
                for entry in entries {
                    say!("  {:18}  {}", entry.event, entry.line)?;
                }
            }
            for note in &change.notes {
                say!("note: {note}")?;
            }
        }
        Ok(())
    }
}

/// This program, by its name on `PATH` if it has one there: a package manager's link outlives the
/// versioned file behind it.
fn program(agent: Agent) -> anyhow::Result<PathBuf> {
    let name = format!("hookbox{}", env::consts::EXE_SUFFIX);
    let real = env::current_exe().and_then(dunce::canonicalize);
    let real = real.context("cannot tell where this program is")?;
    let is_this = |path: &PathBuf| {
        path.is_absolute()
            && path.ends_with(&name)
            && dunce::canonicalize(path).is_ok_and(|it| it == real)
    };
    let called_as = env::args_os().next().and_then(|it| path::absolute(it).ok());
    let search = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search).map(|dir| dir.join(&name));
    let is_link = |path: &PathBuf| fs::read_link(path).is_ok();
    let found = (on_path.chain(called_as.filter(is_link))).find(is_this);
    let program = found.unwrap_or(real);
    ensure!(
        program.ends_with(&name) || agent == Agent::AxCode,
        "hookbox knows its entries by the program's name: rename {} to {name}",
        program.display()
    );
    Ok(program)
}

fn utf8(path: PathBuf) -> anyhow::Result<String> {
    let refusal = |path| anyhow!("{path:?} is not UTF-8, so no settings file can name it");
    path.into_os_string().into_string().map_err(refusal)
}

/// Compiles now, so that the agent's first call does not wait for it.
fn fill_cache(hooks: &Hooks) -> anyhow::Result<()> {
    let (sandbox, cache) = (hooks.host.sandbox(), &hooks.host.search().dirs.cache);
    let running = hooks.iter().filter(|hook| hook.held_back().is_none());
    let codes = running.filter_map(|hook| wasm::code(hook.wasm()?, cache.as_deref()).ok());
    let mut codes: Vec<_> = codes.chain([Code::Packs]).collect();
    codes.retain(|code| !sandbox.is_compiled(code));
    if !codes.is_empty() {
        say!("Compiling the policies, once...")?;
    }
    runtime::block_on(async {
        for code in &codes {
            if let Err(failure) = sandbox.load(code).await {
                terminal::complain("warning", format_args!("a component is broken: {failure}"));
            }
        }
        Ok(())
    })
}
