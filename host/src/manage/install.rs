//! Installing hookbox into an agent's settings, and taking it out again.

use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context as _, anyhow, bail, ensure};

use crate::agents::settings::{Change, ChangeKind, InstalledHook, Invocation, Scope, Settings};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Effect};
use crate::platform;
use crate::protocol::Agent;

const NOTHING_CHANGED: &str = "nothing was changed; fix this file and try again";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    /// Edit the administrator's settings.
    pub managed: bool,
    /// Report the changes, and write nothing.
    pub dry_run: bool,
}

impl Options {
    /// Which of the agent's settings to edit.
    pub fn scope(self, agent: Agent) -> Scope {
        if self.managed {
            Scope::Managed
        } else {
            agent.adapter().default_scope()
        }
    }
}

#[derive(Debug)]
pub(crate) struct Report {
    pub scope: Scope,
    /// An administrator's entries serve this user: all of them after `install`, which then adds
    /// none, or some of them after `uninstall`.
    pub covered_by_managed: bool,
    pub files: Vec<FileReport>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug)]
pub(crate) struct FileReport {
    pub path: PathBuf,
    pub change: ChangeKind,
    /// hookbox's entries in the file after the change.
    pub entries: Vec<InstalledHook>,
    pub notes: Vec<Diagnostic>,
}

pub(crate) fn install(
    settings: &Settings<'_>,
    invocation: &Invocation,
    options: Options,
) -> anyhow::Result<Report> {
    let mut report = write_entries(settings, invocation, options)?;
    if !options.managed {
        return Ok(report);
    }

    // The managed entries serve this user too, so the user's own are not needed.
    let removed = match settings.plan_uninstall(Scope::User) {
        _ if settings.dirs.is_another_users_home() => Ok(()),
        Ok(changes) => report.apply(settings, changes, options),
        Err(error) => Err(error.into()),
    };
    if let Err(error) = removed {
        report.warnings.push(advisory(format!("{error:#}")));
    }
    if !platform::is_for_everyone(Path::new(&invocation.program)) {
        let message = format!(
            "{} can be replaced by someone other than root, or not every user can run it",
            invocation.program
        );
        let fix = "copy it to /usr/local/bin, and run this command from there";
        report.warnings.push(advisory(message).with_fix(fix));
    }
    Ok(report)
}

/// Edits the settings that `options` choose, and no others.
pub(super) fn write_entries(
    settings: &Settings<'_>,
    invocation: &Invocation,
    options: Options,
) -> anyhow::Result<Report> {
    let mut report = Report::new(settings, options)?;
    let events = settings.agent.adapter().events();
    report.covered_by_managed =
        report.scope == Scope::User && events.iter().all(|event| settings.is_managed(*event));
    let changes = if report.covered_by_managed {
        settings.plan_uninstall(report.scope)
    } else {
        settings.plan_install(report.scope, invocation)
    };
    report.apply(settings, changes.context(NOTHING_CHANGED)?, options)?;
    Ok(report)
}

pub(crate) fn uninstall(settings: &Settings<'_>, options: Options) -> anyhow::Result<Report> {
    let mut report = Report::new(settings, options)?;
    let changes = settings
        .plan_uninstall(report.scope)
        .context(NOTHING_CHANGED)?;
    report.apply(settings, changes, options)?;
    let events = settings.agent.adapter().events();
    report.covered_by_managed =
        !options.managed && events.iter().any(|event| settings.is_managed(*event));
    Ok(report)
}

/// The other agents that would still call hookbox for this user, each with the scope of its entries.
pub(crate) fn installed_elsewhere(settings: &Settings<'_>) -> Vec<(Agent, Scope)> {
    let mut found = Vec::new();
    for agent in Agent::ALL
        .into_iter()
        .filter(|agent| *agent != settings.agent)
    {
        let other = Settings { agent, ..*settings };
        for scope in [agent.adapter().default_scope(), Scope::Managed] {
            if other.may_be_installed(scope) {
                found.push((agent, scope));
            }
        }
    }
    found
}

impl Report {
    fn new(settings: &Settings<'_>, options: Options) -> anyhow::Result<Self> {
        let agent = settings.agent;
        let scope = options.scope(agent);
        if settings.files(scope).is_empty() {
            ensure!(
                !options.managed,
                "{agent} reads hooks only from each project: leave out --managed"
            );
            bail!("there is no home directory to hold the settings: set HOME");
        }
        Ok(Self {
            scope,
            covered_by_managed: false,
            files: Vec::new(),
            warnings: Vec::new(),
        })
    }

    fn apply(
        &mut self,
        settings: &Settings<'_>,
        changes: Vec<Change>,
        options: Options,
    ) -> anyhow::Result<()> {
        for change in changes {
            if !options.dry_run
                && let Err(error) = settings
                    .dirs
                    .check_may_write(&change.file.path)
                    .and_then(|()| change.apply())
            {
                let mut message = format!("cannot write {}: {error}", change.file.path.display());
                let needs_root = options.managed && settings.destdir.is_none();
                if needs_root && error.kind() == io::ErrorKind::PermissionDenied {
                    message += ": use sudo";
                }
                for file in self
                    .files
                    .iter()
                    .filter(|file| file.change != ChangeKind::Unchanged)
                {
                    message += &format!(" ({} has already been changed)", file.path.display());
                }
                bail!(message);
            }
            self.files.push(FileReport {
                entries: settings.installed_in(&change.file),
                path: change.file.path,
                change: change.kind,
                notes: change.notes,
            });
        }
        Ok(())
    }
}

pub(super) fn advisory(message: String) -> Diagnostic {
    Diagnostic::new(DiagnosticCode::Installation, Effect::Advisory, message)
}

/// How `agent` is to call the program that is running now.
pub(crate) fn this_program(agent: Agent, system_dir: Option<&Path>) -> anyhow::Result<Invocation> {
    let program = program_path(&program_name()).context("cannot tell where this program is")?;
    invocation(agent, program, system_dir)
}

pub(super) fn program_name() -> String {
    format!("hookbox{}", env::consts::EXE_SUFFIX)
}

/// How `agent` is to call `program`.
pub(super) fn invocation(
    agent: Agent,
    program: PathBuf,
    system_dir: Option<&Path>,
) -> anyhow::Result<Invocation> {
    let name = program_name();
    ensure!(
        program.ends_with(&name) || !agent.adapter().uses_absolute_path(),
        "hookbox recognises its entries by the program's name: rename {} to {name}",
        program.display()
    );
    let system_dir = match system_dir {
        Some(dir) => Some(into_utf8(path::absolute(dir)?)?),
        None => None,
    };
    Ok(Invocation {
        program: into_utf8(program)?,
        system_dir,
    })
}

/// Prefers the program's name on `PATH`, or the link that it was started through: a package
/// manager's link outlives the versioned file behind it.
pub(super) fn program_path(name: &str) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(env::current_exe()?)?;
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).map(|dir| dir.join(name));
    let started_through = env::args_os()
        .next()
        .and_then(|program| path::absolute(program).ok())
        .filter(|program| fs::read_link(program).is_ok());
    let alias = on_path.chain(started_through).find(|path| {
        path.is_absolute()
            && path.ends_with(name)
            && dunce::canonicalize(path).is_ok_and(|target| target == real)
    });
    Ok(alias.unwrap_or(real))
}

fn into_utf8(path: PathBuf) -> anyhow::Result<String> {
    path.into_os_string()
        .into_string()
        .map_err(|path| anyhow!("{path:?} is not UTF-8, so no settings file can name it"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Host;
    use crate::session::Hooks;

    const WRITE: Options = Options {
        managed: false,
        dry_run: false,
    };

    fn invocation(program: &str) -> Invocation {
        Invocation {
            program: program.into(),
            system_dir: None,
        }
    }

    fn changes(report: &Report) -> Vec<ChangeKind> {
        report.files.iter().map(|file| file.change).collect()
    }

    fn hooks_in(dir: &Path) -> Hooks {
        let builder = Host::builder().in_scratch_dir(dir).discover(false);
        builder.build().load(dir).unwrap()
    }

    #[test]
    fn each_step_reports_what_it_changed() {
        let dir = tempfile::tempdir().unwrap();
        let hooks = hooks_in(dir.path());
        let settings = Settings::new(Agent::Codex, &hooks);
        let from = |program| install(&settings, &invocation(program), WRITE).unwrap();

        let first = from("/old/hookbox");
        assert_eq!(changes(&first), [ChangeKind::Added]);
        assert_eq!(first.files[0].entries.len(), 12);
        assert_eq!(changes(&from("/old/hookbox")), [ChangeKind::Unchanged]);
        assert_eq!(changes(&from("/new/hookbox")), [ChangeKind::Updated]);
        assert_eq!(
            changes(&uninstall(&settings, WRITE).unwrap()),
            [ChangeKind::Removed]
        );
        assert!(!first.files[0].path.exists());
    }

    #[test]
    fn a_record_that_cannot_be_read_is_reported_and_kept() {
        let dir = tempfile::tempdir().unwrap();
        let hooks = hooks_in(dir.path());
        let settings = Settings::new(Agent::Codex, &hooks);
        install(&settings, &invocation("/old/hookbox"), WRITE).unwrap();
        let mut records = fs::read_dir(dir.path().join("state/installs")).unwrap();
        let record = records.next().unwrap().unwrap().path();
        fs::write(&record, "cut short").unwrap();

        let report = install(&settings, &invocation("/new/hookbox"), WRITE).unwrap();
        let [note] = &report.files[0].notes[..] else {
            panic!("expected one note: {report:?}");
        };
        assert_eq!(note.code(), DiagnosticCode::Unreadable);
        assert_eq!(fs::read_to_string(&record).unwrap(), "cut short");
    }
}
